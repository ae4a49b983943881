// The loops that convert numbers. Each loads a block as f32, applies its
// factors and stores it. They are bound by their count of instructions, so each
// makes no choice, and takes only a few hundred bytes. Where the blocks lie,
// and which factors go with them, is all in a Sweep.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_SWEEP_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_SWEEP_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_SWEEP_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_SWEEP_KERNELS_INL_H_
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/block_writer-inl.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// The operands of LineFactors, and sets of them.
enum Factor : uint8_t { kOffset, kScale, kDivisor, kZeroPoint, kFactorCount };
inline constexpr int kWithOffsets = 1 << kOffset;
inline constexpr int kWithScales = 1 << kScale;
inline constexpr int kWithDivisors = 1 << kDivisor;
inline constexpr int kWithZeroPoints = 1 << kZeroPoint;
inline constexpr int kSourceStep = kWithOffsets | kWithScales;
inline constexpr int kDestinationStep = kWithDivisors | kWithZeroPoints;

// Where a sweep finds one array. The distances count bytes.
template <typename Byte>
struct Track {
  Byte* first;
  int64_t group;  // From the first group of a block to the second.
  int64_t step;   // From a block to the next.
  int64_t skip;   // After the steps of a row, to the next row.
};

// Rows of blocks.
struct Sweep {
  int64_t width;
  int64_t height;
  Track<const std::byte> from;
  Track<std::byte> to;
  Track<const std::byte> factors[kFactorCount];  // A value for each element.
  int64_t ahead;  // From a group of the source to what is worth prefetching.
  int32_t zero_point;  // For a quick loop without kWithZeroPoints.
  DType to_dtype;
  bool streams;

  // For a factor that is the same in every group.
  HWY_INLINE void Hold(Factor factor, const void* values) {
    Track<const std::byte>& track = factors[factor];
    track.first = static_cast<const std::byte*>(values);
    track.group = track.step = track.skip = 0;
  }

  // A loop may read more factors than it is asked to apply.
  HWY_INLINE void Omit(Factor factor) {
    static constexpr auto kValues = [] {
      std::array<std::array<float, kGroupLength>, 2> values = {};
      values[1].fill(1);
      return values;
    }();
    Hold(factor, &kValues[factor == kScale || factor == kDivisor ? 1 : 0]);
  }
};

// The values of one factor for a block, if kIsPresent.
template <typename T, bool kIsPresent>
struct FactorValues {
  Places<const std::byte> places;

  explicit operator bool() const { return kIsPresent; }

  HWY_INLINE auto operator[](int group) const {
    const hn::ScalableTag<T> d;
    return Group<hn::Vec<decltype(d)>>{
        LoadVector(d, places[group]),
        LoadVector(d, places[group] + kVectorBytes)};
  }
};

template <Factor kFactor, bool kIsQuick>
HWY_INLINE Floats Apply(Floats v, Floats factor) {
  if constexpr (kFactor == kOffset) {
    return hn::Sub(v, factor);
  } else if constexpr (kFactor == kScale) {
    return hn::Mul(v, factor);
  } else if constexpr (kIsQuick) {
    return hn::Div(v, factor);  // The loop fails on what 0 gives.
  } else {
    return hn::IfThenZeroElse(hn::Eq(factor, hn::Zero(kFloats)),
                              hn::Div(v, factor));
  }
}

// What one loop does.
struct SweepKind {
  Form from;
  Form to;
  int factors;
  // If so, it may fail. It then returns false, and has stored wrong values.
  bool is_quick;

  constexpr bool Has(Factor factor) const {
    return (factors >> factor & 1) != 0;
  }
};

template <SweepKind kKind, Factor kFactor>
HWY_INLINE void Apply(const Places<const std::byte> (&factors)[kFactorCount],
                      NumberBlock& block) {
  if constexpr (kKind.Has(kFactor)) {
    STRAKE_FOR_EACH_GROUP(g) {
      const auto [first, second] =
          FactorValues<float, true>{factors[kFactor]}[g];
      block[g] = {Apply<kFactor, kKind.is_quick>(block[g].first, first),
                  Apply<kFactor, kKind.is_quick>(block[g].second, second)};
    }
  }
}

