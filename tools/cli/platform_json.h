#ifndef STRAKE_TOOLS_CLI_PLATFORM_JSON_H_
#define STRAKE_TOOLS_CLI_PLATFORM_JSON_H_

#include <ostream>

#include "strake/platform/platform_info.h"

namespace strake::cli {

// What `strake platform show --json` prints; docs/platform.md has the shape.
void WritePlatformJson(const PlatformInfo& platform, std::ostream& out);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_PLATFORM_JSON_H_
