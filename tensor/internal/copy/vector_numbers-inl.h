// A block of eight vectors of f32, to and from each type that is not wide, with
// the same bits as number.h. A block is four groups of two vectors, and each
// group has its own address.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
#endif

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

inline constexpr int kGroups = 4;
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

// The address of each group of a block.
template <typename T>
struct Places {
  T* first;
  int64_t stride;

  HWY_INLINE T* operator[](int group) const { return first + group * stride; }
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `g`.
#define STRAKE_FOR_EACH_GROUP(g) HWY_UNROLL(4) for (int g = 0; g < kGroups; ++g)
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

  // The code without its sign. A NaN overflows.
  static HWY_INLINE Ints EncodeMagnitude(Floats v) {
    constexpr int32_t kLimit =
        (kFormat.overflow_code() << kShift) + (kRebias << 23);
    const Ints magnitude = hn::Min(BitsOf(hn::Abs(v)), Int(kLimit));
    const Ints exponent =
        hn::Max(hn::ShiftRight<23>(magnitude), Int(kRebias + 1));
    // The anchor's last place is that of the result, so a sum with it rounds
    // for us. Its low bits already hold the result's exponent.
    const Ints anchor =
        hn::Add(hn::Mul(exponent, Int((1 << 23) + (1 << kFractionBits))),
                Int((kShift << 23) - ((kRebias + 1) << kFractionBits)));
    return hn::And(BitsOf(hn::Add(FloatsOf(magnitude), FloatsOf(anchor))),
                   Int(kMagnitudeMask));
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

template <DType kFrom, int kBits = BitWidth(kFrom)>
HWY_INLINE void LoadBlock(Places<const std::byte> from, NumberBlock& block) {
  constexpr int64_t kSecond = kLanes<FloatTag> * kBits / 8;
  STRAKE_FOR_EACH_GROUP(g) {
    if constexpr (DecodesAsF16(kFrom)) {
      block[g] = SmallFloat<kFrom>::DecodeAsF16(from[g]);
    } else {
      block[g] = {LoadFloats<kFrom, kBits>(from[g]),
                  LoadFloats<kFrom, kBits>(from[g] + kSecond)};
    }
  }
}

// What StoreBlock() needs besides the values.
struct BlockDestination {
  Places<std::byte> places;
  bool streams;
  bool packs_nibbles;
  bool fits_bf16;  // No value needs rounding to become one.
};

template <class V>
HWY_INLINE void StoreGroups(const V (&groups)[kGroups],
                            const BlockDestination& to) {
  if (HWY_UNLIKELY(to.streams)) {
    STRAKE_FOR_EACH_GROUP(g) StoreVector<true>(groups[g], to.places[g]);
  } else {
    STRAKE_FOR_EACH_GROUP(g) StoreVector(groups[g], to.places[g]);
  }
}

template <class V>
HWY_INLINE void StoreGroups(const Group<V> (&groups)[kGroups],
                            const BlockDestination& to) {
  constexpr int64_t kSecond = hn::DFromV<V>().MaxBytes();
  if (HWY_UNLIKELY(to.streams)) {
    STRAKE_FOR_EACH_GROUP(g) {
      StoreVector<true>(groups[g].first, to.places[g]);
      StoreVector<true>(groups[g].second, to.places[g] + kSecond);
    }
  } else {
    STRAKE_FOR_EACH_GROUP(g) {
      StoreVector(groups[g].first, to.places[g]);
      StoreVector(groups[g].second, to.places[g] + kSecond);
    }
  }
}

// Wide vectors narrow within each piece. One InOrder() after two narrowings is
// cheaper than putting each right.
template <class D, class V>
HWY_INLINE hn::Vec<D> Narrow(D d, V first, V second) {
  if constexpr (kVectorBytes > kPieceBytes) {
    return hn::ReorderDemote2To(d, first, second);
  } else {
    return hn::OrderedDemote2To(d, first, second);
  }
}

// The bytes of two groups, each in order.
template <class V>
HWY_INLINE auto InOrder(V bytes) {
  Ints words = hn::BitCast(kInts, bytes);
  if constexpr (HWY_TARGET == HWY_AVX3) {
    static constexpr int32_t kPlaces[] = {0, 4, 8,  12, 1, 5, 9,  13,
                                          2, 6, 10, 14, 3, 7, 11, 15};
    words = hn::TableLookupLanes(words, hn::SetTableIndices(kInts, kPlaces));
  }
  const hn::Half<IntTag> half;
  const auto low = hn::LowerHalf(half, words);
  const auto high = hn::UpperHalf(half, words);
  using Result = Group<hn::Vec<decltype(half)>>;
  if constexpr (HWY_TARGET == HWY_AVX2) {
    return Result{hn::InterleaveLower(half, low, high),
                  hn::InterleaveUpper(half, low, high)};
  } else {
    return Result{low, high};
  }
}

// Each of the two vectors has two groups, from Narrow().
template <class V>
HWY_INLINE void StoreBytes(V first, V second, const BlockDestination& to) {
  const auto [a, b] = InOrder(first);
  const auto [c, d] = InOrder(second);
  const hn::Vec<hn::Half<IntTag>> groups[] = {a, b, c, d};
  StoreGroups(groups, to);
}

template <class V>
HWY_INLINE void StoreNibbles(V first, V second, const BlockDestination& to) {
  const auto join = [](V bytes) HWY_ATTR {
    const Shorts low = hn::And(hn::BitCast(kShorts, bytes), Short(0x0F0F));
    return hn::And(hn::Or(low, hn::ShiftRight<4>(low)), Short(0xFF));
  };
  Shorts all = hn::BitCast(
      kShorts, Narrow(hn::ScalableTag<uint8_t>(), join(first), join(second)));
  if constexpr (HWY_TARGET == HWY_AVX3) {
    static constexpr int16_t kPlaces[] = {
        0, 8,  16, 24, 1, 9,  17, 25, 2, 10, 18, 26, 3, 11, 19, 27,
        4, 12, 20, 28, 5, 13, 21, 29, 6, 14, 22, 30, 7, 15, 23, 31};
    all = hn::TableLookupLanes(all, hn::SetTableIndices(kShorts, kPlaces));
  }
  const hn::Half<ShortTag> half;
  auto low = hn::LowerHalf(half, all);
  auto high = hn::UpperHalf(half, all);
  if constexpr (HWY_TARGET == HWY_AVX2) {
    low = hn::InterleaveLower(half, hn::LowerHalf(half, all), high);
    high = hn::InterleaveUpper(half, hn::LowerHalf(half, all), high);
  }
  const hn::Half<decltype(half)> quarter;
  StoreVector(hn::LowerHalf(quarter, low), to.places[0]);
  StoreVector(hn::UpperHalf(quarter, low), to.places[1]);
  StoreVector(hn::LowerHalf(quarter, high), to.places[2]);
  StoreVector(hn::UpperHalf(quarter, high), to.places[3]);
}

HWY_INLINE bool HasNaN(const NumberBlock& block) {
  auto any = hn::IsEitherNaN(block[0].first, block[0].second);
  HWY_UNROLL(3)
  for (int g = 1; g < kGroups; ++g) {
    any = hn::Or(any, hn::IsEitherNaN(block[g].first, block[g].second));
  }
  return !hn::AllFalse(kFloats, any);
}

// To nearest even, for magnitudes below 2^22. Any other value, and NaN, gives a
// result that is right or has a magnitude of at least 2^22.
HWY_INLINE Ints RoundSmall(Floats v) {
#if HWY_TARGET == HWY_AVX2
  // NearestInt() would add two instructions to saturate.
  return Ints{_mm256_cvtps_epi32(v.raw)};
#elif HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvtps_epi32(v.raw)};
#else
  // The last place of the sum is 1, so it leaves an integer in its low bits.
  const Floats anchor = hn::Set(kFloats, 0x1.8p23f);
  return hn::Sub(BitsOf(hn::Add(v, anchor)), BitsOf(anchor));
#endif
}

// Whether any of these, narrowed from RoundSmall(), may be wrong.
HWY_INLINE bool AnyOverflowed(const Shorts (&v)[kGroups]) {
  auto any = hn::Eq(hn::Min(hn::Min(v[0], v[1]), hn::Min(v[2], v[3])),
                    Short(INT16_MIN));
  if constexpr (HWY_TARGET != HWY_AVX2 && HWY_TARGET != HWY_AVX3) {
    any = hn::Or(any, hn::Eq(hn::Max(hn::Max(v[0], v[1]), hn::Max(v[2], v[3])),
                             Short(INT16_MAX)));
  }
  return !hn::AllFalse(kShorts, any);
}

// round(v) + zero_point, or 0 for NaN, to be saturated to at most 16 bits.
HWY_INLINE Ints RoundAny(Floats v, Ints zero_point) {
  const Floats bounded = hn::Min(hn::Max(v, hn::Set(kFloats, -0x1p20f)),
                                 hn::Set(kFloats, 0x1p20f));
  return hn::IfThenElseZero(hn::RebindMask(kInts, hn::Eq(v, v)),
                            hn::Add(RoundSmall(bounded), zero_point));
}

// `zero_points` gives those of a group, and converts to false if all are 0.
template <class ZeroPoints>
HWY_INLINE Group<Ints> RoundAny(const NumberBlock& block, int g,
                                const ZeroPoints& zero_points) {
  Group<Ints> points = {hn::Zero(kInts), hn::Zero(kInts)};
  if (zero_points) points = zero_points[g];
  return {RoundAny(block[g].first, points.first),
          RoundAny(block[g].second, points.second)};
}

// For the integers of 4 and 8 bits. Clamping and NaN cost more than all the
// rest, so they are left until a result is far out of range.
template <class ZeroPoints>
HWY_INLINE void StoreSmallIntegers(const NumberBlock& block, DType dtype,
                                   const ZeroPoints& zero_points,
                                   const BlockDestination& to) {
  Shorts shorts[kGroups];
  STRAKE_FOR_EACH_GROUP(g) {
    shorts[g] = Narrow(kShorts, RoundSmall(block[g].first),
                       RoundSmall(block[g].second));
  }
  if (HWY_UNLIKELY(AnyOverflowed(shorts))) {
    STRAKE_FOR_EACH_GROUP(g) {
      const auto [first, second] = RoundAny(block, g, zero_points);
      shorts[g] = Narrow(kShorts, first, second);
    }
  } else if (zero_points) {
    STRAKE_FOR_EACH_GROUP(g) {
      const auto [first, second] = zero_points[g];
      shorts[g] = hn::SaturatedAdd(shorts[g], Narrow(kShorts, first, second));
    }
  }
  if (dtype == DType::kU8) {
    const hn::ScalableTag<uint8_t> d;
    return StoreBytes(Narrow(d, shorts[0], shorts[1]),
                      Narrow(d, shorts[2], shorts[3]), to);
  }
  const hn::ScalableTag<int8_t> d;
  auto first = Narrow(d, shorts[0], shorts[1]);
  auto second = Narrow(d, shorts[2], shorts[3]);
  if (dtype != DType::kS8) {
    const auto low = hn::Set(d, dtype == DType::kS4 ? -8 : 0);
    const auto high = hn::Add(low, hn::Set(d, 15));
    first = hn::Clamp(first, low, high);
    second = hn::Clamp(second, low, high);
    if (to.packs_nibbles) return StoreNibbles(first, second, to);
  }
  StoreBytes(first, second, to);
}

template <DType kTo>
HWY_INLINE void StoreSmallFloats(const NumberBlock& block,
                                 const BlockDestination& to) {
  using Format = SmallFloat<kTo>;
  Shorts codes[kGroups];
  Shorts signs[kGroups];
  STRAKE_FOR_EACH_GROUP(g) {
    auto [first, second] = block[g];
    if constexpr (!Format::kFormat.has_nan()) {
      first = hn::IfThenElse(hn::IsNaN(first), hn::Inf(kFloats), first);
      second = hn::IfThenElse(hn::IsNaN(second), hn::Inf(kFloats), second);
    }
    codes[g] = Narrow(kShorts, Format::EncodeMagnitude(first),
                      Format::EncodeMagnitude(second));
    signs[g] = Narrow(kShorts, BitsOf(first), BitsOf(second));
  }
  if (Format::kFormat.has_nan() && HWY_UNLIKELY(HasNaN(block))) {
    STRAKE_FOR_EACH_GROUP(g) {
      const auto nan = [](Floats v) HWY_ATTR {
        return hn::IfThenElseZero(hn::RebindMask(kInts, hn::IsNaN(v)),
                                  Int(Format::kMagnitudeMask));
      };
      codes[g] = hn::Or(
          codes[g], Narrow(kShorts, nan(block[g].first), nan(block[g].second)));
    }
  }
  if constexpr (BitWidth(kTo) == 4) {
    const hn::ScalableTag<int8_t> d;
    const auto bytes = [&](int g) HWY_ATTR {
      return hn::OrAnd(Narrow(d, codes[g], codes[g + 1]),
                       hn::BroadcastSignBit(Narrow(d, signs[g], signs[g + 1])),
                       hn::Set(d, 8));
    };
    if (to.packs_nibbles) return StoreNibbles(bytes(0), bytes(2), to);
    StoreBytes(bytes(0), bytes(2), to);
  } else if constexpr (BitWidth(kTo) == 8) {
    const hn::ScalableTag<int8_t> d;
    const auto bytes = [&](int g) HWY_ATTR {
      return hn::OrAnd(Narrow(d, codes[g], codes[g + 1]),
                       Narrow(d, signs[g], signs[g + 1]), hn::Set(d, -128));
    };
    StoreBytes(bytes(0), bytes(2), to);
  } else {
    static_assert(BitWidth(kTo) == 16 && kVectorBytes == kPieceBytes,
                  "Narrow() must keep the order");
    STRAKE_FOR_EACH_GROUP(g)
    codes[g] = hn::OrAnd(codes[g], signs[g], Short(0x8000));
    StoreGroups(codes, to);
  }
}

// To nearest even, unless it is a NaN: rounds half up, and then clears the last
// bit of what was a tie.
HWY_INLINE Shorts RoundToBf16(const Group<Floats>& group) {
  const hn::RebindToUnsigned<ShortTag> d;
  const auto rounded = [&](Floats v) HWY_ATTR {
    return hn::BitCast(d, hn::Add(BitsOf(v), Int(0x8000)));
  };
  const auto untie = [&](auto high, auto low) HWY_ATTR {
    return hn::AndNot(hn::SaturatedSub(hn::Set(d, 1), low), high);
  };
  const auto a = rounded(group.first);
  const auto b = rounded(group.second);
#if HWY_TARGET == HWY_AVX2
  // Sorts the halves within pieces, and crosses them only once.
  const hn::Repartition<uint64_t, ShortTag> words;
  const auto order =
      hn::Dup128VecFromValues(words, 0x0D0C090805040100, 0x0F0E0B0A07060302);
  const auto first = hn::TableLookupBytes(a, order);
  const auto second = hn::TableLookupBytes(b, order);
  const auto both =
      untie(hn::BitCast(d, hn::InterleaveUpper(words, first, second)),
            hn::BitCast(d, hn::InterleaveLower(words, first, second)));
  return hn::BitCast(
      kShorts, hn::Per4LaneBlockShuffle<3, 1, 2, 0>(hn::BitCast(words, both)));
#else
  return hn::BitCast(kShorts,
                     untie(hn::ConcatOdd(d, b, a), hn::ConcatEven(d, b, a)));
#endif
}

HWY_INLINE void StoreBf16(const NumberBlock& block,
                          const BlockDestination& to) {
  Shorts groups[kGroups];
  const auto high_halves = [](Floats first, Floats second) HWY_ATTR {
    return hn::ConcatOdd(kShorts, hn::BitCast(kShorts, second),
                         hn::BitCast(kShorts, first));
  };
  if (to.fits_bf16) {
    STRAKE_FOR_EACH_GROUP(g)
    groups[g] = high_halves(block[g].first, block[g].second);
    return StoreGroups(groups, to);
  }
  const bool has_nan = HasNaN(block);
  STRAKE_FOR_EACH_GROUP(g) {
    groups[g] = RoundToBf16(block[g]);
    if (HWY_LIKELY(!has_nan)) continue;
    // All ones is a NaN.
    const auto nan = [](Floats v) HWY_ATTR {
      return hn::VecFromMask(kFloats, hn::IsNaN(v));
    };
    groups[g] = hn::Or(groups[g],
                       high_halves(nan(block[g].first), nan(block[g].second)));
  }
  StoreGroups(groups, to);
}

template <DType kTo, class ZeroPoints>
HWY_INLINE void StoreBlock(const NumberBlock& block,
                           [[maybe_unused]] const ZeroPoints& zero_points,
                           const BlockDestination& to) {
  if constexpr (kTo == DType::kF32) {
    StoreGroups(block, to);
  } else if constexpr (kTo == DType::kS32) {
    const auto round = [](Floats v) HWY_ATTR {
      return hn::NearestInt(hn::IfThenElseZero(hn::Eq(v, v), v));
    };
    Group<Ints> groups[kGroups];
    STRAKE_FOR_EACH_GROUP(g)
    groups[g] = {round(block[g].first), round(block[g].second)};
    StoreGroups(groups, to);
  } else if constexpr (kTo == DType::kBool) {
    // Narrowing saturates, so what is not zero stays so.
    const hn::ScalableTag<uint8_t> d;
    const auto sizes = [&](int g) HWY_ATTR {
      return Narrow(kShorts, BitsOf(hn::Abs(block[g].first)),
                    BitsOf(hn::Abs(block[g].second)));
    };
    StoreBytes(hn::Min(Narrow(d, sizes(0), sizes(1)), hn::Set(d, 1)),
               hn::Min(Narrow(d, sizes(2), sizes(3)), hn::Set(d, 1)), to);
  } else if constexpr (kTo == DType::kF8E8M0) {
    const hn::ScalableTag<uint8_t> d;
    const auto codes = [&](int g) HWY_ATTR {
      return Narrow(kShorts, PowerOfTwoFloat::Encode(block[g].first),
                    PowerOfTwoFloat::Encode(block[g].second));
    };
    StoreBytes(Narrow(d, codes(0), codes(1)), Narrow(d, codes(2), codes(3)),
               to);
  } else if constexpr (IsInteger(kTo)) {
    static_assert(BitWidth(kTo) == 16);
    const hn::ScalableTag<Stored<kTo>> d;
    hn::Vec<decltype(d)> groups[kGroups];
    STRAKE_FOR_EACH_GROUP(g) {
      const auto [first, second] = RoundAny(block, g, zero_points);
      groups[g] = hn::OrderedDemote2To(d, first, second);
    }
    StoreGroups(groups, to);
  } else if constexpr (kTo == DType::kBF16) {
    StoreBf16(block, to);
  } else if constexpr (kTo == DType::kF16 && kHasF16Instructions) {
    const hn::Rebind<hwy::float16_t, FloatTag> d;
    Group<hn::Vec<decltype(d)>> groups[kGroups];
    STRAKE_FOR_EACH_GROUP(g) {
      groups[g] = {hn::DemoteTo(d, block[g].first),
                   hn::DemoteTo(d, block[g].second)};
    }
    StoreGroups(groups, to);
  } else {
    StoreSmallFloats<kTo>(block, to);
  }
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_VECTOR_NUMBERS_INL_H_
