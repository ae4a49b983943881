#ifndef STRAKE_TOOLS_CLI_RUN_COMMAND_H_
#define STRAKE_TOOLS_CLI_RUN_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake run`: runs an ONNX model.
Command RunModelCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_RUN_COMMAND_H_
