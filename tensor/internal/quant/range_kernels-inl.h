// Finds the range of each group, and the factors that follow from it. Included
// once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_QUANT_RANGE_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_QUANT_RANGE_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_QUANT_RANGE_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_QUANT_RANGE_KERNELS_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {

inline constexpr bool kIsX86 = HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128;

// Both give `bound` if `v` is NaN, as the instructions of x86 do.
template <class V>
HWY_INLINE V Lesser(V v, V bound) {
  if constexpr (kIsX86) {
    return hn::Min(v, bound);
  } else {
    return hn::IfThenElse(hn::Lt(v, bound), v, bound);
  }
}

template <class V>
HWY_INLINE V Greater(V v, V bound) {
  if constexpr (kIsX86) {
    return hn::Max(v, bound);
  } else {
    return hn::IfThenElse(hn::Gt(v, bound), v, bound);
  }
}

struct Range {
  Floats least;
  Floats greatest;
};

// Widens the ranges from `group` on, one for each lane.
template <class V>
HWY_INLINE void Widen(V least, V greatest, int64_t group, GroupRanges& ranges) {
  const hn::DFromV<V> d;
  hn::StoreU(Lesser(least, hn::LoadU(d, ranges.shifts + group)), d,
             ranges.shifts + group);
  hn::StoreU(Greater(greatest, hn::LoadU(d, ranges.scales + group)), d,
             ranges.scales + group);
}

// A batch is a run for each lane: `count` of them, which follow each other and
// fill whole vectors. Further lanes repeat the last.
struct Batch {
  const std::byte* values;
  int64_t run;
  int64_t count;
};

// Two vectors that each have partial results for kRuns / 2 runs, as two that
// each have half of those for all kRuns.
template <int kRuns>
HWY_INLINE engine::Group<Floats> Deal(Floats a, Floats b) {
  if constexpr (kRuns <= 4) {
    const hn::Repartition<hwy::UnsignedFromSize<2 * kRuns>, FloatTag> d;
    const auto first = hn::BitCast(d, a);
    const auto second = hn::BitCast(d, b);
    return {hn::BitCast(kFloats, hn::InterleaveLower(d, first, second)),
            hn::BitCast(kFloats, hn::InterleaveUpper(d, first, second))};
  } else if constexpr (kRuns == 8) {
    return {hn::ConcatLowerLower(kFloats, b, a),
            hn::ConcatUpperUpper(kFloats, b, a)};
  } else {
    static constexpr int32_t kEvenPieces[] = {0,  1,  2,  3,  8,  9,  10, 11,
                                              16, 17, 18, 19, 24, 25, 26, 27};
    const auto even = hn::LoadU(kInts, kEvenPieces);
    const auto odd = hn::Add(even, hn::Set(kInts, 4));
    return {hn::TwoTablesLookupLanes(kFloats, a, b,
                                     hn::IndicesFromVec(kFloats, even)),
            hn::TwoTablesLookupLanes(kFloats, a, b,
                                     hn::IndicesFromVec(kFloats, odd))};
  }
}

// Each run's range in its lane, widened from `start`. Reducing the runs
// together costs little more than reducing one.
template <bool kOfMagnitudes = false, int kRuns = kLanes>
HWY_INLINE Range RangesOf(const Batch& batch, Range start, int64_t first = 0) {
  if constexpr (kRuns == 1) {
    const std::byte* const values =
        batch.values + 4 * batch.run * std::min(first, batch.count - 1);
    HWY_UNROLL(4)
    for (int64_t i = 0; i < batch.run; i += kLanes) {
      Floats v = LoadVector(kFloats, values + 4 * i);
      if constexpr (kOfMagnitudes) v = hn::Abs(v);
      start = {Lesser(v, start.least), Greater(v, start.greatest)};
    }
    return start;
  } else {
    const Range a = RangesOf<kOfMagnitudes, kRuns / 2>(batch, start, first);
    const Range b =
        RangesOf<kOfMagnitudes, kRuns / 2>(batch, start, first + kRuns / 2);
    const auto least = Deal<kRuns>(a.least, b.least);
    const auto greatest = Deal<kRuns>(a.greatest, b.greatest);
    return {hn::Min(least.first, least.second),
            hn::Max(greatest.first, greatest.second)};
  }
}

