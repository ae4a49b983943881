// Each tile is downloaded, run through a plan of its own, and uploaded. Where a
// space's transfers overlap the host's work, tiles take turns in two lanes of
// staging: while one is converted, the next arrives and the last one leaves.

#include "strake/tensor/internal/staged_copy.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/planned_transfer.h"
#include "strake/tensor/internal/staged_tiling.h"
#include "strake/tensor/internal/tile.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {
namespace {

using Kind = Transfer::Kind;

// Only the first tile's arrival and the last one's departure are not hidden, so
// an overlapped copy is cut into this many, unless they would be too small to
// be worth a transfer.
constexpr int64_t kOverlappedTiles = 8;
constexpr int64_t kMinOverlappedTileBytes = 256 << 10;

// One side of a tile.
struct Part {
  int64_t offset = 0;  // From the lowest byte of the tensor.
  int64_t packed_bytes = 0;
  bool has_gaps = false;
  PlannedTransfer download;
  PlannedTransfer upload;
};

struct Piece {
  CopyPlan plan;
  Part source;
  Part target;
};

// The source or the destination. One access covers the whole run, since gaps
// may be read and written back and nobody may change them in between.
class Endpoint {
 public:
  Endpoint(const Tensor& tensor, Access access, int64_t staging_bytes)
      : tiles_(tensor, access, staging_bytes),
        access_(tensor, access),
        writes_(Writes(access)) {}

  const TiledSide& tiles() const { return tiles_; }

  bool OverlapsHost() const {
    return tiles_.is_staged() && space().transfers_overlap_host();
  }

  absl::StatusOr<Part> Plan(const Tile& tile) const {
    Part part = {tile.byte_offset() - tiles_.tensor().byte_range().offset,
                 tile.packed_bytes(), tiles_.is_staged() && tile.has_gaps()};
    if (!tiles_.is_staged()) return part;
    const auto plan = [&](Kind kind) {
      return PlannedTransfer::Create(space(), kind, tile.Nests(kind),
                                     PlannedTransfer::Pieces::kAny);
    };
    if (!writes_ || part.has_gaps) {
      STRAKE_ASSIGN_OR_RETURN(part.download, plan(Kind::kDownload));
    }
    if (writes_) {
      STRAKE_ASSIGN_OR_RETURN(part.upload, plan(Kind::kUpload));
    }
    return part;
  }

  // Requires: no transfer is using the lane.
  absl::Status Reserve(int lane, int64_t byte_size) {
    HostMapping& staging = lanes_[lane];
    if (!tiles_.is_staged() || byte_size <= std::ssize(staging.bytes())) {
      return absl::OkStatus();
    }
    staging = {};
    STRAKE_ASSIGN_OR_RETURN(
        const Buffer buffer,
        Buffer::Allocate(space().staging_space(), byte_size));
    STRAKE_ASSIGN_OR_RETURN(staging, buffer.Map(Access::kReadWrite));
    return absl::OkStatus();
  }

  absl::Status Begin(const void* owner, int64_t shift) {
    shift_ = shift;
    if (tiles_.is_staged()) {
      STRAKE_ASSIGN_OR_RETURN(transfer_, access_.BeginTransfer(owner, shift));
    } else {
      STRAKE_ASSIGN_OR_RETURN(mapping_, access_.Map(shift));
    }
    return absl::OkStatus();
  }

  absl::Status End() {
    transfer_.End();
    return mapping_.Unmap();
  }

  absl::Status StartDownload(Part& part, int lane) {
    STRAKE_RETURN_IF_ERROR(Reserve(lane, part.packed_bytes));
    return part.download.Start(OnDevice(part), InLane(lane));
  }
  absl::Status StartUpload(Part& part, int lane) {
    return part.upload.Start(InLane(lane), OnDevice(part));
  }

  // The part in the tile's packed layout.
  std::span<const std::byte> Bytes(const Part& part, int lane) const {
    return tiles_.is_staged() ? lanes_[lane].bytes()
                              : mapping_.bytes().subspan(part.offset);
  }
  std::span<std::byte> MutableBytes(const Part& part, int lane) const {
    return tiles_.is_staged() ? lanes_[lane].mutable_bytes()
                              : mapping_.mutable_bytes().subspan(part.offset);
  }

