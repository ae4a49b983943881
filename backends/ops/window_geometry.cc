// The geometry of Conv and the pools. Once an axis is resolved, every index
// that its windows touch is known to fit in 64 bits.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using op_internal::CheckSignature;
using op_internal::DimSpan;
using op_internal::Inputs;
using op_internal::Invalid;

constexpr size_t kMaxSpatialAxes = 3;

enum class Padding : uint8_t { kExplicit, kValid, kSameUpper, kSameLower };

// From a window's first tap to its last, both included.
int64_t WindowSpan(const WindowAxis& axis) {
  return (axis.kernel_size - 1) * axis.dilation + 1;
}

// How many taps of a window that starts at `first` fall below `limit`.
int64_t TapsBelow(const WindowAxis& axis, int64_t first, int64_t limit) {
  if (limit <= first) return 0;
  return std::min(axis.kernel_size, CeilDiv(limit - first, axis.dilation));
}

absl::StatusOr<Padding> ReadPadding(const Op& op) {
  const auto name = op.GetOr<std::string>("auto_pad", "");
  if (name.empty() || name == "NOTSET") return Padding::kExplicit;
  if (name == "VALID") return Padding::kValid;
  if (name == "SAME_UPPER") return Padding::kSameUpper;
  if (name == "SAME_LOWER") return Padding::kSameLower;
  return Invalid(op, "auto_pad is \"", Printable(name),
                 "\", expected NOTSET, VALID, SAME_UPPER or SAME_LOWER");
}

// A list of `count` values, each at least `least`, which is also the default.
absl::StatusOr<Op::Ints> ReadList(const Op& op, std::string_view name,
                                  size_t count, int64_t least) {
  Op::Ints values = op.GetOr(name, Op::Ints(count, least));
  if (values.size() != count) {
    return Invalid(op, name, " has ", values.size(), " values, expected ",
                   count);
  }
  for (const int64_t value : values) {
    if (value < least) {
      return Invalid(op, name, " holds ", value, ", expected at least ", least);
    }
  }
  return values;
}

absl::StatusOr<DimSpan> SpatialDims(const Op& op, const TensorType& input) {
  if (input.dims.size() < 3) {
    return Invalid(op, "input 0 is ", input,
                   ", expected a batch, channels and 1 to 3 spatial axes");
  }
  if (input.dims.size() > 2 + kMaxSpatialAxes) {
    return absl::UnimplementedError(
        absl::StrCat(op.name(), ": input 0 is ", input,
                     ", expected at most 3 spatial axes"));
  }
  return DimSpan(input.dims).subspan(2);
}

absl::Status ReachOverflows(const Op& op) {
  return absl::OutOfRangeError(
      absl::StrCat(op.name(), ": the window's reach overflows 64 bits"));
}

// Fills in `output_size`, and the pads where they are automatic.
absl::Status Slide(const Op& op, Padding padding, WindowAxis& axis) {
  const CheckedInt reach = (CheckedInt(axis.kernel_size) - 1) * axis.dilation +
                           axis.input_size + axis.pad_begin + axis.pad_end +
                           axis.stride;
  if (!(reach * 2).value()) return ReachOverflows(op);
  if (padding == Padding::kSameUpper || padding == Padding::kSameLower) {
    axis.output_size = CeilDiv(axis.input_size, axis.stride);
    const int64_t total =
        std::max<int64_t>((axis.output_size - 1) * axis.stride +
                              WindowSpan(axis) - axis.input_size,
                          0);
    axis.pad_begin =
        padding == Padding::kSameUpper ? total / 2 : total - total / 2;
    axis.pad_end = total - axis.pad_begin;
    return absl::OkStatus();
  }

  // ONNX's formulas for VALID give the same with and without ceil_mode.
  const bool round_up =
      padding == Padding::kExplicit && op.GetOr<int64_t>("ceil_mode", 0) != 0;
  const int64_t padded = axis.input_size + axis.pad_begin + axis.pad_end;
  const int64_t slack =
      padded - WindowSpan(axis) + (round_up ? axis.stride - 1 : 0);
  if (slack < 0) {
    return Invalid(op, "a window spans ", WindowSpan(axis),
                   ", expected at most the padded input's ", padded);
  }
  axis.output_size = slack / axis.stride + 1;
  if (round_up && axis.InputIndex(axis.output_size - 1, 0) >= axis.input_size) {
    --axis.output_size;  // That window would start in the padding.
  }
  return absl::OkStatus();
}

