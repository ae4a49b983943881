#include "strake/tensor/internal/copy/tiling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/route.h"

namespace strake::copy_internal {
namespace {

// The bytes of a tile on its wider side: enough to make up for the walk's cost.
constexpr int64_t kTileBytes = 32 << 10;

// What a tile puts in buffers, which must stay in the first-level cache.
constexpr int64_t kBufferedBytes = 16 << 10;

// A remainder shorter than this would waste its vectors, so it joins the tile
// before it, if that is at least twice as long.
constexpr int64_t kLeastRemainder = 16;

// Remainders can thus lengthen two axes by half.
static_assert(kBufferedBytes * 9 / 4 <= kBufferBytes);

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

// The columns of a transposed tile, whose rows are runs of the destination. Two
// lines at a time suit the caches; buffers and main memory want longer runs.
int64_t BandWidth(const Elements& elements, Buffers buffers, Reach reach) {
  const int64_t lines = reach == Reach::kMemory ? 8 : (buffers.any() ? 4 : 2);
  const int64_t moved_size = buffers.source && !buffers.destination
                                 ? elements.from_size()
                                 : elements.to_size();
  return std::max(lines * kLineBytes / elements.to_size(),
                  kLineBytes / moved_size);
}

TileCounts ChooseCounts(const Elements& elements, const TileLoops& loops,
                        int64_t padding, Buffers buffers, Reach reach) {
  const auto& [columns, rows, planes] = loops;
  const bool transposes = Transposes(columns, rows);
  const int64_t padded_budget =
      kTileBytes / std::max(elements.from_size(), elements.to_size());
  // Padding takes no room in a buffer.
  const int64_t budget =
      buffers.any()
          ? std::min(padded_budget,
                     kBufferedBytes / buffers.BytesPerElement(elements))
          : padded_budget;
  int64_t width = budget;
  if (transposes) {
    // A tile reads whole lines, and is wider if the rows are too few to fill
    // it.
    const int64_t least_height =
        std::min(rows.count, kLineBytes / elements.from_size());
    width = std::clamp(BandWidth(elements, buffers, reach), budget / rows.count,
                       budget / least_height);
  }
  width = Fit(columns.count, width);
  const int64_t row_budget =
      padding == 0 ? budget / width
                   : std::clamp<int64_t>(padded_budget / (width + padding), 1,
                                         budget / width);
  const int64_t height = Fit(rows.count, row_budget);
  return {width, height, Fit(planes.count, row_budget / height)};
}

// From a cache the hardware prefetches well enough, unless a transpose has it
// follow many separate columns at once.
bool OutrunsHardwarePrefetch(const Elements& elements, const TileLoops& tile) {
  constexpr int64_t kHardwareStreams = 16;
  return tile[kColumns].count > kHardwareStreams &&
         std::abs(tile[kColumns].step.from) > 2 * kLineBytes &&
         tile[kRows].count * elements.from_size() >= kLineBytes;
}

// Four-bit elements: whether each byte lies within one run of the columns.
bool KeepsBytesWhole(const Nest& nest) {
  return nest.start.to % 2 == 0 &&
         std::all_of(nest.loops.begin() + 1, nest.loops.end(),
                     [](const Loop& loop) { return loop.step.to % 2 == 0; }) &&
         nest.loops[0].step.to == 1;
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
  buffers =
      ChooseBuffers(elements, largest, nest.padding, reach != Reach::kMemory);
  counts = last_counts =
      ChooseCounts(elements, largest, nest.padding, buffers, reach);
  tile_bytes = counts[kRows] * counts[kPlanes] *
               (counts[kColumns] * elements.from_size() +
                (counts[kColumns] + nest.padding) * elements.to_size());

  // The walk follows the destination, unless the kernel's own prefetching is
  // not enough to hide a jump to other columns of the source.
  const bool transposes = Transposes(largest[kColumns], largest[kRows]);
  const bool follows_source =
      transposes && (reach == Reach::kMemory || buffers.any());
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
    const bool leads = follows_source && next.axis == kRows;
    walk.insert(leads ? walk.begin() : walk.end(), next);
    tile_count *= next.loop.count;
  }
  streams = reach == Reach::kMemory;
  prefetches = streams || (reach == Reach::kSharedCache && transposes &&
                           OutrunsHardwarePrefetch(elements, largest));
}

}  // namespace strake::copy_internal
