// QuantizeLinear and DequantizeLinear, as scaled copies. Blocked ones end in
// blocked_quantization.h.

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/blocked_quantization.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/copy_plan.h"

namespace strake::plan_internal {
namespace {

bool IsReal(DType dtype) {
  return dtype == DType::kF32 || dtype == DType::kF16 || dtype == DType::kBF16;
}

bool IsQuantized(DType dtype) {
  return IsInteger(dtype) ? BitWidth(dtype) <= 16
                          : IsFloat(dtype) && BitWidth(dtype) <= 8 &&
                                dtype != DType::kF8E8M0;
}

template <typename... Parts>
absl::Status Unsupported(const Op& op, const Parts&... parts) {
  return absl::UnimplementedError(
      absl::StrCat(op.name(), ": ", parts..., " is not supported"));
}

// The type that an attribute names by its ONNX number.
absl::StatusOr<DType> DTypeAttribute(const Op& op, std::string_view name,
                                     DType fallback) {
  const auto number = op.GetOr<int64_t>(name, 0);
  if (number == 0) return fallback;
  if (const auto dtype = DTypeFromOnnxNumber(number)) return *dtype;
  return Unsupported(op, name, " ", number);
}

// `value` as `dtype`, by a copy with `options`.
absl::StatusOr<ValueRef> CopyAs(ProgramBuilder& builder, ValueRef value,
                                DType dtype, const CopyOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef result,
      builder.NewHostValue({dtype, builder.TypeOf(value).dims},
                           builder.StorageOf({value})));
  STRAKE_RETURN_IF_ERROR(
      builder.CopyInto(value, result, StepKind::kCopy, &options));
  return result;
}

}  // namespace

struct Lowering::Quantization {
  bool HasZeroPoint() const {
    return absl::c_any_of(zero_points, [](double zero) { return zero != 0; });
  }

  // Whether a copy, which subtracts in f32, would round the integers near one.
  bool HasWideZeroPoint() const {
    return absl::c_any_of(zero_points,
                          [](double zero) { return std::abs(zero) > 0x1p23; });
  }

  bool HasFiniteScales() const {
    return absl::c_all_of(scales,
                          [](float scale) { return std::isfinite(scale); });
  }

  std::vector<float> scales;
  std::vector<double> zero_points = {0};
  int axis = 0;

  // If set, it takes the place of the above.
  std::optional<BlockFactors> blocks;
};

absl::StatusOr<Lowering::Quantization> Lowering::ReadQuantization(
    const Call& call) {
  const Op& op = call.node.op;
  const ValueRef scale = call.inputs[1];
  const auto block_size = op.GetOr<int64_t>("block_size", 0);
  const DType dtype = builder_.DTypeOf(scale);
  if ((!IsReal(dtype) && dtype != DType::kF8E8M0) ||
      (block_size == 0 && builder_.DimsOf(scale).size() > 1)) {
    return Unsupported(op, "a scale of ", builder_.TypeOf(scale));
  }
  if (block_size != 0) {
    return Quantization{.blocks = BlockFactors{scale, call.Input(2),
                                               op.GetOr<int64_t>("axis", 1),
                                               block_size}};
  }
  STRAKE_ASSIGN_OR_RETURN(const std::vector<double> scales,
                          KnownReals(scale, "the scale"));
  Quantization result = {.scales = {scales.begin(), scales.end()}};
  if (call.Input(2) != kNone) {
    STRAKE_ASSIGN_OR_RETURN(result.zero_points,
                            KnownReals(call.inputs[2], "the zero point"));
    if (result.zero_points.size() != scales.size()) {
      return Invalid(op.name(), ": it has ", result.zero_points.size(),
                     " zero points, expected ", scales.size());
    }
  }
  if (scales.size() != 1) {
    const auto dims = builder_.DimsOf(call.inputs[0]);
    STRAKE_ASSIGN_OR_RETURN(
        result.axis, WrapAxis(op.GetOr<int64_t>("axis", 1), dims.size()));
    if (dims[result.axis] != std::ssize(scales)) {
      return Invalid(op.name(), ": it has ", scales.size(),
                     " scales, expected 1 or ", dims[result.axis]);
    }
  }
  return result;
}

