// Conv and the pools, each its definition written out. Their shape rules are in
// window_geometry.cc.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"

namespace strake::op_internal {
namespace {

using Axes = std::array<WindowAxis, 3>;

// Calls `visit(pixel, tap)` for each tap of the window at `at` that falls on
// the input. Both are row-major positions, counted on from `plane` and `kernel`
// whole images and kernels.
template <typename Visit>
void ForEachTap(const Axes& axes, DimSpan at, int64_t plane, int64_t kernel,
                Visit visit) {
  const auto& [z, y, x] = axes;
  const WindowAxis::Taps z_taps = z.TapsOnInput(at[0]);
  const WindowAxis::Taps y_taps = y.TapsOnInput(at[1]);
  const WindowAxis::Taps x_taps = x.TapsOnInput(at[2]);
  // An empty input may be vast along its other axes.
  if (y_taps.begin == y_taps.end || x_taps.begin == x_taps.end) return;
  for (int64_t i = z_taps.begin; i < z_taps.end; ++i) {
    const int64_t slice = plane * z.input_size + z.InputIndex(at[0], i);
    for (int64_t j = y_taps.begin; j < y_taps.end; ++j) {
      const int64_t row = slice * y.input_size + y.InputIndex(at[1], j);
      const int64_t tap_row = (kernel * z.kernel_size + i) * y.kernel_size + j;
      for (int64_t k = x_taps.begin; k < x_taps.end; ++k) {
        visit(row * x.input_size + x.InputIndex(at[2], k),
              tap_row * x.kernel_size + k);
      }
    }
  }
}

// Visits each of `planes` output images' pixels in order.
void ForEachWindow(int64_t planes, const Axes& axes,
                   absl::FunctionRef<void(int64_t plane, DimSpan at)> visit) {
  ForEachIndex(
      {planes, axes[0].output_size, axes[1].output_size, axes[2].output_size},
      [&](DimSpan index) { visit(index[0], index.subspan(1)); });
}

void Conv(const Reals& problem) {
  const ConvGeometry g = *ResolveConv(problem.op, problem.input_types);
  const Axes axes = AsThreeAxes(g.axes);
  const auto image = problem.inputs[0];
  const auto weights = problem.inputs[1];
  const int64_t group_inputs = g.input_channels / g.groups;
  const int64_t group_outputs = g.output_channels / g.groups;
  double* out = problem.outputs[0].data();
  ForEachWindow(
      g.batch * g.output_channels, axes, [&](int64_t plane, DimSpan at) {
        const int64_t channel = plane % g.output_channels;
        const int64_t first_input = plane / group_outputs * group_inputs;
        double sum = g.has_bias ? problem.inputs[2][channel] : 0;
        for (int64_t c = 0; c < group_inputs; ++c) {
          ForEachTap(axes, at, first_input + c, channel * group_inputs + c,
                     [&](int64_t pixel, int64_t tap) {
                       sum += image[pixel] * weights[tap];
                     });
        }
        *out++ = sum;
      });
}

void ConvTranspose(const Reals& problem) {
  const ConvGeometry g = *ResolveConvTranspose(problem.op, problem.input_types);
  const Axes axes = AsThreeAxes(g.axes);
  const auto out = problem.outputs[0];
  const int64_t pixels = std::ssize(out) / g.batch / g.output_channels;
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    out[i] = g.has_bias ? problem.inputs[2][i / pixels % g.output_channels] : 0;
  }
  const int64_t group_inputs = g.input_channels / g.groups;
  const int64_t group_outputs = g.output_channels / g.groups;
  const double* next = problem.inputs[0].data();
  ForEachWindow(
      g.batch * g.input_channels, axes, [&](int64_t plane, DimSpan at) {
        const int64_t first_kernel = plane % g.input_channels * group_outputs;
        const int64_t first_output = plane / group_inputs * group_outputs;
        const double value = *next++;
        for (int64_t c = 0; c < group_outputs; ++c) {
          ForEachTap(axes, at, first_output + c, first_kernel + c,
                     [&](int64_t pixel, int64_t tap) {
                       out[pixel] += value * problem.inputs[1][tap];
                     });
        }
      });
}

template <typename T>
void MaxPool(const ReferenceProblem<T>& problem) {
  const PoolGeometry g = *ResolvePool(problem.op, problem.input_types);
  const Axes axes = AsThreeAxes(g.axes);
  const DType dtype = problem.input_types[0].dtype;
  T* out = problem.outputs[0].data();
  ForEachWindow(g.batch * g.channels, axes, [&](int64_t plane, DimSpan at) {
    T best = Lowest<T>(dtype);
    ForEachTap(axes, at, plane, 0, [&](int64_t pixel, int64_t) {
      best = Max(dtype, best, problem.inputs[0][pixel]);
    });
    *out++ = best;
  });
}

void AveragePool(const Reals& problem) {
  const PoolGeometry g = *ResolvePool(problem.op, problem.input_types);
  const Axes axes = AsThreeAxes(g.axes);
  double* out = problem.outputs[0].data();
  ForEachWindow(g.batch * g.channels, axes, [&](int64_t plane, DimSpan at) {
    double sum = 0;
    int64_t count = 0;
    ForEachTap(axes, at, plane, 0, [&](int64_t pixel, int64_t) {
      sum += problem.inputs[0][pixel];
      ++count;
    });
    if (g.count_include_pad) {
      count = axes[0].PaddedTapCount(at[0]) * axes[1].PaddedTapCount(at[1]) *
              axes[2].PaddedTapCount(at[2]);
    }
    *out++ = sum / static_cast<double>(count);
  });
}

// The attributes of every sliding window, and `more`.
std::vector<AttributeRule> Sliding(std::vector<AttributeRule> more) {
  more.insert(more.end(), {{"auto_pad", kString},
                           {"dilations", kInts},
                           {"pads", kInts},
                           {"strides", kInts}});
  std::ranges::sort(more, {}, &AttributeRule::name);
  return more;
}

}  // namespace

