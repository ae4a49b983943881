#include "strake/tensor/internal/quant/pipeline.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/internal/quant/stages.h"
#include "strake/tensor/internal/quant/tile_groups.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {
namespace {

// Less work than this does not pay for bringing in another thread.
constexpr int64_t kLeastTaskElements = 32 << 10;

// More tasks than threads even out one that is held up.
constexpr int64_t kTasksPerThread = 4;

// How far an encoder prefetches values that nothing has read before it.
constexpr int64_t kAheadElements = 1024;

// A unit of up to so many tiles prefetches the next, as both fit in the cache.
constexpr int64_t kMaxLeadTiles = 16;

bool Computes(ScaleRule rule) {
  return rule != ScaleRule::kGiven && rule != ScaleRule::kRepack;
}

float PowerOfTwoBelow(double value) {
  return std::ldexp(1.0f, std::ilogb(value));
}

float LargestF32(DType dtype) {
  return std::min<double>(LimitsOf(dtype).largest,
                          std::numeric_limits<float>::max());
}

ScaleRounding RoundingOf(DType dtype) {
  constexpr int kF32FractionBits = 23;
  const auto& format = dtype_internal::TraitsOf(dtype).format;
  const int dropped_bits = kF32FractionBits - format.fraction_bits;
  if (dropped_bits <= 0) return {};
  if (format.is_power_of_two()) {
    const float least = LimitsOf(dtype).least;
    return {.dropped_bits = dropped_bits,
            .rounds_ties_up = true,
            .least_normal = 1.5f * least,
            .anchor = 1,
            .least = least};
  }
  const float least_normal = std::ldexp(1.0f, 1 - format.bias());
  return {.dropped_bits = dropped_bits,
          .least_normal = least_normal,
          .anchor = std::ldexp(least_normal, dropped_bits)};
}

FactorRule FactorRuleOf(const QuantizedLayout& layout, ScaleRule rule) {
  const DType codes = layout.codes.dtype();
  const float largest_scale = LargestF32(layout.scales->dtype());
  const float base = layout.base_zero_point;
  if (rule == ScaleRule::kLargestMagnitude) {
    return {.steps = LargestF32(codes) - base, .largest_scale = largest_scale};
  }
  if (rule == ScaleRule::kPowerOfTwo) {
    return {.is_power_of_two = true,
            .steps = PowerOfTwoBelow(LargestF32(codes) - base),
            .largest_scale = PowerOfTwoBelow(largest_scale)};
  }
  const float least = LimitsOf(codes).least;
  return {.shifts = layout.offsets ? Shifts::kOffsets : Shifts::kZeroPoints,
          .steps = LargestF32(codes) - least,
          .least_code = layout.offsets ? least - base : least,
          .largest_scale = largest_scale,
          .largest_offset =
              layout.offsets ? LargestF32(layout.offsets->dtype()) : 0};
}

// Empties whole vectors of them.
void EmptyRanges(int64_t count, GroupRanges& ranges) {
  constexpr int64_t kAtOnce = 16;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (int64_t i = 0; i < count; i += kAtOnce) {
    std::fill_n(ranges.scales + i, kAtOnce, -kInfinity);
    std::fill_n(ranges.shifts + i, kAtOnce, kInfinity);
  }
}

// Calls `run(begin, end)` for ranges that cover `count` items of `elements`.
void Split(ParallelFor* parallel_for, int64_t count, int64_t elements,
           absl::FunctionRef<void(int64_t, int64_t)> run) {
  const int64_t threads = ConcurrencyOf(parallel_for);
  const int64_t tasks =
      std::min(threads * kTasksPerThread,
               count / (1 + (kLeastTaskElements - 1) / elements));
  if (threads == 1 || tasks <= 1) return run(0, count);
  const auto first = [&](int64_t task) {
    return task * (count / tasks) + std::min(task, count % tasks);
  };
  parallel_for->Run(tasks,
                    [&](int64_t task) { run(first(task), first(task + 1)); });
}

}  // namespace

