// From f32 to codes. The values have just been measured and are in the cache,
// so these kernels keep memory busy by prefetching the next tile.

#include <cstddef>
#include <cstdint>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/simd_targets.h"
#include "strake/tensor/internal/quant/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/quant/encode_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/quant/block_encoders-inl.h"
#include "strake/tensor/internal/quant/range_kernels-inl.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {
namespace {

using enum DType;

// As the engine's stores take them.
struct ZeroPoints {
  bool are_present;
  engine::Ints points[engine::kGroups];

  explicit operator bool() const { return are_present; }
  HWY_INLINE engine::Group<engine::Ints> operator[](int group) const {
    return {points[group], points[group]};
  }
};

// The engine rounds, saturates and packs. kS8 stands for every integer of 4 or
// 8 bits. The last block starts early if it would not fit, and a tile shorter
// than one goes a quarter at a time.
template <DType kTo, bool kHasOnlyScales>
HWY_FLATTEN void EncodeElements(const Job& given, const std::byte* from,
                                std::byte* to) {
  Job job = given;
  if constexpr (kHasOnlyScales) {
    job.shifts = Shifts::kNone;
    job.zero_point = 0;
    job.tensor_scale = 1;
  }
  const int64_t count = job.rows.element_count();
  const bool is_short = count < engine::kBlockLength;
  const int64_t stride = is_short ? 0 : engine::kGroupLength;
  const int64_t step = is_short ? engine::kGroupLength : engine::kBlockLength;
  const Lookahead ahead(from, job.ahead);
  const int shift = BitWidth(job.codes) == 4 ? 1 : 0;
  for (int64_t next = 0; next < count; next += step) {
    const int64_t first = engine::PulledBack(next, step, count);
    engine::NumberBlock block;
    ZeroPoints zero_points = {job.shifts == Shifts::kZeroPoints ||
                              job.zero_point != 0};
    HWY_UNROLL(4)
    for (int g = 0; g < engine::kGroups; ++g) {
      const uint64_t i = first + g * stride;
      const std::byte* const values = from + 4 * i;
      const auto scaling =
          ScalingOf(kFloats, job, job.rows.half_step_groups[i / kHalfStep]);
      if (g * engine::kGroupLength % kStep == 0) ahead.At(values);
      block[g] = {scaling.Quotient(LoadVector(kFloats, values)),
                  scaling.Quotient(LoadVector(kFloats, values + kWidth))};
      zero_points.points[g] = engine::RoundSmall(scaling.zero_point());
    }
    const engine::BlockDestination codes = {
        .places = {to + (first >> shift), stride >> shift},
        .packs_nibbles = shift == 1};
    if constexpr (kTo == kS8) {
      engine::StoreSmallIntegers(block, job.codes, zero_points, codes);
    } else {
      engine::StoreBlock<kTo>(block, zero_points, codes);
    }
  }
}

template <DType kTo>
void EncodeHalfSteps(const Job& job, const std::byte* from, std::byte* to) {
  (job.HasOnlyScales() ? EncodeElements<kTo, true>
                       : EncodeElements<kTo, false>)(job, from, to);
}

HWY_FLATTEN void EncodeAnyRows(const Job& job, const std::byte* from,
                               std::byte* to) {
  const bool rounds = job.rounds;
  Transform(job, from, to, [rounds](const auto& scaling, auto value) HWY_ATTR {
    return scaling.Encode(value, rounds);
  });
}

Kernel FindEncoder(DType codes, const Rows& rows) {
  if (codes == kF32) return EncodeAnyRows;
  if (rows.half_step_groups == nullptr) return nullptr;
  if (codes == kF4E2M1) return EncodeHalfSteps<kF4E2M1>;
  if (codes == kF8E4M3FN) return EncodeHalfSteps<kF8E4M3FN>;
  return IsInteger(codes) && BitWidth(codes) <= 8 ? EncodeHalfSteps<kS8>
                                                  : nullptr;
}

void AddEncoders(Kernels& kernels) {
  kernels.find_encoder = FindEncoder;
  kernels.find_block_encoder = FindBlockEncoder;
  kernels.measure = Measure;
  kernels.find_scales = FindScales;
  kernels.find_shifts = FindShifts;
}

}  // namespace
}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::quant_internal {

HWY_EXPORT(AddEncoders);

void AddEncodeKernels(int64_t target, Kernels& kernels) {
  ForTarget(HWY_DISPATCH_TABLE(AddEncoders), target)(kernels);
}

}  // namespace strake::quant_internal
#endif  // HWY_ONCE
