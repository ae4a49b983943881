#include "strake/tensor/internal/allocation.h"

#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/coherence_tracker.h"
#include "strake/tensor/internal/live_accesses.h"
#include "strake/tensor/internal/range_set.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {
namespace {

bool IsPowerOfTwo(int64_t value) {
  return value > 0 && std::has_single_bit(static_cast<uint64_t>(value));
}

}  // namespace

absl::Status CheckSpace(const MemorySpace* space) {
  if (space == nullptr) {
    return absl::InvalidArgumentError("the memory space is null");
  }
  if (!IsPowerOfTwo(space->line_bytes())) {
    return absl::InvalidArgumentError(
        absl::StrCat("memory space '", space->name(), "' has lines of ",
                     space->line_bytes(), " bytes, expected a power of two"));
  }
  return absl::OkStatus();
}

absl::Status CheckSpace(const MemorySpace* space, int64_t alignment) {
  if (!IsPowerOfTwo(alignment)) {
    return absl::InvalidArgumentError(
        absl::StrCat("alignment is ", alignment, ", expected a power of two"));
  }
  return CheckSpace(space);
}

absl::Status BadSize(int64_t byte_size) {
  if (byte_size < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("size is ", byte_size, " bytes, expected at least 0"));
  }
  return absl::ResourceExhaustedError(absl::StrCat(
      "cannot allocate ", byte_size, " bytes: no memory is that large"));
}

absl::StatusOr<MemoryHandle> AllocateIn(MemorySpace& space, int64_t byte_size,
                                        int64_t alignment) {
  absl::StatusOr<MemoryHandle> handle = space.Allocate(byte_size, alignment);
  if (handle.ok()) return handle;
  return WithContext(handle.status(),
                     absl::StrCat("cannot allocate ", byte_size, " bytes in '",
                                  space.name(), "'"));
}

Allocation::Allocation(std::shared_ptr<MemorySpace> space, CoherenceMode mode)
    : space_(std::move(space)),
      tracks_coherence_(space_->kind() == MemoryKind::kShared),
      coherence_(*space_, handle_, mode) {}

void Allocation::DropReference() {
  // The only holder cannot race with a copy, so it skips the atomic step.
  if (references_.load(std::memory_order_acquire) != 1 &&
      references_.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  {
    const std::lock_guard lock(lock_);
    unreferenced_ = true;
    if (!live_.empty()) return;
  }
  Dispose();
}

absl::Status Allocation::Admit(const AccessRecord& access,
                               const Stripes& stripes,
                               std::span<const QueuePosition> after) {
  if (live_.MayConflict(access)) {
    STRAKE_RETURN_IF_ERROR(
        live_.Check(access, stripes, after, space_->device_claim()));
  }
  if (!tracks_coherence_) return absl::OkStatus();
  coherence_.Reserve(live_.write_count() + 1);
  if (!coherence_.HasUnpublished(OtherSide(access.side))) {
    return absl::OkStatus();
  }
  // Once the device has the allocation, no other part can be written back.
  if (access.side == Side::kDevice &&
      space_->device_claim() == DeviceClaim::kAllocation &&
      coherence_.mode() == CoherenceMode::kAutomatic) {
    return coherence_.Publish(Side::kHost, bytes_);
  }
  return coherence_.Prepare(access);
}

absl::Status Allocation::DeclareWrite(const AccessRecord& write) {
  const std::lock_guard lock(lock_);
  const ByteRange missed =
      coherence_.Unpublished(OtherSide(write.side), write.range);
  if (!missed.empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        write.side == Side::kHost ? "missing invalidate: the host"
                                  : "missing write-back: the device",
        " wrote to bytes ", FormatRange(missed),
        " while one was due, so bytes may be lost"));
  }
  STRAKE_RETURN_IF_ERROR(Admit(write, kNoStripes, {}));
  if (tracks_coherence_) coherence_.RecordWrite(write);
  return absl::OkStatus();
}

ByteRange Allocation::Unpublished(Side writer, ByteRange window) const {
  const std::lock_guard lock(lock_);
  return coherence_.Unpublished(writer, window);
}

absl::Status Allocation::Publish(Side writer, ByteRange window, bool force) {
  if (!tracks_coherence_) return absl::OkStatus();
  const std::lock_guard lock(lock_);
  const ByteRange lines = coherence_.Lines(window);
  if (force && writer == Side::kDevice && live_.HostIsWriting(lines)) {
    return absl::FailedPreconditionError(
        absl::StrCat("an invalidate of bytes ", FormatRange(lines),
                     " conflicts with a live host write; unmap first"));
  }
  coherence_.Reserve(live_.write_count() + 1);
  return coherence_.Publish(writer, lines, force);
}

void Allocation::PublishAll() {
  for (const Side writer : {Side::kHost, Side::kDevice}) {
    coherence_.Publish(writer, bytes_).IgnoreError();
  }
}

}  // namespace strake::memory_internal
