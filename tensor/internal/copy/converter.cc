// Scaling is defined in f32, and every type of up to 16 bits fits f32 exactly,
// so those conversions go by way of f32 and still round only once. A wider
// value on its way to such a type is first saturated to s32, or rounded to odd.

#include "strake/tensor/internal/copy/converter.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"

namespace strake::copy_internal {
namespace {

using enum DType;

// The elements that pass from one stage to the next at a time, in all.
constexpr int64_t kChunkLength = 1024;

// The elements that are gathered at a time. More would only take stack.
constexpr int64_t kGatheredLength = 128;

// The most that short lines are joined to, so that they fill their vectors.
constexpr int64_t kJoinedLength = kMinLineLength * kMinLineLength;

// The bits that rounding to odd keeps: two more than the result has. A float
// gets no more than it needs, since they must also fit a subnormal f32.
int OddBits(DType to) {
  return 2 + (IsFloat(to)
                  ? dtype_internal::TraitsOf(to).format.fraction_bits + 1
                  : BitWidth(to));
}

// Whether every s32 that f32 rounds is out of the type's range anyway.
bool EndsBeforeF32Rounds(DType dtype) {
  return IsFloat(dtype) ? dtype_internal::TraitsOf(dtype).format.bias() < 23
                        : BitWidth(dtype) < 24;
}

// The last step for an integer of 32 or 64 bits with a zero point, whose sum no
// vector of f32 holds.
void QuantizeEach(const Lines& job, const std::byte* from, std::byte* to) {
  const LineFactors& factors = job.factors;
  for (int64_t y = 0; y < job.lines.count; ++y) {
    for (int64_t x = 0; x < job.length; ++x) {
      const DType dtype = job.cast.from;
      const ElementBits bits = LoadElement(job.cast.from_unpacked ? kU8 : dtype,
                                           from + y * job.lines.from_stride, x);
      const auto factor = [&](const LineOperand<float>& operand,
                              float otherwise) {
        return operand.data == nullptr ? otherwise : *operand.At(x, y);
      };
      const float value = Dequantize(dtype, bits, factor(factors.scales, 1),
                                     factor(factors.offsets, 0));
      StoreElement(job.cast.to, to + y * job.lines.to_stride, x,
                   Quantize(job.cast.to, value, factor(factors.divisors, 1),
                            *factors.zero_points.At(x, y)));
    }
  }
}

// Returns the steps along the line of all the factors, or-ed together.
int64_t PlaceOnLines(const Factors& factors, const Loop& line,
                     const Loop& lines, const Loop& planes,
                     const Offsets& start, LineFactors& placed) {
  const auto place = [&](const auto& operand, int64_t Offsets::* side,
                         auto& result) {
    const int64_t stride = operand.data == nullptr ? 0 : operand.stride;
    result.data = operand.data + start.*side * stride;
    result.along = line.step.*side * stride;
    result.across = lines.step.*side * stride;
    result.period_mask = -1;
    result.deep = planes.step.*side * stride;
    return result.along;
  };
  constexpr auto kSource = &Offsets::source_factor;
  constexpr auto kDestination = &Offsets::destination_factor;
  return place(factors.source_offsets, kSource, placed.offsets) |
         place(factors.source_scales, kSource, placed.scales) |
         place(factors.destination_scales, kDestination, placed.divisors) |
         place(factors.zero_points, kDestination, placed.zero_points);
}

// Whether short lines adjoin, and all have the same factors.
bool Repeats(const Loop& line, const Loop& lines) {
  return line.count <= kMinLineLength && lines.count >= kMinLineLength &&
         lines.step == Offsets{line.step.from, line.step.to} * line.count;
}

// `factors`, from element x of line y on.
LineFactors From(LineFactors factors, int64_t x, int64_t y) {
  factors.ForEachPresent(
      [&](auto& operand) { operand.data = operand.At(x, y); });
  return factors;
}

// Room for the factors of kLength elements, one for each.
template <int64_t kLength>
class SpreadFactors {
 public:
  // Makes those of `count` lines of `length` into those of one line.
  void Join(LineFactors& factors, int64_t length, int64_t count) {
    float* next = floats_;
    factors.ForEachPresent([&]<typename T>(LineOperand<T>& operand) {
      if (operand.along == 0 && operand.across == 0) return;
      T* const values = Room<T>(next);
      T* end = values;
      for (int64_t y = 0; y < count; ++y) {
        for (int64_t x = 0; x < length; ++x) *end++ = *operand.At(x, y);
      }
      while (end < values + kMinLineLength) *end++ = values[0];
      operand = {values, 1, 0};
    });
  }

