#include "strake/tensor/internal/image/image_checker.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {
namespace {

using enum PixelFormat;
using Color = std::array<double, 3>;

struct PlaneSize {
  int64_t row_bytes;
  int64_t rows;
};

std::vector<PlaneSize> PlaneSizes(const FrameFormat& format) {
  const int64_t width = format.width;
  const int64_t height = format.height;
  const PlaneSize half = {(width + 1) / 2, (height + 1) / 2};
  // clang-format off
  switch (format.pixels) {
    case kNv12: case kNv21: return {{width, height}, {2 * half.row_bytes, half.rows}};
    case kI420: return {{width, height}, half, half};
    case kYuyv: case kUyvy: return {{4 * half.row_bytes, height}};
    case kRgb: case kBgr: return {{3 * width, height}};
    case kRgba: case kBgra: return {{4 * width, height}};
    case kGrey: return {{width, height}};
  }
  // clang-format on
  std::abort();
}

Color LumaWeights(const FrameFormat& format) {
  return format.matrix == ColorMatrix::kBt601 ? Color{0.299, 0.587, 0.114}
                                              : Color{0.2126, 0.7152, 0.0722};
}

Color FromYuv(const FrameFormat& format, double y, double u, double v) {
  const auto [kr, kg, kb] = LumaWeights(format);
  const double luma = format.full_range ? y : (y - 16) * 255 / 219;
  const double chroma_gain = format.full_range ? 1 : 255.0 / 224;
  const double red = luma + 2 * (1 - kr) * (v - 128) * chroma_gain;
  const double blue = luma + 2 * (1 - kb) * (u - 128) * chroma_gain;
  return {red, (luma - kr * red - kb * blue) / kg, blue};
}

// R, G and B, not yet clamped.
Color PixelAt(const TestFrame& frame, int64_t x, int64_t y) {
  const FrameFormat& f = frame.format();
  const auto at = [&](int plane, int64_t row, int64_t byte) -> double {
    const int64_t pitch = f.byte_pitches[plane];
    const int64_t rows = plane == 0 ? f.height : (f.height + 1) / 2;
    const int64_t place = pitch > 0 ? row : rows - 1 - row;
    return std::to_integer<int>(
        frame.planes()[plane][place * std::abs(pitch) + byte]);
  };
  const int64_t pair = x / 2;
  const auto own = [&](int64_t byte) { return at(0, y, byte); };
  const auto uv = [&](int i) { return at(1, y / 2, 2 * pair + i); };
  // clang-format off
  switch (f.pixels) {
    case kNv12: return FromYuv(f, own(x), uv(0), uv(1));
    case kNv21: return FromYuv(f, own(x), uv(1), uv(0));
    case kI420: return FromYuv(f, own(x), at(1, y / 2, pair), at(2, y / 2, pair));
    case kYuyv: return FromYuv(f, own(2 * x), own(4 * pair + 1), own(4 * pair + 3));
    case kUyvy: return FromYuv(f, own(2 * x + 1), own(4 * pair), own(4 * pair + 2));
    case kRgb: return {own(3 * x), own(3 * x + 1), own(3 * x + 2)};
    case kBgr: return {own(3 * x + 2), own(3 * x + 1), own(3 * x)};
    case kRgba: return {own(4 * x), own(4 * x + 1), own(4 * x + 2)};
    case kBgra: return {own(4 * x + 2), own(4 * x + 1), own(4 * x)};
    case kGrey: return {own(x), own(x), own(x)};
  }
  // clang-format on
  std::abort();
}

using Weights = std::vector<std::pair<int64_t, double>>;

// The pixels, out of `from`, that make result `i` of `to`.
Weights WeightsOf(ImageFilter filter, double i, double from, double to) {
  const double centre = (i + 0.5) * from / to;
  if (filter == ImageFilter::kNearest) return {{std::floor(centre), 1}};
  if (filter == ImageFilter::kBilinear) {
    const double at = std::clamp(centre - 0.5, 0.0, from - 1);
    const double part = at - std::floor(at);
    return {{std::floor(at), 1 - part}, {std::ceil(at), part}};
  }
  const double low = i * from / to;
  const double high = (i + 1) * from / to;
  Weights weights;
  for (auto p = static_cast<int64_t>(low); p < std::ceil(high); ++p) {
    const double part =
        std::min<double>(high, p + 1) - std::max<double>(low, p);
    weights.emplace_back(p, part / (high - low));
  }
  return weights;
}

PixelRect PictureOf(const PixelRect& crop, const PixelRect& target,
                    ImageFit fit) {
  if (fit == ImageFit::kStretch) return target;
  // The smaller ratio gives the smaller size on both axes.
  const auto size = [&](double side) {
    const double scaled = std::min(side * target.width / crop.width,
                                   side * target.height / crop.height);
    return std::max<int64_t>(std::floor(scaled + 0.5), 1);
  };
  const int64_t width = size(crop.width);
  const int64_t height = size(crop.height);
  return {target.x + (target.width - width) / 2,
          target.y + (target.height - height) / 2, width, height};
}

// In the destination's channels.
Color Resized(const TestFrame& frame, const PixelRect& crop,
              const Weights& columns, const Weights& rows,
              ImageChannels channels) {
  Color sum = {};
  for (const auto& [y, row_weight] : rows) {
    for (const auto& [x, column_weight] : columns) {
      const Color pixel = PixelAt(frame, crop.x + x, crop.y + y);
      for (int c = 0; c < 3; ++c)
        sum[c] += row_weight * column_weight * pixel[c];
    }
  }
  if (channels == ImageChannels::kBgr) std::swap(sum[0], sum[2]);
  if (channels == ImageChannels::kGrey) {
    const auto [kr, kg, kb] = LumaWeights(frame.format());
    sum[0] = kr * sum[0] + kg * sum[1] + kb * sum[2];
  }
  for (double& value : sum) value = std::clamp(value, 0.0, 255.0);
  return sum;
}

int64_t ChannelCount(const ImageOptions& options) {
  return options.channels == ImageChannels::kGrey ? 1 : 3;
}

PixelRect RandomPart(int64_t width, int64_t height, Dice& dice) {
  const int64_t x = dice.Between(0, width - 1);
  const int64_t y = dice.Between(0, height - 1);
  return {x, y, dice.Between(1, width - x), dice.Between(1, height - y)};
}

// Nests the axes and their blocks in any order.
Layout RandomLayout(DType dtype, const DimVector& dims, Dice& dice) {
  const int rank = static_cast<int>(dims.size());
  DimVector counts = dims;
  DimVector strides(rank);
  std::vector<Layout::Block> blocks;
  for (int i = dice.OneIn(2) ? 0 : dice.Between(1, 3); i > 0; --i) {
    const int axis = dice.Between(0, rank - 1);
    const bool is_long = i == 1 && axis >= rank - 2 && dice.OneIn(3);
    const int64_t size = is_long ? dice.Between(16, 130) : dice.Between(2, 4);
    blocks.push_back({axis, size, 0});
    counts[axis] = (counts[axis] + size - 1) / size;
  }
  std::vector<std::pair<int64_t, int64_t*>> digits;
  digits.reserve(rank + blocks.size());
  for (Layout::Block& block : blocks)
    digits.emplace_back(block.size, &block.stride);
  for (int i = rank - 1; i >= 0; --i)
    digits.emplace_back(counts[i], &strides[i]);
  for (int64_t i = dice.OneIn(3) ? 0 : std::ssize(digits) - 1; i > 0; --i) {
    std::swap(digits[i], digits[dice.Between(0, i)]);
  }
  int64_t step = 1;
  for (const auto& [count, stride] : digits) {
    if (dice.OneIn(8)) ++step;
    *stride = blocks.empty() && dice.OneIn(6) ? -step : step;
    step *= count;
  }
  return Layout::Blocked(dtype, dims, strides, blocks).value();
}

}  // namespace

