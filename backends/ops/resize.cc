// Resize, nearest and linear. Coordinates are in f32, as ONNX Runtime has them:
// in f64, one that lies next to a tie would pick another neighbour.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/backends/ops/schema.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace op_internal {
namespace {

using Mapping = ResizeAxis::Mapping;
using Sampling = ResizeAxis::Sampling;
using enum ResizeAxis::Mapping;
using enum ResizeAxis::Sampling;

// Which of the scales that `sizes` imply all axes get.
enum class Aspect : uint8_t { kOwn, kLeast, kGreatest };

struct Modes {
  Mapping mapping;
  std::optional<Sampling> sampling;  // Empty: down to enlarge, up to shrink.
  Aspect aspect;
};

absl::StatusOr<Modes> ReadModes(const Op& op) {
  if (op.GetOr<std::string>("mode", "") == "cubic") {
    return Unsupported(op, "mode cubic");
  }
  STRAKE_ASSIGN_OR_RETURN(
      const bool is_linear,
      Choice<bool>(op, "mode", {{"nearest", false}, {"linear", true}}));
  if (is_linear && op.GetOr<int64_t>("antialias", 0) != 0) {
    return Unsupported(op, "antialias");
  }
  Modes modes;
  STRAKE_ASSIGN_OR_RETURN(
      modes.mapping,
      Choice<Mapping>(op, "coordinate_transformation_mode",
                      {{"half_pixel", kHalfPixel},
                       {"half_pixel_symmetric", kHalfPixelSymmetric},
                       {"pytorch_half_pixel", kPytorchHalfPixel},
                       {"align_corners", kAlignCorners},
                       {"asymmetric", kAsymmetric},
                       {"tf_half_pixel_for_nn", kTfHalfPixel},
                       {"tf_crop_and_resize", kTfCrop}}));
  STRAKE_ASSIGN_OR_RETURN(
      modes.sampling,
      Choice<std::optional<Sampling>>(op, "nearest_mode",
                                      {{"round_prefer_floor", kHalfDown},
                                       {"round_prefer_ceil", kHalfUp},
                                       {"floor", kDown},
                                       {"ceil", kUp},
                                       {"opset_10", std::nullopt}}));
  if (is_linear) modes.sampling = kLinear;
  STRAKE_ASSIGN_OR_RETURN(modes.aspect,
                          Choice<Aspect>(op, "keep_aspect_ratio_policy",
                                         {{"stretch", Aspect::kOwn},
                                          {"not_larger", Aspect::kLeast},
                                          {"not_smaller", Aspect::kGreatest}}));
  return modes;
}

// Sets the scale, and the output size that it gives with `rounding` added.
absl::Status ScaleBy(const Op& op, double scale, float rounding,
                     ResizeAxis& axis) {
  constexpr float kLargest = 0x1p62F;
  if (!(scale > 0 && scale < kLargest &&
        scale * static_cast<double>(axis.input_size) < kLargest)) {
    return Invalid(op, "a scale is ", scale,
                   ", expected one above 0 that gives a size in 62 bits");
  }
  axis.scale = static_cast<float>(scale);
  if (axis.scale == 1) return absl::OkStatus();
  const float size = axis.scale * static_cast<float>(axis.input_size);
  axis.output_size = static_cast<int64_t>(size + rounding);
  // ONNX's own test divides by the fraction, and its runtimes by the size.
  if (axis.mapping == kAlignCorners && rounding == 0 &&
      size != std::floor(size)) {
    return Unsupported(
        op, "align_corners with a scale that gives a fractional size");
  }
  return absl::OkStatus();
}

absl::Status SetSizes(const Op& op, const Op::Ints& sizes, Aspect aspect,
                      absl::Span<ResizeAxis* const> axes) {
  STRAKE_RETURN_IF_ERROR(CheckDims(op, sizes));
  std::vector<float> scales;
  for (size_t i = 0; i < axes.size(); ++i) {
    ResizeAxis& axis = *axes[i];
    if (axis.input_size == 0 && sizes[i] != 0) {
      return Invalid(op, "an empty axis cannot become ", sizes[i], " long");
    }
    if (axis.input_size != sizes[i]) {
      axis.scale =
          static_cast<float>(sizes[i]) / static_cast<float>(axis.input_size);
    }
    if (aspect == Aspect::kOwn) axis.output_size = sizes[i];
    scales.push_back(axis.scale);
  }
  if (aspect == Aspect::kOwn) return absl::OkStatus();
  const auto [least, greatest] = std::ranges::minmax(scales);
  for (ResizeAxis* axis : axes) {
    STRAKE_RETURN_IF_ERROR(
        ScaleBy(op, aspect == Aspect::kLeast ? least : greatest, 0.5F, *axis));
  }
  return absl::OkStatus();
}

float Coordinate(const ResizeAxis& axis, int64_t output_index) {
  const auto x = static_cast<float>(output_index);
  const auto from = static_cast<float>(axis.input_size);
  const auto to = static_cast<float>(axis.output_size);
  const float centred = (x + 0.5F) / axis.scale - 0.5F;
  switch (axis.mapping) {
    case kHalfPixel:
      break;
    case kHalfPixelSymmetric:
      return centred + from / 2 * (1 - to / (axis.scale * from));
    case kPytorchHalfPixel:
      return to > 1 ? centred : 0;
    case kAlignCorners:
      return to > 1 ? x * (from - 1) / (to - 1) : 0;
    case kAsymmetric:
      return x / axis.scale;
    case kTfHalfPixel:
      return (x + 0.5F) / axis.scale;
    case kTfCrop:
      if (to <= 1) return (axis.crop_begin + axis.crop_end) / 2 * (from - 1);
      return axis.crop_begin * (from - 1) +
             x * (axis.crop_end - axis.crop_begin) * (from - 1) / (to - 1);
  }
  return centred;
}

// The value at `sources`, in the part of `x` that `position` counts.
template <typename T>
T Sample(const T* x, int64_t position, absl::Span<const ResizeAxis> axes,
         const ResizeAxis::Source* sources) {
  if (axes.empty()) return x[position];
  const int64_t first = position * axes[0].input_size + sources->index;
  const T near = Sample(x, first, axes.subspan(1), sources + 1);
  if (sources->weight == 0) return near;
  const T far = Sample(x, first + 1, axes.subspan(1), sources + 1);
  return static_cast<T>((1.0 - sources->weight) * near + sources->weight * far);
}

template <typename T>
void Resize(const ReferenceProblem<T>& problem) {
  const ResizeGeometry g = *ResolveResize(problem.op, problem.input_types);
  const DType dtype = problem.input_types[0].dtype;
  const ElementBits fill_bits = FromDouble(dtype, g.fill);
  const T fill = std::is_floating_point_v<T>
                     ? static_cast<T>(g.fill)
                     : static_cast<T>(Widen(dtype, fill_bits));
  std::vector<ResizeAxis::Source> sources(g.axes.size());
  T* out = problem.outputs[0].data();
  ForEachIndex(g.output_dims, [&](DimSpan index) {
    bool outside = false;
    for (size_t i = 0; i < sources.size(); ++i) {
      sources[i] = g.axes[i].SourceOf(index[i]);
      outside |= sources[i].outside;
    }
    *out++ = outside
                 ? fill
                 : Sample(problem.inputs[0].data(), 0, g.axes, sources.data());
  });
}

absl::StatusOr<OpSchema::Types> InferResize(const Op& op, Inputs inputs) {
  if (!IsFloat(inputs[0].dtype) && ReadModes(op)->sampling == kLinear) {
    return Unsupported(op, "mode linear on ", inputs[0].dtype);
  }
  return Resolved<ResolveResize>(op, inputs);
}

// A node has the region, scales and sizes as inputs, where empty means absent.
absl::StatusOr<Value> LowerResize(NodePlanner& node) {
  Op op = node.op();
  const auto is_given = [&](size_t i) {
    return node.input(i) != NodePlanner::kAbsent &&
           !absl::c_linear_search(node.TypeOf(node.input(i)).dims, 0);
  };
  if (is_given(1) && ReadModes(op)->mapping == kTfCrop) {
    STRAKE_ASSIGN_OR_RETURN(auto roi, node.RealList(1, "roi"));
    op.Set("roi", *std::move(roi));
  }
  if (is_given(2)) {
    STRAKE_ASSIGN_OR_RETURN(auto scales, node.RealList(2, "scales"));
    op.Set("scales", *std::move(scales));
  }
  if (is_given(3)) {
    STRAKE_ASSIGN_OR_RETURN(auto sizes, node.IntegerList(3, "sizes"));
    op.Set("sizes", *std::move(sizes));
  }
  return node.Compute(op, {node.inputs()[0]});
}

}  // namespace

