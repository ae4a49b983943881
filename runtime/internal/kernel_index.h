// A set of kernel entries, found by name.
//
// A lookup in a large set is a chain of cache misses, and the processor can
// overlap it with the next only if it is short in instructions and its branches
// predict. So this is one open-addressed array, at most half full. A slot is an
// entry's address, with six bits of the name's hash in the low bits that its
// alignment leaves free.

#ifndef STRAKE_RUNTIME_INTERNAL_KERNEL_INDEX_H_
#define STRAKE_RUNTIME_INTERNAL_KERNEL_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/internal/kernel_name.h"

namespace strake::registry_internal {

// Owns no entry. As thread-safe as a standard container. Shrinks as it empties.
class KernelIndex {
 public:
  // Null if there is none.
  const KernelEntry* Find(std::string_view name) const {
    const size_t hash = HashName(name);
    for (size_t position = Home(hash);; position = Next(position)) {
      const Slot slot = slots_[position];
      if (slot == kEmpty) return nullptr;
      if (Tag(slot) == Tag(hash) &&
          SameName(name, EntryOf(slot)->inline_name())) {
        return EntryOf(slot);
      }
    }
  }

  // Makes room for that many calls of Insert(). Erase() may take it away again.
  void Reserve(size_t count);

  // Requires: no entry has its name.
  void Insert(const KernelEntry* entry);

  // Never allocates. Requires: it is in the set.
  void Erase(const KernelEntry* entry);

  // In no order.
  std::vector<const KernelEntry*> Entries() const;

 private:
  using Slot = uintptr_t;

  static constexpr Slot kEmpty = 0;
  static constexpr size_t kTagCount = kCacheLineBytes;
  static constexpr size_t kMinSlots = 16;

  static size_t Tag(size_t hash_or_slot) { return hash_or_slot % kTagCount; }
  static const KernelEntry* EntryOf(Slot slot) {
    return reinterpret_cast<const KernelEntry*>(slot - Tag(slot));
  }
  size_t Home(size_t hash) const { return (hash / kTagCount) & mask_; }
  size_t Next(size_t position) const { return (position + 1) & mask_; }

  void Place(const KernelEntry* entry);
  // Returns the old slots, emptied. Requires: the new ones are empty.
  std::vector<Slot> MoveTo(std::vector<Slot> slots);

  // A power of two of them. None is empty between an entry's home and its slot.
  std::vector<Slot> slots_ = std::vector<Slot>(kMinSlots);
  size_t mask_ = kMinSlots - 1;
  size_t size_ = 0;

  // The arrays that were outgrown, smallest first, to shrink back into.
  std::vector<std::vector<Slot>> outgrown_;
};

}  // namespace strake::registry_internal

#endif  // STRAKE_RUNTIME_INTERNAL_KERNEL_INDEX_H_
