// The checks that follow from a schema's fields.

#include "strake/backends/ops/schema.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using op_internal::Inputs;
using op_internal::Invalid;

constexpr auto kKindNames = std::to_array<std::string_view>(
    {"an integer", "a real", "a string", "a list of integers",
     "a list of reals", "a list of strings"});

constexpr bool IsWideFloat(DType dtype) {
  return IsFloat(dtype) && BitWidth(dtype) >= 16;
}
constexpr bool IsNumber(DType dtype) {
  return IsWideFloat(dtype) || (IsInteger(dtype) && BitWidth(dtype) >= 8);
}

absl::Status CheckAttribute(const Op& op, const OpSchema& schema, bool in_node,
                            std::string_view name, const Op::Attribute& value) {
  std::vector<std::string_view> known;
  for (const AttributeRule& rule : schema.attributes) {
    if (rule.use == AttributeRule::kNodesOnly && !in_node) continue;
    if (rule.name == name) {
      if (value.index() == rule.kind) return absl::OkStatus();
      return Invalid(op, "attribute ", name, " is ", kKindNames[value.index()],
                     ", expected ", kKindNames[rule.kind]);
    }
    known.push_back(rule.name);
  }
  return Invalid(op, "unknown attribute ", Printable(name), ", expected ",
                 known.empty() ? "none" : absl::StrJoin(known, ", "));
}

absl::Status CheckAllAttributes(const Op& op, const OpSchema& schema,
                                bool in_node) {
  if (op.name() != schema.name) {
    return absl::InvalidArgumentError(
        absl::StrCat(Printable(op.name()), ": expected ", schema.name));
  }
  for (const auto& [name, value] : op.attributes()) {
    STRAKE_RETURN_IF_ERROR(CheckAttribute(op, schema, in_node, name, value));
  }
  for (const AttributeRule& rule : schema.attributes) {
    if (rule.use == AttributeRule::kRequired &&
        !op.attributes().contains(rule.name)) {
      return Invalid(op, "attribute ", rule.name, " is required");
    }
  }
  return schema.check ? schema.check(op) : absl::OkStatus();
}

absl::Status CheckDTypes(const Op& op, const DTypeRule& rule, Inputs inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType dtype = inputs[i].dtype;
    if (!rule.accepts(dtype)) {
      return Invalid(op, "input ", i, " is ", dtype, ", expected ",
                     rule.description);
    }
    if (!rule.may_differ && dtype != inputs[0].dtype) {
      return Invalid(op, "input ", i, " is ", dtype, ", expected ",
                     inputs[0].dtype, " like input 0");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckCounts(const OpSchema& schema, const NodeCounts& node) {
  using op_internal::CheckCount;
  STRAKE_RETURN_IF_ERROR(
      CheckCount("the body count", node.bodies.size(), schema.bodies.size()));
  if (schema.check_counts != nullptr) return schema.check_counts(node);
  // A kernel's inputs are counted with their shapes, after `lower`.
  const size_t least =
      schema.infer ? std::min<size_t>(schema.min_inputs, 1) : schema.min_inputs;
  const size_t most = schema.infer ? OpSchema::kMany : schema.max_inputs;
  const size_t count = node.has_input.size();
  STRAKE_RETURN_IF_ERROR(CheckCount("the input count", count,
                                    std::min(std::max(count, least), most)));
  STRAKE_RETURN_IF_ERROR(op_internal::CheckPresent(
      node, most == OpSchema::kMany ? most : least, most));
  return CheckCount(
      "the output count", node.outputs,
      std::min(std::max<size_t>(node.outputs, 1), schema.max_outputs));
}

}  // namespace

namespace op_internal {

absl::Status CheckDims(const Op& op, DimSpan dims) {
  CheckedInt product = 1;
  for (const int64_t dim : dims) {
    if (dim < 0) return Invalid(op, "a dim is ", dim, ", expected at least 0");
    product *= std::max<int64_t>(dim, 1);
  }
  if (product.value()) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat(
      op.name(), ": dims ", absl::StrJoin(dims, "x"), " overflow 64 bits"));
}

absl::Status CheckCount(std::string_view what, size_t found, size_t wanted) {
  if (found == wanted) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(what, " is ", found, ", expected ", wanted));
}

