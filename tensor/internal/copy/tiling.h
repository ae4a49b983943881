// Cuts a loop nest into tiles that suit the caches.
//
// Three loops of the nest form the tile: the one along which the destination is
// densest, the one along which the source is, and one more that lengthens the
// shorter of those. A fourth joins them if they leave the tile small. The walk
// is the loops that lead from tile to tile.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_TILING_H_
#define STRAKE_TENSOR_INTERNAL_COPY_TILING_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/stages.h"

namespace strake::copy_internal {

// The nearest level of memory that holds both sides of a copy.
enum class Reach : uint8_t { kCoreCache, kSharedCache, kMemory };

// A loop of the nest, of which each tile takes a part.
struct WalkLoop {
  static constexpr int kNoAxis = -1;

  Loop loop;
  int64_t part = 1;
  int axis = kNoAxis;  // The TileAxis that it is.

  // With every boundary between parts `shift` steps early.
  int64_t TileCount(int64_t shift = 0) const;
};

// Offsets count bytes, or half bytes on a four-bit side.
struct Tiling {
  // Uses `nest` up. Its offsets count elements.
  Tiling(const Elements& elements, Nest& nest, Reach reach);

  Offsets start;
  TileLoops tile;  // Those at the ends of the walk may be shorter or longer.
  int64_t padding;
  Stages stages;
  absl::InlinedVector<WalkLoop, 3> walk;  // Innermost first.
  int64_t tile_bytes = 0;                 // Read and written.
  // Whether shifting the boundaries on this axis puts every tile at the start
  // of a cache line: of the destination, and of the source.
  bool aligns_columns = false;
  bool aligns_rows = false;
  // Whether the destination's rows adjoin, and the cache lines that two of them
  // share are worth a kernel of their own.
  bool has_seams = false;
  bool prefetches = false;
  bool streams = false;
  bool is_divisible = true;  // No two tiles write the same byte.
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_TILING_H_
