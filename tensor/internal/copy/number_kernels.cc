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

// The types that fill tensors. The others are not worth an unrolled loop.
constexpr bool IsCommon(DType dtype) {
  using enum DType;
  return dtype == kF32 || dtype == kF16 || dtype == kBF16 || dtype == kS8 ||
         dtype == kU8 || dtype == kS16;
}

// The elements to convert with ordinary stores before streaming can begin; or
// `length` if it should not.
template <DType kTo>
HWY_INLINE int64_t StreamingStart(const std::byte* line, int64_t length) {
  constexpr int64_t kBytes = kStoredBytes<kTo>;
  const int64_t head = -BytesPastLine(line) & (kLineBytes - 1);
  if (head == 0 && length * kBytes % kLineBytes == 0) return 0;
  return head % kBytes == 0 && length * kBytes >= kStreamedRunBytes
             ? head / kBytes
             : length;
}

template <DType kFrom, DType kTo, class Step>
HWY_INLINE void ConvertLines(const Lines& job, const std::byte* from,
                             std::byte* to) {
  constexpr int64_t kStep = kLanes<FloatTag>;
  constexpr int64_t kFromBytes = kStoredBytes<kFrom>;
  constexpr int64_t kToBytes = kStoredBytes<kTo>;
  const int64_t length = job.length;
  const Extent lines = job.lines;
  const Factors factors = job.factors;
  const Hints hints = job.hints;
  Step step(factors, 0);
  for (int64_t y = 0; y < lines.count; ++y) {
    if (factors.across != 0) step = Step(factors, y * factors.across);
    const std::byte* const in = from + y * lines.from_stride;
    std::byte* const out = to + y * lines.to_stride;
    const auto convert = [&](int64_t x) HWY_ATTR {
      return FromFloats<kTo>(
          step.Apply(LoadFloats<kFrom>(in + x * kFromBytes), x),
          step.ZeroPoints(x));
    };
    const auto convert_singly = [&](int64_t begin, int64_t end) HWY_ATTR {
      for (int64_t next = begin; next < end; next += kStep) {
        const int64_t x = PulledBack(next, kStep, length);
        StoreNarrowed<kTo>(convert(x), out + x * kToBytes);
      }
    };
    int64_t x = 0;
    if constexpr (IsCommon(kFrom) && IsCommon(kTo)) {
      bool streams = false;
      if (HWY_UNLIKELY(hints.stream)) {
        const int64_t start = StreamingStart<kTo>(out, length);
        streams = start < length;
        if (streams) convert_singly(0, x = start);
      }
      for (; x + 4 * kStep <= length; x += 4 * kStep) {
        HWY_UNROLL(2)
        for (int64_t k = 0; k < 4 * kStep * kFromBytes; k += kLineBytes) {
          Prefetch(in + x * kFromBytes, hints.from_ahead + k);
        }
        const decltype(convert(x)) vectors[] = {convert(x), convert(x + kStep),
                                                convert(x + 2 * kStep),
                                                convert(x + 3 * kStep)};
        StoreNarrowed<kTo>(vectors, out + x * kToBytes, streams);
      }
    }
    convert_singly(x, length);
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
