// A copy as loops around a run of bytes, which is what a DMA engine takes.
//
//   std::vector<CopyNest> nests = *PlanCopyNests(window, tiled);
//   nests = *CutCopyNests(nests, {.max_loops = 2, .max_count = 65535});
//   for (const CopyNest& nest : nests) Enqueue(ToDescriptor(nest));
//
// PlanCopyNests() is in copy_nest_plan.h. Everything here counts bytes. The
// nests of a list write no byte twice, so they may run in any order.

#ifndef STRAKE_TENSOR_COPY_NEST_H_
#define STRAKE_TENSOR_COPY_NEST_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace strake {

struct CopyLoop {
  int64_t count = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;

  friend bool operator==(const CopyLoop&, const CopyLoop&) = default;
};

// Moves `run_bytes` contiguous bytes at each index of the loops.
struct CopyNest {
  int64_t byte_count() const;

  int64_t from_offset = 0;
  int64_t to_offset = 0;
  int64_t run_bytes = 0;
  absl::InlinedVector<CopyLoop, 3> loops;  // Outermost first.

  // Writes zeros, as padding needs. The source's offset and strides are 0.
  bool fill = false;

  friend bool operator==(const CopyNest&, const CopyNest&) = default;
};

// What one nest may ask of an engine. The default moves plain ranges.
struct TransferLimits {
  static constexpr int64_t kNone = std::numeric_limits<int64_t>::max();

  int max_loops = 0;  // Besides the run, so a "3-D" engine has 2.
  int64_t max_count = kNone;
  int64_t max_run_bytes = kNone;
  int64_t max_stride = kNone;

  // Of offsets, strides and runs, on both sides.
  int64_t alignment = 1;

  // Each side is rows within slices, as in OpenCL's rectangles: the innermost
  // stride is at least the run, and each other is a multiple of the next one in
  // and at least its count times as long.
  bool pitched = false;
};

// Nests that move the same bytes, each within `limits` and with no negative
// stride. The engine gets the longest loops that it can take, and the others
// are unrolled.
//
// Returns InvalidArgument for a negative size or a limit that nothing meets,
// Unimplemented if a nest is misaligned, which no cut can mend, and
// ResourceExhausted if the result would be more than `max_nests`.
absl::StatusOr<std::vector<CopyNest>> CutCopyNests(
    absl::Span<const CopyNest> nests, const TransferLimits& limits,
    int64_t max_nests = int64_t{1} << 20);

// Adds to the offsets, as for tensors that lie inside larger allocations.
void ShiftCopyNests(absl::Span<CopyNest> nests, int64_t from_bytes,
                    int64_t to_bytes);

// Calls `move` for each run, in the loops' order, until one fails.
absl::Status ForEachRun(
    const CopyNest& nest,
    absl::FunctionRef<absl::Status(int64_t from_offset, int64_t to_offset,
                                   int64_t byte_count)>
        move);

}  // namespace strake

#endif  // STRAKE_TENSOR_COPY_NEST_H_
