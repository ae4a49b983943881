// Cuts a loop nest into tiles that suit the caches.
//
// Three loops of the nest form the tile: the one along which the destination is
// densest, the one along which the source is, and one more that lengthens the
// shorter of those. The walk is the loops that lead from tile to tile.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_TILING_H_
#define STRAKE_TENSOR_INTERNAL_COPY_TILING_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/route.h"

namespace strake::copy_internal {

// The nearest level of memory that holds both sides of a copy.
enum class Reach : uint8_t { kCoreCache, kSharedCache, kMemory };

struct WalkLoop {
  static constexpr int kNoAxis = -1;

  Loop loop;
  int axis = kNoAxis;  // The TileAxis that it continues.
};

// Offsets count bytes, or half bytes on a four-bit side.
struct Tiling {
  // Uses `nest` up. Its offsets count elements.
  Tiling(const Elements& elements, Nest& nest, Reach reach);

  Offsets start;
  TileLoops largest;  // No tile is longer on any axis.
  TileCounts counts;
  TileCounts last_counts;  // Of the last tile along each axis.
  Buffers buffers;
  absl::InlinedVector<WalkLoop, 3> walk;  // Innermost first.
  int64_t tile_count = 1;
  int64_t tile_bytes;  // Read and written.
  bool prefetches = false;
  bool streams = false;
  bool is_divisible = true;  // No two tiles write the same byte.
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_TILING_H_
