// The index in an id leads to a slot with the layout, and to a digest: one
// cache line from which most layouts can be recognised. An open-addressed array
// leads from a fingerprint to the index.
//
// Invariants that let readers go without a lock:
//  1. Writers hold the mutex. A layout never moves, and each element of the
//     arrays is written once.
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
#include "strake/tensor/internal/layout_digest.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

constexpr int kIndexBits = 24;
constexpr uint64_t kIndexMask = (uint64_t{1} << kIndexBits) - 1;
static_assert(LayoutManager::kMaxLayouts == kIndexMask);
constexpr uint64_t kIdMask = (uint64_t{1} << 60) - 1;

constexpr uint64_t kFirstCapacity = 16;

// With the array by fingerprint at most an eighth full, a probe seldom takes a
// second step, and so its branches predict well.
constexpr uint64_t kProbeSlotsPerLayout = 8;

// Of an id or a fingerprint.
constexpr uint64_t CheckBits(uint64_t value) {
  return (value & kIdMask) >> kIndexBits;
}

}  // namespace

struct LayoutManager::Arrays {
  // Requires: `capacity` is a power of two.
  explicit Arrays(uint64_t capacity)
      : by_index(capacity),
        digests(capacity),
        by_fingerprint(capacity * kProbeSlotsPerLayout),
        probe_mask(by_fingerprint.size() - 1) {}

  uint32_t IndexAt(uint64_t position) const {
    return by_fingerprint[position & probe_mask].load(
        std::memory_order_acquire);
  }

  // The id's integer, or 0.
  uint64_t Find(const Layout& layout) const {
    const uint64_t check = CheckBits(layout.fingerprint());
    for (uint64_t position = check;; ++position) {
      const uint32_t index = IndexAt(position);
      if (index == 0) return 0;
      const LayoutDigest& digest = digests[index];
      if (CheckBits(digest.id()) == check &&
          (digest.Holds(layout) || *by_index[index].layout == layout)) {
        return digest.id();
      }
    }
  }

  void Add(uint64_t id, const Layout* layout) {
    const auto index = static_cast<uint32_t>(id & kIndexMask);
    digests[index] = LayoutDigest(id, *layout);
    by_index[index].layout = layout;
    by_index[index].id.store(id, std::memory_order_release);

    uint64_t position = CheckBits(id);
    while (IndexAt(position) != 0) ++position;
    by_fingerprint[position & probe_mask].store(index,
                                                std::memory_order_release);
  }

  std::vector<Slot> by_index;
  std::vector<LayoutDigest> digests;
  std::vector<std::atomic<uint32_t>> by_fingerprint;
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

// The hot path takes only a strided layout at the first probe, and so needs few
// registers. An empty probe leads to digest 0, which holds nothing.
[[gnu::flatten]] absl::StatusOr<LayoutId> LayoutManager::Intern(
    const Layout& layout) {
  const Arrays& arrays = *arrays_.load(std::memory_order_acquire);
  const LayoutDigest& digest =
      arrays.digests[arrays.IndexAt(CheckBits(layout.fingerprint()))];
  if (layout.is_strided() && digest.Holds(layout)) {
    return LayoutId::FromInteger(digest.id());
  }
  return FindOrInsert(layout);
}

[[gnu::flatten]] std::optional<LayoutId> LayoutManager::Find(
    const Layout& layout) const {
  const uint64_t id = arrays_.load(std::memory_order_acquire)->Find(layout);
  if (id == 0) return std::nullopt;
  return LayoutId::FromInteger(id);
}

int64_t LayoutManager::size() const { return storage_->size; }

[[gnu::noinline]] absl::StatusOr<LayoutId> LayoutManager::FindOrInsert(
    const Layout& layout) {
  if (const std::optional<LayoutId> id = Find(layout)) return *id;
  const std::lock_guard lock(storage_->mutex);
  // Another thread may have added it meanwhile.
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
  const uint64_t id = CheckBits(layout.fingerprint()) << kIndexBits | index;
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
