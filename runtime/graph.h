// A graph of operators, as a value. executor.h runs it.
//
//   GraphBuilder builder;
//   builder.AddInput("x", {.dtype = DType::kF32})
//       .AddConstant("w", weights)
//       .AddNode(Op("MatMul"), {"x", "w"}, {"product"})
//       .AddNode(Op("Relu"), {"product"}, {"y"})
//       .AddOutput("y");
//   absl::StatusOr<Graph> graph = std::move(builder).Build();
//
// Operators have ONNX's names, inputs and meanings. They are the arithmetic of
// op.h, the views, copies and control flow that docs/models.md lists, and those
// that you add to an OpSet.

#ifndef STRAKE_RUNTIME_GRAPH_H_
#define STRAKE_RUNTIME_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/tensor.h"

namespace strake {

class OpSet;

// How deep bodies may lie within bodies.
inline constexpr int kMaxGraphNesting = 64;

struct DeclaredDim {
  // Empty for a free dim, which takes its size from the input. Free dims that
  // share a name must get one size.
  std::optional<int64_t> size;
  std::string name;
};

// What a graph demands of an input. A part that is left out may be anything.
struct DeclaredType {
  std::optional<DType> dtype;
  std::optional<std::vector<DeclaredDim>> dims;

  // "f32[batch x 3 x ? x ?]".
  std::string ToString() const;
};

// Immutable, so threads may share it. Copies share their constants' memory.
class Graph {
 public:
  // An index into value_names(). Each value is defined exactly once.
  using ValueId = int32_t;
  static constexpr ValueId kAbsent = -1;  // An optional input.

  struct Input {
    ValueId value;
    DeclaredType type;
  };
  struct Constant {
    ValueId value;
    Tensor tensor;
  };
  struct Node {
    std::string name;
    Op op;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<Graph> bodies;
    // For each body, the values of this graph that its captures() stand for.
    std::vector<std::vector<ValueId>> captured;
  };

  const std::vector<std::string>& value_names() const { return value_names_; }
  const std::vector<Input>& inputs() const { return inputs_; }
  const std::vector<Constant>& constants() const { return constants_; }
  const std::vector<ValueId>& outputs() const { return outputs_; }

  // Each node comes after those that it depends on.
  const std::vector<Node>& nodes() const { return nodes_; }

  // The values that a body takes from the graphs around it.
  const std::vector<ValueId>& captures() const { return captures_; }

  // Where its nodes' operators are found. A body has its own.
  const OpSet& ops() const;

  // InvalidArgument, with both types, unless `type` is what input `index`
  // declares. Requires: index < inputs().size().
  absl::Status CheckInput(size_t index, const TensorType& type) const;

 private:
  friend class GraphBuilder;

  std::vector<std::string> value_names_;
  std::vector<Input> inputs_;
  std::vector<Constant> constants_;
  std::vector<ValueId> outputs_;
  std::vector<Node> nodes_;
  std::vector<ValueId> captures_;
  std::shared_ptr<const OpSet> ops_;  // Null for the standard ones.
  int nesting_ = 0;
};

struct NodeOptions {
  // For messages and reports. By default, the name of the first output.
  std::string name;

  // From BuildBody(). If has `then` and `else`. Loop has one, which takes the
  // trip number, the condition and the carried values, and gives the condition,
  // the carried values and the scan outputs.
  std::vector<Graph> bodies;
};

// Parts may be added in any order. Nothing is checked until the end.
class GraphBuilder {
 public:
  GraphBuilder() = default;

  // For a graph with vendors' operators. It keeps a copy of `ops`.
  explicit GraphBuilder(const OpSet& ops);

  GraphBuilder& AddInput(std::string name, DeclaredType type = {});

  // `tensor` is in host memory, and must not change afterwards.
  GraphBuilder& AddConstant(std::string name, Tensor tensor);

  // An empty name stands for an optional input that is absent, or an output
  // that nothing uses.
  GraphBuilder& AddNode(Op op, std::vector<std::string> inputs,
                        std::vector<std::string> outputs,
                        NodeOptions options = {});

  GraphBuilder& AddOutput(std::string name);

  // Returns what CheckGraphOp() does; InvalidArgument for a name that is
  // defined twice or never, a cycle, or a wrong number of inputs, outputs or
  // bodies; and ResourceExhausted past kMaxGraphNesting. Shapes and types are
  // checked when a plan is prepared.
  absl::StatusOr<Graph> Build() &&;

  // The same, but a name that is not defined here is captured from outside.
  absl::StatusOr<Graph> BuildBody() &&;

 private:
  struct NamedNode {
    Op op;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    NodeOptions options;
  };

  Graph graph_;
  std::vector<NamedNode> nodes_;
  std::vector<std::string> outputs_;
};

// Whether any graph may hold `op`. Fails as CheckOpAttributes() does.
absl::Status CheckGraphOp(const Op& op);

}  // namespace strake

#endif  // STRAKE_RUNTIME_GRAPH_H_
