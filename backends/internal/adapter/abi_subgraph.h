// Subgraphs to and from the ABI's terms, as abi_values.h has it for operators.

#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_ABI_SUBGRAPH_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_ABI_SUBGRAPH_H_

#include <cstdint>
#include <deque>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/subgraph.h"

namespace strake::adapter {

// The result borrows the constants' bytes.
absl::StatusOr<Subgraph> FromAbi(const StrakeSubgraph& given);

class AbiSubgraph {
 public:
  explicit AbiSubgraph(const Subgraph& graph);
  AbiSubgraph(const AbiSubgraph&) = delete;
  AbiSubgraph& operator=(const AbiSubgraph&) = delete;

  const StrakeSubgraph* get() const { return &graph_; }

 private:
  struct Value {
    StrakeLayout layout;
    StrakeValue value;
  };
  struct Node {
    explicit Node(const Subgraph::Node& given);

    AbiOp op;
    std::vector<int32_t> operands;
    StrakeNode node;
  };

  std::deque<Value> values_;
  std::deque<Node> nodes_;
  std::vector<const StrakeValue*> value_pointers_;
  std::vector<const StrakeNode*> node_pointers_;
  StrakeSubgraph graph_;
};

// Collects what a plugin claims.
struct ClaimReceiver : StrakeClaims {
  ClaimReceiver();

  std::vector<SubgraphClaim> claims;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_ABI_SUBGRAPH_H_