// Each axis as the attributes give it, with no output size yet.
absl::StatusOr<std::vector<WindowAxis>> ReadWindows(const Op& op,
                                                    Padding padding,
                                                    DimSpan input,
                                                    DimSpan kernel) {
  const size_t count = input.size();
  STRAKE_ASSIGN_OR_RETURN(const auto strides,
                          ReadList(op, "strides", count, 1));
  STRAKE_ASSIGN_OR_RETURN(const auto dilations,
                          ReadList(op, "dilations", count, 1));
  STRAKE_ASSIGN_OR_RETURN(const auto pads, ReadList(op, "pads", 2 * count, 0));
  if (padding != Padding::kExplicit && pads != Op::Ints(2 * count, 0)) {
    return Invalid(op, "has both auto_pad and pads, expected one of them");
  }
  std::vector<WindowAxis> axes(count);
  for (size_t i = 0; i < count; ++i) {
    if (kernel[i] < 1) {
      return Invalid(op, "a kernel size is ", kernel[i],
                     ", expected at least 1");
    }
    axes[i] = {.input_size = input[i],
               .kernel_size = kernel[i],
               .stride = strides[i],
               .dilation = dilations[i],
               .pad_begin = pads[i],
               .pad_end = pads[count + i]};
  }
  return axes;
}

absl::StatusOr<std::vector<WindowAxis>> ResolveWindows(const Op& op,
                                                       DimSpan input,
                                                       DimSpan kernel) {
  STRAKE_ASSIGN_OR_RETURN(const Padding padding, ReadPadding(op));
  STRAKE_ASSIGN_OR_RETURN(auto axes, ReadWindows(op, padding, input, kernel));
  for (WindowAxis& axis : axes) {
    STRAKE_RETURN_IF_ERROR(Slide(op, padding, axis));
  }
  return axes;
}

// Turns an axis of ConvTranspose's input into one of the Conv that would give
// it. The result is `extra` longer than the windows need, or else `wanted`
// long.
absl::Status SlideBack(const Op& op, Padding padding, int64_t extra,
                       std::optional<int64_t> wanted, WindowAxis& axis) {
  const CheckedInt reach = (CheckedInt(axis.kernel_size) - 1) * axis.dilation +
                           (CheckedInt(axis.input_size) + 1) * axis.stride +
                           axis.pad_begin + axis.pad_end + extra +
                           wanted.value_or(0);
  if (!(reach * 2).value()) return ReachOverflows(op);
  axis.output_size = axis.input_size;
  const int64_t whole =
      (axis.output_size - 1) * axis.stride + WindowSpan(axis) + extra;
  if (!wanted &&
      (padding == Padding::kSameUpper || padding == Padding::kSameLower)) {
    wanted = axis.output_size * axis.stride;
  }
  if (wanted) {
    const int64_t total = std::max<int64_t>(whole - *wanted, 0);
    axis.pad_begin =
        padding == Padding::kSameUpper ? total / 2 : total - total / 2;
    axis.pad_end = total - axis.pad_begin;
  }
  axis.input_size = wanted.value_or(whole - axis.pad_begin - axis.pad_end);
  if (axis.input_size >= 0) return absl::OkStatus();
  return Invalid(op, "the pads take ", axis.pad_begin + axis.pad_end, " from ",
                 whole, " elements");
}

std::vector<int64_t> OutputDims(int64_t batch, int64_t channels,
                                absl::Span<const WindowAxis> axes) {
  std::vector<int64_t> dims = {batch, channels};
  for (const WindowAxis& axis : axes) dims.push_back(axis.output_size);
  return dims;
}

// The weights' spatial dims.
absl::StatusOr<DimSpan> KernelDims(const Op& op, Inputs inputs) {
  const TensorType& weights = inputs[1];
  if (weights.dims.size() != inputs[0].dims.size()) {
    return Invalid(op, "the weights are ", weights, ", expected rank ",
                   inputs[0].dims.size());
  }
  const DimSpan kernel = DimSpan(weights.dims).subspan(2);
  if (const auto* stated = op.Find<Op::Ints>("kernel_shape");
      stated != nullptr && DimSpan(*stated) != kernel) {
    return Invalid(op, "kernel_shape is ", absl::StrJoin(*stated, "x"),
                   ", expected the weights' ", absl::StrJoin(kernel, "x"));
  }
  return kernel;
}

// The weights are for `taken` input channels in each group.
absl::Status CheckChannels(const Op& op, Inputs inputs, int64_t taken,
                           const ConvGeometry& conv) {
  if (conv.groups < 1 || conv.input_channels % conv.groups != 0 ||
      conv.output_channels % conv.groups != 0) {
    return Invalid(op, "group is ", conv.groups, ", expected a divisor of ",
                   conv.input_channels, " input and ", conv.output_channels,
                   " output channels");
  }
  if (taken != conv.input_channels / conv.groups) {
    return Invalid(op, "the weights ", inputs[1], " take ", taken,
                   " channels a group, expected ",
                   conv.input_channels / conv.groups);
  }
  if (conv.has_bias &&
      inputs[2].dims != std::vector<int64_t>{conv.output_channels}) {
    return Invalid(op, "the bias is ", inputs[2],
                   ", expected one value for each of ", conv.output_channels,
                   " output channels");
  }
  return absl::OkStatus();
}

}  // namespace

WindowAxis::Taps WindowAxis::TapsOnInput(int64_t output_index) const {
  const int64_t first = InputIndex(output_index, 0);
  return {TapsBelow(*this, first, 0), TapsBelow(*this, first, input_size)};
}

