// What a BoundCopy holds: one way of taking the steps of a copy.

#ifndef STRAKE_TENSOR_INTERNAL_MOVER_H_
#define STRAKE_TENSOR_INTERNAL_MOVER_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/observer.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/tensor.h"

namespace strake::copy_internal {

class Mover {
 public:
  Mover(const Mover&) = delete;
  Mover& operator=(const Mover&) = delete;
  virtual ~Mover() = default;

  absl::Status Run(const CopyIndices& indices) {
    const int64_t count = steps_.Count(indices);
    return count < 0 ? steps_.Refusal(indices) : Move(indices, count);
  }

  const Steps& steps() const { return steps_; }

  // The plan of one step, for an observer. Empty if no one plan does it.
  virtual std::string DescribePlan() const { return ""; }

 protected:
  explicit Mover(const Steps& steps) : steps_(steps) {}

 private:
  // The indices keep the rules, and ask for `count` steps.
  virtual absl::Status Move(const CopyIndices& indices, int64_t count) = 0;

  Steps steps_;
};

// For plain tensors. Requires: CheckTensors() and CheckWholeLayouts() are OK.
absl::StatusOr<std::unique_ptr<Mover>> NewMover(const Tensor& from,
                                                const Tensor& to,
                                                const Steps& steps,
                                                const CopyOptions& options,
                                                const CopyResources& resources);

// `mover`, with each run reported to `observer` as a copy into `to`.
std::unique_ptr<Mover> Observe(std::unique_ptr<Mover> mover, Observer& observer,
                               std::string detail, const Tensor& to);

// For a copy in which a side has no elements. It only checks the indices.
std::unique_ptr<Mover> NewIdleMover(const Steps& steps);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_MOVER_H_
