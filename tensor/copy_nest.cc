// A run or a loop that is too long becomes a loop over whole parts, and a
// second nest for the rest. The engine's loops are then chosen greedily,
// longest first.

#include "strake/tensor/copy_nest.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using Loops = decltype(CopyNest::loops);

template <typename Visit>
absl::Status ForEachPlace(absl::Span<const CopyLoop> loops, int64_t from,
                          int64_t to, const Visit& visit) {
  if (loops.empty()) return visit(from, to);
  const CopyLoop& loop = loops.front();
  for (int64_t i = 0; i < loop.count; ++i) {
    STRAKE_RETURN_IF_ERROR(ForEachPlace(loops.subspan(1),
                                        from + i * loop.from_stride,
                                        to + i * loop.to_stride, visit));
  }
  return absl::OkStatus();
}

absl::Status CheckLimits(const TransferLimits& limits) {
  struct Bound {
    const char* name;
    int64_t value;
    int64_t least;
  };
  for (const Bound& bound :
       {Bound{"max_loops", limits.max_loops, 0},
        Bound{"max_count", limits.max_count, 1},
        Bound{"max_stride", limits.max_stride, 0},
        Bound{"alignment", limits.alignment, 1},
        Bound{"max_run_bytes", limits.max_run_bytes, limits.alignment}}) {
    if (bound.value >= bound.least) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the transfer limit ", bound.name, " is ", bound.value,
                     ", expected at least ", bound.least));
  }
  return absl::OkStatus();
}

absl::Status CheckAlignment(const CopyNest& nest, int64_t alignment) {
  const auto check = [&](const char* what, int64_t value) {
    if (value % alignment == 0) return absl::OkStatus();
    return absl::UnimplementedError(
        absl::StrCat("a nest has ", what, " of ", value,
                     " bytes, expected a multiple of ", alignment));
  };
  absl::Status status = check("a run", nest.run_bytes);
  status.Update(check("a source offset", nest.from_offset));
  status.Update(check("a destination offset", nest.to_offset));
  for (const CopyLoop& loop : nest.loops) {
    status.Update(check("a source stride", loop.from_stride));
    status.Update(check("a destination stride", loop.to_stride));
  }
  return status;
}

// Drops loops of one step, and turns round those that only go backwards.
CopyNest Normalized(CopyNest nest) {
  nest.loops.erase(
      std::remove_if(nest.loops.begin(), nest.loops.end(),
                     [](const CopyLoop& loop) { return loop.count == 1; }),
      nest.loops.end());
  for (CopyLoop& loop : nest.loops) {
    if (loop.to_stride > 0 || loop.from_stride > 0) continue;
    nest.from_offset += (loop.count - 1) * loop.from_stride;
    nest.to_offset += (loop.count - 1) * loop.to_stride;
    loop = {loop.count, -loop.from_stride, -loop.to_stride};
  }
  return nest;
}

bool IsPitched(const CopyNest& nest, int64_t CopyLoop::* stride) {
  int64_t inner_stride = 1;
  int64_t inner_count = nest.run_bytes;
  for (auto loop = nest.loops.rbegin(); loop != nest.loops.rend(); ++loop) {
    const int64_t outer = (*loop).*stride;
    if (outer % inner_stride != 0 || outer / inner_stride < inner_count) {
      return false;
    }
    inner_stride = outer;
    inner_count = loop->count;
  }
  return true;
}

class Cutter {
 public:
  Cutter(const TransferLimits& limits, int64_t max_nests)
      : limits_(limits), max_nests_(max_nests) {}

  absl::Status Cut(CopyNest nest) {
    if (nest.run_bytes > limits_.max_run_bytes) return CutRun(std::move(nest));
    for (size_t i = 0; i < nest.loops.size(); ++i) {
      if (CanStep(nest.loops[i]) && nest.loops[i].count > limits_.max_count) {
        return CutLoop(std::move(nest), i);
      }
    }
    return Unroll(std::move(nest));
  }

  std::vector<CopyNest> Result() && { return std::move(result_); }

 private:
  bool CanStep(const CopyLoop& loop) const {
    return limits_.max_loops > 0 && limits_.max_count > 1 && loop.count > 1 &&
           std::min(loop.from_stride, loop.to_stride) >= 0 &&
           std::max(loop.from_stride, loop.to_stride) <= limits_.max_stride;
  }

  // Cuts `part` repeated by `parts`, and then `rest`, which follows the last.
  absl::Status CutParts(CopyNest part, CopyLoop parts, CopyNest rest) {
    part.loops.insert(part.loops.begin(), parts);
    STRAKE_RETURN_IF_ERROR(Cut(std::move(part)));
    if (rest.byte_count() == 0) return absl::OkStatus();
    rest.from_offset += parts.count * parts.from_stride;
    rest.to_offset += parts.count * parts.to_stride;
    return Cut(std::move(rest));
  }

