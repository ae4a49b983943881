#include "strake/tensor/internal/planned_transfer.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {
namespace {

// This many pieces take milliseconds at worst, however small they are.
constexpr int64_t kFewPieces = 1024;

// The least that more of them must move, on average. A plain range is a call to
// a driver, but an engine's nests are queued together.
constexpr int64_t kMinRangeBytes = 1024;
constexpr int64_t kMinNestBytes = 64;

}  // namespace

absl::StatusOr<PlannedTransfer> PlannedTransfer::Create(
    MemorySpace& space, Transfer::Kind kind, std::vector<CopyNest> nests,
    Pieces pieces) {
  int64_t bytes = 0;
  for (const CopyNest& nest : nests) bytes += nest.byte_count();
  const auto cut = [&](const TransferLimits& limits) {
    const int64_t least = limits.max_loops > 0 ? kMinNestBytes : kMinRangeBytes;
    return CutCopyNests(nests, limits,
                        pieces == Pieces::kAny
                            ? TransferLimits::kNone
                            : std::max(kFewPieces, bytes / least));
  };
  const TransferLimits limits = space.transfer_limits();
  PlannedTransfer transfer;
  transfer.space_ = &space;
  transfer.kind_ = kind;
  transfer.alignment_ = limits.alignment;
  absl::StatusOr<std::vector<CopyNest>> result = cut(limits);
  if (absl::IsUnimplemented(result.status())) {
    transfer.alignment_ = 0;
    result = cut({});
  }
  STRAKE_ASSIGN_OR_RETURN(transfer.nests_, std::move(result));
  return transfer;
}

absl::Status PlannedTransfer::Start(TransferBase from, TransferBase to) {
  if (nests_.empty()) return absl::OkStatus();
  ShiftCopyNests(absl::MakeSpan(nests_), from.offset - from_offset_,
                 to.offset - to_offset_);
  from_offset_ = from.offset;
  to_offset_ = to.offset;
  const Transfer transfer = {kind_, from.handle, to.handle, nests_};
  const bool suits_engine = alignment_ != 0 && from.offset % alignment_ == 0 &&
                            to.offset % alignment_ == 0;
  STRAKE_ASSIGN_OR_RETURN(
      wait_, suits_engine ? space_->StartTransfer(transfer)
                          : space_->MemorySpace::StartTransfer(transfer));
  return absl::OkStatus();
}

absl::Status PlannedTransfer::Wait() {
  return wait_ == nullptr ? absl::OkStatus() : std::exchange(wait_, nullptr)();
}

}  // namespace strake::memory_internal
