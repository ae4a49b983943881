#include "strake/platform/internal/description/problem_log.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/platform_text.h"

namespace strake::platform_internal {

using Severity = PlatformProblem::Severity;

void ProblemLog::Error(int line, std::string_view key, std::string message) {
  Add(Severity::kError, ++error_count_, line, key, std::move(message));
}

void ProblemLog::Warning(int line, std::string_view key, std::string message) {
  Add(Severity::kWarning, ++warning_count_, line, key, std::move(message));
}

void ProblemLog::Add(Severity severity, int count, int line,
                     std::string_view key, std::string message) {
  if (count <= kMaxPerSeverity) {
    problems_.push_back(
        {severity, file_, line, Excerpt(key), std::move(message)});
  } else if (count == kMaxPerSeverity + 1) {
    problems_.push_back(
        {severity, file_, line, "",
         absl::StrCat("more than ", kMaxPerSeverity,
                      severity == Severity::kError ? " errors" : " warnings",
                      "; the rest are left out")});
  }
}

const PlatformProblem& ProblemLog::first_error() const {
  return *std::find_if(problems_.begin(), problems_.end(),
                       [](const PlatformProblem& problem) {
                         return problem.severity == Severity::kError;
                       });
}

std::vector<PlatformProblem> ProblemLog::Finish() && {
  std::vector<PlatformProblem> by_line;
  for (PlatformProblem& problem : problems_) {
    const auto place = std::ranges::upper_bound(by_line, problem.line, {},
                                                &PlatformProblem::line);
    by_line.insert(place, std::move(problem));
  }
  return by_line;
}

}  // namespace strake::platform_internal
