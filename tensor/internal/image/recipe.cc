#include "strake/tensor/internal/image/recipe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_options.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/sampling.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {
namespace {

using Triple = std::array<double, kMaxComponents>;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

template <typename Enum>
absl::Status CheckEnum(std::string_view name, Enum value, Enum last) {
  if (value <= last) return absl::OkStatus();
  return Invalid("there is no ", name, " ", static_cast<int>(value));
}

int ChannelCount(const ImageOptions& options) {
  return options.channels == ImageChannels::kGrey ? 1 : 3;
}

absl::Status CheckDims(const Layout& to, int channel_count) {
  const auto dims = to.dims();
  const bool is_one_image = to.rank() == 3 || (to.rank() == 4 && dims[0] == 1);
  if (!is_one_image || dims[ChannelAxis(to)] != channel_count) {
    return Invalid("the destination has the dims ", FormatDims(dims),
                   ", expected 1x", channel_count, "xHxW or ", channel_count,
                   "xHxW for one ", channel_count == 1 ? "grey" : "colour",
                   " image, whatever the order in memory");
  }
  for (const int axis : {RowAxis(to), ColumnAxis(to)}) {
    if (dims[axis] >= 1 && to.padded_dims()[axis] <= kMaxImageSide) continue;
    return Invalid(
        "the destination's ", axis == RowAxis(to) ? "height" : "width", " is ",
        to.padded_dims()[axis], ", expected from 1 to ", kMaxImageSide);
  }
  return absl::OkStatus();
}

absl::StatusOr<PixelRect> PartOf(std::string_view whole, int64_t width,
                                 int64_t height, std::string_view name,
                                 const std::optional<PixelRect>& part) {
  const PixelRect rect = part.value_or(PixelRect{0, 0, width, height});
  const bool is_empty = rect.width < 1 || rect.height < 1;
  if (!is_empty && rect.x >= 0 && rect.y >= 0 && rect.width <= width - rect.x &&
      rect.height <= height - rect.y) {
    return rect;
  }
  return Invalid("the ", name, " of ", rect.width, "x", rect.height, " at (",
                 rect.x, ", ", rect.y, ") is ",
                 is_empty ? "empty"
                          : absl::StrCat("not inside the ", whole, " of ",
                                         width, "x", height));
}

PixelRect Letterboxed(const PixelRect& crop, const PixelRect& target) {
  const auto scaled = [](int64_t size, int64_t to, int64_t from) {
    return std::max<int64_t>((2 * size * to + from) / (2 * from), 1);
  };
  PixelRect picture = target;
  if (target.width * crop.height <= target.height * crop.width) {
    picture.height = scaled(crop.height, target.width, crop.width);
  } else {
    picture.width = scaled(crop.width, target.height, crop.height);
  }
  picture.x += (target.width - picture.width) / 2;
  picture.y += (target.height - picture.height) / 2;
  return picture;
}

absl::StatusOr<ImagePlacement> Place(const FrameFormat& frame, const Layout& to,
                                     const ImageOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(
      const PixelRect crop,
      PartOf("frame", frame.width, frame.height, "crop", options.crop));
  STRAKE_RETURN_IF_ERROR(CheckDims(to, ChannelCount(options)));
  STRAKE_ASSIGN_OR_RETURN(
      const PixelRect target,
      PartOf("destination", to.dims()[ColumnAxis(to)], to.dims()[RowAxis(to)],
             "target", options.target));
  const bool stretches = options.fit == ImageFit::kStretch;
  return ImagePlacement{crop, stretches ? target : Letterboxed(crop, target)};
}

// Makes a channel the sum of factors[i] * (component i - zeros[i]).
void SetChannel(ColorMix& mix, int channel, const Triple& factors,
                const Triple& zeros) {
  double bias = 0.5;
  for (int i = 0; i < kMaxComponents; ++i) {
    const auto factor = static_cast<int16_t>(
        std::lround(std::ldexp(factors[i], ColorMix::kFactorBits)));
    mix.factors[channel][i] = factor;
    bias -= std::ldexp(factor, -ColorMix::kFactorBits) * zeros[i];
  }
  mix.biases[channel] =
      static_cast<int16_t>(std::lround(std::ldexp(bias, ColorMix::kSumBits)));
}

ColorMix MixOf(const Frame& frame, bool to_grey) {
  const bool is_601 = frame.format().matrix == ColorMatrix::kBt601;
  const double red = is_601 ? 0.299 : 0.2126;
  const double blue = is_601 ? 0.114 : 0.0722;
  const double green = 1 - red - blue;
  const bool is_full = frame.format().full_range;
  const double y = is_full ? 1 : 255.0 / 219;
  const double u = (is_full ? 1 : 255.0 / 224) * 2 * (1 - blue);
  const double v = (is_full ? 1 : 255.0 / 224) * 2 * (1 - red);
  const Triple zeros = {is_full ? 0.0 : 16.0, 128, 128};

  const ColorModel model = frame.traits().model;
  ColorMix mix;
  if (model == ColorModel::kYuv && !to_grey) {
    mix.kind = ColorMix::Kind::kYuvToRgb;
    SetChannel(mix, 0, {y, 0, v}, zeros);
    SetChannel(mix, 1, {y, -u * blue / green, -v * red / green}, zeros);
    SetChannel(mix, 2, {y, u, 0}, zeros);
  } else if (model == ColorModel::kYuv) {
    mix.kind = ColorMix::Kind::kGrey;
    SetChannel(mix, 0, {y, 0, 0}, zeros);
  } else if (model == ColorModel::kRgb && to_grey) {
    mix.kind = ColorMix::Kind::kGrey;
    SetChannel(mix, 0, {red, green, blue}, {});
  }
  return mix;
}

void ChooseColors(ImageChannels channels, Recipe& recipe) {
  const FormatTraits& traits = recipe.frame.traits();
  const bool to_grey = channels == ImageChannels::kGrey;
  recipe.mix = MixOf(recipe.frame, to_grey);
  recipe.outputs = {0, 1, 2};
  if (channels == ImageChannels::kBgr) recipe.outputs = {2, 1, 0};
  if (to_grey && traits.model == ColorModel::kYuv) {
    recipe.group_count = 1;
    recipe.inputs = {0, 0, 0};
    return;
  }
  for (const Group& group : traits.groups) {
    if (group.count != 0) ++recipe.group_count;
  }
  recipe.inputs = traits.order;
}

Range Within(Range range, int64_t begin, int64_t size) {
  return {std::clamp<int64_t>(range.begin - begin, 0, size),
          std::clamp<int64_t>(range.end - begin, 0, size)};
}

}  // namespace

