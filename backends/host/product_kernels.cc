// MatMul, Gemm and the convolutions as products of matrices. A convolution is,
// for each image and group, its weights times a matrix with one row for each
// channel and tap, and one column for each output pixel. That matrix is never
// stored whole.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/host/direct_kernels.h"
#include "strake/backends/host/gemm.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/host/simd.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"

namespace strake::host {
namespace {

using Axes = std::array<WindowAxis, 3>;

// Which of an input's matrices the product at `index` takes.
int64_t MatrixIndex(int64_t index, const std::vector<int64_t>& dims,
                    const std::vector<int64_t>& strides) {
  int64_t matrix = 0;
  for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) {
    matrix += index % dims[axis] * strides[axis];
  }
  return matrix;
}

// How many of an axis's windows have `tap` below the input index `limit`.
int64_t WindowsBelow(const WindowAxis& axis, int64_t tap, int64_t limit) {
  return CeilDiv(std::max<int64_t>(limit - axis.InputIndex(0, tap), 0),
                 axis.stride);
}

bool IsInside(const WindowAxis& axis, int64_t index) {
  return index >= 0 && index < axis.input_size;
}

// What one tap on one channel sees from `count` output pixels.
void GatherTap(const Axes& axes, const PlaneLoops& loops, const float* image,
               int64_t row, int64_t first, int64_t count, float* out) {
  const auto& [z, y, x] = axes;
  const int64_t x_tap = row % x.kernel_size;
  row /= x.kernel_size;
  const int64_t y_tap = row % y.kernel_size;
  row /= y.kernel_size;
  const int64_t z_tap = row % z.kernel_size;
  const int64_t channel = row / z.kernel_size;
  const int64_t x_begin = WindowsBelow(x, x_tap, 0);
  const int64_t x_end =
      std::min(WindowsBelow(x, x_tap, x.input_size), x.output_size);

  std::fill_n(out, count, 0);
  const int64_t y_begin = WindowsBelow(y, y_tap, 0);
  const int64_t y_end =
      std::min(WindowsBelow(y, y_tap, y.input_size), y.output_size);
  // A part of a line of output pixels at a time, or whole lines of one slice.
  for (int64_t done = 0; done < count;) {
    const int64_t line = (first + done) / x.output_size;
    const int64_t out_x = (first + done) % x.output_size;
    const int64_t out_y = line % y.output_size;
    const int64_t in_z = z.InputIndex(line / y.output_size, z_tap);
    const int64_t width = std::min(x.output_size - out_x, count - done);
    const int64_t lines =
        width < x.output_size
            ? 1
            : std::min((count - done) / width, y.output_size - out_y);
    const int64_t top = std::max(out_y, y_begin);
    const int64_t left = std::max(out_x, x_begin);
    const int64_t rows = std::min(out_y + lines, y_end) - top;
    const int64_t columns = std::min(out_x + width, x_end) - left;
    if (rows > 0 && columns > 0 && IsInside(z, in_z)) {
      const int64_t in_line = (channel * z.input_size + in_z) * y.input_size +
                              y.InputIndex(top, y_tap);
      loops.copy(
          {.from = image + in_line * x.input_size + x.InputIndex(left, x_tap),
           .from_row_stride = rows > 1 ? y.stride * x.input_size : 0,
           .step = x.stride,
           .to = out + done + (top - out_y) * width + (left - out_x),
           .to_row_stride = width,
           .rows = rows,
           .columns = columns});
    }
    done += lines * width;
  }
}

// The reverse, for a whole image: adds what each window has for each tap to the
// pixel that the tap lies on.
void ScatterTaps(const Axes& axes, const float* terms, float* image) {
  const auto& [z, y, x] = axes;
  const int64_t taps = z.kernel_size * y.kernel_size * x.kernel_size;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t x_tap = tap % x.kernel_size;
    const int64_t y_tap = tap / x.kernel_size % y.kernel_size;
    const int64_t z_tap = tap / x.kernel_size / y.kernel_size;
    const int64_t begin = WindowsBelow(x, x_tap, 0);
    const int64_t end =
        std::min(WindowsBelow(x, x_tap, x.input_size), x.output_size);
    for (int64_t i = 0; i < z.output_size; ++i) {
      for (int64_t j = 0; j < y.output_size; ++j, terms += x.output_size) {
        const int64_t in_z = z.InputIndex(i, z_tap);
        const int64_t in_y = y.InputIndex(j, y_tap);
        if (!IsInside(z, in_z) || !IsInside(y, in_y)) continue;
        float* const line = image + (in_z * y.input_size + in_y) * x.input_size;
        for (int64_t k = begin; k < end; ++k)
          line[x.InputIndex(k, x_tap)] += terms[k];
      }
    }
  }
}

// Then the image is already the matrix.
bool IsPointwise(const WindowAxis& axis) {
  return axis.kernel_size == 1 && axis.stride == 1 &&
         axis.output_size == axis.input_size;
}

}  // namespace

