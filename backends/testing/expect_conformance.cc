#include "strake/backends/testing/expect_conformance.h"

#include <iostream>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance.h"
#include "strake/backends/loader.h"
#include "strake/platform/thread_pool.h"

namespace strake {

void ExpectConformance(const BackendFactory& open,
                       const std::vector<std::string>& operators,
                       const ConformanceOptions& suite_options) {
  ConformanceSuite suite(open, suite_options);
  std::vector<CheckResult> results;
  std::set<std::string> skipped;
  const std::vector<std::string> names = ConformanceSuite::CheckNames();
  for (const std::string& name : names) {
    const CheckResult& result = results.emplace_back(suite.Run(name));
    // Flushed, so that the log of a crash shows how far the suite got.
    std::cout << result.ToString() << "\n" << std::flush;
    if (result.verdict == Verdict::kSkipped) skipped.insert(name);
    if (result.verdict != Verdict::kFailed) continue;
    ADD_FAILURE() << name << " failed";
    if (name == names.front()) return;
  }
  std::cout << SummarizeChecks(results) << "\n";
  const std::set<std::string> known(names.begin(), names.end());
  for (const std::string& name : operators) {
    const std::string check = "operators/" + name;
    EXPECT_TRUE(known.contains(check) && !skipped.contains(check))
        << name << " is not claimed";
  }
}

void ExpectConformance(const std::string& plugin_file,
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
  ExpectConformance([&] { return open(options); }, operators, suite_options);
}

}  // namespace strake