absl::Status CheckPresent(const NodeCounts& node, size_t first_optional,
                          size_t last_optional) {
  for (size_t i = 0; i < node.has_input.size(); ++i) {
    if (!node.has_input[i] && (i < first_optional || i > last_optional)) {
      return absl::InvalidArgumentError(
          absl::StrCat("input ", i, " is required"));
    }
  }
  return absl::OkStatus();
}

DTypeRule NumbersOrBool() {
  return {[](DType dtype) { return IsNumber(dtype) || dtype == DType::kBool; },
          "f16, bf16, f32, f64, an integer of 8 to 64 bits or bool"};
}

absl::Status CheckSignature(const Op& op, Inputs inputs,
                            const OpSchema& schema) {
  STRAKE_RETURN_IF_ERROR(schema.CheckAttributes(op));
  if (inputs.size() < schema.min_inputs || inputs.size() > schema.max_inputs) {
    std::string expected = absl::StrCat(schema.min_inputs);
    if (schema.max_inputs == OpSchema::kMany) {
      expected += " or more";
    } else if (schema.max_inputs != schema.min_inputs) {
      absl::StrAppend(
          &expected,
          schema.max_inputs == schema.min_inputs + 1 ? " or " : " to ",
          schema.max_inputs);
    }
    return Invalid(op, "input count is ", inputs.size(), ", expected ",
                   expected);
  }
  for (const TensorType& input : inputs) {
    STRAKE_RETURN_IF_ERROR(CheckDims(op, input.dims));
  }
  return absl::OkStatus();
}

}  // namespace op_internal

DTypeRule DTypeRule::Any() {
  return {[](DType) { return true; }, "any type"};
}

DTypeRule DTypeRule::Floats() { return {IsWideFloat, "f16, bf16, f32 or f64"}; }

DTypeRule DTypeRule::Numbers() {
  return {IsNumber, "f16, bf16, f32, f64 or an integer of 8 to 64 bits"};
}

absl::Status OpSchema::CheckAttributes(const Op& op) const {
  return CheckAllAttributes(op, *this, /*in_node=*/false);
}

absl::StatusOr<OpSchema::Types> OpSchema::Infer(const Op& op,
                                                Inputs inputs) const {
  STRAKE_RETURN_IF_ERROR(op_internal::CheckSignature(op, inputs, *this));
  if (!infer) return absl::UnimplementedError(name + " has no shape rule");
  STRAKE_RETURN_IF_ERROR(CheckDTypes(op, dtypes, inputs));
  STRAKE_ASSIGN_OR_RETURN(Types outputs, infer(op, inputs));
  if (outputs.empty()) return Invalid(op, "its shape rule gives no output");
  for (const TensorType& output : outputs) {
    STRAKE_RETURN_IF_ERROR(op_internal::CheckDims(op, output.dims));
  }
  return outputs;
}

absl::Status OpSchema::CheckOperands(const Op& op, Inputs inputs,
                                     Inputs outputs) const {
  STRAKE_ASSIGN_OR_RETURN(Types expected, Infer(op, inputs));
  if (outputs.size() != expected.size()) {
    return Invalid(op, "output count is ", outputs.size(), ", expected ",
                   expected.size());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (any_output_dtype) expected[i].dtype = outputs[i].dtype;
    if (outputs[i] != expected[i]) {
      return Invalid(op, "output ", i, " is ", outputs[i], ", expected ",
                     expected[i]);
    }
  }
  return absl::OkStatus();
}

bool OpSchema::HasReference(Inputs inputs) const {
  if (convert != nullptr) return true;
  return std::ranges::any_of(inputs, IsFloat, &TensorType::dtype)
             ? reals != nullptr
             : integers != nullptr;
}

absl::Status OpSchema::CheckNode(const Op& op) const {
  return CheckAllAttributes(op, *this, /*in_node=*/true);
}

absl::Status OpSchema::CheckNode(const Op& op, const NodeCounts& counts) const {
  STRAKE_RETURN_IF_ERROR(CheckNode(op));
  return WithContext(CheckCounts(*this, counts), name);
}

void ForEachIndex(op_internal::DimSpan dims,
                  absl::FunctionRef<void(op_internal::DimSpan)> visit) {
  if (std::find(dims.begin(), dims.end(), 0) != dims.end()) return;
  std::vector<int64_t> index(dims.size());
  while (true) {
    visit(index);
    int64_t axis = std::ssize(dims) - 1;
    for (; axis >= 0 && ++index[axis] == dims[axis]; --axis) index[axis] = 0;
    if (axis < 0) return;
  }
}

}  // namespace strake
