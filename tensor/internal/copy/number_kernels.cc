// Compiles the kernels that convert numbers, for each SIMD target, and chooses
// among them for each job.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#define STRAKE_SIMD_WITH_AVX512
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/copy/number_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/copy/narrowing_kernels-inl.h"
#include "strake/tensor/internal/copy/sweeper-inl.h"
#include "strake/tensor/internal/copy/table_kernels-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"
#include "strake/tensor/internal/copy/wide_kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {
namespace {

// Streams the whole cache lines of the destination, if there are enough.
bool TryStreaming(const Lines& job, const std::byte* from, std::byte* to) {
  const int64_t bytes = job.cast.to_bits / 8;
  const int64_t head_bytes = -BytesPastLine(to) & (kLineBytes - 1);
  if (bytes == 0 || head_bytes % bytes != 0 ||
      (job.lines.count > 1 && job.lines.to_stride % kLineBytes != 0)) {
    return false;
  }
  const int64_t head = head_bytes / bytes;
  const int64_t end = head + (job.length - head) / kLineBytes * kLineBytes;
  const bool has_ends = head != 0 || end != job.length;
  if ((has_ends && job.length * bytes < kStreamedRunBytes) ||
      head * BitWidth(job.cast.from) % 8 != 0) {
    return false;
  }
  if (head != 0) ConvertRange(job, from, to, 0, std::max(head, kGroupLength));
  ConvertRange(job, from, to, head, end, /*streams=*/true);
  if (end != job.length) ConvertRange(job, from, to, end, job.length);
  return true;
}

void Convert(const Lines& job, const std::byte* from, std::byte* to) {
  if (job.planes.count == 1 &&
      (TryLookUp(job, from, to) || TryWidening(job, from, to) ||
       TrySummingHalves(job, from, to) ||
       (job.hints.stream && TryStreaming(job, from, to)))) {
    return;
  }
  ConvertRange(job, from, to, 0, job.length);
}

void AddKernels(Kernels& kernels) {
  if (kGroupLength <= kMinLineLength) kernels.convert = Convert;
  kernels.convert_long = Convert;
  AddNarrowingKernels(kernels);
  kernels.find_wide_cast = FindWideCast;
}

}  // namespace
}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::copy_internal {

HWY_EXPORT(AddKernels);

void AddNumberKernels(int64_t target, Kernels& kernels) {
  ForTarget(HWY_DISPATCH_TABLE(AddKernels), target)(kernels);
}

}  // namespace strake::copy_internal
#endif  // HWY_ONCE