int64_t WindowAxis::PaddedTapCount(int64_t output_index) const {
  return TapsBelow(*this, InputIndex(output_index, 0), input_size + pad_end);
}

int64_t WindowAxis::Overhang() const {
  const int64_t end = InputIndex(output_size - 1, kernel_size - 1) + 1;
  return std::max<int64_t>(end - input_size - pad_end, 0);
}

std::array<WindowAxis, 3> AsThreeAxes(absl::Span<const WindowAxis> axes) {
  std::array<WindowAxis, 3> three;
  std::copy_backward(axes.begin(), axes.end(), three.end());
  return three;
}

absl::StatusOr<ConvGeometry> ResolveConv(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"Conv"}));
  const TensorType& image = inputs[0];
  const TensorType& weights = inputs[1];
  STRAKE_ASSIGN_OR_RETURN(const DimSpan spatial, SpatialDims(op, image));
  STRAKE_ASSIGN_OR_RETURN(const DimSpan kernel, KernelDims(op, inputs));
  ConvGeometry conv = {.batch = image.dims[0],
                       .groups = op.GetOr<int64_t>("group", 1),
                       .input_channels = image.dims[1],
                       .output_channels = weights.dims[0],
                       .has_bias = inputs.size() == 3};
  STRAKE_RETURN_IF_ERROR(CheckChannels(op, inputs, weights.dims[1], conv));
  STRAKE_ASSIGN_OR_RETURN(conv.axes, ResolveWindows(op, spatial, kernel));
  conv.output_dims = OutputDims(conv.batch, conv.output_channels, conv.axes);
  return conv;
}

absl::StatusOr<ConvGeometry> ResolveConvTranspose(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"ConvTranspose"}));
  const TensorType& image = inputs[0];
  const TensorType& weights = inputs[1];
  STRAKE_ASSIGN_OR_RETURN(const DimSpan spatial, SpatialDims(op, image));
  STRAKE_ASSIGN_OR_RETURN(const DimSpan kernel, KernelDims(op, inputs));
  const auto groups = op.GetOr<int64_t>("group", 1);
  const auto channels = (CheckedInt(weights.dims[1]) * groups).value();
  if (groups < 1 || !channels || weights.dims[0] != image.dims[1]) {
    return Invalid(op, "the weights ", weights, " with group ", groups,
                   " do not fit ", image.dims[1], " input channels");
  }
  ConvGeometry conv = {.batch = image.dims[0],
                       .groups = groups,
                       .input_channels = image.dims[1],
                       .output_channels = *channels,
                       .has_bias = inputs.size() == 3};
  STRAKE_RETURN_IF_ERROR(
      CheckChannels(op, inputs, weights.dims[0] / groups, conv));

  const size_t count = spatial.size();
  STRAKE_ASSIGN_OR_RETURN(const Padding padding, ReadPadding(op));
  STRAKE_ASSIGN_OR_RETURN(conv.axes, ReadWindows(op, padding, spatial, kernel));
  STRAKE_ASSIGN_OR_RETURN(const Op::Ints extra,
                          ReadList(op, "output_padding", count, 0));
  Op::Ints shape = op.GetOr<Op::Ints>("output_shape", {});
  // Some exporters put the batch and the channels in front.
  if (shape.size() == count + 2) shape.erase(shape.begin(), shape.begin() + 2);
  if (!shape.empty()) {
    STRAKE_ASSIGN_OR_RETURN(shape, ReadList(Op(op).Set("output_shape", shape),
                                            "output_shape", count, 0));
  }
  conv.output_dims = {conv.batch, conv.output_channels};
  for (size_t i = 0; i < count; ++i) {
    STRAKE_RETURN_IF_ERROR(SlideBack(
        op, padding, extra[i],
        shape.empty() ? std::nullopt : std::optional(shape[i]), conv.axes[i]));
    conv.output_dims.push_back(conv.axes[i].input_size);
  }
  return conv;
}

absl::StatusOr<PoolGeometry> ResolvePool(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(
      op, inputs,
      {"MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool"}));
  const TensorType& image = inputs[0];
  STRAKE_ASSIGN_OR_RETURN(const DimSpan spatial, SpatialDims(op, image));
  Op::Ints kernel(spatial.begin(), spatial.end());
  if (!op.name().starts_with("Global")) {
    STRAKE_ASSIGN_OR_RETURN(kernel,
                            ReadList(op, "kernel_shape", spatial.size(), 1));
    STRAKE_RETURN_IF_ERROR(op_internal::CheckDims(op, kernel));
  }

  PoolGeometry pool = {
      .batch = image.dims[0],
      .channels = image.dims[1],
      .count_include_pad = op.GetOr<int64_t>("count_include_pad", 0) != 0};
  STRAKE_ASSIGN_OR_RETURN(pool.axes, ResolveWindows(op, spatial, kernel));
  pool.output_dims = OutputDims(pool.batch, pool.channels, pool.axes);
  return pool;
}

}  // namespace strake
