// The accesses to one allocation that have begun and not ended, and the rules
// for which of them conflict. Not thread-safe.
//
// A new access only joins a list. The first check that needs to moves the list
// into interval trees, one for each side's reads and one for its writes. So a
// lone access never touches a tree, and n disjoint ones take O(n log n).

#ifndef STRAKE_TENSOR_INTERNAL_LIVE_ACCESSES_H_
#define STRAKE_TENSOR_INTERNAL_LIVE_ACCESSES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/forest.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {

enum class Side : uint8_t { kHost, kDevice };

// Offsets count from the start of the allocation.
struct AccessRecord {
  Side side = Side::kHost;
  bool writes = false;
  ByteRange extent;  // Of the buffer that the access goes through.
  ByteRange range;
  QueuePosition position;  // Of a device access.
};

class LiveAccesses {
 public:
  bool empty() const { return live_count_ == 0; }
  int32_t write_count() const { return write_count_; }

  // False only where Check() is sure to pass. It spares the common cases a
  // search: many readers of a constant, and a deep queue working on its own
  // buffers.
  bool MayConflict(const AccessRecord& access) const {
    if (empty() || (!access.writes && write_count_ == 0)) return false;
    return !(all_on_one_queue_ && IsOnFirstQueue(access));
  }

  // FailedPrecondition, naming both, if `access` conflicts with a live one.
  absl::Status Check(const AccessRecord& access, const Stripes& stripes,
                     std::span<const QueuePosition> after, DeviceClaim claim);

  bool HostIsWriting(ByteRange range);

  // Returns a ticket for the other two. Only this allocates.
  [[gnu::always_inline]] int32_t Add(const AccessRecord& access,
                                     const Stripes& stripes) {
    entries_.Reserve(1);
    if (empty()) {
      first_queue_ = access.position.queue;
      all_on_one_queue_ = true;
    }
    all_on_one_queue_ = all_on_one_queue_ && IsOnFirstQueue(access);
    ++live_count_;
    write_count_ += access.writes ? 1 : 0;

    const NodeId id = entries_.New();
    auto& entry = entries_[id];
    entry.access = access;
    entry.stripes = stripes;
    entry.in_tree = false;
    entry.left = kNoNode;
    entry.right = std::exchange(listed_, id);
    if (entry.right != kNoNode) entries_[entry.right].left = id;
    return id;
  }

  const AccessRecord& Get(int32_t ticket) const {
    return entries_[ticket].access;
  }

  void Remove(int32_t ticket) {
    const auto& entry = entries_[ticket];
    --live_count_;
    write_count_ -= entry.access.writes ? 1 : 0;
    if (entry.in_tree) {
      EraseFromTree(ticket);
    } else {
      (entry.left == kNoNode ? listed_ : entries_[entry.left].right) =
          entry.right;
      if (entry.right != kNoNode) entries_[entry.right].left = entry.left;
    }
    entries_.Delete(ticket);
  }

 private:
  struct Entry {
    int64_t key() const { return access.range.offset; }
    void Summarize(const Entry* left, const Entry* right);

    AccessRecord access;
    Stripes stripes;
    bool in_tree = false;

    // Each covers those of the whole subtree.
    ByteRange ranges;
    ByteRange extents;
  };

  bool IsOnFirstQueue(const AccessRecord& access) const {
    return access.side == Side::kDevice &&
           access.position.queue == first_queue_;
  }
  NodeId& Tree(Side side, bool writes) {
    return trees_[2 * static_cast<size_t>(side) + (writes ? 1 : 0)];
  }
  void MoveListToTrees();
  void EraseFromTree(NodeId id);

  // The first entry that `matches`, or null. It skips each subtree whose
  // `cover` does not overlap `window`.
  template <typename Predicate>
  const Entry* Search(NodeId tree, ByteRange Entry::* cover, ByteRange window,
                      const Predicate& matches) const;

  int32_t live_count_ = 0;
  int32_t write_count_ = 0;

  // Both are since the last time that nothing was live.
  bool all_on_one_queue_ = false;
  uint64_t first_queue_ = 0;

  NodeId listed_ = kNoNode;
  std::array<NodeId, 4> trees_ = {kNoNode, kNoNode, kNoNode, kNoNode};
  Forest<Entry, 3> entries_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_LIVE_ACCESSES_H_
