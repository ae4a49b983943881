// Converts lines to and from f32, with a scaling step fused in. Any pair with
// f32 on one side is a single kernel, and converter.h chains two for the rest.

#include <cstddef>
#include <cstdint>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/copy/number_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {
namespace {

static_assert(kLanes<FloatTag> <= kMinLineLength);

// A step is made for each line, from the line's first entry in the tables.
// Apply() and ZeroPoints() are for the vector at position x of the line.

struct NoStep {
  HWY_INLINE NoStep(const Factors& /*factors*/, int64_t /*entry*/) {}
  HWY_INLINE Floats Apply(Floats v, int64_t /*x*/) const { return v; }
  HWY_INLINE Ints ZeroPoints(int64_t /*x*/) const { return hn::Zero(kInts); }
};

struct UniformSourceStep : NoStep {
  HWY_INLINE UniformSourceStep(const Factors& factors, int64_t entry)
      : NoStep(factors, entry),
        scale(hn::Set(kFloats, factors.scales[entry])),
        offset(hn::Set(kFloats, factors.offsets[entry])) {}
  HWY_INLINE Floats Apply(Floats v, int64_t /*x*/) const {
    return hn::Mul(hn::Sub(v, offset), scale);
  }

  Floats scale;
  Floats offset;
};

struct VaryingSourceStep : NoStep {
  HWY_INLINE VaryingSourceStep(const Factors& factors, int64_t entry)
      : NoStep(factors, entry),
        scales(factors.scales + entry),
        offsets(factors.offsets + entry) {}
  HWY_INLINE Floats Apply(Floats v, int64_t x) const {
    return hn::Mul(hn::Sub(v, hn::LoadU(kFloats, offsets + x)),
                   hn::LoadU(kFloats, scales + x));
  }

  const float* scales;
  const float* offsets;
};

template <bool kByReciprocal>
struct UniformDestinationStep {
  HWY_INLINE UniformDestinationStep(const Factors& factors, int64_t entry)
      : factor(hn::Set(kFloats, kByReciprocal ? 1 / factors.scales[entry]
                                              : factors.scales[entry])),
        zero_point(Int(factors.zero_points[entry])) {}
  HWY_INLINE Floats Apply(Floats v, int64_t /*x*/) const {
    return kByReciprocal ? hn::Mul(v, factor) : hn::Div(v, factor);
  }
  HWY_INLINE Ints ZeroPoints(int64_t /*x*/) const { return zero_point; }

  Floats factor;
  Ints zero_point;
};

struct VaryingDestinationStep {
  HWY_INLINE VaryingDestinationStep(const Factors& factors, int64_t entry)
      : scales(factors.scales + entry),
        zero_points(factors.zero_points + entry) {}
  HWY_INLINE Floats Apply(Floats v, int64_t x) const {
    return hn::Div(v, hn::LoadU(kFloats, scales + x));
  }
  HWY_INLINE Ints ZeroPoints(int64_t x) const {
    return hn::LoadU(kInts, zero_points + x);
  }

  const float* scales;
  const int32_t* zero_points;
};

template <DType kFrom, DType kTo, class Step>
HWY_INLINE void ConvertLines(const Lines& job, const std::byte* from,
                             std::byte* to) {
  constexpr int64_t kStep = kLanes<FloatTag>;
  const int64_t length = job.length;
  const Extent lines = job.lines;
  const Factors factors = job.factors;
  Hints hints = job.hints;
  hints.stream &= kStep * kStoredBytes<kTo> >= 16;
  hints = ForStreamingKernel(hints);
  for (int64_t y = 0; y < lines.count; ++y) {
    const Step step(factors, y * factors.across);
    const std::byte* const from_line = from + y * lines.from_stride;
    std::byte* const to_line = to + y * lines.to_stride;
    for (int64_t next = 0; next < length; next += kStep) {
      const int64_t x = PulledBack(next, kStep, length);
      const std::byte* const in = from_line + x * kStoredBytes<kFrom>;
      std::byte* const out = to_line + x * kStoredBytes<kTo>;
      PrefetchNext(hints, in, out);
      const Floats v = step.Apply(LoadFloats<kFrom>(in), x);
      StoreVector(FromFloats<kTo>(v, step.ZeroPoints(x)), out, hints.stream);
    }
  }
}

template <DType kFrom>
void Decode(const Lines& job, const std::byte* from, std::byte* to) {
  if (job.factors.scales == nullptr) {
    ConvertLines<kFrom, DType::kF32, NoStep>(job, from, to);
  } else if (job.factors.along == 0) {
    ConvertLines<kFrom, DType::kF32, UniformSourceStep>(job, from, to);
  } else {
    ConvertLines<kFrom, DType::kF32, VaryingSourceStep>(job, from, to);
  }
}

template <DType kTo>
void Encode(const Lines& job, const std::byte* from, std::byte* to) {
  if (job.factors.scales == nullptr) {
    ConvertLines<DType::kF32, kTo, NoStep>(job, from, to);
  } else if (job.factors.along != 0) {
    ConvertLines<DType::kF32, kTo, VaryingDestinationStep>(job, from, to);
  } else if (job.factors.exact_reciprocals) {
    ConvertLines<DType::kF32, kTo, UniformDestinationStep<true>>(job, from, to);
  } else {
    ConvertLines<DType::kF32, kTo, UniformDestinationStep<false>>(job, from,
                                                                  to);
  }
}

template <DType... kDTypes>
void AddBothWays(Kernels& kernels) {
  ((kernels.decode[static_cast<size_t>(kDTypes)] = Decode<kDTypes>), ...);
  ((kernels.encode[static_cast<size_t>(kDTypes)] = Encode<kDTypes>), ...);
}

void AddKernels(Kernels& kernels) {
  using enum DType;
  AddBothWays<kBool, kS8, kU8, kS16, kU16, kS32, kF8E4M3FN, kF8E5M2, kF16,
              kBF16, kF32>(kernels);
  // Unpacked, these read as s8 and u8, but they saturate sooner.
  kernels.encode[static_cast<size_t>(kS4)] = Encode<kS4>;
  kernels.encode[static_cast<size_t>(kU4)] = Encode<kU4>;
}

}  // namespace
}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::copy_internal {

HWY_EXPORT(AddKernels);

void AddNumberKernels(int64_t target, Kernels& kernels) {
  ForTarget(HWY_DISPATCH_TABLE(AddKernels), target)(kernels);
}

}  // namespace strake::copy_internal
#endif  // HWY_ONCE
