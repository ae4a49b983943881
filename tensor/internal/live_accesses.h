// The accesses to one allocation that have begun and not ended, and the rules
// for which of them conflict. Not thread-safe.

#ifndef STRAKE_TENSOR_INTERNAL_LIVE_ACCESSES_H_
#define STRAKE_TENSOR_INTERNAL_LIVE_ACCESSES_H_

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "strake/tensor/access.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {

enum class Side : uint8_t { kHost, kDevice };

// Offsets count from the start of the allocation.
struct AccessRecord {
  Side side = Side::kHost;
  bool writes = false;
  ByteRange extent;  // Of the buffer that the access goes through.
  ByteRange range;
  QueuePosition position;  // Of a device access.
};

class LiveAccesses {
 public:
  bool empty() const { return live_count_ == 0; }

  // False only where Check() is sure to pass. It spares the common cases a
  // scan: many readers of a constant, and a deep queue working on its own
  // buffers.
  bool MayConflict(const AccessRecord& access) const {
    if (empty() || (!access.writes && write_count_ == 0)) return false;
    return !(all_on_one_queue_ && IsOnFirstQueue(access));
  }

  // FailedPrecondition, naming both, if `access` conflicts with a live one.
  absl::Status Check(const AccessRecord& access,
                     std::span<const QueuePosition> after,
                     DeviceClaim claim) const;

  bool HostIsWriting(ByteRange range) const;

  // Returns a ticket for the other two.
  int32_t Add(const AccessRecord& access) {
    if (empty()) {
      first_queue_ = access.position.queue;
      all_on_one_queue_ = true;
    }
    all_on_one_queue_ = all_on_one_queue_ && IsOnFirstQueue(access);
    ++live_count_;
    write_count_ += access.writes ? 1 : 0;

    if (first_free_ == kNoSlot) AddFreeSlot();
    const int32_t ticket = first_free_;
    Slot& slot = slots_[ticket];
    first_free_ = slot.next_free;
    slot = {.access = access, .next_free = kLive};
    return ticket;
  }

  const AccessRecord& Get(int32_t ticket) const {
    return slots_[ticket].access;
  }

  void Remove(int32_t ticket) {
    Slot& slot = slots_[ticket];
    --live_count_;
    write_count_ -= slot.access.writes ? 1 : 0;
    slot.next_free = first_free_;
    first_free_ = ticket;
  }

 private:
  static constexpr int32_t kNoSlot = -1;
  static constexpr int32_t kLive = -2;

  struct Slot {
    AccessRecord access;
    int32_t next_free = kNoSlot;
  };

  bool IsOnFirstQueue(const AccessRecord& access) const {
    return access.side == Side::kDevice &&
           access.position.queue == first_queue_;
  }
  void AddFreeSlot();

  absl::InlinedVector<Slot, 3> slots_;
  int32_t first_free_ = kNoSlot;
  int32_t live_count_ = 0;
  int32_t write_count_ = 0;

  // Both are since the last time that nothing was live.
  bool all_on_one_queue_ = false;
  uint64_t first_queue_ = 0;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_LIVE_ACCESSES_H_