  // The same for lines of `length`, a power of two, that are all alike.
  void Repeat(LineFactors& factors, int64_t length) {
    float* next = floats_;
    factors.ForEachPresent([&]<typename T>(LineOperand<T>& operand) {
      if (operand.along == 0) return;
      operand.period_mask = length - 1;
      T* const values = Room<T>(next);
      for (int64_t x = 0; x < kMinLineLength; ++x)
        values[x] = *operand.At(x, 0);
      for (int64_t x = kMinLineLength; x <= kMaxBlockLength;
           x += kMinLineLength) {
        std::memcpy(values + x, values, kMinLineLength * sizeof(T));
      }
      operand.data = values;
      operand.along = 1;
    });
  }

 private:
  template <typename T>
  T* Room(float*& next) {
    if constexpr (std::is_same_v<T, float>) {
      return std::exchange(next, next + kLength);
    } else {
      return integers_;
    }
  }

  float floats_[3 * kLength];
  int32_t integers_[kLength];
};

// Copies `count` runs of `bytes`.
void CopyRuns(const std::byte* from, int64_t from_stride, std::byte* to,
              int64_t to_stride, int64_t bytes, int64_t count) {
  if (from_stride == to_stride && to_stride == bytes) {
    bytes *= count;
    count = 1;
  }
  for (int64_t y = 0; y < count; ++y) {
    std::memcpy(to + y * to_stride, from + y * from_stride, bytes);
  }
}

}  // namespace

Converter::Converter(const Kernels& kernels, const Conversion& conversion,
                     bool from_unpacked, bool to_unpacked)
    : kernels_(&kernels), conversion_(conversion) {
  DType from = conversion.from;
  const DType to = conversion.to;
  if (from_unpacked && IsInteger(from))
    from = IsSignedInteger(from) ? kS8 : kU8;
  from_bits_ = from_unpacked ? 8 : BitWidth(from);
  to_bits_ = to_unpacked ? 8 : BitWidth(to);
  const auto add = [&](NumberKernel kernel, DType next, int odd_bits = 0) {
    stages_[stage_count_++] = {
        kernel,
        kernel == kernels.convert && IsCommon(from) && IsCommon(next)
            ? kernels.convert_long
            : kernel,
        {from, next, next == to ? to_bits_ : BitWidth(next), odd_bits,
         from_unpacked && BitWidth(from) == 4}};
    from = next;
  };
  const auto add_wide = [&](DType next, int odd_bits = 0) {
    add(kernels.find_wide_cast(from, next), next, odd_bits);
  };

  const bool is_exact = !conversion.IsScaled();
  if (is_exact && ((IsWide(from) && (to == kBool || BitWidth(to) >= 32)) ||
                   (IsWide(to) && BitWidth(from) >= 32))) {
    add_wide(to);
    return;
  }
  if (IsWide(from) && is_exact && IsInteger(from) && EndsBeforeF32Rounds(to)) {
    add_wide(kS32);
  } else if (IsWide(from) || (from == kS32 && is_exact && to != kF32 &&
                              !EndsBeforeF32Rounds(to))) {
    add_wide(kF32, is_exact ? OddBits(to) : 0);
  }
  scaling_stage_ = stage_count_;
  if (conversion.has_zero_points && BitWidth(to) >= 32) {
    add(QuantizeEach, to);
  } else if (IsWide(to)) {
    add(kernels.convert, is_exact && !IsFloat(from) ? kS32 : kF32);
    add_wide(to);
  } else {
    add(kernels.convert, to);
  }
}

bool Converter::IsEfficient(const Loop& line, const Loop& lines) {
  const int64_t steps = line.step.source_factor | line.step.destination_factor;
  return (line.count >= kMinLineLength && (steps == 0 || steps == 1)) ||
         Repeats(line, lines);
}

bool Converter::TakesPlanes(const Conversion& conversion,
                            const std::array<Loop, 4>& loops) {
  const auto& [line, lines, planes, volumes] = loops;
  const auto follows = [&](int64_t Offsets::* place) {
    return loops[2].step.*place == 0 || loops[0].step.*place == 1;
  };
  return line.count >= kMinLineLength && line.count <= kLongLineLength &&
         planes.count > 1 && !IsWide(conversion.from) &&
         !IsWide(conversion.to) && follows(&Offsets::source_factor) &&
         follows(&Offsets::destination_factor);
}

void Converter::Run(const std::array<Loop, 4>& loops, const Offsets& start,
                    const Factors& factors, const Hints& hints,
                    const std::byte* from, std::byte* to) const {
  const auto& [line, lines, planes, volumes] = loops;
  const int from_shift = from_bits_ == 4 ? 1 : 0;
  const int to_shift = to_bits_ == 4 ? 1 : 0;
  const auto in_bytes = [&](const Loop& loop) {
    return Extent{loop.count, loop.step.from >> from_shift,
                  loop.step.to >> to_shift};
  };
  const bool takes_planes = TakesPlanes(conversion_, loops) &&
                            stage_count_ == 1 &&
                            stages_[0].kernel != QuantizeEach;
  const bool repeats = !takes_planes && Repeats(line, lines);
  Lines job;
  job.hints = hints;
  for (int64_t w = 0; w < volumes.count; ++w) {
    for (int64_t z = 0; z < planes.count; ++z) {
      const Offsets at = volumes.step * w + planes.step * z;
      const int64_t along =
          PlaceOnLines(factors, line, lines, planes, start + at, job.factors);
      job.length = line.count;
      job.lines = in_bytes(lines);
      const std::byte* const in = from + (at.from >> from_shift);
      std::byte* const out = to + (at.to >> to_shift);
      if (repeats) {
        RunRepeating(job, in, out);
      } else if (line.count >= kMinLineLength && (along == 0 || along == 1)) {
        if (takes_planes) job.planes = in_bytes(planes);
        RunStages(job, in, out);
        if (takes_planes) break;
      } else {
        RunGathered(job, in, out);
      }
    }
  }
}

bool Converter::CanTranspose(const Kernels& kernels,
                             const Conversion& conversion, const Loop& columns,
                             const Loop& rows) {
  const DType to = conversion.to;
  const bool adds_by_column =
      conversion.has_zero_points && columns.step.destination_factor != 0;
  const bool suits = to == kF16 || to == kBF16
                         ? !conversion.IsScaled()
                         : (to == kS8 || to == kU8) &&
                               !conversion.has_source_step && !adds_by_column;
  return kernels.narrow_transposed != nullptr && conversion.from == kF32 &&
         suits && columns.step.to == BitWidth(to) / 8 &&
         columns.count >= kLongLineLength && rows.step.from == sizeof(float) &&
         std::abs(columns.step.from) > rows.step.from &&
         rows.step.destination_factor == 0 && rows.count >= 4;
}

bool Converter::TryTransposing(const std::array<Loop, 4>& loops,
                               const Offsets& start, const Factors& factors,
                               const std::byte* from, std::byte* to) const {
  const auto& [columns, rows, planes, volumes] = loops;
  Lines job;
  job.length = rows.count;
  job.lines = {columns.count, columns.step.from, columns.step.to};
  job.cast = stages_[0].cast;
  for (int64_t w = 0; w < volumes.count; ++w) {
    for (int64_t z = 0; z < planes.count; ++z) {
      const Offsets at = volumes.step * w + planes.step * z;
      PlaceOnLines(factors, rows, columns, planes, start + at, job.factors);
      if (!kernels_->narrow_transposed(job, rows.step.to, from + at.from,
                                       to + at.to))
        return false;
    }
  }
  return true;
}

void Converter::RunStages(Lines& job, const std::byte* from,
                          std::byte* to) const {
  if (stage_count_ > 1) return RunInChunks(job, from, to);
  job.cast = stages_[0].cast;
  stages_[0].For(job.length)(job, from, to);
}

void Converter::RunInChunks(const Lines& job, const std::byte* from,
                            std::byte* to) const {
  constexpr int64_t kBytes = 4;  // Of an f32 or an s32.
  alignas(kLineBytes) std::byte buffer[kChunkLength * kBytes];
  const int64_t most = kChunkLength / (stage_count_ - 1);
  std::byte* const between[] = {buffer, buffer + most * kBytes};
  const Extent lines = job.lines;
  const int64_t lines_at_once = std::max<int64_t>(most / job.length, 1);
  Lines plain;
  Lines scaled = job;
  scaled.hints = {};
  for (int64_t y = 0; y < lines.count; y += lines_at_once) {
    const int64_t count = std::min(lines_at_once, lines.count - y);
    for (int64_t x = 0, length = 0; x < job.length; x += length) {
      // The last two chunks share the remainder, so that neither is short.
      const int64_t left = job.length - x;
      length = left <= most ? left : (2 * left <= 3 * most ? most / 2 : most);
      if (job.factors.IsScaled()) scaled.factors = From(job.factors, x, y);
      for (int i = 0; i < stage_count_; ++i) {
        const bool is_first = i == 0;
        const bool is_last = i == stage_count_ - 1;
        Lines& chunk = i == scaling_stage_ ? scaled : plain;
        chunk.length = length;
        chunk.lines = {count, is_first ? lines.from_stride : length * kBytes,
                       is_last ? lines.to_stride : length * kBytes};
        chunk.cast = stages_[i].cast;
        stages_[i].For(length)(
            chunk,
            is_first ? from + (y * lines.from_stride + x * from_bits_ / 8)
                     : between[i - 1],
            is_last ? to + (y * lines.to_stride + x * to_bits_ / 8)
                    : between[i]);
      }
    }
  }
}

void Converter::RunRepeating(Lines& job, const std::byte* from,
                             std::byte* to) const {
  const Extent lines = job.lines;
  SpreadFactors<kJoinedLength> spread;
  if (kMinLineLength % job.length == 0) {
    spread.Repeat(job.factors, job.length);
    job.length *= lines.count;
    job.lines = {};
    return RunStages(job, from, to);
  }
  // The fewest lines that fill whole blocks, or else whole groups.
  const auto filling = [&](int64_t length) {
    return length / std::min(length, job.length & -job.length);
  };
  int64_t joined = filling(kLongLineLength);
  if (joined > lines.count || joined * job.length > kJoinedLength)
    joined = filling(kMinLineLength);
  spread.Join(job.factors, job.length, joined);
  job.length *= joined;
  job.lines = {lines.count / joined, lines.from_stride * joined,
               lines.to_stride * joined};
  RunStages(job, from, to);
  if ((lines.count & (joined - 1)) == 0) return;
  const int64_t last = lines.count - joined;
  job.lines = {};
  RunStages(job, from + last * lines.from_stride, to + last * lines.to_stride);
}

void Converter::RunGathered(const Lines& job, const std::byte* from,
                            std::byte* to) const {
  std::byte in[kGatheredLength * sizeof(uint64_t)];
  std::byte out[kGatheredLength * sizeof(uint64_t)];
  std::memset(in, 0, kMinLineLength * sizeof(uint64_t));
  SpreadFactors<kGatheredLength> spread;
  const Extent lines = job.lines;
  const int64_t lines_at_once =
      lines.count == 1 ? 1 : std::max<int64_t>(kGatheredLength / job.length, 1);
  for (int64_t y = 0; y < lines.count; y += lines_at_once) {
    const int64_t count = std::min(lines_at_once, lines.count - y);
    for (int64_t x = 0; x < job.length; x += kGatheredLength) {
      const int64_t length = std::min(kGatheredLength, job.length - x);
      const int64_t in_bytes = length * from_bits_ / 8;
      const int64_t out_bytes = length * to_bits_ / 8;
      CopyRuns(from + (y * lines.from_stride + x * from_bits_ / 8),
               lines.from_stride, in, in_bytes, in_bytes, count);
      Lines chunk = {.length = std::max(length * count, kMinLineLength),
                     .factors = From(job.factors, x, y)};
      spread.Join(chunk.factors, length, count);
      RunStages(chunk, in, out);
      CopyRuns(out, out_bytes, to + (y * lines.to_stride + x * to_bits_ / 8),
               lines.to_stride, out_bytes, count);
    }
  }
}

std::string Converter::Describe(const Loop& line, const Loop& lines) const {
  std::string text = "convert";
  bool is_scalar = false;
  for (int i = 0; i < stage_count_; ++i) {
    if (i > 0)
      absl::StrAppend(&text, i == 1 ? " through " : " and ",
                      stages_[i].cast.from);
    is_scalar |= stages_[i].kernel == QuantizeEach;
  }
  if (is_scalar) return text + " (scalar)";
  return IsEfficient(line, lines) ? text : text + " (scalar gathering)";
}

}  // namespace strake::copy_internal
