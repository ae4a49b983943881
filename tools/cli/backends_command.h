#ifndef STRAKE_TOOLS_CLI_BACKENDS_COMMAND_H_
#define STRAKE_TOOLS_CLI_BACKENDS_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake backends`.
Command BackendsCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_BACKENDS_COMMAND_H_
