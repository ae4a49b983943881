// Which lines of one allocation the host and the device disagree on, and the
// calls that put that right. Not thread-safe.
//
// The lines are recorded for the allocation, and a buffer's state is what falls
// inside its extent. So sub-buffers cost nothing to make, may overlap, and
// cannot take a due write-back with them when they go.

#ifndef STRAKE_TENSOR_INTERNAL_COHERENCE_TRACKER_H_
#define STRAKE_TENSOR_INTERNAL_COHERENCE_TRACKER_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/live_accesses.h"
#include "strake/tensor/internal/range_set.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {

constexpr Side OtherSide(Side side) {
  return side == Side::kHost ? Side::kDevice : Side::kHost;
}

// To publish the host's writes is to write back, and to publish the device's is
// to invalidate. Ranges are in bytes, and are widened to whole lines here.
class CoherenceTracker {
 public:
  // Keeps both references.
  CoherenceTracker(MemorySpace& space, const MemoryHandle& handle,
                   CoherenceMode mode)
      : space_(space), handle_(handle), mode_(mode) {}

  // Makes room for that many calls of Prepare(), RecordWrite() or Publish(),
  // which so never allocate. Publishing the whole allocation needs no room.
  void Reserve(int32_t calls) {
    for (RangeSet& written : written_) written.Reserve(calls);
  }

  CoherenceMode mode() const { return mode_; }

  bool HasUnpublished(Side writer) const { return !Written(writer).empty(); }

  // One range over the lines of `window` that `writer` has not published.
  ByteRange Unpublished(Side writer, ByteRange window) const {
    return Written(writer).CoverIn(Lines(window));
  }

  // Publishes what the other side wrote, if `access` needs that.
  absl::Status Prepare(const AccessRecord& access);

  // Requires: Prepare(access) has passed, and the other side has not written to
  // its extent since.
  void RecordWrite(const AccessRecord& access);

  // Publishes the lines of `window` that are due, or with `force` all of them.
  absl::Status Publish(Side writer, ByteRange window, bool force = false);

  // Drops what is due, for when the content no longer matters.
  void Forget(Side writer) { Written(writer).Clear(); }

  ByteRange Lines(ByteRange bytes) const;

 private:
  RangeSet& Written(Side writer) {
    return written_[static_cast<size_t>(writer)];
  }
  const RangeSet& Written(Side writer) const {
    return written_[static_cast<size_t>(writer)];
  }

  // Publish(), or in manual mode an error if anything is due.
  absl::Status PublishUnasked(Side writer, ByteRange window);
  absl::Status PublishLines(Side writer, ByteRange lines);

  MemorySpace& space_;
  const MemoryHandle& handle_;
  CoherenceMode mode_;
  std::array<RangeSet, 2> written_;  // No line is in both.
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_COHERENCE_TRACKER_H_
