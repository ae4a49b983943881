// The loops that CopyPlan works from, as values for a DMA engine of your own.
// See copy_nest.h.

#ifndef STRAKE_TENSOR_COPY_NEST_PLAN_H_
#define STRAKE_TENSOR_COPY_NEST_PLAN_H_

#include <vector>

#include "absl/status/statusor.h"
#include "strake/tensor/copy_nest.h"  // IWYU pragma: export
#include "strake/tensor/layout.h"

namespace strake {

// Nests that write each element of `to` once, then fills for its padding. Runs
// are as long as the layouts allow. Offsets count from each layout's
// lowest-addressed byte, where a four-bit layout must start with the low half.
//
// Returns InvalidArgument if the dtypes or dims differ, `to` overlaps itself,
// or an opaque layout meets any but an equal one. Returns Unimplemented where
// only the host can copy: four-bit elements that do not move in whole bytes, or
// blocks so unlike that they take over a thousand nests.
absl::StatusOr<std::vector<CopyNest>> PlanCopyNests(const Layout& from,
                                                    const Layout& to);

}  // namespace strake

#endif  // STRAKE_TENSOR_COPY_NEST_PLAN_H_
