// Writes GGUF blocks with the bytes of ggml's reference code. Where that has no
// defined result, a NaN counts as 0 and a block too small to scale is zeros.
// Included once for each SIMD target.

#if defined(STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_ENCODERS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_ENCODERS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_ENCODERS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_ENCODERS_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/range_kernels-inl.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"
#include "strake/tensor/quantized_blocks.h"

#if HWY_MAX_BYTES <= 32  // A block of codes fills a vector.
HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {

inline constexpr hn::Repartition<int8_t, FloatTag> kCodes;
using Codes = hn::Vec<decltype(kCodes)>;
using Piece = hn::Vec<decltype(kPiece)>;

// The two halves of a block's codes.
struct BlockCodes {
  Piece first;
  Piece second;

  // Requires: all are from 0 to 15.
  HWY_INLINE Piece AsNibbles() const {
    const auto words = hn::BitCast(hn::Full128<uint16_t>(), second);
    return hn::Or(first, hn::BitCast(kPiece, hn::ShiftLeft<4>(words)));
  }
};

HWY_INLINE Floats WithoutNaN(Floats v) {
  return hn::IfThenElseZero(hn::Eq(v, v), v);
}

// Multiplies a block's values by `factor`, lets `adjust` change them, truncates
// them to s8, which must hold their negations too, and lets `finish` change
// that. A NaN is truncated to `zero_code`, as 0 must be.
template <class Adjust, class Finish>
HWY_INLINE BlockCodes EncodeBlock(const std::byte* values, float factor,
                                  int8_t zero_code, const Adjust& adjust,
                                  const Finish& finish) {
  const auto at = [&](int i) HWY_ATTR {
    const Floats v = hn::Mul(LoadVector(kFloats, values + i * kWidth),
                             hn::Set(kFloats, factor));
    return hn::ConvertInRangeTo(kInts, adjust(kIsX86 ? v : WithoutNaN(v)));
  };
  const auto four = [&](int i) HWY_ATTR {
    using engine::Narrow;
    const Codes codes =
        Narrow(kCodes, Narrow(engine::kShorts, at(i), at(i + 1)),
               Narrow(engine::kShorts, at(i + 2), at(i + 3)));
    // x86 makes the least integer of a NaN, which is cheaper to mend in bytes.
    return finish(hn::IfThenElse(hn::Eq(codes, hn::Set(kCodes, INT8_MIN)),
                                 hn::Set(kCodes, zero_code), codes));
  };
#if HWY_MAX_BYTES == 16
  return {hn::BitCast(kPiece, four(0)), hn::BitCast(kPiece, four(4))};
#else
  const auto [first, second] = engine::InOrder(four(0));
  return {hn::BitCast(kPiece, first), hn::BitCast(kPiece, second)};
#endif
}

// What the blocks of Q8_0 and Q4_0 need of their `d`, for a vector of them.
struct BlockScales {
  HWY_INLINE void Set(Floats d) {
    const Floats inverse = hn::Div(hn::Set(kFloats, 1), d);
    hn::StoreU(hn::IfThenZeroElse(hn::IsInf(inverse), inverse), kFloats,
               inverses);
    if constexpr (kHasF16Instructions) {
      StoreVector(hn::DemoteTo(hn::Rebind<hwy::float16_t, FloatTag>(), d),
                  reinterpret_cast<std::byte*>(stored));
    } else {
      float exact[kLanes];
      hn::StoreU(d, kFloats, exact);
      for (int i = 0; i < kLanes; ++i)
        stored[i] = FromDouble(DType::kF16, exact[i]);
    }
  }

  float inverses[kLanes];  // Of `d` before it is rounded; 0 for infinity.
  uint16_t stored[kLanes];
};

// Calls `prepare(batch, prepared)` for each batch of blocks, and
// `encode(prepared, i, values, block)` for each of its blocks. Preparing is a
// batch ahead, so that nothing waits for its divisions.
template <GgufType kType, class Prepared, class Prepare, class Encode>
HWY_INLINE void ForEachBlock(const Job& job, const std::byte* from,
                             std::byte* to, const Prepare& prepare,
                             const Encode& encode) {
  const int64_t ahead = job.ahead;
  Prepared prepared[2];
  int64_t left = job.rows.length / kStep;
  int64_t ready = 0;
  for (int turn = 0; left + ready > 0; turn ^= 1) {
    const int64_t next = std::min<int64_t>(kLanes, left);
    if (next > 0)
      prepare(Batch{from + 4 * kStep * ready, kStep, next}, prepared[turn ^ 1]);
    for (int64_t i = 0; i < ready; ++i) {
      PrefetchValues(from, ahead, kStep);
      encode(prepared[turn], i, from, to);
      from += 4 * kStep;
      to += FormatOf(kType).bytes;
    }
    ready = next;
    left -= next;
  }
}

HWY_FLATTEN inline void EncodeQ8(const Job& job, const std::byte* from,
                                 std::byte* to) {
  const auto prepare = [](const Batch& batch, BlockScales& scales) HWY_ATTR {
    scales.Set(hn::Div(MagnitudesOf(batch), hn::Set(kFloats, 127)));
  };
  // With just under a half, truncation rounds ties away from zero.
  const auto adjust = [](Floats v) HWY_ATTR {
    return hn::Add(v, hn::CopySignToAbs(hn::Set(kFloats, 0x1.fffffep-2f), v));
  };
  const auto finish = [](Codes codes) HWY_ATTR { return codes; };
  const auto encode = [&](const BlockScales& scales, int64_t i,
                          const std::byte* values, std::byte* block) HWY_ATTR {
    const BlockCodes codes =
        EncodeBlock(values, scales.inverses[i], 0, adjust, finish);
    std::memcpy(block, scales.stored + i, 2);
    StoreVector(codes.first, block + 2);
    StoreVector(codes.second, block + 2 + kHalfStep);
  };
  ForEachBlock<GgufType::kQ8_0, BlockScales>(job, from, to, prepare, encode);
}

// The value of largest magnitude in each block; of two, the first.
HWY_INLINE Floats Extremes(const Batch& batch) {
  const Range range = RangesOf(batch, {hn::Zero(kFloats), hn::Zero(kFloats)});
  const Floats opposite = hn::Neg(range.least);
  const Floats extreme = hn::IfThenElse(hn::Gt(opposite, range.greatest),
                                        range.least, range.greatest);
  const auto ties = hn::And(hn::Eq(opposite, range.greatest),
                            hn::Gt(opposite, hn::Zero(kFloats)));
  if (HWY_LIKELY(hn::AllFalse(kFloats, ties))) return extreme;
  float lanes[kLanes];
  hn::StoreU(extreme, kFloats, lanes);
  uint8_t bits[8];
  hn::StoreMaskBits(kFloats, hn::And(ties, hn::FirstN(kFloats, batch.count)),
                    bits);
  for (unsigned left = bits[0]; left != 0; left &= left - 1) {
    const int i = std::countr_zero(left);
    const std::byte* value = batch.values + 4 * kStep * i;
    while (std::abs(LoadScalar<float>(value)) != lanes[i]) value += 4;
    lanes[i] = LoadScalar<float>(value);
  }
  return hn::LoadU(kFloats, lanes);
}

HWY_FLATTEN inline void EncodeQ4(const Job& job, const std::byte* from,
                                 std::byte* to) {
  const auto prepare = [](const Batch& batch, BlockScales& scales) HWY_ATTR {
    scales.Set(hn::Mul(Extremes(batch), hn::Set(kFloats, -0.125f)));
  };
  const auto adjust = [](Floats v) HWY_ATTR {
    return hn::Add(v, hn::Set(kFloats, 8.5f));
  };
  const auto finish = [](Codes codes) HWY_ATTR {
    return hn::Min(codes, hn::Set(kCodes, 15));
  };
  const auto encode = [&](const BlockScales& scales, int64_t i,
                          const std::byte* values, std::byte* block) HWY_ATTR {
    std::memcpy(block, scales.stored + i, 2);
    StoreVector(
        EncodeBlock(values, scales.inverses[i], 8, adjust, finish).AsNibbles(),
        block + 2);
  };
  ForEachBlock<GgufType::kQ4_0, BlockScales>(job, from, to, prepare, encode);
}

// floor(log2(largest)) - 2 with its bias, and at least 0. ggml rounds the
// logarithm to f32 first, which shows just below a power of two.
HWY_INLINE int Mxfp4Exponent(float largest) {
  constexpr uint32_t kNearlyTwice = 0x7FFF00;
  const auto bits = std::bit_cast<uint32_t>(largest);
  int exponent = static_cast<int>(bits >> 23);
  if (HWY_UNLIKELY((bits & kNearlyTwice) == kNearlyTwice)) {
    exponent = 127 + static_cast<int>(std::floor(
                         static_cast<float>(std::log2(double{largest}))));
  }
  return std::max(exponent - 2, 0);
}

// The nearest f4e2m1, from how many whole quarters lie below the magnitude.
// Ties thus go toward zero, and zero has no sign.
HWY_INLINE Codes NearestF4(Codes quarters) {
  // An entry for each quarter up to 2, and then for each half.
  static constexpr uint8_t kNearest[] = {0, 1, 1, 2, 2, 3, 3, 4,
                                         4, 5, 5, 6, 6, 6, 7, 7};
  const Bytes magnitude = hn::BitCast(kBytes, hn::Abs(quarters));
  const Bytes entry = hn::Min(hn::Min(magnitude, hn::Set(kBytes, 15)),
                              hn::AverageRound(magnitude, hn::Set(kBytes, 7)));
  const Bytes code =
      hn::TableLookupBytes(hn::LoadDup128(kBytes, kNearest), entry);
  return hn::Or(hn::BitCast(kCodes, code),
                hn::IfThenElseZero(hn::Lt(quarters, hn::Zero(kCodes)),
                                   hn::Set(kCodes, 8)));
}

HWY_FLATTEN inline void EncodeMxfp4(const Job& job, const std::byte* from,
                                    std::byte* to) {
  // Just under 4, so that a tie falls short of its quarter.
  static constexpr float kQuarters = 0x1.fffffep1f;
  using Magnitudes = std::array<float, kLanes>;
  const auto prepare = [](const Batch& batch, Magnitudes& largest) HWY_ATTR {
    hn::StoreU(MagnitudesOf(batch), kFloats, largest.data());
  };
  const auto finish = [](Codes quarters)
                          HWY_ATTR { return NearestF4(quarters); };
  const auto encode = [&](const Magnitudes& largest, int64_t i,
                          const std::byte* values, std::byte* block) HWY_ATTR {
    const int exponent = Mxfp4Exponent(largest[i]);
    const auto inverse = std::bit_cast<float>((254 - exponent) << 23);
    // At the ends of f32, the two factors or the codes above 3 would overflow.
    const auto carefully = [&](Floats v) HWY_ATTR {
      const Floats limit = hn::Set(kFloats, exponent == 253 ? 3 : 6);
      return hn::Mul(hn::Clamp(WithoutNaN(v), hn::Neg(limit), limit),
                     hn::Set(kFloats, kQuarters));
    };
    const auto as_it_is = [](Floats v) HWY_ATTR { return v; };
    const BlockCodes codes =
        HWY_LIKELY(exponent >= 2 && exponent < 253)
            ? EncodeBlock(values, inverse * kQuarters, 0, as_it_is, finish)
            : EncodeBlock(values, inverse, 0, carefully, finish);
    *block = static_cast<std::byte>(exponent);
    StoreVector(codes.AsNibbles(), block + 1);
  };
  ForEachBlock<GgufType::kMxfp4, Magnitudes>(job, from, to, prepare, encode);
}

inline Kernel FindBlockEncoder(GgufType type) {
  if (type == GgufType::kQ8_0) return EncodeQ8;
  if (type == GgufType::kQ4_0) return EncodeQ4;
  return type == GgufType::kMxfp4 ? EncodeMxfp4 : nullptr;
}

}  // namespace strake::quant_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_ENCODERS_INL_H_
