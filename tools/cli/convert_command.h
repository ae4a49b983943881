#ifndef STRAKE_TOOLS_CLI_CONVERT_COMMAND_H_
#define STRAKE_TOOLS_CLI_CONVERT_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake convert`: reorders and converts a .npy or raw file.
Command ConvertCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_CONVERT_COMMAND_H_
