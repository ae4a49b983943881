// The walk over a graph, and the reading of operands that must be known.

#include "strake/runtime/internal/plan/lowering.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/plan/placement.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/program_builder.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

// Far more than any list of scales. A broadcast constant may claim any length.
constexpr int64_t kMaxKnownElements = int64_t{1} << 24;

// Inputs and outputs together. Only the likes of Concat and Loop have more.
constexpr int64_t kMaxFixedOperands = 6;

// Requires: `tensor` is row-major on the host.
template <typename T>
absl::StatusOr<std::vector<T>> ReadNumbers(const Tensor& tensor,
                                           T (*convert)(DType, ElementBits)) {
  STRAKE_ASSIGN_OR_RETURN(const HostMapping mapping, tensor.Map(Access::kRead));
  std::vector<T> numbers(tensor.layout().element_count());
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = convert(
        tensor.dtype(), LoadElement(tensor.dtype(), mapping.bytes().data(), i));
  }
  return numbers;
}

PlanPort PortAt(const std::vector<PlanPort>& ports, size_t index) {
  return ports.empty() ? PlanPort() : ports[index];
}

// The layout and space of a port for a value of this type.
absl::StatusOr<std::pair<Layout, int>> Resolve(const Program& program,
                                               const PlanPort& port,
                                               const TensorType& type) {
  const int space = program.FindSpace(port.memory.get());
  if (space == kNone) {
    return Invalid("its port is in ", port.memory->name(),
                   ", expected the memory of the host or a backend");
  }
  STRAKE_ASSIGN_OR_RETURN(const Layout row_major,
                          Layout::RowMajor(type.dtype, type.dims));
  const Layout layout = port.layout.value_or(row_major);
  if (layout.is_opaque() || layout.OverlapsItself() ||
      layout.dims() != row_major.dims() ||
      (layout.dtype() != type.dtype &&
       (layout.dtype() != DType::kF16 || type.dtype != DType::kF32))) {
    return Invalid("its port is ", layout, ", expected a writable ", type,
                   " that is not opaque");
  }
  return std::pair(layout, space);
}

}  // namespace

Lowering::Lowering(Program& program) : builder_(program) {
  for (int i = 0; i < std::ssize(program.options.backends); ++i) {
    if (ClaimsSubgraphs(program.options.backends[i])) last_claimer_ = i;
  }
}

absl::Status Lowering::LowerModel(const Graph& graph,
                                  absl::Span<const TensorType> types,
                                  absl::Span<const Tensor> examples,
                                  const std::set<size_t>& fixed) {
  Program& program = builder_.program();
  has_examples_ = !examples.empty();
  ValueRefs inputs;
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string& name = graph.value_names()[graph.inputs()[i].value];
    builder_.origin() = {"Input", name,
                         provenance_.OfInput(i, IsFloat(types[i].dtype))};
    const absl::StatusOr<ValueRef> input =
        LowerInput(types[i], PortAt(program.options.inputs, i),
                   fixed.contains(i) ? &examples[i] : nullptr);
    STRAKE_RETURN_IF_ERROR(
        WithContext(input.status(), "input " + Quoted(name)));
    inputs.push_back(*input);
  }
  program.input_count = types.size();
  const size_t input_blocks = program.blocks.size();

  const absl::StatusOr<ValueRefs> lowered = LowerGraph(graph, inputs, {});
  STRAKE_RETURN_IF_ERROR(CheckRefusals());
  STRAKE_RETURN_IF_ERROR(lowered.status());
  const ValueRefs& outputs = *lowered;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = graph.value_names()[graph.outputs()[i]];
    builder_.origin() = {"Output", name};
    const absl::StatusOr<ValueRef> output = LowerOutput(
        outputs[i], PortAt(program.options.outputs, i), input_blocks);
    STRAKE_RETURN_IF_ERROR(
        WithContext(output.status(), "output " + Quoted(name)));
    program.outputs.push_back(*output);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    builder_.origin() = {"Output", graph.value_names()[graph.outputs()[i]]};
    builder_.AddStep(StepKind::kOutput, {program.outputs[i]}, {});
  }
  return absl::OkStatus();
}

