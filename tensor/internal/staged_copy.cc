// The index space is cut into equal tiles that fit the staging. Each is
// downloaded, run through a plan of its own, and uploaded. The tile's shape
// comes from halving, again and again, the axis that adds least to the cost of
// the transfers; a transpose between two devices thus gets square tiles.

#include "strake/tensor/internal/staged_copy.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/internal/tile.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {
namespace {

using layout_internal::CutGrain;

// A transfer is taken to cost as much as this many more bytes, so a smaller gap
// is moved along with the elements.
constexpr int64_t kTransferCostBytes = 16 << 10;

// The source or the destination. One access covers the whole copy, since gaps
// are read and written back and nobody may change them in between.
class Endpoint {
 public:
  Endpoint(const Tensor& tensor, Access access, int64_t staging_bytes)
      : tensor_(tensor),
        space_(*tensor.buffer().space()),
        access_(access),
        is_staged_(space_.kind() == MemoryKind::kDevice),
        min_gap_bytes_(is_staged_ ? std::clamp<int64_t>(staging_bytes / 16, 1,
                                                        kTransferCostBytes)
                                  : Tile::kKeepGaps) {}

  const Layout& layout() const { return tensor_.layout(); }

  // Requires: the box is cut at multiples of CutGrain().
  Tile TileAt(const DimVector& start, const DimVector& dims) const {
    Tensor view = tensor_;
    for (int axis = 0; axis < layout().rank(); ++axis) {
      if (dims[axis] == layout().dims()[axis]) continue;
      view = view.Slice(axis, start[axis], start[axis] + dims[axis]).value();
    }
    return {view, min_gap_bytes_};
  }

  int64_t StagingBytes(const DimVector& dims) const {
    return is_staged_ ? LargestTile(dims).packed_bytes() : 0;
  }

  double TransferCost(const DimVector& dims) const {
    if (!is_staged_) return 0;
    const Tile tile = LargestTile(dims);
    const double one_way =
        static_cast<double>(tile.packed_bytes()) +
        static_cast<double>(tile.run_count()) * kTransferCostBytes;
    return NeedsDownload(tile) && Writes(access_) ? 2 * one_way : one_way;
  }

  absl::Status Begin(PrivateQueue& queue, const DimVector& tile_dims) {
    if (!is_staged_) {
      STRAKE_ASSIGN_OR_RETURN(mapping_, MapSide(tensor_, access_));
      return absl::OkStatus();
    }
    STRAKE_ASSIGN_OR_RETURN(device_access_, queue.Begin(tensor_, access_));
    return ReserveStaging(StagingBytes(tile_dims));
  }

  absl::Status End() { return mapping_.Unmap(); }

  // Makes the tile available to the host, in the tile's packed layout, and
  // returns its offset in mapping().
  absl::StatusOr<int64_t> Load(const Tile& tile) {
    if (!is_staged_) return tile.byte_offset() - tensor_.byte_range().offset;
    STRAKE_RETURN_IF_ERROR(ReserveStaging(tile.packed_bytes()));
    if (!NeedsDownload(tile)) return 0;
    STRAKE_RETURN_IF_ERROR(tile.ForEachRun([this](ByteRange run, int64_t at) {
      const Buffer& buffer = tensor_.buffer();
      return space_.Download(buffer.handle(),
                             buffer.handle_offset() + run.offset,
                             mapping_.mutable_bytes().subspan(at, run.size));
    }));
    return 0;
  }

  absl::Status Store(const Tile& tile) {
    if (!is_staged_) return absl::OkStatus();
    return tile.ForEachRun([this](ByteRange run, int64_t at) {
      const Buffer& buffer = tensor_.buffer();
      return space_.Upload(mapping_.bytes().subspan(at, run.size),
                           buffer.handle(),
                           buffer.handle_offset() + run.offset);
    });
  }

  // Of the tensor, or of the staging.
  const HostMapping& mapping() const { return mapping_; }

 private:
  // The first, except along an axis that is one block: there the last tile has
  // all the padding as well.
  Tile LargestTile(DimVector dims) const {
    DimVector start(dims.size(), 0);
    for (int axis = 0; axis < layout().rank(); ++axis) {
      if (!layout_internal::IsOneBlock(layout(), axis)) continue;
      const int64_t grain = CutGrain(layout(), axis);
      start[axis] = (layout().dims()[axis] - dims[axis]) / grain * grain;
      dims[axis] = layout().dims()[axis] - start[axis];
    }
    return TileAt(start, dims);
  }

  bool NeedsDownload(const Tile& tile) const {
    return !Writes(access_) || tile.has_gaps();
  }

