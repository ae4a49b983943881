// A node becomes what its schema makes of it, from the parts offered here.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

// A Concat of more parts ends in a view, which its readers then name as their
// one source. A description of the plan would otherwise grow quadratically.
constexpr size_t kMaxSourceParts = 16;

}  // namespace

class Lowering::Planner final : public NodePlanner {
 public:
  static_assert(kAbsent == kNone);

  Planner(Lowering& lowering, const Call& call) : in_(lowering), call_(call) {}

  const Op& op() const override { return call_.node.op; }
  const Values& inputs() const override { return call_.inputs; }
  TensorType TypeOf(Value value) const override {
    return in_.builder_.TypeOf(value);
  }
  absl::StatusOr<std::optional<Op::Ints>> IntegerList(
      size_t input, std::string_view name) override {
    return in_.IntegerList(call_, input, name);
  }
  absl::StatusOr<Value> Scalar(DType dtype, int64_t number) override {
    return in_.IntegerConstant({dtype, {}}, number);
  }
  absl::StatusOr<Value> View(Value value,
                             ProgramBuilder::ViewFunction view) override {
    return in_.builder_.View(value, view);
  }
  absl::StatusOr<Value> Reshape(Value value,
                                absl::Span<const int64_t> dims) override {
    return in_.builder_.Reshape(value, dims);
  }
  absl::StatusOr<Value> Concat(const Values& parts, int64_t axis) override {
    return in_.Concat(parts, axis);
  }
  absl::StatusOr<Value> Compute(const Op& op, const Values& inputs) override {
    return in_.Arithmetic(op, inputs);
  }
  absl::StatusOr<Values> If() override { return in_.If(call_); }
  absl::StatusOr<Values> Loop() override { return in_.Loop(call_); }
  absl::StatusOr<Value> Quantize() override { return in_.Quantize(call_); }
  absl::StatusOr<Value> Dequantize() override { return in_.Dequantize(call_); }

 private:
  Lowering& in_;
  const Call& call_;
};

absl::StatusOr<ValueRefs> Lowering::LowerWith(const OpSchema& schema,
                                              const Call& call) {
  Planner planner(*this, call);
  if (schema.lower) return schema.lower(planner);
  STRAKE_ASSIGN_OR_RETURN(const ValueRef output,
                          Arithmetic(call.node.op, call.inputs));
  return ValueRefs{output};
}

absl::StatusOr<ValueRef> Lowering::Concat(const ValueRefs& parts,
                                          int64_t given_axis) {
  TensorType type = builder_.TypeOf(parts[0]);
  STRAKE_ASSIGN_OR_RETURN(const int axis,
                          WrapAxis(given_axis, type.dims.size()));
  CheckedInt length = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const TensorType part = builder_.TypeOf(parts[i]);
    if (part.dims.size() == type.dims.size()) type.dims[axis] = part.dims[axis];
    if (part != type) {
      return Invalid("Concat: input ", i, " is ", part, ", expected ", type);
    }
    length += part.dims[axis];
  }
  if (!length.value()) return absl::OutOfRangeError("a dim overflows");
  type.dims[axis] = *length.value();
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef whole,
      builder_.NewHostValue(type, builder_.StorageOf(parts)));

  int64_t begin = 0;
  for (const ValueRef part : parts) {
    const int64_t end = begin + builder_.DimsOf(part)[axis];
    STRAKE_ASSIGN_OR_RETURN(const ValueRef place,
                            builder_.View(whole, [&](const Tensor& tensor) {
                              return tensor.Slice(axis, begin, end);
                            }));
    STRAKE_RETURN_IF_ERROR(builder_.CopyInto(part, place));
    begin = end;
  }
  if (parts.size() > kMaxSourceParts && !builder_.IsConstant(whole)) {
    builder_.AddStep(StepKind::kView, {whole}, {whole});
  }
  return whole;
}

}  // namespace strake::plan_internal
