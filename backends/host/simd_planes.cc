// The loops over one plane of an image: windows, and resampling.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "strake/backends/host/simd.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/simd_planes.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/backends/host/vector_math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::host::HWY_NAMESPACE {
namespace {

// A row's last vector overlaps the one before, so that only a row shorter than
// a vector needs a partial one.
void CopyPlane(const PlaneCopy& copy) {
  const Floats d;
  const int64_t columns = copy.columns;
  const int64_t step = copy.step;
  for (int64_t row = 0; row < copy.rows; ++row) {
    const float* from = copy.from + row * copy.from_row_stride;
    float* to = copy.to + row * copy.to_row_stride;
    const int64_t last = columns - kLanes;
    if (step == 1 && last >= 0) {
      for (int64_t i = 0; i < last; i += kLanes) {
        hn::StoreU(hn::LoadU(d, from + i), d, to + i);
      }
      hn::StoreU(hn::LoadU(d, from + last), d, to + last);
    } else if (step == 2 && last > 0) {
      for (int64_t i = 0; i < last; i += kLanes) {
        const float* pair = from + 2 * i;
        hn::StoreU(
            hn::ConcatEven(d, hn::LoadU(d, pair + kLanes), hn::LoadU(d, pair)),
            d, to + i);
      }
      const float* pair = from + 2 * last - 1;  // Ends on the last element.
      hn::StoreU(
          hn::ConcatOdd(d, hn::LoadU(d, pair + kLanes), hn::LoadU(d, pair)), d,
          to + last);
    } else {
      for (int64_t i = 0; i < columns; ++i) to[i] = from[i * step];
    }
  }
}

template <bool kMaximum>
void SlideWindow(const PlaneWindow& window) {
  const Floats d;
  const int64_t columns = window.columns;
  const int64_t stride = window.source_row_stride;
  for (int64_t top = 0; top < window.rows; top += kWindowRows) {
    const int64_t rows = window.rows - top;
    for (int64_t next = 0; next < columns; next += kLanes) {
      const int64_t x = std::max<int64_t>(std::min(next, columns - kLanes), 0);
      const float* const corner = window.source + top * stride + x;
      FloatVector results[kWindowRows];
      HWY_UNROLL(8)
      for (FloatVector& result : results) result = All(window.initial);
      for (size_t tap = 0; tap < window.offsets.size(); ++tap) {
        const float* const first = corner + window.offsets[tap];
        const FloatVector weight = All(kMaximum ? 0 : window.weights[tap]);
        HWY_UNROLL(8)
        for (int r = 0; r < kWindowRows; ++r) {
          const FloatVector values = hn::LoadU(d, first + r * stride);
          results[r] = kMaximum ? Larger(results[r], values)
                                : hn::MulAdd(values, weight, results[r]);
        }
      }
      float* const out = window.out + top * columns + x;
      HWY_UNROLL(8)
      for (int r = 0; r < kWindowRows; ++r) {
        if (r >= rows) break;
        if (columns >= kLanes) {
          hn::StoreU(results[r], d, out + r * columns);
        } else {
          hn::StoreN(results[r], d, out + r * columns, columns);
        }
      }
    }
  }
}

// A weight of 0 gives `a`, whatever `b` is.
HWY_INLINE FloatVector Mix(FloatVector a, FloatVector b, FloatVector weight) {
  return hn::IfThenElse(
      hn::Eq(weight, All(0)), a,
      hn::MulAdd(b, weight, hn::Mul(a, hn::Sub(All(1), weight))));
}

void MixRows(const float* a, const float* b, float weight, float* out,
             int64_t count) {
  const Floats d;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(Mix(hn::LoadU(d, a + i), hn::LoadU(d, b + i), All(weight)), d,
               out + i);
  }
  if (i == count) return;
  const int64_t left = count - i;
  hn::StoreN(
      Mix(hn::LoadN(d, a + i, left), hn::LoadN(d, b + i, left), All(weight)), d,
      out + i, left);
}

void SampleRow(const float* x, int64_t size, const int32_t* indices,
               const float* weights, float* out, int64_t count) {
  const Floats d;
  const hn::RebindToSigned<Floats> di;
  const auto last = hn::Set(di, static_cast<int32_t>(size - 1));
  for (int64_t i = 0; i < count; i += kLanes) {
    const auto at = hn::LoadU(di, indices + i);
    const int64_t first = indices[i];
    FloatVector a;
    FloatVector b;
    if (indices[i + kLanes - 1] - first < kLanes && first + kLanes < size) {
      // When enlarging, one vector holds them all, and a shuffle beats a
      // gather.
      const auto lanes =
          hn::IndicesFromVec(d, hn::Sub(at, hn::Set(di, indices[i])));
      a = hn::TableLookupLanes(hn::LoadU(d, x + first), lanes);
      b = hn::TableLookupLanes(hn::LoadU(d, x + first + 1), lanes);
    } else {
      a = hn::GatherIndex(d, x, at);
      b = weights == nullptr
              ? a
              : hn::GatherIndex(d, x,
                                hn::Min(hn::Add(at, hn::Set(di, 1)), last));
    }
    if (weights != nullptr) a = Mix(a, b, hn::LoadU(d, weights + i));
    if (i + kLanes <= count) {
      hn::StoreU(a, d, out + i);
    } else {
      hn::StoreN(a, d, out + i, count - i);
    }
  }
}

PlaneLoops Loops() {
  static_assert(kLanes <= kMostLanes);
  return {CopyPlane, SlideWindow<false>, SlideWindow<true>, MixRows, SampleRow};
}

}  // namespace
}  // namespace strake::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::host {

HWY_EXPORT(Loops);

PlaneLoops PlaneLoopsOf(int64_t target) {
  return ForTarget(HWY_DISPATCH_TABLE(Loops), target)();
}

}  // namespace strake::host
#endif
