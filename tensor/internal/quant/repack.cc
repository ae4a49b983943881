// A value is (q - z) * s, so integer codes may shift if their zero point shifts
// with them. Everything else must arrive unchanged.

#include "strake/tensor/internal/quant/repack.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {
namespace {

using enum DType;

// A block of 32 that layouts describe: a scale, perhaps an offset, then codes.
struct SimpleBlock {
  GgufType type;
  DType codes;
  DType factors;
  int32_t base_zero_point;
};

constexpr SimpleBlock kSimpleBlocks[] = {
    {GgufType::kQ4_0, kU4, kF16, 8},
    {GgufType::kQ4_1, kU4, kF16, 0},
    {GgufType::kQ8_0, kS8, kF16, 0},
    {GgufType::kMxfp4, kF4E2M1, kF8E8M0, 0}};

const SimpleBlock* FindSimple(const QuantizedLayout& layout) {
  for (const SimpleBlock& block : kSimpleBlocks) {
    if (layout.blocks == block.type) return &block;
  }
  return nullptr;
}

// What a part holds, wherever that lies.
struct Content {
  DType dtype;
  Limits limits = LimitsOf(dtype);
};

struct Meaning {
  DimVector group;
  QuantizedParts<std::optional<Content>> parts;
  double base_zero_point = 0;
};

Meaning MeaningOf(const QuantizedLayout& layout) {
  const DimVector dims = layout.dims();
  Meaning meaning;
  if (!layout.blocks) {
    meaning = {.group = layout.group,
               .base_zero_point = static_cast<double>(layout.base_zero_point)};
    for (const Part part : kParts) {
      if (const Layout* present = LayoutOf(layout, part))
        At(meaning.parts, part) = {present->dtype()};
    }
  } else {
    const BlockFormat& format = FormatOf(*layout.blocks);
    meaning.group.assign(dims.size(), 1);
    meaning.group.back() = format.group;
    meaning.parts.codes = {kS8,
                           {static_cast<double>(format.least_code),
                            static_cast<double>(format.largest_code)}};
    meaning.parts.scales = {format.factors};
    if (const SimpleBlock* block = FindSimple(layout)) {
      meaning.parts = {Content{block->codes}, Content{block->factors}};
      meaning.base_zero_point = block->base_zero_point;
    }
    if (format.has_offsets) meaning.parts.offsets = meaning.parts.scales;
  }
  for (size_t axis = 0; axis < meaning.group.size(); ++axis) {
    meaning.group[axis] =
        std::min(meaning.group[axis], std::max<int64_t>(dims[axis], 1));
  }
  return meaning;
}

// What is added to the codes, and to the stored zero points.
struct Shift {
  double codes = 0;
  double zero_points = 0;

  double Of(Part part) const {
    return part == kCodes ? codes : (part == kZeroPoints ? zero_points : 0);
  }
};

// Whether `to` holds each number of `from`, plus `shift`.
bool Holds(DType to, const Content& from, double shift) {
  const auto& format = dtype_internal::TraitsOf(to).format;
  if (IsFloat(from.dtype)) {
    const auto& other = dtype_internal::TraitsOf(from.dtype).format;
    // The power of two of the smallest step.
    const auto finest = [](const auto& f) {
      return (f.is_power_of_two() ? 0 : 1) - f.bias() - f.fraction_bits;
    };
    return shift == 0 && IsFloat(to) &&
           format.fraction_bits >= other.fraction_bits &&
           LimitsOf(to).largest >= from.limits.largest &&
           finest(format) <= finest(other);
  }
  // Sums are made in f32.
  constexpr double kExact = 0x1p24;
  const double least = from.limits.least + shift;
  const double largest = from.limits.largest + shift;
  const double magnitude = std::max(-least, largest);
  if (shift != 0 && std::max(magnitude, std::abs(shift)) > kExact) return false;
  return least >= LimitsOf(to).least && largest <= LimitsOf(to).largest &&
         (!IsFloat(to) || magnitude <= std::ldexp(2, format.fraction_bits));
}

// A side with no zero points is as if it stored zeros.
constexpr Content kZeros = {kU8, {0, 0}};

Shift ShiftOf(const Meaning& from, const Meaning& to) {
  const double bases = to.base_zero_point - from.base_zero_point;
  if (!to.parts.zero_points) return {.codes = bases};
  const Content& codes = *to.parts.codes;
  const bool fits =
      !IsInteger(codes.dtype) || Holds(codes.dtype, *from.parts.codes, 0);
  const double shift =
      fits ? 0 : codes.limits.least - from.parts.codes->limits.least;
  return {shift, shift - bases};
}

// A side with each part as a layout, and where those begin.
struct Described {
  QuantizedLayout layout;
  QuantizedParts<PartCopies::Place> places = {
      {kCodes}, {kScales}, {kZeroPoints}, {kOffsets}};
};

// One part of every block, as elements of `dtype`. `inner` are its digits
// within a block.
absl::StatusOr<Layout> InBlocks(const QuantizedLayout& blocks, DType dtype,
                                int64_t count,
                                absl::InlinedVector<Layout::Block, 3> inner) {
  const Layout& bytes = blocks.codes;
  const int64_t block_bytes = FormatOf(*blocks.blocks).bytes;
  DimVector dims(bytes.dims().begin(), bytes.dims().end());
  DimVector strides(bytes.strides().begin(), bytes.strides().end());
  dims.back() = dims.back() / block_bytes * count;
  strides.back() = block_bytes;
  bool is_aligned = true;
  const auto convert = [&](int64_t& stride) {
    is_aligned &= stride * 8 % BitWidth(dtype) == 0;
    stride = stride * 8 / BitWidth(dtype);
  };
  for (int64_t& stride : strides) convert(stride);
  for (const Layout::Block& block : bytes.blocks())
    convert(inner.emplace_back(block).stride);
  if (!is_aligned) {
    return absl::InvalidArgumentError(
        absl::StrCat("to be repacked, rows of blocks must be an even number of "
                     "bytes apart, unlike ",
                     bytes));
  }
  return Layout::Blocked(dtype, dims, strides, inner);
}

absl::StatusOr<Described> PartsOf(const QuantizedLayout& layout) {
  const SimpleBlock* const block = FindSimple(layout);
  if (block == nullptr) return Described{layout};
  const int last = layout.codes.rank() - 1;
  const int64_t factor_bytes = BitWidth(block->factors) / 8;
  Described described = {.places = {{kCodes, factor_bytes}, {kCodes, 0}}};
  STRAKE_ASSIGN_OR_RETURN(
      described.layout.codes,
      BitWidth(block->codes) == 4
          ? InBlocks(layout, block->codes, 32, {{last, 2, 1}, {last, 16, 2}})
          : InBlocks(layout, block->codes, 32, {{last, 32, 1}}));
  STRAKE_ASSIGN_OR_RETURN(described.layout.scales,
                          InBlocks(layout, block->factors, 1, {}));
  if (FormatOf(block->type).has_offsets) {
    described.layout.offsets = described.layout.scales;
    described.places.offsets = {kCodes, factor_bytes};
    described.places.codes.byte_offset += factor_bytes;
  }
  return described;
}

}  // namespace

