// Each check gets a new process and a new instance of the plugin, so one
// check's damage cannot be blamed on the next. This process never loads it.

#include "strake/tools/cli/conformance_command.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance.h"
#include "strake/backends/default_loader.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/thread_pool.h"
#include "strake/tools/cli/child_process.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake::cli {
namespace {

constexpr int kThreadCount = 4;
constexpr int64_t kMaxKernelBytes = 256 << 20;

struct Flags {
  std::string plugin;
  std::optional<std::string> platform;
  std::vector<std::string> settings;
  std::vector<std::string> checks;
  std::optional<int64_t> device;
  std::optional<double> timeout_seconds = 30;
  std::vector<std::string> plugin_path;
  std::optional<std::string> kernel_source;
  std::optional<std::string> kernel_binary;
  std::optional<std::string> kernel_options;
};

absl::StatusOr<BackendOptions> ReadOptions(const Flags& flags) {
  BackendOptions options;
  for (const std::string& setting : flags.settings) {
    const size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return UsageError(
          absl::StrCat("--option is \"", setting, "\", expected KEY=VALUE"));
    }
    options.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  if (flags.platform) {
    STRAKE_ASSIGN_OR_RETURN(options.platform,
                            PlatformInfo::Load(*flags.platform));
  }
  return options;
}

absl::StatusOr<std::optional<ConformanceKernel>> ReadKernel(
    const Flags& flags) {
  if (flags.kernel_source && flags.kernel_binary) {
    return UsageError("give --kernel-source or --kernel-binary, not both");
  }
  const auto& path =
      flags.kernel_source ? flags.kernel_source : flags.kernel_binary;
  if (!path) {
    if (!flags.kernel_options) return std::nullopt;
    return UsageError("--kernel-options needs a kernel's source or binary");
  }
  STRAKE_ASSIGN_OR_RETURN(const std::string text,
                          ReadFile(*path, kMaxKernelBytes));
  ConformanceKernel kernel = {.options = flags.kernel_options.value_or("")};
  if (flags.kernel_source) {
    if (text.empty()) return absl::InvalidArgumentError(*path + " is empty");
    kernel.source = text;
  } else {
    const auto bytes = std::as_bytes(std::span(text));
    kernel.binary.assign(bytes.begin(), bytes.end());
  }
  return kernel;
}

// The first check, which starts the backend, is always among them.
absl::StatusOr<std::vector<std::string>> SelectChecks(
    const std::vector<std::string>& wanted) {
  const auto matches = [](const std::string& name, const std::string& given) {
    return name == given || name.starts_with(given + "/");
  };
  std::vector<std::string> names = ConformanceSuite::CheckNames();
  for (const std::string& given : wanted) {
    if (std::ranges::none_of(
            names, [&](const auto& name) { return matches(name, given); })) {
      return UsageError(absl::StrCat("--check is \"", given,
                                     "\", expected a group or one of ",
                                     absl::StrJoin(names, ", ")));
    }
  }
  if (wanted.empty()) return names;
  std::erase_if(names, [&, first = names.front()](const std::string& name) {
    return name != first &&
           std::ranges::none_of(
               wanted, [&](const auto& given) { return matches(name, given); });
  });
  return names;
}

bool NamesAFile(const std::string& plugin) {
  std::error_code error;
  return plugin.find_first_of("./") != std::string::npos ||
         std::filesystem::is_regular_file(plugin, error);
}

// In the child. The answer is the verdict's digit, and then the detail.
void RunCheck(const Flags& flags, const BackendOptions& options,
              const std::optional<ConformanceKernel>& kernel,
              const std::string& name, const ParentLink& parent) {
  const auto threads = std::make_shared<ThreadPool>(kThreadCount);
  const auto open = [&](const BackendOptions& with) {
    DefaultLoader loader({PluginSearchPath(flags.plugin_path), threads});
    return NamesAFile(flags.plugin) ? loader.LoadFile(flags.plugin, with)
                                    : loader.Load(flags.plugin, with);
  };
  ConformanceOptions suite_options = {
      .device = flags.device,
      .patience = absl::Seconds(*flags.timeout_seconds) / 2,
      .on_step = [&](std::string_view step) { parent.Step(step); },
      .kernel = kernel};
  // A backend that the loader holds from the start is made with no options.
  if (!DefaultLoader().Get(flags.plugin).ok()) {
    suite_options.open_with_setting = [&](const auto& key, const auto& value) {
      BackendOptions more = options;
      more.settings[key] = value;
      return open(more);
    };
  }
  ConformanceSuite suite([&] { return open(options); }, suite_options);
  const CheckResult result = suite.Run(name);
  // The backend is left alive, so that only the checks of its teardown fail if
  // that crashes.
  parent.Finish(absl::StrCat(static_cast<int>(result.verdict), result.detail));
}

absl::Status Run(const Flags& flags, Console& console) {
  if (!(*flags.timeout_seconds > 0)) {
    return UsageError(absl::StrCat("--timeout is ", *flags.timeout_seconds,
                                   ", expected more than 0"));
  }
  if (flags.device.value_or(0) < 0) {
    return UsageError(
        absl::StrCat("--device is ", *flags.device, ", expected at least 0"));
  }
  STRAKE_ASSIGN_OR_RETURN(const auto names, SelectChecks(flags.checks));
  STRAKE_ASSIGN_OR_RETURN(const BackendOptions options, ReadOptions(flags));
  STRAKE_ASSIGN_OR_RETURN(const auto kernel, ReadKernel(flags));

  std::vector<CheckResult> results;
  std::vector<std::string> failed;
  std::string hung;  // Waiting for every later check too would take minutes.
  for (const std::string& name : names) {
    CheckResult result = {name, Verdict::kSkipped, hung};
    if (hung.empty()) {
      const absl::StatusOr<std::string> answer = RunInChild(
          [&](const ParentLink& link) {
            RunCheck(flags, options, kernel, name, link);
          },
          absl::Seconds(*flags.timeout_seconds));
      result.verdict = answer.ok() ? static_cast<Verdict>(answer->at(0) - '0')
                                   : Verdict::kFailed;
      result.detail = answer.ok() ? answer->substr(1)
                                  : std::string(answer.status().message());
      if (absl::IsDeadlineExceeded(answer.status())) {
        hung = absl::StrCat("not run, since ", name, " hung");
      }
    }
    console.out << result.ToString() << "\n" << std::flush;
    if (result.verdict == Verdict::kFailed && name == names.front()) {
      return absl::FailedPreconditionError(absl::StrCat(
          flags.plugin, " does not start: ", Printable(result.detail)));
    }
    if (result.verdict == Verdict::kFailed) failed.push_back(name);
    results.push_back(std::move(result));
  }

  console.out << "\n" << SummarizeChecks(results) << "\n";
  if (failed.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(flags.plugin, " failed ", absl::StrJoin(failed, ", ")));
}

}  // namespace

