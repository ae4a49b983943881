// Turns layouts into small ids and back, so that comparing, hashing or passing
// a layout costs what an integer does.
//
//   LayoutManager manager;
//   absl::StatusOr<LayoutId> id = manager.Intern(layout);
//   if (!id.ok()) return id.status();
//   if (*id != wanted_id) Reorder(*manager.Resolve(*id), ...);
//
// Ids belong to one manager. To store a layout or send it to another process,
// use the layout itself or its fingerprint.

#ifndef STRAKE_TENSOR_LAYOUT_MANAGER_H_
#define STRAKE_TENSOR_LAYOUT_MANAGER_H_

#include <atomic>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/tensor/layout.h"

namespace strake {

// Two ids from one manager are equal exactly when their layouts are. The top
// four bits of an id's integer are zero, so a caller may shift in a tag of its
// own, as oneDNN's graph API does.
class LayoutId {
 public:
  // Names no layout in any manager. Its integer is 0.
  constexpr LayoutId() = default;

  // Any integer is safe: one that no manager gave out resolves to nothing.
  static constexpr LayoutId FromInteger(uint64_t value) {
    LayoutId id;
    id.value_ = value;
    return id;
  }
  constexpr uint64_t ToInteger() const { return value_; }

  friend constexpr std::strong_ordering operator<=>(LayoutId,
                                                    LayoutId) = default;

  template <typename H>
  friend H AbslHashValue(H state, LayoutId id) {
    return H::combine(std::move(state), id.value_);
  }

 private:
  uint64_t value_ = 0;
};

struct LayoutManagerOptions {
  // A manager forgets nothing, so this bounds its memory. A value above
  // LayoutManager::kMaxLayouts means that, and a negative one means 0.
  int64_t max_layouts = int64_t{1} << 20;
};

// Thread-safe. Only interning a layout for the first time locks or allocates.
class LayoutManager {
 public:
  // An id is a 24-bit index below 36 bits of the layout's fingerprint.
  static constexpr int64_t kMaxLayouts = (int64_t{1} << 24) - 1;

  explicit LayoutManager(const LayoutManagerOptions& options = {});
  LayoutManager(const LayoutManager&) = delete;
  LayoutManager& operator=(const LayoutManager&) = delete;
  ~LayoutManager();

  // The id of `layout`, plain or opaque, which is copied if it is new. Returns
  // ResourceExhausted for a new layout when the manager is full.
  absl::StatusOr<LayoutId> Intern(const Layout& layout);

  // The id of `layout`, if it has been interned.
  std::optional<LayoutId> Find(const Layout& layout) const;

  // The layout as it was first interned, valid as long as the manager. Null for
  // an invented id, and for another manager's id of a different layout (but for
  // a chance of 1 in 2^36).
  const Layout* Resolve(LayoutId id) const {
    // In this order, the array is at least as long as the mask says.
    const uint64_t mask = index_mask_.load(std::memory_order_acquire);
    const Slot& slot =
        by_index_.load(std::memory_order_acquire)[id.ToInteger() & mask];
    if (slot.id.load(std::memory_order_acquire) != id.ToInteger()) {
      return nullptr;
    }
    return slot.layout;
  }

  // How many layouts have been interned.
  int64_t size() const;

 private:
  // Written once: `layout`, then `id`. Empty while `id` is 0.
  struct Slot {
    std::atomic<uint64_t> id = 0;
    const Layout* layout = nullptr;
  };
  struct Arrays;
  struct Storage;

  absl::StatusOr<LayoutId> FindOrInsert(const Layout& layout);
  void Grow(uint64_t capacity);

  // The first two repeat what is in `arrays_`, to save Resolve() a load.
  std::atomic<uint64_t> index_mask_ = 0;
  std::atomic<const Slot*> by_index_ = nullptr;
  std::atomic<Arrays*> arrays_ = nullptr;
  std::unique_ptr<Storage> storage_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_LAYOUT_MANAGER_H_