TestFrame::TestFrame(const FrameFormat& format, Dice& dice) : format_(format) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const bool ends_at_guard = !dice.OneIn(4);
  for (const auto [row_bytes, rows] : PlaneSizes(format)) {
    const int64_t size =
        (rows - 1) * std::abs(format.byte_pitches[planes_.size()]) + row_bytes;
    const int64_t usable = (size + page - 1) / page * page;
    void* const mapping = mmap(nullptr, usable + 2 * page, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ABSL_CHECK(mapping != MAP_FAILED);
    mappings_.emplace_back(static_cast<std::byte*>(mapping), usable + 2 * page);
    std::byte* const first = mappings_.back().data() + page;
    ABSL_CHECK(mprotect(first, usable, PROT_READ | PROT_WRITE) == 0);
    const std::span plane(first + (ends_at_guard ? usable - size : 0), size);
    for (std::byte& byte : plane) {
      byte = static_cast<std::byte>(
          std::clamp<int64_t>(dice.Between(-100, 355), 0, 255));
    }
    planes_.emplace_back(plane);
  }
}

TestFrame::~TestFrame() {
  for (const auto mapping : mappings_) munmap(mapping.data(), mapping.size());
}

FrameFormat RandomFormat(int64_t width, int64_t height, Dice& dice) {
  FrameFormat format = {
      .pixels =
          static_cast<PixelFormat>(dice.Between(0, static_cast<int>(kGrey))),
      .width = width,
      .height = height,
      .matrix = dice.OneIn(2) ? ColorMatrix::kBt601 : ColorMatrix::kBt709,
      .full_range = dice.OneIn(2)};
  int64_t* pitch = format.byte_pitches.data();
  for (const PlaneSize& plane : PlaneSizes(format)) {
    *pitch = plane.row_bytes + (dice.OneIn(2) ? 0 : dice.Between(1, 40));
    *pitch++ *= dice.OneIn(6) ? -1 : 1;
  }
  return format;
}