absl::StatusOr<std::unique_ptr<const Pipeline>> Pipeline::Create(
    const Kernels& kernels, const QuantizedLayout& from,
    const QuantizedLayout& to, const QuantizedCopyOptions& options) {
  const AxisOrder order = ChooseAxisOrder(from, to);
  const auto create = [&](int64_t max_elements)
      -> absl::StatusOr<std::unique_ptr<const Pipeline>> {
    Side source(from, order);
    Side destination(to, order);
    STRAKE_ASSIGN_OR_RETURN(
        Grid grid, Grid::Create(source, destination, Computes(options.scales),
                                max_elements));
    return std::make_unique<const Pipeline>(kernels, std::move(source),
                                            std::move(destination),
                                            std::move(grid), options);
  };
  STRAKE_ASSIGN_OR_RETURN(auto usual, create(kMaxTileElements));
  if (!usual->prefetches_ || !usual->IsUnbuffered()) return usual;
  STRAKE_ASSIGN_OR_RETURN(auto larger, create(kMaxUnbufferedElements));
  return larger->IsUnbuffered() ? std::move(larger) : std::move(usual);
}

bool Pipeline::IsUnbuffered() const {
  return std::ranges::all_of(routes_, [this](const Route& route) {
    const auto& [reader, writer, encoder_measures] = route;
    return !reader.fills_buffer() && !writer.fills_buffer() &&
           (reader.is_in_place() || writer.is_in_place()) &&
           (!Computes(rule_) || encoder_measures);
  });
}

Pipeline::Pipeline(const Kernels& kernels, Side from, Side to, Grid grid,
                   const QuantizedCopyOptions& options)
    : kernels_(kernels),
      from_(std::move(from)),
      to_(std::move(to)),
      grid_(std::move(grid)),
      rule_(options.scales) {
  const QuantizedLayout& layout = to_.layout;
  if (Computes(rule_)) {
    factor_rule_ = FactorRuleOf(layout, rule_);
    factor_rule_.rounding = RoundingOf(layout.scales->dtype());
  }
  CopyOptions copy = {.simd_target = options.simd_target};
  routes_.reserve(grid_.shape_count());
  for (int shape = 0; shape < grid_.shape_count(); ++shape) {
    const Context context = {kernels, grid_, shape, copy};
    Reader reader(from_, context,
                  layout.is_plain() ? layout.codes.dtype() : DType::kF32);
    Writer writer(to_, context,
                  rule_ == ScaleRule::kRepack ? DType::kS8 : reader.dtype(),
                  options);
    const bool encoder_measures =
        writer.ComputesScales() && grid_.UnitAt(0).tile_count == 1;
    routes_.push_back({std::move(reader), std::move(writer), encoder_measures});
  }
  for (const Part part : kParts) {
    const Layout* written = part == kCodes || rule_ != ScaleRule::kGiven
                                ? LayoutOf(layout, part)
                                : nullptr;
    copy.padding_value = part == kCodes ? options.padding_value : 0;
    if (written != nullptr && written->has_padding())
      fills_.emplace_back(*written, part, copy);
  }
  for (const int64_t extent : grid_.extents()) tile_elements_ *= extent;
  const Route& usual = routes_[0];
  const int64_t bytes =
      from_.layout.codes.byte_size() + layout.codes.byte_size();
  is_divisible_ = usual.writer.IsDivisible();
  streams_ =
      usual.writer.is_in_place() && bytes > options.cache_sizes.shared_bytes;
  prefetches_ = from_.layout.codes.is_contiguous() &&
                bytes > options.cache_sizes.core_bytes;
}

void Pipeline::Run(const Memory& from, const Memory& to,
                   ParallelFor* parallel_for) const {
  for (const PaddingFill& fill : fills_) fill.Run(to);
  if (!is_divisible_) parallel_for = nullptr;
  const int64_t units = grid_.unit_count();
  const int64_t unit_tiles = grid_.UnitAt(0).tile_count;
  if (unit_tiles > 1) {
    // Where the groups are too few to go round, threads share each of them.
    const bool shares = units < ConcurrencyOf(parallel_for) * kTasksPerThread &&
                        unit_tiles > units;
    return Split(shares ? nullptr : parallel_for, units,
                 unit_tiles * tile_elements_, [&](int64_t i, int64_t end) {
                   for (; i < end; ++i)
                     RunLargeUnit(grid_.UnitAt(i), from, to,
                                  shares ? parallel_for : nullptr);
                 });
  }
  Split(parallel_for, units, tile_elements_, [&](int64_t i, int64_t end) {
    Scratch scratch;
    for (; i < end; ++i) RunTile(grid_.UnitAt(i).first, from, to, scratch);
    if (streams_) copy_internal::FinishStreaming();
  });
}

