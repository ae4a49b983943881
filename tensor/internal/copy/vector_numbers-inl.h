// Vectors of f32, from each type that is not wide, with the same bits as
// number.h. A block is two groups of two vectors, and each group has its own
// address.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#endif

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;
using ShortTag = hn::ScalableTag<int16_t>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
using Shorts = hn::Vec<ShortTag>;
inline constexpr FloatTag kFloats;
inline constexpr IntTag kInts;
inline constexpr ShortTag kShorts;

inline constexpr int kGroups = 2;
inline constexpr int64_t kGroupLength = 2 * kLanes<FloatTag>;
inline constexpr int64_t kBlockLength = kGroups * kGroupLength;
static_assert(kGroupLength <=
                  (HWY_TARGET == HWY_AVX3 ? kLongLineLength : kMinLineLength) &&
              kBlockLength <= kMaxBlockLength);

template <class V>
struct Group {
  V first;
  V second;
};

using NumberBlock = Group<Floats>[kGroups];

// How elements lie in memory. Four-bit ones may have a byte each.
struct Form {
  constexpr Form(DType dtype, int bits) : dtype(dtype), bits(bits) {}
  constexpr explicit Form(DType dtype) : Form(dtype, BitWidth(dtype)) {}
  constexpr Form() : Form(DType::kF32) {}

  DType dtype;
  int bits;

  friend constexpr bool operator==(const Form&, const Form&) = default;
};

// The address of each group of a block.
template <typename T>
struct Places {
  T* first;
  int64_t stride;

  HWY_INLINE T* operator[](int group) const { return first + group * stride; }
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `g`.
#define STRAKE_FOR_EACH_GROUP(g) HWY_UNROLL(2) for (int g = 0; g < kGroups; ++g)
// NOLINTEND(bugprone-macro-parentheses)

// Highway's stand-in for missing f16 instructions differs at the edges.
inline constexpr bool kHasF16Instructions =
    HWY_TARGET != HWY_SSE2 && HWY_TARGET != HWY_EMU128;

// The integer that holds an element, as signed as the element.
template <DType kDType>
using Stored =
    std::conditional_t<IsSignedInteger(kDType),
                       hwy::SignedFromSize<(BitWidth(kDType) + 7) / 8>,
                       hwy::UnsignedFromSize<(BitWidth(kDType) + 7) / 8>>;

HWY_INLINE Ints Int(int32_t value) { return hn::Set(kInts, value); }
HWY_INLINE Shorts Short(int value) {
  return hn::Set(kShorts, static_cast<int16_t>(value));
}
HWY_INLINE Ints BitsOf(Floats v) { return hn::BitCast(kInts, v); }
HWY_INLINE Floats FloatsOf(Ints bits) { return hn::BitCast(kFloats, bits); }

HWY_INLINE Floats PowerOfTwo(int exponent) {
  return FloatsOf(Int((exponent + 127) << 23));
}

// Whether multiplying by 1 / divisor gives the same bits as dividing.
inline bool HasExactReciprocal(float divisor) {
  const uint32_t magnitude = std::bit_cast<uint32_t>(divisor) << 1;
  const uint32_t exponent = magnitude >> 24;
  return magnitude == exponent << 24 && exponent >= 1 && exponent <= 253;
}

// Whether it is an 8-bit float whose special codes DecodeAsF16() gets right.
constexpr bool DecodesAsF16(DType dtype) {
  const auto format = dtype_internal::TraitsOf(dtype).format;
  return kHasF16Instructions && IsFloat(dtype) && BitWidth(dtype) == 8 &&
         (format.has_infinity() ? format.exponent_bits == 5
                                : format.has_nan() && format.exponent_bits < 5);
}

// A float type whose exponent is narrower than that of f32.
template <DType kDType>
struct SmallFloat {
  static constexpr auto kFormat = dtype_internal::TraitsOf(kDType).format;
  static_assert(IsFloat(kDType) && kFormat.exponent_bits <= 5);
  static constexpr int kSignBit = kFormat.width() - 1;
  static constexpr int kFractionBits = kFormat.fraction_bits;
  static constexpr int32_t kLargest = kFormat.largest_code();
  static constexpr int32_t kMagnitudeMask = (1 << kSignBit) - 1;
  static constexpr int kShift = 23 - kFractionBits;
  static constexpr int32_t kRebias = 127 - kFormat.bias();
  static constexpr int kSpareBits = std::max(7 - kFractionBits, 0);
  static constexpr int32_t kExcess = (kRebias + 1 + kShift)
                                     << (kFractionBits + kSpareBits);