absl::Status CheckRepack(const QuantizedLayout& from,
                         const QuantizedLayout& to) {
  const auto refusal = [&](const auto&... reason) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot repack ", from.ToString(), " as ", to.ToString(),
                     ": ", reason...));
  };
  if (from.is_plain() || to.is_plain())
    return refusal("both must be quantised");
  if (from.blocks && from.blocks == to.blocks) return absl::OkStatus();
  if (to.blocks && !PartCopies::CanCopy(from, to))
    return refusal("the blocks have no part in common");
  const Meaning source = MeaningOf(from);
  const Meaning target = MeaningOf(to);
  if (source.group != target.group) {
    return refusal("the groups are ", FormatDims(source.group), " and ",
                   FormatDims(target.group));
  }
  const Shift shift = ShiftOf(source, target);
  for (const Part part : kParts) {
    std::optional<Content> given = At(source.parts, part);
    const std::optional<Content>& room = At(target.parts, part);
    if (part == kZeroPoints && room && !given && PartCopies::CanCopy(from, to))
      given = kZeros;
    if (given.has_value() != room.has_value())
      return refusal("only one has ", NameOf(part));
    if (given && !Holds(room->dtype, *given, shift.Of(part))) {
      return refusal(room->dtype, " does not hold all the ", NameOf(part),
                     shift.Of(part) == 0
                         ? ""
                         : absl::StrCat(" with ", shift.Of(part), " added"));
    }
  }
  return absl::OkStatus();
}

bool PartCopies::CanCopy(const QuantizedLayout& from,
                         const QuantizedLayout& to) {
  return from.blocks == to.blocks ||
         ((!from.blocks || FindSimple(from)) && (!to.blocks || FindSimple(to)));
}

absl::StatusOr<PartCopies> PartCopies::Create(
    const QuantizedLayout& from, const QuantizedLayout& to,
    const QuantizedCopyOptions& options) {
  Described source = {from};
  Described target = {to};
  if (from.blocks != to.blocks) {
    STRAKE_ASSIGN_OR_RETURN(source, PartsOf(from));
    STRAKE_ASSIGN_OR_RETURN(target, PartsOf(to));
  }
  const Shift shift = ShiftOf(MeaningOf(from), MeaningOf(to));
  PartCopies copies;
  for (const Part part : kParts) {
    const Layout* const written = LayoutOf(target.layout, part);
    if (written == nullptr) continue;
    CopyOptions copy = {
        .padding_value = part == kCodes ? options.padding_value : 0,
        .cache_sizes = options.cache_sizes,
        .simd_target = options.simd_target};
    if (shift.Of(part) != 0)
      copy.source_scaling = {.offsets = {static_cast<float>(-shift.Of(part))}};
    const Layout* const read = LayoutOf(source.layout, part);
    STRAKE_ASSIGN_OR_RETURN(
        const Layout given,
        read != nullptr ? *read
                        : Layout::Strided(kZeros.dtype, written->dims(),
                                          DimVector(written->rank(), 0)));
    STRAKE_ASSIGN_OR_RETURN(CopyPlan plan,
                            CopyPlan::Create(given, *written, copy));
    copies.steps_.push_back({std::move(plan),
                             read != nullptr
                                 ? std::optional(At(source.places, part))
                                 : std::nullopt,
                             At(target.places, part)});
  }
  return copies;
}

// A plan fails only for a short span, and those have been checked.
void PartCopies::Run(const Memory& from, const Memory& to,
                     ParallelFor* parallel_for) const {
  const auto find = [](const Memory& memory, Place place) {
    return At(memory, place.part).subspan(place.byte_offset);
  };
  std::byte zero[1] = {};
  for (const Step& step : steps_) {
    step.plan
        .Run(step.from ? find(from, *step.from) : zero, find(to, step.to),
             parallel_for)
        .IgnoreError();
  }
}

std::string PartCopies::Describe() const {
  std::string text;
  for (const Step& step : steps_) text += step.plan.Describe();
  return text;
}

}  // namespace strake::quant_internal