 private:
  MemorySpace& space() const { return SpaceOf(tiles_.tensor()); }

  TransferBase InLane(int lane) const {
    return TransferBase::OnHost(lanes_[lane].bytes().data());
  }
  TransferBase OnDevice(const Part& part) const {
    return {tiles_.tensor().buffer().handle(),
            OffsetInHandle(tiles_.tensor()) + shift_ + part.offset};
  }

  TiledSide tiles_;
  SideAccess access_;
  bool writes_;
  std::array<HostMapping, 2> lanes_;

  // Of the present run.
  int64_t shift_ = 0;
  HostMapping mapping_;
  DeviceAccess transfer_;
};

// Keeps the part of a per-axis list that belongs to a tile.
template <typename T>
void CutToTile(std::vector<T>& values, int axis, const DimVector& start,
               const DimVector& dims) {
  if (values.size() == 1) return;
  const size_t index = axis < 0 ? axis + dims.size() : axis;
  values.erase(values.begin(), values.begin() + start[index]);
  values.resize(dims[index]);
}

}  // namespace

class StagedCopy::Pipeline {
 public:
  Pipeline(const Tensor& from, const Tensor& to, CopyOptions options,
           const StagingOptions& staging)
      : source_(from, Access::kRead, staging.staging_bytes),
        target_(to, Access::kWrite, staging.staging_bytes),
        options_(std::move(options)),
        staging_(staging),
        dims_(to.dims().begin(), to.dims().end()) {}

  absl::Status Prepare();
  absl::Status Run(int64_t from_shift, int64_t to_shift);

 private:
  absl::StatusOr<Piece> PlanPiece(int64_t index) const;
  absl::Status Fetch(int64_t index);
  absl::Status Convert(int64_t index);
  absl::Status RunPieces();

  int LaneOf(int64_t index) const { return static_cast<int>(index % lanes_); }
  std::optional<Piece>& PieceAt(int64_t index) {
    return pieces_[index % pieces_.size()];
  }
  absl::Status AwaitUpload(int64_t index) {
    return index < 0 ? absl::OkStatus() : PieceAt(index)->target.upload.Wait();
  }

  Endpoint source_;
  Endpoint target_;
  CopyOptions options_;
  StagingOptions staging_;
  DimVector dims_;
  DimVector tile_dims_;
  int64_t piece_count_ = 1;
  int lanes_ = 1;
  // All of them, or a ring of those that may be in flight.
  std::vector<std::optional<Piece>> pieces_;
};

absl::Status StagedCopy::Pipeline::Prepare() {
  int64_t tile_bytes = staging_.staging_bytes;
  if (source_.OverlapsHost() || target_.OverlapsHost()) {
    const int64_t all_bytes = source_.tiles().StagingBytes(dims_) +
                              target_.tiles().StagingBytes(dims_);
    tile_bytes = std::min(tile_bytes / 2, std::max(all_bytes / kOverlappedTiles,
                                                   kMinOverlappedTileBytes));
    lanes_ = 2;
  }
  tile_dims_ = ChooseTileDims(source_.tiles(), target_.tiles(), tile_bytes);
  for (size_t axis = 0; axis < dims_.size(); ++axis) {
    piece_count_ *= CeilDiv(dims_[axis], tile_dims_[axis]);
  }
  if (piece_count_ == 1) lanes_ = 1;
  for (Endpoint* side : {&source_, &target_}) {
    for (int lane = 0; lane < lanes_; ++lane) {
      STRAKE_RETURN_IF_ERROR(
          side->Reserve(lane, side->tiles().StagingBytes(tile_dims_)));
    }
  }
  if (!staging_.runs_often) {
    pieces_.resize(2 * lanes_);
    return absl::OkStatus();
  }
  pieces_.resize(piece_count_);
  for (int64_t i = 0; i < piece_count_; ++i) {
    STRAKE_ASSIGN_OR_RETURN(pieces_[i], PlanPiece(i));
    STRAKE_RETURN_IF_ERROR(
        source_.Reserve(LaneOf(i), pieces_[i]->source.packed_bytes));
    STRAKE_RETURN_IF_ERROR(
        target_.Reserve(LaneOf(i), pieces_[i]->target.packed_bytes));
  }
  return absl::OkStatus();
}

