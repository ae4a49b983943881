// A node becomes what its schema makes of it, from the parts offered here.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/number.h"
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
  size_t output_count() const override { return call_.node.outputs.size(); }
  TensorType TypeOf(Value value) const override {
    return in_.builder_.TypeOf(value);
  }
  absl::StatusOr<std::optional<Op::Ints>> IntegerList(
      size_t input, std::string_view name, int64_t longest) override {
    return in_.IntegerList(call_, input, name, longest);
  }
  absl::StatusOr<std::optional<Op::Reals>> RealList(
      size_t input, std::string_view name) override {
    return in_.RealList(call_, input, name);
  }
  absl::StatusOr<Value> Scalar(DType dtype, double number) override {
    std::array<std::byte, sizeof(ElementBits)> bytes = {};
    StoreElement(dtype, bytes.data(), 0, FromDouble(dtype, number));
    return Constant({dtype, {}},
                    std::span(bytes).first(CeilDiv(BitWidth(dtype), 8)));
  }
  absl::StatusOr<Value> Integers(absl::Span<const int64_t> list) override {
    return Constant({DType::kS64, {std::ssize(list)}},
                    std::as_bytes(std::span(list)));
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
  absl::StatusOr<Value> Gather(Value value, Value indices,
                               int64_t axis) override {
    return in_.Gather(value, indices, axis);
  }
  absl::StatusOr<Values> ComputeAll(const Op& op,
                                    const Values& inputs) override {
    return in_.Arithmetic(op, inputs);
  }
  absl::StatusOr<Values> If() override { return in_.If(call_); }
  absl::StatusOr<Values> Loop() override { return in_.Loop(call_); }
  absl::StatusOr<Value> Quantize() override { return in_.Quantize(call_); }
  absl::StatusOr<Value> Dequantize() override { return in_.Dequantize(call_); }

 private:
  absl::StatusOr<Value> Constant(const TensorType& type,
                                 std::span<const std::byte> bytes) {
    STRAKE_ASSIGN_OR_RETURN(
        const Value value, in_.builder_.NewHostValue(type, Storage::kConstant));
    STRAKE_ASSIGN_OR_RETURN(const Tensor tensor, in_.builder_.TensorOf(value));
    STRAKE_RETURN_IF_ERROR(tensor.buffer().Upload(bytes));
    return value;
  }

  Lowering& in_;
  const Call& call_;
};

absl::StatusOr<ValueRefs> Lowering::LowerWith(const OpSchema& schema,
                                              const Call& call) {
  Planner planner(*this, call);
  STRAKE_ASSIGN_OR_RETURN(ValueRefs outputs,
                          schema.lower ? schema.lower(planner)
                                       : Arithmetic(call.node.op, call.inputs));
  const size_t wanted = call.node.outputs.size();
  if (outputs.size() < wanted) {
    return Invalid(schema.name, ": the output count is ", wanted,
                   ", expected at most ", outputs.size());
  }
  outputs.resize(wanted);
  return outputs;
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
