#ifndef STRAKE_TOOLS_CLI_TENSORS_COMMAND_H_
#define STRAKE_TOOLS_CLI_TENSORS_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake tensors`.
Command TensorsCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_TENSORS_COMMAND_H_
