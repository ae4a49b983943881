// Cuts a destination into tiles, each with all its channels, and plans the copy
// that stores each. Tiles that differ only in their place share a plan.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_TILES_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_TILES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/strip.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {

// What a tile holds is the later of what its rows and its columns do.
enum class Content : uint8_t { kPicture, kFill, kPadding };

// The rows, or the columns, of some tiles.
struct Cut {
  Range range;
  Content content;
  int64_t offset;  // Of the first, in elements.
  int shape;       // Cuts of one shape need the same plans.
};

// Keeps the part of each scaling list that belongs to `range` of `axis`.
void NarrowScaling(const Layout& to, int axis, Range range,
                   CopyOptions& options);

class Tiles {
 public:
  // Tiles have at most `max_rows` rows.
  static absl::StatusOr<Tiles> Create(const Recipe& recipe, const Layout& to,
                                      const CopyOptions& options,
                                      int64_t max_rows);

  // Those with some of the picture come first, and in order.
  std::span<const Cut> bands() const { return bands_; }
  std::span<const Cut> strips() const { return strips_; }

  // Whether no two bands write the same byte.
  bool is_divisible() const { return is_divisible_; }

  // Reads `pixels` only if the tile has some of the picture. Requires: `to`
  // covers the destination.
  void Store(const Cut& band, const Cut& strip, const TilePixels& pixels,
             std::span<std::byte> to) const;

 private:
  struct Step {
    CopyPlan plan;
    // In the span, the lowest element of a tile whose cuts have no offset.
    int64_t origin;
  };

  std::vector<Cut> bands_;
  std::vector<Cut> strips_;
  std::vector<Step> steps_;  // By the band's shape, and then by the strip's.
  int64_t strip_shapes_ = 0;
  int element_bits_ = 0;
  bool is_divisible_ = true;
  std::array<uint8_t, kMaxComponents> fill_ = {};
  double padding_value_ = 0;
};

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_TILES_H_
