#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_PROBLEM_LOG_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_PROBLEM_LOG_H_

#include <string>
#include <string_view>
#include <vector>

#include "strake/platform/platform_text.h"

namespace strake::platform_internal {

// Collects one file's problems. It keeps a bounded number of each severity, so
// that a large file of nonsense cannot fill the memory with messages.
class ProblemLog {
 public:
  static constexpr int kMaxPerSeverity = 1000;

  explicit ProblemLog(std::string_view file) : file_(file) {}

  void Error(int line, std::string_view key, std::string message);
  void Warning(int line, std::string_view key, std::string message);

  int error_count() const { return error_count_; }

  // Once true, no more are kept, so there is no use in looking for them.
  bool is_full_of_errors() const { return error_count_ > kMaxPerSeverity; }
  bool is_full_of_warnings() const { return warning_count_ > kMaxPerSeverity; }

  // The first that was logged, which may have caused one on an earlier line.
  // Requires: error_count() > 0.
  const PlatformProblem& first_error() const;

  // In line order.
  std::vector<PlatformProblem> Finish() &&;

 private:
  void Add(PlatformProblem::Severity severity, int count, int line,
           std::string_view key, std::string message);

  std::string file_;
  std::vector<PlatformProblem> problems_;
  int error_count_ = 0;
  int warning_count_ = 0;
};

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_PROBLEM_LOG_H_
