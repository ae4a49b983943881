#include "strake/tensor/bound_copy.h"

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/mover.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using copy_internal::Mover;
using copy_internal::Steps;

absl::StatusOr<std::unique_ptr<Mover>> Bind(const Tensor& from,
                                            const Tensor& to,
                                            const Steps& steps,
                                            const CopyOptions& options,
                                            const CopyResources& resources) {
  auto mover = copy_internal::NewMover(from, to, steps, options, resources);
  if (!mover.ok() || resources.observer == nullptr) return mover;
  return Observe(*std::move(mover), *resources.observer,
                 absl::StrCat(from.layout(), " -> ", to.layout()), to);
}

}  // namespace

BoundCopy::BoundCopy(std::unique_ptr<Mover> mover) : mover_(std::move(mover)) {}
BoundCopy::BoundCopy(BoundCopy&&) noexcept = default;
BoundCopy& BoundCopy::operator=(BoundCopy&&) noexcept = default;
BoundCopy::~BoundCopy() = default;

absl::StatusOr<BoundCopy> BoundCopy::Create(const Tensor& from,
                                            const Tensor& to,
                                            const CopyOptions& options,
                                            const CopyResources& resources) {
  STRAKE_RETURN_IF_ERROR(CanCopy(from, to, options));
  if (to.layout().is_opaque()) {
    STRAKE_ASSIGN_OR_RETURN(const Tensor source, from.AsBytes());
    STRAKE_ASSIGN_OR_RETURN(const Tensor target, to.AsBytes());
    return Create(source, target, options, resources);
  }
  STRAKE_ASSIGN_OR_RETURN(std::unique_ptr<Mover> mover,
                          Bind(from, to, Steps(), options, resources));
  return BoundCopy(std::move(mover));
}

absl::StatusOr<BoundCopy> BoundCopy::Create(const Tensor& from,
                                            const Tensor& to, IndexedAxis axis,
                                            const CopyOptions& options,
                                            const CopyResources& resources) {
  STRAKE_RETURN_IF_ERROR(memory_internal::CheckTensors(from, to));
  STRAKE_RETURN_IF_ERROR(
      copy_internal::CheckWholeLayouts(from.layout(), to.layout()));
  STRAKE_ASSIGN_OR_RETURN(const Steps steps,
                          Steps::Create(from.dims(), to.dims(), axis));
  STRAKE_ASSIGN_OR_RETURN(std::unique_ptr<Mover> mover,
                          Bind(from, to, steps, options, resources));
  return BoundCopy(std::move(mover));
}

absl::Status BoundCopy::Run(const CopyIndices& indices) {
  return mover_->Run(indices);
}

absl::Status IndexedCopy(const Tensor& from, const Tensor& to, int axis,
                         const CopyIndices& indices, const CopyOptions& options,
                         const CopyResources& resources) {
  STRAKE_ASSIGN_OR_RETURN(
      BoundCopy copy,
      BoundCopy::Create(from, to, IndexedAxis::Of(axis, indices), options,
                        resources));
  return copy.Run(indices);
}

}  // namespace strake
