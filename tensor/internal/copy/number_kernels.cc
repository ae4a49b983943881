// One loop converts every pair of types, with any scaling. It loads a block as
// f32, applies the factors and stores it, and chooses each of these steps with
// a branch. The branches are always predicted and the block stays in registers,
// so every pair is fused, at the cost in code of one case for each type.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#define STRAKE_SIMD_WITH_AVX512
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/copy/number_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/copy/nibble_kernels-inl.h"
#include "strake/tensor/internal/copy/vector_factors-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"
#include "strake/tensor/internal/copy/wide_kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {
namespace {

using enum DType;
constexpr DType kAny{};

// Where the groups of a block come from.
enum class Grouping : uint8_t {
  kAlong,     // One line.
  kStreamed,  // The same, and they are stored past the caches.
  kAcross,    // Four lines.
  kOne,       // All are the same group.
};

HWY_INLINE void Load(DType dtype, int64_t bits, Places<const std::byte> from,
                     NumberBlock& block) {
  // clang-format off
  switch (dtype) {
    case kBool: return LoadBlock<kBool>(from, block);
    case kS4: return LoadBlock<kS4>(from, block);
    case kU4: return LoadBlock<kU4>(from, block);
    case kS8: return LoadBlock<kS8>(from, block);
    case kU8: return LoadBlock<kU8>(from, block);
    case kS16: return LoadBlock<kS16>(from, block);
    case kU16: return LoadBlock<kU16>(from, block);
    case kS32: return LoadBlock<kS32>(from, block);
    case kF8E4M3FN: return LoadBlock<kF8E4M3FN>(from, block);
    case kF8E5M2: return LoadBlock<kF8E5M2>(from, block);
    case kF8E8M0: return LoadBlock<kF8E8M0>(from, block);
    case kF4E2M1: return bits == 4 ? LoadBlock<kF4E2M1>(from, block)
                                   : LoadBlock<kF4E2M1, 8>(from, block);
    case kF16: return LoadBlock<kF16>(from, block);
    case kBF16: return LoadBlock<kBF16>(from, block);
    case kF32: return LoadBlock<kF32>(from, block);
    case kU32: case kS64: case kU64: case kF64: break;
  }
  // clang-format on
  std::abort();
}

template <class ZeroPoints>
HWY_INLINE void Store(DType dtype, const NumberBlock& block,
                      const ZeroPoints& zero_points,
                      const BlockDestination& to) {
  // clang-format off
  switch (dtype) {
    case kBool: return StoreBlock<kBool>(block, zero_points, to);
    case kS4: case kU4: case kS8: case kU8:
      return StoreSmallIntegers(block, dtype, zero_points, to);
    case kS16: return StoreBlock<kS16>(block, zero_points, to);
    case kU16: return StoreBlock<kU16>(block, zero_points, to);
    case kS32: return StoreBlock<kS32>(block, zero_points, to);
    case kF8E4M3FN: return StoreBlock<kF8E4M3FN>(block, zero_points, to);
    case kF8E5M2: return StoreBlock<kF8E5M2>(block, zero_points, to);
    case kF8E8M0: return StoreBlock<kF8E8M0>(block, zero_points, to);
    case kF4E2M1: return StoreBlock<kF4E2M1>(block, zero_points, to);
    case kF16: return StoreBlock<kF16>(block, zero_points, to);
    case kBF16: return StoreBlock<kBF16>(block, zero_points, to);
    case kF32: return StoreBlock<kF32>(block, zero_points, to);
    case kU32: case kS64: case kU64: case kF64: break;
  }
  // clang-format on
  std::abort();
}

// Prefetches the lines that a block has on one side, `ahead` bytes on.
HWY_INLINE void PrefetchBlock(const std::byte* first, int64_t stride,
                              int64_t lines, int64_t ahead) {
  Prefetch(first, ahead);
  if (lines == 1) return;
  Prefetch(first, ahead + 2 * stride);
  if (lines == 2) return;
  Prefetch(first, ahead + stride);
  Prefetch(first, ahead + 3 * stride);
  if (lines == kGroups) return;
  STRAKE_FOR_EACH_GROUP(g) Prefetch(first, ahead + g * stride + kLineBytes);
}

// A type of the same width, whose loads cost too little for a loop of their
// own.
[[maybe_unused]] constexpr DType TwinOf(DType dtype) {
  if (dtype == kS8) return kU8;
  return dtype == kF16 ? kBF16 : dtype;
}

// Converts elements [begin, end) of every line. The last block along each axis
// starts early if it would not fit, so it may reach before `begin`. A type of
// kAny is read from the job. A source type stands for its twin too, and kS8 for
// every integer result of 4 or 8 bits.
template <class Factors, DType kFrom = kAny, DType kTo = kAny>
HWY_NOINLINE void SweepAs(const Lines& job, const std::byte* from,
                          std::byte* to, int64_t begin, int64_t end,
                          Grouping grouping) {
  const bool along =
      grouping == Grouping::kAlong || grouping == Grouping::kStreamed;
  const int64_t group_x = along ? kGroupLength : 0;
  const int64_t group_y = grouping == Grouping::kAcross ? 1 : 0;
  const int64_t width = along ? kBlockLength : kGroupLength;
  const int64_t height = group_y == 1 ? kGroups : 1;

  const DType from_dtype =
      kFrom == kAny ? job.cast.from
                    : (job.cast.from == kFrom ? kFrom : TwinOf(kFrom));
  const DType to_dtype = kTo == kAny || kTo == kS8 ? job.cast.to : kTo;
  const Extent lines = job.lines;
  const int64_t from_bits =
      kFrom != kAny ? BitWidth(kFrom)
                    : (job.cast.from_unpacked ? 8 : BitWidth(from_dtype));
  const int64_t to_bits = job.cast.to_bits;
  const int64_t from_group =
      group_x * from_bits / 8 + group_y * lines.from_stride;
  const int64_t to_group = group_x * to_bits / 8 + group_y * lines.to_stride;
  const int64_t from_step = width * from_bits / 8;
  const int64_t to_step = width * to_bits / 8;
  Factors factors(job.factors, group_x, group_y);
  const bool fits_bf16 = from_bits <= 8 && !factors.is_scaled();
  const bool streams = grouping == Grouping::kStreamed;
  const int64_t ahead =
      SourceAhead(job.hints, job.length * from_bits / 8, lines);
  const int64_t block_lines =
      (kBlockLength * from_bits / 8 + kLineBytes - 1) / kLineBytes;

  const int64_t last_x = end - width;
  const int64_t first_x = std::min(begin, last_x);
  for (int64_t next_y = 0; next_y < lines.count; next_y += height) {
    const int64_t y = PulledBack(next_y, height, lines.count);
    factors.StartLine(y);
    int64_t x = first_x;
    const std::byte* in = from + (y * lines.from_stride + (x * from_bits >> 3));
    std::byte* out = to + (y * lines.to_stride + (x * to_bits >> 3));
    while (true) {
      PrefetchBlock(
          in, from_group,
          along ? block_lines : std::max<int64_t>(block_lines, kGroups), ahead);
      NumberBlock block;
      Load(from_dtype, from_bits, {in, from_group}, block);
      factors.Scale(x, block);
      const BlockDestination destination = {
          {out, to_group}, streams, to_bits == 4, fits_bf16};
      if constexpr (kTo == kS8) {
        StoreSmallIntegers(block, to_dtype, factors.ZeroPoints(x), destination);
      } else {
        Store(to_dtype, block, factors.ZeroPoints(x), destination);
      }
      x += width;
      in += from_step;
      out += to_step;
      if (HWY_LIKELY(x <= last_x)) continue;
      if (x == end) break;
      in -= (x - last_x) * from_bits >> 3;
      out -= (x - last_x) * to_bits >> 3;
      x = last_x;
    }
  }
}

using SweepFunction = decltype(&SweepAs<AnyFactors>);

[[maybe_unused]] constexpr bool IsSmallInteger(DType dtype) {
  return IsInteger(dtype) && BitWidth(dtype) <= 8;
}

// Whether a pair is worth a loop of its own: to or from the floats that models
// compute in, and between bytes.
[[maybe_unused]] constexpr bool IsCommon(DType from, DType to) {
  const auto is_real = [](DType dtype) {
    return IsFloat(dtype) && BitWidth(dtype) > 8;
  };
  return is_real(from) || is_real(to) || (IsInteger(from) && IsInteger(to));
}

template <DType kFrom, DType... kTos>
void FindSweepFrom(DType to, SweepFunction& sweep) {
  (
      [&] {
        if constexpr (IsCommon(kFrom, kTos)) {
          if (to == kTos) sweep = SweepAs<LineUniformFactors, kFrom, kTos>;
        }
      }(),
      ...);
}

template <DType... kFroms>
SweepFunction FindUniformSweep(const Cast& cast) {
  const DType to = IsSmallInteger(cast.to) ? kS8 : cast.to;
  SweepFunction sweep = SweepAs<LineUniformFactors>;
  const auto find = [&]<DType kFrom>() {
    if (cast.from == kFrom || cast.from == TwinOf(kFrom)) {
      FindSweepFrom<kFrom, kBF16, kFroms...>(to, sweep);
    }
  };
  (find.template operator()<kFroms>(), ...);
  return sweep;
}

// The choices cost as much as the arithmetic of a simple pair. So the types
// that fill tensors get loops of their own, except on a target that is only a
// fallback.
void Sweep(const Lines& job, const std::byte* from, std::byte* to,
           int64_t begin, int64_t end, Grouping grouping) {
  SweepFunction sweep = SweepAs<AnyFactors>;
#if HWY_TARGET != HWY_SSE2
  if (!job.factors.VariesAlong() &&
      (grouping != Grouping::kAcross || !job.factors.VariesAcross())) {
    sweep = FindUniformSweep<kF32, kF16, kS8, kF8E4M3FN>(job.cast);
  } else if (job.cast.to == kF32 &&
             (job.cast.from == kS8 || job.cast.from == kU8)) {
    sweep = SweepAs<AnyFactors, kS8, kF32>;
  } else if (job.cast.from == kF32 && IsSmallInteger(job.cast.to)) {
    sweep = SweepAs<AnyFactors, kF32, kS8>;
  }
#endif
  sweep(job, from, to, begin, end, grouping);
}

// A line must be this long to pay for a table of its own.
constexpr int64_t kLeastTableLength = 512;

// Four-bit elements have only 16 results, as long as the factors stay the same.
// Returns false, and does nothing, if a table of those would not serve.
bool TryLookUp(const Lines& job, const std::byte* from, std::byte* to) {
  const int64_t length = job.length;
  const int to_bits = job.cast.to_bits;
  if (!kShufflesBytes || BitWidth(job.cast.from) != 4 ||
      job.cast.from_unpacked || job.hints.stream ||
      (to_bits != 8 && to_bits != 16) || length < kVectorBytes) {
    return false;
  }
  Lines codes = {
      .length = kLongLineLength, .cast = job.cast, .factors = job.factors};
  const bool varies = job.factors.VariesAcross();
  if (job.factors.VariesAlong() ||
      length * (varies ? 1 : job.lines.count) < kLeastTableLength) {
    return false;
  }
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
      Sweep(codes, reinterpret_cast<const std::byte*>(kEveryCode),
            reinterpret_cast<std::byte*>(table), 0,
            std::max(kMinLineLength, kGroupLength), Grouping::kOne);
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
    for (int64_t next = 0; next < length; next += kVectorBytes) {
      const int64_t x = PulledBack(next, kVectorBytes, length);
      Prefetch(in, (x >> 1) + kRunAheadBytes);
      const auto indices = SpreadNibbles(d, in + (x >> 1));
      const auto bytes = hn::TableLookupBytes(low, indices);
      if (to_bits == 8) {
        hn::StoreU(bytes, d, out + x);
      } else {
        hn::StoreInterleaved2(bytes, hn::TableLookupBytes(high, indices), d,
                              out + 2 * x);
      }
    }
  }
  return true;
}

