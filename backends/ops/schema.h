// All that Strake knows of one operator. Part of op_set.h.

#ifndef STRAKE_BACKENDS_OPS_SCHEMA_H_
#define STRAKE_BACKENDS_OPS_SCHEMA_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/node_planner.h"  // IWYU pragma: export
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"

namespace strake {

struct AttributeRule {
  // In the order of Op::Attribute's alternatives.
  enum Kind : uint8_t { kInt, kReal, kString, kInts, kReals, kStrings };
  enum Use : uint8_t {
    kOptional,
    kRequired,
    kNodesOnly,  // Optional, and gone after `lower`: no kernel sees it.
  };

  std::string name;
  Kind kind = kInt;
  Use use = kOptional;
};

// The element types that an operator's inputs may have.
struct DTypeRule {
  static DTypeRule Any();
  static DTypeRule Floats();   // Of 16 bits or more.
  static DTypeRule Numbers();  // Those, and the integers of 8 bits or more.

  bool (*accepts)(DType);
  std::string description;
  bool may_differ = false;  // Between the inputs.
};

// How far a right kernel's floats may be from the reference's.
enum class Rounding : uint8_t {
  kExact,
  kOnce,    // The last place.
  kSummed,  // It adds in an order of its own, or approximates.
};

// What reference arithmetic works on: row-major arrays that do not overlap. T
// is double if any input is a float. Otherwise it is uint64_t, sign-extended,
// in which sums and products wrap as they do in any narrower type.
template <typename T>
struct ReferenceProblem {
  const Op& op;
  absl::Span<const TensorType> input_types;
  absl::Span<const TensorType> output_types;
  absl::Span<const std::span<const T>> inputs;
  absl::Span<const std::span<T>> outputs;  // Not all are empty.
};

// The inputs' values at one element of an element-wise operator's output.
template <typename T>
struct ElementInputs {
  T operator[](size_t input) const { return values[input]; }

  const Op& op;
  DType dtype;  // Of input 0.
  std::span<const T> values;
};

// What a graph knows of a node before it knows any shape.
struct NodeCounts {
  struct Body {
    size_t inputs;
    size_t outputs;
  };

  std::vector<bool> has_input;  // False for one that is left out.
  size_t outputs = 0;
  std::vector<Body> bodies;
};

struct OpSchema {
  using Types = std::vector<TensorType>;
  static constexpr size_t kMany = std::numeric_limits<size_t>::max();

  // An operator whose inputs broadcast, and whose one output is like them.
  // `integers` may be null if `dtypes` has none.
  static OpSchema Elementwise(
      std::string name, size_t input_count, DTypeRule dtypes, Rounding rounding,
      std::function<double(const ElementInputs<double>&)> reals,
      std::function<uint64_t(const ElementInputs<uint64_t>&)> integers = {});

  // These check as CheckOpAttributes(), InferOutputTypes() and
  // CheckOperandTypes() do.
  absl::Status CheckAttributes(const Op& op) const;
  absl::StatusOr<Types> Infer(const Op& op,
                              absl::Span<const TensorType> inputs) const;
  absl::Status CheckOperands(const Op& op, absl::Span<const TensorType> inputs,
                             absl::Span<const TensorType> outputs) const;

  // Whether RunReference() can compute it.
  bool HasReference(absl::Span<const TensorType> inputs) const;

  // The checks for a node of a graph: its attributes alone, or its counts too.
  absl::Status CheckNode(const Op& op) const;
  absl::Status CheckNode(const Op& op, const NodeCounts& counts) const;

  std::string name;
  size_t min_inputs = 1;
  size_t max_inputs = 1;
  size_t max_outputs = 1;  // Of a node, which may leave off the last ones.
  DTypeRule dtypes = DTypeRule::Any();
  std::vector<AttributeRule> attributes;
  // Optional: refuses values of the attributes, whose kinds are right.
  std::function<absl::Status(const Op&)> check;

  // -- For an operator that has kernels. --

  // The shape rule. All of the above has been checked.
  std::function<absl::StatusOr<Types>(const Op&, absl::Span<const TensorType>)>
      infer;
  bool any_output_dtype = false;  // The caller's, in place of the rule's.
  bool elementwise = false;
  bool costly = false;  // Its time is out of proportion to its operands' size.
  Rounding rounding = Rounding::kSummed;

  // The reference, all optional. `convert`, for an operator that only changes
  // each element's type, is given the bits and takes the place of the others.
  std::function<void(const ReferenceProblem<double>&)> reals;
  std::function<void(const ReferenceProblem<uint64_t>&)> integers;
  ElementBits (*convert)(DType from, ElementBits bits, DType to) = nullptr;

  // -- For a node of a graph. --

  // Makes the node's outputs of views, copies and other operators. Without it,
  // the node is one kernel.
  std::function<absl::StatusOr<NodePlanner::Values>(NodePlanner&)> lower;
  bool needs_input_shapes = true;
  // The ONNX attributes that hold its graphs, and for such a node the check
  // that takes the place of the limits on inputs and outputs.
  std::vector<std::string> bodies;
  absl::Status (*check_counts)(const NodeCounts&) = nullptr;
};

// Visits every index of `dims` in row-major order.
void ForEachIndex(absl::Span<const int64_t> dims,
                  absl::FunctionRef<void(absl::Span<const int64_t>)> visit);

}  // namespace strake

#endif  // STRAKE_BACKENDS_OPS_SCHEMA_H_
