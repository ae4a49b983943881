// What the sources of the standard operators share. Each source is a family,
// and ends with its schemas: a new operator is one more of those.

#ifndef STRAKE_BACKENDS_OPS_STANDARD_H_
#define STRAKE_BACKENDS_OPS_STANDARD_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/schema.h"
#include "strake/platform/dtype.h"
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

Schemas AlongAxesSchemas();
Schemas ElementwiseSchemas();
Schemas PrimitiveSchemas();
Schemas ProductSchemas();
Schemas ViewSchemas();
Schemas WindowSchemas();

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

// Requires: `op` has a schema, so that its name is safe to print.
template <typename... Pieces>
absl::Status Invalid(const Op& op, const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(op.name(), ": ", pieces...));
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

}  // namespace strake::op_internal

#endif  // STRAKE_BACKENDS_OPS_STANDARD_H_