absl::StatusOr<ValueRef> Lowering::LowerInput(const TensorType& type,
                                              const PlanPort& port,
                                              const Tensor* fixed_values) {
  const Program& program = builder_.program();
  // Fixed values are only compared, which the host does.
  STRAKE_ASSIGN_OR_RETURN(
      const auto place,
      Resolve(program, fixed_values == nullptr ? port : PlanPort(), type));
  const auto& [layout, space] = place;
  STRAKE_ASSIGN_OR_RETURN(
      const ValueRef input,
      builder_.NewValue(layout, type.dtype, space, Storage::kActivation));
  if (fixed_values == nullptr) {
    builder_.AddStep(StepKind::kInput, {}, {input}).backend =
        program.backend_of_space[space];
    return input;
  }
  STRAKE_ASSIGN_OR_RETURN(const ValueRef constant,
                          builder_.NewHostValue(type, Storage::kConstant));
  STRAKE_ASSIGN_OR_RETURN(const Tensor target, builder_.TensorOf(constant));
  STRAKE_RETURN_IF_ERROR(Copy(*fixed_values, target));
  builder_.AddStep(StepKind::kInput, {constant}, {input});
  return constant;
}

// An output gets memory that no constant or input has, so that the caller may
// write to it, or pass it to the next run.
absl::StatusOr<ValueRef> Lowering::LowerOutput(ValueRef value,
                                               const PlanPort& port,
                                               size_t input_blocks) {
  Program& program = builder_.program();
  if (program.values[value].block == kNone) {
    if (port.memory == nullptr && !port.layout) return value;
    return Invalid("only a run can tell its length, so it can have no port");
  }
  STRAKE_ASSIGN_OR_RETURN(const auto place,
                          Resolve(program, port, builder_.TypeOf(value)));
  if (builder_.IsConstant(value) ||
      std::cmp_less(program.values[value].block, input_blocks)) {
    STRAKE_ASSIGN_OR_RETURN(
        const ValueRef copy,
        builder_.NewHostValue(builder_.TypeOf(value), Storage::kActivation));
    STRAKE_RETURN_IF_ERROR(builder_.CopyInto(value, copy, StepKind::kPermute));
    value = copy;
  }
  STRAKE_ASSIGN_OR_RETURN(value,
                          builder_.ToSpace(value, place.first, place.second));
  program.blocks[program.values[value].block].is_output = true;
  return value;
}

absl::StatusOr<ValueRefs> Lowering::LowerGraph(const Graph& graph,
                                               const ValueRefs& inputs,
                                               const ValueRefs& captured) {
  const absl::Cleanup leave =
      [this, outer = std::exchange(ops_, &graph.ops())] { ops_ = outer; };
  ValueRefs refs(graph.value_names().size(), kNone);
  for (size_t i = 0; i < inputs.size(); ++i) {
    refs[graph.inputs()[i].value] = inputs[i];
  }
  for (size_t i = 0; i < captured.size(); ++i) {
    refs[graph.captures()[i]] = captured[i];
  }
  for (const Graph::Constant& constant : graph.constants()) {
    if (!constants_.contains(&constant)) {
      STRAKE_ASSIGN_OR_RETURN(constants_[&constant],
                              builder_.AddConstant(constant.tensor));
    }
    refs[constant.value] = constants_[&constant];
  }
  STRAKE_RETURN_IF_ERROR(LowerNodes(graph, refs));
  ValueRefs outputs;
  for (const Graph::ValueId id : graph.outputs()) outputs.push_back(refs[id]);
  return outputs;
}

