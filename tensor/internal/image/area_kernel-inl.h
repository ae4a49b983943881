// The area filter. It reads every sample anyway, so it adds up whole rows
// first, a chunk at a time, and then each result's run of those sums. Included
// once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_IMAGE_AREA_KERNEL_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_IMAGE_AREA_KERNEL_INL_H_
#undef STRAKE_TENSOR_INTERNAL_IMAGE_AREA_KERNEL_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_IMAGE_AREA_KERNEL_INL_H_
#endif

#include <algorithm>
#include <cstdint>
#include <span>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/sampling.h"
#include "strake/tensor/internal/image/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::image_internal::HWY_NAMESPACE {

// The weighted sums down the columns of bytes from `x` on, `kVectors` at a
// time, with kFractionBits. The rows between the first and the last add up
// exactly, however many there are. Prefetches the next result's rows, and
// returns where it stopped.
template <int kVectors, class D>
HWY_INLINE int64_t SumColumns(D d, const Cover rows, const uint8_t* first,
                              int64_t pitch, int64_t x, int64_t end,
                              float* sums) {
  constexpr int64_t kLanes = HWY_MAX_LANES_D(D);
  const hn::RebindToSigned<D> ints;
  const auto load = [&](const uint8_t* row, int i) HWY_ATTR {
    return hn::PromoteTo(
        ints, hn::LoadU(hn::Rebind<uint8_t, D>(), row + x + i * kLanes));
  };
  const auto weigh = [&](auto levels, float weight) HWY_ATTR {
    return hn::Mul(hn::ConvertTo(d, levels),
                   hn::Set(d, weight * (1 << kFractionBits)));
  };
  const int64_t span = (rows.last - rows.first) * pitch;
  const uint8_t* const last = first + span;
  for (; x + kVectors * kLanes <= end; x += kVectors * kLanes) {
    hn::Vec<decltype(ints)> middle[kVectors];
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) middle[i] = hn::Zero(ints);
    for (int64_t y = 1; y < rows.last - rows.first; ++y) {
      Prefetch(first + y * pitch + x, span);
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) {
        middle[i] = hn::Add(middle[i], load(first + y * pitch, i));
      }
    }
    Prefetch(last + x, span);
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i) {
      const auto ends = hn::Add(weigh(load(first, i), rows.first_weight),
                                weigh(load(last, i), rows.last_weight));
      hn::StoreU(hn::Add(ends, weigh(middle[i], rows.middle_weight)), d,
                 sums + x + i * kLanes);
    }
  }
  return x;
}

// Four lanes hold all the components of a sample.
inline constexpr int64_t kSampleLanes = 4;

inline void SumRows(const Cover& rows, const uint8_t* first, int64_t pitch,
                    int64_t count, float* sums) {
  const hn::ScalableTag<float> d;
  int64_t x = SumColumns<4>(d, rows, first, pitch, 0, count, sums);
  x = SumColumns<1>(d, rows, first, pitch, x, count, sums);
  SumColumns<1>(hn::CappedTag<float, 1>(), rows, first, pitch, x, count, sums);
  std::fill_n(sums + count, kSampleLanes, 0.0F);
}

inline void SplitSamples(const Group& group, const int16_t* samples,
                         int64_t count, ComponentRow* to) {
  const ValueTag d;
  for (int64_t x = 0; x < count; x += kValues) {
    Values lanes[kSampleLanes];
    hn::LoadInterleaved4(d, samples + x * kSampleLanes, lanes[0], lanes[1],
                         lanes[2], lanes[3]);
    for (int i = 0; i < group.count; ++i) {
      hn::Store(lanes[i * group.spacing], d, to[i].values + x);
    }
  }
}

inline void Average(const Group& group, std::span<const Cover> columns,
                    const Cover& rows, const PlaneRows& plane,
                    ComponentRow* to) {
  constexpr int64_t kChunkBytes = 2048;
  const hn::FixedTag<float, kSampleLanes> d;
  const int64_t step = group.step;

  // The sums down the samples [begin, end).
  alignas(64) float chunk[kChunkBytes + kSampleLanes];
  int64_t begin = 0;
  int64_t end = 0;
  const auto start_chunk = [&](int64_t sample) HWY_ATTR {
    begin = sample;
    end =
        std::min<int64_t>(begin + kChunkBytes / step, columns.back().last + 1);
    SumRows(rows, plane[rows.first] + group.first_byte + begin * step,
            plane.pitch, (end - begin - 1) * step + group.sample_bytes(),
            chunk);
  };
  const auto at = [&](int64_t sample) {
    return chunk + (sample - begin) * step;
  };
  const auto weigh = [&](auto sums, float weight)
                         HWY_ATTR { return hn::Mul(sums, hn::Set(d, weight)); };
  const auto sum = [&](const float* from, const float* stop) HWY_ATTR {
    auto total = hn::Zero(d);
    for (; from < stop; from += step)
      total = hn::Add(total, hn::LoadU(d, from));
    return total;
  };

  int16_t means[(kMaxStripWidth + kValues) * kSampleLanes];
  int16_t* next = means;
  for (const Cover& cover : columns) {
    if (HWY_UNLIKELY(cover.last >= end)) start_chunk(cover.first);
    auto mean = weigh(hn::LoadU(d, at(cover.first)), cover.first_weight);
    const float* middle = at(cover.first) + step;
    // A sum for each chunk keeps the rounding of a long run small.
    while (HWY_UNLIKELY(cover.last >= end)) {
      mean = hn::Add(mean, weigh(sum(middle, at(end)), cover.middle_weight));
      start_chunk(end);
      middle = chunk;
    }
    const float* const last = at(cover.last);
    mean = hn::Add(mean, weigh(sum(middle, last), cover.middle_weight));
    mean = hn::Add(mean, weigh(hn::LoadU(d, last), cover.last_weight));
    const hn::FixedTag<int16_t, kSampleLanes> values;
    const hn::RebindToSigned<decltype(d)> ints;
    hn::StoreU(hn::DemoteTo(values, hn::ConvertInRangeTo(ints, mean)), values,
               next);
    next += kSampleLanes;
  }
  std::fill_n(next, kValues * kSampleLanes, 0);
  SplitSamples(group, means, std::ssize(columns), to);
}

}  // namespace strake::image_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_AREA_KERNEL_INL_H_
