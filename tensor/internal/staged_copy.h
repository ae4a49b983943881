// Copies tile by tile, staging each side that the host cannot map.

#ifndef STRAKE_TENSOR_INTERNAL_STAGED_COPY_H_
#define STRAKE_TENSOR_INTERNAL_STAGED_COPY_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

struct StagingOptions {
  int64_t staging_bytes = 0;
  ParallelFor* parallel_for = nullptr;

  // Plans every tile at once and keeps the plans, so that no run allocates.
  bool runs_often = false;
};

class StagedCopy {
 public:
  // Requires: CopyPlan accepts the layouts and options, and the tensors are not
  // empty and do not overlap.
  static absl::StatusOr<StagedCopy> Create(const Tensor& from, const Tensor& to,
                                           const CopyOptions& options,
                                           const StagingOptions& staging);

  StagedCopy(StagedCopy&&) noexcept;
  StagedCopy& operator=(StagedCopy&&) noexcept;
  ~StagedCopy();

  // Copies as if the tensors lay that many bytes further on in their buffers.
  absl::Status Run(int64_t from_shift, int64_t to_shift);

 private:
  class Pipeline;

  explicit StagedCopy(std::unique_ptr<Pipeline> pipeline);

  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_STAGED_COPY_H_
