#include "strake/tensor/internal/quant/part_tiles.h"

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/number.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/layout.h"

namespace strake::quant_internal {
namespace {

// Calls `use(size, stride, weight)` for each digit of an axis's index,
// innermost first, while it returns true. A step of the digit is `weight`
// indices.
template <class Use>
void ForEachDigit(const Layout& layout, int axis, const Use& use) {
  const auto blocks = layout.blocks(axis);
  int64_t weight = 1;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    if (!use(block->size, block->stride, weight)) return;
    weight *= block->size;
  }
  if (weight < layout.dims()[axis]) {
    use(layout.padded_dims()[axis] / weight, layout.strides()[axis], weight);
  }
}

// The first `extents` of `whole`, without the digits that those never reach.
Layout Corner(const Layout& whole, absl::Span<const int64_t> extents) {
  DimVector strides(whole.strides().begin(), whole.strides().end());
  absl::InlinedVector<Layout::Block, 3> blocks;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    ForEachDigit(whole, axis,
                 [&](int64_t size, int64_t stride, int64_t weight) {
                   strides[axis] = stride;
                   if (size * weight >= extents[axis]) return false;
                   blocks.insert(blocks.begin(), {axis, size, stride});
                   return true;
                 });
  }
  return *Layout::Blocked(whole.dtype(), extents, strides, blocks);
}

int64_t BytesOf(DType dtype, int64_t elements) {
  return elements * BitWidth(dtype) >> 3;
}

void Add(float amount, CopyOptions& options) {
  if (amount != 0) options.source_scaling = {.offsets = {-amount}};
}

}  // namespace

PartTiles::PartTiles(const Side& side, Part part, const Grid& grid, int shape)
    : whole_(LayoutOf(side.layout, part)),
      part_(part),
      box_(Corner(*whole_, side.Extents(part, grid.Shape(shape)))) {
  int64_t steps = box_.min_offset() - whole_->min_offset();
  for (int axis = 0; axis < side.rank(); ++axis) {
    const Side::Ratio ratio = side.RatioOf(part, axis);
    const int64_t extent =
        CeilDiv(grid.extents()[axis], ratio.values) * ratio.elements;
    if (extent >= whole_->dims()[axis]) continue;
    cut_axes_.push_back({axis, ratio});
    ForEachDigit(*whole_, axis,
                 [&](int64_t size, int64_t stride, int64_t weight) {
                   if (size * weight > extent)
                     steps |= stride * CeilDiv(extent, weight);
                   return true;
                 });
  }
  may_start_mid_byte_ = BitWidth(dtype()) == 4 && steps % 2 != 0;
}

bool PartTiles::is_dense() const {
  return box_.is_contiguous() && !may_start_mid_byte_;
}

bool PartTiles::KeepsType() const {
  if (BitWidth(dtype()) != 4 || IsFloat(dtype()) || is_dense()) return true;
  const int last = box_.rank() - 1;
  return !may_start_mid_byte_ && box_.dims()[last] > 1 &&
         box_.AxisOffset(last, 1) == 1;
}

// It is enough that one digit pairs the elements of every byte, and that no
// tile ends between a pair.
bool PartTiles::IsDivisible() const {
  if (BitWidth(dtype()) != 4) return true;
  int odd_digits = 0;
  bool splits_pairs = false;
  for (int axis = 0; axis < whole_->rank(); ++axis) {
    const int64_t extent = box_.dims()[axis];
    ForEachDigit(
        *whole_, axis, [&](int64_t size, int64_t stride, int64_t weight) {
          if (stride % 2 == 0) return true;
          ++odd_digits;
          const bool is_cut =
              extent < whole_->dims()[axis] && extent < size * weight;
          splits_pairs |= stride != 1 || (is_cut && extent % (2 * weight) != 0);
          return true;
        });
  }
  return odd_digits <= 1 && !splits_pairs;
}

void PartTiles::PlanLoads(DType buffer, float lift, CopyOptions options) {
  Add(lift, options);
  const Layout dense = *Layout::RowMajor(buffer, box_.dims());
  loads_[0] = *CopyPlan::Create(box_, dense, options);
  options.source_starts_mid_byte = true;
  if (may_start_mid_byte_) loads_[1] = *CopyPlan::Create(box_, dense, options);
}

void PartTiles::PlanStores(DType buffer, float lift, CopyOptions options) {
  Add(-lift, options);
  const Layout dense = *Layout::RowMajor(buffer, box_.dims());
  stores_[0] = *CopyPlan::Create(dense, box_, options);
  options.destination_starts_mid_byte = true;
  if (may_start_mid_byte_) stores_[1] = *CopyPlan::Create(dense, box_, options);
}

// A plan fails only for a short span, and the whole part's has been checked.
void PartTiles::Load(const Tile& tile, const Memory& memory,
                     void* buffer) const {
  const int64_t lowest = LowestElement(tile);
  const CopyPlan& plan = *loads_[may_start_mid_byte_ ? lowest & 1 : 0];
  plan.Run(ByteAt(lowest, memory),
           {static_cast<std::byte*>(buffer),
            static_cast<size_t>(plan.destination_bytes())})
      .IgnoreError();
}

void PartTiles::Store(const Tile& tile, const void* buffer,
                      const Memory& memory) const {
  const int64_t lowest = LowestElement(tile);
  const CopyPlan& plan = *stores_[may_start_mid_byte_ ? lowest & 1 : 0];
  plan.Run({static_cast<const std::byte*>(buffer),
            static_cast<size_t>(plan.source_bytes())},
           ByteAt(lowest, memory))
      .IgnoreError();
}

int64_t PartTiles::LowestElement(const Tile& tile) const {
  int64_t lowest = box_.min_offset() - whole_->min_offset();
  for (const auto& [axis, ratio] : cut_axes_) {
    int64_t index = tile.start[axis];
    if (ratio.values > 1) index = index / ratio.values * ratio.elements;
    lowest += whole_->is_strided() ? index * whole_->strides()[axis]
                                   : whole_->AxisOffset(axis, index);
  }
  return lowest;
}

std::span<std::byte> PartTiles::ByteAt(int64_t element,
                                       const Memory& memory) const {
  return At(memory, part_).subspan(BytesOf(dtype(), element));
}

PaddingFill::PaddingFill(const Layout& layout, Part part,
                         const CopyOptions& options)
    : part_(part) {
  const DType dtype = layout.dtype();
  StoreElement(dtype, element_.data(), 0,
               FromDouble(dtype, options.padding_value));
  for (int axis = 0; axis < layout.rank(); ++axis) {
    DimVector extents(layout.padded_dims().begin(), layout.padded_dims().end());
    if (extents[axis] == layout.dims()[axis]) continue;
    const int64_t last = extents[axis] - layout.block_size(axis);
    extents[axis] -= last;
    const Layout slab = Corner(layout, extents);
    const int64_t lowest =
        layout.AxisOffset(axis, last) + slab.min_offset() - layout.min_offset();
    const CopyOptions placed = {
        .destination_starts_mid_byte = BitWidth(dtype) == 4 && lowest % 2 != 0,
        .simd_target = options.simd_target};
    const Layout repeated =
        *Layout::Strided(dtype, extents, DimVector(extents.size(), 0));
    slabs_.push_back(
        {*CopyPlan::Create(repeated, slab, placed), BytesOf(dtype, lowest)});
  }
}

void PaddingFill::Run(const Memory& memory) const {
  for (const Slab& slab : slabs_) {
    slab.plan.Run(element_, At(memory, part_).subspan(slab.byte_offset))
        .IgnoreError();
  }
}

}  // namespace strake::quant_internal
