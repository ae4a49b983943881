// How a registered kernel lies in memory.

#ifndef STRAKE_RUNTIME_INTERNAL_KERNEL_ENTRY_H_
#define STRAKE_RUNTIME_INTERNAL_KERNEL_ENTRY_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "strake/runtime/registered_kernel.h"

namespace strake::registry_internal {

inline constexpr size_t kCacheLineBytes = 64;

class KernelTable;

// The first cache line of an entry, which no lookup reads.
struct KernelOwnership {
  mutable std::atomic<int64_t> revivals = 0;
  std::shared_ptr<KernelTable> table;
  std::variant<std::vector<std::byte>, std::shared_ptr<const void>>
      binary_owner;
  std::byte padding[8] = {};
};

// One allocation: the ownership, the public view, the count and then the name's
// bytes. So a lookup gets from a table's slot to all that it needs in one step.
// See kernel_table.h for the rules of counting.
class KernelEntry : public KernelOwnership, public RegisteredKernel {
 public:
  // Leaves `kernel` as it is if the allocation fails.
  static const KernelEntry* Create(std::shared_ptr<KernelTable> table,
                                   std::string_view name,
                                   LoadedKernel&& kernel) {
    char* memory = static_cast<char*>(
        ::operator new(sizeof(KernelEntry) + name.size(), kAlignment));
    std::copy(name.begin(), name.end(), memory + sizeof(KernelEntry));
    auto* entry = new (memory) KernelEntry();
    entry->table = std::move(table);
    entry->name = {memory + sizeof(KernelEntry), name.size()};
    entry->handle = kernel.handle;
    if (kernel.shared_binary.owner.use_count() > 0) {
      entry->binary = kernel.shared_binary.bytes;
      entry->binary_owner = std::move(kernel.shared_binary.owner);
    } else {
      entry->binary = kernel.binary;
      entry->binary_owner = std::move(kernel.binary);
    }
    return entry;
  }

  static void Destroy(const KernelEntry* entry) {
    entry->~KernelEntry();
    ::operator delete(const_cast<KernelEntry*>(entry), kAlignment);
  }

  static const KernelEntry* Of(const RegisteredKernel* kernel) {
    return static_cast<const KernelEntry*>(kernel);
  }

  // The same as `name`, without waiting for its pointer to load.
  std::string_view inline_name() const {
    return {reinterpret_cast<const char*>(this + 1), name.size()};
  }

  KernelInfo Describe(int64_t reference_count) const {
    return {.name = std::string(name),
            .reference_count = reference_count,
            .binary_bytes = static_cast<int64_t>(binary.size())};
  }

  mutable std::atomic<int64_t> references = 1;

 private:
  static constexpr std::align_val_t kAlignment{kCacheLineBytes};

  KernelEntry() = default;
  ~KernelEntry() = default;
};

// `kernel "NAME"`, for messages.
inline std::string QuoteKernel(std::string_view name) {
  return absl::StrCat("kernel \"", absl::Utf8SafeCHexEscape(name), "\"");
}

inline std::vector<KernelInfo> SortedByName(std::vector<KernelInfo> kernels) {
  std::sort(
      kernels.begin(), kernels.end(),
      [](const KernelInfo& a, const KernelInfo& b) { return a.name < b.name; });
  return kernels;
}

}  // namespace strake::registry_internal

#endif  // STRAKE_RUNTIME_INTERNAL_KERNEL_ENTRY_H_
