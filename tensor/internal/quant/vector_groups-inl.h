// The vectors of the quantisation kernels, and the two formulas on them.
// Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_QUANT_VECTOR_GROUPS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_QUANT_VECTOR_GROUPS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_QUANT_VECTOR_GROUPS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_QUANT_VECTOR_GROUPS_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/copy/block_writer-inl.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"
#include "strake/tensor/internal/quant/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace engine = copy_internal::HWY_NAMESPACE;
using engine::Floats;
using engine::FloatTag;
using engine::kFloats;
using engine::kHasF16Instructions;
using engine::kInts;
using engine::LoadVector;
using engine::Prefetch;
using engine::StoreVector;

using ByteTag = hn::Repartition<uint8_t, FloatTag>;
using Bytes = hn::Vec<ByteTag>;
inline constexpr ByteTag kBytes;
inline constexpr hn::Repartition<uint16_t, FloatTag> kShorts;
inline constexpr hn::Full128<uint8_t> kPiece;
inline constexpr int kLanes = HWY_MAX_LANES_D(FloatTag);
inline constexpr int kWidth = 4 * kLanes;
static_assert(kLanes <= kHalfStep);

// How far ahead to prefetch codes, which are read slowly but steadily.
inline constexpr int64_t kCodesAheadBytes = 1024;

template <typename T>
HWY_INLINE T LoadScalar(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

// The f16 at `from`, in every lane.
HWY_INLINE Floats BroadcastF16(const std::byte* from) {
  const auto bits = LoadScalar<uint16_t>(from);
  if constexpr (kHasF16Instructions) {
    return hn::PromoteTo(
        kFloats, hn::BitCast(hn::Rebind<hwy::float16_t, FloatTag>(),
                             hn::Set(hn::Rebind<uint16_t, FloatTag>(), bits)));
  } else {
    return hn::Set(kFloats, ToFloat(DType::kF16, bits));
  }
}

// Prefetches `count` f32 from `ahead` bytes past `values`.
HWY_INLINE void PrefetchValues(const std::byte* values, int64_t ahead,
                               int count) {
  HWY_UNROLL(8)
  for (int i = 0; i < 4 * count; i += copy_internal::kLineBytes)
    Prefetch(values, ahead + i);
}

// Calls `use(tag, i)` for whole vectors of [begin, end), then for single lanes.
template <class Use>
HWY_INLINE void ForEachVector(int64_t begin, int64_t end, const Use& use) {
  for (; begin + kLanes <= end; begin += kLanes) use(kFloats, begin);
  for (; begin < end; ++begin) use(hn::CappedTag<float, 1>(), begin);
}

// The factors of each lane. Those that a job lacks change no bit.
template <class D>
class Scaling {
 public:
  using V = hn::Vec<D>;

  // `load` makes a vector from the address of a group's factor.
  template <class Load>
  HWY_INLINE Scaling(const Job& job, int64_t group, const Load& load)
      : scale_(load(job.factors->scales + group)),
        zero_point_(job.shifts == Shifts::kZeroPoints
                        ? load(job.factors->shifts + group)
                        : hn::Set(D(), job.zero_point)),
        offset_(job.shifts == Shifts::kOffsets
                    ? load(job.factors->shifts + group)
                    : hn::Zero(D())),
        tensor_scale_(hn::Set(D(), job.tensor_scale)),
        shifts_(job.shifts) {}

  // The value of a code.
  HWY_INLINE V operator()(V code) const {
    const V value = hn::Mul(hn::Sub(code, zero_point_), scale_);
    return shifts_ == Shifts::kOffsets ? hn::Add(value, offset_)
                                       : hn::Mul(value, tensor_scale_);
  }

  HWY_INLINE V Quotient(V value) const {
    const V divisor = hn::Mul(scale_, tensor_scale_);
    return hn::IfThenZeroElse(hn::Eq(divisor, hn::Zero(D())),
                              hn::Div(hn::Sub(value, offset_), divisor));
  }

  HWY_INLINE V zero_point() const { return zero_point_; }

  HWY_INLINE V Encode(V value, bool rounds) const {
    const V code = rounds ? hn::Round(Quotient(value)) : Quotient(value);
    // Unlike a sum, this keeps the sign of a zero if the zero point is 0.
    return hn::Sub(code, hn::Sub(hn::Zero(D()), zero_point_));
  }

 private:
  V scale_;
  V zero_point_;
  V offset_;
  V tensor_scale_;
  Shifts shifts_;
};

// That of one group in every lane.
template <class D>
HWY_INLINE Scaling<D> ScalingOf(D d, const Job& job, int64_t group) {
  return {job, group,
          [d](const float* value) HWY_ATTR { return hn::Set(d, *value); }};
}

// Sets each f32 of any tile to `change(scaling, f32)`.
template <class Change>
HWY_INLINE void Transform(const Job job, const std::byte* from, std::byte* to,
                          const Change& change) {
  const Rows& rows = job.rows;
  for (int64_t y = 0; y < rows.count;
       ++y, from += 4 * rows.length, to += 4 * rows.length) {
    const auto apply = [&](auto d, int64_t x, const auto& scaling) HWY_ATTR {
      StoreVector(change(scaling, LoadVector(d, from + 4 * x)), to + 4 * x);
    };
    int64_t group = rows.first_groups[y];
    if (rows.run == 1) {
      ForEachVector(0, rows.length, [&](auto d, int64_t x) HWY_ATTR {
        const auto load = [d](const float* values)
                              HWY_ATTR { return hn::LoadU(d, values); };
        apply(d, x, Scaling<decltype(d)>(job, group + x, load));
      });
      continue;
    }
    for (int64_t begin = 0; begin < rows.length; begin += rows.run, ++group) {
      ForEachVector(begin, std::min(begin + rows.run, rows.length),
                    [&](auto d, int64_t x)
                        HWY_ATTR { apply(d, x, ScalingOf(d, job, group)); });
    }
  }
}

}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_VECTOR_GROUPS_INL_H_
