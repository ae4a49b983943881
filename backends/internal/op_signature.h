// What the sources of //backends:op share.

#ifndef STRAKE_BACKENDS_INTERNAL_OP_SIGNATURE_H_
#define STRAKE_BACKENDS_INTERNAL_OP_SIGNATURE_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"

namespace strake::op_internal {

using DimSpan = absl::Span<const int64_t>;
using Inputs = absl::Span<const TensorType>;

// Checks that `op` is one of `names`, and its attributes, its count of inputs
// and their sizes against the table.
absl::Status CheckSignature(const Op& op, Inputs inputs,
                            std::initializer_list<std::string_view> names);

// Refuses a negative dim, and dims whose product overflows, even with those
// that are 0 left out: so no partial product of them overflows either.
absl::Status CheckDims(const Op& op, DimSpan dims);

// Requires: `op` is in the table, so that its name is safe to print.
template <typename... Pieces>
absl::Status Invalid(const Op& op, const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(op.name(), ": ", pieces...));
}

}  // namespace strake::op_internal

#endif  // STRAKE_BACKENDS_INTERNAL_OP_SIGNATURE_H_