absl::StatusOr<Recipe> Recipe::Create(const FrameFormat& format,
                                      const Layout& to,
                                      const ImageOptions& options) {
  for (const absl::Status& status :
       {CheckEnum("colour matrix", format.matrix, ColorMatrix::kBt709),
        CheckEnum("filter", options.filter, ImageFilter::kArea),
        CheckEnum("fit", options.fit, ImageFit::kLetterbox),
        CheckEnum("channel order", options.channels, ImageChannels::kGrey)}) {
    STRAKE_RETURN_IF_ERROR(status);
  }
  STRAKE_ASSIGN_OR_RETURN(const Frame frame, Frame::Create(format));
  STRAKE_ASSIGN_OR_RETURN(const ImagePlacement placement,
                          Place(format, to, options));
  const int channel_count = ChannelCount(options);
  const int64_t fill_count = std::ssize(options.fill);
  if (fill_count != 1 && fill_count != channel_count) {
    return Invalid("the fill has ", fill_count, " values, expected 1",
                   channel_count == 1 ? "" : " or 3");
  }

  // The tiles' plans will be parts of this one, so it checks for them.
  STRAKE_ASSIGN_OR_RETURN(const Layout pixels,
                          Layout::RowMajor(DType::kU8, to.dims()));
  STRAKE_ASSIGN_OR_RETURN(const CopyPlan whole,
                          CopyPlan::Create(pixels, to, options.copy));

  Recipe recipe = {frame,
                   placement,
                   options.filter,
                   KernelsFor(whole.simd_target()),
                   whole.destination_bytes(),
                   channel_count};
  for (int i = 0; i < channel_count; ++i) {
    recipe.fill[i] = options.fill[i % fill_count];
  }
  ChooseColors(options.channels, recipe);
  return recipe;
}

Range Recipe::PictureColumns(Range columns) const {
  return Within(columns, placement.picture.x, placement.picture.width);
}

Range Recipe::PictureRows(Range rows) const {
  return Within(rows, placement.picture.y, placement.picture.height);
}

Range Recipe::SourceRows(const Group& group, Range picture_rows) const {
  const AxisScale scale = Rows(group);
  const int64_t last = picture_rows.end - 1;
  if (filter == ImageFilter::kArea) {
    return {scale.Area(picture_rows.begin).first, scale.Area(last).last + 1};
  }
  return {TapsAt(scale, picture_rows.begin).first,
          TapsAt(scale, last).second + 1};
}

}  // namespace strake::image_internal
