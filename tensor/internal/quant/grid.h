// Cuts a quantised copy into tiles.
//
// Along each axis a tile divides, or is a multiple of, every group and every
// block of every part. So all tiles of one shape have the same layouts but for
// an offset, and a few small plans serve any number of them.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_GRID_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_GRID_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/layout.h"

namespace strake::quant_internal {

struct Tile {
  std::array<int64_t, kMaxRank> start;
  int shape = 0;  // For Grid::Shape().
};

// The tiles that share some whole groups of the destination, if those are to be
// measured; or else one tile.
struct Unit {
  Tile first;
  int64_t tile_count = 1;
};

class Grid {
 public:
  // Returns Unimplemented if no tile holds whole GGUF blocks.
  static absl::StatusOr<Grid> Create(const Side& from, const Side& to,
                                     bool measures, int64_t max_elements);

  // The usual extents, which are shape 0. The others are cut short by the dims.
  const DimVector& extents() const { return extents_; }
  int shape_count() const { return shape_count_; }
  DimVector Shape(int shape) const;

  int64_t unit_count() const { return unit_count_; }
  Unit UnitAt(int64_t index) const;
  Tile TileAt(const Unit& unit, int64_t index) const;

 private:
  int rank() const { return static_cast<int>(dims_.size()); }
  int64_t TilesAlong(int axis, const Tile& first) const;
  void FindShape(Tile& tile) const;

  DimVector dims_;
  DimVector extents_;
  DimVector unit_extents_;
  DimVector unit_counts_;
  DimVector shape_bits_;  // 0 for an axis that has no short tile.
  int shape_count_ = 1;
  int64_t unit_count_ = 1;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_GRID_H_
