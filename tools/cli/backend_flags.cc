#include "strake/tools/cli/backend_flags.h"

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/platform/host_info.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/thread_pool.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake::cli {
namespace {

constexpr std::string_view kFallback = "cpu";
constexpr size_t kMaxReasons = 8;

struct Setup {
  BackendOptions options;
  size_t device = 0;
};
using Setups = std::map<std::string, Setup, std::less<>>;

absl::StatusOr<Setup*> SetupOf(std::string_view name, std::string_view flag,
                               Setups& setups) {
  const auto found = setups.find(name);
  if (found != setups.end()) return &found->second;
  return UsageError(absl::StrCat(flag, " is for ", Quoted(name),
                                 ", which --backends does not name"));
}

absl::Status ReadOption(std::string_view text, Setups& setups) {
  const size_t equals = text.find('=');
  const size_t dot = text.substr(0, equals).find('.');
  if (equals == text.npos || dot == text.npos || dot + 1 == equals) {
    return UsageError(absl::StrCat("--option is ", Quoted(text),
                                   ", expected BACKEND.KEY=VALUE"));
  }
  STRAKE_ASSIGN_OR_RETURN(Setup * setup,
                          SetupOf(text.substr(0, dot), "--option", setups));
  const std::string key(text.substr(dot + 1, equals - dot - 1));
  setup->options.settings[key] = text.substr(equals + 1);
  return absl::OkStatus();
}

absl::Status ReadDevice(std::string_view text, Setups& setups) {
  const size_t equals = text.find('=');
  size_t index = 0;
  if (equals == text.npos ||
      !absl::SimpleAtoi(text.substr(equals + 1), &index)) {
    return UsageError(
        absl::StrCat("--device is ", Quoted(text), ", expected BACKEND=N"));
  }
  STRAKE_ASSIGN_OR_RETURN(Setup * setup,
                          SetupOf(text.substr(0, equals), "--device", setups));
  setup->device = index;
  return absl::OkStatus();
}

// Why a backend has no operator, and what would give it one.
std::string Explain(const Plan& plan, size_t backend, bool follows_busy_one) {
  std::vector<std::string> reasons;
  bool f16_would_help = false;
  for (const PlanRefusal& refusal : plan.refusals()) {
    if (refusal.backend != backend) continue;
    f16_would_help |= refusal.needs_f16;
    reasons.push_back(
        Printable(absl::StrCat(refusal.op, ": ", refusal.reason)));
  }
  if (reasons.size() > kMaxReasons) {
    reasons[kMaxReasons - 1] =
        absl::StrCat("and ", reasons.size() - kMaxReasons + 1, " more reasons");
    reasons.resize(kMaxReasons);
  }
  if (f16_would_help) {
    reasons.emplace_back("Pass --allow-f16 to let it compute f32 in f16");
  }
  if (follows_busy_one) {
    reasons.emplace_back(
        "It is asked only about what those before it leave: name it earlier "
        "in --backends");
  }
  if (reasons.empty()) {
    reasons.emplace_back("The model has only views, copies and constants");
  }
  return absl::StrCat("  ", absl::StrJoin(reasons, "\n  "), "\n");
}

}  // namespace

std::vector<Argument> BackendFlags::Arguments() {
  return {
      {"--backends A,B",
       "Each operator goes to the first that takes it, or else to cpu.",
       &backends_},
      {"--allow-f16", "Let them compute f32 in f16. sim always may.",
       &allow_f16_},
      {"--no-subgraphs", "Let none of them fuse operators.", &no_subgraphs_},
      {"--option BACKEND.KEY=VALUE", "One of a backend's own options.",
       &options_},
      {"--device BACKEND=N",
       "Use this of its devices, as `strake backends` numbers them.",
       &devices_},
      {"--platform FILE", "The chip that those backends stand for.",
       &platform_},
      {"--plugin-path DIR", "Also look for backends here.", &plugin_path_},
      {"--kernel-cache DIR", "Keep compiled kernels here.", &kernel_cache_},
  };
}

std::vector<std::string> BackendFlags::Names() const {
  std::vector<std::string> names;
  for (std::string_view name : absl::StrSplit(backends_, ',')) {
    name = absl::StripAsciiWhitespace(name);
    if (!name.empty() && name != "builtin" &&
        !absl::c_linear_search(names, name)) {
      names.emplace_back(name);
    }
  }
  return names;
}

absl::StatusOr<PlanOptions> BackendFlags::Load(
    const std::shared_ptr<Observer>& observer) const {
  std::optional<PlatformInfo> chip;
  if (platform_) {
    STRAKE_ASSIGN_OR_RETURN(chip, PlatformInfo::Load(*platform_));
  }
  std::vector<std::string> names = Names();
  if (backends_.empty()) names = {std::string(kFallback)};
  Setups setups;
  for (const std::string& name : names) setups[name].options.platform = chip;
  if (!setups.contains(kFallback)) names.emplace_back(kFallback);
  const HostInfo host = DetectHost();
  if (auto& own = setups[std::string(kFallback)].options.platform; !own) {
    STRAKE_ASSIGN_OR_RETURN(own, PlatformInfo::Parse(host.ToText()));
  }
  for (const std::string& text : options_) {
    STRAKE_RETURN_IF_ERROR(ReadOption(text, setups));
  }
  for (const std::string& text : devices_) {
    STRAKE_RETURN_IF_ERROR(ReadDevice(text, setups));
  }

  std::shared_ptr<KernelCache> cache;
  if (kernel_cache_) {
    STRAKE_ASSIGN_OR_RETURN(KernelCache opened,
                            KernelCache::Open(*kernel_cache_));
    cache = std::make_shared<KernelCache>(std::move(opened));
  }
  PlanOptions options = {
      .parallel_for = std::make_shared<ThreadPool>(host.core_count),
      .observer = observer};
  BackendLoader loader({.search_path = PluginSearchPath(plugin_path_),
                        .parallel_for = options.parallel_for});
  for (const std::string& name : names) {
    Setup& setup = setups[name];
    setup.options.observer = observer;
    STRAKE_ASSIGN_OR_RETURN(const std::shared_ptr<Backend> backend,
                            loader.Load(name, setup.options));
    if (setup.device >= backend->devices().size()) {
      return absl::InvalidArgumentError(
          absl::StrCat(name, " has no device ", setup.device, ": its last is ",
                       backend->devices().size() - 1));
    }
    options.backends.push_back({.kernels = std::make_shared<KernelProvider>(
                                    backend->devices()[setup.device], cache,
                                    ProviderOptions{.observer = observer}),
                                .allow_f16 = allow_f16_ || name == "sim",
                                .allow_subgraphs = !no_subgraphs_});
  }
  return options;
}

std::string BackendFlags::WarnOfIdleBackends(const Plan& plan) const {
  const std::vector<PlanStep> steps = plan.DescribeSteps();
  const std::vector<std::string> names = Names();
  std::string text;
  bool one_is_busy = false;
  for (size_t i = 0; i < names.size(); ++i) {
    if (absl::c_any_of(steps, [&](const PlanStep& step) {
          return step.kind == StepKind::kOperator && step.backend == names[i];
        })) {
      one_is_busy = true;
    } else if (names[i] != kFallback || i + 1 < names.size()) {
      // Named last, `cpu` is only what it would be unnamed.
      absl::StrAppend(&text, "warning: ", names[i], " got no operator\n",
                      Explain(plan, i, one_is_busy));
    }
  }
  return text;
}

}  // namespace strake::cli
