#include "strake/runtime/internal/kernel_index.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/internal/kernel_name.h"

namespace strake::registry_internal {

void KernelIndex::Insert(const KernelEntry* entry) {
  if (2 * (size_ + 1) > slots_.size()) Resize(2 * slots_.size());
  Place(entry);
  ++size_;
}

void KernelIndex::Erase(const KernelEntry* entry) {
  size_t gap = Home(HashName(entry->name));
  while (EntryOf(slots_[gap]) != entry) gap = Next(gap);

  // Each later entry whose probe leads over the gap moves back into it.
  for (size_t later = Next(gap); slots_[later] != kEmpty; later = Next(later)) {
    const size_t home = Home(HashName(EntryOf(slots_[later])->name));
    if (((later - home) & mask_) >= ((later - gap) & mask_)) {
      slots_[gap] = slots_[later];
      gap = later;
    }
  }
  slots_[gap] = kEmpty;
  --size_;
  if (slots_.size() > kMinSlots && 16 * size_ < slots_.size()) {
    Resize(slots_.size() / 2);
  }
}

std::vector<const KernelEntry*> KernelIndex::Entries() const {
  std::vector<const KernelEntry*> entries;
  entries.reserve(size_);
  for (const Slot slot : slots_) {
    if (slot != kEmpty) entries.push_back(EntryOf(slot));
  }
  return entries;
}

void KernelIndex::Place(const KernelEntry* entry) {
  const size_t hash = HashName(entry->name);
  size_t position = Home(hash);
  while (slots_[position] != kEmpty) position = Next(position);
  slots_[position] = reinterpret_cast<Slot>(entry) + Tag(hash);
}

void KernelIndex::Resize(size_t slot_count) {
  const std::vector<Slot> old =
      std::exchange(slots_, std::vector<Slot>(slot_count));
  mask_ = slot_count - 1;
  for (const Slot slot : old) {
    if (slot != kEmpty) Place(EntryOf(slot));
  }
}

}  // namespace strake::registry_internal
