#ifndef STRAKE_TOOLS_CLI_LAYOUT_COMMAND_H_
#define STRAKE_TOOLS_CLI_LAYOUT_COMMAND_H_

#include "strake/tools/cli/command.h"

namespace strake::cli {

// `strake layout`: explains a layout, and the copy into it from another.
Command LayoutCommand();

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_LAYOUT_COMMAND_H_
