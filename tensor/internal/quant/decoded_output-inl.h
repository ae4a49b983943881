// Narrows and stores decoded values. Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_QUANT_DECODED_OUTPUT_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_QUANT_DECODED_OUTPUT_INL_H_
#undef STRAKE_TENSOR_INTERNAL_QUANT_DECODED_OUTPUT_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_QUANT_DECODED_OUTPUT_INL_H_
#endif

#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {

static_assert(kWidth <= kStep, "the decoders take a step as whole vectors");

// Writes whole vectors, one after another.
class Output {
 public:
  HWY_INLINE Output(const Job& job, std::byte* to)
      : next_(to),
        alignment_(job.streams ? reinterpret_cast<uintptr_t>(to) % kWidth : 1) {
  }

  template <class V>
  HWY_INLINE void Append(V vector) {
    const Bytes bytes = hn::BitCast(kBytes, vector);
    if (alignment_ == 0) {
      StoreVector<true>(bytes, next_);
    } else if (kWidth == 32 && alignment_ == 16) {
      const hn::Half<ByteTag> half;
      StoreVector<true>(hn::LowerHalf(half, bytes), next_);
      StoreVector<true>(hn::UpperHalf(half, bytes), next_ + 16);
    } else {
      StoreVector(bytes, next_);
    }
    next_ += kWidth;
  }

 private:
  std::byte* next_;
  uintptr_t alignment_;
};

// Two vectors of f32 as one of a 16-bit float.
template <DType kTo>
HWY_INLINE Bytes Narrow(Floats first, Floats second) {
  if constexpr (kTo == DType::kF16) {
    const hn::Rebind<hwy::float16_t, FloatTag> f16;
    const hn::Half<ByteTag> half;
    return hn::Combine(kBytes, hn::BitCast(half, hn::DemoteTo(f16, second)),
                       hn::BitCast(half, hn::DemoteTo(f16, first)));
  } else {
    const auto round = [](Floats v) HWY_ATTR {
      const auto bits = hn::BitCast(kInts, v);
      const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kInts, 1));
      // All ones is a NaN.
      return hn::ShiftRight<16>(
          hn::Or(hn::Add(hn::Add(bits, hn::Set(kInts, 0x7FFF)), odd),
                 hn::BitCast(kInts, hn::VecFromMask(kFloats, hn::IsNaN(v)))));
    };
    return hn::BitCast(
        kBytes, hn::OrderedDemote2To(hn::Repartition<int16_t, FloatTag>(),
                                     round(first), round(second)));
  }
}

// Two vectors of f32, as values of type kTo.
template <DType kTo>
HWY_INLINE void AppendPair(Floats first, Floats second, Output& output) {
  if constexpr (kTo == DType::kF32) {
    output.Append(first);
    output.Append(second);
  } else {
    output.Append(Narrow<kTo>(first, second));
  }
}

}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_DECODED_OUTPUT_INL_H_
