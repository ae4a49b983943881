#include "strake/tensor/internal/quant/stages.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/part_tiles.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/internal/quant/tile_groups.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {
namespace {

using enum DType;

// A batch of longer runs is most of a tile, and so gains nothing from being
// measured by its encoder.
constexpr int64_t kLongestFusedRun = 128;

// A byte for each code, where that holds them.
DType ByteType(DType codes) {
  if (!IsInteger(codes) || BitWidth(codes) > 8) return kF32;
  return IsSignedInteger(codes) ? kS8 : kU8;
}

bool HasFusedZeroPoints(const QuantizedLayout& layout) {
  if (IsFloat(layout.codes.dtype()))
    return !layout.zero_points && layout.base_zero_point == 0;
  const DType stored = layout.zero_points ? layout.zero_points->dtype() : kU8;
  return IsInteger(stored) &&
         LimitsOf(stored).largest + std::fabs(layout.base_zero_point) <=
             kMaxFusedZeroPoint;
}

}  // namespace

Reader::Reader(const Side& side, const Context& context, DType wanted)
    : codes_(side, kCodes, context.grid, context.shape),
      groups_(side, context),
      code_type_(kF32) {
  const Kernels& kernels = context.kernels;
  const QuantizedLayout& layout = side.layout;
  const auto find = [&](const auto& kernel_to) {
    for (const DType values : {wanted, kF32}) {
      if (decode_ != nullptr) return;
      dtype_ = values;
      decode_ = kernel_to(values);
    }
  };
  const auto find_from = [&](DType codes) {
    if (decode_ == nullptr) code_type_ = codes;
    find([&](DType values) {
      return kernels.find_decoder(codes, values, groups_.rows());
    });
  };
  if (layout.blocks) {
    unpack_ = kernels.find_unpacker(*layout.blocks);
    code_type_ = kU8;
    find([&](DType values) {
      return kernels.find_block_decoder(*layout.blocks, values);
    });
    unpacks_ = decode_ == nullptr;
    find_from(kS8);
  } else if (layout.scales) {
    if (codes_.KeepsType()) find_from(codes_.dtype());
    find_from(ByteType(codes_.dtype()));
    find_from(kF32);
  }
  const DType gathered = layout.blocks ? kU8 : code_type_;
  gathers_ = !codes_.is_dense() || gathered != codes_.dtype();
  if (gathers_) codes_.PlanLoads(gathered, 0, context.copy);
}

const std::byte* Reader::Gather(const Tile& tile, const Memory& from,
                                std::byte* buffer) const {
  if (!gathers_) return codes_.Find(tile, from);
  codes_.Load(tile, from, buffer);
  return buffer;
}

void Reader::Unpack(const Tile& tile, const Memory& from,
                    Scratch& scratch) const {
  unpack_(Gather(tile, from, scratch.values), groups_.rows().length,
          scratch.codes, scratch.source_factors);
}

const std::byte* Reader::Read(const Tile& tile, const Memory& from,
                              Scratch& scratch, std::byte* room,
                              bool streams) const {
  if (decode_ == nullptr) return Gather(tile, from, room);
  const std::byte* codes = scratch.codes;
  if (unpacks_) {
    Unpack(tile, from, scratch);
  } else {
    groups_.Load(tile, from, scratch.source_factors);
    codes =
        Gather(tile, from, code_type_ == kF32 ? scratch.values : scratch.codes);
  }
  Job job = groups_.JobFor(scratch.source_factors, from);
  job.codes = code_type_;
  job.streams = streams;
  decode_(job, codes, room);
  return room;
}

std::string Reader::Describe() const {
  std::string text = gathers_ ? "gather" : "read in place";
  if (decode_ == nullptr) return text;
  if (unpack_ != nullptr && !unpacks_)
    return absl::StrCat(text, ", decode blocks to ", dtype_);
  return absl::StrCat(text, unpacks_ ? ", unpack blocks" : "", ", decode ",
                      code_type_, " to ", dtype_);
}

Writer::Writer(const Side& side, const Context& context, DType values,
               const QuantizedCopyOptions& options)
    : codes_(side, kCodes, context.grid, context.shape),
      groups_(side, context),
      code_type_(values),
      rounds_(IsInteger(codes_.dtype()) &&
              !(side.layout.zero_points &&
                IsFloat(side.layout.zero_points->dtype()))),
      stores_factors_(side.layout.scales &&
                      options.scales != ScaleRule::kGiven) {
  const Kernels& kernels = context.kernels;
  const auto find_to = [&](DType codes) {
    if (encode_ != nullptr) return;
    code_type_ = codes;
    for (const auto find : {kernels.find_wide_encoder, kernels.find_encoder}) {
      if (find != nullptr && encode_ == nullptr)
        encode_ = find(codes, groups_.rows());
    }
  };
  if (side.layout.blocks) {
    code_type_ = kU8;
    encode_ = kernels.find_block_encoder(*side.layout.blocks);
  } else if (side.layout.scales && options.scales != ScaleRule::kRepack) {
    if (HasFusedZeroPoints(side.layout)) {
      if (codes_.KeepsType()) find_to(codes_.dtype());
      find_to(ByteType(codes_.dtype()));
    }
    find_to(kF32);
  }
  if (stores_factors_) groups_.PlanStores(context);
  // Codes that are only moved come with no zero point.
  const bool is_moved = options.scales == ScaleRule::kRepack;
  scatters_ = !codes_.is_dense() || code_type_ != codes_.dtype() || is_moved;
  if (!scatters_) return;
  CopyOptions copy = context.copy;
  copy.padding_value = options.padding_value;
  codes_.PlanStores(code_type_, is_moved ? -side.layout.base_zero_point : 0,
                    copy);
}

bool Writer::IsDivisible() const {
  return codes_.IsDivisible() && (!stores_factors_ || groups_.IsDivisible());
}

bool Writer::ComputesScales() const {
  const Rows rows = groups_.rows();
  return stores_factors_ && encode_ != nullptr && code_type_ != kF32 &&
         groups_.shifts() == Shifts::kNone && rows.count == 1 &&
         rows.run <= kLongestFusedRun && rows.length % rows.run == 0;
}

void Writer::Write(const Tile& tile, const std::byte* values,
                   const GroupValues& factors, int64_t ahead, Scratch& scratch,
                   const Memory& to, const FactorRule* rule) const {
  if (encode_ != nullptr) {
    std::byte* const codes = !scatters_           ? codes_.Find(tile, to)
                             : code_type_ == kF32 ? scratch.values
                                                  : scratch.codes;
    Job job = groups_.JobFor(factors, to);
    job.codes = code_type_;
    job.rounds = rounds_;
    job.ahead = ahead;
    job.rule = rule;
    job.computed = &scratch.destination_factors;
    encode_(job, values, codes);
    values = codes;
  }
  if (scatters_) codes_.Store(tile, values, to);
}

std::string Writer::Describe() const {
  return absl::StrCat(
      encode_ == nullptr ? "" : absl::StrCat("encode to ", code_type_, ", "),
      scatters_ ? "scatter" : "write in place");
}

}  // namespace strake::quant_internal
