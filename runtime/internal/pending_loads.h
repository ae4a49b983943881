// The loads in progress, so that threads which miss one name share one load.

#ifndef STRAKE_RUNTIME_INTERNAL_PENDING_LOADS_H_
#define STRAKE_RUNTIME_INTERNAL_PENDING_LOADS_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "strake/runtime/internal/kernel_entry.h"

namespace strake::registry_internal {

// Thread-safe.
class PendingLoads {
 public:
  // An entry with one reference for the receiver, or an error.
  using Result = absl::StatusOr<const KernelEntry*>;

  // Calls `load`, outside any lock, unless a load of `name` is in progress;
  // then waits for its result. Returns FailedPrecondition if that load is
  // itself waiting for this thread.
  Result RunOrJoin(std::string_view name, absl::FunctionRef<Result()> load);

 private:
  struct Load;

  Result Join(std::string_view name, Load& load,
              std::unique_lock<std::mutex>& lock);
  bool WaitsForThisThread(const Load& load) const;
  // Never allocates.
  void Finish(std::string_view name, Load& load,
              const std::optional<Result>& result);

  std::mutex mutex_;
  // A key is the loading thread's argument, which outlasts its place here.
  std::map<std::string_view, std::shared_ptr<Load>> by_name_;
  // Following load, loader, awaited load and so on never leads round a cycle.
  std::map<std::thread::id, const Load*> awaited_by_;
};

}  // namespace strake::registry_internal

#endif  // STRAKE_RUNTIME_INTERNAL_PENDING_LOADS_H_
