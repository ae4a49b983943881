#include "strake/tensor/internal/live_accesses.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/range_set.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {
namespace {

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

absl::Status LiveAccesses::Check(const AccessRecord& access,
                                 std::span<const QueuePosition> after,
                                 DeviceClaim claim) const {
  for (const Slot& slot : slots_) {
    if (slot.next_free == kLive &&
        Conflicts(slot.access, access, after, claim)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "a ", Describe(access), " conflicts with a live ",
          Describe(slot.access), "; ", Remedy(slot.access, access, claim)));
    }
  }
  return absl::OkStatus();
}

bool LiveAccesses::HostIsWriting(ByteRange range) const {
  return std::any_of(slots_.begin(), slots_.end(), [range](const Slot& slot) {
    return slot.next_free == kLive && slot.access.side == Side::kHost &&
           slot.access.writes && slot.access.range.Overlaps(range);
  });
}

void LiveAccesses::AddFreeSlot() {
  first_free_ = static_cast<int32_t>(slots_.size());
  slots_.emplace_back();
}

}  // namespace strake::memory_internal
