// A copy with kDevice memory on at least one side. Elements that need no
// conversion go straight from tensor to tensor as nests, where that pays.
// Anything else is staged.

#ifndef STRAKE_TENSOR_INTERNAL_DEVICE_COPY_H_
#define STRAKE_TENSOR_INTERNAL_DEVICE_COPY_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy_access.h"
#include "strake/tensor/internal/planned_transfer.h"
#include "strake/tensor/internal/staged_copy.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

// Its functions have the contracts of StagedCopy's.
class DeviceCopy {
 public:
  static absl::StatusOr<DeviceCopy> Create(const Tensor& from, const Tensor& to,
                                           const CopyOptions& options,
                                           const StagingOptions& staging);

  absl::Status Run(int64_t from_shift = 0, int64_t to_shift = 0);

 private:
  DeviceCopy(const Tensor& from, const Tensor& to, CopyOptions options,
             const StagingOptions& staging);

  absl::Status Stage();
  absl::Status RunDirectly(int64_t from_shift, int64_t to_shift);

  Tensor from_;
  Tensor to_;
  SideAccess read_;
  SideAccess write_;
  CopyOptions options_;
  StagingOptions staging_;
  PlannedTransfer direct_;  // Unless it is staged.
  std::optional<StagedCopy> staged_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_DEVICE_COPY_H_
