// Each input is gathered into a row-major array, so that the arithmetic in
// internal/reference_arithmetic.cc knows nothing of layouts, and the result is
// scattered back.

#include "strake/backends/reference.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/internal/reference_arithmetic.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using reference_internal::ForEachIndex;
using Index = absl::Span<const int64_t>;

// Of an element's copy: a double or a uint64_t.
constexpr int64_t kValueBytes = 8;

// Counted from the lowest-addressed element.
int64_t PositionOf(const Layout& layout, Index index) {
  int64_t position = -layout.min_offset();
  for (int axis = 0; axis < layout.rank(); ++axis) {
    position += layout.AxisOffset(axis, index[axis]);
  }
  return position;
}

bool IsPadding(const Layout& layout, Index index) {
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (index[axis] >= layout.dims()[axis]) return true;
  }
  return false;
}

template <typename T, typename Read>
void Gather(const ReferenceInput& input, Read read, T* values) {
  const Layout& layout = input.layout;
  ForEachIndex(layout.dims(), [&](Index index) {
    *values++ =
        read(layout.dtype(), LoadElement(layout.dtype(), input.bytes.data(),
                                         PositionOf(layout, index)));
  });
}

template <typename T, typename Write>
void Scatter(const T* values, Write write, const ReferenceOutput& output) {
  const Layout& layout = output.layout;
  ForEachIndex(layout.padded_dims(), [&](Index index) {
    StoreElement(
        layout.dtype(), output.bytes.data(), PositionOf(layout, index),
        IsPadding(layout, index) ? 0 : write(layout.dtype(), *values++));
  });
}

// The value modulo 2^64. A float is truncated first, and 0 if it is not finite.
uint64_t Widen(DType dtype, ElementBits bits) {
  if (!IsFloat(dtype)) {
    return dtype == DType::kU64 ? bits
                                : static_cast<uint64_t>(ToInt64(dtype, bits));
  }
  const double value = ToDouble(dtype, bits);
  if (!std::isfinite(value)) return 0;
  const auto magnitude =
      static_cast<uint64_t>(std::fmod(std::abs(value), 0x1p64));
  return value < 0 ? 0 - magnitude : magnitude;
}

ElementBits Wrap(DType dtype, uint64_t value) {
  return value & (~uint64_t{0} >> (64 - BitWidth(dtype)));
}

// ONNX rounds a float that becomes four bits, to even, and truncates any other.
ElementBits CastToInteger(DType from, ElementBits bits, DType to) {
  if (!IsFloat(from) || BitWidth(to) != 4) return Wrap(to, Widen(from, bits));
  const double rounded = std::nearbyint(ToDouble(from, bits));
  return Wrap(to, Widen(DType::kF64, FromDouble(DType::kF64, rounded)));
}

ElementBits Unchanged(DType /*dtype*/, ElementBits bits) { return bits; }

// Runs the arithmetic on values of type T.
template <typename T>
void ComputeAs(const Op& op, absl::Span<const ReferenceInput> inputs,
               const ReferenceOutput& output, std::byte* scratch,
               T (*read)(DType, ElementBits), ElementBits (*write)(DType, T)) {
  static_assert(sizeof(T) == kValueBytes);
  T* next = reinterpret_cast<T*>(scratch);
  std::vector<TensorType> types;
  std::vector<std::span<const T>> values;
  for (const ReferenceInput& input : inputs) {
    Gather(input, read, next);
    types.push_back(TypeOf(input.layout));
    values.emplace_back(next, input.layout.element_count());
    next += input.layout.element_count();
  }
  reference_internal::Compute<T>(
      {op, types, values, output.layout.dims(),
       std::span(next, output.layout.element_count())});
  Scatter(next, write, output);
}

// Requires: CheckOperands() has passed, and `scratch` is as large as it says.
// Every operator in the table has one output.
void Evaluate(const Op& op, absl::Span<const ReferenceInput> inputs,
              const ReferenceOutput& output, std::byte* scratch) {
  if (output.layout.empty()) return;
  if (op.name() == "Cast" || op.name() == "Reorder") {
    const DType to = output.layout.dtype();
    const bool wrap = op.name() == "Cast" && IsInteger(to);
    const auto convert = [&](DType from, ElementBits bits) {
      return wrap ? CastToInteger(from, bits, to) : Convert(from, bits, to);
    };
    auto* elements = reinterpret_cast<ElementBits*>(scratch);
    Gather(inputs[0], convert, elements);
    Scatter(elements, Unchanged, output);
  } else if (IsFloat(inputs[0].layout.dtype())) {
    ComputeAs(op, inputs, output, scratch, ToDouble, FromDouble);
  } else {
    ComputeAs(op, inputs, output, scratch, Widen, Wrap);
  }
}

