#include "strake/backends/subgraph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

template <typename... Parts>
absl::Status BadValue(int value, const Parts&... parts) {
  return absl::InvalidArgumentError(
      absl::StrCat("value ", value, " of the subgraph ", parts...));
}

absl::Status CheckValue(int index, const Subgraph::Value& value, bool is_made) {
  if (!value.layout.is_contiguous()) {
    return BadValue(index, "is ", value.layout, ", expected row-major");
  }
  if (value.constant &&
      std::ssize(*value.constant) != value.layout.byte_size()) {
    return BadValue(index, "has ", value.constant->size(), " bytes, expected ",
                    value.layout.byte_size());
  }
  if (value.is_output && !is_made) {
    return BadValue(index, "is an output, but no node makes it");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Subgraph> Subgraph::Create(std::vector<Value> values,
                                          std::vector<Node> nodes) {
  Subgraph graph;
  graph.makers_.assign(values.size(), kNone);
  graph.readers_.resize(values.size());
  for (int node = 0; node < std::ssize(nodes); ++node) {
    for (const auto* side : {&nodes[node].inputs, &nodes[node].outputs}) {
      for (const int value : *side) {
        if (value == kNone) continue;
        if (value < 0 || value >= std::ssize(values)) {
          return BadValue(value, "is not among its ", values.size());
        }
        if (side == &nodes[node].inputs) {
          graph.readers_[value].push_back(node);
        } else if (std::exchange(graph.makers_[value], node) != kNone) {
          return BadValue(value, "is made twice");
        } else if (!graph.readers_[value].empty()) {
          return BadValue(value, "is read before it is made");
        }
      }
    }
  }
  for (int i = 0; i < std::ssize(values); ++i) {
    STRAKE_RETURN_IF_ERROR(CheckValue(i, values[i], graph.Maker(i) != kNone));
  }
  graph.values_ = std::move(values);
  graph.nodes_ = std::move(nodes);
  return graph;
}

const Subgraph::Value* Subgraph::Input(int node, size_t index) const {
  const std::vector<int>& inputs = nodes_[node].inputs;
  if (index >= inputs.size() || inputs[index] == kNone) return nullptr;
  return &values_[inputs[index]];
}

int Subgraph::Follower(int node, std::string_view op_name) const {
  if (node == kNone || nodes_[node].outputs.size() != 1) return kNone;
  const int value = nodes_[node].outputs[0];
  if (value == kNone || values_[value].is_output ||
      Readers(value).size() != 1) {
    return kNone;
  }
  const int reader = Readers(value)[0];
  return nodes_[reader].op.name() == op_name ? reader : kNone;
}

absl::StatusOr<std::vector<int>> Subgraph::SortedNodes(
    const SubgraphClaim& claim) const {
  std::vector<int> nodes = claim.nodes;
  std::ranges::sort(nodes);
  if (nodes.empty() || nodes.front() < 0 ||
      nodes.back() >= std::ssize(nodes_) ||
      std::ranges::adjacent_find(nodes) != nodes.end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a claim must name some of the ", nodes_.size(), " nodes, each once"));
  }
  return nodes;
}

uint64_t Subgraph::fingerprint() const {
  Fingerprinter fields;
  fields.AddInteger(std::ssize(values_));
  for (const Value& value : values_) {
    fields.AddText(value.layout.Serialize())
        .AddInteger(value.is_output ? 1 : 0)
        .AddInteger(value.constant ? 1 : 0);
    if (value.constant) fields.AddBytes(*value.constant);
  }
  for (const Node& node : nodes_) {
    fields.AddInteger(static_cast<int64_t>(node.op.fingerprint()));
    for (const auto* side : {&node.inputs, &node.outputs}) {
      fields.AddInteger(std::ssize(*side));
      for (const int value : *side) fields.AddInteger(value);
    }
  }
  return fields.Finish();
}

}  // namespace strake
