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

#include "absl/status/statusor.h"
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
  const KernelEntry* Acquire(std::string_view name, Tally tally);

  // Adds all the kernels or none, and unloads each handle that it does not add.
  // A clash is a live kernel of the same name with another binary.
  absl::StatusOr<std::vector<const KernelEntry*>> Adopt(
      std::span<NamedKernel> kernels, OnClash on_clash);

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
    std::mutex mutex;
    int64_t hits = 0;
    int64_t misses = 0;
  };
  class WriterLock;

  static void Retire(const KernelEntry* entry);

  Stripe& StripeOfThisCpu();
  absl::StatusOr<std::vector<const KernelEntry*>> Insert(
      std::span<const KernelEntry* const> candidates, OnClash on_clash);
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
