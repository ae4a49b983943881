// The table of operators: one row each, with its inputs, element types,
// attributes and shape rule. Adding an operator is a row here and its case in
// internal/reference_arithmetic.cc.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/internal/op_signature.h"
#include "strake/backends/op.h"
#include "strake/backends/op_geometry.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using op_internal::Inputs;
using op_internal::Invalid;

// In the order of Op::Attribute's alternatives.
enum Kind : uint8_t { kInt, kReal, kString, kInts, kReals, kStrings };
constexpr auto kKindNames = std::to_array<std::string_view>(
    {"an integer", "a real", "a string", "a list of integers",
     "a list of reals", "a list of strings"});

struct AttributeRule {
  std::string_view name;
  Kind kind;
  bool required = false;
};

struct DTypeRule {
  bool (*accepts)(DType);
  std::string_view description;
  bool may_differ = false;  // Between the inputs.
};

constexpr bool IsWideFloat(DType dtype) {
  return IsFloat(dtype) && BitWidth(dtype) >= 16;
}
constexpr bool IsNumber(DType dtype) {
  return IsWideFloat(dtype) || (IsInteger(dtype) && BitWidth(dtype) >= 8);
}

constexpr DTypeRule kAnyType = {[](DType) { return true; }, "any type"};
constexpr DTypeRule kFloats = {IsWideFloat, "f16, bf16, f32 or f64"};
constexpr DTypeRule kMixedFloats = {IsWideFloat, kFloats.description, true};
constexpr DTypeRule kNumbers = {
    IsNumber, "f16, bf16, f32, f64 or an integer of 8 to 64 bits"};

absl::StatusOr<TensorType> LikeInput(const Op&, Inputs inputs) {
  return inputs[0];
}

absl::StatusOr<TensorType> Broadcast(const Op& op, Inputs inputs) {
  TensorType output = inputs[0];
  for (const TensorType& input : inputs.subspan(1)) {
    auto dims = BroadcastDims(output.dims, input.dims);
    if (!dims.ok()) return WithContext(dims.status(), op.name());
    output.dims = *std::move(dims);
  }
  return output;
}

absl::StatusOr<TensorType> Compare(const Op& op, Inputs inputs) {
  STRAKE_ASSIGN_OR_RETURN(TensorType output, Broadcast(op, inputs));
  output.dtype = DType::kBool;
  return output;
}

absl::StatusOr<DType> CastTarget(const Op& op) {
  const auto number = op.GetOr<int64_t>("to", 0);
  const std::optional<DType> dtype = DTypeFromOnnxNumber(number);
  if (!dtype) {
    return absl::UnimplementedError(
        absl::StrCat("Cast: ONNX type ", number, " is not supported"));
  }
  if (IsFloat(*dtype) && BitWidth(*dtype) == 8 &&
      op.GetOr<int64_t>("saturate", 1) == 0) {
    return absl::UnimplementedError("Cast: saturate=0 is not supported");
  }
  if (*dtype == DType::kF8E8M0 &&
      op.GetOr<std::string>("round_mode", "up") != "nearest") {
    return absl::UnimplementedError("Cast: f8e8m0 needs round_mode=nearest");
  }
  return *dtype;
}

absl::StatusOr<TensorType> Cast(const Op& op, Inputs inputs) {
  STRAKE_ASSIGN_OR_RETURN(const DType dtype, CastTarget(op));
  return TensorType{dtype, inputs[0].dims};
}

// The rule of an operator whose geometry has its output's dims, or whose output
// is like its first input.
template <auto kResolve>
absl::StatusOr<TensorType> Resolved(const Op& op, Inputs inputs) {
  STRAKE_ASSIGN_OR_RETURN(auto geometry, kResolve(op, inputs));
  if constexpr (requires { geometry.output_dims; }) {
    return TensorType{inputs[0].dtype, std::move(geometry.output_dims)};
  } else {
    return inputs[0];
  }
}

constexpr auto kAveragePool = std::to_array<AttributeRule>({
    {"auto_pad", kString},
    {"ceil_mode", kInt},
    {"count_include_pad", kInt},
    {"dilations", kInts},
    {"kernel_shape", kInts, /*required=*/true},
    {"pads", kInts},
    {"strides", kInts},
});
constexpr auto kBatchNormalization = std::to_array<AttributeRule>(
    {{"epsilon", kReal}, {"momentum", kReal}, {"training_mode", kInt}});
constexpr auto kCast =
    std::to_array<AttributeRule>({{"round_mode", kString},
                                  {"saturate", kInt},
                                  {"to", kInt, /*required=*/true}});
constexpr auto kConv = std::to_array<AttributeRule>({
    {"auto_pad", kString},
    {"dilations", kInts},
    {"group", kInt},
    {"kernel_shape", kInts},
    {"pads", kInts},
    {"strides", kInts},
});
constexpr auto kGemm = std::to_array<AttributeRule>(
    {{"alpha", kReal}, {"beta", kReal}, {"transA", kInt}, {"transB", kInt}});
constexpr auto kMaxPool = std::to_array<AttributeRule>({
    {"auto_pad", kString},
    {"ceil_mode", kInt},
    {"dilations", kInts},
    {"kernel_shape", kInts, /*required=*/true},
    {"pads", kInts},
    {"storage_order", kInt},
    {"strides", kInts},
});
constexpr auto kReduce = std::to_array<AttributeRule>(
    {{"axes", kInts}, {"keepdims", kInt}, {"noop_with_empty_axes", kInt}});
constexpr auto kSoftmax = std::to_array<AttributeRule>({{"axis", kInt}});

struct Row {
  std::string_view name;
  size_t min_inputs;
  size_t max_inputs;
  DTypeRule dtypes;
  absl::StatusOr<TensorType> (*infer)(const Op&, Inputs);
  std::span<const AttributeRule> attributes = {};
};