Schemas WindowSchemas() {
  const AttributeRule ceil_mode = {"ceil_mode", kInt};
  const AttributeRule window = {"kernel_shape", kInts, kRequired};
  return {
      {.name = "AveragePool",
       .dtypes = DTypeRule::Floats(),
       .attributes = Sliding({ceil_mode, window, {"count_include_pad", kInt}}),
       .infer = Resolved<ResolvePool>,
       .costly = true,
       .reals = AveragePool},
      {.name = "Conv",
       .min_inputs = 2,
       .max_inputs = 3,
       .dtypes = DTypeRule::Floats(),
       .attributes = Sliding({{"group", kInt}, {"kernel_shape", kInts}}),
       .infer = Resolved<ResolveConv>,
       .costly = true,
       .reals = Conv},
      {.name = "ConvTranspose",
       .min_inputs = 2,
       .max_inputs = 3,
       .dtypes = DTypeRule::Floats(),
       .attributes = Sliding({{"group", kInt},
                              {"kernel_shape", kInts},
                              {"output_padding", kInts},
                              {"output_shape", kInts}}),
       .infer = Resolved<ResolveConvTranspose>,
       .costly = true,
       .reals = ConvTranspose},
      {.name = "GlobalAveragePool",
       .dtypes = DTypeRule::Floats(),
       .infer = Resolved<ResolvePool>,
       .costly = true,
       .reals = AveragePool},
      {.name = "GlobalMaxPool",
       .dtypes = DTypeRule::Floats(),
       .infer = Resolved<ResolvePool>,
       .costly = true,
       .rounding = Rounding::kExact,
       .reals = MaxPool<double>},
      {.name = "MaxPool",
       .dtypes = DTypeRule::Numbers(),
       .attributes = Sliding({ceil_mode, window, {"storage_order", kInt}}),
       .infer = Resolved<ResolvePool>,
       .costly = true,
       .rounding = Rounding::kExact,
       .reals = MaxPool<double>,
       .integers = MaxPool<uint64_t>},
  };
}

}  // namespace strake::op_internal
