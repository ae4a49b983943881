// Chooses the route of a copy: a plan between two mappings, or a DeviceCopy. An
// overlap is first taken out of the way by a copy of the source.

#include "strake/tensor/copy.h"

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/device_copy.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using memory_internal::CheckTensors;
using memory_internal::DeviceCopy;
using memory_internal::IsMappable;
using memory_internal::IsOpaqueCopy;
using memory_internal::MapSide;
using memory_internal::PlanFor;

// Memory that one space has imported may be another's too.
bool Overlap(const HostMapping& a, const HostMapping& b) {
  const auto a_start = reinterpret_cast<uintptr_t>(a.bytes().data());
  const auto b_start = reinterpret_cast<uintptr_t>(b.bytes().data());
  return a_start - b_start < b.bytes().size() ||
         b_start - a_start < a.bytes().size();
}

absl::Status Route(const Tensor& from, const Tensor& to,
                   const CopyOptions& options, const CopyResources& resources);

absl::Status CopyThroughTemporary(const Tensor& from, const Tensor& to,
                                  const CopyOptions& options,
                                  const CopyResources& resources) {
  STRAKE_ASSIGN_OR_RETURN(const Tensor temporary,
                          memory_internal::AllocateTemporary(from, to));
  STRAKE_RETURN_IF_ERROR(Route(from, temporary, {}, resources));
  return Route(temporary, to, options, resources);
}

absl::Status Route(const Tensor& from, const Tensor& to,
                   const CopyOptions& options, const CopyResources& resources) {
  if (IsOpaqueCopy(from, to, options)) {
    STRAKE_ASSIGN_OR_RETURN(const Tensor source, from.AsBytes());
    STRAKE_ASSIGN_OR_RETURN(const Tensor target, to.AsBytes());
    return Route(source, target, options, resources);
  }
  STRAKE_ASSIGN_OR_RETURN(const CopyPlan plan, PlanFor(from, to, options));
  if (to.layout().empty()) return absl::OkStatus();

  if (memory_internal::VisiblyOverlap(from, to)) {
    return CopyThroughTemporary(from, to, options, resources);
  }
  if (!IsMappable(from) || !IsMappable(to)) {
    STRAKE_ASSIGN_OR_RETURN(
        DeviceCopy copy,
        DeviceCopy::Create(from, to, options,
                           {resources.staging_bytes, resources.parallel_for}));
    return copy.Run();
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

}  // namespace

absl::Status CanCopy(const Tensor& from, const Tensor& to,
                     const CopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(CheckTensors(from, to));
  if (IsOpaqueCopy(from, to, options)) return absl::OkStatus();
  return PlanFor(from, to, options).status();
}

absl::Status Copy(const Tensor& from, const Tensor& to,
                  const CopyOptions& options, const CopyResources& resources) {
  STRAKE_RETURN_IF_ERROR(CheckTensors(from, to));
  if (resources.observer == nullptr) return Route(from, to, options, resources);

  std::string detail = absl::StrCat(from.layout(), " -> ", to.layout());
  if (IsMappable(from) && IsMappable(to)) {
    const absl::StatusOr<CopyPlan> plan = PlanFor(from, to, options);
    if (plan.ok()) absl::StrAppend(&detail, ": ", plan->Describe());
  }
  return Observed(resources.observer,
                  {.activity = Activity::kCopy,
                   .place = to.buffer().space()->name(),
                   .detail = detail,
                   .bytes = memory_internal::WrittenBytes(to.layout())},
                  [&] { return Route(from, to, options, resources); });
}

}  // namespace strake