constexpr size_t kMany = std::numeric_limits<size_t>::max();

constexpr auto kTable = std::to_array<Row>({
    {"Add", 2, 2, kNumbers, Broadcast},
    {"AveragePool", 1, 1, kFloats, Resolved<ResolvePool>, kAveragePool},
    {"BatchNormalization", 5, 5, kMixedFloats,
     Resolved<ResolveBatchNormalization>, kBatchNormalization},
    {"Cast", 1, 1, kAnyType, Cast, kCast},
    {"Conv", 2, 3, kFloats, Resolved<ResolveConv>, kConv},
    {"Gemm", 2, 3, kFloats, Resolved<ResolveMatMul>, kGemm},
    {"GlobalAveragePool", 1, 1, kFloats, Resolved<ResolvePool>},
    {"Less", 2, 2, kNumbers, Compare},
    {"MatMul", 2, 2, kNumbers, Resolved<ResolveMatMul>},
    {"MaxPool", 1, 1, kNumbers, Resolved<ResolvePool>, kMaxPool},
    {"Mul", 2, 2, kNumbers, Broadcast},
    {"ReduceSum", 1, 1, kNumbers, Resolved<ResolveReduce>, kReduce},
    {"Relu", 1, 1, kNumbers, LikeInput},
    {"Reorder", 1, 1, kAnyType, LikeInput},
    {"Softmax", 1, 1, kFloats, Resolved<ResolveSoftmax>, kSoftmax},
    {"Sub", 2, 2, kNumbers, Broadcast},
    {"Sum", 1, kMany, kFloats, Broadcast},
});

absl::Status CheckAttribute(const Op& op, const Row& row, std::string_view name,
                            const Op::Attribute& value) {
  std::vector<std::string_view> known;
  for (const AttributeRule& rule : row.attributes) {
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

// The row of `op`, once its attributes are found to fit it.
absl::StatusOr<const Row*> FindRow(const Op& op) {
  const auto* row = std::find_if(
      kTable.begin(), kTable.end(),
      [&](const Row& candidate) { return candidate.name == op.name(); });
  if (row == kTable.end()) {
    return absl::UnimplementedError(
        absl::StrCat(Printable(op.name()), ": unknown operator"));
  }
  for (const auto& [name, value] : op.attributes()) {
    STRAKE_RETURN_IF_ERROR(CheckAttribute(op, *row, name, value));
  }
  for (const AttributeRule& rule : row->attributes) {
    if (rule.required && !op.attributes().contains(rule.name)) {
      return Invalid(op, "attribute ", rule.name, " is required");
    }
  }
  if (op.GetOr<int64_t>("training_mode", 0) != 0) {
    return absl::UnimplementedError(
        absl::StrCat(op.name(), ": training mode is not supported"));
  }
  if (op.name() == "Cast") STRAKE_RETURN_IF_ERROR(CastTarget(op).status());
  return row;
}

absl::Status CheckInputSizes(const Op& op, const Row& row, Inputs inputs) {
  if (inputs.size() < row.min_inputs || inputs.size() > row.max_inputs) {
    std::string expected = absl::StrCat(row.min_inputs);
    if (row.max_inputs == kMany) {
      expected += " or more";
    } else if (row.max_inputs != row.min_inputs) {
      absl::StrAppend(&expected, " or ", row.max_inputs);
    }
    return Invalid(op, "input count is ", inputs.size(), ", expected ",
                   expected);
  }
  for (const TensorType& input : inputs) {
    STRAKE_RETURN_IF_ERROR(op_internal::CheckDims(op, input.dims));
  }
  return absl::OkStatus();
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

absl::Status CheckSignature(const Op& op, Inputs inputs,
                            std::initializer_list<std::string_view> names) {
  if (std::find(names.begin(), names.end(), op.name()) == names.end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        Printable(op.name()), ": expected ", absl::StrJoin(names, " or ")));
  }
  STRAKE_ASSIGN_OR_RETURN(const Row* row, FindRow(op));
  return CheckInputSizes(op, *row, inputs);
}

}  // namespace op_internal

std::vector<std::string_view> KnownOpNames() {
  std::vector<std::string_view> names;
  names.reserve(kTable.size());
  for (const Row& row : kTable) names.push_back(row.name);
  return names;
}

absl::Status CheckOpAttributes(const Op& op) { return FindRow(op).status(); }

absl::StatusOr<std::vector<TensorType>> InferOutputTypes(const Op& op,
                                                         Inputs inputs) {
  STRAKE_ASSIGN_OR_RETURN(const Row* row, FindRow(op));
  STRAKE_RETURN_IF_ERROR(CheckInputSizes(op, *row, inputs));
  STRAKE_RETURN_IF_ERROR(CheckDTypes(op, row->dtypes, inputs));
  STRAKE_ASSIGN_OR_RETURN(TensorType output, row->infer(op, inputs));
  STRAKE_RETURN_IF_ERROR(op_internal::CheckDims(op, output.dims));
  return std::vector<TensorType>{std::move(output)};
}

absl::Status CheckOperandTypes(const Op& op, Inputs inputs,
                               absl::Span<const TensorType> outputs) {
  STRAKE_ASSIGN_OR_RETURN(auto expected, InferOutputTypes(op, inputs));
  if (outputs.size() != expected.size()) {
    return Invalid(op, "output count is ", outputs.size(), ", expected ",
                   expected.size());
  }
  if (op.name() == "Reorder") expected[0].dtype = outputs[0].dtype;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != expected[i]) {
      return Invalid(op, "output ", i, " is ", outputs[i], ", expected ",
                     expected[i]);
    }
  }
  return absl::OkStatus();
}

}  // namespace strake
