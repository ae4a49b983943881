// The vectors that the kernels share. Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_IMAGE_VECTORS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_IMAGE_VECTORS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_IMAGE_VECTORS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_IMAGE_VECTORS_INL_H_
#endif

#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
#include "hwy/cache_control.h"
// clang-format on
#include "strake/tensor/internal/image/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace strake::image_internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using ByteTag = hn::ScalableTag<uint8_t>;
using PairTag = hn::ScalableTag<uint16_t>;
using ValueTag = hn::ScalableTag<int16_t>;
using Values = hn::Vec<ValueTag>;

inline constexpr int64_t kVectorBytes = HWY_MAX_BYTES;
inline constexpr int64_t kValues = kVectorBytes / 2;
static_assert(kVectorBytes <= kOverhang);

// The place need not be in any plane.
HWY_INLINE void Prefetch(const uint8_t* from, int64_t ahead) {
  hwy::Prefetch(reinterpret_cast<const uint8_t*>(
      reinterpret_cast<uintptr_t>(from) + ahead));
}

}  // namespace strake::image_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_VECTORS_INL_H_
