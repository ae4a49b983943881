#include "strake/tensor/internal/copy/tiling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/stages.h"

namespace strake::copy_internal {
namespace {

// The bytes of a tile on its wider side: enough to make up for the walk's cost.
constexpr int64_t kTileBytes = 32 << 10;

// What a tile puts in buffers, which must stay in the first-level cache.
constexpr int64_t kBufferedBytes = 16 << 10;

// A tile may be this many times as large if it needs that cache for little but
// its buffers, which spreads the cost of starting it.
constexpr int64_t kTileGrowth = 4;

// Rows up to this long lose more by an extra tile than they gain by starting
// the others at cache lines.
constexpr int64_t kUnalignedRowBytes = 8 * kLineBytes;

// In longer rows, few lines are shared with the next row. Shorter tiles would
// spend much of their time on the two ends of their seams.
constexpr int64_t kSeamedRowBytes = 32 * kLineBytes;
constexpr int64_t kLeastSeamedRows = 64;

// A remainder shorter than this would waste its vectors, so it joins the tile
// before it, if that is at least twice as long.
constexpr int64_t kLeastRemainder = 16;

// Remainders can thus lengthen two axes by half.
static_assert(kBufferedBytes * 9 / 4 <= kBufferBytes);

// So few elements are one tile in any types, which spares planning the rest.
constexpr int64_t kSmallElements = kBufferedBytes / (2 * sizeof(uint64_t));

using LoopIndices = PerAxis<size_t>;
constexpr size_t kNoLoop = kMaxLoops;

// The loop with the least `distance` that is not yet `taken`.
template <typename Distance>
size_t Nearest(const Nest& nest, const LoopIndices& taken, Distance distance) {
  size_t best = kNoLoop;
  for (size_t i = 1; i < nest.loops.size(); ++i) {
    if (i == taken[kRows] || i == taken[kPlanes]) continue;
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

LoopIndices ChooseTileLoops(const Elements& elements, Nest& nest) {
  LoopIndices chosen = {0, kNoLoop, kNoLoop, kNoLoop};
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
  if (nest.loops.size() <= 3) return chosen;
  // The nearest loop that fills a quarter of a tile, or else the longest.
  // Stages care more for long lines than for a full tile.
  int64_t wanted = kTileBytes / 4 /
                   std::max(elements.from_size(), elements.to_size()) /
                   (nest.loops[0].count * nest.loops[chosen[kRows]].count *
                    nest.loops[chosen[kPlanes]].count);
  // A tile must not leave most of its lines to later ones, nor a full one any.
  const size_t next = Nearest(nest, chosen, SourceDistance);
  if (SourceDistance(nest.loops[next]) <
      (wanted == 0 ? kLineBytes : kLineBytes / 2))
    chosen[kVolumes] = next;
  if (wanted == 0 || chosen[kVolumes] != kNoLoop) return chosen;
  if (elements.converts() || elements.from_is_packed()) wanted = 2;
  chosen[kVolumes] = Nearest(nest, chosen, [wanted](const Loop& loop) {
    return -std::min(loop.count, wanted);
  });
  return chosen;
}

// All of `count`, or a part up to `limit` that keeps cache lines whole.
int64_t Fit(int64_t count, int64_t limit) {
  if (count <= limit) return count;
  if (limit >= kLineBytes) return limit / kLineBytes * kLineBytes;
  return static_cast<int64_t>(std::bit_floor<uint64_t>(limit | 1));
}

// The cache lines in each row of a transposed tile, which is a run of the
// destination. Two suit the caches; buffers and main memory want longer runs.
constexpr int64_t kCachedBandLines = 2;
constexpr int64_t kGatheredBandLines = 4;
constexpr int64_t kConvertedBandLines = 8;
constexpr int64_t kMemoryBandLines = 8;

// Without a buffer, each column of a narrowing transpose holds a line of cache.
constexpr int64_t kFusedBandColumns = 64;

// The columns of a transposed tile.
int64_t BandWidth(const Elements& elements, const Stages& stages, Reach reach) {
  int64_t lines = kCachedBandLines;
  if (reach == Reach::kMemory) {
    lines = kMemoryBandLines;
  } else if (stages.fuses) {
    return kFusedBandColumns;
  } else if (stages.gather) {
    lines = kGatheredBandLines;
  } else if (stages.convert && elements.to_size() > 1) {
    lines = kConvertedBandLines;
  }
  const int64_t moved_size =
      stages.scatter ? elements.to_size() : elements.from_size();
  return std::max(lines * kLineBytes / elements.to_size(),
                  kLineBytes / moved_size);
}

// Short runs that are transposed as if they were elements go in bands of at
// least this many rows. If those lie far apart, a band only fills this much of
// the destination.
constexpr int64_t kRunBandRows = 64;
constexpr int64_t kRunBandBytes = 12 * kLineBytes;

// Steps longer than this outrun the hardware's prefetching of neighbours.
constexpr int64_t kFarBytes = 2 * kLineBytes;

// What a tile reads from each place, where that takes its volumes.
constexpr int64_t kVolumeRunBytes = 4 * kLineBytes;

// Where each plane has its own factors, the converter takes one at a time.
constexpr int64_t kScaledBandRows = 512;

// Rows too short to read whole lines take planes that continue them, up to this
// many elements, before the tile grows wider.
constexpr int64_t kLeastSourceRun = 128;

// Longer runs, up to this, go in bands too: few enough streams for the hardware
// to follow each along the source.
constexpr int64_t kBandedRunBytes = 8 * kLineBytes;
constexpr int64_t kHardwareStreams = 16;

// Whether runs of up to `bytes` are transposed as if they were elements.
bool TransposesRuns(const Elements& elements, const TileLoops& loops,
                    int64_t bytes = kLineBytes - 1) {
  return !Transposes(loops[kColumns], loops[kRows]) &&
         SourceDistance(loops[kPlanes]) < SourceDistance(loops[kRows]) &&
         (loops[kColumns].count * elements.from_size() <= bytes ||
          (elements.converts() && loops[kColumns].count < kMinLineLength));
}

// The same for longer runs, if they are many and only move.
bool BandsRuns(const Elements& elements, const TileLoops& loops,
               const Stages& stages) {
  return stages.is_one_move() && loops[kRows].count > 2 * kHardwareStreams &&
         TransposesRuns(elements, loops, kBandedRunBytes);
}

// How many rows, `stride` apart, can each keep a line in the first-level cache
// beside those of the destination.
int64_t RowsThatStayCached(int64_t stride) {
  const int64_t bytes = std::abs(stride) | kCacheWayBytes;
  // Rows less than a line apart share theirs.
  const int64_t pitch = std::max(
      bytes & -bytes, std::clamp<int64_t>(std::abs(stride), 1, kLineBytes));
  return std::max(kCacheWayBytes / pitch * kCacheWays / 2, kHardwareStreams);
}

// The most elements in a tile.
int64_t Budget(const Elements& elements, const TileLoops& loops,
               int64_t padding, const Stages& stages, Reach reach) {
  const int64_t usual =
      kTileBytes / std::max(elements.from_size(), elements.to_size());
  int64_t all = 1;
  int64_t converted = 1;
  for (const Loop& loop : loops) {
    all *= loop.count;
    converted *= IsConstant(loop) ? 1 : loop.count;
  }
  // Neither padding nor the repeats of a broadcast take room in a buffer.
  const bool buffers_little =
      stages.broadcasts && !stages.pack && converted <= kSmallElements;
  if (stages.has_buffers() && !buffers_little) {
    const auto [first, second] = stages.BufferedBytes(elements);
    return std::min(usual * (padding == 0 ? kTileGrowth : 1),
                    kBufferedBytes / (first + second));
  }
  const bool is_square =
      !stages.convert && Transposes(loops[kColumns], loops[kRows]) &&
      std::min(loops[kColumns].count, loops[kRows].count) > kMaxChannels;
  if (reach == Reach::kMemory || is_square) return usual;
  // Threads share pairs of tiles evenly, even once their edges are rounded
  // down.
  const int64_t tiles = 2 * (1 + all / (2 * kTileGrowth * usual));
  return std::max(all / tiles + all / tiles / 64, usual);
}

// The columns of a tile that transposes. It reads whole lines, and is wider if
// the rows are too few to fill it.
int64_t TransposedWidth(const Elements& elements, const TileLoops& loops,
                        const Stages& stages, Reach reach, int64_t budget) {
  if (stages.turns_pixels) return kRunBandRows;
  const auto& [columns, rows, planes, volumes] = loops;
  const int64_t least_height =
      std::min(rows.count, (elements.from_is_packed() ? 2 : 1) * kLineBytes /
                               elements.from_size());
  const int64_t width = std::clamp(BandWidth(elements, stages, reach),
                                   budget / rows.count, budget / least_height);
  if (rows.count >= kLeastSourceRun ||
      std::abs(planes.step.from) != rows.count * rows.step.from) {
    return width;
  }
  const int64_t run = std::min(rows.count * planes.count, 2 * kLeastSourceRun);
  return std::min(width,
                  std::max(budget / run, kLineBytes / elements.to_size()));
}

// The rows of a tile that has room for `left`, and any planes besides.
int64_t Height(const Elements& elements, const TileLoops& loops,
               const Stages& stages, int64_t left) {
  const auto& [columns, rows, planes, volumes] = loops;
  if (!TransposesRuns(elements, loops)) {
    if (!BandsRuns(elements, loops, stages)) return left;
    // Few planes take more rows, to fill a quarter of a usual tile.
    return std::min(left, std::max(kHardwareStreams,
                                   left / (4 * kTileGrowth * planes.count)));
  }
  const bool is_scaled = stages.gather && (planes.step.source_factor |
                                           planes.step.destination_factor) != 0;
  int64_t band = is_scaled ? kScaledBandRows : kRunBandRows;
  // The side with the longer jumps gets the fewer of them.
  if (!is_scaled && std::abs(rows.step.from) > std::abs(planes.step.to)) {
    band = std::clamp(kRunBandBytes / std::abs(rows.step.to), kLeastRemainder,
                      band);
  }
  const int64_t height = std::min(left, std::max(band, left / planes.count));
  return stages.has_buffers()
             ? height
             : std::min(height, RowsThatStayCached(rows.step.from));
}

TileCounts ChooseCounts(const Elements& elements, const TileLoops& loops,
                        int64_t padding, const Stages& stages, Reach reach) {
  const auto& [columns, rows, planes, volumes] = loops;
  const int64_t budget = Budget(elements, loops, padding, stages, reach);
  const int64_t width =
      Fit(columns.count,
          Transposes(columns, rows)
              ? TransposedWidth(elements, loops, stages, reach, budget)
              : budget);
  int64_t left = budget / width;
  if (padding != 0) {
    const int64_t row_bytes =
        (width + padding) * std::max(elements.from_size(), elements.to_size());
    left = std::min(left,
                    std::max<int64_t>(kTileGrowth * kTileBytes / row_bytes, 2));
  }
  const int64_t height = Fit(rows.count, Height(elements, loops, stages, left));
  if (planes.count == 1) return {width, height, 1, 1};
  left /= height;
  const int64_t reserved =
      SourceDistance(volumes) >= kLineBytes
          ? 1
          : std::min({volumes.count, kVolumeRunBytes / SourceDistance(volumes),
                      left});
  const int64_t depth = Fit(planes.count, left / reserved);
  return {width, height, depth, Fit(volumes.count, left / depth)};
}

// Whether a transpose that takes `width` columns at once would lose the
// source's lines between its four visits to each.
bool CrowdsCacheSets(const Elements& elements, const TileLoops& loops,
                     int64_t width) {
  constexpr int64_t kSets = kCacheWayBytes / kLineBytes;
  const int64_t stride = std::abs(loops[kColumns].step.from);
  if (stride < kCacheWays * kLineBytes ||
      loops[kRows].step.from != elements.from_size() ||
      loops[kRows].count * elements.from_size() < kLineBytes) {
    return false;
  }
  const int64_t count = std::min(loops[kColumns].count, width);
  if (count <= kCacheWays) return false;
  std::array<uint8_t, kSets> lines_in_set = {};
  for (int64_t x = 0; x < count; ++x) {
    if (++lines_in_set[x * stride / kLineBytes % kSets] > kCacheWays)
      return true;
  }
  return false;
}

// From a cache the hardware prefetches well enough, unless a transpose has it
// follow many separate columns at once.
bool OutrunsHardwarePrefetch(const Elements& elements, const TileLoops& tile) {
  return tile[kColumns].count > kHardwareStreams &&
         std::abs(tile[kColumns].step.from) > kFarBytes &&
         tile[kRows].count * elements.from_size() >= kLineBytes;
}

// Whether loop `dense` is contiguous on one side, and every other loop steps by
// a multiple of `grain`, a power of two.
bool StepsInGrains(const Nest& nest, int64_t Offsets::* side, size_t dense,
                   int64_t element_size, int64_t grain) {
  int64_t others = 0;
  for (size_t i = 0; i < nest.loops.size(); ++i) {
    if (i != dense) others |= nest.loops[i].step.*side;
  }
  return nest.loops[dense].step.*side == element_size && others % grain == 0;
}

// Four-bit elements: whether each byte lies within one run of loop `dense`.
bool KeepsBytesWhole(const Nest& nest, int64_t Offsets::* side, size_t dense) {
  return nest.start.*side % 2 == 0 && StepsInGrains(nest, side, dense, 1, 2);
}

// Channels in reverse, as from BGR to RGB, would need a gather to be converted.
// If the scatter is needed anyway, it can reverse them instead.
void TryReadingColumnsForwards(const Elements& elements,
                               const TileTraits& traits, Tiling& tiling) {
  TileLoops loops = tiling.tile;
  Loop& columns = loops[kColumns];
  if (!tiling.stages.gather || !tiling.stages.scatter || tiling.stages.pack ||
      columns.step.from != -elements.from_size() ||
      columns.count > kMaxChannels) {
    return;
  }
  const Offsets start = tiling.start + columns.step * (columns.count - 1);
  columns.step = columns.step * -1;
  const Stages stages = ChooseStages(elements, loops, traits);
  if (stages.gather) return;
  tiling.start = start;
  tiling.tile = loops;
  tiling.stages = stages;
}

}  // namespace

int64_t WalkLoop::TileCount(int64_t shift) const {
  if (part == 1) return loop.count;
  const bool joins = part >= 2 * kLeastRemainder && axis <= kRows;
  return (loop.count + shift + part - (joins ? kLeastRemainder : 1)) / part;
}

Tiling::Tiling(const Elements& elements, Nest& nest, Reach reach)
    : padding(nest.padding) {
  const int64_t from_size = elements.from_size();
  const int64_t to_size = elements.to_size();
  const auto to_bytes = [=](Offsets& offsets) {
    offsets.from *= from_size;
    offsets.to *= to_size;
  };
  to_bytes(nest.start);
  for (Loop& loop : nest.loops) to_bytes(loop.step);

  const LoopIndices chosen = ChooseTileLoops(elements, nest);
  start = nest.start;
  for (const TileAxis axis : kTileAxes) {
    if (chosen[axis] != kNoLoop) tile[axis] = nest.loops[chosen[axis]];
  }
  const bool transposes = Transposes(tile[kColumns], tile[kRows]);
  TileTraits traits = {
      .padding = padding,
      .is_crowded = reach != Reach::kMemory &&
                    CrowdsCacheSets(elements, tile, kLineBytes / from_size),
      .may_fuse = reach != Reach::kMemory && elements.converts() &&
                  !CrowdsCacheSets(elements, tile, kLongLineLength)};
  // Both of these axes are cut at even counts.
  if (elements.from_is_packed()) {
    const TileAxis dense = transposes ? kRows : kColumns;
    traits.from_has_whole_bytes =
        tile[dense].count % 2 == 0 &&
        KeepsBytesWhole(nest, &Offsets::from, chosen[dense]);
  }
  if (elements.to_is_packed()) {
    is_divisible = KeepsBytesWhole(nest, &Offsets::to, 0);
    traits.to_has_whole_bytes = is_divisible && tile[kColumns].count % 2 == 0;
  }
  stages = ChooseStages(elements, tile, traits);
  TryReadingColumnsForwards(elements, traits, *this);
  const int64_t size = (tile[kColumns].count + padding) * tile[kRows].count *
                       tile[kPlanes].count;
  if (nest.loops.size() <= 3 && size <= kSmallElements) return;
  const bool bands_runs = BandsRuns(elements, tile, stages);
  const TileCounts counts =
      ChooseCounts(elements, tile, padding, stages, reach);
  tile_bytes =
      counts[kRows] * counts[kPlanes] * counts[kVolumes] *
      (counts[kColumns] * from_size + (counts[kColumns] + padding) * to_size);

  // The walk follows the destination, unless the kernel's own prefetching is
  // not enough to hide a jump to other columns of the source.
  const bool follows_source =
      transposes ? reach == Reach::kMemory || stages.has_buffers()
                 : TransposesRuns(elements, tile) || bands_runs;
  for (size_t i = 0; i < nest.loops.size(); ++i) {
    WalkLoop next = {nest.loops[i]};
    for (const TileAxis axis : kTileAxes) {
      if (chosen[axis] == i) next = {tile[axis], counts[axis], axis};
    }
    if (next.part == next.loop.count || next.TileCount() == 1) continue;
    if (next.axis != WalkLoop::kNoAxis) tile[next.axis].count = next.part;
    const bool leads =
        next.axis == (transposes ? kRows : kPlanes) && follows_source;
    walk.insert(leads ? walk.begin() : walk.end(), next);
  }
  if (walk.empty()) return;

  if (!elements.from_is_packed() && !elements.to_is_packed()) {
    aligns_columns = nest.loops[0].count * to_size > kUnalignedRowBytes &&
                     counts[kColumns] * to_size % kLineBytes == 0 &&
                     StepsInGrains(nest, &Offsets::to, 0, to_size, kLineBytes);
    aligns_rows = transposes && counts[kRows] * from_size % kLineBytes == 0 &&
                  StepsInGrains(nest, &Offsets::from, chosen[kRows], from_size,
                                kLineBytes);
    const int64_t row_bytes = nest.loops[0].count * to_size;
    has_seams = transposes && stages.is_one_move() && padding == 0 &&
                elements.kernels->transpose_seams[0] != nullptr &&
                row_bytes > kLineBytes && row_bytes <= kSeamedRowBytes &&
                tile[kRows].step == Offsets{from_size, row_bytes} &&
                tile[kRows].count >= kLeastSeamedRows &&
                tile[kVolumes].count == 1 &&
                counts[kColumns] * to_size % kLineBytes == 0 &&
                StepsInGrains(nest, &Offsets::to, 0, to_size, kLineBytes);
  }
  streams = reach == Reach::kMemory;
  const bool is_outrun = transposes
                             ? OutrunsHardwarePrefetch(elements, tile)
                             : TransposesRuns(elements, tile) &&
                                   std::abs(tile[kRows].step.from) > kFarBytes;
  // While later stages run, the hardware sees no loads to follow.
  const bool pauses =
      stages.convert && stages.scatter && !stages.gather && !stages.fuses;
  prefetches =
      streams || (reach == Reach::kSharedCache && (is_outrun || pauses));
}

}  // namespace strake::copy_internal