std::optional<Call> Lowering::BeginCall(const Graph::Node& node,
                                        const ValueRefs& refs) {
  InputSet sources = kNoInputs;
  bool follows_refusal = false;
  const auto look_up = [&](const std::vector<Graph::ValueId>& ids) {
    ValueRefs values;
    values.reserve(ids.size());
    for (const Graph::ValueId id : ids) {
      values.push_back(id == Graph::kAbsent ? kNone : refs[id]);
      if (id == Graph::kAbsent) continue;
      if (refs[id] == kNone) {
        follows_refusal = true;
      } else {
        sources = provenance_.Union(
            sources, builder_.program().values[refs[id]].sources);
      }
    }
    return values;
  };
  Call call = {node, look_up(node.inputs)};
  for (const auto& ids : node.captured) call.captured.push_back(look_up(ids));
  if (follows_refusal) return std::nullopt;
  builder_.origin() = {node.op.name(), node.name, sources};
  return call;
}

void Lowering::SetOutputs(const Graph::Node& node, const ValueRefs& outputs,
                          ValueRefs& refs) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    refs[node.outputs[i]] = outputs[i];
  }
}

absl::Status Lowering::LowerInto(const Graph::Node& node, ValueRefs& refs) {
  const std::optional<Call> call = BeginCall(node, refs);
  if (!call) return absl::OkStatus();
  const absl::StatusOr<ValueRefs> outputs = LowerNode(*call);
  if (outputs.ok()) {
    SetOutputs(node, *outputs, refs);
  } else if (absl::IsUnimplemented(outputs.status()) && body_depth_ == 0 &&
             wanted_inputs().empty()) {
    NoteRefusal(outputs.status().message(), node.name);
  } else {
    return WithContext(outputs.status(), "node " + Quoted(node.name));
  }
  return absl::OkStatus();
}

absl::StatusOr<ValueRefs> Lowering::LowerNode(const Call& call) {
  STRAKE_ASSIGN_OR_RETURN(const OpSchema* schema,
                          ops_->Find(call.node.op.name()));
  if (schema->needs_input_shapes) {
    for (const ValueRef input : call.inputs) {
      if (input != kNone) STRAKE_RETURN_IF_ERROR(RequireShape(input));
    }
  }
  if (unrolling_depth_ > 0) {
    const int64_t operands =
        std::ssize(call.inputs) + std::ssize(call.node.outputs);
    unrolled_operators_ += operands > kMaxFixedOperands ? operands : 1;
  }
  if (!schema->bodies.empty()) return LowerWith(*schema, call);

  const std::vector<Step>& steps = builder_.program().steps;
  const auto first_step = std::ssize(steps);
  STRAKE_ASSIGN_OR_RETURN(ValueRefs outputs, LowerWith(*schema, call));
  // Every node leaves a step, so that reports can say what became of it.
  const bool computes = std::any_of(
      steps.begin() + first_step, steps.end(), [](const Step& step) {
        return step.kind == StepKind::kOperator || step.kind == StepKind::kCopy;
      });
  if (builder_.StorageOf(outputs) == Storage::kConstant) {
    builder_.AddStep(StepKind::kFolded, {}, {});
  } else if (!computes) {
    builder_.AddStep(StepKind::kView, outputs, outputs);
  }
  return outputs;
}

void Lowering::NoteRefusal(std::string_view why, std::string_view node_name) {
  refusals_.try_emplace(std::string(why), node_name);
}

// Gives a value in place of the node's output, so that the walk goes on to find
// the other refusals. In a body it fails, since the body may be one that the
// next attempt leaves out.
absl::StatusOr<ValueRef> Lowering::Refuse(absl::Status why,
                                          const TensorType& output) {
  if (body_depth_ > 0 || survey_ != nullptr) return why;
  NoteRefusal(why.message(), builder_.origin().name);
  return builder_.NewHostValue(output, Storage::kActivation);
}

absl::StatusOr<ValueRefs> Lowering::RefuseAll(
    const absl::Status& why, absl::Span<const TensorType> outputs) {
  ValueRefs values;
  for (const TensorType& output : outputs) {
    STRAKE_ASSIGN_OR_RETURN(values.emplace_back(), Refuse(why, output));
  }
  return values;
}

absl::Status Lowering::CheckRefusals() const {
  if (refusals_.empty()) return absl::OkStatus();
  std::string message = "it needs what is not supported:";
  for (const auto& [why, node_name] : refusals_) {
    absl::StrAppend(&message, "\n  node ", Quoted(node_name), ": ", why);
  }
  return absl::UnimplementedError(message);
}

