// Two arrays of slots lead to the layouts: one by the index in an id, and an
// open-addressed one by fingerprint.
//
// Invariants that let readers go without a lock:
//  1. Writers hold the mutex. A layout never moves, and a slot is written once.
//  2. To grow, a writer fills larger arrays, publishes them, and then publishes
//     the index mask. A reader loads the mask first, so it stays in bounds.
//  3. Old arrays stay until the manager goes. Together they are smaller than
//     the newest.
//  4. A layout can be resolved before it can be found, so an id resolves on
//     any thread that has it.
//  5. Index 0 is never used, so no id is 0, and the slot that 0 leads to stays
//     empty.

#include "strake/tensor/layout_manager.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

constexpr int kIndexBits = 24;
constexpr uint64_t kIndexMask = (uint64_t{1} << kIndexBits) - 1;
static_assert(LayoutManager::kMaxLayouts == kIndexMask);

constexpr uint64_t kFirstCapacity = 16;

// With the array by fingerprint at most a quarter full, a probe seldom takes a
// second step, and so its branches predict well.
constexpr uint64_t kProbeSlotsPerLayout = 4;

// Of an id or a fingerprint.
constexpr uint64_t CheckBits(uint64_t value) { return value >> kIndexBits; }

}  // namespace

struct LayoutManager::Arrays {
  // Requires: `capacity` is a power of two.
  explicit Arrays(uint64_t capacity)
      : by_index(capacity),
        by_fingerprint(capacity * kProbeSlotsPerLayout),
        probe_mask(by_fingerprint.size() - 1) {}

  // The id's integer, or 0.
  uint64_t Find(const Layout& layout) const {
    const uint64_t check = CheckBits(layout.fingerprint());
    for (uint64_t position = check;; ++position) {
      const Slot& slot = by_fingerprint[position & probe_mask];
      const uint64_t id = slot.id.load(std::memory_order_acquire);
      if (id == 0) return 0;
      if (CheckBits(id) == check && *slot.layout == layout) return id;
    }
  }

  void Add(uint64_t id, const Layout* layout) {
    uint64_t position = CheckBits(id);
    while (by_fingerprint[position & probe_mask].id != 0) ++position;
    for (Slot* slot :
         {&by_index[id & kIndexMask], &by_fingerprint[position & probe_mask]}) {
      slot->layout = layout;
      slot->id.store(id, std::memory_order_release);
    }
  }

  std::vector<Slot> by_index;
  std::vector<Slot> by_fingerprint;
  uint64_t probe_mask;
};

struct LayoutManager::Storage {
  int64_t max_layouts = 0;
  std::atomic<int64_t> size = 0;

  std::mutex mutex;
  std::deque<Layout> layouts;
  std::vector<std::unique_ptr<Arrays>> arrays;  // The newest is last.
};

LayoutManager::LayoutManager(const LayoutManagerOptions& options)
    : storage_(std::make_unique<Storage>()) {
  storage_->max_layouts =
      std::clamp<int64_t>(options.max_layouts, 0, kMaxLayouts);
  Grow(kFirstCapacity);
}

LayoutManager::~LayoutManager() = default;

absl::StatusOr<LayoutId> LayoutManager::Intern(const Layout& layout) {
  const uint64_t id = arrays_.load(std::memory_order_acquire)->Find(layout);
  if (id == 0) return Insert(layout);
  return LayoutId::FromInteger(id);
}

std::optional<LayoutId> LayoutManager::Find(const Layout& layout) const {
  const uint64_t id = arrays_.load(std::memory_order_acquire)->Find(layout);
  if (id == 0) return std::nullopt;
  return LayoutId::FromInteger(id);
}

int64_t LayoutManager::size() const { return storage_->size; }

absl::StatusOr<LayoutId> LayoutManager::Insert(const Layout& layout) {
  const std::lock_guard lock(storage_->mutex);
  if (const std::optional<LayoutId> id = Find(layout)) return *id;
  if (size() == storage_->max_layouts) {
    return absl::ResourceExhaustedError(
        absl::StrCat("cannot intern ", layout.ToString(),
                     ": the layout manager is full, with max_layouts = ",
                     storage_->max_layouts));
  }
  const uint64_t index = size() + 1;
  if (index > index_mask_) Grow(2 * index);
  const Layout& kept = storage_->layouts.emplace_back(layout);
  ++storage_->size;
  const uint64_t id = (layout.fingerprint() & ~kIndexMask) | index;
  arrays_.load()->Add(id, &kept);
  return LayoutId::FromInteger(id);
}

void LayoutManager::Grow(uint64_t capacity) {
  Arrays& larger =
      *storage_->arrays.emplace_back(std::make_unique<Arrays>(capacity));
  for (int64_t index = 1; index <= size(); ++index) {
    const Slot& slot = by_index_.load()[index];
    larger.Add(slot.id, slot.layout);
  }
  arrays_ = &larger;
  by_index_ = larger.by_index.data();
  index_mask_ = capacity - 1;
}

}  // namespace strake
