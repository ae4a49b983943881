#ifndef STRAKE_TOOLS_CLI_IMAGE_COMMAND_H_
#define STRAKE_TOOLS_CLI_IMAGE_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake image`.
Command ImageCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_IMAGE_COMMAND_H_
