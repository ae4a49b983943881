// What the sources of the standard operators share. Each source is a family,
// and ends with its schemas: a new operator is one more of those.

#ifndef STRAKE_BACKENDS_OPS_STANDARD_H_
#define STRAKE_BACKENDS_OPS_STANDARD_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <numeric>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/schema.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"

namespace strake::op_internal {

using DimSpan = absl::Span<const int64_t>;
using Inputs = absl::Span<const TensorType>;
using Schemas = std::vector<OpSchema>;
using Value = NodePlanner::Value;
using Reals = ReferenceProblem<double>;
using enum AttributeRule::Kind;
using enum AttributeRule::Use;

Schemas CopySchemas();
Schemas ElementwiseSchemas();
Schemas NormalizationSchemas();
Schemas PrimitiveSchemas();
Schemas ProductSchemas();
Schemas ReductionSchemas();
Schemas ResizeSchemas();
Schemas ViewSchemas();
Schemas WindowSchemas();

DTypeRule NumbersOrBool();

// Checks that `op` is one of `names`, and its attributes, its count of inputs
// and their sizes against the schema.
absl::Status CheckSignature(const Op& op, Inputs inputs,
                            std::initializer_list<std::string_view> names);
absl::Status CheckSignature(const Op& op, Inputs inputs,
                            const OpSchema& schema);

// Refuses a negative dim, and dims whose product overflows, even with those
// that are 0 left out: so no partial product of them overflows either.
absl::Status CheckDims(const Op& op, DimSpan dims);

absl::Status CheckCount(std::string_view what, size_t found, size_t wanted);

// Those from `first_optional` to `last_optional` may be left out.
absl::Status CheckPresent(const NodeCounts& node, size_t first_optional,
                          size_t last_optional);

// `check_counts` for a node with one output, and up to kMost inputs of which
// only the first is required.
template <size_t kMost>
absl::Status WithOptionalInputs(const NodeCounts& node) {
  const size_t count = node.has_input.size();
  absl::Status status =
      CheckCount("the input count", count, std::clamp<size_t>(count, 1, kMost));
  status.Update(CheckPresent(node, 1, kMost));
  status.Update(CheckCount("the output count", node.outputs, 1));
  return status;
}

// Distinct axes of a tensor of `rank`, counted from the front.
absl::StatusOr<std::vector<int>> WrapAxes(const Op::Ints& given, size_t rank);

// One of `input`'s axes, counted from the front.
absl::StatusOr<int> AxisOf(const Op& op, int64_t axis, const TensorType& input);

// Of a node's first input.
inline std::vector<int64_t> InputDims(const NodePlanner& node) {
  return node.TypeOf(node.inputs()[0]).dims;
}

// Views.
absl::StatusOr<Value> BroadcastTo(NodePlanner& node, Value value, DimSpan dims);
absl::StatusOr<Value> Part(NodePlanner& node, Value value, int axis,
                           int64_t begin, int64_t end);

// Requires: `op` has a schema, so that its name is safe to print.
template <typename... Pieces>
absl::Status Invalid(const Op& op, const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(op.name(), ": ", pieces...));
}

template <typename... Pieces>
absl::Status Unsupported(const Op& op, const Pieces&... pieces) {
  return absl::UnimplementedError(
      absl::StrCat(op.name(), ": ", pieces..., " is not supported"));
}

// What the string attribute `name` stands for, by default the first choice.
template <typename T>
absl::StatusOr<T> Choice(
    const Op& op, std::string_view name,
    std::initializer_list<std::pair<std::string_view, T>> choices) {
  const auto* given = op.Find<std::string>(name);
  std::string known;
  for (const auto& [text, meaning] : choices) {
    if (given == nullptr || *given == text) return meaning;
    absl::StrAppend(&known, known.empty() ? "" : ", ", text);
  }
  return Invalid(op, name, " is \"", Printable(*given), "\", expected one of ",
                 known);
}

// The rule of an operator whose geometry has its output's dims, or whose output
// is like its first input.
template <auto kResolve>
absl::StatusOr<OpSchema::Types> Resolved(const Op& op, Inputs inputs) {
  STRAKE_ASSIGN_OR_RETURN(auto geometry, kResolve(op, inputs));
  if constexpr (requires { geometry.output_dims; }) {
    return OpSchema::Types{{inputs[0].dtype, std::move(geometry.output_dims)}};
  } else {
    return OpSchema::Types{inputs[0]};
  }
}

// `lower` for a node with one output.
template <absl::StatusOr<Value> (*kLower)(NodePlanner&)>
absl::StatusOr<NodePlanner::Values> One(NodePlanner& node) {
  STRAKE_ASSIGN_OR_RETURN(const Value output, kLower(node));
  return NodePlanner::Values{output};
}

// An integer or a bool to and from its value modulo 2^64.
inline uint64_t Widen(DType dtype, ElementBits bits) {
  return dtype == DType::kU64 ? bits
                              : static_cast<uint64_t>(ToInt64(dtype, bits));
}
inline ElementBits Wrap(DType dtype, uint64_t value) {
  return value & (~uint64_t{0} >> (64 - BitWidth(dtype)));
}

// Requires: it does not overflow, as for any dims of a checked type.
inline int64_t Product(DimSpan dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

inline int64_t Dot(DimSpan index, DimSpan strides) {
  return std::inner_product(strides.begin(), strides.end(), index.begin(),
                            int64_t{0});
}

inline bool IsLess(DType, double a, double b) { return a < b; }
inline bool IsLess(DType dtype, uint64_t a, uint64_t b) {
  return IsSignedInteger(dtype)
             ? static_cast<int64_t>(a) < static_cast<int64_t>(b)
             : a < b;
}

// A NaN on either side wins.
template <typename T>
T Max(DType dtype, T a, T b) {
  return IsLess(dtype, a, b) || std::isnan(b) ? b : a;
}

template <typename T>
T Min(DType dtype, T a, T b) {
  return IsLess(dtype, b, a) || std::isnan(b) ? b : a;
}

template <typename T>
T Lowest(DType dtype) {
  if constexpr (std::is_floating_point_v<T>) {
    return -std::numeric_limits<T>::infinity();
  } else {
    return IsSignedInteger(dtype) ? ~T{0} << (BitWidth(dtype) - 1) : 0;
  }
}

// Integers are truncated, and give 0 for a divisor of 0.
inline double Divide(DType, double a, double b) { return a / b; }
inline uint64_t Divide(DType dtype, uint64_t a, uint64_t b) {
  if (b == 0) return 0;
  if (!IsSignedInteger(dtype)) return a / b;
  if (b == ~uint64_t{0}) return 0 - a;  // The lowest value would trap.
  return static_cast<int64_t>(a) / static_cast<int64_t>(b);
}

}  // namespace strake::op_internal

#endif  // STRAKE_BACKENDS_OPS_STANDARD_H_