  absl::Status CutRun(CopyNest nest) {
    const int64_t size =
        limits_.max_run_bytes / limits_.alignment * limits_.alignment;
    const CopyLoop parts = {nest.run_bytes / size, nest.fill ? 0 : size, size};
    CopyNest rest = nest;
    rest.run_bytes %= size;
    nest.run_bytes = size;
    return CutParts(std::move(nest), parts, std::move(rest));
  }

  absl::Status CutLoop(CopyNest nest, size_t which) {
    const CopyLoop loop = nest.loops[which];
    const int64_t count = limits_.max_count;
    const CopyLoop parts = {loop.count / count, loop.from_stride * count,
                            loop.to_stride * count};
    CopyNest rest = nest;
    rest.loops[which].count %= count;
    nest.loops[which].count = count;
    return CutParts(std::move(nest), parts, std::move(rest));
  }

  // Gives `loop` to the engine, in the order of the destination's strides.
  bool TryAdding(const CopyLoop& loop, CopyNest& nest) const {
    if (!CanStep(loop) || std::ssize(nest.loops) == limits_.max_loops) {
      return false;
    }
    const auto place = nest.loops.insert(
        std::ranges::find_if(nest.loops,
                             [&](const CopyLoop& other) {
                               return other.to_stride < loop.to_stride;
                             }),
        loop);
    if (!limits_.pitched ||
        (IsPitched(nest, &CopyLoop::to_stride) &&
         (nest.fill || IsPitched(nest, &CopyLoop::from_stride)))) {
      return true;
    }
    nest.loops.erase(place);
    return false;
  }

  absl::Status Unroll(CopyNest nest) {
    Loops loops = std::exchange(nest.loops, {});
    std::ranges::sort(loops, [](const CopyLoop& a, const CopyLoop& b) {
      return std::pair(b.count, a.to_stride) < std::pair(a.count, b.to_stride);
    });
    Loops unrolled;
    CheckedInt count(1);
    for (const CopyLoop& loop : loops) {
      if (TryAdding(loop, nest)) continue;
      unrolled.push_back(loop);
      count = count * loop.count;
    }
    const auto total = (count + std::ssize(result_)).value();
    if (!total || *total > max_nests_) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the copy takes more than ", max_nests_, " nests in these limits"));
    }
    std::ranges::sort(unrolled, std::greater(), &CopyLoop::to_stride);
    return ForEachPlace(unrolled, nest.from_offset, nest.to_offset,
                        [&](int64_t from, int64_t to) {
                          CopyNest& placed = result_.emplace_back(nest);
                          placed.from_offset = from;
                          placed.to_offset = to;
                          return absl::OkStatus();
                        });
  }

  const TransferLimits& limits_;
  int64_t max_nests_;
  std::vector<CopyNest> result_;
};

}  // namespace

int64_t CopyNest::byte_count() const {
  int64_t count = run_bytes;
  for (const CopyLoop& loop : loops) count *= loop.count;
  return count;
}

absl::StatusOr<std::vector<CopyNest>> CutCopyNests(
    absl::Span<const CopyNest> nests, const TransferLimits& limits,
    int64_t max_nests) {
  STRAKE_RETURN_IF_ERROR(CheckLimits(limits));
  Cutter cutter(limits, max_nests);
  for (const CopyNest& given : nests) {
    int64_t least = given.run_bytes;
    for (const CopyLoop& loop : given.loops) {
      least = std::min(least, loop.count);
    }
    if (least < 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a nest has a run or count of ", least, ", expected at least 0"));
    }
    if (least == 0) continue;
    CopyNest nest = Normalized(given);
    STRAKE_RETURN_IF_ERROR(CheckAlignment(nest, limits.alignment));
    STRAKE_RETURN_IF_ERROR(cutter.Cut(std::move(nest)));
  }
  return std::move(cutter).Result();
}

void ShiftCopyNests(absl::Span<CopyNest> nests, int64_t from_bytes,
                    int64_t to_bytes) {
  for (CopyNest& nest : nests) {
    if (!nest.fill) nest.from_offset += from_bytes;
    nest.to_offset += to_bytes;
  }
}

absl::Status ForEachRun(
    const CopyNest& nest,
    absl::FunctionRef<absl::Status(int64_t, int64_t, int64_t)> move) {
  return ForEachPlace(
      nest.loops, nest.from_offset, nest.to_offset,
      [&](int64_t from, int64_t to) { return move(from, to, nest.run_bytes); });
}

}  // namespace strake
