#include "strake/tensor/internal/image/frame.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/image_options.h"

namespace strake::image_internal {
namespace {

using enum ColorModel;

// clang-format off
//                           plane first step count spacing x_shift y_shift
constexpr Group kBytes     = {0,   0,    1,   1,    1,      0,      0};
constexpr Group kChroma    = {1,   0,    2,   2,    1,      1,      1};
constexpr Group kUPlane    = {1,   0,    1,   1,    1,      1,      1};
constexpr Group kVPlane    = {2,   0,    1,   1,    1,      1,      1};
constexpr Group kEvenY     = {0,   0,    2,   1,    1,      0,      0};
constexpr Group kOddY      = {0,   1,    2,   1,    1,      0,      0};
constexpr Group kEvenUv    = {0,   0,    4,   2,    2,      1,      0};
constexpr Group kOddUv     = {0,   1,    4,   2,    2,      1,      0};
constexpr Group kTriples   = {0,   0,    3,   3,    1,      0,      0};
constexpr Group kWithAlpha = {0,   0,    4,   3,    1,      0,      0};

constexpr FormatTraits kFormats[] = {
    {PixelFormat::kNv12, "nv12", kYuv,  {kBytes, kChroma},          {0, 1, 2}},
    {PixelFormat::kNv21, "nv21", kYuv,  {kBytes, kChroma},          {0, 2, 1}},
    {PixelFormat::kI420, "i420", kYuv,  {kBytes, kUPlane, kVPlane}, {0, 1, 2}},
    {PixelFormat::kYuyv, "yuyv", kYuv,  {kEvenY, kOddUv},           {0, 1, 2}},
    {PixelFormat::kUyvy, "uyvy", kYuv,  {kOddY, kEvenUv},           {0, 1, 2}},
    {PixelFormat::kRgb,  "rgb",  kRgb,  {kTriples},                 {0, 1, 2}},
    {PixelFormat::kBgr,  "bgr",  kRgb,  {kTriples},                 {2, 1, 0}},
    {PixelFormat::kRgba, "rgba", kRgb,  {kWithAlpha},               {0, 1, 2}},
    {PixelFormat::kBgra, "bgra", kRgb,  {kWithAlpha},               {2, 1, 0}},
    {PixelFormat::kGrey, "grey", kGrey, {kBytes},                   {0, 0, 0}},
};
// clang-format on

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace

std::span<const FormatTraits> AllFormats() { return kFormats; }

absl::StatusOr<Frame> Frame::Create(const FrameFormat& format) {
  const FormatTraits* traits =
      std::ranges::find(kFormats, format.pixels, &FormatTraits::format);
  if (traits == std::end(kFormats)) {
    return Invalid("there is no pixel format ",
                   static_cast<int>(format.pixels));
  }
  if (std::min(format.width, format.height) < 1 ||
      std::max(format.width, format.height) > kMaxImageSide) {
    return Invalid("the frame is ", format.width, "x", format.height,
                   ", expected sides from 1 to ", kMaxImageSide);
  }
  Frame frame(format, *traits);
  STRAKE_RETURN_IF_ERROR(frame.PlacePlanes());
  return frame;
}

Frame::Frame(const FrameFormat& format, const FormatTraits& traits)
    : format_(format), traits_(&traits) {
  for (const Group& group : traits.groups) {
    if (group.count == 0) break;
    plane_count_ = group.plane + 1;
    Plane& plane = planes_[group.plane];
    plane.rows = CeilDiv(format.height, 1 << group.y_shift);
    plane.row_bytes =
        std::max(plane.row_bytes,
                 CeilDiv(format.width, 1 << group.x_shift) * group.step);
  }
}

absl::Status Frame::PlacePlanes() {
  CheckedInt end = 0;
  for (int i = 0; i < kMaxImagePlanes; ++i) {
    int64_t& pitch = format_.byte_pitches[i];
    if (i >= plane_count_) {
      if (pitch == 0) continue;
      return Invalid("plane ", i, " has a pitch of ", pitch, ", but ",
                     traits_->name, " has no such plane");
    }
    Plane& plane = planes_[i];
    if (pitch == 0 && i == 0) pitch = plane.row_bytes;
    if (pitch == 0) {
      // Each later plane holds one group, with a byte for so many of Y's.
      const Group& group = traits_->groups[i];
      const int64_t first = planes_[0].pitch;
      const int64_t share =
          CeilDiv(std::abs(first), (1 << group.x_shift) / group.step);
      pitch = (first < 0 ? -1 : 1) * std::max(plane.row_bytes, share);
    }
    plane.pitch = pitch;
    plane.joined_offset = *end.value();
    end += CheckedInt(pitch).Abs() * plane.rows;
    if (!end.value()) {
      return Invalid("plane ", i, " has a pitch of ", pitch,
                     " bytes, so the frame's size overflows");
    }
    if (std::abs(pitch) < plane.row_bytes) {
      return Invalid("plane ", i, " has a pitch of ", pitch,
                     " bytes, expected at least the ", plane.row_bytes,
                     " of a row");
    }
  }
  return absl::OkStatus();
}

absl::Status Frame::CheckPartCount(int64_t count) const {
  if (count == 1 || count == plane_count_) return absl::OkStatus();
  return Invalid("the frame comes in ", count, " parts, expected 1",
                 plane_count_ == 1
                     ? ""
                     : absl::StrCat(" or the ", plane_count_, " planes"),
                 " for ", traits_->name);
}

absl::Status Frame::CheckPartSize(bool is_joined, int part,
                                  int64_t bytes) const {
  const int64_t least = is_joined ? joined_bytes() : planes_[part].byte_size();
  if (bytes >= least) return absl::OkStatus();
  return Invalid(is_joined ? "the frame" : absl::StrCat("plane ", part),
                 " has ", bytes, " bytes, expected at least ", least, " for ",
                 format_.width, "x", format_.height, " ", traits_->name);
}

}  // namespace strake::image_internal
