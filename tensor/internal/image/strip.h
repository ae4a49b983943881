// Makes the 8-bit pixels of some columns of the destination, a few rows at a
// time: the picture, and the fill around it.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_STRIP_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_STRIP_H_

#include <array>
#include <cstdint>
#include <vector>

#include "strake/tensor/internal/image/column_filter.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/recipe.h"

namespace strake::image_internal {

// Enough to make up for a call of the copy, and few enough for the first-level
// cache.
inline constexpr int64_t kMaxTilePixels = 4096;
static_assert(kMaxTilePixels >= kMaxStripWidth);

// A plane for each channel, whose rows have no gaps.
struct alignas(64) TilePixels {
  static constexpr int64_t kPlaneBytes = kMaxTilePixels + kOverhang;

  uint8_t planes[kMaxComponents][kPlaneBytes];
};

// The last two rows that each group resized for one strip. Enlarging, and
// shared chroma, ask for them again.
struct RecentRows {
  // By the parity of the row, and then by component or by group.
  ComponentRow rows[2][kMaxComponents] = {};
  int64_t numbers[2][kMaxComponents] = {{-1, -1, -1}, {-1, -1, -1}};
};

class Strip {
 public:
  // Takes at most kMaxStripWidth columns.
  Strip(const Recipe& recipe, Range columns);

  // Requires: the recipe is the constructor's, the rows fit the tile, and
  // `recent` has served no other strip or frame.
  void Render(const Recipe& recipe, const Source& source, Range rows,
              RecentRows& recent, TilePixels& tile) const;

 private:
  // The components of one row of the picture.
  std::array<RowPair, kMaxComponents> Resize(const Recipe& recipe,
                                             const Source& source, int64_t y,
                                             RecentRows& recent) const;

  int64_t width_;
  Range picture_;                      // Counted from the strip's first column.
  std::vector<ColumnFilter> filters_;  // One for each group.
};

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_STRIP_H_