// Asks for another attempt, if all the value's inputs may be fixed.
void Lowering::WantInputsOf(ValueRef value, MayFix may_fix) {
  const InputSet sources = builder_.program().values[value].sources;
  if (has_examples_ &&
      (may_fix == MayFix::kAny || !provenance_.HasFloatInput(sources))) {
    provenance_.Want(sources);
  }
}

// The error for a value that only a run could tell.
absl::Status Lowering::Unknown(ValueRef value, MayFix may_fix,
                               std::string_view why) {
  WantInputsOf(value, may_fix);
  return absl::UnimplementedError(
      absl::StrCat(builder_.origin().op, ": ", why));
}

absl::Status Lowering::RequireShape(ValueRef value) {
  if (builder_.program().values[value].block != kNone) return absl::OkStatus();
  return Unknown(value, MayFix::kIntegers,
                 "it uses a scan output whose length only a run can tell, "
                 "which may only be an output of the graph");
}

absl::StatusOr<Tensor> Lowering::KnownTensor(ValueRef value, MayFix may_fix,
                                             std::string_view what) {
  if (!builder_.IsConstant(value)) {
    return Unknown(value, may_fix,
                   absl::StrCat(what, " must fold from constants or from ",
                                may_fix == MayFix::kAny ? "" : "integer ",
                                "inputs given at preparation"));
  }
  if (builder_.LayoutOf(value).element_count() > kMaxKnownElements) {
    return Invalid(builder_.origin().op, ": ", what, " is ",
                   builder_.TypeOf(value), ", expected at most ",
                   kMaxKnownElements, " elements");
  }
  STRAKE_ASSIGN_OR_RETURN(value, builder_.ToHostRowMajor(value));
  return builder_.TensorOf(value);
}

absl::StatusOr<std::vector<int64_t>> Lowering::KnownIntegers(
    ValueRef value, std::string_view what) {
  STRAKE_ASSIGN_OR_RETURN(const Tensor tensor,
                          KnownTensor(value, MayFix::kIntegers, what));
  return ReadNumbers(tensor, ToInt64);
}

absl::StatusOr<std::vector<double>> Lowering::KnownReals(
    ValueRef value, std::string_view what) {
  STRAKE_ASSIGN_OR_RETURN(const Tensor tensor,
                          KnownTensor(value, MayFix::kAny, what));
  return ReadNumbers(tensor, ToDouble);
}

absl::StatusOr<std::optional<Op::Ints>> Lowering::IntegerList(
    const Call& call, size_t index, std::string_view name, int64_t longest) {
  const Op& op = call.node.op;
  const auto* attribute = op.Find<Op::Ints>(name);
  const ValueRef input = call.Input(index);
  if (input == kNone) {
    return attribute == nullptr ? std::nullopt : std::optional(*attribute);
  }
  if (attribute != nullptr) {
    return Invalid(op.name(), ": ", name, " is an input and an attribute");
  }
  if (!IsSignedInteger(builder_.DTypeOf(input)) ||
      builder_.DimsOf(input).size() > 1 ||
      builder_.LayoutOf(input).element_count() > longest) {
    return Invalid(op.name(), ": ", name, " is ", builder_.TypeOf(input),
                   ", expected a list of at most ", longest, " integers");
  }
  STRAKE_ASSIGN_OR_RETURN(Op::Ints list, KnownIntegers(input, name));
  return list;
}

absl::StatusOr<std::optional<Op::Reals>> Lowering::RealList(
    const Call& call, size_t index, std::string_view name) {
  const Op& op = call.node.op;
  const auto* attribute = op.Find<Op::Reals>(name);
  if (call.Input(index) == kNone) {
    return attribute == nullptr ? std::nullopt : std::optional(*attribute);
  }
  if (attribute != nullptr) {
    return Invalid(op.name(), ": ", name, " is an input and an attribute");
  }
  STRAKE_ASSIGN_OR_RETURN(Op::Reals list, KnownReals(call.inputs[index], name));
  return list;
}

}  // namespace strake::plan_internal
