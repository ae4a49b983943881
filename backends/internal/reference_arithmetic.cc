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
#include <span>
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
using Reals = std::span<const double>;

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

// Calls `visit(out, value)` with each element of the output, and the value of
// one input that is broadcast to it.
template <typename T, typename Visit>
void ForEachPair(const Problem<T>& problem, size_t input, Visit visit) {
  const std::vector<int64_t> strides = BroadcastStrides(
      problem.types[input].dims, static_cast<int>(problem.output_dims.size()));
  T* out = problem.output.data();
  ForEachIndex(problem.output_dims, [&](Index index) {
    visit(*out++, problem.inputs[input][Dot(index, strides)]);
  });
}

// Combines the inputs from left to right.
template <typename T, typename Combine>
void Fold(const Problem<T>& problem, Combine combine) {
  ForEachPair(problem, 0, [](T& out, T value) { out = value; });
  for (size_t input = 1; input < problem.inputs.size(); ++input) {
    ForEachPair(problem, input,
                [&](T& out, T value) { out = combine(out, value); });
  }
}

template <typename T>
void Relu(const Problem<T>& problem) {
  T* out = problem.output.data();
  for (const T value : problem.inputs[0]) {
    *out++ = Max(problem.types[0].dtype, value, T{0});
  }
}

template <typename T>
void MatMul(const Problem<T>& problem) {
  const MatMulGeometry g = *ResolveMatMul(problem.op, problem.types);
  T* out = problem.output.data();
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
        *out++ = sum;
      }
    }
  });
}

void Gemm(const Problem<double>& problem) {
  const MatMulGeometry g = *ResolveMatMul(problem.op, problem.types);
  MatMul(problem);
  for (double& value : problem.output) value *= g.alpha;
  if (g.has_c && g.beta != 0) {
    ForEachPair(problem, 2, [&](double& out, double c) { out += g.beta * c; });
  }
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
                   absl::FunctionRef<void(int64_t plane, Index at)> visit) {
  ForEachIndex(
      {planes, axes[0].output_size, axes[1].output_size, axes[2].output_size},
      [&](Index index) { visit(index[0], index.subspan(1)); });
}

void Conv(const Problem<double>& problem) {
  const ConvGeometry g = *ResolveConv(problem.op, problem.types);
  const Axes axes = AsThreeAxes(g.axes);
  const Reals image = problem.inputs[0];
  const Reals weights = problem.inputs[1];
  const int64_t group_inputs = g.input_channels / g.groups;
  const int64_t group_outputs = g.output_channels / g.groups;
  double* out = problem.output.data();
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
        *out++ = sum;
      });
}

template <typename T>
void MaxPool(const Problem<T>& problem) {
  const PoolGeometry g = *ResolvePool(problem.op, problem.types);
  const Axes axes = AsThreeAxes(g.axes);
  const DType dtype = problem.types[0].dtype;
  T* out = problem.output.data();
  ForEachWindow(g.batch * g.channels, axes, [&](int64_t plane, Index at) {
    T best = Lowest<T>(dtype);
    ForEachTap(axes, at, plane, 0, [&](int64_t pixel, int64_t) {
      best = Max(dtype, best, problem.inputs[0][pixel]);
    });
    *out++ = best;
  });
}

void AveragePool(const Problem<double>& problem) {
  const PoolGeometry g = *ResolvePool(problem.op, problem.types);
  const Axes axes = AsThreeAxes(g.axes);
  double* out = problem.output.data();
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
    *out++ = sum / static_cast<double>(count);
  });
}

void BatchNormalization(const Problem<double>& problem) {
  const auto [channels, epsilon] =
      *ResolveBatchNormalization(problem.op, problem.types);
  const Reals scale = problem.inputs[1];
  const Reals bias = problem.inputs[2];
  const Reals mean = problem.inputs[3];
  const Reals variance = problem.inputs[4];
  const Reals x = problem.inputs[0];
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const int64_t c = i / channels.inner % channels.size;
    problem.output[i] =
        (x[i] - mean[c]) / std::sqrt(variance[c] + epsilon) * scale[c] +
        bias[c];
  }
}

void Softmax(const Problem<double>& problem) {
  const AxisGeometry g = *ResolveSoftmax(problem.op, problem.types);
  std::copy(problem.inputs[0].begin(), problem.inputs[0].end(),
            problem.output.begin());
  ForEachIndex({g.outer, g.inner}, [&](Index index) {
    const auto at = [&](int64_t i) -> double& {
      return problem.output[(index[0] * g.size + i) * g.inner + index[1]];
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
}

template <typename T>
void ReduceSum(const Problem<T>& problem) {
  const std::vector<int64_t> kept =
      ResolveReduce(problem.op, problem.types)->kept_dims;
  const std::vector<int64_t> strides =
      BroadcastStrides(kept, static_cast<int>(kept.size()));
  std::fill(problem.output.begin(), problem.output.end(), 0);
  auto next = problem.inputs[0].begin();
  ForEachIndex(problem.types[0].dims, [&](Index index) {
    problem.output[Dot(index, strides)] += *next++;
  });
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
void Compute(const Problem<T>& problem) {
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

template void Compute(const Problem<double>&);
template void Compute(const Problem<uint64_t>&);

}  // namespace strake::reference_internal
