// Building replaces names with indices and sorts the nodes. Nothing recurses
// over nodes, so a graph's length is limited only by memory.

#include "strake/runtime/graph.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ValueId = Graph::ValueId;

absl::Status CheckConstant(const Tensor& tensor) {
  const auto& space = tensor.buffer().space();
  if (space != nullptr && space->kind() == MemoryKind::kHost &&
      !tensor.layout().is_opaque() && !tensor.starts_mid_byte()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      "expected a tensor in host memory that is not opaque and starts on a "
      "whole byte");
}

absl::Status CheckNode(const OpSet& ops, const Graph::Node& node) {
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema, ops.Find(node.op.name()));
  NodeCounts counts = {.outputs = node.outputs.size()};
  for (const ValueId input : node.inputs) {
    counts.has_input.push_back(input != Graph::kAbsent);
  }
  for (const Graph& body : node.bodies) {
    counts.bodies.push_back({body.inputs().size(), body.outputs().size()});
  }
  return schema->CheckNode(node.op, counts);
}

// Keeps the given order as far as it can, since that decides how long values
// live. A depth-first search, with its own stack.
absl::StatusOr<std::vector<Graph::Node>> Sort(std::vector<Graph::Node> nodes,
                                              size_t value_count) {
  std::vector<int> producer(value_count, -1);
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const ValueId value : nodes[i].outputs) {
      producer[value] = static_cast<int>(i);
    }
  }
  enum State { kNew, kOpen, kPlaced };
  std::vector<State> states(nodes.size(), kNew);
  std::vector<int> stack;
  for (int i = static_cast<int>(nodes.size()) - 1; i >= 0; --i) {
    stack.push_back(i);
  }
  std::vector<Graph::Node> sorted;
  sorted.reserve(nodes.size());
  while (!stack.empty()) {
    const int index = stack.back();
    if (states[index] != kNew) {
      if (states[index] == kOpen) sorted.push_back(std::move(nodes[index]));
      states[index] = kPlaced;
      stack.pop_back();
      continue;
    }
    states[index] = kOpen;
    std::vector<ValueId> needed = nodes[index].inputs;
    for (const std::vector<ValueId>& values : nodes[index].captured) {
      needed.insert(needed.end(), values.begin(), values.end());
    }
    for (const ValueId value : needed) {
      if (value == Graph::kAbsent || producer[value] < 0) continue;
      if (states[producer[value]] == kOpen) {
        return absl::InvalidArgumentError(absl::StrCat(
            "node ", Quoted(nodes[index].name), " is part of a cycle"));
      }
      if (states[producer[value]] == kNew) stack.push_back(producer[value]);
    }
  }
  return sorted;
}

}  // namespace

absl::Status CheckGraphOp(const Op& op) {
  const auto schema = OpSet::Standard().Find(op.name());
  return schema.ok() ? (*schema)->CheckNode(op) : schema.status();
}

std::string DeclaredType::ToString() const {
  const std::string type = dtype ? absl::StrCat(*dtype) : "any type";
  if (!dims) return absl::StrCat(type, " of any shape");
  std::vector<std::string> parts;
  bool has_names = false;
  for (const DeclaredDim& dim : *dims) {
    has_names |= !dim.size && !dim.name.empty();
    parts.push_back(dim.size           ? absl::StrCat(*dim.size)
                    : dim.name.empty() ? "?"
                                       : absl::Utf8SafeCHexEscape(dim.name));
  }
  return absl::StrCat(type, "[", absl::StrJoin(parts, has_names ? " x " : "x"),
                      "]");
}

const OpSet& Graph::ops() const { return ops_ ? *ops_ : OpSet::Standard(); }

absl::Status Graph::CheckInput(size_t index, const TensorType& type) const {
  const auto& [value, declared] = inputs_[index];
  const auto fits = [](const DeclaredDim& dim, int64_t size) {
    return dim.size.value_or(size) == size;
  };
  if (declared.dtype.value_or(type.dtype) == type.dtype &&
      (!declared.dims || absl::c_equal(*declared.dims, type.dims, fits))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("input ", Quoted(value_names_[value]), " is ", type,
                   ", expected ", declared.ToString()));
}

GraphBuilder::GraphBuilder(const OpSet& ops) {
  graph_.ops_ = std::make_shared<const OpSet>(ops);
}

