// From f32 to codes, and to GGUF blocks with the bytes of ggml's reference
// code. The values have just been measured and are in the cache, so these
// kernels keep memory busy by prefetching the next tile.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/copy/simd_targets.h"
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/quantized_blocks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/quant/encode_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/quant/range_kernels-inl.h"
#include "strake/tensor/internal/quant/vector_groups-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::quant_internal::HWY_NAMESPACE {
namespace {

using enum DType;

constexpr hn::Full128<int8_t> kCodes;
using Codes = hn::Vec128<int8_t>;

// The two halves of a step.
struct StepCodes {
  Codes first;
  Codes second;
};

// `encode(value)` for one step of values, truncated. It gives what s8 holds.
template <class Encode>
HWY_INLINE StepCodes EncodeStep(const std::byte* values, int64_t ahead,
                                const Encode& encode) {
  Prefetch(values, ahead);
  Prefetch(values, ahead + 64);
  const hn::Repartition<int16_t, FloatTag> shorts;
  const hn::Repartition<int8_t, FloatTag> bytes;
  const auto at = [&](int i) HWY_ATTR {
    return hn::ConvertInRangeTo(
        kInts, encode(LoadVector(kFloats, values + i * kWidth)));
  };
#if HWY_MAX_BYTES == 16
  const auto four = [&](int i) HWY_ATTR {
    return hn::OrderedDemote2To(
        bytes, hn::OrderedDemote2To(shorts, at(i), at(i + 1)),
        hn::OrderedDemote2To(shorts, at(i + 2), at(i + 3)));
  };
  return {four(0), four(4)};
#else
  // x86 narrows within each piece.
  static constexpr int32_t kOrder[] = {0, 4, 1, 5, 2, 6, 3, 7};
  const auto mixed =
      hn::ReorderDemote2To(bytes, hn::ReorderDemote2To(shorts, at(0), at(1)),
                           hn::ReorderDemote2To(shorts, at(2), at(3)));
  const auto all = hn::BitCast(
      bytes, hn::TableLookupLanes(hn::BitCast(kInts, mixed),
                                  hn::SetTableIndices(kInts, kOrder)));
  return {hn::LowerHalf(kCodes, all), hn::UpperHalf(kCodes, all)};
#endif
}

HWY_INLINE Floats ZeroIfNaN(Floats v) {
  return hn::IfThenElseZero(hn::Eq(v, v), v);
}

// Requires: both are from 0 to 15.
HWY_INLINE Codes JoinNibbles(Codes low, Codes high) {
  return hn::Or(low, hn::BitCast(kCodes, hn::ShiftLeft<4>(hn::BitCast(
                                             hn::Full128<uint16_t>(), high))));
}

template <int kBits>
HWY_FLATTEN void EncodeIntegers(const Job& given, const std::byte* from,
                                std::byte* to) {
  const Job job = given;
  // Unsigned codes are found as signed ones, and get their top bit back.
  constexpr int kHalfRange = 1 << (kBits - 1);
  const int lift = IsSignedInteger(job.codes) ? 0 : kHalfRange;
  const Codes top_bit = hn::Set(kCodes, static_cast<int8_t>(lift));
  const auto saturate = [&](Floats code) HWY_ATTR {
    return hn::Clamp(hn::Sub(ZeroIfNaN(code), hn::Set(kFloats, lift)),
                     hn::Set(kFloats, -kHalfRange),
                     hn::Set(kFloats, kHalfRange - 1));
  };
  ForEachRun(job.rows, [&](int64_t group, int64_t i, int64_t end) HWY_ATTR {
    const auto scaling = ScalingOf(kFloats, job, group);
    do {
      const auto [first, second] =
          EncodeStep(from + 4 * i, job.ahead, [&](Floats value) HWY_ATTR {
            return saturate(scaling.Encode(value, /*rounds=*/true));
          });
      if constexpr (kBits == 8) {
        StoreVector(hn::Xor(first, top_bit), to + i);
        StoreVector(hn::Xor(second, top_bit), to + i + 16);
      } else {
        const auto nibbles = [&](Codes codes) HWY_ATTR {
          return hn::And(hn::Xor(codes, top_bit), hn::Set(kCodes, 15));
        };
        StoreVector(JoinNibbles(nibbles(hn::ConcatEven(kCodes, second, first)),
                                nibbles(hn::ConcatOdd(kCodes, second, first))),
                    to + (i >> 1));
      }
    } while ((i += kStep) < end);
  });
}

HWY_FLATTEN void EncodeAnyRows(const Job& job, const std::byte* from,
                               std::byte* to) {
  const bool rounds = job.rounds;
  const int64_t bytes = 4 * job.rows.count * job.rows.length;
  for (int64_t i = 0; job.ahead != 0 && i < bytes; i += 64)
    Prefetch(from, job.ahead + i);
  Transform(job, from, to, [rounds](const auto& scaling, auto value) HWY_ATTR {
    return scaling.Encode(value, rounds);
  });
}

// What the blocks of Q8_0 and Q4_0 need of their `d`, for a vector of them.
struct BlockScales {
  HWY_INLINE explicit BlockScales(Floats d) {
    const Floats inverse = hn::Div(hn::Set(kFloats, 1), d);
    hn::StoreU(hn::IfThenZeroElse(hn::IsInf(inverse), inverse), kFloats,
               inverses);
    if constexpr (kHasF16Instructions) {
      StoreVector(hn::DemoteTo(hn::Rebind<hwy::float16_t, FloatTag>(), d),
                  reinterpret_cast<std::byte*>(stored));
    } else {
      float exact[kLanes];
      hn::StoreU(d, kFloats, exact);
      for (int i = 0; i < kLanes; ++i) stored[i] = FromDouble(kF16, exact[i]);
    }
  }

