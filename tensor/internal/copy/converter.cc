// Scaling is defined in f32, and every type of up to 16 bits fits f32 exactly.
// So those conversions are a decode to f32 and an encode from it, and still
// round only once. Unscaled conversions from wider types go straight to their
// destination instead.

#include "strake/tensor/internal/copy/converter.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/scalar_numbers.h"

namespace strake::copy_internal {
namespace {

constexpr int64_t kFloatBytes = sizeof(float);

// The floats that pass from one kernel to the next at a time.
constexpr int64_t kChunkLength = 1024;

DType Unpacked(DType dtype) {
  if (BitWidth(dtype) != 4) return dtype;
  return IsSignedInteger(dtype) ? DType::kS8 : DType::kU8;
}

// Lines shorter than this may be joined, up to this many at a time.
constexpr int64_t kShortLineLength = 32;
constexpr int64_t kJoinedLines = 64;

bool IsVectorStep(const Offsets& step) {
  return ((step.source_factor | step.destination_factor) & ~int64_t{1}) == 0;
}

template <typename T>
std::vector<T> MakeTable(std::span<const T> values, int64_t entries) {
  if (values.empty()) return {};
  const int64_t size = entries > 1 && entries < kShortLineLength
                           ? entries * kJoinedLines
                           : entries + kMinLineLength;
  std::vector<T> table(size);
  for (size_t i = 0, next = 0; i < table.size(); ++i) {
    table[i] = values[next];
    if (++next == values.size()) next = 0;
  }
  return table;
}

template <typename T>
const T* EntryOrNull(const std::vector<T>& table, int64_t entry) {
  return table.empty() ? nullptr : &table[entry];
}

bool HasExactReciprocal(float scale) {
  int exponent = 0;
  return std::abs(std::frexp(scale, &exponent)) == 0.5f &&
         std::isnormal(1 / scale);
}

NumberKernel SimdDecoder(const Kernels& kernels, DType from) {
  return kernels.decode[static_cast<size_t>(from)];
}

NumberKernel SimdEncoder(const Kernels& kernels, const Conversion& conversion) {
  // Only the scalar rule adds to an s32 without overflow.
  const bool adds =
      std::any_of(conversion.zero_points.begin(), conversion.zero_points.end(),
                  [](int32_t point) { return point != 0; });
  if (adds && conversion.to == DType::kS32) return nullptr;
  return kernels.encode[static_cast<size_t>(conversion.to)];
}

// `simd` if there is one; else the best for a step between f32 and a wide type.
NumberKernel OrScalar(NumberKernel simd, NumberKernel cast, bool is_scaled,
                      NumberKernel each) {
  if (simd != nullptr) return simd;
  return cast != nullptr && !is_scaled ? cast : each;
}

}  // namespace

Converter::Converter(const Kernels& kernels, const Conversion& conversion)
    : from_(Unpacked(conversion.from)),
      to_(conversion.to),
      exact_reciprocals_(std::all_of(conversion.destination_scales.begin(),
                                     conversion.destination_scales.end(),
                                     HasExactReciprocal)),
      source_entries_(std::max(std::ssize(conversion.source_scales),
                               std::ssize(conversion.source_offsets))),
      destination_entries_(std::max(std::ssize(conversion.destination_scales),
                                    std::ssize(conversion.zero_points))),
      source_scales_(MakeTable(conversion.source_scales, source_entries_)),
      source_offsets_(MakeTable(conversion.source_offsets, source_entries_)),
      destination_scales_(
          MakeTable(conversion.destination_scales, destination_entries_)),
      zero_points_(MakeTable(conversion.zero_points, destination_entries_)) {
  const NumberKernel decoder = SimdDecoder(kernels, from_);
  const NumberKernel encoder = SimdEncoder(kernels, conversion);
  if (!conversion.IsScaled() && from_ != DType::kF32 && to_ != DType::kF32) {
    const NumberKernel cast = FindCast(from_, to_);
    if (BitWidth(from_) > 16 || (encoder == nullptr && cast != nullptr)) {
      first_ = cast != nullptr ? cast : ConvertEach;
      return;
    }
  }
  if (from_ != DType::kF32 || !source_scales_.empty()) {
    first_ = OrScalar(decoder, FindCast(from_, DType::kF32),
                      !source_scales_.empty(), DecodeEach);
  }
  if (to_ != DType::kF32 || !destination_scales_.empty()) {
    second_ = OrScalar(encoder, FindCast(DType::kF32, to_),
                       !destination_scales_.empty(), EncodeEach);
  }
}

void Converter::Run(const Loop& line, const Loop& lines, const Offsets& start,
                    const Hints& hints, const std::byte* from,
                    std::byte* to) const {
  if (!IsVectorStep(line.step)) {
    const Loop element = {1, {line.step.from, line.step.to}};
    for (int64_t y = 0; y < lines.count; ++y) {
      const Offsets offsets = lines.step * y;
      RunShortLines(element, line, start + offsets, from + offsets.from,
                    to + offsets.to);
    }
  } else if (Repeats(line, lines)) {
    RunRepeating(line, lines, start, hints, from, to);
  } else if (line.count < kMinLineLength) {
    RunShortLines(line, lines, start, from, to);
  } else {
    RunKernels(line, lines, start, hints, from, to);
  }
}

bool Converter::IsEfficient(const Loop& line, const Loop& lines) const {
  return IsVectorStep(line.step) &&
         (line.count >= kMinLineLength || Repeats(line, lines));
}

bool Converter::Repeats(const Loop& line, const Loop& lines) const {
  const Offsets& step = line.step;
  return line.count < kShortLineLength && lines.count >= kMinLineLength &&
         lines.step == Offsets{step.from, step.to} * line.count &&
         (step.source_factor == 0 || line.count == source_entries_) &&
         (step.destination_factor == 0 || line.count == destination_entries_);
}

void Converter::RunRepeating(const Loop& line, const Loop& lines,
                             const Offsets& start, const Hints& hints,
                             const std::byte* from, std::byte* to) const {
  const int64_t joined = std::min(lines.count, kJoinedLines);
  const Loop long_line = {line.count * joined, line.step};
  RunKernels(long_line, {lines.count / joined, lines.step * joined}, start,
             hints, from, to);
  if (const int64_t left = lines.count % joined; left != 0) {
    const int64_t count = std::max(left, kMinLineLength);
    const Offsets offsets = lines.step * (lines.count - count);
    RunKernels({line.count * count, line.step}, {}, start, hints,
               from + offsets.from, to + offsets.to);
  }
}

void Converter::RunKernels(const Loop& line, const Loop& lines,
                           const Offsets& start, const Hints& hints,
                           const std::byte* from, std::byte* to) const {
  const auto source_step = [&](const Offsets& at) {
    return Factors{.scales = EntryOrNull(source_scales_, at.source_factor),
                   .offsets = EntryOrNull(source_offsets_, at.source_factor),
                   .along = line.step.source_factor,
                   .across = lines.step.source_factor};
  };
  const auto destination_step = [&](const Offsets& at) {
    return Factors{
        .scales = EntryOrNull(destination_scales_, at.destination_factor),
        .zero_points = EntryOrNull(zero_points_, at.destination_factor),
        .along = line.step.destination_factor,
        .across = lines.step.destination_factor,
        .exact_reciprocals = exact_reciprocals_};
  };
  if (first_ == nullptr || second_ == nullptr) {
    const bool is_first = first_ != nullptr;
    return (is_first ? first_ : second_)(
        {line.count,
         {lines.count, lines.step.from, lines.step.to},
         from_,
         to_,
         is_first ? source_step(start) : destination_step(start),
         hints},
        from, to);
  }

  alignas(kLineBytes) std::byte floats[2 * kChunkLength * kFloatBytes];
  const int64_t lines_at_once = std::max<int64_t>(kChunkLength / line.count, 1);
  for (int64_t y = 0; y < lines.count; y += lines_at_once) {
    const int64_t count = std::min(lines_at_once, lines.count - y);
    for (int64_t x = 0, length = 0; x < line.count; x += length) {
      // The last chunk takes the remainder, so that none is short.
      const int64_t left = line.count - x;
      length = left < 2 * kChunkLength ? left : kChunkLength;
      const Offsets offsets = lines.step * y + line.step * x;
      first_({length,
              {count, lines.step.from, length * kFloatBytes},
              from_,
              DType::kF32,
              source_step(start + offsets),
              {.from_ahead = hints.from_ahead}},
             from + offsets.from, floats);
      second_({length,
               {count, length * kFloatBytes, lines.step.to},
               DType::kF32,
               to_,
               destination_step(start + offsets),
               {.stream = hints.stream}},
              floats, to + offsets.to);
    }
  }
}

void Converter::RunShortLines(const Loop& line, const Loop& lines,
                              const Offsets& start, const std::byte* from,
                              std::byte* to) const {
  std::byte in[kMinLineLength * sizeof(uint64_t)] = {};
  std::byte out[kMinLineLength * sizeof(uint64_t)];
  for (int64_t y = 0; y < lines.count; ++y) {
    const Offsets offsets = lines.step * y;
    std::memcpy(in, from + offsets.from, line.count * line.step.from);
    RunKernels({kMinLineLength, line.step}, {}, start + offsets, {}, in, out);
    std::memcpy(to + offsets.to, out, line.count * line.step.to);
  }
}

std::string Converter::Describe() const {
  const bool chained = first_ != nullptr && second_ != nullptr;
  return absl::StrCat(
      source_scales_.empty() ? "" : "source step, ",
      destination_scales_.empty() ? "" : "destination step, ",
      chained ? "two kernels with f32 between them" : "one kernel");
}

}  // namespace strake::copy_internal
