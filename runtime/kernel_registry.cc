// The public face of a KernelTable, which keeps the live kernels, and of
// PendingLoads, which shares a load between the threads that want it. The
// invariants are in internal/kernel_table.h.

#include "strake/runtime/kernel_registry.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/internal/kernel_table.h"
#include "strake/runtime/internal/pending_loads.h"

namespace strake {
namespace {

using registry_internal::KernelEntry;
using registry_internal::KernelTable;
using registry_internal::PendingLoads;

absl::StatusOr<const KernelEntry*> LoadUnlessLive(
    KernelTable& table, std::string_view name,
    absl::FunctionRef<absl::StatusOr<LoadedKernel>()> load) {
  // Another thread's load may have ended since the caller's miss.
  if (const KernelEntry* entry =
          table.Acquire(name, KernelTable::Tally::kNothing)) {
    return entry;
  }
  absl::Cleanup on_failure = [&] { table.CountFailedLoad(); };
  STRAKE_ASSIGN_OR_RETURN(LoadedKernel kernel, load());
  std::move(on_failure).Cancel();
  return table.Adopt(name, std::move(kernel),
                     KernelTable::OnClash::kUseLiveKernel);
}

}  // namespace

KernelRef::KernelRef(const KernelRef& other) : kernel_(other.kernel_) {
  if (kernel_ != nullptr) KernelTable::Retain(KernelEntry::Of(kernel_), 1);
}

void KernelRef::Reset() {
  if (const RegisteredKernel* kernel = std::exchange(kernel_, nullptr)) {
    KernelTable::Release(KernelEntry::Of(kernel), 1);
  }
}

KernelRegistry::KernelRegistry(std::function<void(void* handle)> unload)
    : table_(std::make_shared<KernelTable>(std::move(unload))),
      pending_loads_(std::make_unique<PendingLoads>()) {}

KernelRegistry::~KernelRegistry() = default;

absl::StatusOr<KernelRef> KernelRegistry::Store(std::string_view name,
                                                LoadedKernel kernel) {
  STRAKE_ASSIGN_OR_RETURN(
      const KernelEntry* entry,
      table_->Adopt(name, std::move(kernel), KernelTable::OnClash::kFail));
  return KernelRef(entry);
}

absl::StatusOr<std::vector<KernelRef>> KernelRegistry::StoreAll(
    std::vector<NamedKernel> kernels) {
  std::vector<KernelRef> references;
  STRAKE_ASSIGN_OR_RETURN(
      const std::vector<const KernelEntry*> entries,
      table_->AdoptAll(kernels, [&] { references.reserve(kernels.size()); }));
  for (const KernelEntry* entry : entries) {
    references.push_back(KernelRef(entry));
  }
  return references;
}

// The hot path, so the table's probe, the hash and the comparison are inlined.
[[gnu::flatten]] KernelRef KernelRegistry::Find(std::string_view name) const {
  return KernelRef(table_->Acquire(name, KernelTable::Tally::kHitOrMiss));
}

absl::StatusOr<KernelRef> KernelRegistry::GetOrLoad(
    std::string_view name,
    absl::FunctionRef<absl::StatusOr<LoadedKernel>()> load) {
  if (KernelRef found = Find(name)) return found;
  STRAKE_ASSIGN_OR_RETURN(const KernelEntry* entry,
                          pending_loads_->RunOrJoin(name, [&] {
                            return LoadUnlessLive(*table_, name, load);
                          }));
  return KernelRef(entry);
}

int64_t KernelRegistry::UseCount(std::string_view name) const {
  return table_->UseCount(name);
}

std::vector<KernelInfo> KernelRegistry::List() const {
  return registry_internal::SortedByName(table_->List());
}

KernelCounters KernelRegistry::counters() const { return table_->counters(); }

}  // namespace strake
