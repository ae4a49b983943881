// Operators' attributes resolved into the numbers that a kernel needs: defaults
// filled in, `auto_pad` and `ceil_mode` worked out, negative axes wrapped. The
// shape rules are built on these functions, so a backend that uses them agrees
// with the table. Part of //backends:op.
//
//   STRAKE_ASSIGN_OR_RETURN(ConvGeometry conv, ResolveConv(op, inputs));
//   const WindowAxis& rows = conv.axes[0];
//   int64_t input_row = rows.InputIndex(output_row, tap);
//
// Each Resolve function checks the attributes and the inputs' count and dims,
// with the errors of InferOutputTypes(), and leaves dtypes to that function.

#ifndef STRAKE_BACKENDS_OP_GEOMETRY_H_
#define STRAKE_BACKENDS_OP_GEOMETRY_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"

namespace strake {

// The dims to which NumPy broadcasts `a` and `b`, or InvalidArgument.
absl::StatusOr<std::vector<int64_t>> BroadcastDims(absl::Span<const int64_t> a,
                                                   absl::Span<const int64_t> b);

// The element strides with which a row-major array of `dims` is read as one of
// `rank` axes: 0 along each axis that it lacks or has at size 1.
// Requires: dims.size() <= rank.
std::vector<int64_t> BroadcastStrides(absl::Span<const int64_t> dims, int rank);

// Those of LeakyRelu and HardSigmoid, and whether Gelu is the form with tanh.
struct Coefficients {
  double alpha = 0;
  double beta = 0;
  bool approximate = false;
};
Coefficients CoefficientsOf(const Op& op);

// How a window slides along one spatial axis. The default is an axis that is
// not there.
struct WindowAxis {
  // The half-open range of taps [begin, end); never reversed.
  struct Taps {
    int64_t begin = 0;
    int64_t end = 0;
  };

  int64_t input_size = 1;
  int64_t output_size = 1;
  int64_t kernel_size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;  // 1 means adjacent taps.
  int64_t pad_begin = 0;
  int64_t pad_end = 0;

  // Outside [0, input_size) for a tap that falls on padding.
  int64_t InputIndex(int64_t output_index, int64_t tap) const {
    return output_index * stride + tap * dilation - pad_begin;
  }

  // The taps of one window that fall on the input.
  Taps TapsOnInput(int64_t output_index) const;

  // How many taps of one window fall on the input or its padding.
  int64_t PaddedTapCount(int64_t output_index) const;

  // How far the last window reaches past `pad_end`, which only `ceil_mode`
  // allows. Taps out there never count towards an average.
  int64_t Overhang() const;

