// The tile's shape comes from halving, again and again, the axis that adds
// least to the cost of the transfers. A transpose between two devices thus gets
// square tiles.

#include "strake/tensor/internal/staged_tiling.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/internal/planned_transfer.h"
#include "strake/tensor/internal/tile.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {
namespace {

using layout_internal::CutGrain;

// A transfer is taken to cost as much as this many more bytes, and a step of a
// DMA engine's loop as much as one burst.
constexpr int64_t kTransferCostBytes = 16 << 10;
constexpr int64_t kStepCostBytes = 64;

// The smallest step along `axis` at which both layouts can be cut, or the whole
// axis.
int64_t CommonGrain(const Layout& from, const Layout& to, int axis) {
  const int64_t a = CutGrain(from, axis);
  const int64_t b = CutGrain(to, axis);
  return (CheckedInt(a / std::gcd(a, b)) * b).value().value_or(to.dims()[axis]);
}

}  // namespace

TiledSide::TiledSide(const Tensor& tensor, Access access, int64_t staging_bytes)
    : tensor_(tensor),
      access_(access),
      is_staged_(!IsMappable(tensor)),
      run_cost_bytes_(kTransferCostBytes) {
  if (!is_staged_) return;
  // A gap that costs less than a transfer is moved along with the elements.
  min_gap_bytes_ =
      std::clamp<int64_t>(staging_bytes / 16, 1, kTransferCostBytes);
  if (tensor.layout().is_dense()) return;

  // But a window moves only its own bytes, if that is at all practical.
  const Tile exact(tensor, /*min_gap_bytes=*/1);
  constexpr Transfer::Kind kKind = Transfer::Kind::kUpload;
  if (exact.is_one_nest() &&
      PlannedTransfer::Create(SpaceOf(tensor), kKind, exact.Nests(kKind),
                              PlannedTransfer::Pieces::kWorthwhile)
          .ok()) {
    min_gap_bytes_ = 1;
    if (SpaceOf(tensor).transfer_limits().max_loops > 0) {
      run_cost_bytes_ = kStepCostBytes;
    }
  }
}

Tile TiledSide::TileAt(const DimVector& start, const DimVector& dims) const {
  Tensor view = tensor_;
  for (int axis = 0; axis < view.layout().rank(); ++axis) {
    if (dims[axis] == tensor_.dims()[axis]) continue;
    view = view.Slice(axis, start[axis], start[axis] + dims[axis]).value();
  }
  return {view, min_gap_bytes_};
}

int64_t TiledSide::StagingBytes(const DimVector& dims) const {
  return is_staged_ ? LargestTile(dims).packed_bytes() : 0;
}

double TiledSide::TransferCost(const DimVector& dims) const {
  if (!is_staged_) return 0;
  const Tile tile = LargestTile(dims);
  const double one_way = static_cast<double>(tile.packed_bytes()) +
                         static_cast<double>(tile.run_count()) *
                             static_cast<double>(run_cost_bytes_);
  return tile.has_gaps() && Writes(access_) ? 2 * one_way : one_way;
}

// The first, except along an axis that is one block: there the last tile has
// all the padding as well.
Tile TiledSide::LargestTile(DimVector dims) const {
  const Layout& layout = tensor_.layout();
  DimVector start(dims.size(), 0);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (!layout_internal::IsOneBlock(layout, axis)) continue;
    const int64_t grain = CutGrain(layout, axis);
    start[axis] = (layout.dims()[axis] - dims[axis]) / grain * grain;
    dims[axis] = layout.dims()[axis] - start[axis];
  }
  return TileAt(start, dims);
}

DimVector ChooseTileDims(const TiledSide& from, const TiledSide& to,
                         int64_t staging_bytes) {
  const Layout& layout = to.tensor().layout();
  const auto total_cost = [&](const DimVector& dims) {
    // The first term stands for planning the tile.
    double cost =
        kTransferCostBytes + from.TransferCost(dims) + to.TransferCost(dims);
    for (int axis = 0; axis < layout.rank(); ++axis) {
      cost *= static_cast<double>(layout.dims()[axis]) /
              static_cast<double>(dims[axis]);
    }
    return cost;
  };

  DimVector dims(layout.dims().begin(), layout.dims().end());
  while (from.StagingBytes(dims) + to.StagingBytes(dims) > staging_bytes) {
    DimVector best;
    double best_cost = std::numeric_limits<double>::infinity();
    for (int axis = 0; axis < layout.rank(); ++axis) {
      const int64_t grain = CommonGrain(from.tensor().layout(), layout, axis);
      if (dims[axis] <= grain) continue;
      DimVector halved = dims;
      halved[axis] = CeilDiv(CeilDiv(dims[axis], grain), 2) * grain;
      if (const double cost = total_cost(halved); cost < best_cost) {
        best_cost = cost;
        best = std::move(halved);
      }
    }
    if (best.empty()) break;
    dims = std::move(best);
  }
  return dims;
}

}  // namespace strake::memory_internal