HWY_INLINE Floats MagnitudesOf(const Batch& batch) {
  return RangesOf<true>(batch, {hn::Zero(kFloats), hn::Zero(kFloats)}).greatest;
}

// Calls `use(run)`, with a constant for the runs that are too short for a loop.
template <class Use>
HWY_INLINE void WithRun(int64_t run, const Use& use) {
  if (run == kStep) return use(kStep);
  if (run == kHalfStep) return use(kHalfStep);
  use(run);
}

HWY_INLINE Range EmptyRange() {
  return {hn::Inf(kFloats), hn::Neg(hn::Inf(kFloats))};
}

HWY_INLINE void MeasureRun(const std::byte* values, int64_t length,
                           int64_t group, GroupRanges& ranges) {
  const hn::CappedTag<float, 1> one;
  // Four independent chains keep a long run from waiting on each comparison.
  const int64_t quarter = length / (4 * kLanes) * kLanes;
  if (quarter > 0) {
    Range parts[4];
    for (Range& part : parts) part = EmptyRange();
    for (int64_t i = 0; i < 4 * quarter; i += 4 * kLanes) {
      HWY_UNROLL(4)
      for (int k = 0; k < 4; ++k) {
        const Floats v = LoadVector(kFloats, values + 4 * (i + k * kLanes));
        parts[k] = {Lesser(v, parts[k].least), Greater(v, parts[k].greatest)};
      }
    }
    const auto& [a, b, c, d] = parts;
    const Floats least =
        hn::Min(hn::Min(a.least, b.least), hn::Min(c.least, d.least));
    const Floats greatest = hn::Max(hn::Max(a.greatest, b.greatest),
                                    hn::Max(c.greatest, d.greatest));
    Widen(hn::Set(one, hn::ReduceMin(kFloats, least)),
          hn::Set(one, hn::ReduceMax(kFloats, greatest)), group, ranges);
  }
  for (int64_t i = 4 * quarter; i < length; ++i) {
    const auto v = LoadVector(one, values + 4 * i);
    Widen(v, v, group, ranges);
  }
}

HWY_FLATTEN inline void Measure(const Rows& rows, const std::byte* values,
                                GroupRanges& ranges) {
  const int64_t length = rows.length;
  const int64_t run = rows.run;
  for (int64_t y = 0; y < rows.count; ++y, values += 4 * length) {
    int64_t group = rows.first_groups[y];
    if (run == 1) {
      ForEachVector(0, length, [&](auto d, int64_t i) HWY_ATTR {
        const auto v = LoadVector(d, values + 4 * i);
        Widen(v, v, group + i, ranges);
      });
      continue;
    }
    int64_t x = 0;
    for (; run % kLanes == 0 && x + kLanes * run <= length;
         x += kLanes * run, group += kLanes) {
      WithRun(run, [&](int64_t known) HWY_ATTR {
        const Range range =
            RangesOf({values + 4 * x, known, kLanes}, EmptyRange());
        Widen(range.least, range.greatest, group, ranges);
      });
    }
    for (; x < length; x += run, ++group) {
      MeasureRun(values + 4 * x, std::min(run, length - x), group, ranges);
    }
  }
}

// A vector of ranges. That of nothing but NaNs is 0, and no zero is negative.
HWY_INLINE Range LoadRanges(const GroupRanges& ranges, int64_t group) {
  const Floats least = hn::LoadU(kFloats, ranges.shifts + group);
  const Floats greatest = hn::LoadU(kFloats, ranges.scales + group);
  const auto any = hn::Le(least, greatest);
  return {hn::IfThenElseZero(any, hn::Add(least, hn::Zero(kFloats))),
          hn::IfThenElseZero(any, hn::Add(greatest, hn::Zero(kFloats)))};
}

