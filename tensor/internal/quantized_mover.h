#ifndef STRAKE_TENSOR_INTERNAL_QUANTIZED_MOVER_H_
#define STRAKE_TENSOR_INTERNAL_QUANTIZED_MOVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/internal/mover.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_tensor.h"

namespace strake::copy_internal {

// Requires: both have buffers, and `steps` has no axis or is what
// CheckQuantizedSteps() returned.
absl::StatusOr<std::unique_ptr<Mover>> NewQuantizedMover(
    const QuantizedTensor& from, const QuantizedTensor& to, const Steps& steps,
    const QuantizedCopyOptions& options, const CopyResources& resources);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANTIZED_MOVER_H_
