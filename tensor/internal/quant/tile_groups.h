// The groups of one side in tiles of one shape: how they lie along the tile's
// rows, and the way between their factors and a buffer of f32.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_TILE_GROUPS_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_TILE_GROUPS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/quant/grid.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/part_tiles.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"

namespace strake::quant_internal {

// What every stage is planned with.
struct Context {
  const Kernels& kernels;
  const Grid& grid;
  int shape;
  CopyOptions copy;  // With no padding value.
};

class TileGroups {
 public:
  // Plans loads, unless the side is plain or blocks.
  TileGroups(const Side& side, const Context& context);

  // For Store() and Compute().
  void PlanStores(const Context& context);

  int64_t count() const { return count_; }
  Rows rows() const {
    return {std::ssize(first_groups_), length_, run_, first_groups_.data(),
            half_step_groups_.empty() ? nullptr : half_step_groups_.data()};
  }
  Shifts shifts() const { return kind_; }
  bool IsDivisible() const;

  // All but the type of the codes, and the hints.
  Job JobFor(const GroupValues& factors, const Memory& memory) const {
    return {.rows = rows(),
            .factors = &factors,
            .shifts = kind_,
            .zero_point = base_zero_point_,
            .tensor_scale = memory.tensor_scale};
  }

  // In the buffer, zero points include their base.
  void Load(const Tile& tile, const Memory& memory, GroupValues& factors) const;
  void Store(const Tile& tile, const GroupValues& factors,
             const Memory& memory) const;

  // Turns ranges into factors, stores them, and leaves them as they were
  // stored.
  void Compute(const Kernels& kernels, const FactorRule& rule, const Tile& tile,
               const Memory& memory, GroupRanges& groups) const;

 private:
  float ShiftLift() const {
    return kind_ == Shifts::kZeroPoints ? base_zero_point_ : 0;
  }

  int64_t count_ = 1;
  int64_t length_ = 1;
  int64_t run_ = 1;
  std::vector<int32_t> first_groups_;
  std::vector<uint16_t> half_step_groups_;
  Shifts kind_ = Shifts::kNone;
  float base_zero_point_;
  std::optional<PartTiles> scales_;
  std::optional<PartTiles> shifts_;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_TILE_GROUPS_H_
