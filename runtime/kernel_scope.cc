// A scope has an index of its own of the kernels that it holds, and a count
// above zero for each. Holding keeps the kernels alive, so a lookup needs
// nothing from the registry and no synchronisation.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/internal/kernel_index.h"
#include "strake/runtime/internal/kernel_table.h"
#include "strake/runtime/kernel_registry.h"

namespace strake {
namespace {

using registry_internal::KernelEntry;
using registry_internal::KernelTable;
using registry_internal::QuoteKernel;

absl::Status CheckCount(std::string_view name, int64_t count) {
  if (count >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      QuoteKernel(name), ": count is ", count, ", expected at least 0"));
}

absl::Status CheckRelease(std::string_view name, int64_t count, int64_t held) {
  STRAKE_RETURN_IF_ERROR(CheckCount(name, count));
  if (count <= held) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(QuoteKernel(name), ": cannot release ", count,
                   ", because the scope holds ", held));
}

}  // namespace

struct KernelScope::State {
  explicit State(std::shared_ptr<KernelTable> table)
      : table(std::move(table)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    for (const auto& [entry, count] : counts) {
      KernelTable::Release(entry, count);
    }
  }

  // Requires: count > 0.
  void Add(const KernelEntry* entry, int64_t count) {
    index.Reserve(1);
    int64_t& held = counts[entry];
    if (held == 0) index.Insert(entry);
    held += count;
    KernelTable::Retain(entry, count);
  }

  // Requires: the scope holds that many.
  void Drop(std::string_view name, int64_t count) {
    if (count == 0) return;
    const KernelEntry* entry = index.Find(name);
    int64_t& held = counts[entry];
    held -= count;
    if (held == 0) {
      index.Erase(entry);
      counts.erase(entry);
    }
    KernelTable::Release(entry, count);
  }

  registry_internal::KernelIndex index;
  // A tree, since a hash table would have to allocate to shrink.
  std::map<const KernelEntry*, int64_t> counts;
  std::shared_ptr<KernelTable> table;
};

KernelScope::KernelScope(const KernelRegistry& registry)
    : state_(std::make_unique<State>(registry.table_)) {}
KernelScope::KernelScope(KernelScope&& other) noexcept = default;
KernelScope& KernelScope::operator=(KernelScope&& other) noexcept = default;
KernelScope::~KernelScope() = default;

absl::Status KernelScope::Take(std::string_view name, int64_t count) {
  const KernelRef kernel(
      state_->table->Acquire(name, KernelTable::Tally::kHitOrMiss));
  if (!kernel) {
    return absl::NotFoundError(
        absl::StrCat(QuoteKernel(name), " is not in the registry"));
  }
  return Take(kernel, count);
}

absl::Status KernelScope::Take(const KernelRef& kernel, int64_t count) {
  if (!kernel) {
    return absl::InvalidArgumentError("the kernel reference is empty");
  }
  const KernelEntry* entry = KernelEntry::Of(kernel.get());
  if (entry->table != state_->table) {
    return absl::InvalidArgumentError(
        absl::StrCat(QuoteKernel(entry->name), " belongs to another registry"));
  }
  STRAKE_RETURN_IF_ERROR(CheckCount(entry->name, count));
  if (const int64_t held = Count(entry->name); count > kMaxCount - held) {
    return absl::OutOfRangeError(absl::StrCat(
        QuoteKernel(entry->name), ": cannot take ", count,
        ", because the scope holds ", held, " and its limit is ", kMaxCount));
  }
  if (count > 0) state_->Add(entry, count);
  return absl::OkStatus();
}

absl::Status KernelScope::Release(std::string_view name, int64_t count) {
  STRAKE_RETURN_IF_ERROR(CheckRelease(name, count, Count(name)));
  state_->Drop(name, count);
  return absl::OkStatus();
}

absl::Status KernelScope::ReleaseAll(
    const std::map<std::string, int64_t>& counts) {
  for (const auto& [name, count] : counts) {
    STRAKE_RETURN_IF_ERROR(CheckRelease(name, count, Count(name)));
  }
  for (const auto& [name, count] : counts) state_->Drop(name, count);
  return absl::OkStatus();
}

// The hot path, so the table's probe, the hash and the comparison are inlined.
[[gnu::flatten]] const RegisteredKernel* KernelScope::Find(
    std::string_view name) const {
  return state_->index.Find(name);
}

int64_t KernelScope::Count(std::string_view name) const {
  const auto held = state_->counts.find(state_->index.Find(name));
  return held == state_->counts.end() ? 0 : held->second;
}

std::vector<KernelInfo> KernelScope::List() const {
  std::vector<KernelInfo> kernels;
  kernels.reserve(state_->counts.size());
  for (const auto& [entry, count] : state_->counts) {
    kernels.push_back(entry->Describe(count));
  }
  return registry_internal::SortedByName(std::move(kernels));
}

}  // namespace strake