  static HWY_INLINE Floats Decode(Ints bits) {
    const Ints magnitude = hn::And(bits, Int(kMagnitudeMask));
    const Ints normal =
        hn::Add(hn::ShiftLeft<kShift>(magnitude), Int(kRebias << 23));
    const Ints subnormal =
        BitsOf(hn::Mul(hn::ConvertTo(kFloats, magnitude),
                       PowerOfTwo(1 - kFormat.bias() - kFractionBits)));
    const Ints finite = hn::IfThenElse(
        hn::Lt(magnitude, Int(1 << kFractionBits)), subnormal, normal);
    const Ints special =
        hn::IfThenElseZero(hn::Gt(magnitude, Int(kLargest)), Int(0x7F800000));
    const Ints sign = hn::ShiftLeft<31 - kSignBit>(hn::Xor(bits, magnitude));
    return FloatsOf(hn::Or3(finite, special, sign));
  }

  // An 8-bit float is an f16 with another bias, once its fraction is in place.
  static HWY_INLINE Group<Floats> DecodeAsF16(const std::byte* from) {
    Shorts bits = hn::ShiftLeft<10 - kFractionBits>(hn::PromoteTo(
        kShorts, LoadVector(hn::Rebind<int8_t, ShortTag>(), from)));
    if constexpr (!kFormat.has_infinity()) {
      const Shorts magnitude = Short(kMagnitudeMask << (10 - kFractionBits));
      const auto is_nan = hn::Eq(hn::And(bits, magnitude), magnitude);
      bits = hn::Or(hn::And(bits, hn::Or(magnitude, Short(0x8000))),
                    hn::IfThenElseZero(is_nan, Short(0x7C00)));
    }
    const hn::Half<ShortTag> half;
    const hn::Rebind<hwy::float16_t, FloatTag> f16;
    const Floats rebias = PowerOfTwo(15 - kFormat.bias());
    return {hn::Mul(hn::PromoteTo(kFloats,
                                  hn::BitCast(f16, hn::LowerHalf(half, bits))),
                    rebias),
            hn::Mul(hn::PromoteTo(kFloats,
                                  hn::BitCast(f16, hn::UpperHalf(half, bits))),
                    rebias)};
  }

  // The code of a magnitude below 2^100, shifted left by kSpareBits, plus
  // kExcess. The sum has the last place of the result, so it rounds for us, and
  // leaves the significand in its low half and the exponent in its high one.
  static HWY_INLINE Ints EncodeInExcess(Ints magnitude) {
    const Ints power =
        hn::And(hn::Max(magnitude, Int((kRebias + 1) << 23)), Int(0x7F800000));
    const Floats sum =
        hn::MulAdd(FloatsOf(power), PowerOfTwo(kShift), FloatsOf(magnitude));
    const Ints weights =
        Int((1 << kSpareBits) + (1 << (16 + kFractionBits + kSpareBits - 7)));
    return hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, sum),
                                   hn::BitCast(kShorts, weights));
  }

  // The code without its sign.
  static HWY_INLINE Ints EncodeMagnitude(Floats v) {
    constexpr int32_t kLimit =
        (kFormat.overflow_code() << kShift) + (kRebias << 23);
    const Ints code = hn::ShiftRight<kSpareBits>(
        hn::Sub(EncodeInExcess(hn::Min(BitsOf(hn::Abs(v)), Int(kLimit))),
                Int(kExcess)));
    return hn::IfThenElse(hn::RebindMask(kInts, hn::IsNaN(v)),
                          Int(kMagnitudeMask), code);
  }
};

