#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_SLIPS_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_SLIPS_H_

#include "strake/platform/internal/description/entry_table.h"
#include "strake/platform/internal/description/problem_log.h"

namespace strake::platform_internal {

// Warns of each unknown name that is nearly a known one, each known key in the
// wrong section, each matrix block that is for no type, and each intrinsic that
// its other spelling hides. Any of them would leave a value unused.
void WarnOfSlips(const EntryTable& entries, ProblemLog& log);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_SLIPS_H_
