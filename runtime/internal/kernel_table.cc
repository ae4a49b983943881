#include "strake/runtime/internal/kernel_table.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/registered_kernel.h"

namespace strake::registry_internal {
namespace {

// Each stripe adds to the cost of every load and unload.
constexpr unsigned kMaxStripes = 32;

bool SameBinary(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.size() == b.size() &&
         (a.empty() || a.data() == b.data() ||
          std::memcmp(a.data(), b.data(), a.size()) == 0);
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
    for (Stripe& stripe : stripes_) stripe.lock.lock();
  }
  WriterLock(const WriterLock&) = delete;
  WriterLock& operator=(const WriterLock&) = delete;
  ~WriterLock() {
    for (Stripe& stripe : stripes_) stripe.lock.unlock();
  }

 private:
  std::span<Stripe> stripes_;
};

KernelTable::KernelTable(std::function<void(void*)> unload)
    : stripes_(std::bit_ceil(
          std::min(std::thread::hardware_concurrency(), kMaxStripes))),
      unload_(std::move(unload)) {}

int64_t KernelTable::UseCount(std::string_view name) {
  const std::lock_guard lock(StripeOfThisCpu().lock);
  const KernelEntry* entry = entries_.Find(name);
  return entry == nullptr ? 0 : entry->references.load();
}

absl::StatusOr<const KernelEntry*> KernelTable::Adopt(std::string_view name,
                                                      LoadedKernel kernel,
                                                      OnClash on_clash) {
  ++loads_;
  absl::Cleanup unload_handle = [&, handle = kernel.handle] { Unload(handle); };
  const KernelEntry* candidate =
      KernelEntry::Create(shared_from_this(), name, std::move(kernel));
  std::move(unload_handle).Cancel();
  const absl::Cleanup unload_unless_added = [&] {
    if (candidate != nullptr) Unload(candidate);
  };
  const KernelEntry* live = nullptr;
  STRAKE_RETURN_IF_ERROR(Insert({&candidate, 1}, {&live, 1}, on_clash));
  return live;
}

absl::StatusOr<std::vector<const KernelEntry*>> KernelTable::AdoptAll(
    std::span<NamedKernel> kernels, absl::FunctionRef<void()> prepare) {
  loads_ += std::ssize(kernels);
  std::vector<const KernelEntry*> candidates;
  const absl::Cleanup unload_the_rest = [&] {
    for (const KernelEntry* candidate : candidates) {
      if (candidate != nullptr) Unload(candidate);
    }
    for (const NamedKernel& named : kernels.subspan(candidates.size())) {
      Unload(named.kernel.handle);
    }
  };
  prepare();
  candidates.reserve(kernels.size());
  for (NamedKernel& named : kernels) {
    candidates.push_back(KernelEntry::Create(shared_from_this(), named.name,
                                             std::move(named.kernel)));
  }
  std::vector<const KernelEntry*> live(kernels.size());
  STRAKE_RETURN_IF_ERROR(Insert(candidates, live, OnClash::kFail));
  return live;
}

absl::Status KernelTable::Insert(std::span<const KernelEntry*> candidates,
                                 std::span<const KernelEntry*> live,
                                 OnClash on_clash) {
  const WriterLock lock(*this);
  entries_.Reserve(candidates.size());
  for (size_t i = 0; i < candidates.size(); ++i) {
    live[i] = entries_.Find(candidates[i]->name);
    if (live[i] == nullptr) {
      live[i] = candidates[i];
      entries_.Insert(live[i]);
    } else if (on_clash == OnClash::kFail &&
               !SameBinary(live[i]->binary, candidates[i]->binary)) {
      for (size_t added = 0; added < i; ++added) {
        if (live[added] == candidates[added]) entries_.Erase(live[added]);
      }
      return ClashError(*live[i], *candidates[i]);
    }
  }
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (live[i] == candidates[i]) {
      candidates[i] = nullptr;  // It was born with its reference.
    } else {
      RetainOrRevive(live[i]);
    }
  }
  return absl::OkStatus();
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

void KernelTable::Unload(void* handle) {
  if (unload_) unload_(handle);
  ++unloads_;
}

void KernelTable::Unload(const KernelEntry* entry) {
  Unload(entry->handle);
  KernelEntry::Destroy(entry);
}

std::vector<KernelInfo> KernelTable::List() {
  std::vector<KernelInfo> kernels;
  const std::lock_guard lock(StripeOfThisCpu().lock);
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
    const std::lock_guard lock(stripe.lock);
    counters.hits += stripe.hits;
    counters.misses += stripe.misses;
  }
  return counters;
}

}  // namespace strake::registry_internal
