#include "strake/tools/cli/image_options.h"

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tools/cli/command.h"

namespace strake::cli {
namespace {

absl::Status BadValue(std::string_view flag, std::string_view text,
                      std::string_view wanted) {
  return UsageError(
      absl::StrCat(flag, " is \"", text, "\", expected ", wanted));
}

template <typename T>
absl::StatusOr<T> ParseChoice(
    std::string_view flag, std::string_view text,
    std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::string names;
  for (const auto& [name, value] : choices) {
    if (absl::EqualsIgnoreCase(text, name)) return value;
    absl::StrAppend(&names, names.empty() ? "one of " : ", ", name);
  }
  return BadValue(flag, text, names);
}

absl::StatusOr<PixelRect> ParseSize(std::string_view flag,
                                    std::string_view text) {
  const absl::StatusOr<DimVector> sides = ParseDims(text);
  if (!sides.ok() || sides->size() != 2)
    return BadValue(flag, text, "WxH, as in 1920x1080");
  return PixelRect{0, 0, (*sides)[0], (*sides)[1]};
}

absl::StatusOr<PixelRect> ParseCrop(std::string_view text) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, '+');
  absl::StatusOr<PixelRect> crop = ParseSize("--crop", parts[0]);
  if (!crop.ok() || parts.size() != 3 ||
      !absl::SimpleAtoi(parts[1], &crop->x) ||
      !absl::SimpleAtoi(parts[2], &crop->y)) {
    return BadValue("--crop", text, "WxH+X+Y, as in 1080x1080+420+0");
  }
  return crop;
}

absl::StatusOr<std::vector<float>> ParseChannels(std::string_view flag,
                                                 std::string_view text) {
  std::vector<float> values;
  bool is_good = true;
  for (const std::string_view item : absl::StrSplit(text, ',')) {
    is_good &= absl::SimpleAtof(item, &values.emplace_back()) &&
               std::isfinite(values.back());
  }
  if (is_good && (values.size() == 1 || values.size() == 3)) return values;
  return BadValue(flag, text, "three finite numbers as R,G,B, or one for all");
}

absl::StatusOr<SourceScaling> ParseNormalising(const ImageFlags& flags) {
  SourceScaling step = {.axis = 1};
  STRAKE_ASSIGN_OR_RETURN(step.offsets,
                          ParseChannels("--mean", flags.mean.value_or("0")));
  STRAKE_ASSIGN_OR_RETURN(
      step.scales, ParseChannels("--std", flags.deviation.value_or("1")));
  for (float& scale : step.scales) {
    scale = 1 / scale;
    if (std::isfinite(scale)) continue;
    return BadValue("--std", *flags.deviation,
                    "numbers that one can divide by");
  }
  return step;
}

absl::StatusOr<FrameFormat> ParseFrame(const ImageFlags& flags) {
  const absl::StatusOr<PixelFormat> pixels = ParsePixelFormat(flags.format);
  if (!pixels.ok())
    return UsageError(absl::StrCat("--format: ", pixels.status().message()));
  STRAKE_ASSIGN_OR_RETURN(const PixelRect size,
                          ParseSize("--size", flags.size));
  STRAKE_ASSIGN_OR_RETURN(
      const ColorMatrix matrix,
      ParseChoice<ColorMatrix>(
          "--matrix", flags.matrix,
          {{"bt601", ColorMatrix::kBt601}, {"bt709", ColorMatrix::kBt709}}));
  if (flags.pitch == 0)
    return BadValue("--pitch", "0", "at least a row's bytes");
  return FrameFormat{*pixels,     size.width,
                     size.height, {flags.pitch.value_or(0)},
                     matrix,      flags.full_range};
}

absl::StatusOr<ImageOptions> ParseOptions(const ImageFlags& flags) {
  ImageOptions options;
  if (flags.crop) {
    STRAKE_ASSIGN_OR_RETURN(options.crop, ParseCrop(*flags.crop));
  }
  STRAKE_ASSIGN_OR_RETURN(
      options.filter,
      ParseChoice<ImageFilter>("--filter", flags.filter,
                               {{"nearest", ImageFilter::kNearest},
                                {"bilinear", ImageFilter::kBilinear},
                                {"area", ImageFilter::kArea}}));
  if (flags.letterbox) {
    if (!std::in_range<uint8_t>(*flags.letterbox)) {
      return BadValue("--letterbox", absl::StrCat(*flags.letterbox),
                      "a pixel value from 0 to 255");
    }
    options.fit = ImageFit::kLetterbox;
    options.fill = {static_cast<uint8_t>(*flags.letterbox)};
  }
  if (flags.mean || flags.deviation) {
    STRAKE_ASSIGN_OR_RETURN(options.copy.source_scaling,
                            ParseNormalising(flags));
  }
  return options;
}

}  // namespace

absl::StatusOr<ImagePlan> ToImagePlan(const ImageFlags& flags) {
  STRAKE_ASSIGN_OR_RETURN(const FrameFormat frame, ParseFrame(flags));
  STRAKE_ASSIGN_OR_RETURN(const ImageOptions options, ParseOptions(flags));
  PixelRect size =
      options.crop.value_or(PixelRect{0, 0, frame.width, frame.height});
  if (flags.resize) {
    STRAKE_ASSIGN_OR_RETURN(size, ParseSize("--resize", *flags.resize));
  }
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, ParseDType(flags.dtype));
  STRAKE_ASSIGN_OR_RETURN(
      const Layout to,
      Layout::FromTag(dtype, {1, 3, size.height, size.width}, flags.to));
  return ImagePlan::Create(frame, to, options);
}

}  // namespace strake::cli
