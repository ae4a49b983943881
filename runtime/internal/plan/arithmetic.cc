// The operators of op.h: folded by the reference, or given to a backend.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/placement.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/plan_options.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

// The output's type, if all that is wrong is the inputs' one element type.
std::optional<TensorType> OutputDespiteDType(const Op& op,
                                             std::vector<TensorType> types) {
  const DType dtype = types[0].dtype;
  for (TensorType& type : types) {
    if (std::exchange(type.dtype, DType::kF32) != dtype) return std::nullopt;
  }
  const auto outputs = InferOutputTypes(op, types);
  if (!outputs.ok()) return std::nullopt;
  TensorType output = outputs->front();
  if (output.dtype == DType::kF32) output.dtype = dtype;
  return output;
}

}  // namespace

absl::StatusOr<ValueRef> Lowering::Arithmetic(const Op& op,
                                              const ValueRefs& inputs) {
  std::vector<TensorType> types;
  types.reserve(inputs.size());
  for (const ValueRef input : inputs) types.push_back(builder_.TypeOf(input));
  const auto outputs = InferOutputTypes(op, types);
  if (!outputs.ok()) {
    const auto refused = OutputDespiteDType(op, std::move(types));
    if (!refused) return outputs.status();
    return Refuse(absl::UnimplementedError(outputs.status().message()),
                  *refused);
  }
  const TensorType& output = outputs->front();
  if (CheckedProduct(output.dims).value() == 0) {
    return builder_.NewHostValue(output, Storage::kConstant);
  }
  if (builder_.StorageOf(inputs) == Storage::kConstant &&
      !(*ops_.Find(op.name()))->costly) {
    return Fold(op, inputs, types, output);
  }
  return Place(op, inputs, output);
}

absl::StatusOr<ValueRef> Lowering::Fold(
    const Op& op, const ValueRefs& inputs,
    absl::Span<const TensorType> input_types, const TensorType& output_type) {
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef output,
      builder_.NewHostValue(output_type, Storage::kConstant));
  STRAKE_RETURN_IF_ERROR(CheckByteLimit(
      builder_.program(), ReferenceScratchBytes(op, input_types, {output_type})
                              .value_or(std::numeric_limits<int64_t>::max())));

  std::vector<HostMapping> mappings;
  std::vector<ReferenceInput> operands;
  for (const ValueRef input : inputs) {
    STRAKE_ASSIGN_OR_RETURN(const Tensor tensor, builder_.TensorOf(input));
    STRAKE_ASSIGN_OR_RETURN(mappings.emplace_back(), tensor.Map(Access::kRead));
    operands.push_back({tensor.layout(), mappings.back().bytes()});
  }
  STRAKE_ASSIGN_OR_RETURN(const Tensor tensor, builder_.TensorOf(output));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping target, tensor.Map(Access::kWrite));
  STRAKE_RETURN_IF_ERROR(
      RunReference(op, operands, {{tensor.layout(), target.mutable_bytes()}}));
  return output;
}

absl::StatusOr<ValueRef> Lowering::Place(const Op& op, const ValueRefs& inputs,
                                         const TensorType& output_type) {
  // Backends are asked in the graph's own types, so that one which narrows to
  // f16 does not draw the next along.
  BoundOp asked = {.op = op};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Layout& layout = builder_.LayoutOf(inputs[i]);
    const DType dtype = builder_.DTypeOf(inputs[i]);
    const bool is_constant = builder_.IsConstant(inputs[i]);
    if (is_constant) asked.constant_inputs.insert(i);
    STRAKE_ASSIGN_OR_RETURN(
        asked.inputs.emplace_back(),
        is_constant || (layout.is_opaque() && layout.dtype() != dtype)
            ? Layout::RowMajor(dtype, layout.dims())
        : layout.dtype() == dtype ? layout
                                  : layout.WithDType(dtype));
    STRAKE_RETURN_IF_ERROR(
        CheckByteLimit(builder_.program(), asked.inputs[i].byte_size()));
  }
  STRAKE_ASSIGN_OR_RETURN(
      asked.outputs.emplace_back(),
      Layout::RowMajor(output_type.dtype, output_type.dims));
  STRAKE_RETURN_IF_ERROR(
      CheckByteLimit(builder_.program(), asked.outputs[0].byte_size()));

  const auto& backends = builder_.program().options.backends;
  std::vector<std::string> reasons;
  for (int backend = 0; backend < std::ssize(backends); ++backend) {
    auto kernel = GetKernel(builder_.program(), backend, asked, op.name());
    if (!kernel.ok()) {
      absl::Status refusal = WithContext(
          kernel.status(), backends[backend].kernels->device()->info().backend);
      if (!absl::IsUnimplemented(refusal)) return refusal;
      reasons.emplace_back(refusal.message());
      continue;
    }
    ValueRefs operands(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      STRAKE_ASSIGN_OR_RETURN(
          operands[i],
          builder_.ForBackend(inputs[i], (*kernel)->op()->inputs[i], backend));
    }
    return builder_.Launch(StepKind::kOperator, backend, *std::move(kernel),
                           std::move(operands), output_type.dtype);
  }
  return Refuse(
      absl::UnimplementedError(absl::StrCat(
          "no backend takes ", op.name(), " on ", builder_.DTypeOf(inputs[0]),
          " (",
          reasons.empty() ? "none is listed" : absl::StrJoin(reasons, "; "),
          ")")),
      output_type);
}

}  // namespace strake::plan_internal
