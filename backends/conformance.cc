// Runs a check on each device and merges the verdicts. The checks are in
// conformance/.

#include "strake/backends/conformance.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using conformance::Check;
using conformance::Context;

absl::Status Start(Context& context) {
  const DeviceInfo& info = context.device().info();
  STRAKE_RETURN_IF_ERROR(context.device().CreateQueue().status());
  return context.Pass(
      absl::StrCat(info.backend, " ", info.backend_version, " on ", info.name));
}

std::vector<Check> AllChecks() {
  std::vector<Check> all = {{"backend/start", Start}};
  for (const auto list :
       {conformance::MemoryChecks, conformance::CoherenceChecks,
        conformance::ArgumentChecks, conformance::EventChecks,
        conformance::TransferChecks, conformance::LifetimeChecks,
        conformance::ThreadChecks, conformance::UserKernelChecks,
        conformance::SubgraphChecks, conformance::OperatorChecks,
        conformance::SchemaChecks}) {
    for (Check& check : list()) all.push_back(std::move(check));
  }
  return all;
}

}  // namespace

std::string CheckResult::ToString() const {
  const std::string_view label = verdict == Verdict::kPassed   ? "pass"
                                 : verdict == Verdict::kFailed ? "FAIL"
                                                               : "skip";
  std::string text = absl::StrCat(label, "  ", Printable(name));
  std::string_view separator = ": ";
  for (const std::string_view line :
       absl::StrSplit(detail, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, std::exchange(separator, "\n      "),
                    Printable(line));
  }
  return text;
}

std::string SummarizeChecks(const std::vector<CheckResult>& results) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(results, verdict, &CheckResult::verdict);
  };
  // Most devices lack most operators, so those count as one.
  const auto lacking =
      std::ranges::count_if(results, [](const CheckResult& each) {
        return each.verdict == Verdict::kSkipped &&
               each.name.starts_with("operators/");
      });
  const auto skipped =
      count(Verdict::kSkipped) - lacking + (lacking > 0 ? 1 : 0);
  return absl::StrCat(
      count(Verdict::kPassed), " passed, ", count(Verdict::kFailed),
      " failed, ", count(Verdict::kSkipped), " skipped",
      skipped > count(Verdict::kPassed) + count(Verdict::kFailed)
          ? ": most checks were skipped, so this run shows little"
          : "");
}

ConformanceSuite::ConformanceSuite(BackendFactory open,
                                   ConformanceOptions options)
    : open_(std::move(open)), options_(std::move(options)) {}

std::vector<std::string> ConformanceSuite::CheckNames() {
  std::vector<std::string> names;
  for (Check& check : AllChecks()) names.push_back(std::move(check.name));
  return names;
}

CheckResult ConformanceSuite::Run(std::string_view name) {
  CheckResult result = {std::string(name), Verdict::kSkipped};
  const auto fail = [&](std::string detail) {
    return CheckResult{result.name, Verdict::kFailed, std::move(detail)};
  };
  const std::vector<Check> checks = AllChecks();
  const auto check = std::ranges::find(checks, name, &Check::name);
  if (check == checks.end()) return fail("there is no such check");

  size_t index = options_.device.value_or(0);
  size_t device_count = 0;
  do {
    Context context(open_, backend_, index, options_);
    if (const absl::Status opened = context.Open(); !opened.ok()) {
      return fail(std::string(opened.message()));
    }
    device_count = backend_->devices().size();
    const absl::Status status = check->run(context);
    const std::string device = device_count > 1 && !options_.device
                                   ? absl::StrCat("device ", index, ": ")
                                   : "";
    if (!status.ok()) return fail(absl::StrCat(device, status.message()));
    if (!context.skipped()) result.verdict = Verdict::kPassed;
    if (!context.note().empty()) {
      absl::StrAppend(&result.detail, result.detail.empty() ? "" : "; ", device,
                      context.note());
    }
  } while (!options_.device && ++index < device_count);
  return result;
}

std::vector<CheckResult> ConformanceSuite::RunAll() {
  std::vector<CheckResult> results;
  for (const std::string& name : CheckNames()) {
    results.push_back(Run(name));
    if (results.front().verdict == Verdict::kFailed) break;
  }
  return results;
}

}  // namespace strake
