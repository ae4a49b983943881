// MatMul, Gemm and Conv as products of matrices. A convolution is, for each
// image and group, its weights times a matrix with one row for each channel and
// tap, and one column for each output pixel. That matrix is never stored whole.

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
void GatherTap(const Axes& axes, const float* image, int64_t row, int64_t first,
               int64_t count, float* out) {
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
  const int64_t first_line = first / x.output_size;
  int64_t out_y = first_line % y.output_size;
  int64_t out_z = first_line / y.output_size;
  // `start` is where each line of output pixels begins, relative to `out`.
  for (int64_t start = -(first % x.output_size); start < count;
       start += x.output_size) {
    const int64_t in_z = z.InputIndex(out_z, z_tap);
    const int64_t in_y = y.InputIndex(out_y, y_tap);
    const int64_t begin = std::max(x_begin, -start);
    const int64_t size = std::min(x_end, count - start) - begin;
    if (size > 0 && IsInside(z, in_z) && IsInside(y, in_y)) {
      const int64_t line =
          (channel * z.input_size + in_z) * y.input_size + in_y;
      const float* from =
          image + line * x.input_size + x.InputIndex(begin, x_tap);
      float* to = out + (start + begin);
      if (x.stride == 1) {
        std::copy_n(from, size, to);
      } else {
        for (int64_t i = 0; i < size; ++i) to[i] = from[i * x.stride];
      }
    }
    if (++out_y == y.output_size) {
      out_y = 0;
      ++out_z;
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
  GemmShape shape = {
      .count = g.batch * g.groups,
      .m = g.output_channels / g.groups,
      .n = operation.outputs[0].element_count() / g.batch / g.output_channels,
      .k = operation.inputs[1].element_count() / g.output_channels};
  if (!std::all_of(g.axes.begin(), g.axes.end(), IsPointwise)) {
    shape.gather_b = std::bind_front(GatherTap, AsThreeAxes(g.axes));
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

}  // namespace strake::host
