// What an ImagePlan is told: how the frame lies in memory, and what to make of
// it. image_plan.h shows the use.

#ifndef STRAKE_TENSOR_IMAGE_OPTIONS_H_
#define STRAKE_TENSOR_IMAGE_OPTIONS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "strake/tensor/copy_plan.h"

namespace strake {

// The most pixels along a side of a frame or a destination, padding included.
inline constexpr int64_t kMaxImageSide = int64_t{1} << 22;
inline constexpr int kMaxImagePlanes = 3;

// Every sample is one byte, and a name gives the order in memory. Where two
// columns or rows share their chroma, an odd last one has a sample to itself.
enum class PixelFormat : uint8_t {
  kNv12,  // A plane of Y, and one of U V for each 2x2 pixels.
  kNv21,  // The same with V U.
  kI420,  // Planes of Y, U and V, the last two for each 2x2 pixels.
  kYuyv,  // Y U Y V for each two pixels of a row.
  kUyvy,  // U Y V Y likewise.
  kRgb,
  kBgr,
  kRgba,  // Alpha is ignored.
  kBgra,
  kGrey,
};

enum class ColorMatrix : uint8_t { kBt601, kBt709 };

struct FrameFormat {
  PixelFormat pixels = PixelFormat::kRgb;
  int64_t width = 0;
  int64_t height = 0;

  // The bytes from one row of each plane to the next; negative if the last row
  // comes first in memory. A first pitch of 0 means rows without gaps. Another
  // pitch of 0 follows from the first: the same for NV12 and NV21, half of it
  // rounded up for I420, and never less than a row.
  std::array<int64_t, kMaxImagePlanes> byte_pitches = {};

  // Turns YUV into RGB, and RGB into grey.
  ColorMatrix matrix = ColorMatrix::kBt601;

  // YUV only. In limited range, Y spans 16..235 and chroma 16..240.
  bool full_range = false;
};

struct PixelRect {
  int64_t x = 0;
  int64_t y = 0;
  int64_t width = 0;
  int64_t height = 0;

  friend bool operator==(const PixelRect&, const PixelRect&) = default;
};

enum class ImageFilter : uint8_t {
  // The pixel under the result's centre; of two that meet there, the later.
  kNearest,
  // Between pixel centres, repeating the crop's edge. It does not antialias.
  kBilinear,
  // The mean of what the result covers. For strong shrinking.
  kArea,
};

enum class ImageFit : uint8_t {
  kStretch,
  // Scales by the smaller of the two ratios, rounds the size half up (to at
  // least 1), and centres the picture with an odd row or column after it.
  kLetterbox,
};

// Grey is the luma of the frame's colour matrix, in full range.
enum class ImageChannels : uint8_t { kRgb, kBgr, kGrey };

struct ImageOptions {
  // The part of the frame to take; all of it by default. It may start and end
  // between the pixels that share a chroma sample.
  std::optional<PixelRect> crop;
  ImageFilter filter = ImageFilter::kBilinear;

  // The part of the destination to fit the crop into; all of it by default.
  std::optional<PixelRect> target;
  ImageFit fit = ImageFit::kStretch;

  // What the destination shows wherever the picture is not: one value, or one
  // for each of its channels. It is a pixel, so it is scaled like the others.
  std::vector<uint8_t> fill = {0};
  ImageChannels channels = ImageChannels::kRgb;

  // How the pixels, as u8, become the destination's elements: normalising,
  // quantising and padding. Its SIMD target is that of the whole plan.
  CopyOptions copy;
};

// Edges in pixels, where pixel (x, y) spans x..x+1 and y..y+1.
struct ImageBox {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  friend bool operator==(const ImageBox&, const ImageBox&) = default;
};

// Where a plan puts the frame, after rounding to whole pixels. A point x of the
// frame lands at (x - crop.x) * scale_x() + picture.x, and likewise for y.
struct ImagePlacement {
  PixelRect crop;     // In the frame.
  PixelRect picture;  // In the destination. Its x and y are the offset.

  double scale_x() const {
    return static_cast<double>(picture.width) / static_cast<double>(crop.width);
  }
  double scale_y() const {
    return static_cast<double>(picture.height) /
           static_cast<double>(crop.height);
  }

  // Maps a box of the destination, such as a detection, back to the frame. What
  // reaches into the fill is cut off at the crop's edge.
  ImageBox ToFrame(const ImageBox& box) const {
    const auto back = [](double at, int64_t begin, int64_t size,
                         int64_t crop_begin, int64_t crop_size) {
      const auto length = static_cast<double>(size);
      return static_cast<double>(crop_begin) +
             std::clamp(at - static_cast<double>(begin), 0.0, length) *
                 static_cast<double>(crop_size) / length;
    };
    return {back(box.left, picture.x, picture.width, crop.x, crop.width),
            back(box.top, picture.y, picture.height, crop.y, crop.height),
            back(box.right, picture.x, picture.width, crop.x, crop.width),
            back(box.bottom, picture.y, picture.height, crop.y, crop.height)};
  }
};

}  // namespace strake

#endif  // STRAKE_TENSOR_IMAGE_OPTIONS_H_
