// The index in an id leads to a layout, and to a digest: one cache line from
// which most layouts can be recognised. Both lie in chunks that never move. An
// open-addressed table leads from a fingerprint to the index.
//
// Invariants that let readers go without a lock:
//  1. Writers hold the mutex. Each layout, digest and slot is written once.
//  2. A layout is counted in the size once it is whole, and only then gets a
//     slot. So an id resolves on any thread that has it.
//  3. A larger table is built on the side, a little at each insertion, and is
//     published when it has caught up. So no insertion takes long.
//  4. Old tables stay until the manager goes. Together they are a third of the
//     newest.
//  5. Indices start at 1, so no id is 0, and 0 marks an empty slot.

#include "strake/tensor/layout_manager.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/tensor/internal/layout_digest.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

constexpr uint64_t kFirstSlots = 128;
constexpr uint64_t kGrowth = 4;

// In a table that is at most an eighth full, a probe seldom takes a second
// step, and so its branches predict well. One that has outgrown the caches
// waits for memory anyway, and may be half full.
constexpr uint64_t kMostSparseSlots = uint64_t{1} << 17;
constexpr uint64_t CapacityOf(uint64_t slots) {
  return slots / (slots <= kMostSparseSlots ? 8 : 2);
}

// What one insertion does for the next table: one or the other.
constexpr uint64_t kSlotsClearedPerStep = 4096;
constexpr uint64_t kLayoutsCopiedPerStep = 64;

// Room for values whose pages nothing touches until they are constructed.
template <typename T>
class Uninitialized {
 public:
  explicit Uninitialized(size_t count)
      : values_(std::allocator<T>().allocate(count), Free{count}) {}
  T* data() const { return values_.get(); }

 private:
  struct Free {
    void operator()(T* values) const {
      std::allocator<T>().deallocate(values, count);
    }
    size_t count;
  };

  std::unique_ptr<T, Free> values_;
};

}  // namespace

struct LayoutManager::Table {
  // Requires: `slot_count` is a power of two.
  explicit Table(uint64_t slot_count)
      : slots(slot_count), mask(slot_count - 1) {}

  uint32_t IndexAt(uint64_t position) const {
    return slots.data()[position & mask].load(std::memory_order_acquire);
  }

  void Add(uint64_t id) {
    uint64_t position = CheckBits(id);
    while (IndexAt(position) != 0) ++position;
    slots.data()[position & mask].store(id & kMaxLayouts,
                                        std::memory_order_release);
  }

  Uninitialized<std::atomic<uint32_t>> slots;
  uint64_t mask;

  // While it is built.
  uint64_t cleared_slots = 0;
  uint64_t copied_layouts = 0;
};

struct LayoutManager::Storage {
  struct Chunk {
    Uninitialized<Layout> layouts{kChunkLayouts};
    Uninitialized<LayoutDigest> digests{kChunkLayouts};
  };

  explicit Storage(uint64_t max_layouts)
      : max_layouts(max_layouts),
        layouts(max_layouts / kChunkLayouts + 1),
        digests(max_layouts / kChunkLayouts + 1) {}

  const uint64_t max_layouts;
  Uninitialized<Layout*> layouts;  // Of each chunk.
  Uninitialized<LayoutDigest*> digests;

  std::mutex mutex;
  std::vector<Chunk> chunks;
  std::vector<std::unique_ptr<Table>> tables;  // The largest is last.
};

LayoutManager::LayoutManager(const LayoutManagerOptions& options)
    : storage_(std::make_unique<Storage>(
          std::clamp<int64_t>(options.max_layouts, 0, kMaxLayouts))),
      layouts_(storage_->layouts.data()),
      digests_(storage_->digests.data()) {
  storage_->tables.push_back(std::make_unique<Table>(kFirstSlots));
  while (table_.load() == nullptr) BuildNextTable();
}

LayoutManager::~LayoutManager() {
  for (uint64_t index = 1; index <= size_; ++index) {
    std::destroy_at(&At(layouts_, index));
  }
}

// The hot path takes only a strided layout at the first probe, and so needs few
// registers.
[[gnu::flatten]] absl::StatusOr<LayoutId> LayoutManager::Intern(
    const Layout& layout) {
  const uint32_t index = table_.load(std::memory_order_acquire)
                             ->IndexAt(CheckBits(layout.fingerprint()));
  if (index != 0 && layout.is_strided()) {
    const LayoutDigest& digest = At(digests_, index);
    if (digest.Holds(layout)) return LayoutId::FromInteger(digest.id());
  }
  return FindOrInsert(layout);
}

[[gnu::flatten]] std::optional<LayoutId> LayoutManager::Find(
    const Layout& layout) const {
  const Table& table = *table_.load(std::memory_order_acquire);
  const uint64_t check = CheckBits(layout.fingerprint());
  for (uint64_t position = check;; ++position) {
    const uint32_t index = table.IndexAt(position);
    if (index == 0) return std::nullopt;
    const LayoutDigest& digest = At(digests_, index);
    if (CheckBits(digest.id()) == check &&
        (digest.Holds(layout) || At(layouts_, index) == layout)) {
      return LayoutId::FromInteger(digest.id());
    }
  }
}

int64_t LayoutManager::size() const { return static_cast<int64_t>(size_); }

[[gnu::noinline]] absl::StatusOr<LayoutId> LayoutManager::FindOrInsert(
    const Layout& layout) {
  if (const std::optional<LayoutId> id = Find(layout)) return *id;
  Storage& storage = *storage_;
  const std::lock_guard lock(storage.mutex);
  // Another thread may have added it meanwhile.
  if (const std::optional<LayoutId> id = Find(layout)) return *id;
  if (size_ == storage.max_layouts) {
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot intern ", layout.ToString(),
                     ": the layout manager is full, with max_layouts = ",
                     storage.max_layouts));
  }

  // Whatever may fail comes first.
  const uint64_t index = size_ + 1;
  if (const uint64_t slots = storage.tables.back()->mask + 1;
      index > CapacityOf(slots)) {
    storage.tables.push_back(std::make_unique<Table>(kGrowth * slots));
  }
  if (const size_t count = storage.chunks.size();
      index > count * kChunkLayouts) {
    const Storage::Chunk& chunk = storage.chunks.emplace_back();
    layouts_[count] = chunk.layouts.data();
    digests_[count] = chunk.digests.data();
  }
  std::construct_at(&At(layouts_, index), layout);

  const uint64_t id = IdOf(layout, index);
  std::construct_at(&At(digests_, index), id, layout);
  size_.store(index, std::memory_order_release);
  table_.load()->Add(id);
  if (table_.load() != storage.tables.back().get()) BuildNextTable();
  return LayoutId::FromInteger(id);
}

void LayoutManager::BuildNextTable() {
  Table& next = *storage_->tables.back();
  if (next.cleared_slots <= next.mask) {
    const uint64_t count = std::min(kSlotsClearedPerStep, next.mask + 1);
    std::uninitialized_value_construct_n(next.slots.data() + next.cleared_slots,
                                         count);
    next.cleared_slots += count;
    return;
  }
  const uint64_t end =
      std::min(size_.load(), next.copied_layouts + kLayoutsCopiedPerStep);
  while (next.copied_layouts < end) {
    next.Add(At(digests_, ++next.copied_layouts).id());
  }
  if (end == size_) table_.store(&next, std::memory_order_release);
}

}  // namespace strake
