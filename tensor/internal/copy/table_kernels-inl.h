// Conversions from so few codes that a byte shuffle can look their results up.
// The ordinary loops fill the tables.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_TABLE_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_TABLE_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_TABLE_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_TABLE_KERNELS_INL_H_
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/sweeper-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// Requires: D has bytes. Gives a lane to each half byte from `from` on.
template <class D>
HWY_INLINE hn::Vec<D> SpreadNibbles(D d, const std::byte* from) {
  const hn::Repartition<uint16_t, D> pairs;
  const auto bytes = hn::PromoteTo(pairs, LoadVector(hn::Half<D>(), from));
  return hn::And(hn::BitCast(d, hn::Or(bytes, hn::ShiftLeft<4>(bytes))),
                 hn::Set(d, 0x0F));
}

// `job`, for one line of `length` codes whose results fill a table.
HWY_INLINE Lines ForTable(Lines job, int64_t length) {
  job.length = length;
  job.lines = {};
  return job;
}

// A line must be this long to pay for a table of its own.
inline constexpr int64_t kLeastTableLength = 512;

// Four-bit elements have only 16 results, as long as the factors stay the same.
// Returns false, and does nothing, if a table of those would not serve.
HWY_FLATTEN inline bool TryLookUp(const Lines& job, const std::byte* from,
                                  std::byte* to) {
  const int64_t length = job.length;
  const int to_bits = job.cast.to_bits;
  if (!kShufflesBytes || BitWidth(job.cast.from) != 4 ||
      job.cast.from_unpacked || job.hints.stream ||
      (to_bits != 8 && to_bits != 16) || length < kVectorBytes) {
    return false;
  }
  const bool varies = job.factors.VariesAcross();
  if (job.factors.VariesAlong() ||
      length * (varies ? 1 : job.lines.count) < kLeastTableLength) {
    return false;
  }
  Lines codes = ForTable(job, kLongLineLength);
  const hn::ScalableTag<uint8_t> d;
  auto low = hn::Zero(d);
  auto high = hn::Zero(d);
  for (int64_t y = 0; y < job.lines.count; ++y) {
    if (y == 0 || varies) {
      if (y != 0)
        codes.factors.ForEachPresent(
            [](auto& operand) { operand.data += operand.across; });
      static constexpr uint64_t kEveryCode[] = {0xFEDCBA9876543210, 0};
      uint8_t table[2 * kLongLineLength];
      ConvertRange(codes, reinterpret_cast<const std::byte*>(kEveryCode),
                   reinterpret_cast<std::byte*>(table), 0, kLongLineLength);
      low = hn::LoadDup128(d, table);
      if (to_bits == 16) {
        const auto first = low;
        const auto second = hn::LoadDup128(d, table + 16);
        const hn::Full128<uint8_t> piece;
        const auto a = hn::ResizeBitCast(piece, first);
        const auto b = hn::ResizeBitCast(piece, second);
        hn::StoreU(hn::ConcatEven(piece, b, a), piece, table);
        hn::StoreU(hn::ConcatOdd(piece, b, a), piece, table + 16);
        low = hn::LoadDup128(d, table);
        high = hn::LoadDup128(d, table + 16);
      }
    }
    const std::byte* const in = from + y * job.lines.from_stride;
    auto* const out = reinterpret_cast<uint8_t*>(to + y * job.lines.to_stride);
    ForEachStep<kVectorBytes>(length, [&](int64_t x) HWY_ATTR {
      Prefetch(in, (x >> 1) + kRunAheadBytes);
      const auto indices = SpreadNibbles(d, in + (x >> 1));
      const auto bytes = hn::TableLookupBytes(low, indices);
      if (to_bits == 8) {
        hn::StoreU(bytes, d, out + x);
      } else {
        hn::StoreInterleaved2(bytes, hn::TableLookupBytes(high, indices), d,
                              out + 2 * x);
      }
    });
  }
  return true;
}