Schemas ResizeSchemas() {
  return {
      {.name = "Resize",
       .dtypes = NumbersOrBool(),
       .attributes = {{"antialias", kInt},
                      {"axes", kInts},
                      {"coordinate_transformation_mode", kString},
                      {"cubic_coeff_a", kReal},
                      {"exclude_outside", kInt},
                      {"extrapolation_value", kReal},
                      {"keep_aspect_ratio_policy", kString},
                      {"mode", kString},
                      {"nearest_mode", kString},
                      {"roi", kReals},
                      {"scales", kReals},
                      {"sizes", kInts}},
       .check = [](const Op& op) { return ReadModes(op).status(); },
       .infer = InferResize,
       .reals = Resize<double>,
       .integers = Resize<uint64_t>,
       .lower = One<LowerResize>,
       .check_counts = WithOptionalInputs<4>},
  };
}

}  // namespace op_internal

using namespace op_internal;  // NOLINT(google-build-using-namespace)

ResizeAxis::Source ResizeAxis::SourceOf(int64_t output_index) const {
  if (is_identity()) return {output_index};
  const auto last = static_cast<float>(input_size - 1);
  const float given = Coordinate(*this, output_index);
  if (mapping == Mapping::kTfCrop && !(given >= 0 && given <= last)) {
    return {.outside = true};
  }
  const float x = given > 0 ? std::min(given, last) : 0;
  const auto below = static_cast<int64_t>(x);
  if (below >= input_size - 1) return {input_size - 1};
  const float fraction = x - static_cast<float>(below);
  if (sampling == Sampling::kLinear) return {below, fraction};
  const bool up = (sampling == Sampling::kHalfDown && fraction > 0.5F) ||
                  (sampling == Sampling::kHalfUp && fraction >= 0.5F) ||
                  (sampling == Sampling::kUp && fraction > 0);
  return {below + (up ? 1 : 0)};
}

