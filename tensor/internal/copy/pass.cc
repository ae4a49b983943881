#include "strake/tensor/internal/copy/pass.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/route.h"
#include "strake/tensor/internal/copy/tiling.h"

namespace strake::copy_internal {
namespace {

// Less traffic than this does not pay for bringing in another thread.
constexpr int64_t kLeastTaskBytes = 96 << 10;

// With one task each, threads that repeat a copy find their part in their own
// caches. Tasks this large lose that anyway, and more of them even out a thread
// that is held up.
constexpr int64_t kLargeTaskBytes = 8 << 20;

// An odometer over the tiles of a walk.
class Cursor {
 public:
  Cursor(const Tiling& tiling, int64_t tile)
      : tiling_(tiling), start_(tiling.start) {
    for (size_t i = 0; i < tiling.walk.size(); ++i) {
      const Loop& loop = tiling.walk[i].loop;
      digits_[i] = tile % loop.count;
      tile /= loop.count;
      start_ = start_ + loop.step * digits_[i];
    }
  }

  const Offsets& start() const { return start_; }

  TilePlace Place() const {
    TilePlace place = {tiling_.last_counts, start_};
    for (size_t i = 0; i < tiling_.walk.size(); ++i) {
      const auto& [loop, axis] = tiling_.walk[i];
      if (axis == WalkLoop::kNoAxis || digits_[i] == loop.count - 1) continue;
      place.counts[axis] = tiling_.counts[axis];
      place.ends_rows &= axis != kColumns;
    }
    return place;
  }

  // Wraps round after the last tile.
  void Advance() {
    for (size_t i = 0; i < tiling_.walk.size(); ++i) {
      const Loop& loop = tiling_.walk[i].loop;
      if (++digits_[i] < loop.count) {
        start_ = start_ + loop.step;
        return;
      }
      digits_[i] = 0;
      start_ = start_ + loop.step * (1 - loop.count);
    }
  }

 private:
  const Tiling& tiling_;
  Offsets start_;
  std::array<int64_t, kMaxLoops> digits_;
};

void AppendLoop(std::string& text, const Loop& loop) {
  absl::StrAppend(&text, " ", loop.count, " (", loop.step.from, " -> ",
                  loop.step.to, ")");
}

}  // namespace

Pass::Pass(const Elements& elements, Nest& nest, Reach reach)
    : is_fill_(nest.is_fill),
      tiling_(elements, nest, reach),
      route_(elements, tiling_.largest, tiling_.start, nest.padding,
             tiling_.buffers) {}

void Pass::RunWalk(const std::byte* from, std::byte* to,
                   ParallelFor* parallel_for) const {
  const int64_t tiles = tiling_.tile_count;
  const auto tasks_of = [&](int64_t task_bytes) {
    return tiles / (1 + (task_bytes - 1) / tiling_.tile_bytes);
  };
  const int64_t threads =
      tiling_.is_divisible ? ConcurrencyOf(parallel_for) : 1;
  const int64_t rounds =
      std::clamp<int64_t>(tasks_of(kLargeTaskBytes) / threads, 1, 8);
  const int64_t tasks = std::min(threads * rounds, tasks_of(kLeastTaskBytes));
  if (threads == 1 || tasks <= 1) return RunTiles(0, tiles, from, to);
  const auto first_tile = [&](int64_t task) {
    return task * (tiles / tasks) + std::min(task, tiles % tasks);
  };
  parallel_for->Run(tasks, [&](int64_t task) {
    RunTiles(first_tile(task), first_tile(task + 1), from, to);
  });
}

void Pass::RunTiles(int64_t begin, int64_t end, const std::byte* from,
                    std::byte* to) const {
  const bool streams = tiling_.streams;
  Cursor cursor(tiling_, begin);
  for (int64_t tile = begin; tile < end; ++tile) {
    TilePlace place = cursor.Place();
    cursor.Advance();
    place.hints.stream = streams;
    if (tiling_.prefetches && tile + 1 < end) {
      place.hints.from_ahead = cursor.start().from - place.start.from;
    }
    route_.Run(place, from, to);
  }
  if (streams) FinishStreaming();
}

std::string Pass::Describe() const {
  std::string text = absl::StrCat(
      is_fill_ ? "fill padding: " : "copy: ", route_.Describe(), "\n  tile:");
  for (const TileAxis axis : {kColumns, kRows, kPlanes}) {
    const int64_t count =
        tiling_.walk.empty() ? tiling_.last_counts[axis] : tiling_.counts[axis];
    if (axis == kColumns || count > 1) {
      AppendLoop(text, {count, tiling_.largest[axis].step});
    }
  }
  if (tiling_.walk.empty()) return text + "\n";
  text += "\n  walk:";
  for (const WalkLoop& walk : tiling_.walk) AppendLoop(text, walk.loop);
  absl::StrAppend(&text, tiling_.prefetches ? ", prefetching" : "",
                  tiling_.streams ? ", streaming" : "",
                  tiling_.is_divisible ? "" : ", on one thread", "\n");
  return text;
}

}  // namespace strake::copy_internal
