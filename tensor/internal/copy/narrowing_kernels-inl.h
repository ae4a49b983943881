// Narrows f32 while it transposes. Two or four columns of the source are
// rounded into the 32-bit lanes of one vector, which is half of the transpose;
// the rest is one of words. Unlike stages with a buffer between them, this
// keeps loads and stores in flight together.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_NARROWING_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_NARROWING_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_NARROWING_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_NARROWING_KERNELS_INL_H_
#endif

#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/block_writer-inl.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/transpose_block-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_NEON_WITHOUT_AES

// A step takes four rows of 16 vectors' columns. A small integer is multiplied
// by `reciprocal`, unless kDivides.
template <DType kTo, bool kDivides = false>
HWY_NOINLINE HWY_FLATTEN bool NarrowColumns(const Lines& job,
                                            int64_t row_stride,
                                            float reciprocal,
                                            const std::byte* from,
                                            std::byte* to) {
  constexpr int64_t kBytes = BitWidth(kTo) / 8;
  constexpr int64_t kInWord = 4 / kBytes;
  constexpr int64_t kInPiece = kPieceBytes / kBytes;
  constexpr int64_t kInVector = kVectorBytes / kBytes;
  constexpr int64_t kColumns = kBytes * kInVector;
  static_assert(kColumns <= kLongLineLength);
  const LineFactors& factors = job.factors;
  BlockWriter<Form{kTo}> writer(job.cast.to, factors.zero_points.data == nullptr
                                                 ? 0
                                                 : *factors.zero_points.data);
  const int64_t stride = job.lines.from_stride;
  [[maybe_unused]] const Floats scale = hn::Set(kFloats, reciprocal);
  ForEachStep<kColumns>(job.lines.count, [&](int64_t x) HWY_ATTR {
    [[maybe_unused]] Floats divisors[kInPiece];
    for (int64_t k = 0; kDivides && k < kInPiece; ++k) {
      const auto at = [&](int64_t column) HWY_ATTR {
        return hn::Set(kFloats, *factors.divisors.At(0, x + column));
      };
      divisors[k] = hn::IfThenElse(hn::FirstN(kFloats, 4), at(k),
                                   at(k + kColumns - kInPiece));
    }
    ForEachStep<4>(job.length, [&](int64_t y) HWY_ATTR {
      const std::byte* in = from + (x * stride + 4 * y);
      // A line lasts for four steps, so each prefetches only a share.
      uintptr_t next = reinterpret_cast<uintptr_t>(in) + kLineBytes +
                       (y & 12) * (kColumns / 16) * stride;
      PrefetchLines<kColumns / 4>(next, stride);
      const auto load = [&]([[maybe_unused]] int64_t k) HWY_ATTR {
        const Floats v = LoadPieces(kFloats, in, kInPiece * stride);
        Advance(in, stride);
        if constexpr (kDivides) return hn::Div(v, divisors[k]);
        return kBytes == 1 ? hn::Mul(v, scale) : v;
      };
      Ints rows[kBytes][4];
      HWY_UNROLL(2)
      for (auto& words : rows) {
        HWY_UNROLL(4)
        for (int64_t i = 0; i < 4; ++i) {
          const int64_t k = i * kInWord;
          const Group<Floats> pair = {load(k), load(k + 1)};
          if constexpr (kBytes == 2) {
            words[i] = writer.MixQuickly(pair);
          } else {
            words[i] = writer.MixQuickly({pair, {load(k + 2), load(k + 3)}});
          }
        }
        InterleavePieces(words);
        in += (kInVector - kInPiece) * stride;
      }
      std::byte* out = to + (y * row_stride + x * kBytes);
      HWY_UNROLL(4)
      for (int64_t i = 0; i < 4; ++i) {
        HWY_UNROLL(2)
        for (int64_t part = 0; part < kBytes; ++part)
          StoreVector(rows[part][i], out + part * kVectorBytes);
        Advance(out, row_stride);
      }
    });
  });
  return !writer.TakeDoubt();
}

inline bool NarrowTransposed(const Lines& job, int64_t row_stride,
                             const std::byte* from, std::byte* to) {
  using enum DType;
  const LineOperand<float>& divisors = job.factors.divisors;
  if (job.cast.to == kF16)
    return NarrowColumns<kF16>(job, row_stride, 1, from, to);
  if (job.cast.to == kBF16)
    return NarrowColumns<kBF16>(job, row_stride, 1, from, to);
  const float divisor = divisors.data == nullptr ? 1 : *divisors.data;
  if (divisors.across == 0 && HasExactReciprocal(divisor))
    return NarrowColumns<kS8>(job, row_stride, 1 / divisor, from, to);
  return NarrowColumns<kS8, true>(job, row_stride, 1, from, to);
}

inline void AddNarrowingKernels(Kernels& kernels) {
  kernels.narrow_transposed = NarrowTransposed;
}

#else

// Wider vectors would take more columns than the caches keep, and a fallback is
// not worth the code.
inline void AddNarrowingKernels(Kernels& /*kernels*/) {}

#endif

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_NARROWING_KERNELS_INL_H_
