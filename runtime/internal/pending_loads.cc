#include "strake/runtime/internal/pending_loads.h"

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/internal/kernel_table.h"

namespace strake::registry_internal {

// Guarded by the mutex of its PendingLoads.
struct PendingLoads::Load {
  std::thread::id loader = std::this_thread::get_id();
  int64_t waiter_count = 0;
  bool finished = false;
  std::optional<Result> result;  // Empty if the load threw.
  std::condition_variable changed;
};

PendingLoads::Result PendingLoads::RunOrJoin(std::string_view name,
                                             absl::FunctionRef<Result()> load) {
  std::unique_lock lock(mutex_);
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    // Keeps the load alive once it has finished and left the map.
    const std::shared_ptr<Load> joined = found->second;
    return Join(name, *joined, lock);
  }
  const auto pending = std::make_shared<Load>();
  by_name_.emplace(name, pending);
  lock.unlock();

  std::optional<Result> result;
  const absl::Cleanup finish = [&] { Finish(name, *pending, result); };
  return result.emplace(load());
}

PendingLoads::Result PendingLoads::Join(std::string_view name, Load& load,
                                        std::unique_lock<std::mutex>& lock) {
  if (WaitsForThisThread(load)) {
    return absl::FailedPreconditionError(absl::StrCat(
        QuoteKernel(name),
        ": its load asks for itself, directly or through other kernels"));
  }
  awaited_by_[std::this_thread::get_id()] = &load;
  ++load.waiter_count;
  while (!load.finished) load.changed.wait(lock);
  awaited_by_.erase(std::this_thread::get_id());
  if (load.result) return *load.result;
  return absl::AbortedError(
      absl::StrCat(QuoteKernel(name), ": its load threw an exception"));
}

bool PendingLoads::WaitsForThisThread(const Load& load) const {
  // A finished load holds nobody up, even if its waiters have yet to wake.
  for (const Load* link = &load; !link->finished;) {
    if (link->loader == std::this_thread::get_id()) return true;
    const auto next = awaited_by_.find(link->loader);
    if (next == awaited_by_.end()) break;
    link = next->second;
  }
  return false;
}

void PendingLoads::Finish(std::string_view name, Load& load,
                          const std::optional<Result>& result) {
  const std::lock_guard lock(mutex_);
  // Counted now, because the loader may drop its reference before they wake.
  if (result && result->ok()) KernelTable::Retain(**result, load.waiter_count);
  load.result = result;
  load.finished = true;
  by_name_.erase(name);
  load.changed.notify_all();
}

}  // namespace strake::registry_internal
