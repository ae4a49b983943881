// Chooses the Highway targets that all of Strake's SIMD code is built for.
// Include it before any Highway header.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_SIMD_TARGETS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_SIMD_TARGETS_H_

#include <cstddef>
#include <cstdint>

#include "hwy/base.h"

// One target for each vector width. The others would add build time and code
// but little speed, and the kernels keep arrays of vectors, which rules out
// those of unknown size. AVX-512 is only for the sources in which it was
// measured to win, which ask for it. Before 1.4, Highway asks for AVX-512 by a
// name that clang 22 has dropped.
#if defined(STRAKE_SIMD_WITH_AVX512) && \
    (HWY_COMPILER_CLANG < 2200 || HWY_MAJOR > 1 || HWY_MINOR >= 4)
#define STRAKE_SIMD_WIDEST HWY_AVX3
#else
#define STRAKE_SIMD_WIDEST 0
#endif
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS                                           \
  (~(STRAKE_SIMD_WIDEST | HWY_AVX2 | HWY_SSE2 | HWY_NEON_WITHOUT_AES | \
     HWY_EMU128))

// AVX-512 kernels only add to those of AVX2, which no flag may thus leave out.
#undef HWY_BASELINE_TARGETS
#define HWY_BASELINE_TARGETS                                     \
  (HWY_BASELINE_SCALAR | HWY_BASELINE_NEON | HWY_BASELINE_SSE2 | \
   HWY_BASELINE_AVX2)

// Other processors need the emulated vectors: one lane is too few.
#undef HWY_BROKEN_EMU128
#define HWY_BROKEN_EMU128 0

#include "hwy/targets.h"

namespace strake {

// The best entry up to `target` in a table that HWY_EXPORT made. Unlike
// Highway's own dispatch this involves no global choice, so each plan can have
// its own. It is static because sources differ in their targets.
template <typename Function, size_t kSize>
static Function ForTarget(const Function (&table)[kSize], int64_t target) {
  if constexpr (kSize == 1) {
    return table[0];
  } else {
    hwy::ChosenTarget chosen;
    chosen.Update(-target);  // Lesser targets have the higher bits.
    return table[chosen.GetIndex()];
  }
}

}  // namespace strake

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SIMD_TARGETS_H_
