// The operators that a graph has beyond the table in op.h. No backend sees
// them: the executor turns them into views, copies and control flow.

#include "strake/runtime/internal/graph_rules.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/graph.h"

namespace strake {
namespace {

constexpr size_t kMany = std::numeric_limits<size_t>::max();

struct Rule {
  std::string_view name;
  size_t required_inputs;
  size_t max_inputs;
  std::array<std::string_view, 5> integer_attributes = {};
  std::array<std::string_view, 3> list_attributes = {};
};

constexpr auto kRules = std::to_array<Rule>({
    {"Concat", 1, kMany, {"axis"}},
    {"ConstantOfShape", 1, 2},
    {"DequantizeLinear", 2, 3, {"axis", "block_size", "output_dtype"}},
    {"Flatten", 1, 1, {"axis"}},
    {"FlattenedSoftmax", 1, 1, {"axis"}},
    {"Identity", 1, 1},
    {"If", 1, 1},
    {"Loop", 0, kMany},
    {"QuantizeLinear",
     2,
     3,
     {"axis", "block_size", "output_dtype", "precision", "saturate"}},
    {"Reshape", 2, 2, {"allowzero"}},
    {"Slice", 1, 5, {}, {"axes", "ends", "starts"}},
    {"Squeeze", 1, 2, {}, {"axes"}},
    {"Transpose", 1, 1, {}, {"perm"}},
    {"Unsqueeze", 1, 2, {}, {"axes"}},
});

// The shape rules count the inputs of arithmetic.
constexpr Rule kArithmetic = {"", 1, kMany};

const Rule& RuleOf(const Op& op) {
  for (const Rule& rule : kRules) {
    if (rule.name == op.name()) return rule;
  }
  return kArithmetic;
}

absl::Status CheckCount(std::string_view what, size_t found, size_t wanted) {
  if (found == wanted) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(what, " is ", found, ", expected ", wanted));
}

absl::Status CheckInputs(const Graph::Node& node) {
  const Rule& rule = RuleOf(node.op);
  const size_t count = node.inputs.size();
  STRAKE_RETURN_IF_ERROR(
      CheckCount("the input count", count,
                 std::clamp(count, rule.required_inputs, rule.max_inputs)));
  for (size_t i = 0; i < count; ++i) {
    const bool optional =
        node.op.name() == "Loop"
            ? i < 2
            : i >= rule.required_inputs && rule.max_inputs != kMany;
    if (node.inputs[i] == Graph::kAbsent && !optional) {
      return absl::InvalidArgumentError(
          absl::StrCat("input ", i, " is required"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckIf(const Graph::Node& node) {
  STRAKE_RETURN_IF_ERROR(CheckCount("the body count", node.bodies.size(), 2));
  for (const Graph& branch : node.bodies) {
    STRAKE_RETURN_IF_ERROR(
        CheckCount("a branch's input count", branch.inputs().size(), 0));
    STRAKE_RETURN_IF_ERROR(CheckCount("a branch's output count",
                                      branch.outputs().size(),
                                      node.outputs.size()));
  }
  return absl::OkStatus();
}

absl::Status CheckLoop(const Graph::Node& node) {
  STRAKE_RETURN_IF_ERROR(CheckCount("the body count", node.bodies.size(), 1));
  const Graph& body = node.bodies[0];
  const size_t carried = std::max<size_t>(node.inputs.size(), 2) - 2;
  STRAKE_RETURN_IF_ERROR(
      CheckCount("the body's input count", body.inputs().size(), carried + 2));
  return CheckCount("the body's output count", body.outputs().size(),
                    std::max(node.outputs.size(), carried) + 1);
}

}  // namespace

absl::Status CheckGraphOp(const Op& op) {
  const Rule& rule = RuleOf(op);
  if (op.name() == "BatchNormalization" &&
      op.Find<int64_t>("spatial") != nullptr) {
    Op::Attributes others = op.attributes();
    others.erase("spatial");  // The executor turns it into reshapes.
    return CheckOpAttributes(Op(op.name(), std::move(others)));
  }
  if (&rule == &kArithmetic) return CheckOpAttributes(op);
  for (const auto& [name, value] : op.attributes()) {
    const bool is_integer =
        absl::c_linear_search(rule.integer_attributes, name);
    if (name.empty() ||
        (!is_integer && !absl::c_linear_search(rule.list_attributes, name))) {
      return absl::InvalidArgumentError(
          absl::StrCat(op.name(), ": unknown attribute ", name));
    }
    if (is_integer ? !std::holds_alternative<int64_t>(value)
                   : !std::holds_alternative<Op::Ints>(value)) {
      return absl::InvalidArgumentError(
          absl::StrCat(op.name(), ": attribute ", name, " is not ",
                       is_integer ? "an integer" : "a list of integers"));
    }
  }
  if (op.GetOr<int64_t>("block_size", 0) != 0) {
    return absl::UnimplementedError(absl::StrCat(
        op.name(), ": blocked quantisation (block_size) is not supported"));
  }
  return absl::OkStatus();
}

absl::Status graph_internal::CheckNode(const Graph::Node& node) {
  STRAKE_RETURN_IF_ERROR(CheckGraphOp(node.op));
  absl::Status status = CheckInputs(node);
  if (node.op.name() == "If") {
    status.Update(CheckIf(node));
  } else if (node.op.name() == "Loop") {
    status.Update(CheckLoop(node));
  } else {
    status.Update(CheckCount("the body count", node.bodies.size(), 0));
    status.Update(CheckCount("the output count", node.outputs.size(), 1));
  }
  return WithContext(status, node.op.name());
}

}  // namespace strake
