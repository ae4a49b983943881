// A Conv or MatMul between DequantizeLinear and QuantizeLinear, as one kernel
// on the 8-bit codes. The second operand may have a scale for each output
// channel; the first and the result have one each.

#ifndef STRAKE_BACKENDS_SIM_INT8_PRODUCT_H_
#define STRAKE_BACKENDS_SIM_INT8_PRODUCT_H_

#include <set>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/host/host_kernel.h"
#include "strake/backends/host/machine.h"
#include "strake/backends/kernel.h"
#include "strake/backends/op.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/dtype.h"

namespace strake::sim {

// The types of the two operands that a matrix unit multiplies.
using Int8Pairs = std::set<std::pair<DType, DType>>;

std::vector<SubgraphClaim> ClaimInt8Products(const Subgraph& run,
                                             const Int8Pairs& pairs);

// The Conv or MatMul, or Unimplemented unless `part` is one of those claims.
absl::StatusOr<Op> Int8ProductOf(const Subgraph& part, const Int8Pairs& pairs);

// It keeps its own copy of the constants. Requires: Int8ProductOf() succeeds.
absl::StatusOr<host::Kernel> MakeInt8Product(const BoundOp& operation,
                                             const host::Machine& machine);

}  // namespace strake::sim

#endif  // STRAKE_BACKENDS_SIM_INT8_PRODUCT_H_
