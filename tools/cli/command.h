// A command line as plain data. The parser behind it (CLI11) is slow to
// compile, so only command.cc includes it.
//
//   Command GreetCommand() {
//     auto name = std::make_shared<std::string>();
//     return {
//         .name = "greet",
//         .summary = "Says hello.",
//         .example = "strake greet world",
//         .arguments = {{"NAME", "Whom to greet.", name.get(), kRequired}},
//         .run = [name](Console& console) {
//           console.out << "Hello, " << *name << "\n";
//           return absl::OkStatus();
//         }};
//   }

#ifndef STRAKE_TOOLS_CLI_COMMAND_H_
#define STRAKE_TOOLS_CLI_COMMAND_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"

namespace strake::cli {

struct Console {
  std::ostream& out;
  std::ostream& err;
};

enum Presence : uint8_t { kOptional, kRequired };

struct Argument {
  // "FILE" for a positional argument, "--to TAG" for an option with a value,
  // "--json" for a flag.
  std::string name;
  std::string help;

  // Receives the value, and keeps what it held if none is given. A vector takes
  // the remaining positional arguments, or one value each time that its option
  // is repeated.
  std::variant<bool*, std::string*, std::optional<std::string>*,
               std::optional<int64_t>*, std::optional<double>*,
               std::vector<std::string>*>
      target;
  Presence presence = kOptional;
};

// Has either `run` or `subcommands`.
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Argument> arguments;
  // Should own what `arguments` point to.
  std::function<absl::Status(Console&)> run;
  std::vector<Command> subcommands;
  // What `--version` prints, if not empty.
  std::string version;
};

// For `run` to return when the arguments do not make sense together.
absl::Status UsageError(std::string_view message);

// Parses `arguments` (without the program's name), runs the command and prints
// any error. Returns the exit code: 0 on success, 1 if the command failed or
// its output could not be written, and 2 on bad usage.
//
// Whatever the command prints reaches `terminal` with every control character
// but the newline escaped. A command needs Printable() only to keep a name on
// one line.
int Execute(const Command& command, const std::vector<std::string>& arguments,
            Console& terminal);

// A whole `main`. Under `bazel run` it first returns to the user's folder, so
// that relative paths work.
int Main(const Command& command, int argc, char** argv);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_COMMAND_H_
