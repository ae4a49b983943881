#ifndef STRAKE_TOOLS_CLI_TESTING_RUN_COMMAND_H_
#define STRAKE_TOOLS_CLI_TESTING_RUN_COMMAND_H_

#include <sstream>
#include <string>
#include <vector>

#include "strake/tools/cli/command.h"

namespace strake::cli {

struct CommandResult {
  int exit_code;
  std::string out;
  std::string err;
};

// Runs `command` in this process, and captures what it prints.
inline CommandResult RunCommand(const Command& command,
                                const std::vector<std::string>& arguments) {
  std::ostringstream out;
  std::ostringstream err;
  Console console{out, err};
  const int exit_code = Execute(command, arguments, console);
  return {exit_code, out.str(), err.str()};
}

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_TESTING_RUN_COMMAND_H_
