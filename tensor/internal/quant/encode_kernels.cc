// From f32 to codes. Memory is only kept busy if it is read at a steady pace.
// So short groups are measured a few at a time, just before they are encoded;
// and where a whole tile was measured first, the next one is prefetched.

#include <cstddef>
#include <cstdint>

#define STRAKE_SIMD_WITH_AVX512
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
  engine::Group<engine::Ints> points[engine::kGroups];

  explicit operator bool() const { return are_present; }
  HWY_INLINE engine::Group<engine::Ints> operator[](int group) const {
    return points[group];
  }
};

// For the batch that starts with `group`, of a row's `groups`.
HWY_NOINLINE HWY_FLATTEN void ComputeScales(const Job& job,
                                            const std::byte* from,
                                            int64_t group, int64_t groups) {
  WithRun(job.rows.run, [&](int64_t run) HWY_ATTR {
    const Floats largest =
        MagnitudesOf({from + 4 * run * group, run, groups - group});
    hn::StoreU(ScalesFor(largest, *job.rule, job.tensor_scale), kFloats,
               job.computed->scales + group);
  });
}

// The engine rounds, saturates and packs. kS8 and kS4 stand for the unsigned
// types too. The last block starts early if it would not fit.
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
  const int64_t batch = kLanes * job.rows.run;
  // Measuring runs up to two batches ahead.
  const int64_t ahead =
      job.ahead + (job.rule && job.ahead != 0 ? 4 * batch : 0);
  const int64_t groups = job.rule ? count / job.rows.run : 0;
  int64_t scaled = 0;
  engine::BlockWriter<engine::Form{kTo}> writer(job.codes);
  for (int64_t next = 0; next < count; next += engine::kBlockLength) {
    for (; scaled < groups && scaled * job.rows.run <= next + batch;
         scaled += kLanes) {
      ComputeScales(given, from, scaled, groups);
    }
    const int64_t first = engine::PulledBack(next, engine::kBlockLength, count);
    const std::byte* const values = from + 4 * first;
    const uint16_t* const groups_here =
        job.rows.half_step_groups + static_cast<uint64_t>(first) / kHalfStep;
    PrefetchValues(values, ahead, engine::kBlockLength);
    engine::NumberBlock block;
    ZeroPoints zero_points = {job.shifts == Shifts::kZeroPoints ||
                              job.zero_point != 0};
    HWY_UNROLL(2)
    for (int g = 0; g < engine::kGroups; ++g) {
      const int i = g * engine::kGroupLength;
      const auto low = ScalingOf(kFloats, job, groups_here[i / kHalfStep]);
      const auto high =
          ScalingOf(kFloats, job, groups_here[(i + kLanes) / kHalfStep]);
      block[g] = {low.Quotient(LoadVector(kFloats, values + 4 * i)),
                  high.Quotient(LoadVector(kFloats, values + 4 * i + kWidth))};
      zero_points.points[g] = {engine::RoundSmall(low.zero_point()),
                               engine::RoundSmall(high.zero_point())};
    }
    constexpr int kShift = BitWidth(kTo) == 4 ? 1 : 0;
    const engine::BlockDestination codes = {
        {to + (first >> kShift), engine::kGroupLength >> kShift}};
    writer.StoreQuickly(block, zero_points, codes);
    if (HWY_UNLIKELY(writer.TakeDoubt()))
      writer.Store(block, zero_points, codes);
  }
}

template <DType kTo>
void EncodeHalfSteps(const Job& job, const std::byte* from, std::byte* to) {
  (job.HasOnlyScales() ? EncodeElements<kTo, true>
                       : EncodeElements<kTo, false>)(job, from, to);
}

Kernel FindFusedEncoder(DType codes, const Rows& rows) {
  if (rows.half_step_groups == nullptr ||
      rows.element_count() < engine::kBlockLength)
    return nullptr;
  if (codes == kF4E2M1) return EncodeHalfSteps<kF4E2M1>;
  if (codes == kF8E4M3FN) return EncodeHalfSteps<kF8E4M3FN>;
  if (!engine::IsSmallInteger(codes)) return nullptr;
  return BitWidth(codes) == 4 ? EncodeHalfSteps<kS4> : EncodeHalfSteps<kS8>;
}

#if HWY_TARGET == HWY_AVX3

void AddEncoders(Kernels& kernels) {
  kernels.find_wide_encoder = FindFusedEncoder;
}

#else

HWY_FLATTEN void EncodeAnyRows(const Job& job, const std::byte* from,
                               std::byte* to) {
  const bool rounds = job.rounds;
  Transform(job, from, to, [rounds](const auto& scaling, auto value) HWY_ATTR {
    return scaling.Encode(value, rounds);
  });
}

Kernel FindEncoder(DType codes, const Rows& rows) {
  return codes == kF32 ? EncodeAnyRows : FindFusedEncoder(codes, rows);
}

void AddEncoders(Kernels& kernels) {
  kernels.find_encoder = FindEncoder;
  kernels.find_block_encoder = FindBlockEncoder;
  kernels.measure = Measure;
  kernels.find_scales = FindScales;
  kernels.find_shifts = FindShifts;
}

#endif

}  // namespace
}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::quant_internal {

HWY_EXPORT(AddEncoders);

void AddEncodeKernels(int64_t target, Kernels& kernels) {
  if (target == HWY_AVX3) AddEncodeKernels(HWY_AVX2, kernels);
  ForTarget(HWY_DISPATCH_TABLE(AddEncoders), target)(kernels);
}

}  // namespace strake::quant_internal
#endif  // HWY_ONCE
