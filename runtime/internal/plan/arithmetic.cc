// The operators that have kernels: folded by the reference, or given to a
// backend. The reference also runs a vendor's operator that no backend takes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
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

// The outputs' types, if all that is wrong is the inputs' one element type.
std::optional<OpSchema::Types> OutputsDespiteDType(const OpSchema& schema,
                                                   const Op& op,
                                                   OpSchema::Types types) {
  if (types.empty()) return std::nullopt;
  const DType dtype = types[0].dtype;
  for (TensorType& type : types) {
    if (std::exchange(type.dtype, DType::kF32) != dtype) return std::nullopt;
  }
  auto outputs = schema.Infer(op, types);
  if (!outputs.ok()) return std::nullopt;
  for (TensorType& output : *outputs) {
    if (output.dtype == DType::kF32) output.dtype = dtype;
  }
  return *std::move(outputs);
}

bool IsEmpty(const TensorType& type) {
  return CheckedProduct(type.dims).value() == 0;
}

}  // namespace

absl::StatusOr<ValueRefs> Lowering::Arithmetic(const Op& op,
                                               const ValueRefs& inputs) {
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema, ops_->FindKernel(op.name()));
  OpSchema::Types types;
  types.reserve(inputs.size());
  for (const ValueRef input : inputs) types.push_back(builder_.TypeOf(input));
  const auto outputs = schema->Infer(op, types);
  if (!outputs.ok()) {
    const auto refused = OutputsDespiteDType(*schema, op, std::move(types));
    if (!refused) return outputs.status();
    return RefuseAll(absl::UnimplementedError(outputs.status().message()),
                     *refused);
  }
  if (std::ranges::all_of(*outputs, IsEmpty)) {
    return builder_.Call([](auto) { return absl::OkStatus(); }, {}, *outputs);
  }
  if (builder_.StorageOf(inputs) == Storage::kConstant && !schema->costly &&
      schema->HasReference(types)) {
    return ByReference(op, inputs, *outputs);
  }
  return Place(op, inputs, *outputs);
}

absl::StatusOr<ValueRefs> Lowering::ByReference(
    const Op& op, const ValueRefs& inputs,
    absl::Span<const TensorType> output_types) {
  // It works on a copy of each operand, beside the results.
  CheckedInt bytes = 0;
  for (const ValueRef input : inputs) {
    bytes += CheckedProduct(builder_.DimsOf(input)) * sizeof(double);
  }
  for (const TensorType& type : output_types) {
    bytes += CheckedProduct(type.dims) *
             (sizeof(double) + CeilDiv(BitWidth(type.dtype), 8));
  }
  STRAKE_RETURN_IF_ERROR(CheckByteLimit(
      builder_.program(),
      bytes.value().value_or(std::numeric_limits<int64_t>::max())));
  const auto routine =
      [ops = *ops_, op, input_count = inputs.size()](
          absl::Span<const Tensor* const> operands) -> absl::Status {
    std::vector<HostMapping> mappings;
    std::vector<ReferenceInput> from;
    std::vector<ReferenceOutput> to;
    for (const Tensor* tensor : operands) {
      const bool is_input = from.size() < input_count;
      STRAKE_ASSIGN_OR_RETURN(
          mappings.emplace_back(),
          tensor->Map(is_input ? Access::kRead : Access::kWrite));
      if (is_input) {
        from.push_back({tensor->layout(), mappings.back().bytes()});
      } else {
        to.push_back({tensor->layout(), mappings.back().mutable_bytes()});
      }
    }
    return RunReference(ops, op, from, to);
  };
  return builder_.Call(routine, inputs, output_types);
}

// Backends are asked in the graph's own types, so that one which narrows to f16
// does not draw the next along.
absl::StatusOr<BoundOp> Lowering::Ask(BoundOp operation,
                                      const ValueRefs& inputs) {
  operation.inputs.resize(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Layout& layout = builder_.LayoutOf(inputs[i]);
    const DType dtype = builder_.DTypeOf(inputs[i]);
    const bool is_constant = builder_.IsConstant(inputs[i]);
    if (is_constant) operation.constant_inputs.insert(i);
    STRAKE_ASSIGN_OR_RETURN(
        operation.inputs[i],
        is_constant || (layout.is_opaque() && layout.dtype() != dtype)
            ? Layout::RowMajor(dtype, layout.dims())
        : layout.dtype() == dtype ? layout
                                  : layout.WithDType(dtype));
  }
  for (const Layout& layout : operation.operands()) {
    STRAKE_RETURN_IF_ERROR(
        CheckByteLimit(builder_.program(), layout.byte_size()));
  }
  return operation;
}

absl::StatusOr<ValueRefs> Lowering::PlaceOn(int backend, const BoundOp& asked,
                                            const ValueRefs& inputs,
                                            std::string_view title) {
  STRAKE_ASSIGN_OR_RETURN(std::shared_ptr<const Kernel> kernel,
                          GetKernel(builder_.program(), backend, asked, title));
  ValueRefs operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    STRAKE_ASSIGN_OR_RETURN(
        operands[i],
        builder_.ForBackend(inputs[i], kernel->op()->inputs[i], backend));
  }
  return builder_.Launch(StepKind::kOperator, backend, std::move(kernel),
                         std::move(operands), asked.output_types());
}

absl::StatusOr<ValueRefs> Lowering::Place(
    const Op& op, const ValueRefs& inputs,
    absl::Span<const TensorType> output_types) {
  BoundOp asked = {.op = op};
  for (const TensorType& type : output_types) {
    STRAKE_ASSIGN_OR_RETURN(asked.outputs.emplace_back(),
                            Layout::RowMajor(type.dtype, type.dims));
  }
  STRAKE_ASSIGN_OR_RETURN(asked, Ask(std::move(asked), inputs));
  if (survey_ != nullptr) {
    for (int backend = 0; backend < survey_->first_taker; ++backend) {
      if (GetOffer(builder_.program(), backend, asked, op.name()).ok()) {
        survey_->first_taker = backend;
      }
    }
    ValueRefs outputs;
    for (const TensorType& type : output_types) {
      STRAKE_ASSIGN_OR_RETURN(
          outputs.emplace_back(),
          builder_.NewHostValue(type, Storage::kActivation));
    }
    return outputs;
  }

  const auto& backends = builder_.program().options.backends;
  std::vector<std::string> reasons;
  for (int backend = 0; backend < std::ssize(backends); ++backend) {
    auto outputs = PlaceOn(backend, asked, inputs, op.name());
    if (outputs.ok()) return outputs;
    absl::Status refusal = WithContext(
        outputs.status(), backends[backend].kernels->device()->info().backend);
    if (!absl::IsUnimplemented(refusal)) return refusal;
    reasons.emplace_back(refusal.message());
  }
  if (absl::StrContains(op.name(), '.') &&
      (*ops_->Find(op.name()))->HasReference(asked.input_types())) {
    return ByReference(op, inputs, output_types);
  }
  return RefuseAll(
      absl::UnimplementedError(absl::StrCat(
          "no backend takes ", op.name(), " on ", asked.operand(0).dtype(),
          " (",
          reasons.empty() ? "none is listed" : absl::StrJoin(reasons, "; "),
          ")")),
      output_types);
}

}  // namespace strake::plan_internal
