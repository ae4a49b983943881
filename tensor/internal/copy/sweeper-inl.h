// Cuts lines of numbers into sweeps over whole blocks, and runs the best loops
// for them. The last group of a line starts early if it would not fit.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_SWEEPER_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_SWEEPER_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_SWEEPER_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_SWEEPER_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/block_writer-inl.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/sweep_kernels-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// Runs sweeps for one conversion, by the best loops that it has.
class Sweeper {
 public:
  // `sweep.zero_point` is of use if `has_one_zero_point`.
  Sweeper(Form from, Form to, int factors, bool has_one_zero_point)
      : from_(from),
        to_(WrittenAs(to)),
        factors_(factors),
        quick_factors_(factors & ~(has_one_zero_point ? kWithZeroPoints : 0)) {}

  void Run(const Sweep& sweep) {
    if (!TryOneLoop(from_, factors_, sweep)) RunThroughF32(sweep);
  }

 private:
  // The blocks that pass from one loop to the next at a time.
  static constexpr int64_t kBufferedBlocks = 512 / kBlockLength;

  bool TryOneLoop(Form from, int wanted, const Sweep& sweep) {
    const SweepLoop* loop =
        has_failed_ ? nullptr
                    : FindSweep(from, to_, quick_factors_ & wanted, true);
    if (loop != nullptr && loop->run(sweep)) return true;
    has_failed_ |= loop != nullptr;
    loop = FindSweep(from, to_, factors_ & wanted, false);
    return loop != nullptr && loop->run(sweep);
  }

  HWY_NOINLINE void RunThroughF32(const Sweep& sweep) {
    alignas(kLineBytes) std::byte buffer[kBufferedBlocks * kBlockLength * 4];
    const auto load =
        FindSweep(from_, Form(DType::kF32), factors_ & kSourceStep, false)->run;
    const int64_t width = std::min(sweep.width, kBufferedBlocks);
    const int64_t height = kBufferedBlocks / width;
    for (int64_t y = 0; y < sweep.height; y += height) {
      for (int64_t x = 0; x < sweep.width; x += width) {
        Sweep part = sweep;
        part.width = std::min(width, sweep.width - x);
        part.height = std::min(height, sweep.height - y);
        const auto skip = [&](auto& track) {
          const int64_t row = sweep.width * track.step + track.skip;
          track.first += x * track.step + y * row;
          track.skip = row - part.width * track.step;
        };
        skip(part.from);
        skip(part.to);
        for (auto& track : part.factors) skip(track);
        const Track<std::byte> to = part.to;
        part.to = {buffer, kGroupLength * 4, kBlockLength * 4, 0};
        part.streams = false;
        load(part);
        part.from = {buffer, part.to.group, part.to.step, 0};
        part.to = to;
        part.Omit(kOffset);
        part.Omit(kScale);
        part.ahead = 0;
        part.streams = sweep.streams;
        if (!TryOneLoop(Form(DType::kF32), kDestinationStep, part))
          std::abort();
      }
    }
  }

  Form from_;
  Form to_;
  int factors_;
  int quick_factors_;
  bool has_failed_ = false;
};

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
  bool runs_down() const { return width == 1; }

  // Lays `track` through an array whose lines and planes are `across` and
  // `deep` bytes apart.
  template <typename Byte>
  HWY_INLINE void Lay(Track<Byte>& track, Byte* first, int64_t bits,
                      int64_t across, int64_t deep = 0,
                      int64_t period_mask = -1) const {
    const int64_t down = across << group_y;
    track.first = first + (((x & period_mask) * bits >> 3) + y * across);
    track.group = (group_x * bits >> 3) + group_y * across;
    track.step = runs_down() ? down : (kBlockLength & period_mask) * bits >> 3;
    track.skip = runs_down() ? deep - height * down : down - width * track.step;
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
      Blocks in_room = blocks;
      in_room.y = 0;
      in_room.Lay(track, AsBytes(room_[used]), 0, sizeof(room_[0]));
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
HWY_NOINLINE inline void ConvertRange(const Lines& job, const std::byte* from,
                                      std::byte* to, int64_t begin, int64_t end,
                                      bool streams = false) {
  const Cast& cast = job.cast;
  const int from_bits = cast.from_unpacked ? 8 : BitWidth(cast.from);
  Sweep sweep;
  sweep.ahead = SourceAhead(job.hints, job.length * from_bits >> 3, job.lines);
  // Planes that read on along the same few lines of the source.
  if (job.planes.count > 1 && std::abs(job.planes.from_stride) <= kLineBytes)
    sweep.ahead =
        job.planes.from_stride < 0 ? -kColumnAheadBytes : kColumnAheadBytes;
  sweep.to_dtype = cast.to;
  sweep.streams = streams;
  FactorFeeder factors(job.factors, sweep);
  Sweeper sweeper({cast.from, from_bits}, {cast.to, cast.to_bits},
                  factors.present(), factors.has_one_zero_point());
  const auto run = [&](const Blocks& blocks) HWY_NOINLINE HWY_ATTR {
    if (blocks.width == 0 || blocks.height == 0) return;
    const Extent& lines = job.lines;
    const Extent& planes = job.planes;
    sweep.width = blocks.runs_down() ? blocks.height : blocks.width;
    sweep.height = blocks.runs_down() ? planes.count : blocks.height;
    for (int64_t z = 0; z < (blocks.runs_down() ? 1 : planes.count); ++z) {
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

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SWEEPER_INL_H_
