#ifndef STRAKE_TOOLS_CLI_PLATFORM_COMMAND_H_
#define STRAKE_TOOLS_CLI_PLATFORM_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake platform show`, `list`, `check` and `diff`.
Command PlatformCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_PLATFORM_COMMAND_H_
