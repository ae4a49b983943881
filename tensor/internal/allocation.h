// What the buffers of one handle share: its lifetime, its live accesses and its
// coherence, under one lock. Thread-safe.
//
// It is in use while it has a reference or a live access. Accesses are counted
// under the lock that they take anyway, which saves two atomic steps each.

#ifndef STRAKE_TENSOR_INTERNAL_ALLOCATION_H_
#define STRAKE_TENSOR_INTERNAL_ALLOCATION_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/coherence_tracker.h"
#include "strake/tensor/internal/live_accesses.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {

// InvalidArgument for a null space, or one whose line size is no power of two.
absl::Status CheckSpace(const MemorySpace* space);

// The same, and for an alignment that is no power of two.
absl::Status CheckSpace(const MemorySpace* space, int64_t alignment);

// `byte_size` rounded up to `unit`, a power of two.
absl::StatusOr<int64_t> RoundUpSize(int64_t byte_size, int64_t unit);

// The space's Allocate(), with the size and the space's name in an error.
absl::StatusOr<MemoryHandle> AllocateIn(MemorySpace& space, int64_t byte_size,
                                        int64_t alignment);

class Allocation {
 public:
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  virtual ~Allocation() = default;

  const std::shared_ptr<MemorySpace>& space() const { return space_; }
  MemoryHandle handle() const { return handle_; }
  int64_t byte_size() const { return byte_size_; }
  std::optional<uint64_t> device_address() const { return device_address_; }

  void AddReference() { references_.fetch_add(1, std::memory_order_relaxed); }
  void DropReference();

  // Returns a ticket for End(). Requires: the caller holds a reference, and the
  // range is not empty.
  absl::StatusOr<int32_t> Begin(const AccessRecord& access,
                                std::span<const QueuePosition> after = {});
  void End(int32_t ticket) { Finish(ticket, /*happened=*/true); }

  // For an access that failed before it could write.
  void Cancel(int32_t ticket) { Finish(ticket, /*happened=*/false); }

  // Records a write that has happened already.
  absl::Status DeclareWrite(const AccessRecord& write);

  // As in CoherenceTracker. Publish() requires that the window is not empty.
  ByteRange Unpublished(Side writer, ByteRange window) const;
  absl::Status Publish(Side writer, ByteRange window, bool force);

 protected:
  // Starts with one reference. Asks the space for a missing device address.
  Allocation(std::shared_ptr<MemorySpace> space, MemoryHandle handle,
             int64_t byte_size, CoherenceMode mode,
             std::optional<uint64_t> device_address = std::nullopt);

  // Called when the last use has ended, with no lock held.
  virtual void Dispose() = 0;

  // For Dispose(). Leaves no dirty line that could be evicted over the next
  // owner's bytes, and makes the allocation as new, with one reference.
  absl::Status Recycle();

 private:
  absl::Status Admit(const AccessRecord& access,
                     std::span<const QueuePosition> after);
  void Finish(int32_t ticket, bool happened);

  const std::shared_ptr<MemorySpace> space_;
  MemoryHandle const handle_;
  const int64_t byte_size_;
  const std::optional<uint64_t> device_address_;
  const bool tracks_coherence_;

  std::atomic<int64_t> references_ = 1;

  mutable std::mutex mutex_;
  bool unreferenced_ = false;
  LiveAccesses live_;
  CoherenceTracker coherence_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_ALLOCATION_H_