template <SweepKind kKind>
HWY_FLATTEN bool SweepAs(const Sweep& sweep) {
  constexpr int64_t kGroupBytes = kGroupLength * kKind.from.bits / 8;
  Places<const std::byte> from = {sweep.from.first, sweep.from.group};
  Places<std::byte> to = {sweep.to.first, sweep.to.group};
  Places<const std::byte> factors[kFactorCount];
  HWY_UNROLL(4)
  for (int i = 0; i < kFactorCount; ++i)
    factors[i] = {sweep.factors[i].first, sweep.factors[i].group};
  BlockWriter<kKind.to> writer(
      sweep.to_dtype,
      kKind.is_quick && !kKind.Has(kZeroPoint) ? sweep.zero_point : 0);
  const int64_t ahead = sweep.ahead;
  const int64_t second_ahead = ahead + from.stride;
  const bool streams = sweep.streams;
  int64_t rows = sweep.height;
  do {
    int64_t blocks = sweep.width;
    do {
      HWY_UNROLL(2)
      for (int64_t line = 0; line < kGroupBytes; line += kLineBytes) {
        Prefetch(from.first, ahead + line);
        if (kKind.from.bits > 8) Prefetch(from.first, second_ahead + line);
      }
      NumberBlock block = {LoadGroup<kKind.from>(from[0]),
                           LoadGroup<kKind.from>(from[1])};
      Apply<kKind, kOffset>(factors, block);
      Apply<kKind, kScale>(factors, block);
      Apply<kKind, kDivisor>(factors, block);
      const FactorValues<int32_t, kKind.Has(kZeroPoint)> zero_points = {
          factors[kZeroPoint]};
      if constexpr (kKind.is_quick) {
        writer.StoreQuickly(block, zero_points, {to, streams});
      } else {
        writer.Store(block, zero_points, {to, streams});
      }
      from.first += sweep.from.step;
      to.first += sweep.to.step;
      HWY_UNROLL(4)
      for (int i = 0; i < kFactorCount; ++i)
        factors[i].first += sweep.factors[i].step;
    } while (--blocks != 0);
    from.first += sweep.from.skip;
    to.first += sweep.to.skip;
    HWY_UNROLL(4)
    for (int i = 0; i < kFactorCount; ++i)
      factors[i].first += sweep.factors[i].skip;
  } while (--rows != 0);
  return !kKind.is_quick || !writer.TakeDoubt();
}

