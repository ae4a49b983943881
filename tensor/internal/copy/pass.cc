#include "strake/tensor/internal/copy/pass.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/moves.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/route.h"
#include "strake/tensor/internal/copy/stages.h"
#include "strake/tensor/internal/copy/tiling.h"

namespace strake::copy_internal {
namespace {

// Less traffic than this does not pay for bringing in another thread.
constexpr int64_t kLeastTaskBytes = 96 << 10;

// With one task each, threads that repeat a copy find their part in their own
// caches. Tasks this large lose that anyway, and more of them even out a thread
// that is held up.
constexpr int64_t kLargeTaskBytes = 8 << 20;

struct TileSize {
  TileCounts counts;
  int64_t padding;

  friend bool operator==(const TileSize&, const TileSize&) = default;

  TileLoops Resize(TileLoops loops) const {
    for (const TileAxis axis : kTileAxes) loops[axis].count = counts[axis];
    return loops;
  }
};

// The routes of the last few unusual tiles. A walk meets the same ones again
// and again: the first and last along its inner loops.
class RecentRoutes {
 public:
  const Route& Find(const Elements& elements, const Tiling& tiling,
                    const TileSize& size) {
    for (size_t i = 0; i < std::min(count_, kCapacity); ++i) {
      if (sizes_[i] == size) return *routes_[i];
    }
    const size_t i = count_++ % kCapacity;
    sizes_[i] = size;
    return routes_[i].emplace(elements, tiling.stages, size.Resize(tiling.tile),
                              size.padding);
  }

 private:
  static constexpr size_t kCapacity = 3;

  size_t count_ = 0;
  std::array<TileSize, kCapacity> sizes_;
  std::array<std::optional<Route>, kCapacity> routes_;
};

// The elements between the start of a cache line and `address`, if that is a
// whole number.
int64_t ElementsPastLine(const std::byte* address, int64_t element_bytes) {
  const auto past =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) % kLineBytes);
  return (past & (element_bytes - 1)) == 0 ? past / element_bytes : 0;
}

void AppendLoop(std::string& text, const Loop& loop) {
  absl::StrAppend(&text, " ", loop.count, " (", loop.step.from, " -> ",
                  loop.step.to, ")");
}

}  // namespace

// The tiles of one run, whose boundaries follow the cache lines of its spans.
class Pass::Walk {
 public:
  // An odometer over the tiles.
  struct Cursor {
    std::array<int64_t, kMaxLoops> digits;
    Offsets start;
    TileSize size;
    bool starts_rows;
  };

  Walk(const Elements& elements, const Tiling& tiling, const Operands& operands)
      : tiling_(tiling) {
    const int64_t size = elements.to_size();
    const int64_t skew = ElementsPastLine(operands.to + tiling.start.to, size);
    if (tiling.has_seams && skew != 0 && skew * size % kPieceBytes == 0) {
      seam_ = kLineBytes / size;
      head_ = seam_ - skew;
    }
    for (size_t i = 0; i < tiling.walk.size(); ++i) {
      const WalkLoop& loop = tiling.walk[i];
      shifts_[i] = 0;
      if (loop.axis == kColumns && tiling.aligns_columns && seam_ == 0) {
        shifts_[i] = skew;
      } else if (loop.axis == kRows && tiling.aligns_rows) {
        shifts_[i] = ElementsPastLine(operands.from + tiling.start.from,
                                      elements.from_size());
      }
      counts_[i] = loop.TileCount(loop.axis == kColumns ? shifts_[i] - seam_
                                                        : shifts_[i]);
      tile_count_ *= counts_[i];
    }
  }

  int64_t tile_count() const { return tile_count_; }

  // If not 0, the tiles leave out this many columns at the start of each row,
  // and the rest of a cache line at its end.
  int64_t head() const { return head_; }

  void Seek(int64_t tile, Cursor& cursor) const {
    cursor.start = tiling_.start + tiling_.tile[kColumns].step * head_;
    cursor.starts_rows = true;
    for (const TileAxis axis : kTileAxes)
      cursor.size.counts[axis] = tiling_.tile[axis].count;
    cursor.size.counts[kColumns] -= seam_;
    cursor.size.padding = tiling_.padding;
    for (size_t i = 0; i < tiling_.walk.size(); ++i) {
      cursor.digits[i] = 0;
      SetDigit(i, tile % counts_[i], cursor);
      tile /= counts_[i];
    }
  }

  // Wraps round after the last tile.
  void Advance(Cursor& cursor) const {
    for (size_t i = 0; i < tiling_.walk.size(); ++i) {
      const int64_t next = cursor.digits[i] + 1;
      if (next < counts_[i]) return SetDigit(i, next, cursor);
      SetDigit(i, 0, cursor);
    }
  }

 private:
  // Where a part of walk loop `i` begins.
  int64_t Boundary(size_t i, int64_t digit) const {
    const WalkLoop& loop = tiling_.walk[i];
    if (digit == counts_[i])
      return loop.loop.count - (loop.axis == kColumns ? seam_ : 0);
    return digit == 0 ? 0 : digit * loop.part - shifts_[i];
  }

  void SetDigit(size_t i, int64_t digit, Cursor& cursor) const {
    const WalkLoop& loop = tiling_.walk[i];
    const int64_t begin = Boundary(i, digit);
    cursor.start =
        cursor.start + loop.loop.step * (begin - Boundary(i, cursor.digits[i]));
    cursor.digits[i] = digit;
    if (loop.axis == WalkLoop::kNoAxis) return;
    cursor.size.counts[loop.axis] = Boundary(i, digit + 1) - begin;
    if (loop.axis != kColumns) return;
    cursor.size.padding = digit + 1 == counts_[i] ? tiling_.padding : 0;
    cursor.starts_rows = digit == 0;
  }