HWY_INLINE Floats Rounded(Floats scale, const ScaleRounding& type) {
  if (type.dropped_bits == 0) return scale;
  const int32_t unit = 1 << type.dropped_bits;
  const auto bits = hn::BitCast(kInts, scale);
  const auto goes_up =
      hn::OrAnd(hn::Set(kInts, type.rounds_ties_up ? 1 : 0),
                hn::ShiftRightSame(bits, type.dropped_bits), hn::Set(kInts, 1));
  const auto normal =
      hn::And(hn::Add(hn::Add(bits, hn::Set(kInts, unit / 2 - 1)), goes_up),
              hn::Set(kInts, -unit));
  const Floats anchor = hn::Set(kFloats, type.anchor);
  return hn::IfThenElse(hn::Lt(scale, hn::Set(kFloats, type.least_normal)),
                        hn::Max(hn::Sub(hn::Add(scale, anchor), anchor),
                                hn::Set(kFloats, type.least)),
                        hn::BitCast(kFloats, normal));
}

// From the magnitude, or the length of the range, that the codes must reach.
HWY_INLINE Floats ScalesFor(Floats reach, const FactorRule& rule,
                            float tensor_scale) {
  const Floats steps = hn::Set(kFloats, rule.steps);
  Floats scale = rule.is_power_of_two ? reach : hn::Div(reach, steps);
  if (tensor_scale != 1) scale = hn::Div(scale, hn::Set(kFloats, tensor_scale));
  if (rule.is_power_of_two)
    scale = hn::Div(hn::And(scale, hn::Inf(kFloats)), steps);
  return Rounded(Lesser(scale, hn::Set(kFloats, rule.largest_scale)),
                 rule.rounding);
}

// Leaves the least value that the codes must reach in `shifts`.
inline void FindScales(const FactorRule& rule, float tensor_scale,
                       int64_t count, GroupRanges& groups) {
  for (int64_t i = 0; i < count; i += kLanes) {
    Range range = LoadRanges(groups, i);
    if (rule.shifts == Shifts::kZeroPoints) {
      range = {hn::Min(range.least, hn::Zero(kFloats)),
               hn::Max(range.greatest, hn::Zero(kFloats))};
    }
    const Floats reach =
        rule.shifts == Shifts::kNone
            ? hn::Max(hn::Abs(range.least), hn::Abs(range.greatest))
            : hn::Sub(range.greatest, range.least);
    hn::StoreU(ScalesFor(reach, rule, tensor_scale), kFloats,
               groups.scales + i);
    hn::StoreU(range.least, kFloats, groups.shifts + i);
  }
}

inline void FindShifts(const FactorRule& rule, float tensor_scale,
                       int64_t count, GroupValues& groups) {
  const Floats least_code = hn::Set(kFloats, rule.least_code);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats scale = hn::Mul(hn::LoadU(kFloats, groups.scales + i),
                                 hn::Set(kFloats, tensor_scale));
    const Floats least = hn::LoadU(kFloats, groups.shifts + i);
    Floats shift;
    if (rule.shifts == Shifts::kOffsets) {
      const Floats limit = hn::Set(kFloats, rule.largest_offset);
      shift = Lesser(
          Greater(hn::Sub(least, hn::Mul(least_code, scale)), hn::Neg(limit)),
          limit);
    } else {
      const Floats steps = hn::IfThenZeroElse(hn::Eq(scale, hn::Zero(kFloats)),
                                              hn::Div(least, scale));
      // The sum drops the sign of a zero.
      shift = Lesser(
          hn::Add(hn::Round(hn::Sub(least_code, steps)), hn::Zero(kFloats)),
          hn::Add(least_code, hn::Set(kFloats, rule.steps)));
    }
    hn::StoreU(shift, kFloats, groups.shifts + i);
  }
}

}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_RANGE_KERNELS_INL_H_
