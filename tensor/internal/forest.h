// Ordered trees whose nodes share one array, so that room can be reserved ahead
// and a steady state allocates nothing. They are treaps, with a hash of a
// node's index as its priority: each step takes an expected O(log n).

#ifndef STRAKE_TENSOR_INTERNAL_FOREST_H_
#define STRAKE_TENSOR_INTERNAL_FOREST_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace strake::memory_internal {

// A tree is named by its root.
using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;

// A Value has key(), which must not change while it is in a tree, and
// Summarize(left, right), which gets its children, or null, whenever the
// subtree below it has changed.
template <typename Value, size_t kInlineNodes>
class Forest {
 public:
  // The links of a node that is in no tree are the caller's to use.
  struct Node : Value {
    NodeId left = kNoNode;
    NodeId right = kNoNode;
  };

  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }

  // Makes room for `count` calls of New(). Nothing else allocates.
  void Reserve(int32_t count) {
    while (spare_count_ < count) AddSpare();
  }

  // A node that is in no tree, with any value. Requires: there is room.
  NodeId New() {
    --spare_count_;
    return std::exchange(first_spare_, nodes_[first_spare_].left);
  }

  // Requires: it is in no tree.
  void Delete(NodeId id) {
    ++spare_count_;
    nodes_[id].left = std::exchange(first_spare_, id);
  }

  void Insert(NodeId& root, NodeId id) {
    Node& node = nodes_[id];
    if (root == kNoNode) {
      node.left = node.right = kNoNode;
      root = id;
    } else {
      const bool goes_left = Precedes(id, root);
      NodeId& child = goes_left ? nodes_[root].left : nodes_[root].right;
      Insert(child, id);
      if (child == id && Priority(id) > Priority(root)) {
        child = std::exchange(goes_left ? node.right : node.left, root);
        Summarize(std::exchange(root, id));
      }
    }
    Summarize(root);
  }

  // Requires: it is in that tree.
  void Erase(NodeId& root, NodeId id) {
    Node& node = nodes_[root];
    if (root == id) {
      root = Join(node.left, node.right);
      return;
    }
    Erase(Precedes(id, root) ? node.left : node.right, id);
    Summarize(root);
  }

 private:
  static uint32_t Priority(NodeId id) {
    uint64_t mixed = static_cast<uint64_t>(id) * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93;
    return static_cast<uint32_t>(mixed >> 32);
  }

  bool Precedes(NodeId a, NodeId b) const {
    return std::pair(nodes_[a].key(), a) < std::pair(nodes_[b].key(), b);
  }

  // Requires: all of `low` precedes all of `high`.
  NodeId Join(NodeId low, NodeId high) {
    if (low == kNoNode) return high;
    if (high == kNoNode) return low;
    const NodeId root = Priority(low) > Priority(high) ? low : high;
    if (root == low) {
      nodes_[low].right = Join(nodes_[low].right, high);
    } else {
      nodes_[high].left = Join(low, nodes_[high].left);
    }
    Summarize(root);
    return root;
  }

  void Summarize(NodeId id) {
    Node& node = nodes_[id];
    node.Summarize(node.left == kNoNode ? nullptr : &nodes_[node.left],
                   node.right == kNoNode ? nullptr : &nodes_[node.right]);
  }

  [[gnu::noinline]] void AddSpare() {
    nodes_.emplace_back();
    Delete(static_cast<NodeId>(nodes_.size() - 1));
  }

  NodeId first_spare_ = kNoNode;
  int32_t spare_count_ = 0;
  absl::InlinedVector<Node, kInlineNodes> nodes_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_FOREST_H_
