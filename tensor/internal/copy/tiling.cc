#include "strake/tensor/internal/copy/tiling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/route.h"

namespace strake::copy_internal {
namespace {

// The bytes of a tile on its wider side.
constexpr int64_t kTileBytes = 16 << 10;

// A remainder shorter than this would waste its vectors, so it joins the tile
// before it, if that is at least twice as long.
constexpr int64_t kLeastRemainder = 16;

// Remainders can thus lengthen two axes by half.
constexpr int64_t kBufferedTileBytes = kBufferBytes * 4 / 9;

using LoopIndices = std::array<size_t, 3>;
constexpr size_t kNoLoop = kMaxLoops;

// The loop with the least `distance` that is not yet `taken`.
template <typename Distance>
size_t Nearest(const Nest& nest, const LoopIndices& taken, Distance distance) {
  size_t best = kNoLoop;
  for (size_t i = 1; i < nest.loops.size(); ++i) {
    if (i == taken[kRows]) continue;
    if (best == kNoLoop ||
        distance(nest.loops[i]) < distance(nest.loops[best])) {
      best = i;
    }
  }
  return best;
}

int64_t DestinationDistance(const Loop& loop) { return std::abs(loop.step.to); }

// Whether the source is denser along the rows than along the columns.
bool Transposes(const Loop& columns, const Loop& rows) {
  return columns.step.from != 0 &&
         SourceDistance(rows) < std::abs(columns.step.from);
}

LoopIndices ChooseTileLoops(Nest& nest) {
  LoopIndices chosen = {0, kNoLoop, kNoLoop};
  const size_t densest = Nearest(nest, chosen, SourceDistance);
  if (densest == kNoLoop) return chosen;
  bool extend_source = true;
  if (Loop& rows = nest.loops[densest]; Transposes(nest.loops[0], rows)) {
    chosen[kRows] = densest;
    if (rows.step.from < 0) nest.Reverse(rows);
    extend_source = rows.count < nest.loops[0].count + nest.padding;
  } else {
    chosen[kRows] = 1;
  }
  chosen[kPlanes] = extend_source ? Nearest(nest, chosen, SourceDistance)
                                  : Nearest(nest, chosen, DestinationDistance);
  return chosen;
}

// All of `count`, or a part up to `limit` that keeps cache lines whole.
int64_t Fit(int64_t count, int64_t limit) {
  if (count <= limit) return count;
  if (limit >= kLineBytes) return limit / kLineBytes * kLineBytes;
  return static_cast<int64_t>(std::bit_floor<uint64_t>(limit | 1));
}

TileCounts ChooseCounts(const Elements& elements, const TileLoops& loops,
                        int64_t padding, Buffers buffers) {
  int64_t budget =
      kTileBytes / std::max(elements.from_size(), elements.to_size());
  if (const int64_t bytes = buffers.BytesPerElement(elements); bytes != 0) {
    budget = std::min(budget, kBufferedTileBytes / bytes);
  }
  const auto& [columns, rows, planes] = loops;
  int64_t width = budget;
  if (Transposes(columns, rows)) {
    const int64_t side = budget >= 64 * 64 ? 64 : 16;
    width = budget / Fit(rows.count, side);
  }
  width = Fit(columns.count, width);
  const int64_t row_size = std::min(width + padding, budget);
  const int64_t height = Fit(rows.count, budget / row_size);
  return {width, height, Fit(planes.count, budget / (row_size * height))};
}

// Four-bit elements: whether each byte lies within one run of the columns.
bool KeepsBytesWhole(const Nest& nest) {
  return nest.start.to % 2 == 0 &&
         std::all_of(nest.loops.begin() + 1, nest.loops.end(),
                     [](const Loop& loop) { return loop.step.to % 2 == 0; }) &&
         nest.loops[0].step.to == 1;
}

// Whether every tile's runs in the destination begin on a cache line.
bool KeepsLinesWhole(const Tiling& tiling, int64_t padding, int64_t to_size) {
  int64_t steps = tiling.start.to;
  int64_t run_bytes = to_size;
  for (const TileAxis axis : {kColumns, kRows, kPlanes}) {
    const Loop& loop = tiling.largest[axis];
    if (loop.step.to == run_bytes) {
      run_bytes *= tiling.counts[axis] + (axis == kColumns ? padding : 0);
    } else if (loop.count > 1) {
      steps |= loop.step.to;
    }
  }
  for (const WalkLoop& walk : tiling.walk) steps |= walk.loop.step.to;
  return (steps | run_bytes) % kLineBytes == 0;
}

}  // namespace

Tiling::Tiling(const Elements& elements, Nest& nest, Reach reach) {
  const auto to_bytes = [from_size = elements.from_size(),
                         to_size = elements.to_size()](Offsets& offsets) {
    offsets.from *= from_size;
    offsets.to *= to_size;
  };
  to_bytes(nest.start);
  for (Loop& loop : nest.loops) to_bytes(loop.step);
  is_divisible = BitWidth(elements.to) != 4 || KeepsBytesWhole(nest);

  const LoopIndices chosen = ChooseTileLoops(nest);
  start = nest.start;
  for (const TileAxis axis : {kColumns, kRows, kPlanes}) {
    if (chosen[axis] != kNoLoop) largest[axis] = nest.loops[chosen[axis]];
  }
  buffers = ChooseBuffers(elements, largest, nest.padding);
  counts = last_counts = ChooseCounts(elements, largest, nest.padding, buffers);
  tile_bytes = counts[kRows] * counts[kPlanes] *
               (counts[kColumns] * elements.from_size() +
                (counts[kColumns] + nest.padding) * elements.to_size());

  for (size_t i = 0; i < nest.loops.size(); ++i) {
    WalkLoop next = {nest.loops[i]};
    for (const TileAxis axis : {kColumns, kRows, kPlanes}) {
      if (chosen[axis] != i || next.loop.count == 1) continue;
      const int64_t size = counts[axis];
      const int64_t whole = next.loop.count;
      int64_t tiles = size == whole ? 1 : (whole + size - 1) / size;
      if (tiles > 1 && whole - (tiles - 1) * size < kLeastRemainder &&
          size >= 2 * kLeastRemainder && axis != kPlanes) {
        --tiles;
      }
      last_counts[axis] = whole - (tiles - 1) * size;
      largest[axis].count = std::max(size, last_counts[axis]);
      next = {{tiles, next.loop.step * size}, axis};
    }
    if (next.loop.count == 1) continue;
    walk.push_back(next);
    tile_count *= next.loop.count;
  }
  prefetches = reach != Reach::kCoreCache;
  streams = reach == Reach::kMemory &&
            KeepsLinesWhole(*this, nest.padding, elements.to_size());
}

}  // namespace strake::copy_internal
