// Apart from bound_copy.cc, so that a program with plain tensors need not link
// the quantisation kernels.

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/bound_copy.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/mover.h"
#include "strake/tensor/internal/quantized_mover.h"
#include "strake/tensor/internal/quantized_slices.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_tensor.h"

namespace strake {
namespace {

using copy_internal::Mover;
using copy_internal::Steps;
using memory_internal::CheckTensors;

absl::StatusOr<std::unique_ptr<Mover>> Bind(const QuantizedTensor& from,
                                            const QuantizedTensor& to,
                                            const Steps& steps,
                                            const QuantizedCopyOptions& options,
                                            const CopyResources& resources) {
  auto mover =
      copy_internal::NewQuantizedMover(from, to, steps, options, resources);
  if (!mover.ok() || resources.observer == nullptr) return mover;
  return Observe(
      *std::move(mover), *resources.observer,
      absl::StrCat(from.layout().ToString(), " -> ", to.layout().ToString()),
      to.parts().codes);
}

}  // namespace

absl::StatusOr<BoundCopy> BoundCopy::Create(const QuantizedTensor& from,
                                            const QuantizedTensor& to,
                                            const QuantizedCopyOptions& options,
                                            const CopyResources& resources) {
  STRAKE_RETURN_IF_ERROR(CheckTensors(from.parts().codes, to.parts().codes));
  STRAKE_RETURN_IF_ERROR(
      QuantizedCopyPlan::Create(from.layout(), to.layout(), options).status());
  STRAKE_ASSIGN_OR_RETURN(std::unique_ptr<Mover> mover,
                          Bind(from, to, Steps(), options, resources));
  return BoundCopy(std::move(mover));
}

absl::StatusOr<BoundCopy> BoundCopy::Create(const QuantizedTensor& from,
                                            const QuantizedTensor& to,
                                            IndexedAxis axis,
                                            const QuantizedCopyOptions& options,
                                            const CopyResources& resources) {
  STRAKE_RETURN_IF_ERROR(CheckTensors(from.parts().codes, to.parts().codes));
  STRAKE_ASSIGN_OR_RETURN(const Steps steps,
                          copy_internal::CheckQuantizedSteps(
                              from.layout(), to.layout(), axis, options));
  STRAKE_ASSIGN_OR_RETURN(std::unique_ptr<Mover> mover,
                          Bind(from, to, steps, options, resources));
  return BoundCopy(std::move(mover));
}

absl::Status IndexedCopy(const QuantizedTensor& from, const QuantizedTensor& to,
                         int axis, const CopyIndices& indices,
                         const QuantizedCopyOptions& options,
                         const CopyResources& resources) {
  STRAKE_ASSIGN_OR_RETURN(
      BoundCopy copy,
      BoundCopy::Create(from, to, IndexedAxis::Of(axis, indices), options,
                        resources));
  return copy.Run(indices);
}

}  // namespace strake
