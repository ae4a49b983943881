#ifndef STRAKE_TENSOR_INTERNAL_STAGED_COPY_H_
#define STRAKE_TENSOR_INTERNAL_STAGED_COPY_H_

#include <cstdint>

#include "absl/status/status.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

// Copies tile by tile, staging each side that the host cannot map. Requires:
// CopyPlan accepts the layouts and options, and the tensors are not empty and
// do not overlap.
absl::Status StagedCopy(const Tensor& from, const Tensor& to,
                        const CopyOptions& options, int64_t staging_bytes,
                        ParallelFor* parallel_for);

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_STAGED_COPY_H_
