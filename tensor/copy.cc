// Chooses the route of a copy: a plan between two mappings, plain bytes, or
// tiles through staging. An overlap is first taken out of the way by a copy of
// the source.

#include "strake/tensor/copy.h"

#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/staged_copy.h"
#include "strake/tensor/internal/tile.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using memory_internal::MapSide;
using memory_internal::PrivateQueue;
using memory_internal::SpanStartsMidByte;

MemorySpace& SpaceOf(const Tensor& tensor) { return *tensor.buffer().space(); }

bool IsMappable(const Tensor& tensor) {
  return SpaceOf(tensor).kind() != MemoryKind::kDevice;
}

ByteRange RangeInHandle(const Tensor& tensor) {
  return {tensor.buffer().handle_offset() + tensor.byte_range().offset,
          tensor.byte_range().size};
}

// Whether the destination is to become the source's bytes, all of them. Padding
// rules that out: the source's may hold anything.
bool IsByteCopy(const Tensor& from, const Tensor& to,
                const CopyOptions& options) {
  const Layout& layout = to.layout();
  if (from.layout() != layout || options.source_scaling ||
      options.destination_scaling) {
    return false;
  }
  if (layout.is_opaque()) return true;
  return layout.is_dense() && !layout.has_padding() &&
         layout.element_span() * BitWidth(layout.dtype()) % 8 == 0 &&
         !SpanStartsMidByte(from) && !SpanStartsMidByte(to);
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

absl::StatusOr<CopyPlan> Plan(const Tensor& from, const Tensor& to,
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

absl::StatusOr<Tensor> AsBytes(const Tensor& tensor) {
  const ByteRange range = tensor.byte_range();
  STRAKE_ASSIGN_OR_RETURN(Layout bytes,
                          Layout::RowMajor(DType::kU8, {range.size}));
  return Tensor::Create(tensor.buffer(), std::move(bytes), range.offset);
}

// The overlaps that show without mapping. They include all that would make the
// two accesses conflict.
bool OverlapInOneHandle(const Tensor& from, const Tensor& to) {
  return &SpaceOf(from) == &SpaceOf(to) &&
         from.buffer().handle() == to.buffer().handle() &&
         RangeInHandle(from).Overlaps(RangeInHandle(to));
}

// Two buffers may wrap the same host memory.
bool Overlap(const HostMapping& a, const HostMapping& b) {
  const auto a_start = reinterpret_cast<uintptr_t>(a.bytes().data());
  const auto b_start = reinterpret_cast<uintptr_t>(b.bytes().data());
  return a_start - b_start < b.bytes().size() ||
         b_start - a_start < a.bytes().size();
}

absl::Status CopyThroughTemporary(const Tensor& from, const Tensor& to,
                                  const CopyOptions& options,
                                  const CopyResources& resources) {
  // A dense layout is the cheapest to read as it is.
  Layout layout = from.layout();
  if (!layout.is_dense()) {
    STRAKE_ASSIGN_OR_RETURN(layout,
                            Layout::RowMajor(from.dtype(), from.dims()));
  }
  STRAKE_ASSIGN_OR_RETURN(const Tensor temporary,
                          Tensor::Allocate(HostMemory(), std::move(layout)));
  STRAKE_RETURN_IF_ERROR(Copy(from, temporary, {}, resources));
  return Copy(temporary, to, options, resources);
}

absl::Status Upload(const Tensor& from, const Tensor& to) {
  PrivateQueue queue;
  STRAKE_ASSIGN_OR_RETURN(HostMapping source, MapSide(from, Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(const DeviceAccess write,
                          queue.Begin(to, Access::kWrite));
  STRAKE_RETURN_IF_ERROR(SpaceOf(to).Upload(
      source.bytes(), to.buffer().handle(), RangeInHandle(to).offset));
  return source.Unmap();
}

absl::Status Download(const Tensor& from, const Tensor& to) {
  PrivateQueue queue;
  STRAKE_ASSIGN_OR_RETURN(const DeviceAccess read,
                          queue.Begin(from, Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(HostMapping target, MapSide(to, Access::kWrite));
  STRAKE_RETURN_IF_ERROR(SpaceOf(from).Download(from.buffer().handle(),
                                                RangeInHandle(from).offset,
                                                target.mutable_bytes()));
  return target.Unmap();
}

absl::Status CopyOnDevice(const Tensor& from, const Tensor& to) {
  PrivateQueue queue;
  STRAKE_ASSIGN_OR_RETURN(const DeviceAccess read,
                          queue.Begin(from, Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(const DeviceAccess write,
                          queue.Begin(to, Access::kWrite));
  return SpaceOf(to).CopyOnDevice(from.buffer().handle(), RangeInHandle(from),
                                  to.buffer().handle(),
                                  RangeInHandle(to).offset);
}

// Requires: the host can map at most one side.
absl::Status CopyBytes(const Tensor& from, const Tensor& to,
                       const CopyResources& resources) {
  if (IsMappable(from)) return Upload(from, to);
  if (IsMappable(to)) return Download(from, to);
  if (&SpaceOf(from) == &SpaceOf(to)) {
    absl::Status status = CopyOnDevice(from, to);
    if (!absl::IsUnimplemented(status)) return status;
  }
  STRAKE_ASSIGN_OR_RETURN(const Tensor source, AsBytes(from));
  STRAKE_ASSIGN_OR_RETURN(const Tensor target, AsBytes(to));
  return memory_internal::StagedCopy(
      source, target, {}, resources.staging_bytes, resources.parallel_for);
}

}  // namespace

absl::Status CanCopy(const Tensor& from, const Tensor& to,
                     const CopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(CheckTensors(from, to));
  if (to.layout().is_opaque() && IsByteCopy(from, to, options)) {
    return absl::OkStatus();
  }
  return Plan(from, to, options).status();
}

absl::Status Copy(const Tensor& from, const Tensor& to,
                  const CopyOptions& options, const CopyResources& resources) {
  STRAKE_RETURN_IF_ERROR(CheckTensors(from, to));
  if (to.layout().is_opaque() && IsByteCopy(from, to, options)) {
    STRAKE_ASSIGN_OR_RETURN(const Tensor source, AsBytes(from));
    STRAKE_ASSIGN_OR_RETURN(const Tensor target, AsBytes(to));
    return Copy(source, target, options, resources);
  }
  STRAKE_ASSIGN_OR_RETURN(const CopyPlan plan, Plan(from, to, options));
  if (to.layout().empty()) return absl::OkStatus();

  if (OverlapInOneHandle(from, to)) {
    return CopyThroughTemporary(from, to, options, resources);
  }
  if (!IsMappable(from) || !IsMappable(to)) {
    if (IsByteCopy(from, to, options)) return CopyBytes(from, to, resources);
    return memory_internal::StagedCopy(
        from, to, options, resources.staging_bytes, resources.parallel_for);
  }

  STRAKE_ASSIGN_OR_RETURN(HostMapping source, MapSide(from, Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(HostMapping target, MapSide(to, Access::kWrite));
  const bool overlap = Overlap(source, target);
  if (!overlap) {
    STRAKE_RETURN_IF_ERROR(plan.Run(source.bytes(), target.mutable_bytes(),
                                    resources.parallel_for));
  }
  STRAKE_RETURN_IF_ERROR(target.Unmap());
  STRAKE_RETURN_IF_ERROR(source.Unmap());
  return overlap ? CopyThroughTemporary(from, to, options, resources)
                 : absl::OkStatus();
}

}  // namespace strake