  const Tiling& tiling_;
  std::array<int64_t, kMaxLoops> shifts_;
  std::array<int64_t, kMaxLoops> counts_;
  int64_t tile_count_ = 1;
  int64_t seam_ = 0;  // The columns that the tiles leave out in all.
  int64_t head_ = 0;
};

Pass::Pass(const Elements& elements, Nest& nest, Reach reach)
    : is_fill_(nest.is_fill),
      elements_(elements),
      tiling_(elements, nest, reach),
      route_(tiling_.stages.is_one_move()
                 ? nullptr
                 : std::make_unique<Route>(elements, tiling_.stages,
                                           tiling_.tile, UsualPadding())),
      move_(route_ == nullptr ? PlanMove(tiling_.tile, UsualPadding())
                              : Move()) {}

int64_t Pass::UsualPadding() const {
  for (const WalkLoop& loop : tiling_.walk) {
    if (loop.axis == kColumns) return 0;
  }
  return tiling_.padding;
}

Move Pass::PlanMove(const TileLoops& loops, int64_t padding) const {
  return {*elements_.kernels, ShapeOf(loops, elements_.to_size(), padding,
                                      elements_.padding_pattern)};
}

void Pass::RunSeams(const TileLoops& loops, const Offsets& start,
                    const Hints& hints, const Operands& operands) const {
  const int64_t size = elements_.to_size();
  auto [columns, rows, planes, volumes] = ShapeOf(loops, size).axes;
  columns.count = rows.to_stride / size;
  const Tile tile = {columns, rows, planes, volumes, size};
  elements_.kernels->transpose_seams[SizeIndex(tile)](
      tile, {.hints = hints}, operands.from + start.from,
      operands.to + start.to);
}

void Pass::RunWalk(const Operands& operands, ParallelFor* parallel_for) const {
  const Walk walk(elements_, tiling_, operands);
  const int64_t tiles = walk.tile_count();
  const auto tasks_of = [&](int64_t task_bytes) {
    return tiles / (1 + (task_bytes - 1) / tiling_.tile_bytes);
  };
  const int64_t threads =
      tiling_.is_divisible ? ConcurrencyOf(parallel_for) : 1;
  const int64_t rounds =
      std::clamp<int64_t>(tasks_of(kLargeTaskBytes) / threads, 1, 8);
  const int64_t tasks = std::min(threads * rounds, tasks_of(kLeastTaskBytes));
  if (threads == 1 || tasks <= 1) return RunTiles(walk, 0, tiles, operands);
  const auto first_tile = [&](int64_t task) {
    return task * (tiles / tasks) + std::min(task, tiles % tasks);
  };
  parallel_for->Run(tasks, [&](int64_t task) {
    RunTiles(walk, first_tile(task), first_tile(task + 1), operands);
  });
}

void Pass::RunTiles(const Walk& walk, int64_t begin, int64_t end,
                    const Operands& operands) const {
  TileSize usual = {.padding = UsualPadding()};
  for (const TileAxis axis : kTileAxes)
    usual.counts[axis] = tiling_.tile[axis].count;
  RecentRoutes routes;
  Walk::Cursor cursor;
  walk.Seek(begin, cursor);
  for (int64_t tile = begin; tile < end; ++tile) {
    const Offsets start = cursor.start;
    const TileSize size = cursor.size;
    const bool has_seams = walk.head() != 0 && cursor.starts_rows;
    walk.Advance(cursor);
    Hints hints = {.stream = tiling_.streams};
    if (tiling_.prefetches && tile + 1 < end)
      hints.from_ahead = cursor.start.from - start.from;
    if (has_seams) {
      RunSeams(size.Resize(tiling_.tile),
               start + tiling_.tile[kColumns].step * -walk.head(), hints,
               operands);
    }
    if (size == usual) {
      RunTile(start, hints, operands);
    } else if (route_ != nullptr) {
      routes.Find(elements_, tiling_, size).Run(start, hints, operands);
    } else {
      PlanMove(size.Resize(tiling_.tile), size.padding)
          .Run(elements_.source_bytes - start.from, hints,
               operands.from + start.from, operands.to + start.to);
    }
  }
  if (tiling_.streams) FinishStreaming();
}

std::string Pass::Describe() const {
  std::string text = absl::StrCat(
      is_fill_ ? "fill padding: " : "copy: ",
      route_ != nullptr ? route_->Describe() : std::string(move_.name()),
      "\n  tile:");
  for (const TileAxis axis : kTileAxes) {
    if (axis == kColumns || tiling_.tile[axis].count > 1)
      AppendLoop(text, tiling_.tile[axis]);
  }
  if (tiling_.walk.empty()) return text + "\n";
  text += "\n  walk:";
  for (const WalkLoop& walk : tiling_.walk) {
    AppendLoop(text, {walk.TileCount(), walk.loop.step * walk.part});
  }
  absl::StrAppend(&text, tiling_.prefetches ? ", prefetching" : "",
                  tiling_.streams ? ", streaming" : "",
                  tiling_.is_divisible ? "" : ", on one thread", "\n");
  return text;
}

}  // namespace strake::copy_internal
