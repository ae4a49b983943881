#include "strake/runtime/internal/kernel_table.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/system.h"
#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/registered_kernel.h"

namespace strake::registry_internal {
namespace {

// Each stripe adds to the cost of every load and unload.
constexpr unsigned kMaxStripes = 32;

// Requires: the entry is in the table, and the caller holds one of its locks.
void RetainOrRevive(const KernelEntry* entry) {
  if (entry->references.fetch_add(1, std::memory_order_relaxed) == 0) {
    entry->revivals.fetch_add(1, std::memory_order_relaxed);
  }
}

absl::Status ClashError(const KernelEntry& stored, const KernelEntry& given) {
  return absl::AlreadyExistsError(absl::StrCat(
      QuoteKernel(given.name), ": the binary given (", given.binary.size(),
      " bytes) differs from an earlier one of that name (",
      stored.binary.size(), " bytes)"));
}

}  // namespace

class KernelTable::WriterLock {
 public:
  explicit WriterLock(KernelTable& table) : stripes_(table.stripes_) {
    for (Stripe& stripe : stripes_) stripe.mutex.lock();
  }
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;
  ~WriterLock() {
    for (Stripe& stripe : stripes_) stripe.mutex.unlock();
  }

 private:
  std::span<Stripe> stripes_;
};

KernelTable::KernelTable(std::function<void(void*)> unload)
    : stripes_(std::bit_ceil(
          std::min(std::thread::hardware_concurrency(), kMaxStripes))),
      unload_(std::move(unload)) {}

KernelTable::Stripe& KernelTable::StripeOfThisCpu() {
  // Any stripe is correct, so a failure or a move to another CPU is harmless.
  return stripes_[ConcurrencySlot() & (stripes_.size() - 1)];
}

const KernelEntry* KernelTable::Acquire(std::string_view name, Tally tally) {
  Stripe& stripe = StripeOfThisCpu();
  const std::lock_guard lock(stripe.mutex);
  const KernelEntry* entry = entries_.Find(name);
  const bool hit = entry != nullptr;
  if (tally == Tally::kHitOrMiss) ++(hit ? stripe.hits : stripe.misses);
  if (hit) RetainOrRevive(entry);
  return entry;
}

absl::StatusOr<std::vector<const KernelEntry*>> KernelTable::Adopt(
    std::span<NamedKernel> kernels, OnClash on_clash) {
  loads_ += std::ssize(kernels);
  std::vector<const KernelEntry*> candidates;
  candidates.reserve(kernels.size());
  for (NamedKernel& named : kernels) {
    candidates.push_back(KernelEntry::Create(shared_from_this(), named.name,
                                             std::move(named.kernel)));
  }
  absl::StatusOr<std::vector<const KernelEntry*>> live =
      Insert(candidates, on_clash);
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (!live.ok() || (*live)[i] != candidates[i]) Unload(candidates[i]);
  }
  return live;
}

absl::StatusOr<std::vector<const KernelEntry*>> KernelTable::Insert(
    std::span<const KernelEntry* const> candidates, OnClash on_clash) {
  std::vector<const KernelEntry*> live;
  live.reserve(candidates.size());
  const WriterLock lock(*this);
  for (const KernelEntry* candidate : candidates) {
    const KernelEntry* entry = entries_.Find(candidate->name);
    if (entry == nullptr) {
      entry = candidate;
      entries_.Insert(entry);
    } else if (on_clash == OnClash::kFail &&
               entry->binary_storage != candidate->binary_storage) {
      for (size_t i = 0; i < live.size(); ++i) {
        if (live[i] == candidates[i]) entries_.Erase(live[i]);
      }
      return ClashError(*entry, *candidate);
    }
    live.push_back(entry);
  }
  // A candidate was born with its reference.
  for (size_t i = 0; i < live.size(); ++i) {
    if (live[i] != candidates[i]) RetainOrRevive(live[i]);
  }
  return live;
}

void KernelTable::Retire(const KernelEntry* entry) {
  // The entry's own share of the table may be the last.
  const std::shared_ptr<KernelTable> table = entry->table;
  {
    const WriterLock lock(*table);
    if (entry->revivals > 0) {
      --entry->revivals;
      return;
    }
    table->entries_.Erase(entry);
  }
  table->Unload(entry);
}

void KernelTable::Unload(const KernelEntry* entry) {
  if (unload_) unload_(entry->handle);
  ++unloads_;
  KernelEntry::Destroy(entry);
}

std::vector<KernelInfo> KernelTable::List() {
  std::vector<KernelInfo> kernels;
  const std::lock_guard lock(StripeOfThisCpu().mutex);
  for (const KernelEntry* entry : entries_.Entries()) {
    const int64_t count = entry->references.load(std::memory_order_relaxed);
    if (count > 0) kernels.push_back(entry->Describe(count));
  }
  return kernels;
}

KernelCounters KernelTable::counters() {
  // Unloads are read first, so that they never exceed the loads.
  KernelCounters counters = {.failed_loads = failed_loads_,
                             .unloads = unloads_};
  counters.loads = loads_;
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe.mutex);
    counters.hits += stripe.hits;
    counters.misses += stripe.misses;
  }
  return counters;
}

}  // namespace strake::registry_internal
