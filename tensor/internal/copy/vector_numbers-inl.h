// Vectors of f32 to and from the other types, with the same bits as number.h.
// Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#endif

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
inline constexpr FloatTag kFloats;
inline constexpr IntTag kInts;

// Highway's stand-in for missing f16 instructions differs at the edges.
inline constexpr bool kHasF16Instructions =
    HWY_TARGET != HWY_SSE2 && HWY_TARGET != HWY_EMU128;

template <DType kDType>
inline constexpr int64_t kStoredBytes = (BitWidth(kDType) + 7) / 8;

// The integer that holds an element, as signed as the element.
template <DType kDType>
using Stored = std::conditional_t<IsSignedInteger(kDType),
                                  hwy::SignedFromSize<kStoredBytes<kDType>>,
                                  hwy::UnsignedFromSize<kStoredBytes<kDType>>>;

HWY_INLINE Ints Int(int32_t value) { return hn::Set(kInts, value); }
HWY_INLINE Ints BitsOf(Floats v) { return hn::BitCast(kInts, v); }
HWY_INLINE Floats FloatsOf(Ints bits) { return hn::BitCast(kFloats, bits); }

HWY_INLINE Floats PowerOfTwo(int exponent) {
  return FloatsOf(Int((exponent + 127) << 23));
}

// For f16 and the 8-bit floats.
template <DType kDType>
struct SmallFloat {
  static constexpr bool kIsF16 = kDType == DType::kF16;
  static constexpr bool kIsE4M3 = kDType == DType::kF8E4M3FN;
  static constexpr int kSignBit = BitWidth(kDType) - 1;
  static constexpr int kFractionBits = kIsF16 ? 10 : (kIsE4M3 ? 3 : 2);
  static constexpr int kBias = kIsE4M3 ? 7 : 15;
  static constexpr int32_t kLargest = kIsF16 ? 0x7BFF : (kIsE4M3 ? 0x7E : 0x7B);
  static constexpr int32_t kOverflow = kIsF16 ? kLargest + 1 : kLargest;
  static constexpr int32_t kMagnitudeMask = (1 << kSignBit) - 1;
  static constexpr int kShift = 23 - kFractionBits;
  static constexpr int32_t kRebias = (127 - kBias) << 23;
  static constexpr int kLeastExponent = 1 - kBias - kFractionBits;

  static HWY_INLINE Floats Decode(Ints bits) {
    const Ints magnitude = hn::And(bits, Int(kMagnitudeMask));
    const Ints normal = hn::Add(hn::ShiftLeft<kShift>(magnitude), Int(kRebias));
    const Ints subnormal = BitsOf(
        hn::Mul(hn::ConvertTo(kFloats, magnitude), PowerOfTwo(kLeastExponent)));
    const Ints finite = hn::IfThenElse(
        hn::Lt(magnitude, Int(1 << kFractionBits)), subnormal, normal);
    const Ints special =
        hn::IfThenElseZero(hn::Gt(magnitude, Int(kLargest)), Int(0x7F800000));
    const Ints sign = hn::ShiftLeft<31 - kSignBit>(hn::Xor(bits, magnitude));
    return FloatsOf(hn::Or3(finite, special, sign));
  }

  static HWY_INLINE Ints Encode(Floats v) {
    const Ints magnitude = BitsOf(hn::Abs(v));
    const Ints odd = hn::And(hn::ShiftRight<kShift>(magnitude), Int(1));
    const Ints normal = hn::ShiftRight<kShift>(hn::Add(
        hn::Add(magnitude, Int((1 << (kShift - 1)) - 1 - kRebias)), odd));
    // The last place of this sum is the least subnormal, so it rounds for us.
    const Floats anchor = PowerOfTwo(kLeastExponent + 23);
    const Ints subnormal =
        hn::Sub(BitsOf(hn::Add(hn::Abs(v), anchor)), BitsOf(anchor));
    const Ints number =
        hn::IfThenElse(hn::Lt(magnitude, Int(kRebias + (1 << 23))), subnormal,
                       hn::Min(normal, Int(kOverflow)));
    const Ints sign =
        hn::And(hn::ShiftRight<31 - kSignBit>(BitsOf(v)), Int(1 << kSignBit));
    return hn::Or(sign, hn::IfThenElse(hn::Gt(magnitude, Int(0x7F800000)),
                                       Int(kMagnitudeMask), number));
  }
};

