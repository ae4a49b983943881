// The table of pixel formats, and where a frame's samples lie.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_FRAME_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_FRAME_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/image_options.h"

namespace strake::image_internal {

inline constexpr int kMaxComponents = 3;

// Components that lie side by side at one resolution, and so are resized
// together: Y; U and V; or R, G and B.
struct Group {
  int plane = 0;
  int first_byte = 0;  // In a row.
  int step = 1;        // The bytes from one sample to the next.
  int count = 0;       // Of components; 0 for a group that is not there.
  int spacing = 1;     // The bytes from one component to the next.
  int x_shift = 0;     // Column x has sample x >> x_shift.
  int y_shift = 0;

  // From a sample's first component to its last, inclusive. At most 4.
  int sample_bytes() const { return (count - 1) * spacing + 1; }
};

enum class ColorModel : uint8_t { kYuv, kRgb, kGrey };

struct FormatTraits {
  PixelFormat format;
  std::string_view name;
  ColorModel model;
  std::array<Group, kMaxComponents> groups;  // Y is the first.
  // Counting through the groups, the components that are Y, U, V or R, G, B.
  std::array<int, kMaxComponents> order;
};

std::span<const FormatTraits> AllFormats();

struct Plane {
  int64_t rows = 0;
  int64_t row_bytes = 0;
  int64_t pitch = 0;
  int64_t joined_offset = 0;  // Where the planes follow each other.

  int64_t byte_size() const { return (rows - 1) * std::abs(pitch) + row_bytes; }

  // From the plane's lowest byte.
  int64_t RowOffset(int64_t row) const {
    return (pitch < 0 ? row - (rows - 1) : row) * pitch;
  }
};

// A FrameFormat that has been checked.
class Frame {
 public:
  static absl::StatusOr<Frame> Create(const FrameFormat& format);

  const FrameFormat& format() const { return format_; }
  const FormatTraits& traits() const { return *traits_; }
  int plane_count() const { return plane_count_; }
  const Plane& plane(int index) const { return planes_[index]; }

  int64_t joined_bytes() const {
    const Plane& last = planes_[plane_count_ - 1];
    return last.joined_offset + last.byte_size();
  }

  // A frame is handed over in parts: one for each plane, or one that joins all.
  absl::Status CheckPartCount(int64_t count) const;
  absl::Status CheckPartSize(bool is_joined, int part, int64_t bytes) const;

 private:
  Frame(const FrameFormat& format, const FormatTraits& traits);

  absl::Status PlacePlanes();

  FrameFormat format_;
  const FormatTraits* traits_;
  int plane_count_ = 0;
  std::array<Plane, kMaxImagePlanes> planes_;
};

// A plane in memory. Only the rows that are asked for need be there.
struct PlaneRows {
  const std::byte* data = nullptr;
  int64_t origin = 0;  // Of row 0.
  int64_t pitch = 0;

  const uint8_t* operator[](int64_t row) const {
    return reinterpret_cast<const uint8_t*>(data) + (origin + row * pitch);
  }
};

using Source = std::array<PlaneRows, kMaxImagePlanes>;

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_FRAME_H_
