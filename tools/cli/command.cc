#include "strake/tools/cli/command.h"

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "strake/platform/internal/printable.h"
#include "strake/tools/cli/printable_stream.h"

namespace strake::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;
constexpr std::string_view kUsagePayload = "strake/usage";

// CLI11's own conversions read "010" as octal and split "[a,b]" into a list, so
// it hands us the text.
bool Store(const std::string& text, std::string* target) {
  *target = text;
  return true;
}
bool Store(const std::string& text, std::optional<std::string>* target) {
  return Store(text, &target->emplace());
}
bool Store(const std::string& text, std::vector<std::string>* target) {
  return Store(text, &target->emplace_back());
}
bool Store(const std::string& text, std::optional<int64_t>* target) {
  return absl::SimpleAtoi(text, &target->emplace());
}
bool Store(const std::string& text, std::optional<double>* target) {
  return absl::SimpleAtod(text, &target->emplace());
}

CLI::Option* AddArgument(CLI::App& app, const Argument& argument, bool* flag) {
  return app.add_flag_callback(
      argument.name, [flag] { *flag = true; }, argument.help);
}

template <typename Target>
CLI::Option* AddArgument(CLI::App& app, const Argument& argument,
                         Target* target) {
  const auto [name, value_name] =
      std::pair<std::string, std::string>(absl::StrSplit(argument.name, ' '));
  const auto store_all = [target](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (!Store(value, target)) return false;
    }
    return true;
  };
  CLI::Option* option =
      app.add_option(name, store_all, argument.help)->type_name(value_name);
  if constexpr (std::is_same_v<Target, std::vector<std::string>>) {
    option->take_all();
    if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
  }
  return option;
}

void Describe(const Command& command, CLI::App& app) {
  app.footer(absl::StrCat(
      "Example:\n  ", absl::StrReplaceAll(command.example, {{"\n", "\n  "}})));
  if (!command.version.empty())
    app.set_version_flag("--version", command.version);
  for (const Argument& argument : command.arguments) {
    std::visit([&](auto* target) { return AddArgument(app, argument, target); },
               argument.target)
        ->required(argument.presence == kRequired);
  }
  // A missing subcommand is reported by Execute, so that CLI11 is free to name
  // a mistyped one.
  app.require_subcommand(0, 1);
  for (const Command& subcommand : command.subcommands) {
    Describe(subcommand,
             *app.add_subcommand(subcommand.name, subcommand.summary));
  }
}

// The innermost command that the arguments named, and the words that name it.
std::pair<const Command*, std::string> Chosen(const Command& command,
                                              const CLI::App& app) {
  for (const Command& subcommand : command.subcommands) {
    const CLI::App& subapp = *app.get_subcommand(subcommand.name);
    if (subapp.count() == 0) continue;
    const auto [chosen, words] = Chosen(subcommand, subapp);
    return {chosen, absl::StrCat(command.name, " ", words)};
  }
  return {&command, command.name};
}

absl::Status Run(const Command& command, Console& console) {
  try {
    return command.run(console);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }
}

absl::Status ParseAndRun(const Command& command, CLI::App& app,
                         const std::vector<std::string>& arguments,
                         Console& console) {
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version, console.out, console.err);
    return absl::OkStatus();
  } catch (const CLI::ParseError& error) {
    return UsageError(error.what());
  }
  const Command& chosen = *Chosen(command, app).first;
  if (chosen.run) return Run(chosen, console);
  std::string message = "no command given, expected one of:";
  for (const Command& subcommand : chosen.subcommands) {
    absl::StrAppend(&message, " ", subcommand.name);
  }
  return UsageError(message);
}

// A message may have several lines, but a file's name must not start one.
std::string KeepArgumentsOnOneLine(std::string_view message,
                                   const std::vector<std::string>& arguments) {
  std::string text(message);
  for (const std::string& argument : arguments) {
    if (argument.find('\n') == std::string::npos) continue;
    absl::StrReplaceAll({{argument, Printable(argument)}}, &text);
  }
  return text;
}

}  // namespace

absl::Status UsageError(std::string_view message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kUsagePayload, absl::Cord());
  return status;
}

int Execute(const Command& command, const std::vector<std::string>& arguments,
            Console& terminal) {
  PrintableStream out(terminal.out);
  PrintableStream err(terminal.err);
  Console console{out, err};
  CLI::App app(command.summary, command.name);
  Describe(command, app);
  absl::Status status = ParseAndRun(command, app, arguments, console);
  if (!console.out.flush()) {
    status.Update(absl::DataLossError("cannot write to standard output"));
  }
  if (status.ok()) return 0;

  console.err << command.name << ": "
              << KeepArgumentsOnOneLine(status.message(), arguments) << "\n";
  if (!status.GetPayload(kUsagePayload)) return kExitFailure;
  console.err << "See `" << Chosen(command, app).second << " --help`.\n";
  return kExitUsage;
}

int Main(const Command& command, int argc, char** argv) {
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY")) {
    std::error_code error;
    std::filesystem::current_path(folder, error);
    if (error) {
      std::cerr << command.name << ": " << Printable(folder) << ": "
                << error.message() << "\n";
      return kExitFailure;
    }
  }
  Console console{std::cout, std::cerr};
  return Execute(command, {argv + 1, argv + argc}, console);
}

}  // namespace strake::cli
