#include "strake/runtime/internal/plan/blocked_quantization.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

enum class Direction : uint8_t { kToCodes, kFromCodes };

absl::StatusOr<QuantizedLayout> LayoutOfCodes(ProgramBuilder& builder,
                                              const TensorType& codes,
                                              const BlockFactors& factors) {
  if (factors.block_size < 1) {
    return Invalid(builder.origin().op, ": block_size is ", factors.block_size,
                   ", expected at least 0");
  }
  STRAKE_ASSIGN_OR_RETURN(const int axis,
                          WrapAxis(factors.axis, codes.dims.size()));
  FactorTypes types = {.scales = builder.DTypeOf(factors.scales)};
  if (factors.zero_points != kNone) {
    types.zero_points = builder.DTypeOf(factors.zero_points);
  }
  STRAKE_ASSIGN_OR_RETURN(QuantizedLayout layout,
                          OnnxBlockedLayout(codes.dtype, codes.dims, axis,
                                            factors.block_size, types));
  for (const ValueRef part : {factors.scales, factors.zero_points}) {
    if (part != kNone && builder.DimsOf(part) != layout.scales->dims()) {
      return Invalid(builder.origin().op, ": the ",
                     part == factors.scales ? "scale" : "zero point", " is ",
                     builder.TypeOf(part), ", expected the dims ",
                     FormatDims(layout.scales->dims()), " for blocks of ",
                     factors.block_size, " along axis ", axis);
    }
  }
  return layout;
}

absl::StatusOr<ValueRef> CopyBlocks(ProgramBuilder& builder, ValueRef value,
                                    const BlockFactors& factors,
                                    Direction direction, DType dtype) {
  const bool to_codes = direction == Direction::kToCodes;
  const TensorType from = builder.TypeOf(value);
  const TensorType to = {dtype, from.dims};
  STRAKE_ASSIGN_OR_RETURN(
      const QuantizedLayout codes,
      LayoutOfCodes(builder, to_codes ? to : from, factors));
  QuantizedLayout plain;
  STRAKE_ASSIGN_OR_RETURN(
      plain.codes, Layout::RowMajor(to_codes ? from.dtype : dtype, from.dims));
  STRAKE_ASSIGN_OR_RETURN(const QuantizedCopyPlan plan,
                          QuantizedCopyPlan::Create(to_codes ? plain : codes,
                                                    to_codes ? codes : plain));
  const auto routine =
      [plan, to_codes, threads = builder.program().options.parallel_for.get()](
          absl::Span<const Tensor* const> operands) -> absl::Status {
    std::array<std::optional<HostMapping>, 3> inputs;
    for (size_t i = 0; i + 1 < operands.size(); ++i) {
      STRAKE_ASSIGN_OR_RETURN(inputs[i], operands[i]->Map(Access::kRead));
    }
    STRAKE_ASSIGN_OR_RETURN(const HostMapping output,
                            operands.back()->Map(Access::kWrite));
    QuantizedBytes source = {.codes = inputs[0]->bytes()};
    QuantizedBytes destination = {.codes = output.mutable_bytes()};
    QuantizedBytes& quantized = to_codes ? destination : source;
    quantized.scales = inputs[1]->bytes();
    if (inputs[2]) quantized.zero_points = inputs[2]->bytes();
    return plan.Run(source, destination, threads);
  };
  ValueRefs inputs = {value, factors.scales};
  if (factors.zero_points != kNone) inputs.push_back(factors.zero_points);
  STRAKE_ASSIGN_OR_RETURN(const ValueRefs outputs,
                          builder.Call(routine, std::move(inputs), {to}));
  return outputs[0];
}

absl::StatusOr<ValueRef> As(ProgramBuilder& builder, ValueRef value,
                            DType dtype) {
  if (builder.DTypeOf(value) == dtype) return value;
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef result,
      builder.NewHostValue({dtype, builder.TypeOf(value).dims},
                           builder.StorageOf({value})));
  STRAKE_RETURN_IF_ERROR(builder.CopyInto(value, result));
  return result;
}

absl::StatusOr<ValueRef> OnesLike(ProgramBuilder& builder, ValueRef value) {
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef one,
      builder.NewHostValue({DType::kF32, {}}, Storage::kConstant));
  STRAKE_ASSIGN_OR_RETURN(const Tensor scalar, builder.TensorOf(one));
  constexpr float kOne = 1;
  STRAKE_RETURN_IF_ERROR(
      scalar.buffer().Upload(std::as_bytes(std::span(&kOne, 1))));
  const TensorType type = builder.TypeOf(value);
  return builder.View(
      one, [&](const Tensor& tensor) { return tensor.Broadcast(type.dims); });
}

}  // namespace

absl::StatusOr<ValueRef> QuantizeBlocks(ProgramBuilder& builder, ValueRef value,
                                        BlockFactors factors, DType precision,
                                        DType dtype) {
  if (precision != DType::kF32) {
    // A quotient in f32, rounded to 16 bits, is the quotient in 16 bits.
    BlockFactors divisors = factors;
    divisors.zero_points = kNone;
    STRAKE_ASSIGN_OR_RETURN(divisors.scales,
                            As(builder, factors.scales, precision));
    STRAKE_ASSIGN_OR_RETURN(value, As(builder, value, precision));
    STRAKE_ASSIGN_OR_RETURN(value, CopyBlocks(builder, value, divisors,
                                              Direction::kToCodes, precision));
    STRAKE_ASSIGN_OR_RETURN(factors.scales, OnesLike(builder, factors.scales));
  }
  return CopyBlocks(builder, value, factors, Direction::kToCodes, dtype);
}

absl::StatusOr<ValueRef> DequantizeBlocks(ProgramBuilder& builder,
                                          ValueRef codes,
                                          const BlockFactors& factors,
                                          DType dtype) {
  return CopyBlocks(builder, codes, factors, Direction::kFromCodes, dtype);
}

}  // namespace strake::plan_internal