template <typename... Pieces>
absl::Status Invalid(const Op& op, const Pieces&... pieces) {
  return absl::InvalidArgumentError(
      absl::StrCat(Printable(op.name()), ": ", pieces...));
}

absl::Status CheckOperand(const Op& op, std::string_view role, size_t index,
                          const Layout& layout, size_t byte_count) {
  if (layout.is_opaque()) {
    return Invalid(op, role, " ", index, " is opaque, and only ",
                   Printable(layout.opaque_owner()), " can read it");
  }
  if (static_cast<int64_t>(byte_count) < layout.byte_size()) {
    return Invalid(op, role, " ", index, " has ", byte_count,
                   " bytes, expected at least ", layout.byte_size());
  }
  return absl::OkStatus();
}

// Returns the bytes of scratch that they need.
absl::StatusOr<int64_t> CheckOperands(
    const Op& op, absl::Span<const ReferenceInput> inputs,
    absl::Span<const ReferenceOutput> outputs) {
  std::vector<TensorType> input_types;
  for (const auto& [layout, bytes] : inputs) {
    STRAKE_RETURN_IF_ERROR(
        CheckOperand(op, "input", input_types.size(), layout, bytes.size()));
    input_types.push_back(TypeOf(layout));
  }
  std::vector<TensorType> output_types;
  for (const auto& [layout, bytes] : outputs) {
    STRAKE_RETURN_IF_ERROR(
        CheckOperand(op, "output", output_types.size(), layout, bytes.size()));
    if (layout.OverlapsItself()) {
      return Invalid(op, "the output ", layout, " overlaps itself");
    }
    output_types.push_back(TypeOf(layout));
  }
  return ReferenceScratchBytes(op, input_types, output_types);
}

}  // namespace

TensorType TypeOf(const Layout& layout) {
  return {layout.dtype(), {layout.dims().begin(), layout.dims().end()}};
}

absl::StatusOr<int64_t> ReferenceScratchBytes(
    const Op& op, absl::Span<const TensorType> inputs,
    absl::Span<const TensorType> outputs) {
  STRAKE_RETURN_IF_ERROR(CheckOperandTypes(op, inputs, outputs));
  CheckedInt elements = CheckedProduct(outputs[0].dims);
  if (elements.value() == 0) return 0;
  for (const TensorType& input : inputs) elements += CheckedProduct(input.dims);
  const std::optional<int64_t> bytes = (elements * kValueBytes).value();
  if (bytes) return *bytes;
  return absl::OutOfRangeError(
      absl::StrCat(op.name(), ": the size of its scratch overflows 64 bits"));
}

absl::Status RunReference(const Op& op, absl::Span<const ReferenceInput> inputs,
                          absl::Span<const ReferenceOutput> outputs) {
  STRAKE_ASSIGN_OR_RETURN(const int64_t bytes,
                          CheckOperands(op, inputs, outputs));
  const std::unique_ptr<std::byte[]> scratch(new (std::nothrow)
                                                 std::byte[bytes]);
  if (scratch == nullptr) {
    return absl::ResourceExhaustedError(absl::StrCat(
        op.name(), ": cannot allocate ", bytes, " bytes of scratch"));
  }
  Evaluate(op, inputs, outputs[0], scratch.get());
  return absl::OkStatus();
}

absl::Status RunReference(const Op& op, absl::Span<const ReferenceInput> inputs,
                          absl::Span<const ReferenceOutput> outputs,
                          std::span<std::byte> scratch) {
  STRAKE_ASSIGN_OR_RETURN(const int64_t bytes,
                          CheckOperands(op, inputs, outputs));
  if (std::ssize(scratch) < bytes) {
    return Invalid(op, "the scratch has ", scratch.size(),
                   " bytes, expected at least ", bytes);
  }
  if (reinterpret_cast<uintptr_t>(scratch.data()) % kValueBytes != 0) {
    return Invalid(op, "the scratch is not aligned to ", kValueBytes, " bytes");
  }
  Evaluate(op, inputs, outputs[0], scratch.data());
  return absl::OkStatus();
}

}  // namespace strake
