// What the buffers of one allocation, or of one block of a pool, share: its
// lifetime, its live accesses and its coherence, under one lock. Thread-safe.
//
// It is in use while it has a reference or a live access. Accesses are counted
// under the lock that they take anyway, which saves two atomic steps each.
// Beginning an access reserves what ending it needs.

#ifndef STRAKE_TENSOR_INTERNAL_ALLOCATION_H_
#define STRAKE_TENSOR_INTERNAL_ALLOCATION_H_

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/internal/spin_lock.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/coherence_tracker.h"
#include "strake/tensor/internal/live_accesses.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {

// InvalidArgument for a null space, or one whose line size is no power of two.
absl::Status CheckSpace(const MemorySpace* space);

// The same, and for an alignment that is no power of two.
absl::Status CheckSpace(const MemorySpace* space, int64_t alignment);

// Why RoundUpSize() refuses the size.
absl::Status BadSize(int64_t byte_size);

// `byte_size` rounded up to `unit`, a power of two.
inline absl::StatusOr<int64_t> RoundUpSize(int64_t byte_size, int64_t unit) {
  if (byte_size < 0 ||
      byte_size > std::numeric_limits<int64_t>::max() - (unit - 1)) {
    return BadSize(byte_size);
  }
  return (byte_size + (unit - 1)) & -unit;
}

// The space's Allocate(), with the size and the space's name in an error.
absl::StatusOr<MemoryHandle> AllocateIn(MemorySpace& space, int64_t byte_size,
                                        int64_t alignment);

inline constexpr Stripes kNoStripes = {};

class Allocation {
 public:
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  virtual ~Allocation() = default;

  const std::shared_ptr<MemorySpace>& space() const { return space_; }
  MemoryHandle handle() const { return handle_; }

  // Of the handle's first byte.
  std::optional<uint64_t> device_address() const { return device_address_; }

  void AddReference() { references_.fetch_add(1, std::memory_order_relaxed); }
  void DropReference();

  // Returns a ticket for End(). Requires: the caller holds a reference, and the
  // range is not empty.
  [[gnu::always_inline]] absl::StatusOr<int32_t> Begin(
      const AccessRecord& access, std::span<const QueuePosition> after = {},
      const Stripes& stripes = kNoStripes) {
    const std::lock_guard lock(lock_);
    if (tracks_coherence_ || live_.MayConflict(access)) {
      // Passing a copy lets the common case keep the record in registers.
      STRAKE_RETURN_IF_ERROR(Admit(AccessRecord(access), stripes, after));
    }
    return live_.Add(access, stripes);
  }
  void End(int32_t ticket) { Finish(ticket, /*happened=*/true); }

  // For an access that failed before it could write.
  void Cancel(int32_t ticket) { Finish(ticket, /*happened=*/false); }

  // Records a write that has happened already.
  absl::Status DeclareWrite(const AccessRecord& write);

  // As in CoherenceTracker. Publish() requires that the window is not empty.
  ByteRange Unpublished(Side writer, ByteRange window) const;
  absl::Status Publish(Side writer, ByteRange window, bool force);

 protected:
  // Starts with one reference and no bytes.
  Allocation(std::shared_ptr<MemorySpace> space, CoherenceMode mode);

  // Requires: no access has begun since construction or Recycle().
  void Place(MemoryHandle handle, ByteRange bytes,
             std::optional<uint64_t> device_address) {
    handle_ = handle;
    bytes_ = bytes;
    device_address_ = device_address;
  }

  // The part of the handle that this stands for.
  ByteRange bytes() const { return bytes_; }

  // Called when the last use has ended, with no lock held.
  virtual void Dispose() = 0;

  // For Dispose(). Makes the allocation as new, with one reference. Returns
  // whether it left no dirty line, which could be evicted over the next owner's
  // bytes.
  bool Recycle() {
    references_.store(1, std::memory_order_relaxed);
    unreferenced_ = false;
    if (!tracks_coherence_) return true;
    coherence_.Forget(Side::kDevice);
    return coherence_.Publish(Side::kHost, bytes_).ok();
  }

  // For Dispose(). Does all that is due, as far as the space will.
  void PublishAll();

 private:
  absl::Status Admit(const AccessRecord& access, const Stripes& stripes,
                     std::span<const QueuePosition> after);

  void Finish(int32_t ticket, bool happened) {
    {
      const std::lock_guard lock(lock_);
      // Recording at the end outlasts a write-back or invalidate that came
      // early.
      if (tracks_coherence_ && happened && live_.Get(ticket).writes) {
        coherence_.RecordWrite(live_.Get(ticket));
      }
      live_.Remove(ticket);
      if (!unreferenced_ || !live_.empty()) return;
    }
    Dispose();
  }

  const std::shared_ptr<MemorySpace> space_;
  MemoryHandle handle_ = nullptr;
  ByteRange bytes_;
  std::optional<uint64_t> device_address_;
  const bool tracks_coherence_;

  std::atomic<int64_t> references_ = 1;

  mutable SpinLock lock_;
  bool unreferenced_ = false;
  LiveAccesses live_;
  CoherenceTracker coherence_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_ALLOCATION_H_
