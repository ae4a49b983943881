#include "strake/tensor/internal/device_copy.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/copy_nest_plan.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/planned_transfer.h"
#include "strake/tensor/internal/staged_copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {
namespace {

// A bus moves shorter runs more slowly than the host can gather them.
constexpr int64_t kMinDirectRunBytes = 4096;

bool MovesBytes(const Tensor& from, const Tensor& to,
                const CopyOptions& options) {
  return from.dtype() == to.dtype() && !options.source_scaling &&
         !options.destination_scaling && !SpanStartsMidByte(from) &&
         !SpanStartsMidByte(to) &&
         (!to.layout().has_padding() ||
          FromDouble(to.dtype(), options.padding_value) == 0);
}

// Only equal dense layouts may make a transfer that is larger than the staging.
bool SuitsTheBus(const std::vector<CopyNest>& nests, const Layout& from,
                 const Layout& to, int64_t staging_bytes) {
  if (from == to && to.is_dense() && !to.has_padding()) return true;
  return std::ranges::all_of(nests, [&](const CopyNest& nest) {
    return !nest.fill && nest.run_bytes <= staging_bytes &&
           (nest.run_bytes >= kMinDirectRunBytes ||
            nest.run_bytes == to.byte_size());
  });
}

std::optional<PlannedTransfer> PlanDirectly(const Tensor& from,
                                            const Tensor& to,
                                            const CopyOptions& options,
                                            int64_t staging_bytes) {
  using Kind = Transfer::Kind;
  const Kind kind = IsMappable(from) ? Kind::kUpload
                    : IsMappable(to) ? Kind::kDownload
                                     : Kind::kCopy;
  if (!MovesBytes(from, to, options) ||
      (kind == Kind::kCopy && &SpaceOf(from) != &SpaceOf(to))) {
    return std::nullopt;
  }
  absl::StatusOr<std::vector<CopyNest>> nests =
      PlanCopyNests(from.layout(), to.layout());
  if (!nests.ok() ||
      (kind != Kind::kCopy &&
       !SuitsTheBus(*nests, from.layout(), to.layout(), staging_bytes))) {
    return std::nullopt;
  }
  absl::StatusOr<PlannedTransfer> transfer = PlannedTransfer::Create(
      SpaceOf(kind == Kind::kUpload ? to : from), kind, *std::move(nests),
      PlannedTransfer::Pieces::kWorthwhile);
  if (!transfer.ok()) return std::nullopt;
  return *std::move(transfer);
}

// One side of a direct transfer, for as long as it runs.
struct OpenSide {
  absl::Status Open(const Tensor& tensor, const SideAccess& access,
                    const void* owner, int64_t shift) {
    if (IsMappable(tensor)) {
      STRAKE_ASSIGN_OR_RETURN(mapping, access.Map(shift));
      base = TransferBase::OnHost(mapping.bytes().data());
    } else {
      STRAKE_ASSIGN_OR_RETURN(transfer, access.BeginTransfer(owner, shift));
      base = {tensor.buffer().handle(), OffsetInHandle(tensor) + shift};
    }
    return absl::OkStatus();
  }

  HostMapping mapping;
  DeviceAccess transfer;
  TransferBase base;
};

}  // namespace

DeviceCopy::DeviceCopy(const Tensor& from, const Tensor& to,
                       CopyOptions options, const StagingOptions& staging)
    : from_(from),
      to_(to),
      read_(from, Access::kRead),
      write_(to, Access::kWrite),
      options_(std::move(options)),
      staging_(staging) {}

absl::StatusOr<DeviceCopy> DeviceCopy::Create(const Tensor& from,
                                              const Tensor& to,
                                              const CopyOptions& options,
                                              const StagingOptions& staging) {
  DeviceCopy copy(from, to, options, staging);
  if (auto direct = PlanDirectly(from, to, options, staging.staging_bytes)) {
    copy.direct_ = *std::move(direct);
  } else {
    STRAKE_RETURN_IF_ERROR(copy.Stage());
  }
  return copy;
}

absl::Status DeviceCopy::Stage() {
  STRAKE_ASSIGN_OR_RETURN(staged_,
                          StagedCopy::Create(from_, to_, options_, staging_));
  return absl::OkStatus();
}

absl::Status DeviceCopy::RunDirectly(int64_t from_shift, int64_t to_shift) {
  OpenSide source;
  OpenSide target;
  STRAKE_RETURN_IF_ERROR(source.Open(from_, read_, this, from_shift));
  STRAKE_RETURN_IF_ERROR(target.Open(to_, write_, this, to_shift));
  STRAKE_RETURN_IF_ERROR(direct_.Run(source.base, target.base));
  STRAKE_RETURN_IF_ERROR(target.mapping.Unmap());
  return source.mapping.Unmap();
}

absl::Status DeviceCopy::Run(int64_t from_shift, int64_t to_shift) {
  if (!staged_) {
    absl::Status status = RunDirectly(from_shift, to_shift);
    // Only trying shows whether a space can copy on its device.
    if (!absl::IsUnimplemented(status) || IsMappable(from_) ||
        IsMappable(to_)) {
      return status;
    }
    STRAKE_RETURN_IF_ERROR(Stage());
  }
  return staged_->Run(from_shift, to_shift);
}

}  // namespace strake::memory_internal
