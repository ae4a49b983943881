// Converts lines to and from f32, with a scaling step fused in. Any pair with
// f32 on one side is a single kernel, and converter.h chains two for the rest.

#include <cstddef>
#include <cstdint>
#include <optional>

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

// Steps are template arguments, so nothing calls through the base.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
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
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

// 0 where the scale is.
HWY_INLINE Floats Divide(Floats v, Floats scale) {
  return hn::IfThenZeroElse(hn::Eq(scale, hn::Zero(kFloats)),
                            hn::Div(v, scale));
}

template <bool kByReciprocal>
struct UniformDestinationStep {
  HWY_INLINE UniformDestinationStep(const Factors& factors, int64_t entry)
      : factor(hn::Set(kFloats, kByReciprocal ? 1 / factors.scales[entry]
                                              : factors.scales[entry])),
        zero_point(Int(factors.zero_points[entry])) {}
  HWY_INLINE Floats Apply(Floats v, int64_t /*x*/) const {
    return kByReciprocal ? hn::Mul(v, factor) : Divide(v, factor);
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
    return Divide(v, hn::LoadU(kFloats, scales + x));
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

// The elements of each line to convert with ordinary stores before streaming
// can begin; or nothing if it should not.
HWY_INLINE std::optional<int64_t> StreamingStart(const Lines& job,
                                                 const std::byte* to,
                                                 int64_t element_bytes) {
  if (!job.hints.stream ||
      (job.lines.count > 1 && job.lines.to_stride % kLineBytes != 0)) {
    return std::nullopt;
  }
  const int64_t head = -BytesPastLine(to) & (kLineBytes - 1);
  const int64_t bytes = job.length * element_bytes;
  if ((head == 0 && bytes % kLineBytes == 0) ||
      (head % element_bytes == 0 && bytes >= kStreamedRunBytes)) {
    return head / element_bytes;
  }
  return std::nullopt;
}

// Converts elements [begin, end) of every line, kVectors vectors at a time.
// Four must divide the range; a single one may reach outside it, within the
// line.
template <DType kFrom, DType kTo, class Step, int64_t kVectors>
HWY_NOINLINE void ConvertRange(const Lines& job, const std::byte* from,
                               std::byte* to, int64_t begin, int64_t end,
                               [[maybe_unused]] bool streams) {
  constexpr int64_t kStep = kLanes<FloatTag>;
  constexpr int64_t kFromBytes = kStoredBytes<kFrom>;
  constexpr int64_t kToBytes = kStoredBytes<kTo>;
  [[maybe_unused]] const int64_t length = job.length;
  [[maybe_unused]] const int64_t ahead = job.hints.from_ahead;
  const Extent lines = job.lines;
  const int64_t across = job.factors.across;
  Step step(job.factors, 0);
  for (int64_t y = 1;; ++y) {
    const auto convert = [&](int64_t x) HWY_ATTR {
      return FromFloats<kTo>(
          step.Apply(LoadFloats<kFrom>(from + x * kFromBytes), x),
          step.ZeroPoints(x));
    };
    for (int64_t x = begin; x < end; x += kVectors * kStep) {
      if constexpr (kVectors == 1) {
        const int64_t first = PulledBack(x, kStep, length);
        StoreNarrowed<kTo>(convert(first), to + first * kToBytes);
      } else {
        HWY_UNROLL(2)
        for (int64_t k = 0; k < 4 * kStep * kFromBytes; k += kLineBytes) {
          Prefetch(from + x * kFromBytes, ahead + k);
        }
        const decltype(convert(x)) vectors[] = {convert(x), convert(x + kStep),
                                                convert(x + 2 * kStep),
                                                convert(x + 3 * kStep)};
        StoreNarrowed<kTo>(vectors, to + x * kToBytes, streams);
      }
    }
    if (y >= lines.count) return;
    from += lines.from_stride;
    to += lines.to_stride;
    if (HWY_UNLIKELY(across != 0)) step = Step(job.factors, y * across);
  }
}

template <DType kFrom, DType kTo, class Step>
HWY_INLINE void ConvertLines(const Lines& job, const std::byte* from,
                             std::byte* to) {
  constexpr auto kSingly = ConvertRange<kFrom, kTo, Step, 1>;
  int64_t done = 0;
  if constexpr (IsCommon(kFrom) && IsCommon(kTo)) {
    constexpr int64_t kGroup = 4 * kLanes<FloatTag>;
    const std::optional<int64_t> start =
        StreamingStart(job, to, kStoredBytes<kTo>);
    const int64_t head = start.value_or(0);
    done = head + (job.length - head) / kGroup * kGroup;
    if (head > 0) kSingly(job, from, to, 0, head, false);
    ConvertRange<kFrom, kTo, Step, 4>(job, from, to, head, done,
                                      start.has_value());
  }
  if (done < job.length) kSingly(job, from, to, done, job.length, false);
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