// An exponent of f32 alone. Its lowest code is the subnormal 2^-127.
struct PowerOfTwoFloat {
  static constexpr int32_t kHalf = 1 << 22;
  static constexpr int32_t kNaN = 0xFF;

  static HWY_INLINE Floats Decode(Ints code) {
    const auto is_edge = hn::Or(hn::Eq(code, Int(0)), hn::Eq(code, Int(kNaN)));
    return FloatsOf(hn::Or(hn::ShiftLeft<23>(code),
                           hn::IfThenElseZero(is_edge, Int(kHalf))));
  }

  static HWY_INLINE Ints Encode(Floats v) {
    const Ints size = hn::Min(BitsOf(hn::Abs(v)), Int((kNaN - 1) << 23));
    const Ints code =
        hn::IfThenZeroElse(hn::Lt(size, Int(kHalf + kHalf / 2)),
                           hn::ShiftRight<23>(hn::Add(size, Int(kHalf))));
    return hn::IfThenElse(hn::RebindMask(kInts, hn::IsNaN(v)), Int(kNaN), code);
  }
};

template <DType kFrom, int kBits>
HWY_INLINE Floats LoadFloats(const std::byte* from) {
  if constexpr (kFrom == DType::kF32) {
    return LoadVector(kFloats, from);
  } else if constexpr (kFrom == DType::kS32) {
    return hn::ConvertTo(kFloats, LoadVector(kInts, from));
  } else if constexpr (kFrom == DType::kF16 && kHasF16Instructions) {
    return hn::PromoteTo(
        kFloats, LoadVector(hn::Rebind<hwy::float16_t, FloatTag>(), from));
  } else if constexpr (kBits == 4) {
    const hn::Rebind<
        std::conditional_t<IsSignedInteger(kFrom), int32_t, uint32_t>, IntTag>
        d;
    // Each lane gets the word that holds its element, and shifts it to the top.
    static constexpr hn::TFromD<decltype(d)> kToTop[] = {
        28, 24, 20, 16, 12, 8, 4, 0, 28, 24, 20, 16, 12, 8, 4, 0};
    hn::TFromD<decltype(d)> words[2] = {};
    std::memcpy(words, from, kLanes<IntTag> / 2);
    auto all = hn::Set(d, words[0]);
    if constexpr (kLanes < IntTag >> 8) {
      all = hn::IfThenElse(hn::FirstN(d, 8), all, hn::Set(d, words[1]));
    }
    const Ints bits = hn::BitCast(
        kInts, hn::ShiftRight<28>(hn::Shl(all, hn::LoadU(d, kToTop))));
    if constexpr (IsInteger(kFrom)) {
      return hn::ConvertTo(kFloats, bits);
    } else {
      return SmallFloat<kFrom>::Decode(bits);
    }
  } else {
    const Ints bits = hn::PromoteTo(
        kInts, LoadVector(hn::Rebind<Stored<kFrom>, IntTag>(), from));
    if constexpr (kFrom == DType::kBool) {
      return hn::ConvertTo(kFloats, hn::Min(bits, Int(1)));
    } else if constexpr (IsInteger(kFrom)) {
      return hn::ConvertTo(kFloats, bits);
    } else if constexpr (kFrom == DType::kBF16) {
      return FloatsOf(hn::ShiftLeft<16>(bits));
    } else if constexpr (kFrom == DType::kF8E8M0) {
      return PowerOfTwoFloat::Decode(bits);
    } else {
      return SmallFloat<kFrom>::Decode(bits);
    }
  }
}

template <Form kFrom>
HWY_INLINE Group<Floats> LoadGroup(const std::byte* from) {
  if constexpr (DecodesAsF16(kFrom.dtype)) {
    return SmallFloat<kFrom.dtype>::DecodeAsF16(from);
  } else {
    constexpr int64_t kSecond = kLanes<FloatTag> * kFrom.bits / 8;
    return {LoadFloats<kFrom.dtype, kFrom.bits>(from),
            LoadFloats<kFrom.dtype, kFrom.bits>(from + kSecond)};
  }
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
