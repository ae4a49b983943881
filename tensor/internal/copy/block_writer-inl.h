// Rounds a block of f32 to each type that is not wide, and stores it, with the
// same bits as number.h.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_BLOCK_WRITER_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_BLOCK_WRITER_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_BLOCK_WRITER_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_BLOCK_WRITER_INL_H_
#endif

#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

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

// The bytes of a block's groups, each in order, after two rounds of Narrow().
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

inline constexpr hn::RebindToUnsigned<ShortTag> kHalves;

// From the halves of f32 that were rounded half up, clears the last bit of what
// was a tie.
template <class V>
HWY_INLINE V Untie(V high, V low) {
  return hn::AndNot(hn::SaturatedSub(hn::Set(kHalves, 1), low), high);
}

// To nearest even, unless it is a NaN.
HWY_INLINE Shorts RoundToBf16(const Group<Floats>& group) {
  const auto rounded = [&](Floats v) HWY_ATTR {
    return hn::BitCast(kHalves, hn::Add(BitsOf(v), Int(0x8000)));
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
      Untie(hn::BitCast(kHalves, hn::InterleaveUpper(words, first, second)),
            hn::BitCast(kHalves, hn::InterleaveLower(words, first, second)));
  return hn::BitCast(
      kShorts, hn::Per4LaneBlockShuffle<3, 1, 2, 0>(hn::BitCast(words, both)));
#else
  return hn::BitCast(kShorts, Untie(hn::ConcatOdd(kHalves, b, a),
                                    hn::ConcatEven(kHalves, b, a)));
#endif
}

// Zero points for a block, where there are none.
struct NoZeroPoints {
  explicit operator bool() const { return false; }
  HWY_INLINE Group<Ints> operator[](int /*group*/) const {
    return {Int(0), Int(0)};
  }
};

struct BlockDestination {
  Places<std::byte> places;
  bool streams = false;
};

constexpr bool IsSmallInteger(DType dtype) {
  return IsInteger(dtype) && BitWidth(dtype) <= 8;
}

// kTo of s8 stands for every integer with a byte each, and s4 for u4 too.
constexpr Form WrittenAs(Form form) {
  if (!IsSmallInteger(form.dtype)) return form;
  return Form(form.bits == 4 ? DType::kS4 : DType::kS8);
}

// Whether NaN and huge values cost the type more than all the rest.
constexpr bool HasQuickWay(Form form) {
  return form.dtype == DType::kBF16 || IsSmallInteger(form.dtype) ||
         (IsFloat(form.dtype) && form.bits <= 8 &&
          form.dtype != DType::kF8E8M0);
}

// Store() is always right. StoreQuickly() may get NaN and huge values wrong,
// and only notes that it met one.
template <Form kTo>
class BlockWriter {
 public:
  // StoreQuickly() adds `zero_point`, as well as any that it is given.
  HWY_INLINE explicit BlockWriter(DType dtype, int32_t zero_point = 0) {
    const int top = BitWidth(dtype) == 4 ? 0xF : 0xFF;
    const int lift = IsSignedInteger(dtype) ? top / 2 + 1 : 0;
    top_ = hn::Set(kBytes, top);
    sign_ = hn::Set(kBytes, lift);
    lift_ = Short(lift + zero_point);
    is_plain_s8_ = zero_point == 0 && dtype == DType::kS8;
    is_plain_u8_ = zero_point == 0 && dtype == DType::kU8;
  }

  // Requires: the constructor's zero point is 0.
  template <class ZeroPoints>
  HWY_INLINE void Store(const NumberBlock& block, const ZeroPoints& zero_points,
                        const BlockDestination& to) const {
    if constexpr (kTo.bits <= 8) {
      StoreBytes(ExactBytes(block, zero_points), to);
    } else {
      StoreGroups(Exact(block, 0, zero_points), Exact(block, 1, zero_points),
                  to);
    }
  }

  template <class ZeroPoints>
  HWY_INLINE void StoreQuickly(const NumberBlock& block,
                               const ZeroPoints& zero_points,
                               const BlockDestination& to) {
    static_assert(HasQuickWay(kTo));
    if constexpr (kTo.dtype == DType::kBF16) {
      STRAKE_FOR_EACH_GROUP(g) NoteNaN(block[g]);
      StoreGroups(RoundToBf16(block[0]), RoundToBf16(block[1]), to);
    } else if constexpr (IsInteger(kTo.dtype)) {
      StoreBytes(QuickIntegers(block, zero_points), to);
    } else {
      StoreBytes(QuickFloats(block), to);
    }
  }

  // As StoreQuickly(), but each word of the result has one lane of each vector.
  // For the 16-bit floats.
  HWY_INLINE Ints MixQuickly(const Group<Floats>& group) {
    if constexpr (kTo.dtype == DType::kBF16) {
      NoteNaN(group);
      const auto halves = [](Ints v)
                              HWY_ATTR { return hn::BitCast(kHalves, v); };
      const Ints a = hn::Add(BitsOf(group.first), Int(0x8000));
      const Ints b = hn::Add(BitsOf(group.second), Int(0x8000));
      return hn::BitCast(
          kInts, Untie(hn::OddEven(halves(b), halves(hn::ShiftRight<16>(a))),
                       hn::OddEven(halves(hn::ShiftLeft<16>(b)), halves(a))));
    } else {
      const NumberBlock block = {group};
      const auto [first, second] = Exact(block, 0, NoZeroPoints());
      return hn::BitCast(kInts, hn::InterleaveWholeLower(
                                    kShorts, hn::ResizeBitCast(kShorts, first),
                                    hn::ResizeBitCast(kShorts, second)));
    }
  }

  // The same for the integers with a byte each.
  HWY_INLINE Ints MixQuickly(const NumberBlock& block) {
    const auto order = hn::Dup128VecFromValues(kInts, 0x0C080400, 0x0D090501,
                                               0x0E0A0602, 0x0F0B0703);
    return hn::TableLookupBytes(QuickIntegers(block, NoZeroPoints()), order);
  }

  // Whether a quick way may have been wrong since the last call. An infinity
  // always counts, unless the type is bf16.
  HWY_INLINE bool TakeDoubt() {
    const Ints extremes = extremes_;
    extremes_ = Int(0);
    if constexpr (IsInteger(kTo.dtype)) {
      return !hn::AllFalse(
          kShorts, hn::Eq(hn::BitCast(kShorts, extremes), Short(INT16_MIN)));
    } else if constexpr (kTo.dtype == DType::kBF16) {
      return !hn::AllFalse(kInts, hn::Lt(extremes, Int(0)));
    } else {
      return !hn::AllTrue(kInts, hn::Lt(extremes, BitsOf(PowerOfTwo(100))));
    }
  }

 private:
  using ByteTag = hn::ScalableTag<uint8_t>;
  using Bytes = hn::Vec<ByteTag>;
  static constexpr ByteTag kBytes{};
  static constexpr hn::ScalableTag<int8_t> kSignedBytes{};

  HWY_INLINE void NoteNaN(const Group<Floats>& group) {
    const auto nan = hn::IsEitherNaN(group.first, group.second);
    extremes_ = hn::Or(extremes_, BitsOf(hn::VecFromMask(kFloats, nan)));
  }

  HWY_INLINE Bytes Saturate(Shorts first, Shorts second) const {
    if constexpr (kTo.bits == 8) {
      if (HWY_LIKELY(is_plain_s8_))
        return hn::BitCast(kBytes, Narrow(kSignedBytes, first, second));
      if (is_plain_u8_) return Narrow(kBytes, first, second);
    }
    // As if the type were unsigned, and then it gets its sign back.
    const Bytes lifted = Narrow(kBytes, hn::SaturatedAdd(first, lift_),
                                hn::SaturatedAdd(second, lift_));
    return hn::Xor(hn::Min(lifted, top_), sign_);
  }

  static HWY_INLINE Bytes WithSigns(Bytes codes, const NumberBlock& block) {
    const auto narrow = [&](int g) HWY_ATTR {
      return Narrow(kShorts, BitsOf(block[g].first), BitsOf(block[g].second));
    };
    auto signs = Narrow(kSignedBytes, narrow(0), narrow(1));
    if constexpr (BitWidth(kTo.dtype) == 4) signs = hn::BroadcastSignBit(signs);
    return hn::OrAnd(codes, hn::BitCast(kBytes, signs),
                     hn::Set(kBytes, 1 << (BitWidth(kTo.dtype) - 1)));
  }

  template <class ZeroPoints>
  HWY_INLINE Bytes QuickIntegers(const NumberBlock& block,
                                 const ZeroPoints& zero_points) {
    Shorts shorts[kGroups];
    STRAKE_FOR_EACH_GROUP(g) {
      shorts[g] = Narrow(kShorts, RoundSmall(block[g].first),
                         RoundSmall(block[g].second));
    }
    Shorts least = hn::Min(shorts[0], shorts[1]);
    if constexpr (HWY_TARGET != HWY_AVX2 && HWY_TARGET != HWY_AVX3)
      least = hn::Min(least, hn::Not(hn::Max(shorts[0], shorts[1])));
    extremes_ =
        hn::BitCast(kInts, hn::Min(hn::BitCast(kShorts, extremes_), least));
    if (zero_points) {
      STRAKE_FOR_EACH_GROUP(g) {
        const auto [first, second] = zero_points[g];
        shorts[g] = hn::SaturatedAdd(shorts[g], Narrow(kShorts, first, second));
      }
    }
    return Saturate(shorts[0], shorts[1]);
  }

  HWY_INLINE Bytes QuickFloats(const NumberBlock& block) {
    using Format = SmallFloat<kTo.dtype>;
    Shorts codes[kGroups];
    STRAKE_FOR_EACH_GROUP(g) {
      const Ints first = BitsOf(hn::Abs(block[g].first));
      const Ints second = BitsOf(hn::Abs(block[g].second));
      extremes_ = hn::Max(extremes_, hn::Max(first, second));
      codes[g] = hn::ShiftRight<Format::kSpareBits>(
          hn::Sub(Narrow(kShorts, Format::EncodeInExcess(first),
                         Format::EncodeInExcess(second)),
                  Short(Format::kExcess)));
    }
    return WithSigns(hn::Min(Narrow(kBytes, codes[0], codes[1]),
                             hn::Set(kBytes, Format::kFormat.overflow_code())),
                     block);
  }

  // Of a type of up to 8 bits, in the order that Narrow() leaves.
  template <class ZeroPoints>
  HWY_INLINE Bytes ExactBytes(const NumberBlock& block,
                              const ZeroPoints& zero_points) const {
    const auto narrow = [&](int g, const auto& encode) HWY_ATTR {
      return Narrow(kShorts, encode(block[g].first), encode(block[g].second));
    };
    const auto bytes = [&](const auto& encode) HWY_ATTR {
      return Narrow(kBytes, narrow(0, encode), narrow(1, encode));
    };
    if constexpr (kTo.dtype == DType::kBool) {
      // Narrowing saturates, so what is not zero stays so.
      return hn::Min(
          bytes([](Floats v) HWY_ATTR { return BitsOf(hn::Abs(v)); }),
          hn::Set(kBytes, 1));
    } else if constexpr (IsInteger(kTo.dtype)) {
      const auto [a, b] = RoundAny(block, 0, zero_points);
      const auto [c, d] = RoundAny(block, 1, zero_points);
      return Saturate(Narrow(kShorts, a, b), Narrow(kShorts, c, d));
    } else if constexpr (kTo.dtype == DType::kF8E8M0) {
      return bytes([](Floats v)
                       HWY_ATTR { return PowerOfTwoFloat::Encode(v); });
    } else {
      using Format = SmallFloat<kTo.dtype>;
      // Where there is no NaN, it gives the largest number, with no sign.
      const auto keep = [](Floats v) HWY_ATTR {
        if constexpr (Format::kFormat.has_nan()) return v;
        return hn::IfThenZeroElse(hn::IsNaN(v), v);
      };
      const NumberBlock signs = {{keep(block[0].first), keep(block[0].second)},
                                 {keep(block[1].first), keep(block[1].second)}};
      return WithSigns(
          bytes([](Floats v) HWY_ATTR { return Format::EncodeMagnitude(v); }),
          signs);
    }
  }

  // One group, of a type of 16 or 32 bits.
  template <class ZeroPoints>
  static HWY_INLINE auto Exact(const NumberBlock& block, int g,
                               [[maybe_unused]] const ZeroPoints& zero_points) {
    const auto each = [&](const auto& encode) HWY_ATTR {
      return Group<decltype(encode(block[g].first))>{encode(block[g].first),
                                                     encode(block[g].second)};
    };
    const auto high_halves = [](const auto& group) HWY_ATTR {
      return hn::ConcatOdd(kShorts, hn::BitCast(kShorts, group.second),
                           hn::BitCast(kShorts, group.first));
    };
    if constexpr (kTo.dtype == DType::kF32) {
      return block[g];
    } else if constexpr (kTo.dtype == DType::kS32) {
      return each([](Floats v) HWY_ATTR {
        return hn::NearestInt(hn::IfThenElseZero(hn::Eq(v, v), v));
      });
    } else if constexpr (IsInteger(kTo.dtype)) {
      const auto [first, second] = RoundAny(block, g, zero_points);
      return hn::OrderedDemote2To(hn::ScalableTag<Stored<kTo.dtype>>(), first,
                                  second);
    } else if constexpr (kTo.dtype == DType::kBF16) {
      // All ones is a NaN.
      return hn::Or(RoundToBf16(block[g]),
                    high_halves(each([](Floats v) HWY_ATTR {
                      return hn::VecFromMask(kFloats, hn::IsNaN(v));
                    })));
    } else if constexpr (kTo.dtype == DType::kF16 && kHasF16Instructions) {
      return each([](Floats v) HWY_ATTR {
        return hn::DemoteTo(hn::Rebind<hwy::float16_t, FloatTag>(), v);
      });
    } else {
      const auto [first, second] = each([](Floats v) HWY_ATTR {
        return SmallFloat<kTo.dtype>::EncodeMagnitude(v);
      });
      return hn::OrAnd(hn::OrderedDemote2To(kShorts, first, second),
                       high_halves(block[g]), Short(0x8000));
    }
  }

  static HWY_INLINE void StoreBytes(Bytes narrowed,
                                    const BlockDestination& to) {
    if constexpr (kTo.bits == 4) {
      // Each 16 bits of `pairs` then hold a byte of the result.
      const Shorts pairs = hn::SatWidenMulPairwiseAdd(
          kShorts, narrowed, hn::BitCast(kSignedBytes, Short(0x1001)));
      const auto [first, second] = InOrder(pairs);
      const hn::Half<ShortTag> half;
      const hn::Half<ByteTag> bytes;
      const hn::Half<decltype(bytes)> quarter;
      const auto both = hn::OrderedDemote2To(bytes, hn::BitCast(half, first),
                                             hn::BitCast(half, second));
      StoreGroups(hn::LowerHalf(quarter, both), hn::UpperHalf(quarter, both),
                  to);
    } else {
      const auto [first, second] = InOrder(narrowed);
      StoreGroups(first, second, to);
    }
  }

  template <bool kStream, class V>
  static HWY_INLINE void StoreGroup(V group, std::byte* to) {
    StoreVector<kStream>(group, to);
  }

  template <bool kStream, class V>
  static HWY_INLINE void StoreGroup(Group<V> group, std::byte* to) {
    StoreVector<kStream>(group.first, to);
    StoreVector<kStream>(group.second, to + hn::DFromV<V>().MaxBytes());
  }

  template <class Result>
  static HWY_INLINE void StoreGroups(Result first, Result second,
                                     const BlockDestination& to) {
    if (kTo.bits > 4 && HWY_UNLIKELY(to.streams)) {
      StoreGroup<true>(first, to.places[0]);
      StoreGroup<true>(second, to.places[1]);
    } else {
      StoreGroup<false>(first, to.places[0]);
      StoreGroup<false>(second, to.places[1]);
    }
  }

  Ints extremes_ = Int(0);
  // For the integers.
  Bytes top_;
  Bytes sign_;
  Shorts lift_;
  bool is_plain_s8_;
  bool is_plain_u8_;
};

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_BLOCK_WRITER_INL_H_