absl::StatusOr<ResizeGeometry> ResolveResize(const Op& op, Inputs inputs) {
  STRAKE_RETURN_IF_ERROR(CheckSignature(op, inputs, {"Resize"}));
  STRAKE_ASSIGN_OR_RETURN(const Modes modes, ReadModes(op));
  ResizeGeometry resize = {.fill = op.GetOr("extrapolation_value", 0.0)};
  Op::Ints all;
  for (const int64_t dim : inputs[0].dims) {
    all.push_back(std::ssize(all));
    resize.axes.push_back(
        {.input_size = dim, .output_size = dim, .mapping = modes.mapping});
  }
  const auto numbers = WrapAxes(op.GetOr("axes", all), all.size());
  STRAKE_RETURN_IF_ERROR(WithContext(numbers.status(), op.name()));
  std::vector<ResizeAxis*> axes;
  for (const int number : *numbers) axes.push_back(&resize.axes[number]);

  const auto scales = op.GetOr<Op::Reals>("scales", {});
  const auto sizes = op.GetOr<Op::Ints>("sizes", {});
  if (scales.empty() == sizes.empty() ||
      scales.size() + sizes.size() != axes.size()) {
    return Invalid(op, "it has ", scales.size(), " scales and ", sizes.size(),
                   " sizes, expected ", axes.size(), " of one or the other");
  }
  for (size_t i = 0; i < scales.size(); ++i) {
    STRAKE_RETURN_IF_ERROR(ScaleBy(op, scales[i], 0, *axes[i]));
  }
  if (!sizes.empty()) {
    STRAKE_RETURN_IF_ERROR(SetSizes(op, sizes, modes.aspect, axes));
  }
  if (const auto* roi = op.Find<Op::Reals>("roi");
      roi != nullptr && modes.mapping == Mapping::kTfCrop) {
    if (roi->size() != 2 * axes.size()) {
      return Invalid(op, "roi has ", roi->size(), " values, expected ",
                     2 * axes.size());
    }
    for (size_t i = 0; i < axes.size(); ++i) {
      axes[i]->crop_begin = static_cast<float>((*roi)[i]);
      axes[i]->crop_end = static_cast<float>((*roi)[axes.size() + i]);
    }
  }
  for (ResizeAxis& axis : resize.axes) {
    axis.sampling = modes.sampling.value_or(axis.scale < 1 ? Sampling::kUp
                                                           : Sampling::kDown);
    resize.output_dims.push_back(axis.output_size);
  }
  return resize;
}

}  // namespace strake