GraphBuilder& GraphBuilder::AddInput(std::string name, DeclaredType type) {
  graph_.inputs_.push_back(
      {static_cast<ValueId>(graph_.value_names_.size()), std::move(type)});
  graph_.value_names_.push_back(std::move(name));
  return *this;
}

GraphBuilder& GraphBuilder::AddConstant(std::string name, Tensor tensor) {
  graph_.constants_.push_back(
      {static_cast<ValueId>(graph_.value_names_.size()), std::move(tensor)});
  graph_.value_names_.push_back(std::move(name));
  return *this;
}

GraphBuilder& GraphBuilder::AddNode(Op op, std::vector<std::string> inputs,
                                    std::vector<std::string> outputs,
                                    NodeOptions options) {
  while (!inputs.empty() && inputs.back().empty()) inputs.pop_back();
  if (options.name.empty() && !outputs.empty()) options.name = outputs[0];
  nodes_.push_back({std::move(op), std::move(inputs), std::move(outputs),
                    std::move(options)});
  return *this;
}

GraphBuilder& GraphBuilder::AddOutput(std::string name) {
  outputs_.push_back(std::move(name));
  return *this;
}

absl::StatusOr<Graph> GraphBuilder::Build() && {
  STRAKE_ASSIGN_OR_RETURN(Graph graph, std::move(*this).BuildBody());
  if (graph.captures().empty()) return graph;
  std::vector<std::string> names;
  names.reserve(graph.captures().size());
  for (const ValueId value : graph.captures()) {
    names.push_back(Quoted(graph.value_names()[value]));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("used but never defined: ", absl::StrJoin(names, ", ")));
}

absl::StatusOr<Graph> GraphBuilder::BuildBody() && {
  std::vector<std::string>& names = graph_.value_names_;
  for (const Graph::Constant& constant : graph_.constants_) {
    STRAKE_RETURN_IF_ERROR(
        WithContext(CheckConstant(constant.tensor),
                    "constant " + Quoted(names[constant.value])));
  }
  std::vector<Graph::Node> nodes(nodes_.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (std::string& name : nodes_[i].outputs) {
      nodes[i].outputs.push_back(static_cast<ValueId>(names.size()));
      names.push_back(std::move(name));
    }
  }
  std::unordered_map<std::string, ValueId, absl::Hash<std::string>> ids;
  ids.reserve(names.size());
  for (ValueId id = 0; id < std::ssize(names); ++id) {
    if (!names[id].empty() && !ids.emplace(names[id], id).second) {
      return absl::InvalidArgumentError(
          absl::StrCat(Quoted(names[id]), " is defined twice"));
    }
  }
  const auto find_or_capture = [&](const std::string& name) {
    const auto [entry, is_new] =
        ids.try_emplace(name, static_cast<ValueId>(names.size()));
    if (is_new) {
      graph_.captures_.push_back(entry->second);
      names.push_back(name);
    }
    return entry->second;
  };

  for (size_t i = 0; i < nodes.size(); ++i) {
    Graph::Node& node = nodes[i];
    node.name = std::move(nodes_[i].options.name);
    node.op = std::move(nodes_[i].op);
    node.bodies = std::move(nodes_[i].options.bodies);
    for (const std::string& name : nodes_[i].inputs) {
      node.inputs.push_back(name.empty() ? Graph::kAbsent
                                         : find_or_capture(name));
    }
    for (const Graph& body : node.bodies) {
      graph_.nesting_ = std::max(graph_.nesting_, body.nesting_ + 1);
      std::vector<ValueId>& captured = node.captured.emplace_back();
      for (const ValueId value : body.captures()) {
        captured.push_back(find_or_capture(body.value_names()[value]));
      }
    }
    if (absl::Status status = CheckNode(graph_.ops(), node); !status.ok()) {
      return WithContext(status, "node " + Quoted(node.name));
    }
  }
  if (graph_.nesting_ > kMaxGraphNesting) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "bodies are nested deeper than the limit of ", kMaxGraphNesting));
  }
  for (const std::string& name : outputs_) {
    graph_.outputs_.push_back(find_or_capture(name));
  }
  STRAKE_ASSIGN_OR_RETURN(graph_.nodes_, Sort(std::move(nodes), names.size()));
  return std::move(graph_);
}

}  // namespace strake
