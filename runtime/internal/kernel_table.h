// The live kernels of one registry, and their reference counts.
//
// Invariants:
//  1. There is a lock for each CPU, up to a limit. Reading the table takes any
//     one of them and changing it takes all, so readers on different CPUs share
//     no cache line but the count of a kernel that both want.
//  2. An entry in the table is loaded. It leaves the table before it is
//     unloaded, and no lock is held while it is.
//  3. A count changes by one atomic addition, with no retry. Whoever brings it
//     to zero calls Retire(). Until then a lookup may raise it from zero again,
//     and records that as a revival while it holds its lock.
//  4. Retire(), under all locks, cancels one revival if there is one. Falls to
//     zero and revivals alternate, so if there is none the count is zero and no
//     other Retire() is on its way. That call alone removes the entry.
//  5. Entries and scopes share ownership of the table with the registry.

#ifndef STRAKE_RUNTIME_INTERNAL_KERNEL_TABLE_H_
#define STRAKE_RUNTIME_INTERNAL_KERNEL_TABLE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/internal/spin_lock.h"
#include "strake/platform/internal/system.h"
#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/internal/kernel_index.h"
#include "strake/runtime/registered_kernel.h"

namespace strake::registry_internal {

// Thread-safe. Each entry that a method returns carries one reference, which
// the caller passes to Release().
class KernelTable : public std::enable_shared_from_this<KernelTable> {
 public:
  enum class Tally { kHitOrMiss, kNothing };
  enum class OnClash { kFail, kUseLiveKernel };

  explicit KernelTable(std::function<void(void*)> unload);

  // Null unless the name is live.
  const KernelEntry* Acquire(std::string_view name, Tally tally) {
    Stripe& stripe = StripeOfThisCpu();
    const std::lock_guard lock(stripe.lock);
    const KernelEntry* entry = entries_.Find(name);
    const bool hit = entry != nullptr;
    if (tally == Tally::kHitOrMiss) ++(hit ? stripe.hits : stripe.misses);
    if (hit) RetainOrRevive(entry);
    return entry;
  }

  int64_t UseCount(std::string_view name);

  // Add all the kernels or none. They unload each handle that they do not add,
  // also if an allocation fails. A clash is a live kernel of the same name with
  // another binary. `prepare` is for the caller's own allocations.
  absl::StatusOr<const KernelEntry*> Adopt(std::string_view name,
                                           LoadedKernel kernel,
                                           OnClash on_clash);
  absl::StatusOr<std::vector<const KernelEntry*>> AdoptAll(
      std::span<NamedKernel> kernels, absl::FunctionRef<void()> prepare);

  // Requires: the caller holds a reference.
  static void Retain(const KernelEntry* entry, int64_t count) {
    entry->references.fetch_add(count, std::memory_order_relaxed);
  }

  // Requires: count > 0, and the caller holds that many references.
  static void Release(const KernelEntry* entry, int64_t count) {
    if (entry->references.fetch_sub(count, std::memory_order_acq_rel) ==
        count) {
      Retire(entry);
    }
  }

  void CountFailedLoad() { ++failed_loads_; }

  // In no order.
  std::vector<KernelInfo> List();
  KernelCounters counters();

 private:
  struct alignas(kCacheLineBytes) Stripe {
    SpinLock lock;
    int64_t hits = 0;
    int64_t misses = 0;
  };
  class WriterLock;

  static void Retire(const KernelEntry* entry);

  // Requires: the entry is in the table, and the caller holds one of its locks.
  static void RetainOrRevive(const KernelEntry* entry) {
    if (entry->references.fetch_add(1, std::memory_order_relaxed) == 0) {
      entry->revivals.fetch_add(1, std::memory_order_relaxed);
    }
  }

  // Any stripe is correct, so a failure or a move to another CPU is harmless.
  Stripe& StripeOfThisCpu() {
    return stripes_[ConcurrencySlot() & (stripes_.size() - 1)];
  }

  // Fills `live`, and sets to null each candidate that joins the table.
  absl::Status Insert(std::span<const KernelEntry*> candidates,
                      std::span<const KernelEntry*> live, OnClash on_clash);
  void Unload(void* handle);
  void Unload(const KernelEntry* entry);

  std::vector<Stripe> stripes_;  // A power of two of them.
  KernelIndex entries_;
  const std::function<void(void*)> unload_;

  alignas(kCacheLineBytes) std::atomic<int64_t> loads_ = 0;
  std::atomic<int64_t> failed_loads_ = 0;
  std::atomic<int64_t> unloads_ = 0;
};

}  // namespace strake::registry_internal

#endif  // STRAKE_RUNTIME_INTERNAL_KERNEL_TABLE_H_
