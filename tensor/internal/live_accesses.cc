#include "strake/tensor/internal/live_accesses.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/forest.h"
#include "strake/tensor/internal/range_set.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {
namespace {

constexpr ByteRange kEverything = {0, std::numeric_limits<int64_t>::max()};

// A stripe that says nothing becomes the whole range, which never repeats.
Stripe Effective(Stripe stripe, ByteRange range) {
  if (0 < stripe.width && stripe.width < stripe.period) return stripe;
  return {.period = 0, .width = range.size};
}

// Whether the two use different remainders of some period that both have.
bool Interleave(ByteRange a, const Stripes& a_stripes, ByteRange b,
                const Stripes& b_stripes) {
  for (Stripe ours : a_stripes) {
    ours = Effective(ours, a);
    for (Stripe theirs : b_stripes) {
      theirs = Effective(theirs, b);
      const int64_t period = std::gcd(ours.period, theirs.period);
      if (period == 0) continue;
      int64_t lead = (b.offset - a.offset) % period;
      if (lead < 0) lead += period;
      if (ours.width <= lead && theirs.width <= period - lead) return true;
    }
  }
  return false;
}

// But for their stripes.
bool Conflicts(const AccessRecord& live, const AccessRecord& next,
               std::span<const QueuePosition> after, DeviceClaim claim) {
  if (!live.writes && !next.writes) return false;
  const bool claims_all = claim == DeviceClaim::kAllocation;

  // Write-backs and invalidates cover more than an access does, but never leave
  // its buffer.
  if (live.side != next.side) {
    return claims_all || live.extent.Overlaps(next.extent);
  }

  const bool overlaps = live.range.Overlaps(next.range);
  if (next.side == Side::kHost) return overlaps;
  if (!overlaps && !claims_all) return false;
  if (live.position.queue == next.position.queue) return false;
  return std::none_of(after.begin(), after.end(), [&](QueuePosition awaited) {
    return awaited.queue == live.position.queue &&
           awaited.sequence >= live.position.sequence;
  });
}

std::string Describe(const AccessRecord& access) {
  std::string text =
      absl::StrCat(access.side == Side::kHost ? "host " : "device ",
                   access.writes ? "write" : "read", " of bytes ",
                   FormatRange(access.range));
  if (access.side == Side::kDevice) {
    absl::StrAppend(&text, " on queue ", access.position.queue);
  }
  return text;
}

const char* Remedy(const AccessRecord& live, const AccessRecord& next,
                   DeviceClaim claim) {
  if (!live.range.Overlaps(next.range)) {
    if (claim == DeviceClaim::kAllocation) {
      return "this device claims whole allocations, so allocate the parts "
             "separately";
    }
    return "use sub-buffers for parts that the host and a device use at once";
  }
  if (live.side == Side::kHost) return "unmap first";
  return next.side == Side::kHost ? "wait for the device first"
                                  : "make this queue wait for that work first";
}

}  // namespace

void LiveAccesses::Entry::Summarize(const Entry* left, const Entry* right) {
  ranges = access.range;
  extents = access.extent;
  for (const Entry* child : {left, right}) {
    if (child == nullptr) continue;
    ranges = Cover(ranges, child->ranges);
    extents = Cover(extents, child->extents);
  }
}

void LiveAccesses::MoveListToTrees() {
  while (listed_ != kNoNode) {
    auto& entry = entries_[listed_];
    entry.in_tree = true;
    entries_.Insert(Tree(entry.access.side, entry.access.writes),
                    std::exchange(listed_, entry.right));
  }
}

void LiveAccesses::EraseFromTree(NodeId id) {
  entries_.Erase(Tree(Get(id).side, Get(id).writes), id);
}

template <typename Predicate>
const LiveAccesses::Entry* LiveAccesses::Search(
    NodeId tree, ByteRange Entry::* cover, ByteRange window,
    const Predicate& matches) const {
  if (tree == kNoNode) return nullptr;
  const auto& entry = entries_[tree];
  if (!(entry.*cover).Overlaps(window)) return nullptr;
  if (const Entry* found = Search(entry.left, cover, window, matches)) {
    return found;
  }
  return matches(entry) ? &entry : Search(entry.right, cover, window, matches);
}

absl::Status LiveAccesses::Check(const AccessRecord& access,
                                 const Stripes& stripes,
                                 std::span<const QueuePosition> after,
                                 DeviceClaim claim) {
  MoveListToTrees();
  const auto conflicts = [&](const Entry& live) {
    return Conflicts(live.access, access, after, claim) &&
           !(live.access.side == access.side &&
             Interleave(live.access.range, live.stripes, access.range,
                        stripes));
  };
  for (const Side side : {Side::kHost, Side::kDevice}) {
    const bool same_side = side == access.side;
    const auto cover = same_side ? &Entry::ranges : &Entry::extents;
    ByteRange window = same_side ? access.range : access.extent;
    if (claim == DeviceClaim::kAllocation &&
        !(same_side && side == Side::kHost)) {
      window = kEverything;
    }
    const Entry* live = Search(Tree(side, true), cover, window, conflicts);
    if (live == nullptr && access.writes) {
      live = Search(Tree(side, false), cover, window, conflicts);
    }
    if (live != nullptr) {
      return absl::FailedPreconditionError(absl::StrCat(
          "a ", Describe(access), " conflicts with a live ",
          Describe(live->access), "; ", Remedy(live->access, access, claim)));
    }
  }
  return absl::OkStatus();
}

bool LiveAccesses::HostIsWriting(ByteRange range) {
  MoveListToTrees();
  return Search(Tree(Side::kHost, true), &Entry::ranges, range,
                [range](const Entry& live) {
                  return live.access.range.Overlaps(range);
                }) != nullptr;
}

}  // namespace strake::memory_internal