  friend bool operator==(const WindowAxis&, const WindowAxis&) = default;
};

// `axes` with absent ones in front, for kernels written once for three.
// Requires: axes.size() <= 3.
std::array<WindowAxis, 3> AsThreeAxes(absl::Span<const WindowAxis> axes);

// Input (batch, input_channels, ...), weights (output_channels,
// input_channels / groups, ...) and an optional bias (output_channels).
struct ConvGeometry {
  int64_t batch = 0;
  int64_t groups = 1;
  int64_t input_channels = 0;   // Of all groups together.
  int64_t output_channels = 0;  // Likewise.
  bool has_bias = false;
  std::vector<WindowAxis> axes;  // One to three, outermost first.
  std::vector<int64_t> output_dims;
};
absl::StatusOr<ConvGeometry> ResolveConv(const Op& op,
                                         absl::Span<const TensorType> inputs);

// The weights are (input_channels, output_channels / groups, ...). Each axis is
// that of the Conv which is transposed, so its windows slide over the result:
// input element i adds to the element InputIndex(i, tap), if there is one.
absl::StatusOr<ConvGeometry> ResolveConvTranspose(
    const Op& op, absl::Span<const TensorType> inputs);

// MaxPool, AveragePool, or a global pool as one window over everything.
struct PoolGeometry {
  int64_t batch = 0;
  int64_t channels = 0;
  bool count_include_pad = false;
  std::vector<WindowAxis> axes;  // One to three, outermost first.
  std::vector<int64_t> output_dims;
};
absl::StatusOr<PoolGeometry> ResolvePool(const Op& op,
                                         absl::Span<const TensorType> inputs);

// MatMul or Gemm, as alpha * A * B + beta * C for each index of `batch_dims`.
// A is (m, k), or (k, m) if `transpose_a`; B is (k, n), or (n, k) if
// `transpose_b`; C broadcasts to (m, n). A 1-D input of MatMul has m or n = 1.
struct MatMulGeometry {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  bool has_c = false;
  double alpha = 1;
  double beta = 1;
  std::vector<int64_t> batch_dims;  // Broadcast; empty for one product.
  // The steps along `batch_dims` in whole matrices; 0 where one is reused.
  std::vector<int64_t> a_batch_strides;
  std::vector<int64_t> b_batch_strides;
  std::vector<int64_t> output_dims;
};
absl::StatusOr<MatMulGeometry> ResolveMatMul(
    const Op& op, absl::Span<const TensorType> inputs);

// A row-major tensor seen as (outer, size, inner) about one of its axes.
struct AxisGeometry {
  int axis = 0;
  int64_t outer = 1;
  int64_t size = 1;
  int64_t inner = 1;
};

// Softmax or LogSoftmax.
absl::StatusOr<AxisGeometry> ResolveSoftmax(
    const Op& op, absl::Span<const TensorType> inputs);

// The inputs are x, scale, bias, mean and variance.
struct BatchNormalizationGeometry {
  AxisGeometry channels;
  double epsilon = 0;
};
absl::StatusOr<BatchNormalizationGeometry> ResolveBatchNormalization(
    const Op& op, absl::Span<const TensorType> inputs);

// The inputs are x, a scale and an optional bias, which broadcast to x.
struct LayerNormalizationGeometry {
  int axis = 0;  // A row is this axis and all that follow it.
  int64_t rows = 0;
  int64_t row_size = 0;
  double epsilon = 0;
};
absl::StatusOr<LayerNormalizationGeometry> ResolveLayerNormalization(
    const Op& op, absl::Span<const TensorType> inputs);

// ReduceSum, ReduceMean, ReduceMax or ArgMax.
struct ReduceGeometry {
  std::vector<int64_t> kept_dims;  // The input's, with 1 on each reduced axis.
  std::vector<int64_t> output_dims;
};
absl::StatusOr<ReduceGeometry> ResolveReduce(
    const Op& op, absl::Span<const TensorType> inputs);

// Resize along one axis. Coordinates are worked out in f32.
struct ResizeAxis {
  // ONNX's `coordinate_transformation_mode`.
  enum class Mapping : uint8_t {
    kHalfPixel,
    kHalfPixelSymmetric,
    kPytorchHalfPixel,
    kAlignCorners,
    kAsymmetric,
    kTfHalfPixel,
    kTfCrop,
  };
  // Linear, or how the nearest is rounded to.
  enum class Sampling : uint8_t { kLinear, kHalfDown, kHalfUp, kDown, kUp };

  // x[index] if `weight` is 0, else (1 - weight) * x[index] + weight *
  // x[index + 1]. Only a crop can lie outside, and then has the fill.
  struct Source {
    int64_t index = 0;
    float weight = 0;
    bool outside = false;
  };

  int64_t input_size = 1;
  int64_t output_size = 1;
  float scale = 1;
  float crop_begin = 0;
  float crop_end = 1;
  Mapping mapping = Mapping::kHalfPixel;
  Sampling sampling = Sampling::kHalfDown;

  bool is_identity() const {
    return scale == 1 && output_size == input_size && crop_begin == 0 &&
           crop_end == 1;
  }
  Source SourceOf(int64_t output_index) const;
};

struct ResizeGeometry {
  std::vector<ResizeAxis> axes;  // One for each of the input's.
  double fill = 0;
  std::vector<int64_t> output_dims;
};
absl::StatusOr<ResizeGeometry> ResolveResize(
    const Op& op, absl::Span<const TensorType> inputs);

}  // namespace strake

#endif  // STRAKE_BACKENDS_OP_GEOMETRY_H_