// Takes f32, s32, and the types of 8 and 16 bits.
template <DType kFrom>
HWY_INLINE Floats LoadFloats(const std::byte* from) {
  if constexpr (kFrom == DType::kF32) {
    return LoadVector(kFloats, from);
  } else if constexpr (kFrom == DType::kS32) {
    return hn::ConvertTo(kFloats, LoadVector(kInts, from));
  } else if constexpr (kFrom == DType::kF16 && kHasF16Instructions) {
    return hn::PromoteTo(
        kFloats, LoadVector(hn::Rebind<hwy::float16_t, FloatTag>(), from));
  } else {
    const Ints bits = hn::PromoteTo(
        kInts, LoadVector(hn::Rebind<Stored<kFrom>, IntTag>(), from));
    if constexpr (kFrom == DType::kBool) {
      return hn::ConvertTo(kFloats, hn::Min(bits, Int(1)));
    } else if constexpr (IsInteger(kFrom)) {
      return hn::ConvertTo(kFloats, bits);
    } else if constexpr (kFrom == DType::kBF16) {
      return FloatsOf(hn::ShiftLeft<16>(bits));
    } else {
      return SmallFloat<kFrom>::Decode(bits);
    }
  }
}

// saturate(round(v) + zero_point), for integers of up to 16 bits.
template <DType kTo>
HWY_INLINE Ints RoundAndSaturate(Floats v, Ints zero_point) {
  constexpr int32_t kLeast =
      IsSignedInteger(kTo) ? -(1 << (BitWidth(kTo) - 1)) : 0;
  constexpr int32_t kGreatest = kLeast + (1 << BitWidth(kTo)) - 1;
  const Floats low = hn::ConvertTo(kFloats, hn::Sub(Int(kLeast), zero_point));
  const Floats high =
      hn::ConvertTo(kFloats, hn::Sub(Int(kGreatest), zero_point));
  // The last place of this sum is 1, so it leaves an integer in its low bits.
  const Floats anchor = hn::Set(kFloats, 0x1.8p23f);
  const Floats sum = hn::Add(hn::Min(hn::Max(v, low), high), anchor);
  return hn::IfThenElseZero(
      hn::RebindMask(kInts, hn::Eq(v, v)),
      hn::Add(BitsOf(sum), hn::Sub(zero_point, BitsOf(anchor))));
}

// Whether FromFloats() gives one element in each 32-bit lane, to be narrowed.
template <DType kTo>
inline constexpr bool kIsNarrowedAsInteger =
    BitWidth(kTo) < 32 && !(kTo == DType::kF16 && kHasF16Instructions);

// The integer that such a lane fits.
template <DType kTo>
using Narrowed = std::conditional_t<kTo == DType::kBF16, int16_t, Stored<kTo>>;

// Gives f32, s32 or any narrower type. Only the narrower integers take a zero
// point.
template <DType kTo>
HWY_INLINE auto FromFloats(Floats v, [[maybe_unused]] Ints zero_point) {
  if constexpr (kTo == DType::kF32) {
    return v;
  } else if constexpr (kTo == DType::kS32) {
    return hn::NearestInt(hn::IfThenElseZero(hn::Eq(v, v), v));
  } else if constexpr (kTo == DType::kBool) {
    return hn::Min(BitsOf(hn::Abs(v)), Int(1));
  } else if constexpr (IsInteger(kTo)) {
    return RoundAndSaturate<kTo>(v, zero_point);
  } else if constexpr (kTo == DType::kBF16) {
    const Ints bits = BitsOf(v);
    const Ints odd = hn::And(hn::ShiftRight<16>(bits), Int(1));
    // All ones is a NaN.
    return hn::ShiftRight<16>(
        hn::Or(hn::Add(hn::Add(bits, Int(0x7FFF)), odd),
               BitsOf(hn::VecFromMask(kFloats, hn::IsNaN(v)))));
  } else if constexpr (kTo == DType::kF16 && kHasF16Instructions) {
    return hn::DemoteTo(hn::Rebind<hwy::float16_t, FloatTag>(), v);
  } else {
    return SmallFloat<kTo>::Encode(v);
  }
}

// Stores one result of FromFloats().
template <DType kTo, class V>
HWY_INLINE void StoreNarrowed(V v, std::byte* to) {
  if constexpr (kIsNarrowedAsInteger<kTo>) {
    StoreVector(hn::DemoteTo(hn::Rebind<Narrowed<kTo>, IntTag>(), v), to);
  } else {
    StoreVector(v, to);
  }
}

// Stores four, as whole vectors.
template <DType kTo, class V>
HWY_INLINE void StoreNarrowed(const V (&v)[4], std::byte* to, bool stream) {
  [[maybe_unused]] const hn::ScalableTag<Narrowed<kTo>> narrow;
  if constexpr (!kIsNarrowedAsInteger<kTo>) {
    StoreVectors(v, to, stream);
  } else if constexpr (BitWidth(kTo) == 16) {
    const hn::Vec<decltype(narrow)> pairs[] = {
        hn::OrderedDemote2To(narrow, v[0], v[1]),
        hn::OrderedDemote2To(narrow, v[2], v[3])};
    StoreVectors(pairs, to, stream);
  } else {
    const hn::ScalableTag<int16_t> shorts;
    const hn::Vec<decltype(narrow)> all[] = {
        hn::OrderedDemote2To(narrow, hn::OrderedDemote2To(shorts, v[0], v[1]),
                             hn::OrderedDemote2To(shorts, v[2], v[3]))};
    StoreVectors(all, to, stream);
  }
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
