#include "strake/backends/internal/adapter/abi_subgraph.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/status_macros.h"

namespace strake::adapter {
namespace {

void AddClaim(StrakeClaims* receiver, size_t node_count, const int32_t* nodes,
              uint32_t flags) {
  static_cast<ClaimReceiver*>(receiver)->claims.push_back(
      {{nodes, nodes == nullptr ? nodes : nodes + node_count},
       (flags & STRAKE_CLAIM_BAKES_CONSTANTS) != 0});
}

}  // namespace

absl::StatusOr<Subgraph> FromAbi(const StrakeSubgraph& given) {
  std::vector<Subgraph::Value> values;
  for (const StrakeValue* each : std::span(given.values, given.value_count)) {
    Subgraph::Value& value = values.emplace_back();
    STRAKE_ASSIGN_OR_RETURN(value.layout, FromAbi(*each->layout, ""));
    value.is_output = (each->flags & STRAKE_VALUE_OUTPUT) != 0;
    if ((each->flags & STRAKE_VALUE_CONSTANT) != 0) {
      value.constant.emplace(static_cast<const std::byte*>(each->data),
                             value.layout.byte_size());
    }
  }
  std::vector<Subgraph::Node> nodes;
  for (const StrakeNode* each : std::span(given.nodes, given.node_count)) {
    STRAKE_ASSIGN_OR_RETURN(BoundOp bound, FromAbi(*each->op, ""));
    const int32_t* outputs = each->operands + each->input_count;
    nodes.push_back({std::move(bound.op),
                     {each->operands, outputs},
                     {outputs, outputs + each->output_count}});
  }
  return Subgraph::Create(std::move(values), std::move(nodes));
}

AbiSubgraph::Node::Node(const Subgraph::Node& given)
    : op(given.op), operands(given.inputs.begin(), given.inputs.end()) {
  operands.insert(operands.end(), given.outputs.begin(), given.outputs.end());
  node = {.struct_size = sizeof(StrakeNode),
          .op = op.get(),
          .input_count = given.inputs.size(),
          .output_count = given.outputs.size(),
          .operands = operands.data()};
}

AbiSubgraph::AbiSubgraph(const Subgraph& graph) {
  for (const Subgraph::Value& given : graph.values()) {
    auto& [layout, value] = values_.emplace_back();
    layout = ToAbi(given.layout);
    value = {.struct_size = sizeof(StrakeValue), .layout = &layout};
    if (given.is_output) value.flags |= STRAKE_VALUE_OUTPUT;
    if (given.constant) {
      value.data = given.constant->data();
      value.flags |= STRAKE_VALUE_CONSTANT;
    }
    value_pointers_.push_back(&value);
  }
  for (const Subgraph::Node& node : graph.nodes()) {
    node_pointers_.push_back(&nodes_.emplace_back(node).node);
  }
  graph_ = {.struct_size = sizeof(StrakeSubgraph),
            .value_count = value_pointers_.size(),
            .values = value_pointers_.data(),
            .node_count = node_pointers_.size(),
            .nodes = node_pointers_.data()};
}

ClaimReceiver::ClaimReceiver() : StrakeClaims{sizeof(StrakeClaims), AddClaim} {}

}  // namespace strake::adapter
