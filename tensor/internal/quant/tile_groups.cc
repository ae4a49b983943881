#include "strake/tensor/internal/quant/tile_groups.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {

TileGroups::TileGroups(const Side& side, const Context& context)
    : first_groups_{0}, base_zero_point_(side.layout.base_zero_point) {
  // Axes join the row while its groups stay consecutive runs of one length.
  const DimVector extents = context.grid.Shape(context.shape);
  bool is_in_row = true;
  for (int axis = side.rank() - 1; axis >= 0; --axis) {
    const int64_t extent = extents[axis];
    const int64_t group = std::min(side.group[axis], extent);
    is_in_row &=
        count_ == 1 || extent == 1 || (group == 1 && length_ % run_ == 0);
    if (is_in_row) {
      if (count_ == 1) run_ = length_ * group;
      length_ *= extent;
    } else {
      const size_t inner_rows = first_groups_.size();
      first_groups_.resize(inner_rows * extent);
      for (size_t row = inner_rows; row < first_groups_.size(); ++row) {
        first_groups_[row] =
            first_groups_[row % inner_rows] + row / inner_rows / group * count_;
      }
    }
    count_ *= CeilDiv(extent, group);
  }

  const QuantizedLayout& layout = side.layout;
  if (!layout.is_plain() && length_ % kHalfStep == 0 && run_ % kHalfStep == 0) {
    half_step_groups_.resize(first_groups_.size() * length_ / kHalfStep);
    uint16_t* next = half_step_groups_.data();
    for (int32_t group : first_groups_) {
      for (int64_t x = 0; x < length_; x += run_) {
        next =
            std::fill_n(next, std::min(run_, length_ - x) / kHalfStep, group++);
      }
    }
  }
  if (layout.zero_points) kind_ = Shifts::kZeroPoints;
  if (layout.offsets || (layout.blocks && FormatOf(*layout.blocks).has_offsets))
    kind_ = Shifts::kOffsets;
  if (!layout.scales) return;
  scales_.emplace(side, kScales, context.grid, context.shape)
      .PlanLoads(DType::kF32, 0, context.copy);
  if (kind_ == Shifts::kNone) return;
  shifts_
      .emplace(side, layout.offsets ? kOffsets : kZeroPoints, context.grid,
               context.shape)
      .PlanLoads(DType::kF32, ShiftLift(), context.copy);
}

void TileGroups::PlanStores(const Context& context) {
  scales_->PlanStores(DType::kF32, 0, context.copy);
  if (shifts_) shifts_->PlanStores(DType::kF32, ShiftLift(), context.copy);
}

bool TileGroups::IsDivisible() const {
  return scales_->IsDivisible() && (!shifts_ || shifts_->IsDivisible());
}

void TileGroups::Load(const Tile& tile, const Memory& memory,
                      GroupValues& factors) const {
  if (scales_) scales_->Load(tile, memory, factors.scales);
  if (shifts_) shifts_->Load(tile, memory, factors.shifts);
}

void TileGroups::Store(const Tile& tile, const GroupValues& factors,
                       const Memory& memory) const {
  scales_->Store(tile, factors.scales, memory);
  if (shifts_) shifts_->Store(tile, factors.shifts, memory);
}

void TileGroups::Compute(const Kernels& kernels, const FactorRule& rule,
                         const Tile& tile, const Memory& memory,
                         GroupRanges& groups) const {
  kernels.find_scales(rule, memory.tensor_scale, count_, groups);
  scales_->Store(tile, groups.scales, memory);
  if (!shifts_) return;
  kernels.find_shifts(rule, memory.tensor_scale, count_, groups);
  shifts_->Store(tile, groups.shifts, memory);
  // That rounds them as a later copy will find them.
  shifts_->Load(tile, memory, groups.shifts);
}

}  // namespace strake::quant_internal