absl::StatusOr<Kernel> MakeMatMul(const BoundOp& operation,
                                  const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(MatMulGeometry g,
                          ResolveMatMul(operation.op, operation.input_types()));
  int64_t count = std::accumulate(g.batch_dims.begin(), g.batch_dims.end(),
                                  int64_t{1}, std::multiplies<>());
  if (operation.inputs[1].element_count() == g.k * g.n) {
    // With one B for all, the batch is just more rows.
    g.m *= std::exchange(count, 1);
  }
  const Gemm gemm({.count = count,
                   .m = g.m,
                   .n = g.n,
                   .k = g.k,
                   .alpha = static_cast<float>(g.alpha),
                   .beta = static_cast<float>(g.beta)},
                  machine);
  std::vector<int64_t> c_strides;
  if (g.has_c && g.beta != 0) {
    c_strides = BroadcastStrides(operation.inputs[2].dims(), 2);
  }
  const auto body = [g, gemm, c_strides](Operands operands,
                                         std::byte* scratch) {
    const auto product_at = [&](int64_t i) {
      const float* a =
          AsFloats(operands[0]) +
          MatrixIndex(i, g.batch_dims, g.a_batch_strides) * g.m * g.k;
      const float* b =
          AsFloats(operands[1]) +
          MatrixIndex(i, g.batch_dims, g.b_batch_strides) * g.k * g.n;
      Product product = {
          .a = g.transpose_a ? Matrix{a, 1, g.m} : Matrix{a, g.k, 1},
          .b = g.transpose_b ? Matrix{b, 1, g.k} : Matrix{b, g.n, 1},
          .c = AsFloats(operands.back()) + i * g.m * g.n};
      if (!c_strides.empty()) {
        product.addend = {AsFloats(operands[2]), c_strides[0], c_strides[1]};
      }
      return product;
    };
    gemm.Run(product_at, scratch);
    return absl::OkStatus();
  };
  return Kernel{.description = "matrix product",
                .scratch_bytes = gemm.scratch_bytes(),
                .body = body};
}

absl::StatusOr<Kernel> MakeConv(const BoundOp& operation,
                                const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(const ConvGeometry g,
                          ResolveConv(operation.op, operation.input_types()));
  if (auto kernel = MakeDepthwiseConv(g, machine)) return *std::move(kernel);
  GemmShape shape = {
      .count = g.batch * g.groups,
      .m = g.output_channels / g.groups,
      .n = operation.outputs[0].element_count() / g.batch / g.output_channels,
      .k = operation.inputs[1].element_count() / g.output_channels};
  if (!std::all_of(g.axes.begin(), g.axes.end(), IsPointwise)) {
    shape.gather_b =
        std::bind_front(GatherTap, AsThreeAxes(g.axes), machine.simd.planes);
  }
  const Gemm gemm(shape, machine);
  const int64_t image_size = operation.inputs[0].element_count() / shape.count;
  const auto body = [g, gemm, image_size, m = shape.m, n = shape.n,
                     k = shape.k](Operands operands, std::byte* scratch) {
    const auto product_at = [&](int64_t i) {
      const int64_t first_channel = i % g.groups * m;
      Product product = {.a = {AsFloats(operands[1]) + first_channel * k, k, 1},
                         .b = {AsFloats(operands[0]) + i * image_size, n, 1},
                         .c = AsFloats(operands.back()) + i * m * n};
      if (g.has_bias) {
        product.addend = {AsFloats(operands[2]) + first_channel, 1, 0};
      }
      return product;
    };
    gemm.Run(product_at, scratch);
    return absl::OkStatus();
  };
  return Kernel{.description = "convolution as a matrix product",
                .scratch_bytes = gemm.scratch_bytes(),
                .body = body};
}

// For each image and group, the transposed weights times the image give a row
// for each output channel and tap. Those lie in the scratch.
absl::StatusOr<Kernel> MakeConvTranspose(const BoundOp& operation,
                                         const Machine& machine) {
  STRAKE_ASSIGN_OR_RETURN(
      const ConvGeometry g,
      ResolveConvTranspose(operation.op, operation.input_types()));
  const int64_t m = operation.inputs[1].element_count() / g.input_channels;
  const int64_t n =
      operation.inputs[0].element_count() / g.batch / g.input_channels;
  const int64_t k = g.input_channels / g.groups;
  const int64_t pixels =
      operation.outputs[0].element_count() / g.batch / g.output_channels;
  const CheckedInt terms_bytes =
      (CheckedInt(m) * n * g.groups * kFloatBytes).RoundUpTo(kScratchAlignment);
  if (!(terms_bytes * 2).value()) return Declined();
  const Gemm gemm({.count = g.groups, .m = m, .n = n, .k = k}, machine);
  const int64_t channel_terms = m * n * g.groups / g.output_channels;
  const auto body = [=, axes = AsThreeAxes(g.axes)](Operands operands,
                                                    std::byte* scratch) {
    float* const terms = AsFloats(scratch);
    for (int64_t image = 0; image < g.batch; ++image) {
      const auto product_at = [&](int64_t group) {
        return Product{
            .a = {AsFloats(operands[1]) + group * k * m, 1, m},
            .b = {AsFloats(operands[0]) + (image * g.groups + group) * k * n, n,
                  1},
            .c = terms + group * m * n};
      };
      gemm.Run(product_at, scratch + *terms_bytes.value());
      const auto scatter = [&](int64_t begin, int64_t end) {
        for (int64_t c = begin; c < end; ++c) {
          float* const out = AsFloats(operands.back()) +
                             (image * g.output_channels + c) * pixels;
          std::fill_n(out, pixels, g.has_bias ? AsFloats(operands[2])[c] : 0);
          ScatterTaps(axes, terms + c * channel_terms, out);
        }
      };
      machine.Split(g.output_channels, channel_terms * kFloatBytes, scatter);
    }
    return absl::OkStatus();
  };
  return Kernel{.description = "transposed convolution as a matrix product",
                .scratch_bytes = *terms_bytes.value() + gemm.scratch_bytes(),
                .body = body};
}

}  // namespace strake::host
