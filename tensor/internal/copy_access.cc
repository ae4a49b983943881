#include "strake/tensor/internal/copy_access.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/stripes.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

bool SpanStartsMidByte(const Tensor& tensor) {
  return BitWidth(tensor.dtype()) < 8 &&
         tensor.starts_mid_byte() != (tensor.layout().min_offset() % 2 != 0);
}

absl::StatusOr<CopyPlan> PlanFor(const Tensor& from, const Tensor& to,
                                 const CopyOptions& options) {
  if (options.source_starts_mid_byte == SpanStartsMidByte(from) &&
      options.destination_starts_mid_byte == SpanStartsMidByte(to)) {
    return CopyPlan::Create(from.layout(), to.layout(), options);
  }
  CopyOptions adjusted = options;
  adjusted.source_starts_mid_byte = SpanStartsMidByte(from);
  adjusted.destination_starts_mid_byte = SpanStartsMidByte(to);
  return CopyPlan::Create(from.layout(), to.layout(), adjusted);
}

int64_t WrittenBytes(const Layout& layout) {
  if (layout.is_opaque()) return layout.byte_size();
  const int64_t count =
      std::min(layout.padded_element_count(), layout.element_span());
  return CeilDiv(count * BitWidth(layout.dtype()), 8);
}

absl::Status CheckTensors(const Tensor& from, const Tensor& to) {
  if (from.buffer().space() == nullptr || to.buffer().space() == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        from.buffer().space() == nullptr ? "the source" : "the destination",
        " is default-constructed or has been moved from"));
  }
  if (to.buffer().read_only()) {
    return absl::PermissionDeniedError("the destination is read-only");
  }
  return absl::OkStatus();
}

bool VisiblyOverlap(const Tensor& from, const Tensor& to) {
  // Two buffers may wrap the same host memory, where a handle is an address.
  const bool on_host = SpaceOf(from).kind() == MemoryKind::kHost &&
                       SpaceOf(to).kind() == MemoryKind::kHost;
  if (!on_host && (&SpaceOf(from) != &SpaceOf(to) ||
                   from.buffer().handle() != to.buffer().handle())) {
    return false;
  }
  const auto start = [](const Tensor& tensor) -> uint64_t {
    return reinterpret_cast<uintptr_t>(tensor.buffer().handle()) +
           static_cast<uint64_t>(OffsetInHandle(tensor));
  };
  const auto holds = [&](const Tensor& a, const Tensor& b) {
    return !b.byte_range().empty() &&
           std::cmp_less(start(b) - start(a), a.byte_range().size);
  };
  return holds(from, to) || holds(to, from);
}

std::shared_ptr<MemorySpace> SpaceForTemporary(const Tensor& from,
                                               const Tensor& to) {
  const bool stays = !IsMappable(from) && from.dtype() == to.dtype() &&
                     SpaceOf(from).transfer_limits().max_loops > 0;
  return stays ? from.buffer().space() : HostMemory();
}

absl::StatusOr<Tensor> AllocateTemporary(const Tensor& from, const Tensor& to) {
  // A dense layout is the cheapest to read as it is.
  Layout layout = from.layout();
  if (!layout.is_dense()) {
    STRAKE_ASSIGN_OR_RETURN(layout,
                            Layout::RowMajor(from.dtype(), from.dims()));
  }
  return Tensor::Allocate(SpaceForTemporary(from, to), std::move(layout));
}

absl::Status NameTheSide(const absl::Status& status, Access access) {
  return WithContext(status, Writes(access) ? "destination" : "source");
}

SideAccess::SideAccess(const Tensor& view, Access access)
    : buffer_(view.buffer()),
      range_(view.byte_range()),
      stripes_(StripesOf(view.layout(), SpanStartsMidByte(view))),
      access_(access) {}

absl::StatusOr<DeviceAccess> SideAccess::BeginTransfer(const void* owner,
                                                       int64_t shift) const {
  absl::StatusOr<DeviceAccess> access = buffer_.BeginDeviceAccess(
      access_, RangeAt(shift), {reinterpret_cast<uintptr_t>(owner)});
  if (!access.ok()) return NameTheSide(access.status(), access_);
  return access;
}

absl::Status SideAccess::Try(int64_t shift) const {
  if (buffer_.space()->kind() == MemoryKind::kDevice) {
    return BeginTransfer(this, shift).status();
  }
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, Map(shift));
  return mapping.Unmap();
}

}  // namespace strake::memory_internal
