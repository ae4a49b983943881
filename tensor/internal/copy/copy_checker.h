// Compares the copy engine with a scalar reference.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_COPY_CHECKER_H_
#define STRAKE_TENSOR_INTERNAL_COPY_COPY_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {

// What CopyPlan promises, one element at a time.
void ReferenceCopy(const Layout& from, const Layout& to,
                   const CopyOptions& options,
                   std::span<const std::byte> source,
                   std::span<std::byte> destination);

// Bytes between two pages that fault when touched.
class GuardedBytes {
 public:
  // Where the bytes lie: against the first page or against the second.
  enum class End : uint8_t { kFront, kBack };

  // The bytes are zero, and take memory only once they are touched.
  GuardedBytes(int64_t size, End end);
  GuardedBytes(const GuardedBytes&) = delete;
  GuardedBytes& operator=(const GuardedBytes&) = delete;
  ~GuardedBytes();

  // Empty if the system has no room.
  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

struct CopyCheck {
  Layout from;
  Layout to;
  CopyOptions options;
  // The source's bytes, repeated as often as needed. If empty: random bits
  // mixed with small numbers, ties and the edges of each type; or, for half of
  // the seeds, small numbers with about one of those among them.
  std::span<const std::byte> source;
  uint64_t seed = 0;
  ParallelFor* parallel_for = nullptr;
};

// Runs the copy on every SIMD target: with the spans against their first guard
// pages, against their second, at an arbitrary byte, and at a whole element
// past a cache line. Returns the first difference from the reference in the
// destination's span, NaN payloads aside.
absl::Status CheckCopy(const CopyCheck& check);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_COPY_CHECKER_H_
