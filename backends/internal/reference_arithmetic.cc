// Each operator is its definition written out, one output element at a time.

#include "strake/backends/internal/reference_arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/dtype.h"

namespace strake::reference_internal {
namespace {

using Index = absl::Span<const int64_t>;
using Axes = std::array<WindowAxis, 3>;
using Reals = std::vector<double>;

int64_t Dot(Index index, Index strides) {
  return std::inner_product(strides.begin(), strides.end(), index.begin(),
                            int64_t{0});
}

bool IsLess(DType, double a, double b) { return a < b; }
bool IsLess(DType dtype, uint64_t a, uint64_t b) {
  return IsSignedInteger(dtype)
             ? static_cast<int64_t>(a) < static_cast<int64_t>(b)
             : a < b;
}

template <typename T>
T Lowest(DType dtype) {
  if constexpr (std::is_floating_point_v<T>) {
    return -std::numeric_limits<T>::infinity();
  } else {
    return IsSignedInteger(dtype) ? ~T{0} << (BitWidth(dtype) - 1) : 0;
  }
}

// A NaN on either side wins.
template <typename T>
T Max(DType dtype, T a, T b) {
  return IsLess(dtype, a, b) || std::isnan(b) ? b : a;
}

template <typename T>
std::vector<T> BroadcastInput(const Problem<T>& problem, size_t input) {
  const std::vector<int64_t> strides = BroadcastStrides(
      problem.types[input].dims, static_cast<int>(problem.output_dims.size()));
  std::vector<T> values;
  ForEachIndex(problem.output_dims, [&](Index index) {
    values.push_back(problem.inputs[input][Dot(index, strides)]);
  });
  return values;
}

// Combines the inputs from left to right.
template <typename T, typename Combine>
std::vector<T> Fold(const Problem<T>& problem, Combine combine) {
  std::vector<T> result = BroadcastInput(problem, 0);
  for (size_t input = 1; input < problem.inputs.size(); ++input) {
    const std::vector<T> next = BroadcastInput(problem, input);
    std::transform(result.begin(), result.end(), next.begin(), result.begin(),
                   combine);
  }
  return result;
}

template <typename T>
std::vector<T> Relu(const Problem<T>& problem) {
  std::vector<T> result = problem.inputs[0];
  for (T& value : result) value = Max(problem.types[0].dtype, value, T{0});
  return result;
}

template <typename T>
std::vector<T> MatMul(const Problem<T>& problem) {
  const MatMulGeometry g = *ResolveMatMul(problem.op, problem.types);
  std::vector<T> result;
  ForEachIndex(g.batch_dims, [&](Index batch) {
    const T* a =
        problem.inputs[0].data() + Dot(batch, g.a_batch_strides) * g.m * g.k;
    const T* b =
        problem.inputs[1].data() + Dot(batch, g.b_batch_strides) * g.k * g.n;
    for (int64_t i = 0; i < g.m; ++i) {
      for (int64_t j = 0; j < g.n; ++j) {
        T sum = 0;
        for (int64_t p = 0; p < g.k; ++p) {
          sum += a[g.transpose_a ? p * g.m + i : i * g.k + p] *
                 b[g.transpose_b ? j * g.k + p : p * g.n + j];
        }
        result.push_back(sum);
      }
    }
  });
  return result;
}

Reals Gemm(const Problem<double>& problem) {
  const MatMulGeometry g = *ResolveMatMul(problem.op, problem.types);
  Reals result = MatMul(problem);
  for (double& value : result) value *= g.alpha;
  if (g.has_c && g.beta != 0) {
    const Reals c = BroadcastInput(problem, 2);
    for (size_t i = 0; i < result.size(); ++i) result[i] += g.beta * c[i];
  }
  return result;
}

// Calls `visit(pixel, tap)` for each tap of the window at `at` that falls on
// the input. Both are row-major positions, counted on from `plane` and `kernel`
// whole images and kernels.
template <typename Visit>
void ForEachTap(const Axes& axes, Index at, int64_t plane, int64_t kernel,
                Visit visit) {
  const auto& [z, y, x] = axes;
  const WindowAxis::Taps z_taps = z.TapsOnInput(at[0]);
  const WindowAxis::Taps y_taps = y.TapsOnInput(at[1]);
  const WindowAxis::Taps x_taps = x.TapsOnInput(at[2]);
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
                   absl::FunctionRef<void(int64_t plane, Index at)> visit) {
  ForEachIndex(
      {planes, axes[0].output_size, axes[1].output_size, axes[2].output_size},
      [&](Index index) { visit(index[0], index.subspan(1)); });
}

Reals Conv(const Problem<double>& problem) {
  const ConvGeometry g = *ResolveConv(problem.op, problem.types);
  const Axes axes = AsThreeAxes(g.axes);
  const Reals& image = problem.inputs[0];
  const Reals& weights = problem.inputs[1];
  const int64_t group_inputs = g.input_channels / g.groups;
  const int64_t group_outputs = g.output_channels / g.groups;
  Reals result;
  ForEachWindow(
      g.batch * g.output_channels, axes, [&](int64_t plane, Index at) {
        const int64_t channel = plane % g.output_channels;
        const int64_t first_input = plane / group_outputs * group_inputs;
        double sum = g.has_bias ? problem.inputs[2][channel] : 0;
        for (int64_t c = 0; c < group_inputs; ++c) {
          ForEachTap(axes, at, first_input + c, channel * group_inputs + c,
                     [&](int64_t pixel, int64_t tap) {
                       sum += image[pixel] * weights[tap];
                     });
        }
        result.push_back(sum);
      });
  return result;
}

template <typename T>
std::vector<T> MaxPool(const Problem<T>& problem) {
  const PoolGeometry g = *ResolvePool(problem.op, problem.types);
  const Axes axes = AsThreeAxes(g.axes);
  const DType dtype = problem.types[0].dtype;
  std::vector<T> result;
  ForEachWindow(g.batch * g.channels, axes, [&](int64_t plane, Index at) {
    T best = Lowest<T>(dtype);
    ForEachTap(axes, at, plane, 0, [&](int64_t pixel, int64_t) {
      best = Max(dtype, best, problem.inputs[0][pixel]);
    });
    result.push_back(best);
  });
  return result;
}

Reals AveragePool(const Problem<double>& problem) {
  const PoolGeometry g = *ResolvePool(problem.op, problem.types);
  const Axes axes = AsThreeAxes(g.axes);
  Reals result;
  ForEachWindow(g.batch * g.channels, axes, [&](int64_t plane, Index at) {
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
    result.push_back(sum / static_cast<double>(count));
  });
  return result;
}

Reals BatchNormalization(const Problem<double>& problem) {
  const auto [channels, epsilon] =
      *ResolveBatchNormalization(problem.op, problem.types);
  const Reals& scale = problem.inputs[1];
  const Reals& bias = problem.inputs[2];
  const Reals& mean = problem.inputs[3];
  const Reals& variance = problem.inputs[4];
  Reals result = problem.inputs[0];
  for (int64_t i = 0; i < std::ssize(result); ++i) {
    const int64_t c = i / channels.inner % channels.size;
    result[i] =
        (result[i] - mean[c]) / std::sqrt(variance[c] + epsilon) * scale[c] +
        bias[c];
  }
  return result;
}

Reals Softmax(const Problem<double>& problem) {
  const AxisGeometry g = *ResolveSoftmax(problem.op, problem.types);
  Reals result = problem.inputs[0];
  ForEachIndex({g.outer, g.inner}, [&](Index index) {
    const auto at = [&](int64_t i) -> double& {
      return result[(index[0] * g.size + i) * g.inner + index[1]];
    };
    double largest = at(0);
    for (int64_t i = 0; i < g.size; ++i) largest = std::max(largest, at(i));
    double sum = 0;
    for (int64_t i = 0; i < g.size; ++i) {
      at(i) = std::exp(at(i) - largest);
      sum += at(i);
    }
    for (int64_t i = 0; i < g.size; ++i) at(i) /= sum;
  });
  return result;
}

template <typename T>
std::vector<T> ReduceSum(const Problem<T>& problem) {
  const std::vector<int64_t> kept =
      ResolveReduce(problem.op, problem.types)->kept_dims;
  const std::vector<int64_t> strides =
      BroadcastStrides(kept, static_cast<int>(kept.size()));
  std::vector<T> result(std::accumulate(kept.begin(), kept.end(), int64_t{1},
                                        std::multiplies<>()));
  auto next = problem.inputs[0].begin();
  ForEachIndex(problem.types[0].dims,
               [&](Index index) { result[Dot(index, strides)] += *next++; });
  return result;
}

}  // namespace

void ForEachIndex(Index dims, absl::FunctionRef<void(Index)> visit) {
  if (std::find(dims.begin(), dims.end(), 0) != dims.end()) return;
  std::vector<int64_t> index(dims.size());
  while (true) {
    visit(index);
    int64_t axis = std::ssize(dims) - 1;
    for (; axis >= 0 && ++index[axis] == dims[axis]; --axis) index[axis] = 0;
    if (axis < 0) return;
  }
}

template <typename T>
std::vector<T> Compute(const Problem<T>& problem) {
  const std::string& name = problem.op.name();
  if constexpr (std::is_floating_point_v<T>) {
    if (name.ends_with("AveragePool")) return AveragePool(problem);
    if (name == "BatchNormalization") return BatchNormalization(problem);
    if (name == "Conv") return Conv(problem);
    if (name == "Gemm") return Gemm(problem);
    if (name == "Softmax") return Softmax(problem);
  }
  if (name == "Less") {
    return Fold(problem, [&](T a, T b) -> T {
      return IsLess(problem.types[0].dtype, a, b) ? 1 : 0;
    });
  }
  if (name == "MatMul") return MatMul(problem);
  if (name == "MaxPool") return MaxPool(problem);
  if (name == "Mul") return Fold(problem, std::multiplies<>());
  if (name == "ReduceSum") return ReduceSum(problem);
  if (name == "Relu") return Relu(problem);
  if (name == "Sub") return Fold(problem, std::minus<>());
  return Fold(problem, std::plus<>());  // Add and Sum.
}

template Reals Compute(const Problem<double>&);
template std::vector<uint64_t> Compute(const Problem<uint64_t>&);

}  // namespace strake::reference_internal
