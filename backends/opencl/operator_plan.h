// Which program computes an operator, and with what shape argument. This makes
// no OpenCL call. kernels/prelude.cl has the conventions that programs follow.

#ifndef STRAKE_BACKENDS_OPENCL_OPERATOR_PLAN_H_
#define STRAKE_BACKENDS_OPENCL_OPERATOR_PLAN_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/kernel.h"

namespace strake::opencl {

struct OperatorProgram {
  const char* kernel_name = "";
  const char* text = "";
  bool tiled = false;  // Whether it follows tiled_product.cl.
  bool in_place = false;

  // The whole program.
  std::string Source() const;
};

struct OperatorPlan {
  OperatorProgram program;
  std::vector<int64_t> shape;  // Each fits an int.
  int64_t group_count = 0;     // 0 if the output is empty.
};

// For groups of `side` * `side` work items. Every operand but Reorder's must be
// row-major. Returns Unimplemented, with the reason, for another operator, a
// dtype other than f32, or an index beyond 2^30.
absl::StatusOr<OperatorPlan> PlanOperator(const BoundOp& operation, int side);

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_OPERATOR_PLAN_H_
