// A copy in the form that a device's engine can run behind a queue's work.

#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_QUEUED_COPY_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_QUEUED_COPY_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/observer.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::adapter {

// What the host has left to do once a download has reached its staging.
struct Conversion {
  // Requires: the caller holds a device access to both tensors.
  absl::Status Run(ParallelFor* threads) const;

  // Whether `tensor` is host memory within the span of `to`.
  bool Touches(const Tensor& tensor) const;

  CopyPlan plan;
  Tensor staging;
  Tensor to;
};

struct QueuedCopy {
  // These are empty if the engine cannot do the work, or not well. The first
  // has already read the source of a staged upload.
  // Requires: CanCopy() accepts the arguments.
  static std::optional<QueuedCopy> Plan(const Device& device,
                                        const DeviceEntries& entries,
                                        const Tensor& from, const Tensor& to,
                                        const CopyOptions& options);
  static std::optional<QueuedCopy> PlanZeros(const Device& device,
                                             const DeviceEntries& entries,
                                             const Tensor& to);

  Activity activity() const;

  // What the engine reads, which has no buffer if it only fills, and writes.
  Tensor from;
  Tensor to;
  StrakeTransfer sides;  // With no queue and no nests.
  std::vector<CopyNest> nests;
  std::optional<Conversion> conversion;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_QUEUED_COPY_H_
