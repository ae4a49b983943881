// Each input is gathered into a row-major array, so that a schema's arithmetic
// knows nothing of layouts, and the results are scattered back.

#include "strake/backends/reference.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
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
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/ops/standard.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using Index = absl::Span<const int64_t>;
using Inputs = absl::Span<const ReferenceInput>;
using Outputs = absl::Span<const ReferenceOutput>;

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

// Runs the arithmetic on values of type T.
template <typename T>
void ComputeAs(const std::function<void(const ReferenceProblem<T>&)>& compute,
               const Op& op, Inputs inputs, Outputs outputs, std::byte* scratch,
               T (*read)(DType, ElementBits), ElementBits (*write)(DType, T)) {
  static_assert(sizeof(T) == kValueBytes);
  T* next = reinterpret_cast<T*>(scratch);
  const auto lay_out = [&](const auto& operands, auto& arrays) {
    OpSchema::Types types;
    for (const auto& operand : operands) {
      types.push_back(TypeOf(operand.layout));
      arrays.emplace_back(next, operand.layout.element_count());
      next += operand.layout.element_count();
    }
    return types;
  };
  std::vector<std::span<T>> gathered;
  std::vector<std::span<T>> results;
  const OpSchema::Types input_types = lay_out(inputs, gathered);
  const OpSchema::Types output_types = lay_out(outputs, results);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Gather(inputs[i], read, gathered[i].data());
  }
  compute({op, input_types, output_types,
           std::vector<std::span<const T>>(gathered.begin(), gathered.end()),
           results});
  for (size_t i = 0; i < outputs.size(); ++i) {
    Scatter(results[i].data(), write, outputs[i]);
  }
}

// Requires: CheckOperands() has passed, and `scratch` is as large as it says.
absl::Status Evaluate(const OpSchema& schema, const Op& op, Inputs inputs,
                      Outputs outputs, std::byte* scratch) {
  if (std::ranges::all_of(outputs, &Layout::empty, &ReferenceOutput::layout)) {
    return absl::OkStatus();
  }
  const bool has_floats = std::ranges::any_of(
      inputs, [](const auto& input) { return IsFloat(input.layout.dtype()); });
  if (schema.convert != nullptr) {
    const auto convert = [&](DType from, ElementBits bits) {
      return schema.convert(from, bits, outputs[0].layout.dtype());
    };
    auto* elements = reinterpret_cast<ElementBits*>(scratch);
    Gather(inputs[0], convert, elements);
    Scatter(elements, [](DType, ElementBits bits) { return bits; }, outputs[0]);
  } else if (has_floats && schema.reals) {
    ComputeAs(schema.reals, op, inputs, outputs, scratch, ToDouble, FromDouble);
  } else if (!has_floats && schema.integers) {
    ComputeAs(schema.integers, op, inputs, outputs, scratch, op_internal::Widen,
              op_internal::Wrap);
  } else {
    return absl::UnimplementedError(
        absl::StrCat(schema.name, " has no reference for ",
                     has_floats ? "floats" : "integers"));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> ScratchBytes(const OpSchema& schema, const Op& op,
                                     absl::Span<const TensorType> inputs,
                                     absl::Span<const TensorType> outputs) {
  STRAKE_RETURN_IF_ERROR(schema.CheckOperands(op, inputs, outputs));
  CheckedInt elements = 0;
  for (const TensorType& type : outputs) elements += CheckedProduct(type.dims);
  if (elements.value() == 0) return 0;
  for (const TensorType& type : inputs) elements += CheckedProduct(type.dims);
  const std::optional<int64_t> bytes = (elements * kValueBytes).value();
  if (bytes) return *bytes;
  return absl::OutOfRangeError(
      absl::StrCat(op.name(), ": the size of its scratch overflows 64 bits"));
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
absl::StatusOr<int64_t> CheckOperands(const OpSchema& schema, const Op& op,
                                      Inputs inputs, Outputs outputs) {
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
  return ScratchBytes(schema, op, input_types, output_types);
}

}  // namespace

TensorType TypeOf(const Layout& layout) {
  return {layout.dtype(), {layout.dims().begin(), layout.dims().end()}};
}

absl::StatusOr<int64_t> ReferenceScratchBytes(
    const Op& op, absl::Span<const TensorType> inputs,
    absl::Span<const TensorType> outputs) {
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema,
                          OpSet::Standard().FindKernel(op.name()));
  return ScratchBytes(*schema, op, inputs, outputs);
}

absl::Status RunReference(const Op& op, Inputs inputs, Outputs outputs) {
  return RunReference(OpSet::Standard(), op, inputs, outputs);
}

absl::Status RunReference(const OpSet& ops, const Op& op, Inputs inputs,
                          Outputs outputs) {
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema, ops.FindKernel(op.name()));
  STRAKE_ASSIGN_OR_RETURN(const int64_t bytes,
                          CheckOperands(*schema, op, inputs, outputs));
  const std::unique_ptr<std::byte[]> scratch(new (std::nothrow)
                                                 std::byte[bytes]);
  if (scratch == nullptr) {
    return absl::ResourceExhaustedError(absl::StrCat(
        op.name(), ": cannot allocate ", bytes, " bytes of scratch"));
  }
  return Evaluate(*schema, op, inputs, outputs, scratch.get());
}

absl::Status RunReference(const Op& op, Inputs inputs, Outputs outputs,
                          std::span<std::byte> scratch) {
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema,
                          OpSet::Standard().FindKernel(op.name()));
  STRAKE_ASSIGN_OR_RETURN(const int64_t bytes,
                          CheckOperands(*schema, op, inputs, outputs));
  if (std::ssize(scratch) < bytes) {
    return Invalid(op, "the scratch has ", scratch.size(),
                   " bytes, expected at least ", bytes);
  }
  if (reinterpret_cast<uintptr_t>(scratch.data()) % kValueBytes != 0) {
    return Invalid(op, "the scratch is not aligned to ", kValueBytes, " bytes");
  }
  return Evaluate(*schema, op, inputs, outputs, scratch.data());
}

}  // namespace strake