// Calls `add(factors, is_quick)` for each loop that a pair has, cheapest first.
// Any job can go by the last two, to and from f32, which cannot fail. The pairs
// that fill tensors get their own, except on a target that is only a fallback.
template <class Add>
constexpr void ListSweeps(Form from, Form to, const Add& add) {
  using enum DType;
  const auto is_real = [](Form form) {
    return IsFloat(form.dtype) && form.bits > 8;
  };
  const bool from_code = IsSmallInteger(from.dtype);
  const bool from_small_float =
      IsFloat(from.dtype) && !is_real(from) && IsCommon(from.dtype);
  const bool is_quick = HasQuickWay(to);
  if (HWY_TARGET == HWY_AVX3 && !(IsCommon(from.dtype) && IsCommon(to.dtype)))
    return;
  if (HWY_TARGET == HWY_SSE2) {
    if (from.dtype == kF32 && is_quick && to.dtype != kF4E2M1) add(0, true);
  } else if (is_real(to)) {
    if (from != to &&
        (is_real(from) || (to.dtype == kF32 && BitWidth(from.dtype) > 4)))
      add(0, is_quick);
    if (from_code || from_small_float || from.dtype == kS32)
      add(kWithScales, is_quick);
    if (to.dtype != kF32 &&
        ((from_code && from.bits == 8) || from.dtype == kF32))
      add(kSourceStep, is_quick);
  } else if (is_real(from) && is_quick) {
    if (IsFloat(to.dtype) && to.dtype != kF4E2M1) add(0, true);
    if (IsInteger(to.dtype)) add(kWithScales, true);
    if (to.bits == BitWidth(to.dtype)) add(kWithDivisors, true);
    if (IsInteger(to.dtype)) add(kDestinationStep, true);
  } else if (to.dtype == kS8 && (from_code || from.dtype == kS32)) {
    // Huge values are usual in an s32.
    add(kWithScales, from_code);
    if (from.bits > 4) add(kWithDivisors, from_code);
    if (from.bits > 4) add(kSourceStep | kDestinationStep, from_code);
  } else if ((to.dtype == kS32 || to.dtype == kBool) &&
             (from.dtype == kF16 || from.dtype == kU8 || from.dtype == kS32)) {
    if (from != to) add(0, false);
  }
  if (to.dtype == kF32) add(kSourceStep, false);
  if (from.dtype == kF32) {
    if (to.dtype != kF32 && !is_quick) add(0, false);
    add(IsInteger(to.dtype) && to.bits < 32 ? kDestinationStep : kWithDivisors,
        false);
  }
}

struct SweepLoop {
  bool (*run)(const Sweep& sweep) = nullptr;
  uint8_t factors = 0;  // It reads these.
  bool is_quick = false;
};

// Each type has its number for a place. A four-bit float with a byte for each
// element takes the place of no type.
inline constexpr size_t kFormCount = kAllDTypes.size() + 1;
inline constexpr Form kUnpackedFloat = {DType::kF4E2M1, 8};

constexpr size_t PlaceOf(Form from, Form to) {
  const auto place = [](Form form) {
    return form == kUnpackedFloat ? 0 : static_cast<size_t>(form.dtype);
  };
  return place(from) * kFormCount + place(to);
}

// The kinds of a pair are from first[PlaceOf()] up to those of the next place.
struct SweepList {
  std::array<SweepKind, UINT8_MAX> kinds;
  std::array<uint8_t, kFormCount * kFormCount + 1> first;
};

inline constexpr SweepList kSweepList = [] {
  const auto form = [](size_t place) {
    return place == 0 ? kUnpackedFloat : Form{kAllDTypes[place - 1]};
  };
  SweepList list = {};
  uint8_t count = 0;
  for (size_t place = 0; place < kFormCount * kFormCount; ++place) {
    const Form from = form(place / kFormCount);
    const Form to = form(place % kFormCount);
    if (!IsWide(from.dtype) && !IsWide(to.dtype) && to == WrittenAs(to)) {
      ListSweeps(from, to, [&](int factors, bool is_quick) {
        list.kinds[count++] = {from, to, factors, is_quick};
      });
    }
    list.first[place + 1] = count;
  }
  return list;
}();

template <size_t... kIndices>
constexpr auto MakeSweepLoops(std::index_sequence<kIndices...> /*indices*/) {
  return std::array{SweepLoop{SweepAs<kSweepList.kinds[kIndices]>,
                              kSweepList.kinds[kIndices].factors,
                              kSweepList.kinds[kIndices].is_quick}...};
}

// The cheapest loop that applies `factors`, or null.
inline const SweepLoop* FindSweep(Form from, Form to, int factors,
                                  bool is_quick) {
  static constexpr auto kFirst = kSweepList.first;
  static constexpr auto kLoops =
      MakeSweepLoops(std::make_index_sequence<kFirst.back()>());
  const size_t place = PlaceOf(from, to);
  for (size_t i = kFirst[place]; i < kFirst[place + 1]; ++i) {
    if ((factors & ~kLoops[i].factors) == 0 && kLoops[i].is_quick == is_quick)
      return &kLoops[i];
  }
  return nullptr;
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SWEEP_KERNELS_INL_H_
