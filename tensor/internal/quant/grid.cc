// A tile starts as one element, or one GGUF block, and grows along whichever
// axis is nearest in memory, for the source and the destination in turn. That
// gives long runs to a plain copy, and squares to a transpose.

#include "strake/tensor/internal/quant/grid.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/side.h"
#include "strake/tensor/layout.h"

namespace strake::quant_internal {
namespace {

// Each axis with a short last tile doubles the shapes to plan.
constexpr int kMaxRaggedAxes = 3;

// Groups that are measured are read twice, and so many elements stay in a cache
// meanwhile. Tiles that would share more are cut to follow the groups instead,
// once they have runs that are worth reading.
constexpr int64_t kMaxUnitElements = 1 << 20;
constexpr int64_t kLeastLocalElements = 128;

constexpr uint64_t kLineBits = 512;

class Grower {
 public:
  Grower(const Side& from, const Side& to, int64_t max_elements)
      : max_elements_(max_elements),
        sides_{&from, &to},
        dims_(to.dims),
        extents_(dims_.size(), 1),
        periods_(dims_.size()) {
    for (const Side* side : sides_) {
      for (const Part part : kParts) {
        if (const Layout* layout = LayoutOf(side->layout, part))
          AddPeriods(*side, part, *layout);
      }
    }
  }

  const DimVector& extents() const { return extents_; }

  // To the next extent that is a multiple of `grain`, if the tile has room.
  bool TryGrowing(int axis, int64_t grain) {
    const int64_t old = extents_[axis];
    if (old == dims_[axis]) return false;
    const int64_t limit = max_elements_ / (elements_ / old);
    int64_t next = old / grain * grain + grain;
    while (next <= limit && !IsInStep(axis, next)) next += grain;
    next = std::min(next, dims_[axis]);
    if (next > limit) return false;
    extents_[axis] = next;
    if (!Fits()) {
      extents_[axis] = old;
      return false;
    }
    elements_ = elements_ / old * next;
    return true;
  }

  // Until the tile has `elements`, or no axis below its `bound` can grow.
  void Grow(int64_t elements, DimVector bounds) {
    for (int turn = 0; elements_ < elements; turn ^= 1) {
      auto [nearest, distance] = Nearest(*sides_[turn], bounds);
      // The narrower side has little to move, and is content with whole lines.
      const int bits = BitWidth(sides_[turn]->layout.codes.dtype());
      if (bits < BitWidth(sides_[turn ^ 1]->layout.codes.dtype()) &&
          distance >= kLineBits / bits - 1) {
        nearest = Nearest(*sides_[turn ^ 1], bounds).first;
      }
      if (nearest < 0) return;
      if (!TryGrowing(nearest, extents_[nearest])) bounds[nearest] = 0;
    }
  }

 private:
  void AddPeriods(const Side& side, Part part, const Layout& layout) {
    for (int axis = 0; axis < side.rank(); ++axis) {
      const auto blocks = layout.blocks(axis);
      int64_t period = side.RatioOf(part, axis).values;
      for (auto block = blocks.rbegin(); period < dims_[axis]; ++block) {
        if (period > 1) periods_[axis].push_back(period);
        if (block == blocks.rend()) break;
        period =
            (CheckedInt(period) * block->size).value().value_or(dims_[axis]);
      }
    }
  }

  bool IsInStep(int axis, int64_t extent) const {
    return extent >= dims_[axis] ||
           std::ranges::all_of(periods_[axis], [&](int64_t period) {
             return std::max(extent, period) % std::min(extent, period) == 0;
           });
  }

  bool Fits() const {
    int ragged = 0;
    int64_t groups[2] = {1, 1};
    for (int axis = 0; axis < std::ssize(dims_); ++axis) {
      if (extents_[axis] == 1) continue;
      ragged += dims_[axis] % extents_[axis] != 0 ? 1 : 0;
      for (const int i : {0, 1})
        groups[i] *= CeilDiv(extents_[axis], sides_[i]->group[axis]);
    }
    return ragged <= kMaxRaggedAxes &&
           std::max(groups[0], groups[1]) <= kMaxTileGroups;
  }

