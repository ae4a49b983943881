// Chooses the Highway targets that all of Strake's SIMD code is built for.
// Include it before any Highway header.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_SIMD_TARGETS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_SIMD_TARGETS_H_

#include <cstddef>
#include <cstdint>

// One target for each vector width. The others would add build time and code
// but little speed, and the kernels keep arrays of vectors, which rules out
// those of unknown size.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX2 | HWY_SSE2 | HWY_NEON_WITHOUT_AES | HWY_EMU128))

// Other processors need the emulated vectors: one lane is too few.
#undef HWY_BROKEN_EMU128
#define HWY_BROKEN_EMU128 0

#include "hwy/targets.h"

namespace strake {

// The entry for `target` in a table that HWY_EXPORT made. Unlike Highway's own
// dispatch this involves no global choice, so each plan can have its own.
template <typename Function, size_t kSize>
Function ForTarget(const Function (&table)[kSize], int64_t target) {
  if constexpr (kSize == 1) {
    return table[0];
  } else {
    hwy::ChosenTarget chosen;
    chosen.Update(target);
    return table[chosen.GetIndex()];
  }
}

}  // namespace strake

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SIMD_TARGETS_H_
