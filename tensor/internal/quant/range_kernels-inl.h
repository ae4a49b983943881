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

// Both give `bound` if `v` is NaN, as the instructions of x86 do.
template <class V>
HWY_INLINE V Lesser(V v, V bound) {
  if constexpr (HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128) {
    return hn::Min(v, bound);
  } else {
    return hn::IfThenElse(hn::Lt(v, bound), v, bound);
  }
}

template <class V>
HWY_INLINE V Greater(V v, V bound) {
  if constexpr (HWY_ARCH_X86 && HWY_TARGET != HWY_EMU128) {
    return hn::Max(v, bound);
  } else {
    return hn::IfThenElse(hn::Gt(v, bound), v, bound);
  }
}

struct Range {
  Floats least;
  Floats greatest;
};

// For each lane, of `length` values that fill whole vectors.
HWY_INLINE Range RangeOf(const std::byte* values, int64_t length,
                         Lookahead ahead) {
  Range range = {hn::Inf(kFloats), hn::Neg(hn::Inf(kFloats))};
  HWY_UNROLL(4)
  for (int64_t i = 0; i < length; i += kLanes) {
    if (i % kStep == 0) ahead.At(values + 4 * i);
    const Floats v = LoadVector(kFloats, values + 4 * i);
    range = {Lesser(v, range.least), Greater(v, range.greatest)};
  }
  return range;
}

// Widens the ranges from `group` on, one for each lane.
template <class V>
HWY_INLINE void Widen(V least, V greatest, int64_t group, GroupRanges& ranges) {
  const hn::DFromV<V> d;
  hn::StoreU(Lesser(least, hn::LoadU(d, ranges.shifts + group)), d,
             ranges.shifts + group);
  hn::StoreU(Greater(greatest, hn::LoadU(d, ranges.scales + group)), d,
             ranges.scales + group);
}

// Each of four vectors reduced to one lane, for little more than one's price.
template <class Pick>
HWY_INLINE auto ReduceFour(Floats a, Floats b, Floats c, Floats d,
                           const Pick& pick) {
  const auto fold = [&](auto tag, Floats x, Floats y) HWY_ATTR {
    const auto first = hn::BitCast(tag, x);
    const auto second = hn::BitCast(tag, y);
    return pick(hn::BitCast(kFloats, hn::InterleaveLower(tag, first, second)),
                hn::BitCast(kFloats, hn::InterleaveUpper(tag, first, second)));
  };
  const Floats all = fold(hn::Repartition<uint64_t, FloatTag>(),
                          fold(kFloats, a, b), fold(kFloats, c, d));
#if HWY_MAX_BYTES == 16
  return all;
#else
  const hn::Half<FloatTag> half;
  return pick(hn::LowerHalf(half, all), hn::UpperHalf(half, all));
#endif
}

// Takes four runs at a time, and returns how many elements that covers.
HWY_INLINE int64_t MeasureFours(const std::byte* values, int64_t length,
                                int64_t run, int64_t group, Lookahead ahead,
                                GroupRanges& ranges) {
  int64_t x = 0;
  for (; x + 4 * run <= length; x += 4 * run, group += 4) {
    const Range a = RangeOf(values + 4 * x, run, ahead);
    const Range b = RangeOf(values + 4 * (x + run), run, ahead);
    const Range c = RangeOf(values + 4 * (x + 2 * run), run, ahead);
    const Range d = RangeOf(values + 4 * (x + 3 * run), run, ahead);
    Widen(ReduceFour(a.least, b.least, c.least, d.least,
                     [](auto u, auto v) HWY_ATTR { return hn::Min(u, v); }),
          ReduceFour(a.greatest, b.greatest, c.greatest, d.greatest,
                     [](auto u, auto v) HWY_ATTR { return hn::Max(u, v); }),
          group, ranges);
  }
  return x;
}

HWY_INLINE void MeasureRun(const std::byte* values, int64_t length,
                           int64_t group, Lookahead ahead,
                           GroupRanges& ranges) {
  const hn::CappedTag<float, 1> one;
  // Four independent chains keep a long run from waiting on each comparison.
  const int64_t quarter = length / (4 * kLanes) * kLanes;
  if (quarter > 0) {
    Range parts[4];
    for (Range& part : parts) part = RangeOf(values, 0, ahead);
    for (int64_t i = 0; i < 4 * quarter; i += 4 * kLanes) {
      ahead.At(values + 4 * i);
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
                                int64_t bytes_ahead, GroupRanges& ranges) {
  const Lookahead ahead(values, bytes_ahead);
  const int64_t length = rows.length;
  const int64_t run = rows.run;
  for (int64_t y = 0; y < rows.count; ++y, values += 4 * length) {
    const int64_t first = rows.first_groups[y];
    int64_t x = 0;
    if (run == 1) {
      ForEachVector(0, length, [&](auto d, int64_t i) HWY_ATTR {
        const auto v = LoadVector(d, values + 4 * i);
        Widen(v, v, first + i, ranges);
      });
      continue;
    }
    if (run == kStep) {
      x = MeasureFours(values, length, kStep, first, ahead, ranges);
    } else if (run == kHalfStep) {
      x = MeasureFours(values, length, kHalfStep, first, ahead, ranges);
    } else if (run % kLanes == 0) {
      x = MeasureFours(values, length, run, first, ahead, ranges);
    }
    for (; x < length; x += run) {
      MeasureRun(values + 4 * x, std::min(run, length - x), first + x / run,
                 ahead, ranges);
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

HWY_INLINE Floats LargestMagnitude(const Range& range) {
  return hn::Max(hn::Abs(range.least), hn::Abs(range.greatest));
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
    Floats scale = rule.shifts == Shifts::kNone
                       ? LargestMagnitude(range)
                       : hn::Sub(range.greatest, range.least);
    if (!rule.is_power_of_two)
      scale = hn::Div(scale, hn::Set(kFloats, rule.steps));
    if (tensor_scale != 1)
      scale = hn::Div(scale, hn::Set(kFloats, tensor_scale));
    if (rule.is_power_of_two) {
      scale = hn::Div(hn::And(scale, hn::Inf(kFloats)),
                      hn::Set(kFloats, rule.steps));
    }
    hn::StoreU(Lesser(scale, hn::Set(kFloats, rule.largest_scale)), kFloats,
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
