#include "strake/tools/cli/platform_command.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/host_info.h"
#include "strake/platform/internal/description/folder.h"
#include "strake/platform/platform_catalog.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/platform_json.h"
#include "strake/tools/cli/platform_report.h"

namespace strake::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHost = "host";

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

absl::Status NoDescriptionsIn(const std::string& folder) {
  return absl::NotFoundError(absl::StrCat(folder, ": has no .ini file"));
}

absl::StatusOr<PlatformInfo> LoadAndWarn(const std::string& source,
                                         Console& console) {
  STRAKE_ASSIGN_OR_RETURN(
      PlatformInfo platform,
      source == kHost ? PlatformInfo::Parse(DetectHost().ToText(), kHost)
                      : PlatformInfo::Load(source));
  for (const PlatformProblem& warning : platform.warnings()) {
    console.err << warning.ToString() << "\n";
  }
  return platform;
}

struct ShowOptions {
  std::string source;
  bool json = false;
};

absl::Status Show(const ShowOptions& options, Console& console) {
  STRAKE_ASSIGN_OR_RETURN(const PlatformInfo platform,
                          LoadAndWarn(options.source, console));
  if (options.json) {
    WritePlatformJson(platform, console.out);
  } else {
    console.out << FormatPlatform(platform);
  }
  return absl::OkStatus();
}

absl::Status List(const std::string& folder, Console& console) {
  STRAKE_ASSIGN_OR_RETURN(const PlatformCatalog catalog,
                          PlatformCatalog::Load(folder));
  if (!catalog.platforms().empty()) {
    console.out << FormatPlatformList(catalog.platforms());
  } else if (catalog.errors().empty()) {
    return NoDescriptionsIn(folder);
  }
  if (catalog.errors().empty()) return absl::OkStatus();
  for (const absl::Status& error : catalog.errors()) {
    console.err << error.message() << "\n";
  }
  return absl::InvalidArgumentError(absl::StrCat(
      folder, ": the list is incomplete, because of the errors above"));
}

// Prints problems as it finds them, and counts them.
class Checker {
 public:
  explicit Checker(Console& console) : console_(console) {}

  void Check(const std::string& path) {
    std::error_code left_to_the_reader;
    if (!fs::is_directory(path, left_to_the_reader)) {
      CheckFile(path);
    } else if (const absl::Status status = CheckFolder(path); !status.ok()) {
      Report(status);
    }
  }

  absl::Status Finish(bool strict) const {
    const std::string summary = absl::StrCat(
        "checked ", Counted(files_, "file"), ": ", Counted(errors_, "error"),
        ", ", Counted(warnings_, "warning"));
    if (errors_ > 0 || (strict && warnings_ > 0)) {
      return absl::InvalidArgumentError(summary);
    }
    console_.out << summary << "\n";
    return absl::OkStatus();
  }

 private:
  void CheckFile(const fs::path& file) {
    ++files_;
    for (const PlatformProblem& problem : PlatformInfo::CheckFile(file)) {
      console_.err << problem.ToString() << "\n";
      ++(problem.severity == PlatformProblem::Severity::kError ? errors_
                                                               : warnings_);
    }
  }

  absl::Status CheckFolder(const std::string& folder) {
    STRAKE_ASSIGN_OR_RETURN(const std::vector<fs::path> files,
                            platform_internal::ListDescriptionFiles(folder));
    if (files.empty()) return NoDescriptionsIn(folder);
    for (const fs::path& file : files) CheckFile(file);

    // Only the whole folder shows that two files claim one name.
    STRAKE_ASSIGN_OR_RETURN(const PlatformCatalog catalog,
                            PlatformCatalog::Load(folder));
    for (const absl::Status& error : catalog.errors()) {
      if (absl::IsAlreadyExists(error)) Report(error);
    }
    return absl::OkStatus();
  }

  void Report(const absl::Status& error) {
    console_.err << error.message() << "\n";
    ++errors_;
  }

  Console& console_;
  int64_t files_ = 0;
  int64_t errors_ = 0;
  int64_t warnings_ = 0;
};

struct CheckOptions {
  std::vector<std::string> paths;
  bool strict = false;
};

absl::Status Check(const CheckOptions& options, Console& console) {
  Checker checker(console);
  for (const std::string& path : options.paths) checker.Check(path);
  return checker.Finish(options.strict);
}

struct DiffOptions {
  std::string a;
  std::string b;
  bool exit_code = false;
};

absl::Status Diff(const DiffOptions& options, Console& console) {
  STRAKE_ASSIGN_OR_RETURN(const PlatformInfo a,
                          LoadAndWarn(options.a, console));
  STRAKE_ASSIGN_OR_RETURN(const PlatformInfo b,
                          LoadAndWarn(options.b, console));
  console.out << FormatPlatformDiff(a, b);
  if (!options.exit_code || a == b) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(options.a, " and ", options.b, " differ"));
}

Command ShowCommand() {
  auto options = std::make_shared<ShowOptions>();
  return {
      .name = "show",
      .summary = "Prints one description.",
      .example =
          "strake platform show examples/platform/Kestrel2.ini\n"
          "strake platform show host --json",
      .arguments = {{"FILE", "A description, or `host` for this machine.",
                     &options->source, kRequired},
                    {"--json", "Print JSON.", &options->json}},
      .run = [options](Console& console) { return Show(*options, console); }};
}

Command ListCommand() {
  auto folder = std::make_shared<std::string>();
  return {.name = "list",
          .summary = "Lists the chips in a folder of descriptions.",
          .example = "strake platform list examples/platform",
          .arguments = {{"DIR", "A folder of .ini files.", folder.get(),
                         kRequired}},
          .run = [folder](Console& console) { return List(*folder, console); }};
}

Command CheckCommand() {
  auto options = std::make_shared<CheckOptions>();
  return {
      .name = "check",
      .summary = "Reports every error, and every name that looks mistyped.",
      .example = "strake platform check examples/platform --strict",
      .arguments = {{"PATH", "Descriptions, or folders of them.",
                     &options->paths, kRequired},
                    {"--strict", "Fail on a warning too.", &options->strict}},
      .run = [options](Console& console) { return Check(*options, console); }};
}

Command DiffCommand() {
  auto options = std::make_shared<DiffOptions>();
  return {
      .name = "diff",
      .summary = "Prints the values in which two descriptions differ.",
      .example = "strake platform diff examples/platform/Kestrel2.ini host",
      .arguments = {{"A", "A description, or `host`.", &options->a, kRequired},
                    {"B", "Another.", &options->b, kRequired},
                    {"--exit-code", "Exit with 1 if they differ.",
                     &options->exit_code}},
      .run = [options](Console& console) { return Diff(*options, console); }};
}

}  // namespace

Command PlatformCommand() {
  return {.name = "platform",
          .summary = "Shows, lists, checks and compares platform descriptions.",
          .example = "strake platform show host",
          .subcommands = {ShowCommand(), ListCommand(), CheckCommand(),
                          DiffCommand()}};
}

}  // namespace strake::cli