// An 8-bit float that is not scaled becomes a 16-bit one in half the lanes that
// f32 would take. Its normal numbers move by a constant, and a table has the
// others. Returns false, and does nothing, for any other job.
bool TryWidening(const Lines& job, const std::byte* from, std::byte* to) {
  const DType dtype = job.cast.from;
  bool is_scaled = false;
  LineFactors(job.factors).ForEachPresent([&](auto&) { is_scaled = true; });
  if (!kShufflesBytes || (dtype != kF8E4M3FN && dtype != kF8E5M2) ||
      (job.cast.to != kF16 && job.cast.to != kBF16) || is_scaled ||
      job.hints.stream || job.length < kGroupLength ||
      job.length * job.lines.count < kLeastTableLength) {
    return false;
  }
  static constexpr uint8_t kLowCodes[kLongLineLength] = {0, 1, 2, 3, 4,
                                                         5, 6, 7, 8};
  uint16_t table[kLongLineLength];
  Sweep({.length = kLongLineLength, .cast = job.cast},
        reinterpret_cast<const std::byte*>(kLowCodes),
        reinterpret_cast<std::byte*>(table), 0,
        std::max(kMinLineLength, kGroupLength), Grouping::kOne);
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
    const auto widen = [&](int64_t x) HWY_ATTR {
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
    };
    for (int64_t x = 0; x < length - kGroupLength; x += kGroupLength) {
      Prefetch(in, x + ahead);
      widen(x);
    }
    widen(length - kGroupLength);
  }
  return true;
}

