// How a staged copy is cut into equal tiles that fit the staging.

#ifndef STRAKE_TENSOR_INTERNAL_STAGED_TILING_H_
#define STRAKE_TENSOR_INTERNAL_STAGED_TILING_H_

#include <cstdint>

#include "strake/tensor/internal/tile.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

// The source or the destination.
class TiledSide {
 public:
  TiledSide(const Tensor& tensor, Access access, int64_t staging_bytes);

  const Tensor& tensor() const { return tensor_; }
  bool is_staged() const { return is_staged_; }

  // Requires: the box is cut at multiples of CutGrain().
  Tile TileAt(const DimVector& start, const DimVector& dims) const;

  // Of one tile with these dims. Both are 0 unless the side is staged.
  int64_t StagingBytes(const DimVector& dims) const;
  double TransferCost(const DimVector& dims) const;

 private:
  Tile LargestTile(DimVector dims) const;

  Tensor tensor_;
  Access access_;
  bool is_staged_;
  int64_t min_gap_bytes_ = Tile::kKeepGaps;
  int64_t run_cost_bytes_;
};

// Tiles that take at most `staging_bytes`, both sides together, or the smallest
// that there are.
DimVector ChooseTileDims(const TiledSide& from, const TiledSide& to,
                         int64_t staging_bytes);

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_STAGED_TILING_H_