Command ConformanceCommand() {
  auto flags = std::make_shared<Flags>();
  return {
      .name = "conformance",
      .summary = "Runs the backend test suite on a plugin.",
      .example = "strake conformance ./libstrake_mine.so --platform chip.ini",
      .arguments =
          {{"PLUGIN", "A plugin's file, or the name of an installed backend.",
            &flags->plugin, kRequired},
           {"--platform FILE", "The platform description to create it with.",
            &flags->platform},
           {"--option KEY=VALUE", "One of the plugin's own options.",
            &flags->settings},
           {"--kernel-source FILE",
            "The kernel scale(f32 tensor, f32) in the device's language, to "
            "test users' kernels with.",
            &flags->kernel_source},
           {"--kernel-binary FILE", "The same kernel, ready-made.",
            &flags->kernel_binary},
           {"--kernel-options TEXT", "Its options for the device's compiler.",
            &flags->kernel_options},
           {"--check NAME",
            "Run only this check or group, such as operators/Conv or memory.",
            &flags->checks},
           {"--device INDEX", "Check only this device.", &flags->device},
           {"--timeout SECONDS",
            "How long one step may take before it counts as a hang (30).",
            &flags->timeout_seconds},
           {"--plugin-path DIR", "Another folder of installed backends.",
            &flags->plugin_path}},
      .run = [flags](Console& console) { return Run(*flags, console); }};
}

}  // namespace strake::cli
