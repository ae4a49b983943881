// Cuts lines of numbers into sweeps over whole blocks, and finds the loops for
// them. The last block or group of a line starts early if it would not fit.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

#define STRAKE_SIMD_WITH_AVX512
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/copy/number_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/copy/narrowing_kernels-inl.h"
#include "strake/tensor/internal/copy/sweep_kernels-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"
#include "strake/tensor/internal/copy/wide_kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {
namespace {

using enum DType;

// Blocks of some lines, in elements and lines.
struct Blocks {
  int64_t x;
  int64_t y;
  // From the first group of each to its second.
  int64_t group_x;
  int64_t group_y;
  int64_t width;  // They adjoin along a line.
  int64_t height;

  // Blocks that are alone on their lines make rows down the planes instead.
  bool RunDown() const { return width == 1; }

  // Through an array whose lines and planes are `across` and `deep` bytes
  // apart.
  template <typename Byte>
  HWY_INLINE void Lay(Track<Byte>& track, Byte* first, int64_t bits,
                      int64_t across, int64_t deep = 0,
                      int64_t period_mask = -1) const {
    const int64_t down = across << group_y;
    track.first = first + (((x & period_mask) * bits >> 3) + y * across);
    track.group = (group_x * bits >> 3) + group_y * across;
    track.step = RunDown() ? down : (kBlockLength & period_mask) * bits >> 3;
    track.skip = RunDown() ? deep - height * down : down - width * track.step;
  }
};

// Gives a sweep its factors. It wants a value for each element, so a factor
// with one for each line gets a group's worth here, a band of lines at a time.
class FactorFeeder {
 public:
  HWY_INLINE FactorFeeder(const LineFactors& given, Sweep& sweep) {
    const auto add = [&](Factor factor, const auto& operand) HWY_ATTR {
      if (operand.data == nullptr) return sweep.Omit(factor);
      present_ |= 1 << factor;
      if ((operand.along | operand.across) == 0) {
        sweep.Hold(factor, Spread(factor, AsBytes(operand.data)));
      } else {
        varying_[varying_count_++] = {factor,           AsBytes(operand.data),
                                      operand.along,    4 * operand.across,
                                      4 * operand.deep, operand.period_mask};
      }
    };
    const auto is_one = [](const auto& operand) {
      return operand.data != nullptr && (operand.along | operand.across) == 0;
    };
    add(kOffset, given.offsets);
    if (is_one(given.divisors) && given.scales.data == nullptr &&
        HasExactReciprocal(*given.divisors.data)) {
      const float reciprocal = 1 / *given.divisors.data;
      add(kScale, LineOperand<float>{&reciprocal});
      add(kDivisor, LineOperand<float>());
    } else {
      add(kScale, given.scales);
      add(kDivisor, given.divisors);
    }
    add(kZeroPoint, given.zero_points);
    has_one_zero_point_ = is_one(given.zero_points);
    sweep.zero_point = has_one_zero_point_ ? *given.zero_points.data : 0;
    if (varying_count_ > 0 && given.VariesAcross())
      band_ = (kRoomGroups - kFactorCount) / (2 * varying_count_) * 2;
  }

  int present() const { return present_; }
  bool has_one_zero_point() const { return has_one_zero_point_; }
  // The most lines for one call of Feed(). It is even.
  int64_t band() const { return band_; }

  HWY_INLINE void Feed(const Blocks& blocks, int64_t z, Sweep& sweep) {
    int64_t used = kFactorCount;
    for (const Varying& factor : std::span(varying_, varying_count_)) {
      Track<const std::byte>& track = sweep.factors[factor.factor];
      if (factor.along != 0) {
        blocks.Lay(track, factor.first + z * factor.deep, 32, factor.across,
                   factor.deep, factor.period_mask);
        continue;
      }
      blocks.Lay(track, AsBytes(room_), 0, sizeof(room_[0]));
      track.first = AsBytes(room_[used]);
      const std::byte* value = factor.first + blocks.y * factor.across;
      const int64_t across = factor.across;
      const int64_t end = used + (blocks.height << blocks.group_y);
      for (; used < end; ++used, value += across) Spread(used, value);
    }
  }

 private:
  static constexpr int64_t kRoomGroups = 1024 / kGroupLength;

  struct Varying {
    Factor factor;
    const std::byte* first;
    int64_t along;
    int64_t across;  // In bytes.
    int64_t deep;
    int64_t period_mask;
  };

  static const std::byte* AsBytes(const void* values) {
    return static_cast<const std::byte*>(values);
  }

  HWY_INLINE const std::byte* Spread(int64_t group, const std::byte* value) {
    int32_t bits;
    std::memcpy(&bits, value, sizeof(bits));
    hn::Store(Int(bits), kInts, room_[group]);
    hn::Store(Int(bits), kInts, room_[group] + kLanes<IntTag>);
    return AsBytes(room_[group]);
  }

