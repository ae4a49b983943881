// Asks one of a program's backends whether it takes an operator or a copy.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_PLACEMENT_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_PLACEMENT_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/plan_options.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {

inline bool ClaimsSubgraphs(const PlanBackend& backend) {
  return backend.allow_subgraphs &&
         backend.kernels->device()->info().claims_subgraphs;
}

// `asked` in the layouts that the backend wants, and the kernel for that. Both
// return Unimplemented if it does not take the operator in types that the
// options allow, and add that to the program's refusals under `title`.
absl::StatusOr<BoundOp> GetOffer(Program& program, int backend,
                                 const BoundOp& asked, std::string_view title);
absl::StatusOr<std::shared_ptr<const Kernel>> GetKernel(Program& program,
                                                        int backend,
                                                        const BoundOp& asked,
                                                        std::string_view title);

// Whether the device's DMA engine can make this copy on a queue, and well.
bool EngineTakes(const Device& device, const Tensor& from, const Tensor& to);

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_PLACEMENT_H_