// Streams the whole cache lines of the destination, if there are enough.
bool TryStreaming(const Lines& job, const std::byte* from, std::byte* to) {
  const int64_t bytes = job.cast.to_bits / 8;
  const int64_t head_bytes = -BytesPastLine(to) & (kLineBytes - 1);
  if (bytes == 0 || head_bytes % bytes != 0 ||
      (job.lines.count > 1 && job.lines.to_stride % kLineBytes != 0)) {
    return false;
  }
  const int64_t head = head_bytes / bytes;
  const int64_t end = head + (job.length - head) / kBlockLength * kBlockLength;
  const bool has_ends = head != 0 || end != job.length;
  if ((has_ends && job.length * bytes < kStreamedRunBytes) ||
      head * BitWidth(job.cast.from) % 8 != 0) {
    return false;
  }
  if (head != 0)
    Sweep(job, from, to, 0, std::max(head, kGroupLength), Grouping::kOne);
  Sweep(job, from, to, head, end, Grouping::kStreamed);
  if (end != job.length) Sweep(job, from, to, end, job.length, Grouping::kOne);
  return true;
}

void Convert(const Lines& job, const std::byte* from, std::byte* to) {
  if (TryLookUp(job, from, to) || TryWidening(job, from, to)) return;
  if (job.hints.stream && TryStreaming(job, from, to)) return;
  const int64_t whole = job.length / kBlockLength * kBlockLength;
  const bool has_lines = job.lines.count >= kGroups;
  // The rest of a short line is a large share of it, so it gets no whole block.
  if (whole == job.length || whole >= 4 * kBlockLength ||
      (whole > 0 && !has_lines)) {
    return Sweep(job, from, to, 0, job.length, Grouping::kAlong);
  }
  if (whole > 0) Sweep(job, from, to, 0, whole, Grouping::kAlong);
  Sweep(job, from, to, whole, job.length,
        has_lines ? Grouping::kAcross : Grouping::kOne);
}

void AddKernels(Kernels& kernels) {
  if (kGroupLength <= kMinLineLength) kernels.convert = Convert;
  kernels.convert_long = Convert;
  kernels.find_wide_cast = FindWideCast;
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
