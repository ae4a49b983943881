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
  std::string_view name;  // Valid until there is a result.
  std::thread::id loader = std::this_thread::get_id();
  int64_t waiter_count = 0;
  std::optional<Result> result;
  std::condition_variable finished;
};

PendingLoads::Result PendingLoads::RunOrJoin(std::string_view name,
                                             absl::FunctionRef<Result()> load) {
  std::unique_lock lock(mutex_);
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    // Keeps the load alive once it has finished and left the map.
    const std::shared_ptr<Load> joined = found->second;
    return Join(*joined, lock);
  }
  const auto pending = std::make_shared<Load>();
  pending->name = name;
  by_name_.emplace(name, pending);
  lock.unlock();

  absl::Cleanup on_exception = [&] {
    Finish(*pending, absl::AbortedError(absl::StrCat(
                         QuoteKernel(name), ": its load threw an exception")));
  };
  Result result = load();
  std::move(on_exception).Cancel();
  Finish(*pending, result);
  return result;
}

PendingLoads::Result PendingLoads::Join(Load& load,
                                        std::unique_lock<std::mutex>& lock) {
  if (WaitsForThisThread(load)) {
    return absl::FailedPreconditionError(absl::StrCat(
        QuoteKernel(load.name),
        ": its load asks for itself, directly or through other kernels"));
  }
  ++load.waiter_count;
  awaited_by_[std::this_thread::get_id()] = &load;
  while (!load.result.has_value()) load.finished.wait(lock);
  awaited_by_.erase(std::this_thread::get_id());
  return *load.result;
}

bool PendingLoads::WaitsForThisThread(const Load& load) const {
  // A finished load holds nobody up, even if its waiters have yet to wake.
  for (const Load* link = &load; !link->result.has_value();) {
    if (link->loader == std::this_thread::get_id()) return true;
    const auto next = awaited_by_.find(link->loader);
    if (next == awaited_by_.end()) break;
    link = next->second;
  }
  return false;
}

void PendingLoads::Finish(Load& load, const Result& result) {
  const std::lock_guard lock(mutex_);
  // Counted now, because the loader may drop its reference before they wake.
  if (result.ok()) KernelTable::Retain(*result, load.waiter_count);
  load.result = result;
  by_name_.erase(load.name);
  load.finished.notify_all();
}

}  // namespace strake::registry_internal
