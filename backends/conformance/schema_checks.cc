// The suite cannot know what a vendor's operator computes. It checks that the
// device runs what its schemas describe, writes each element of each output and
// nothing else, and leaves the inputs alone. The operands are a guess: one
// shape for all inputs, and 1 for each number that is required.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/operand.h"
#include "strake/backends/conformance/values.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::conformance {
namespace {

// The guesses that the schema accepts, row-major.
absl::StatusOr<std::vector<BoundOp>> GuessOperands(const OpSchema& schema) {
  const Op::Attribute samples[] = {int64_t{1},  1.0,          std::string(),
                                   Op::Ints{1}, Op::Reals{1}, Op::Strings()};
  Op op(schema.name);
  for (const AttributeRule& rule : schema.attributes) {
    if (rule.use == AttributeRule::kRequired)
      op.Set(rule.name, samples[rule.kind]);
  }
  std::vector<BoundOp> guesses;
  for (const DType dtype :
       {DType::kF32, DType::kF16, DType::kS8, DType::kS32}) {
    for (const Op::Ints& dims :
         {Op::Ints{2, 19, 7, 9}, Op::Ints{19, 19}, Op::Ints{37}}) {
      BoundOp guess = {
          op, std::vector(schema.min_inputs, *Layout::RowMajor(dtype, dims))};
      const auto types = schema.Infer(op, guess.input_types());
      if (absl::IsInternal(types.status())) return types.status();
      STRAKE_RETURN_IF_ERROR(ExpectReason(types.status()));
      if (!types.ok()) continue;
      if (types->size() > schema.max_outputs) {
        return Fault("it gives ", types->size(), " outputs, past max_outputs");
      }
      for (const TensorType& type : *types) {
        STRAKE_ASSIGN_OR_RETURN(guess.outputs.emplace_back(),
                                Layout::RowMajor(type.dtype, type.dims));
      }
      guesses.push_back(std::move(guess));
    }
  }
  return guesses;
}

// The outputs of a launch, each element of which held `before`.
absl::StatusOr<std::vector<std::vector<ElementBits>>> LaunchOver(
    const std::shared_ptr<const Kernel>& kernel, int64_t before) {
  const Device& device = kernel->device();
  const BoundOp& op = *kernel->op();
  std::vector<Values> values = MakeInputs(op, Data::kOrdinary, 0);
  for (const Layout& output : op.outputs) {
    values.push_back(
        {output.dtype(), std::vector(output.element_count(),
                                     FromInt64(output.dtype(), before))});
  }
  std::vector<Operand> operands;
  for (size_t i = 0; i < values.size(); ++i) {
    STRAKE_ASSIGN_OR_RETURN(Operand operand,
                            Operand::Allocate(device, op.operand(i)));
    STRAKE_RETURN_IF_ERROR(operand.Write(values[i]));
    operands.push_back(std::move(operand));
  }
  std::vector<Argument> arguments;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Tensor& tensor = operands[i].tensor();
    arguments.push_back(i < op.inputs.size() ? Argument::In(tensor)
                                             : Argument::Out(tensor));
  }
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer scratch,
      Buffer::Allocate(device.memory(), kernel->traits().scratch_bytes));
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          device.CreateQueue());
  STRAKE_RETURN_IF_ERROR(queue->Run(kernel, arguments, {.scratch = &scratch}));
  std::vector<std::vector<ElementBits>> outputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i < op.inputs.size()) {
      STRAKE_RETURN_IF_ERROR(operands[i].ExpectUnchanged());
      continue;
    }
    STRAKE_ASSIGN_OR_RETURN(Values output, operands[i].Read());
    outputs.push_back(std::move(output.elements));
  }
  return outputs;
}

// Returns whether the device takes it.
absl::StatusOr<bool> Try(const Device& device, const BoundOp& guess) {
  const absl::StatusOr<BoundOp> chosen = device.ChooseLayouts(guess);
  if (!chosen.ok()) {
    STRAKE_RETURN_IF_ERROR(
        ExpectRefusal(chosen.status(), absl::StatusCode::kUnimplemented));
    return false;
  }
  STRAKE_ASSIGN_OR_RETURN(const auto kernel,
                          device.BuildKernel({.op = *chosen}));
  STRAKE_ASSIGN_OR_RETURN(const auto first, LaunchOver(kernel, 0));
  STRAKE_ASSIGN_OR_RETURN(const auto second, LaunchOver(kernel, 101));
  for (size_t i = 0; i < first.size(); ++i) {
    const DType dtype = chosen->outputs[i].dtype();
    for (size_t at = 0; at < first[i].size(); ++at) {
      if (first[i][at] != second[i][at] &&
          first[i][at] == FromInt64(dtype, 0) &&
          second[i][at] == FromInt64(dtype, 101)) {
        return Fault("element ", at, " of output ", i, " is not written");
      }
    }
  }
  return true;
}

absl::Status CheckSchemas(Context& context) {
  OpSet ops;
  context.device().AddSchemasTo(ops);
  int listed = 0;
  int launched = 0;
  for (const OpSchema* schema : ops.schemas()) {
    if (!absl::StrContains(schema->name, '.')) continue;
    ++listed;
    context.Step("inferring " + schema->name);
    const auto guesses = GuessOperands(*schema);
    STRAKE_RETURN_IF_ERROR(WithContext(guesses.status(), schema->name));
    bool any_taken = false;
    for (const BoundOp& guess : *guesses) {
      context.Step("running " + guess.ToString());
      const absl::StatusOr<bool> taken = Try(context.device(), guess);
      STRAKE_RETURN_IF_ERROR(WithContext(taken.status(), guess.ToString()));
      any_taken |= *taken;
    }
    if (any_taken) ++launched;
  }
  if (listed == 0) return context.Skip("no such operator: it gives no schemas");
  const std::string coverage =
      absl::StrCat(launched, " of ", listed, " launched");
  return launched == 0 ? context.Skip(coverage + ": no guess at operands fits")
                       : context.Pass(coverage);
}

}  // namespace

std::vector<Check> SchemaChecks() {
  return {{"operators/vendors", CheckSchemas}};
}

}  // namespace strake::conformance
