#ifndef STRAKE_RUNTIME_INTERNAL_PLAN_SLOTS_H_
#define STRAKE_RUNTIME_INTERNAL_PLAN_SLOTS_H_

#include "absl/status/status.h"
#include "strake/runtime/internal/plan/program.h"

namespace strake::plan_internal {

// Gives each block that a step uses a slot, sizes the scratch, and lets go of
// the constants that no step uses. ResourceExhausted past the byte limit.
absl::Status AssignSlots(Program& program);

}  // namespace strake::plan_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PLAN_SLOTS_H_
