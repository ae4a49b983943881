#include "strake/tensor/internal/coherence_tracker.h"

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/live_accesses.h"
#include "strake/tensor/internal/range_set.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {

ByteRange CoherenceTracker::Lines(ByteRange bytes) const {
  if (bytes.empty()) return {};
  const int64_t mask = space_.line_bytes() - 1;
  const int64_t begin = bytes.offset & ~mask;
  return {begin, ((bytes.end() - 1) | mask) + 1 - begin};
}

absl::Status CoherenceTracker::Prepare(const AccessRecord& access) {
  // A buffer is in one state, so a write ends the other side's wherever it is.
  const Side writer = OtherSide(access.side);
  const ByteRange needed = access.writes ? access.extent : access.range;
  if (!Written(writer).Overlaps(Lines(needed))) return absl::OkStatus();
  return PublishUnasked(writer, access.extent);
}

void CoherenceTracker::RecordWrite(const AccessRecord& access) {
  RangeSet& written = Written(access.side);
  const ByteRange lines = Lines(access.range);
  if (written.FirstIn(lines) == lines) return;
  written.Add(Cover(lines, written.CoverIn(Lines(access.extent))));
}

absl::Status CoherenceTracker::Publish(Side writer, ByteRange window,
                                       bool force) {
  window = Lines(window);
  if (force) {
    if (writer == Side::kDevice) {
      // The invalidate would discard dirty lines.
      STRAKE_RETURN_IF_ERROR(PublishUnasked(Side::kHost, window));
    }
    return PublishLines(writer, window);
  }
  for (ByteRange due = Written(writer).FirstIn(window); !due.empty();
       due = Written(writer).FirstIn(window)) {
    STRAKE_RETURN_IF_ERROR(PublishLines(writer, due));
  }
  return absl::OkStatus();
}

absl::Status CoherenceTracker::PublishUnasked(Side writer, ByteRange window) {
  if (mode_ == CoherenceMode::kAutomatic) return Publish(writer, window);
  const ByteRange due = Unpublished(writer, window);
  if (due.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      writer == Side::kHost
          ? absl::StrCat("missing write-back: the host has written bytes ",
                         FormatRange(due), "; call WriteBack() first")
          : absl::StrCat("missing invalidate: the device has written bytes ",
                         FormatRange(due), "; call Invalidate() first"));
}

absl::Status CoherenceTracker::PublishLines(Side writer, ByteRange lines) {
  const bool is_write_back = writer == Side::kHost;
  const absl::Status status = is_write_back ? space_.WriteBack(handle_, lines)
                                            : space_.Invalidate(handle_, lines);
  if (!status.ok()) {
    return WithContext(
        status,
        absl::StrCat(is_write_back ? "writing back" : "invalidating", " bytes ",
                     FormatRange(lines), " in '", space_.name(), "'"));
  }
  Written(writer).Remove(lines);
  return absl::OkStatus();
}

}  // namespace strake::memory_internal
