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

class LayoutDigest;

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
  // A manager forgets nothing, so this bounds its memory, which comes to about
  // 380 bytes for each layout. A value above LayoutManager::kMaxLayouts means
  // that, and a negative one means 0.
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
    const uint64_t index = id.ToInteger() & kMaxLayouts;
    if (index - 1 >= size_.load(std::memory_order_acquire)) return nullptr;
    const Layout& layout = At(layouts_, index);
    return IdOf(layout, index) == id.ToInteger() ? &layout : nullptr;
  }

  // How many layouts have been interned.
  int64_t size() const;

 private:
  struct Table;
  struct Storage;

  static constexpr int kIndexBits = 24;
  static constexpr uint64_t kChunkLayouts = 256;

  // Of an id or a fingerprint.
  static constexpr uint64_t CheckBits(uint64_t value) {
    return value << 4 >> (4 + kIndexBits);
  }
  static uint64_t IdOf(const Layout& layout, uint64_t index) {
    return CheckBits(layout.fingerprint()) << kIndexBits | index;
  }
  template <typename T>
  static T& At(T* const* chunks, uint64_t index) {
    return chunks[(index - 1) / kChunkLayouts][(index - 1) % kChunkLayouts];
  }

  absl::StatusOr<LayoutId> FindOrInsert(const Layout& layout);
  void BuildNextTable();

  const std::unique_ptr<Storage> storage_;
  // These two repeat what is in `storage_`, to save readers a load.
  Layout** const layouts_;
  LayoutDigest** const digests_;
  std::atomic<uint64_t> size_ = 0;
  std::atomic<Table*> table_ = nullptr;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_LAYOUT_MANAGER_H_
