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
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/quant/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using copy_internal::HWY_NAMESPACE::kShufflesBytes;
using copy_internal::HWY_NAMESPACE::LoadVector;
using copy_internal::HWY_NAMESPACE::Prefetch;
using copy_internal::HWY_NAMESPACE::StoreVector;

// No vector is wider than the codes of one step.
using FloatTag = hn::CappedTag<float, kStep / 4>;
using ByteTag = hn::Repartition<uint8_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Bytes = hn::Vec<ByteTag>;
inline constexpr FloatTag kFloats;
inline constexpr ByteTag kBytes;
inline constexpr hn::Repartition<uint16_t, FloatTag> kShorts;
inline constexpr hn::RebindToSigned<FloatTag> kInts;
inline constexpr hn::Full128<uint8_t> kPiece;
inline constexpr int kLanes = HWY_MAX_LANES_D(FloatTag);
inline constexpr int kWidth = 4 * kLanes;

// Highway's stand-in for missing f16 instructions differs at the edges.
inline constexpr bool kHasF16Instructions =
    HWY_TARGET != HWY_SSE2 && HWY_TARGET != HWY_EMU128;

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

// Calls `use(group, begin, end)` for the elements of each run.
template <class Use>
HWY_INLINE void ForEachRun(const Rows rows, const Use& use) {
  for (int64_t y = 0, begin = 0; y < rows.count; ++y) {
    const int64_t row_end = begin + rows.length;
    for (int64_t group = rows.first_groups[y]; begin < row_end; ++group) {
      const int64_t end = std::min(begin + rows.run, row_end);
      use(group, begin, end);
      begin = end;
    }
  }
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

  HWY_INLINE V Decode(V code) const {
    const V value = hn::Mul(hn::Sub(code, zero_point_), scale_);
    return shifts_ == Shifts::kOffsets ? hn::Add(value, offset_)
                                       : hn::Mul(value, tensor_scale_);
  }

  HWY_INLINE V Encode(V value, bool rounds) const {
    const V divisor = hn::Mul(scale_, tensor_scale_);
    V code = hn::IfThenZeroElse(hn::Eq(divisor, hn::Zero(D())),
                                hn::Div(hn::Sub(value, offset_), divisor));
    if (rounds) code = hn::Round(code);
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
  const auto apply = [&](auto d, int64_t i, const auto& scaling) HWY_ATTR {
    StoreVector(change(scaling, LoadVector(d, from + 4 * i)), to + 4 * i);
  };
  const Rows& rows = job.rows;
  if (rows.run > 1) {
    return ForEachRun(
        rows, [&](int64_t group, int64_t begin, int64_t end) HWY_ATTR {
          ForEachVector(begin, end, [&](auto d, int64_t i) HWY_ATTR {
            apply(d, i, ScalingOf(d, job, group));
          });
        });
  }
  for (int64_t y = 0; y < rows.count; ++y) {
    const int64_t first = rows.first_groups[y];
    ForEachVector(0, rows.length, [&](auto d, int64_t x) HWY_ATTR {
      const auto load = [d](const float* values)
                            HWY_ATTR { return hn::LoadU(d, values); };
      apply(d, y * rows.length + x, Scaling<decltype(d)>(job, first + x, load));
    });
  }
}

}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_VECTOR_GROUPS_INL_H_
