// Copy() for a place whose tensors change from call to call, but seldom their
// layouts. It keeps the last plan, and neither tensor.

#ifndef STRAKE_TENSOR_INTERNAL_KEPT_COPY_H_
#define STRAKE_TENSOR_INTERNAL_KEPT_COPY_H_

#include <memory>

#include "absl/status/status.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

class KeptCopy {
 public:
  absl::Status Run(const Tensor& from, const Tensor& to,
                   const CopyResources& resources);

 private:
  struct Last {
    Layout from;
    Layout to;
    CopyPlan plan;
  };

  std::unique_ptr<const Last> last_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_KEPT_COPY_H_
