// The arguments of an image plan, checked and worked out.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_RECIPE_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_RECIPE_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "strake/tensor/image_options.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/sampling.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {

// The indices [begin, end) of an axis.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
};

// A destination's last three axes.
inline int ChannelAxis(const Layout& layout) { return layout.rank() - 3; }
inline int RowAxis(const Layout& layout) { return layout.rank() - 2; }
inline int ColumnAxis(const Layout& layout) { return layout.rank() - 1; }

struct Recipe {
  // Returns what ImagePlan::Create() does.
  static absl::StatusOr<Recipe> Create(const FrameFormat& format,
                                       const Layout& to,
                                       const ImageOptions& options);

  AxisScale Columns(const Group& group) const {
    return {placement.crop.x, placement.crop.width, placement.picture.width,
            group.x_shift};
  }
  AxisScale Rows(const Group& group) const {
    return {placement.crop.y, placement.crop.height, placement.picture.height,
            group.y_shift};
  }

  // Requires: the filter is not kArea.
  Taps TapsAt(const AxisScale& scale, int64_t i) const {
    return filter == ImageFilter::kNearest ? scale.Nearest(i)
                                           : scale.Bilinear(i);
  }

  // Which of the picture's own columns or rows lie in these of the destination.
  Range PictureColumns(Range columns) const;
  Range PictureRows(Range rows) const;

  // The rows of a group's plane that make these of the picture, if not empty.
  Range SourceRows(const Group& group, Range picture_rows) const;

  Frame frame;
  ImagePlacement placement;
  ImageFilter filter;
  Kernels kernels;
  int64_t destination_bytes;
  int channel_count;
  std::array<uint8_t, kMaxComponents> fill = {};

  int group_count = 0;  // How many of the format's groups are read.
  ColorMix mix;
  // The component that is each of the mix's inputs, and the channel that is
  // each of its results.
  std::array<int, kMaxComponents> inputs = {};
  std::array<int, kMaxComponents> outputs = {};
};

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_RECIPE_H_
