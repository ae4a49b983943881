#include "strake/runtime/internal/kernel_index.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "strake/runtime/internal/kernel_entry.h"
#include "strake/runtime/internal/kernel_name.h"

namespace strake::registry_internal {

void KernelIndex::Reserve(size_t count) {
  while (2 * (size_ + count) > slots_.size()) {
    outgrown_.reserve(outgrown_.size() + 1);
    outgrown_.push_back(MoveTo(std::vector<Slot>(2 * slots_.size())));
  }
}

void KernelIndex::Insert(const KernelEntry* entry) {
  Reserve(1);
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
  while (!outgrown_.empty() && 16 * size_ < slots_.size()) {
    MoveTo(std::move(outgrown_.back()));
    outgrown_.pop_back();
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

std::vector<KernelIndex::Slot> KernelIndex::MoveTo(std::vector<Slot> slots) {
  slots_.swap(slots);
  mask_ = slots_.size() - 1;
  for (Slot& slot : slots) {
    if (slot != kEmpty) Place(EntryOf(std::exchange(slot, kEmpty)));
  }
  return slots;
}

}  // namespace strake::registry_internal
