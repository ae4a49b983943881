// A run of a model's nodes, with its constants' values. A device is shown one,
// and claims the parts that it would run as single kernels:
//
//   for (int conv = 0; conv < std::ssize(run.nodes()); ++conv) {
//     if (run.nodes()[conv].op.name() != "Conv") continue;
//     const int relu = run.Follower(conv, "Relu");
//     if (relu != Subgraph::kNone) claims.push_back({{conv, relu}});
//   }
//
// A claimed part then comes back as an operator named kSubgraphOp, to have its
// layouts chosen and to be compiled, loaded and launched like any other.
// partition.h has the runtime's side.

#ifndef STRAKE_BACKENDS_SUBGRAPH_H_
#define STRAKE_BACKENDS_SUBGRAPH_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/tensor/layout.h"

namespace strake {

inline constexpr std::string_view kSubgraphOp = "Subgraph";

struct SubgraphClaim {
  std::vector<int> nodes;  // In any order.

  // Whether the kernel gets its constants' values when it is compiled and
  // loaded, and keeps what it needs of them. If not, they are inputs of each
  // launch, and kernels that differ only in those values are one.
  bool bakes_constants = false;
};

// Immutable, so threads may share it. It only borrows the constants' bytes: a
// device may read them during the call that shows them.
class Subgraph {
 public:
  static constexpr int kNone = -1;

  struct Value {
    Layout layout;  // Row-major.

    // The elements, if they are the same at every run. A node's result may have
    // them too, as dequantised weights do.
    std::optional<std::span<const std::byte>> constant;

    // A node makes it, and something outside needs it.
    bool is_output = false;
  };

  // Operands index values(), and are ONNX's: a Reshape has its shape as an
  // input. An optional one that is left out is kNone.
  struct Node {
    Op op;
    std::vector<int> inputs;
    std::vector<int> outputs;
  };

  // Returns InvalidArgument unless each value is made at most once and before
  // it is read, and is as Value says. Shape rules are not checked.
  static absl::StatusOr<Subgraph> Create(std::vector<Value> values,
                                         std::vector<Node> nodes);

  const std::vector<Value>& values() const { return values_; }
  const std::vector<Node>& nodes() const { return nodes_; }

  // The node that makes a value, or kNone; and those that read it, in order and
  // once for each time. Requires: `value` is an index into values().
  int Maker(int value) const { return makers_[value]; }
  const std::vector<int>& Readers(int value) const { return readers_[value]; }

  // Input `index` of a node, or null if it is left out.
  const Value* Input(int node, size_t index) const;

  // The only reader of the only result of `node`, if it is an `op_name` and
  // nothing outside needs that result. Otherwise, or after kNone, it is kNone.
  // Claims of such chains are never refused for a cycle.
  int Follower(int node, std::string_view op_name) const;

  // InvalidArgument for a claim of no node, of one twice, or of one that is not
  // here.
  absl::StatusOr<std::vector<int>> SortedNodes(
      const SubgraphClaim& claim) const;

  // Covers everything, the constants' values included, and so reads them all.
  // The same in every process.
  uint64_t fingerprint() const;

 private:
  Subgraph() = default;

  std::vector<Value> values_;
  std::vector<Node> nodes_;
  std::vector<int> makers_;
  std::vector<std::vector<int>> readers_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_SUBGRAPH_H_
