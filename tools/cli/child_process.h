// Runs code that may crash or hang in a process of its own.

#ifndef STRAKE_TOOLS_CLI_CHILD_PROCESS_H_
#define STRAKE_TOOLS_CLI_CHILD_PROCESS_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace strake::cli {

// The child's line to its parent. The text must hold no NUL.
class ParentLink {
 public:
  explicit ParentLink(int pipe) : pipe_(pipe) {}

  // Says what comes next, and starts the timeout afresh.
  void Step(std::string_view step) const;

  // Ends the process at once, with no destructor run.
  [[noreturn]] void Finish(std::string_view answer) const;

 private:
  int pipe_;
};

// Forks, and returns the answer that `work` gives to Finish(). What the child
// prints goes to standard error. Requires: this process has one thread.
//
// Returns DeadlineExceeded if a step outlasts `timeout`, and Aborted if the
// child dies or exits; both say how, and name the step.
absl::StatusOr<std::string> RunInChild(
    const std::function<void(const ParentLink&)>& work, absl::Duration timeout);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_CHILD_PROCESS_H_