  alignas(kLineBytes) int32_t room_[kRoomGroups][kGroupLength];
  Varying varying_[kFactorCount];
  int varying_count_ = 0;
  int present_ = 0;
  bool has_one_zero_point_;
  int64_t band_ = int64_t{1} << 62;
};

// Converts elements [begin, end) of every line. It may reach before `begin`.
// Requires: end >= kGroupLength.
HWY_NOINLINE void ConvertRange(const Lines& job, const std::byte* from,
                               std::byte* to, int64_t begin, int64_t end,
                               bool streams = false) {
  const Cast& cast = job.cast;
  const int from_bits = cast.from_unpacked ? 8 : BitWidth(cast.from);
  Sweep sweep;
  sweep.ahead = SourceAhead(job.hints, job.length * from_bits >> 3, job.lines);
  // Planes that read on along the same few lines of the source.
  if (job.planes.count > 1 && std::abs(job.planes.from_stride) <= kLineBytes)
    sweep.ahead = job.planes.from_stride < 0 ? -2 * kLineBytes : 2 * kLineBytes;
  sweep.to_dtype = cast.to;
  sweep.streams = streams;
  FactorFeeder factors(job.factors, sweep);
  Sweeper sweeper({cast.from, from_bits}, {cast.to, cast.to_bits},
                  factors.present(), factors.has_one_zero_point());
  const auto run = [&](const Blocks& blocks) HWY_NOINLINE HWY_ATTR {
    if (blocks.width == 0 || blocks.height == 0) return;
    const Extent& lines = job.lines;
    const Extent& planes = job.planes;
    sweep.width = blocks.RunDown() ? blocks.height : blocks.width;
    sweep.height = blocks.RunDown() ? planes.count : blocks.height;
    for (int64_t z = 0; z < (blocks.RunDown() ? 1 : planes.count); ++z) {
      blocks.Lay(sweep.from, from + z * planes.from_stride, from_bits,
                 lines.from_stride, planes.from_stride);
      blocks.Lay(sweep.to, to + z * planes.to_stride, cast.to_bits,
                 lines.to_stride, planes.to_stride);
      factors.Feed(blocks, z, sweep);
      sweeper.Run(sweep);
    }
  };
  const int64_t width = (end - begin) / kBlockLength;
  const int64_t rest = (end - begin) % kBlockLength;
  for (int64_t y = 0; y < job.lines.count; y += factors.band()) {
    const int64_t height = std::min(factors.band(), job.lines.count - y);
    run({begin, y, kGroupLength, 0, width, height});
    if (rest > kGroupLength) {
      run({end - rest, y, rest - kGroupLength, 0, 1, height});
    } else if (rest > 0) {
      // Two lines share a block, and an odd one is both of its groups.
      run({end - kGroupLength, y, 0, 1, 1, height / 2});
      run({end - kGroupLength, y + height - 1, 0, 0, 1, height % 2});
    }
  }
}

// Requires: D has bytes. Gives a lane to each half byte from `from` on.
template <class D>
HWY_INLINE hn::Vec<D> SpreadNibbles(D d, const std::byte* from) {
  const hn::Repartition<uint16_t, D> pairs;
  const auto bytes = hn::PromoteTo(pairs, LoadVector(hn::Half<D>(), from));
  return hn::And(hn::BitCast(d, hn::Or(bytes, hn::ShiftLeft<4>(bytes))),
                 hn::Set(d, 0x0F));
}

// A line must be this long to pay for a table of its own.
constexpr int64_t kLeastTableLength = 512;

// Four-bit elements have only 16 results, as long as the factors stay the same.
// Returns false, and does nothing, if a table of those would not serve.
HWY_FLATTEN bool TryLookUp(const Lines& job, const std::byte* from,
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
  Lines codes = job;
  codes.length = kLongLineLength;
  codes.lines = {};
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
bool TryWidening(const Lines& job, const std::byte* from, std::byte* to) {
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
  ConvertRange({.length = kLongLineLength, .cast = job.cast},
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
  const int64_t end = head + (job.length - head) / kLineBytes * kLineBytes;
  const bool has_ends = head != 0 || end != job.length;
  if ((has_ends && job.length * bytes < kStreamedRunBytes) ||
      head * BitWidth(job.cast.from) % 8 != 0) {
    return false;
  }
  if (head != 0) ConvertRange(job, from, to, 0, std::max(head, kGroupLength));
  ConvertRange(job, from, to, head, end, /*streams=*/true);
  if (end != job.length) ConvertRange(job, from, to, end, job.length);
  return true;
}

void Convert(const Lines& job, const std::byte* from, std::byte* to) {
  if (job.planes.count == 1 &&
      (TryLookUp(job, from, to) || TryWidening(job, from, to) ||
       (job.hints.stream && TryStreaming(job, from, to)))) {
    return;
  }
  ConvertRange(job, from, to, 0, job.length);
}

void AddKernels(Kernels& kernels) {
  if (kGroupLength <= kMinLineLength) kernels.convert = Convert;
  kernels.convert_long = Convert;
  AddNarrowingKernels(kernels);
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