  // The axis below its bound, or -1, with the fewest elements before the next
  // tile's codes, and how many. An axis that never moves is the farthest.
  std::pair<int, uint64_t> Nearest(const Side& side,
                                   const DimVector& bounds) const {
    std::pair<int, uint64_t> nearest = {-1,
                                        std::numeric_limits<uint64_t>::max()};
    for (int axis = 0; axis < side.rank(); ++axis) {
      if (extents_[axis] >= bounds[axis]) continue;
      const auto [values, elements] = side.RatioOf(kCodes, axis);
      const uint64_t distance = std::abs(side.layout.codes.AxisOffset(
                                    axis, extents_[axis] / values * elements)) -
                                1;
      if (distance <= nearest.second) nearest = {axis, distance};
    }
    return nearest;
  }

  int64_t max_elements_;
  const Side* sides_[2];
  const DimVector& dims_;
  DimVector extents_;
  int64_t elements_ = 1;
  absl::InlinedVector<DimVector, 4> periods_;  // Of the groups and blocks.
};

}  // namespace

absl::StatusOr<Grid> Grid::Create(const Side& from, const Side& to,
                                  bool measures, int64_t max_elements) {
  Grower grower(from, to, max_elements);
  if (from.layout.blocks || to.layout.blocks) {
    const int last = to.rank() - 1;
    const int64_t length = std::max(from.RatioOf(kCodes, last).values,
                                    to.RatioOf(kCodes, last).values);
    if (!grower.TryGrowing(last, length)) {
      return absl::UnimplementedError(absl::StrCat(
          "GGUF blocks of ", length,
          " do not line up with the other side's "
          "groups and blocks within ",
          max_elements, " elements; copy by way of a plain tensor"));
    }
  }
  Grower by_groups = grower;
  grower.Grow(max_elements, to.dims);
  int64_t unit_elements = 1;
  for (int axis = 0; axis < to.rank(); ++axis)
    unit_elements *= std::max(grower.extents()[axis], to.group[axis]);
  const bool follows_groups = measures && unit_elements > kMaxUnitElements;
  if (follows_groups) {
    by_groups.Grow(kLeastLocalElements, to.dims);
    by_groups.Grow(max_elements, to.group);
    by_groups.Grow(max_elements, to.dims);
  }

  Grid grid;
  grid.dims_ = to.dims;
  grid.extents_ = (follows_groups ? by_groups : grower).extents();
  for (int axis = 0; axis < to.rank(); ++axis) {
    const int64_t extent = grid.extents_[axis];
    grid.unit_extents_.push_back(measures ? std::max(extent, to.group[axis])
                                          : extent);
    grid.unit_counts_.push_back(
        CeilDiv(to.dims[axis], grid.unit_extents_[axis]));
    grid.unit_count_ *= grid.unit_counts_[axis];
    grid.shape_bits_.push_back(to.dims[axis] % extent == 0 ? 0
                                                           : grid.shape_count_);
    grid.shape_count_ += grid.shape_bits_[axis];
  }
  return grid;
}

DimVector Grid::Shape(int shape) const {
  DimVector extents = extents_;
  for (int axis = 0; axis < rank(); ++axis) {
    if ((shape & shape_bits_[axis]) != 0)
      extents[axis] = dims_[axis] % extents_[axis];
  }
  return extents;
}

Unit Grid::UnitAt(int64_t index) const {
  Unit unit;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    unit.first.start[axis] = 0;
    if (unit_counts_[axis] > 1) {
      unit.first.start[axis] = index % unit_counts_[axis] * unit_extents_[axis];
      index /= unit_counts_[axis];
    }
    unit.tile_count *= TilesAlong(axis, unit.first);
  }
  FindShape(unit.first);
  return unit;
}

Tile Grid::TileAt(const Unit& unit, int64_t index) const {
  Tile tile = unit.first;
  for (int axis = rank() - 1; index != 0; --axis) {
    const int64_t count = TilesAlong(axis, unit.first);
    tile.start[axis] += index % count * extents_[axis];
    index /= count;
  }
  FindShape(tile);
  return tile;
}

int64_t Grid::TilesAlong(int axis, const Tile& first) const {
  if (unit_extents_[axis] == extents_[axis]) return 1;
  return CeilDiv(std::min(unit_extents_[axis], dims_[axis] - first.start[axis]),
                 extents_[axis]);
}

void Grid::FindShape(Tile& tile) const {
  tile.shape = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    if (dims_[axis] - tile.start[axis] < extents_[axis])
      tile.shape += shape_bits_[axis];
  }
}

}  // namespace strake::quant_internal
