#include "strake/tensor/internal/kept_copy.h"

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

absl::Status KeptCopy::Run(const Tensor& from, const Tensor& to,
                           const CopyResources& resources) {
  STRAKE_RETURN_IF_ERROR(CheckTensors(from, to));
  const auto is_ordinary = [](const Tensor& tensor) {
    return SpaceOf(tensor).kind() == MemoryKind::kHost &&
           !tensor.layout().is_opaque() && !SpanStartsMidByte(tensor);
  };
  if (!is_ordinary(from) || !is_ordinary(to) || VisiblyOverlap(from, to) ||
      resources.observer != nullptr) {
    return Copy(from, to, {}, resources);
  }
  if (last_ == nullptr || last_->from != from.layout() ||
      last_->to != to.layout()) {
    STRAKE_ASSIGN_OR_RETURN(CopyPlan plan,
                            CopyPlan::Create(from.layout(), to.layout()));
    last_ = std::make_unique<const Last>(
        Last{from.layout(), to.layout(), std::move(plan)});
  }
  STRAKE_ASSIGN_OR_RETURN(HostMapping source, MapSide(from, Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(HostMapping target, MapSide(to, Access::kWrite));
  STRAKE_RETURN_IF_ERROR(last_->plan.Run(source.bytes(), target.mutable_bytes(),
                                         resources.parallel_for));
  STRAKE_RETURN_IF_ERROR(target.Unmap());
  return source.Unmap();
}

}  // namespace strake::memory_internal
