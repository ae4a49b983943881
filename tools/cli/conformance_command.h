#ifndef STRAKE_TOOLS_CLI_CONFORMANCE_COMMAND_H_
#define STRAKE_TOOLS_CLI_CONFORMANCE_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake conformance`.
Command ConformanceCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_CONFORMANCE_COMMAND_H_