absl::StatusOr<Piece> StagedCopy::Pipeline::PlanPiece(int64_t index) const {
  DimVector start = dims_;
  DimVector dims = dims_;
  for (size_t axis = dims.size(); axis-- > 0;) {
    const int64_t count = CeilDiv(dims_[axis], tile_dims_[axis]);
    start[axis] = index % count * tile_dims_[axis];
    dims[axis] = std::min(tile_dims_[axis], dims_[axis] - start[axis]);
    index /= count;
  }
  CopyOptions options = options_;
  const Tile source = source_.tiles().TileAt(start, dims);
  const Tile target = target_.tiles().TileAt(start, dims);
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
      CopyPlan plan, CopyPlan::Create(source_layout, target_layout, options));
  STRAKE_ASSIGN_OR_RETURN(Part from, source_.Plan(source));
  STRAKE_ASSIGN_OR_RETURN(Part to, target_.Plan(target));
  return Piece{std::move(plan), std::move(from), std::move(to)};
}

absl::Status StagedCopy::Pipeline::Fetch(int64_t index) {
  if (index >= piece_count_) return absl::OkStatus();
  if (!staging_.runs_often) {
    STRAKE_ASSIGN_OR_RETURN(PieceAt(index), PlanPiece(index));
  }
  return source_.StartDownload(PieceAt(index)->source, LaneOf(index));
}

absl::Status StagedCopy::Pipeline::Convert(int64_t index) {
  Piece& piece = *PieceAt(index);
  const int lane = LaneOf(index);
  STRAKE_RETURN_IF_ERROR(AwaitUpload(index - lanes_));
  // A tile's gaps may be another's elements, so it must not travel with that.
  if (index > 0 &&
      (piece.target.has_gaps || PieceAt(index - 1)->target.has_gaps)) {
    STRAKE_RETURN_IF_ERROR(AwaitUpload(index - 1));
  }
  STRAKE_RETURN_IF_ERROR(target_.StartDownload(piece.target, lane));
  STRAKE_RETURN_IF_ERROR(piece.target.download.Wait());
  STRAKE_RETURN_IF_ERROR(piece.source.download.Wait());
  STRAKE_RETURN_IF_ERROR(piece.plan.Run(
      source_.Bytes(piece.source, lane),
      target_.MutableBytes(piece.target, lane), staging_.parallel_for));
  return target_.StartUpload(piece.target, lane);
}

absl::Status StagedCopy::Pipeline::RunPieces() {
  const int ahead = lanes_ - 1;
  for (int64_t i = -ahead; i < piece_count_; ++i) {
    STRAKE_RETURN_IF_ERROR(Fetch(i + ahead));
    if (i >= 0) STRAKE_RETURN_IF_ERROR(Convert(i));
  }
  return absl::OkStatus();
}

absl::Status StagedCopy::Pipeline::Run(int64_t from_shift, int64_t to_shift) {
  // One queue for both sides, which may be parts of one allocation.
  absl::Status status = source_.Begin(this, from_shift);
  if (status.ok()) status = target_.Begin(this, to_shift);
  if (status.ok()) status = RunPieces();
  for (std::optional<Piece>& piece : pieces_) {
    if (!piece) continue;
    status.Update(piece->source.download.Wait());
    status.Update(piece->target.upload.Wait());
  }
  status.Update(target_.End());
  status.Update(source_.End());
  return status;
}

absl::StatusOr<StagedCopy> StagedCopy::Create(const Tensor& from,
                                              const Tensor& to,
                                              const CopyOptions& options,
                                              const StagingOptions& staging) {
  auto pipeline = std::make_unique<Pipeline>(from, to, options, staging);
  STRAKE_RETURN_IF_ERROR(pipeline->Prepare());
  return StagedCopy(std::move(pipeline));
}

StagedCopy::StagedCopy(std::unique_ptr<Pipeline> pipeline)
    : pipeline_(std::move(pipeline)) {}
StagedCopy::StagedCopy(StagedCopy&&) noexcept = default;
StagedCopy& StagedCopy::operator=(StagedCopy&&) noexcept = default;
StagedCopy::~StagedCopy() = default;

absl::Status StagedCopy::Run(int64_t from_shift, int64_t to_shift) {
  return pipeline_->Run(from_shift, to_shift);
}

}  // namespace strake::memory_internal
