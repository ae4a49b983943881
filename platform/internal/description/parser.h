#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_PARSER_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_PARSER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "strake/platform/internal/description/entry_table.h"
#include "strake/platform/internal/description/problem_log.h"
#include "strake/platform/platform_spec.h"
#include "strake/platform/platform_text.h"

namespace strake::platform_internal {

// The body of a PlatformInfo. The parser fills `entries` and `spec` from each
// line in one step, which is why the two cannot disagree.
struct Description {
  EntryTable entries;
  PlatformSpec spec;
  uint64_t fingerprint = 0;
  std::string file;
  std::vector<PlatformProblem> warnings;
};

// Reads on past errors until `log` is full of them, in time linear in the text.
// Leaves `file` and `warnings` to the caller. The result is whole only if `log`
// gets no error.
Description ParseDescription(std::string_view text, ProblemLog& log);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_PARSER_H_