  float inverses[kLanes];  // Of `d` before it is rounded; 0 for infinity.
  uint16_t stored[kLanes];
};

// Calls `encode(range, count, values, blocks)` for each vector of blocks.
template <GgufType kType, class Encode>
HWY_INLINE void ForEachVectorOfBlocks(const Job& job, const std::byte* from,
                                      std::byte* to, const Encode& encode) {
  const int64_t count = job.rows.length / kStep;
  const GroupRanges& ranges = *job.factors;
  for (int64_t i = 0; i < count; i += kLanes) {
    encode(LoadRanges(ranges, i), std::min<int64_t>(kLanes, count - i),
           from + 4 * kStep * i, to + FormatOf(kType).bytes * i);
  }
}

HWY_FLATTEN void EncodeQ8(const Job& job, const std::byte* from,
                          std::byte* to) {
  const int64_t ahead = job.ahead;
  ForEachVectorOfBlocks<GgufType::kQ8_0>(
      job, from, to,
      [&](const Range& range, int64_t count, const std::byte* values,
          std::byte* block) HWY_ATTR {
        const BlockScales scales(
            hn::Div(LargestMagnitude(range), hn::Set(kFloats, 127)));
        for (int64_t i = 0; i < count; ++i, values += 4 * kStep) {
          const auto [first, second] =
              EncodeStep(values, ahead, [&](Floats value) HWY_ATTR {
                // With just under a half, truncation rounds ties away from
                // zero.
                const Floats code = ZeroIfNaN(
                    hn::Mul(value, hn::Set(kFloats, scales.inverses[i])));
                return hn::Add(
                    code,
                    hn::CopySignToAbs(hn::Set(kFloats, 0x1.fffffep-2f), code));
              });
          std::memcpy(block, scales.stored + i, 2);
          StoreVector(first, block + 2);
          StoreVector(second, block + 18);
          block += FormatOf(GgufType::kQ8_0).bytes;
        }
      });
}

// The value of largest magnitude in each block; of two, the first.
HWY_INLINE Floats Extremes(const Range& range, int64_t count,
                           const std::byte* values) {
  const Floats opposite = hn::Neg(range.least);
  const Floats extreme = hn::IfThenElse(hn::Gt(opposite, range.greatest),
                                        range.least, range.greatest);
  const auto ties = hn::And(hn::Eq(opposite, range.greatest),
                            hn::Gt(opposite, hn::Zero(kFloats)));
  if (HWY_LIKELY(hn::AllFalse(kFloats, ties))) return extreme;
  float lanes[kLanes];
  hn::StoreU(extreme, kFloats, lanes);
  uint8_t bits[8];
  hn::StoreMaskBits(kFloats, hn::And(ties, hn::FirstN(kFloats, count)), bits);
  for (unsigned left = bits[0]; left != 0; left &= left - 1) {
    const int i = std::countr_zero(left);
    const std::byte* value = values + 4 * kStep * i;
    while (std::abs(LoadScalar<float>(value)) != lanes[i]) value += 4;
    lanes[i] = LoadScalar<float>(value);
  }
  return hn::LoadU(kFloats, lanes);
}

HWY_FLATTEN void EncodeQ4(const Job& job, const std::byte* from,
                          std::byte* to) {
  const int64_t ahead = job.ahead;
  ForEachVectorOfBlocks<GgufType::kQ4_0>(
      job, from, to,
      [&](const Range& range, int64_t count, const std::byte* values,
          std::byte* block) HWY_ATTR {
        const BlockScales scales(
            hn::Mul(Extremes(range, count, values), hn::Set(kFloats, -0.125f)));
        for (int64_t i = 0; i < count; ++i, values += 4 * kStep) {
          const auto [first, second] =
              EncodeStep(values, ahead, [&](Floats value) HWY_ATTR {
                return hn::Add(
                    ZeroIfNaN(
                        hn::Mul(value, hn::Set(kFloats, scales.inverses[i]))),
                    hn::Set(kFloats, 8.5f));
              });
          const Codes largest = hn::Set(kCodes, 15);
          std::memcpy(block, scales.stored + i, 2);
          StoreVector(
              JoinNibbles(hn::Min(first, largest), hn::Min(second, largest)),
              block + 2);
          block += FormatOf(GgufType::kQ4_0).bytes;
        }
      });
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
  const Codes magnitude = hn::Abs(quarters);
  Codes code = hn::IfThenElseZero(hn::Lt(quarters, hn::Zero(kCodes)),
                                  hn::Set(kCodes, 8));
  HWY_UNROLL(7)
  for (const int8_t tie : {1, 3, 5, 7, 10, 14, 20}) {
    code = hn::Sub(
        code,
        hn::VecFromMask(kCodes, hn::Gt(magnitude, hn::Set(kCodes, tie - 1))));
  }
  return code;
}

HWY_FLATTEN void EncodeMxfp4(const Job& job, const std::byte* from,
                             std::byte* to) {
  const int64_t ahead = job.ahead;
  ForEachVectorOfBlocks<GgufType::kMxfp4>(
      job, from, to,
      [&](const Range& range, int64_t count, const std::byte* values,
          std::byte* block) HWY_ATTR {
        float largest[kLanes];
        hn::StoreU(LargestMagnitude(range), kFloats, largest);
        for (int64_t i = 0; i < count; ++i, values += 4 * kStep) {
          const int exponent = Mxfp4Exponent(largest[i]);
          const Floats inverse =
              hn::BitCast(kFloats, hn::Set(kInts, (254 - exponent) << 23));
          // With the largest exponent, the codes above 3 would overflow.
          const Floats limit = hn::Set(kFloats, exponent == 253 ? 3 : 6);
          const auto [first, second] =
              EncodeStep(values, ahead, [&](Floats value) HWY_ATTR {
                const Floats code = hn::Clamp(
                    ZeroIfNaN(hn::Mul(value, inverse)), hn::Neg(limit), limit);
                return hn::Mul(code, hn::Set(kFloats, 0x1.fffffep1f));
              });
          *block = static_cast<std::byte>(exponent);
          StoreVector(JoinNibbles(NearestF4(first), NearestF4(second)),
                      block + 1);
          block += FormatOf(GgufType::kMxfp4).bytes;
        }
      });
}

Kernel FindEncoder(DType codes, const Rows& rows) {
  if (codes == kF32) return EncodeAnyRows;
  if (!IsInteger(codes) || BitWidth(codes) > 8 || !rows.HasWhole(kStep))
    return nullptr;
  return BitWidth(codes) == 4 ? EncodeIntegers<4> : EncodeIntegers<8>;
}

Kernel FindBlockEncoder(GgufType type) {
  if (type == GgufType::kQ8_0) return EncodeQ8;
  if (type == GgufType::kQ4_0) return EncodeQ4;
  return type == GgufType::kMxfp4 ? EncodeMxfp4 : nullptr;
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
