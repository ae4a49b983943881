// The flags with which `strake run` chooses and sets up its backends.

#ifndef STRAKE_TOOLS_CLI_BACKEND_FLAGS_H_
#define STRAKE_TOOLS_CLI_BACKEND_FLAGS_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/observer.h"
#include "strake/runtime/executor.h"
#include "strake/tools/cli/command.h"

namespace strake::cli {

class BackendFlags {
 public:
  // They point into this object.
  std::vector<Argument> Arguments();

  // Options with the named backends, then `cpu`, and a pool of threads. Every
  // part is given `observer`, which may be null.
  absl::StatusOr<PlanOptions> Load(
      const std::shared_ptr<Observer>& observer) const;

  // A warning for each named backend that has no operator in `plan`, which was
  // prepared with the result of Load().
  std::string WarnOfIdleBackends(const Plan& plan) const;

 private:
  std::vector<std::string> Names() const;

  std::string backends_;
  bool allow_f16_ = false;
  bool no_subgraphs_ = false;
  std::vector<std::string> options_;
  std::vector<std::string> devices_;
  std::optional<std::string> platform_;
  std::vector<std::string> plugin_path_;
  std::optional<std::string> kernel_cache_;
};

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_BACKEND_FLAGS_H_