int64_t Pipeline::Ahead(const Route& route, int64_t elements) const {
  return prefetches_ && route.reader.is_in_place()
             ? elements * int64_t{sizeof(float)}
             : 0;
}

void Pipeline::RunTile(const Tile& tile, const Memory& from, const Memory& to,
                       Scratch& scratch) const {
  const Route& route = routes_[tile.shape];
  const auto& [reader, writer, encoder_measures] = route;
  const TileGroups& groups = writer.groups();
  if (rule_ == ScaleRule::kRepack) {
    reader.Unpack(tile, from, scratch);
    groups.Store(tile, scratch.source_factors, to);
    return writer.Write(tile, scratch.codes, scratch.source_factors, 0, scratch,
                        to);
  }
  const std::byte* const values =
      reader.Read(tile, from, scratch, writer.Room(tile, to, scratch),
                  streams_ && writer.is_in_place());
  GroupValues& factors = scratch.destination_factors;
  if (encoder_measures) {
    writer.Write(tile, values, factors, Ahead(route, kAheadElements), scratch,
                 to, &factor_rule_);
    return groups.Store(tile, factors, to);
  }
  if (Computes(rule_)) {
    EmptyRanges(groups.count(), factors);
    kernels_.measure(groups.rows(), values, factors);
    groups.Compute(kernels_, factor_rule_, tile, to, factors);
  } else {
    groups.Load(tile, to, factors);
  }
  writer.Write(tile, values, factors,
               Ahead(route, Computes(rule_) ? tile_elements_ : kAheadElements),
               scratch, to);
}

void Pipeline::RunLargeUnit(const Unit& unit, const Memory& from,
                            const Memory& to, ParallelFor* parallel_for) const {
  const TileGroups& groups = routes_[unit.first.shape].writer.groups();
  const int64_t lead = unit.tile_count <= kMaxLeadTiles ? unit.tile_count : 1;
  GroupValues factors;
  EmptyRanges(groups.count(), factors);
  std::mutex merging;
  Split(parallel_for, unit.tile_count, tile_elements_,
        [&](int64_t i, int64_t end) {
          Scratch scratch;
          GroupRanges& ranges = scratch.destination_factors;
          EmptyRanges(groups.count(), ranges);
          for (; i < end; ++i) {
            const Tile tile = grid_.TileAt(unit, i);
            const Route& route = routes_[tile.shape];
            kernels_.measure(
                route.writer.groups().rows(),
                route.reader.Read(tile, from, scratch, scratch.values, false),
                ranges);
          }
          const std::lock_guard lock(merging);
          for (int64_t group = 0; group < groups.count(); ++group) {
            factors.scales[group] =
                std::max(factors.scales[group], ranges.scales[group]);
            factors.shifts[group] =
                std::min(factors.shifts[group], ranges.shifts[group]);
          }
        });
  groups.Compute(kernels_, factor_rule_, unit.first, to, factors);
  Split(parallel_for, unit.tile_count, tile_elements_,
        [&](int64_t i, int64_t end) {
          Scratch scratch;
          for (; i < end; ++i) {
            const Tile tile = grid_.TileAt(unit, i);
            const Route& route = routes_[tile.shape];
            route.writer.Write(
                tile,
                route.reader.Read(tile, from, scratch, scratch.values, false),
                factors, Ahead(route, lead * tile_elements_), scratch, to);
          }
        });
}

std::string Pipeline::Describe() const {
  const auto& [reader, writer, encoder_measures] = routes_[0];
  const int64_t unit_tiles = grid_.UnitAt(0).tile_count;
  return absl::StrCat(
      "tiles of ", FormatDims(grid_.extents()), " with ", kernels_.target, ": ",
      rule_ == ScaleRule::kRepack ? "unpack blocks" : reader.Describe(),
      Computes(rule_) || to_.layout.blocks ? ", measure" : "",
      encoder_measures ? " in batches" : "",
      unit_tiles > 1
          ? absl::StrCat(" ", unit_tiles, " tiles and read them again")
          : "",
      ", ", writer.Describe(), streams_ ? ", streaming" : "",
      is_divisible_ ? "" : ", on one thread", "\n");
}

}  // namespace strake::quant_internal
