// Asks one of a program's backends whether it takes an operator.

#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_PLACEMENT_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_PLACEMENT_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/runtime/internal/plan/program.h"

namespace strake::plan_internal {

// `asked` in the layouts that the backend wants, and the kernel for that. Both
// return Unimplemented if it does not take the operator in types that the
// options allow, and add that to the program's refusals under `title`.
absl::StatusOr<BoundOp> GetOffer(Program& program, int backend,
                                 const BoundOp& asked, std::string_view title);
absl::StatusOr<std::shared_ptr<const Kernel>> GetKernel(Program& program,
                                                        int backend,
                                                        const BoundOp& asked,
                                                        std::string_view title);

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_PLACEMENT_H_
