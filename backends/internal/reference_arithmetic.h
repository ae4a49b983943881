// The reference's operators, on row-major arrays of wide numbers.

#ifndef STRAKE_BACKENDS_INTERNAL_REFERENCE_ARITHMETIC_H_
#define STRAKE_BACKENDS_INTERNAL_REFERENCE_ARITHMETIC_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"

namespace strake::reference_internal {

// Visits every index of `dims` in row-major order.
void ForEachIndex(absl::Span<const int64_t> dims,
                  absl::FunctionRef<void(absl::Span<const int64_t>)> visit);

// T is double for floats. For integers it is uint64_t, sign-extended, in which
// sums and products wrap as they do in any narrower type.
template <typename T>
struct Problem {
  const Op& op;
  absl::Span<const TensorType> types;
  absl::Span<const std::span<const T>> inputs;
  absl::Span<const int64_t> output_dims;
  std::span<T> output;  // Overlaps no input.
};

// Any operator but Cast and Reorder. Requires: the shape rules accept it, and
// the output is not empty.
template <typename T>
void Compute(const Problem<T>& problem);

}  // namespace strake::reference_internal

#endif  // STRAKE_BACKENDS_INTERNAL_REFERENCE_ARITHMETIC_H_
