// Each input is gathered into a row-major array, so that the arithmetic in
// internal/reference_arithmetic.cc knows nothing of layouts, and the result is
// scattered back.

#include "strake/backends/reference.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/internal/reference_arithmetic.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/number.h"
#include "strake/platform/internal/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using reference_internal::ForEachIndex;
using Index = absl::Span<const int64_t>;
using Elements = std::vector<ElementBits>;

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

Elements Gather(const ReferenceInput& input) {
  const Layout& layout = input.layout;
  Elements elements;
  elements.reserve(layout.element_count());
  ForEachIndex(layout.dims(), [&](Index index) {
    elements.push_back(LoadElement(layout.dtype(), input.bytes.data(),
                                   PositionOf(layout, index)));
  });
  return elements;
}

void Scatter(const Elements& elements, const ReferenceOutput& output) {
  const Layout& layout = output.layout;
  auto next = elements.begin();
  ForEachIndex(layout.padded_dims(), [&](Index index) {
    StoreElement(layout.dtype(), output.bytes.data(), PositionOf(layout, index),
                 IsPadding(layout, index) ? 0 : *next++);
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

Elements ConvertAll(const ReferenceInput& input, DType to, bool wrap) {
  const DType from = input.layout.dtype();
  Elements elements = Gather(input);
  for (ElementBits& bits : elements) {
    bits = wrap ? Wrap(to, Widen(from, bits)) : Convert(from, bits, to);
  }
  return elements;
}

// Runs the arithmetic on values of type T.
template <typename T>
Elements ComputeAs(const Op& op, absl::Span<const TensorType> types,
                   absl::Span<const ReferenceInput> inputs,
                   const TensorType& output, T (*read)(DType, ElementBits),
                   ElementBits (*write)(DType, T)) {
  std::vector<std::vector<T>> values(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const ElementBits bits : Gather(inputs[i])) {
      values[i].push_back(read(types[i].dtype, bits));
    }
  }
  Elements elements;
  for (const T value :
       reference_internal::Compute<T>({op, types, values, output.dims})) {
    elements.push_back(write(output.dtype, value));
  }
  return elements;
}

absl::Status CheckOperand(const Op& op, std::string_view role, size_t index,
                          const Layout& layout, size_t byte_count) {
  if (layout.is_opaque()) {
    return absl::InvalidArgumentError(
        absl::StrCat(op.name(), ": ", role, " ", index, " is opaque, and only ",
                     layout.opaque_owner(), " can read it"));
  }
  if (static_cast<int64_t>(byte_count) < layout.byte_size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(op.name(), ": ", role, " ", index, " has ", byte_count,
                     " bytes, expected at least ", layout.byte_size()));
  }
  return absl::OkStatus();
}

}  // namespace

TensorType TypeOf(const Layout& layout) {
  return {layout.dtype(), {layout.dims().begin(), layout.dims().end()}};
}

absl::Status RunReference(const Op& op, absl::Span<const ReferenceInput> inputs,
                          absl::Span<const ReferenceOutput> outputs) {
  std::vector<TensorType> types;
  for (const auto& [layout, bytes] : inputs) {
    STRAKE_RETURN_IF_ERROR(
        CheckOperand(op, "input", types.size(), layout, bytes.size()));
    types.push_back(TypeOf(layout));
  }
  std::vector<TensorType> output_types;
  for (const auto& [layout, bytes] : outputs) {
    STRAKE_RETURN_IF_ERROR(
        CheckOperand(op, "output", output_types.size(), layout, bytes.size()));
    if (layout.OverlapsItself()) {
      return absl::InvalidArgumentError(
          absl::StrCat(op.name(), ": the output ", layout, " overlaps itself"));
    }
    output_types.push_back(TypeOf(layout));
  }
  STRAKE_RETURN_IF_ERROR(CheckOperandTypes(op, types, output_types));

  // Every operator in the table has one output.
  const ReferenceOutput& output = outputs[0];
  const TensorType& type = output_types[0];
  if (output.layout.empty()) return absl::OkStatus();
  if (op.name() == "Cast" || op.name() == "Reorder") {
    const bool wrap = op.name() == "Cast" && IsInteger(type.dtype);
    Scatter(ConvertAll(inputs[0], type.dtype, wrap), output);
  } else if (IsFloat(types[0].dtype)) {
    Scatter(ComputeAs(op, types, inputs, type, ToDouble, FromDouble), output);
  } else {
    Scatter(ComputeAs(op, types, inputs, type, Widen, Wrap), output);
  }
  return absl::OkStatus();
}

}  // namespace strake
