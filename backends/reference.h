// The arithmetic of every operator in op.h, in plain scalar loops: the oracle
// that backends are tested against, and a fallback where speed does not matter.
//
//   const Layout layout = *Layout::RowMajor(DType::kF32, {3});
//   std::array<float, 3> x = {-1, 0, 2}, y;
//   absl::Status status =
//       RunReference(Op("Relu"), {{layout, std::as_bytes(std::span(x))}},
//                    {{layout, std::as_writable_bytes(std::span(y))}});
//
// Floats are computed in f64 and rounded once, to the output's type. Integers
// wrap. docs/operators.md lists the choices made where ONNX leaves one.

#ifndef STRAKE_BACKENDS_REFERENCE_H_
#define STRAKE_BACKENDS_REFERENCE_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/tensor/layout.h"

namespace strake {

class OpSet;

// Any layout but an opaque one. As for a copy plan, `bytes` begins at the
// layout's lowest-addressed byte and needs no alignment.
struct ReferenceInput {
  Layout layout;
  std::span<const std::byte> bytes;
};
struct ReferenceOutput {
  Layout layout;
  std::span<std::byte> bytes;
};

// Writes the outputs' elements, and zeros to their padding. It works on copies
// in the heap, so an output may overlap the inputs.
//
// Returns what ReferenceScratchBytes() does, InvalidArgument for an opaque
// layout, a span that is too short or an output that overlaps itself, and
// ResourceExhausted if the copies do not fit. Nothing is written then.
absl::Status RunReference(const Op& op, absl::Span<const ReferenceInput> inputs,
                          absl::Span<const ReferenceOutput> outputs);

// The same for an operator of `ops` (ops/op_set.h). Unimplemented if its schema
// has no arithmetic for these types.
absl::Status RunReference(const OpSet& ops, const Op& op,
                          absl::Span<const ReferenceInput> inputs,
                          absl::Span<const ReferenceOutput> outputs);

// As the first, with the copies in `scratch`, which must overlap no operand.
// InvalidArgument if it is too short or not aligned to 8 bytes.
absl::Status RunReference(const Op& op, absl::Span<const ReferenceInput> inputs,
                          absl::Span<const ReferenceOutput> outputs,
                          std::span<std::byte> scratch);

// The size of those copies: 8 bytes for each element of each operand, or 0 if
// the output is empty. Returns what CheckOperandTypes() does, and OutOfRange if
// the size overflows.
absl::StatusOr<int64_t> ReferenceScratchBytes(
    const Op& op, absl::Span<const TensorType> inputs,
    absl::Span<const TensorType> outputs);

// What the shape rules see of a layout.
TensorType TypeOf(const Layout& layout);

}  // namespace strake

#endif  // STRAKE_BACKENDS_REFERENCE_H_
