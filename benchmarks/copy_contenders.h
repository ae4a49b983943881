// The ways to copy that the copy benchmark times.

#ifndef STRAKE_BENCHMARKS_COPY_CONTENDERS_H_
#define STRAKE_BENCHMARKS_COPY_CONTENDERS_H_

#include <cstddef>
#include <functional>
#include <span>

#include "absl/status/statusor.h"
#include "strake/benchmarks/copy_cases.h"

namespace strake {

struct CopyJob {
  const CopyCase& what;
  // Each covers its layout, and at least half of the case's traffic.
  std::span<std::byte> from;
  std::span<std::byte> to;
  int threads;
};

// Does the copy once. It owns its threads, which end with it, so that none
// spins while another contender is timed.
using CopyRunner = std::function<void()>;

// Each returns Unimplemented, with the reason, for a case that it cannot do.
// Whatever can be prepared is, except by the two that plan on every call.
absl::StatusOr<CopyRunner> PrepareStrake(const CopyJob& job);
absl::StatusOr<CopyRunner> PrepareStrakeWithPlanning(const CopyJob& job);
absl::StatusOr<CopyRunner> PrepareStrakeTensor(const CopyJob& job);
absl::StatusOr<CopyRunner> PrepareOneDnn(const CopyJob& job);
absl::StatusOr<CopyRunner> PrepareOneDnnWithPlanning(const CopyJob& job);
absl::StatusOr<CopyRunner> PrepareEigen(const CopyJob& job);
absl::StatusOr<CopyRunner> PrepareOpenCv(const CopyJob& job);
absl::StatusOr<CopyRunner> PrepareLibyuv(const CopyJob& job);

// Nested loops that write the destination in order.
absl::StatusOr<CopyRunner> PrepareNaive(const CopyJob& job);

// Reads and writes as many bytes in all, without reordering.
absl::StatusOr<CopyRunner> PrepareMemcpy(const CopyJob& job);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_COPY_CONTENDERS_H_