// An 8-bit float that is not scaled becomes a 16-bit one in half the lanes that
// f32 would take. Its normal numbers move by a constant, and a table has the
// others. Returns false, and does nothing, for any other job.
HWY_FLATTEN inline bool TryWidening(const Lines& job, const std::byte* from,
                                    std::byte* to) {
  using enum DType;
  const DType dtype = job.cast.from;
  if (!kShufflesBytes || (dtype != kF8E4M3FN && dtype != kF8E5M2) ||
      (job.cast.to != kF16 && job.cast.to != kBF16) || job.factors.IsScaled() ||
      job.hints.stream || job.length < kGroupLength ||
      job.length * job.lines.count < kLeastTableLength) {
    return false;
  }
  static constexpr uint8_t kLowCodes[kLongLineLength] = {0, 1, 2, 3, 4,
                                                         5, 6, 7, 8};
  uint16_t table[kLongLineLength];
  ConvertRange(ForTable(job, kLongLineLength),
               reinterpret_cast<const std::byte*>(kLowCodes),
               reinterpret_cast<std::byte*>(table), 0, kLongLineLength);
  const auto narrow = dtype_internal::TraitsOf(dtype).format;
  const auto wide = dtype_internal::TraitsOf(job.cast.to).format;
  const int factor = 1 << (wide.fraction_bits - narrow.fraction_bits);
  const Shorts times = Short(factor);
  const Shorts plus = Short(table[8] - 8 * factor);
  const Shorts largest = Short(narrow.largest_code());
  const Shorts infinity = Short(0x8000 - (1 << wide.fraction_bits));
  const hn::ScalableTag<uint8_t> bytes;
  const auto lows = hn::LoadDup128(bytes, reinterpret_cast<uint8_t*>(table));
  const Extent lines = job.lines;
  const int64_t length = job.length;
  const int64_t ahead = SourceAhead(job.hints, length, lines);
  for (int64_t y = 0; y < lines.count; ++y) {
    const std::byte* const in = from + y * lines.from_stride;
    std::byte* const out = to + y * lines.to_stride;
    ForEachStep<kGroupLength>(length, [&](int64_t x) HWY_ATTR {
      Prefetch(in, x + ahead);
      const Shorts bits = hn::PromoteTo(
          kShorts, LoadVector(hn::Rebind<int8_t, ShortTag>(), in + x));
      const Shorts code = hn::And(bits, Short(0x7F));
      const Shorts low = hn::BitCast(
          kShorts, hn::TableLookupBytes(
                       lows, hn::BitCast(bytes, hn::MulAdd(code, Short(0x202),
                                                           Short(0x100)))));
      const Shorts size = hn::IfThenElse(hn::Lt(code, Short(8)), low,
                                         hn::MulAdd(code, times, plus));
      StoreVector(
          hn::Or3(size, hn::IfThenElseZero(hn::Gt(code, largest), infinity),
                  hn::And(bits, Short(0x8000))),
          out + 2 * x);
    });
  }
  return true;
}

// Fewer bytes than this do not pay for converting all 256 first.
inline constexpr int64_t kLeastSummedLength = 4096;

// With scales that are powers of two, the result of a byte is often the sum of
// one term for each of its halves, up to a limit for the high one. Returns
// false, and does nothing, unless that holds for all 256.
HWY_FLATTEN inline bool TrySummingHalves(const Lines& job,
                                         const std::byte* from, std::byte* to) {
  const LineFactors& factors = job.factors;
  const auto is_shift = [](const LineOperand<float>& operand) {
    return operand.data == nullptr || HasExactReciprocal(*operand.data);
  };
  if (!kShufflesBytes || BitWidth(job.cast.from) != 8 ||
      !IsInteger(job.cast.from) || BitWidth(job.cast.to) != 8 ||
      job.length * job.lines.count < kLeastSummedLength ||
      job.length < kVectorBytes || job.hints.stream || factors.VariesAlong() ||
      factors.VariesAcross() || !is_shift(factors.scales) ||
      !is_shift(factors.divisors)) {
    return false;
  }
  constexpr int kCodes = 256;
  static constexpr auto kEveryCode = [] {
    std::array<uint8_t, kCodes> codes;
    std::iota(codes.begin(), codes.end(), 0);
    return codes;
  }();
  const auto* const codes = reinterpret_cast<const std::byte*>(&kEveryCode);
  uint8_t results[kCodes];
  ConvertRange(ForTable(job, kCodes), codes,
               reinterpret_cast<std::byte*>(results), 0, kCodes);

  // The sums saturate as if the results were unsigned. The low halves take
  // their terms from the row that saturates least.
  const uint8_t sign = IsSignedInteger(job.cast.to) ? 0x80 : 0;
  uint8_t firsts[kPieceBytes];
  uint8_t lasts[kPieceBytes];
  int64_t widest = 0;
  for (int64_t row = 0; row < kPieceBytes; ++row) {
    firsts[row] = results[row * kPieceBytes] ^ sign;
    lasts[row] = results[(row + 1) * kPieceBytes - 1] ^ sign;
    if (lasts[row] - firsts[row] > lasts[widest] - firsts[widest]) widest = row;
  }
  const hn::ScalableTag<uint8_t> d;
  const auto signs = hn::Set(d, sign);
  const auto highs = hn::LoadDup128(d, firsts);
  const auto limits = hn::LoadDup128(d, lasts);
  const auto lows = hn::Sub(hn::LoadDup128(d, results + widest * kPieceBytes),
                            hn::Set(d, results[widest * kPieceBytes]));
  const auto convert = [&](const std::byte* bytes) HWY_ATTR {
    const auto v = LoadVector(d, bytes);
    const auto high = hn::ShiftRight<4>(v);
    const auto sum = hn::SaturatedAdd(
        hn::TableLookupBytes(highs, high),
        hn::TableLookupBytes(lows, hn::And(v, hn::Set(d, 0x0F))));
    return hn::Xor(hn::Min(sum, hn::TableLookupBytes(limits, high)), signs);
  };
  for (int64_t x = 0; x < kCodes; x += kVectorBytes) {
    if (!hn::AllTrue(d, hn::Eq(convert(codes + x), hn::LoadU(d, results + x))))
      return false;
  }
  const Extent lines = job.lines;
  const int64_t ahead = SourceAhead(job.hints, job.length, lines);
  for (int64_t y = 0; y < lines.count; ++y) {
    const std::byte* const in = from + y * lines.from_stride;
    std::byte* const out = to + y * lines.to_stride;
    ForEachStep<kVectorBytes>(job.length, [&](int64_t x) HWY_ATTR {
      Prefetch(in, x + ahead);
      StoreVector(convert(in + x), out + x);
    });
  }
  return true;
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_TABLE_KERNELS_INL_H_