ImageOptions RandomOptions(const FrameFormat& format, int64_t width,
                           int64_t height, Dice& dice) {
  ImageOptions options;
  if (dice.OneIn(2))
    options.crop = RandomPart(format.width, format.height, dice);
  if (dice.OneIn(4)) options.target = RandomPart(width, height, dice);
  options.filter = static_cast<ImageFilter>(dice.Between(0, 2));
  options.fit = dice.OneIn(2) ? ImageFit::kStretch : ImageFit::kLetterbox;
  options.channels = static_cast<ImageChannels>(dice.Between(0, 2));
  options.fill.resize(dice.OneIn(2) ? 1 : ChannelCount(options));
  for (uint8_t& value : options.fill) value = dice.Between(0, 255);
  return options;
}

Layout RandomDestination(int64_t width, int64_t height, ImageOptions& options,
                         Dice& dice) {
  DType dtype = kAllDTypes[dice.Between(0, std::ssize(kAllDTypes) - 1)];
  if (dice.OneIn(4)) dtype = DType::kS4;
  DimVector dims = {ChannelCount(options), height, width};
  if (dice.OneIn(2)) dims.insert(dims.begin(), 1);
  const auto random_list = [&](int axis, auto low, int64_t range) {
    const int64_t size = dims[(axis + dims.size()) % dims.size()];
    std::vector list(dice.OneIn(3) ? 1 : size, low);
    for (auto& value : list) value += dice.Between(0, range);
    return list;
  };
  if (!dice.OneIn(3)) {
    const int axis = dice.Between(-3, 2);
    options.copy.source_scaling = {random_list(axis, 0.3F, 1),
                                   random_list(axis, 100.5F, 50), axis};
  }
  if (!dice.OneIn(3)) {
    const int axis = dice.Between(-3, 2);
    options.copy.destination_scaling = {
        random_list(axis, 9.7F, 20),
        random_list(axis, int32_t{0}, IsInteger(dtype) ? 3 : 0), axis};
  }
  if (dice.OneIn(4)) options.copy.cache_sizes = {0, 0};
  options.copy.padding_value = dice.Between(0, 3);
  return RandomLayout(dtype, dims, dice);
}

Layout PixelLayout(int64_t width, int64_t height, const ImageOptions& options) {
  return Layout::RowMajor(DType::kU8, {ChannelCount(options), height, width})
      .value();
}

std::vector<std::byte> PlannedPixels(const TestFrame& frame, int64_t width,
                                     int64_t height,
                                     const ImageOptions& options,
                                     ParallelFor* parallel_for) {
  const ImagePlan plan =
      ImagePlan::Create(frame.format(), PixelLayout(width, height, options),
                        options)
          .value();
  std::vector<std::byte> pixels(plan.destination_bytes(), std::byte{0xA5});
  ABSL_CHECK_OK(plan.Run(frame.planes(), pixels, parallel_for));
  return pixels;
}

double LargestError(const TestFrame& frame, int64_t width, int64_t height,
                    const ImageOptions& options,
                    std::span<const std::byte> pixels) {
  const PixelRect crop = options.crop.value_or(
      PixelRect{0, 0, frame.format().width, frame.format().height});
  const PixelRect picture =
      PictureOf(crop, options.target.value_or(PixelRect{0, 0, width, height}),
                options.fit);
  const auto weights_along = [&](int64_t size, int64_t begin, int64_t from,
                                 int64_t to) {
    std::vector<Weights> all(size);
    for (int64_t i = 0; i < to; ++i) {
      all[begin + i] = WeightsOf(options.filter, i, from, to);
    }
    return all;
  };
  const auto columns =
      weights_along(width, picture.x, crop.width, picture.width);
  const auto rows =
      weights_along(height, picture.y, crop.height, picture.height);
  double largest = 0;
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const bool is_fill = columns[x].empty() || rows[y].empty();
      const Color color =
          Resized(frame, crop, columns[x], rows[y], options.channels);
      for (int64_t c = 0; c < ChannelCount(options); ++c) {
        const double expected =
            is_fill ? options.fill[c % options.fill.size()] : color[c];
        const int found =
            std::to_integer<int>(pixels[(c * height + y) * width + x]);
        largest = std::max(largest, std::abs(found - expected));
      }
    }
  }
  return largest;
}

}  // namespace strake::image_internal
