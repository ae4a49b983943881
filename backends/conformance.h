// One test suite for every backend: memory, coherence, lifetimes, events,
// threads, bad arguments, and each operator that it claims, against the
// reference. docs/conformance.md describes each check.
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

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "strake/backends/backend.h"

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

  // "FAIL  memory/ranges: ...".
  std::string ToString() const;
};

struct ConformanceOptions {
  // An index into Backend::devices(). By default a check runs on every device,
  // and is skipped only if it applies to none.
  std::optional<size_t> device;

  // How long to poll for a few small launches before giving up on them.
  absl::Duration patience = absl::Seconds(60);

  // Told what a check is about to try, on the thread that called Run().
  std::function<void(std::string_view step)> on_step;
};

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