  absl::Status ReserveStaging(int64_t byte_size) {
    if (byte_size <= std::ssize(mapping_.bytes())) return absl::OkStatus();
    mapping_ = {};
    STRAKE_ASSIGN_OR_RETURN(const Buffer staging,
                            Buffer::Allocate(HostMemory(), byte_size));
    STRAKE_ASSIGN_OR_RETURN(mapping_, staging.Map(Access::kReadWrite));
    return absl::OkStatus();
  }

  const Tensor& tensor_;
  MemorySpace& space_;
  Access access_;
  bool is_staged_;
  int64_t min_gap_bytes_;
  HostMapping mapping_;
  DeviceAccess device_access_;
};

// The smallest step along `axis` at which both layouts can be cut, or the whole
// axis.
int64_t CommonGrain(const Layout& from, const Layout& to, int axis) {
  const int64_t a = CutGrain(from, axis);
  const int64_t b = CutGrain(to, axis);
  return (CheckedInt(a / std::gcd(a, b)) * b).value().value_or(to.dims()[axis]);
}

DimVector ChooseTileDims(const Endpoint& from, const Endpoint& to,
                         int64_t staging_bytes) {
  const Layout& layout = to.layout();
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
      const int64_t grain = CommonGrain(from.layout(), layout, axis);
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

// Keeps the part of a per-axis list that belongs to a tile.
template <typename T>
void CutToTile(std::vector<T>& values, int axis, const DimVector& start,
               const DimVector& dims) {
  if (values.size() == 1) return;
  const size_t index = axis < 0 ? axis + dims.size() : axis;
  values.erase(values.begin(), values.begin() + start[index]);
  values.resize(dims[index]);
}

absl::Status CopyTile(Endpoint& from, Endpoint& to, const DimVector& start,
                      const DimVector& dims, CopyOptions options,
                      ParallelFor* parallel_for) {
  const Tile source = from.TileAt(start, dims);
  const Tile target = to.TileAt(start, dims);
  options.source_starts_mid_byte = source.starts_mid_byte();
  options.destination_starts_mid_byte = target.starts_mid_byte();
  if (auto& scaling = options.source_scaling) {
    CutToTile(scaling->scales, scaling->axis, start, dims);
    CutToTile(scaling->offsets, scaling->axis, start, dims);
  }
  if (auto& scaling = options.destination_scaling) {
    CutToTile(scaling->scales, scaling->axis, start, dims);
    CutToTile(scaling->zero_points, scaling->axis, start, dims);
  }
  STRAKE_ASSIGN_OR_RETURN(const Layout source_layout, source.PackedLayout());
  STRAKE_ASSIGN_OR_RETURN(const Layout target_layout, target.PackedLayout());
  STRAKE_ASSIGN_OR_RETURN(
      const CopyPlan plan,
      CopyPlan::Create(source_layout, target_layout, options));

  STRAKE_ASSIGN_OR_RETURN(const int64_t source_at, from.Load(source));
  STRAKE_ASSIGN_OR_RETURN(const int64_t target_at, to.Load(target));
  STRAKE_RETURN_IF_ERROR(
      plan.Run(from.mapping().bytes().subspan(source_at),
               to.mapping().mutable_bytes().subspan(target_at), parallel_for));
  return to.Store(target);
}

// Moves `start` to the next tile. False after the last.
bool Advance(DimVector& start, const DimVector& tile_dims,
             const Layout& layout) {
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    start[axis] += tile_dims[axis];
    if (start[axis] < layout.dims()[axis]) return true;
    start[axis] = 0;
  }
  return false;
}

}  // namespace

absl::Status StagedCopy(const Tensor& from, const Tensor& to,
                        const CopyOptions& options, int64_t staging_bytes,
                        ParallelFor* parallel_for) {
  // One for both sides, which may be parts of one allocation.
  PrivateQueue queue;
  Endpoint source(from, Access::kRead, staging_bytes);
  Endpoint target(to, Access::kWrite, staging_bytes);
  const DimVector tile_dims = ChooseTileDims(source, target, staging_bytes);
  STRAKE_RETURN_IF_ERROR(source.Begin(queue, tile_dims));
  STRAKE_RETURN_IF_ERROR(target.Begin(queue, tile_dims));

  DimVector start(tile_dims.size(), 0);
  do {
    DimVector dims = tile_dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      dims[axis] = std::min(dims[axis], to.dims()[axis] - start[axis]);
    }
    STRAKE_RETURN_IF_ERROR(
        CopyTile(source, target, start, dims, options, parallel_for));
  } while (Advance(start, tile_dims, to.layout()));

  STRAKE_RETURN_IF_ERROR(target.End());
  return source.End();
}

}  // namespace strake::memory_internal