absl::StatusOr<ValueRef> Lowering::Quantize(const Call& call) {
  const Op& op = call.node.op;
  STRAKE_ASSIGN_OR_RETURN(Quantization given, ReadQuantization(call));
  ValueRef value = call.inputs[0];
  const bool has_zero_point = call.Input(2) != kNone;
  const DType zero_dtype =
      has_zero_point ? builder_.DTypeOf(call.inputs[2]) : DType::kU8;
  STRAKE_ASSIGN_OR_RETURN(const DType dtype,
                          DTypeAttribute(op, "output_dtype", zero_dtype));
  STRAKE_ASSIGN_OR_RETURN(
      const DType precision,
      DTypeAttribute(op, "precision", builder_.DTypeOf(call.inputs[1])));
  const DType from = builder_.DTypeOf(value);
  if (has_zero_point && dtype != zero_dtype) {
    return Invalid(op.name(), ": the zero point is ", zero_dtype, ", expected ",
                   dtype, " like output_dtype");
  }
  const TensorType output = {dtype, builder_.TypeOf(value).dims};
  if ((!IsReal(from) && from != DType::kS32) || !IsQuantized(dtype)) {
    return Refuse(Unsupported(op, from, " to ", dtype), output);
  }
  if (!IsReal(precision)) {
    return Refuse(Unsupported(op, "precision ", precision), output);
  }
  if (!given.HasFiniteScales()) {
    return Refuse(Unsupported(op, "a scale that is not finite"), output);
  }
  if (IsFloat(dtype) && op.GetOr<int64_t>("saturate", 1) == 0) {
    return Refuse(Unsupported(op, "saturate=0"), output);
  }
  if (IsFloat(dtype) && given.HasZeroPoint()) {
    return Refuse(Unsupported(op, "a zero point other than 0 for ", dtype),
                  output);
  }

  if (given.blocks) {
    return QuantizeBlocks(builder_, value, *given.blocks, precision, dtype);
  }
  if (precision != DType::kF32) {
    // A quotient in f32, rounded to 16 bits, is the quotient in 16 bits.
    for (float& scale : given.scales) {
      scale = ToFloat(precision, FromDouble(precision, scale));
    }
    if (from != precision) {
      STRAKE_ASSIGN_OR_RETURN(value, CopyAs(builder_, value, precision, {}));
    }
    CopyOptions divide;
    divide.destination_scaling = {.scales = given.scales, .axis = given.axis};
    // A scale of 0 is left to the last copy, which makes it the zero point.
    absl::c_replace(divide.destination_scaling->scales, 0.0F, 1.0F);
    STRAKE_ASSIGN_OR_RETURN(value, CopyAs(builder_, value, precision, divide));
    for (float& scale : given.scales) scale = scale == 0 ? 0 : 1;
  }
  CopyOptions options;
  options.destination_scaling = {
      .scales = given.scales,
      .zero_points = {given.zero_points.begin(), given.zero_points.end()},
      .axis = given.axis};
  return CopyAs(builder_, value, dtype, options);
}

// In s64, on a backend.
absl::StatusOr<ValueRef> Lowering::SubtractExactly(ValueRef value,
                                                   ValueRef zero_points,
                                                   int axis) {
  std::vector<int64_t> dims(builder_.DimsOf(value).size(), 1);
  if (!dims.empty()) {
    dims[axis] = builder_.LayoutOf(zero_points).element_count();
  }
  STRAKE_ASSIGN_OR_RETURN(zero_points, builder_.Reshape(zero_points, dims));
  STRAKE_ASSIGN_OR_RETURN(zero_points,
                          CopyAs(builder_, zero_points, DType::kS64, {}));
  STRAKE_ASSIGN_OR_RETURN(value, CopyAs(builder_, value, DType::kS64, {}));
  STRAKE_ASSIGN_OR_RETURN(const ValueRefs difference,
                          Arithmetic(Op("Sub"), {value, zero_points}));
  return difference[0];
}

absl::StatusOr<ValueRef> Lowering::Dequantize(const Call& call) {
  if (survey_ != nullptr) survey_->dequantizes = true;
  const Op& op = call.node.op;
  STRAKE_ASSIGN_OR_RETURN(Quantization given, ReadQuantization(call));
  const DType from = builder_.DTypeOf(call.inputs[0]);
  STRAKE_ASSIGN_OR_RETURN(
      const DType dtype,
      DTypeAttribute(op, "output_dtype", builder_.DTypeOf(call.inputs[1])));
  if (call.Input(2) != kNone && builder_.DTypeOf(call.inputs[2]) != from) {
    return Invalid(op.name(), ": the zero point is ",
                   builder_.DTypeOf(call.inputs[2]), ", expected ", from);
  }
  const TensorType output = {dtype, builder_.TypeOf(call.inputs[0]).dims};
  if ((!IsQuantized(from) && from != DType::kS32) || !IsReal(dtype)) {
    return Refuse(Unsupported(op, from, " to ", dtype), output);
  }
  if (!given.HasFiniteScales()) {
    return Refuse(Unsupported(op, "a scale that is not finite"), output);
  }
  ValueRef value = call.inputs[0];
  if (given.blocks) {
    if (from == DType::kS32 && call.Input(2) != kNone) {
      return Refuse(Unsupported(op, "a zero point for blocks of s32"), output);
    }
    return DequantizeBlocks(builder_, value, *given.blocks, dtype);
  }
  if (from == DType::kS32 && given.HasWideZeroPoint()) {
    STRAKE_ASSIGN_OR_RETURN(value,
                            SubtractExactly(value, call.inputs[2], given.axis));
    given.zero_points = {0};
  }
  CopyOptions options;
  options.source_scaling = {
      .scales = given.scales,
      .offsets = {given.zero_points.begin(), given.zero_points.end()},
      .axis = given.axis};
  return CopyAs(builder_, value, dtype, options);
}

}  // namespace strake::plan_internal
