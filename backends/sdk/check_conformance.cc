#include "strake/backends/sdk/check_conformance.h"

#include <memory>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance.h"
#include "strake/backends/loader.h"
#include "strake/platform/thread_pool.h"

namespace strake::sdk {

absl::Status CheckConformance(std::ostream& log, const BackendFactory& open,
                              const std::vector<std::string>& operators,
                              const ConformanceOptions& suite_options) {
  ConformanceSuite suite(open, suite_options);
  std::vector<CheckResult> results;
  std::vector<std::string> faults;
  std::set<std::string> tried;
  for (const std::string& name : ConformanceSuite::CheckNames()) {
    const CheckResult& result = results.emplace_back(suite.Run(name));
    // Flushed, so that the log of a crash shows how far the suite got.
    log << result.ToString() << "\n" << std::flush;
    if (result.verdict != Verdict::kSkipped) tried.insert(name);
    if (result.verdict != Verdict::kFailed) continue;
    faults.push_back(result.ToString());
    if (results.size() == 1) return absl::InternalError(faults[0]);
  }
  log << SummarizeChecks(results) << "\n";
  for (const std::string& name : operators) {
    if (!tried.contains("operators/" + name))
      faults.push_back(name + " is not claimed");
  }
  if (faults.empty()) return absl::OkStatus();
  return absl::InternalError(absl::StrJoin(faults, "\n"));
}

absl::Status CheckConformance(std::ostream& log, const std::string& plugin_file,
                              const std::vector<std::string>& operators,
                              const BackendOptions& options,
                              ConformanceOptions suite_options) {
  const auto threads = std::make_shared<ThreadPool>(3);
  const auto open = [&](const BackendOptions& with) {
    return BackendLoader({.parallel_for = threads}).LoadFile(plugin_file, with);
  };
  suite_options.open_with_setting = [&](const auto& key, const auto& value) {
    BackendOptions more = options;
    more.settings[key] = value;
    return open(more);
  };
  return CheckConformance(
      log, [&] { return open(options); }, operators, suite_options);
}

}  // namespace strake::sdk
