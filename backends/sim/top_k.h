// sim.TopK, an operator of the chip's own: the `k` largest values along the
// last axis of an f32 tensor, largest first, and their indices as s64. A NaN
// counts as the largest, and of equal values the first wins.

#ifndef STRAKE_BACKENDS_SIM_TOP_K_H_
#define STRAKE_BACKENDS_SIM_TOP_K_H_

#include <string_view>

#include "strake/backends/host/host_kernel.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/sdk/plugin.h"

namespace strake::sim {

inline constexpr std::string_view kTopK = "sim.TopK";

OpSchema TopKSchema();

// Requires: the operands are row-major, and fit the schema.
host::Kernel MakeTopK(const BoundOp& operation);

}  // namespace strake::sim

#endif  // STRAKE_BACKENDS_SIM_TOP_K_H_
