// One test suite for every backend: memory, coherence, lifetimes, events,
// threads, bad arguments, users' kernels, and each operator that it claims,
// against the reference. docs/conformance.md describes each check.
//
//   ConformanceSuite suite([] { return BackendLoader().LoadFile("mine.so"); });
//   for (const CheckResult& result : suite.RunAll()) {
//     std::cout << result.ToString() << "\n";
//   }
//
// The backend runs in your process, so its crash or hang is yours. `strake
// conformance` runs each check in a child process instead.

#ifndef STRAKE_BACKENDS_CONFORMANCE_H_
#define STRAKE_BACKENDS_CONFORMANCE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance_options.h"  // IWYU pragma: export

namespace strake {

// Should make a new instance each time, and keep no reference to it. If it
// gives the same one again, the checks that need a second are skipped.
using BackendFactory =
    std::function<absl::StatusOr<std::shared_ptr<Backend>>()>;

enum class Verdict : uint8_t { kPassed, kFailed, kSkipped };

struct CheckResult {
  std::string name;  // Such as "memory/ranges" or "operators/Conv".
  Verdict verdict = Verdict::kPassed;

  // Why it failed or was skipped. After a pass, what was covered, or empty.
  std::string detail;

  // "FAIL  memory/ranges: ...". Safe for a terminal: control characters are
  // escaped, and a detail's further lines are indented.
  std::string ToString() const;
};

// A report's last line: "35 passed, 1 failed, 14 skipped", and a warning if
// most were skipped.
std::string SummarizeChecks(const std::vector<CheckResult>& results);

// Not thread-safe. The data is seeded, so a run can be repeated.
class ConformanceSuite {
 public:
  // Opens the backend when a check first needs it, and keeps it for the next.
  explicit ConformanceSuite(BackendFactory open,
                            ConformanceOptions options = {});

  // In the order of RunAll(). The first only starts the backend.
  static std::vector<std::string> CheckNames();

  // An unknown name is a failure, and so is a backend that does not open.
  CheckResult Run(std::string_view name);

  // One result for each check; only the first if the backend does not start.
  std::vector<CheckResult> RunAll();

 private:
  BackendFactory open_;
  ConformanceOptions options_;
  std::shared_ptr<Backend> backend_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_CONFORMANCE_H_
