#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/plan/lowering.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/slots.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using plan_internal::Invalid;
using plan_internal::kNone;
using plan_internal::Program;
using plan_internal::Step;
using plan_internal::ValueRef;

absl::Status CheckOptions(const PlanOptions& options, const Graph& graph) {
  if (!options.inputs.empty() &&
      options.inputs.size() != graph.inputs().size()) {
    return Invalid("there are ", options.inputs.size(),
                   " input ports, expected 0 or ", graph.inputs().size());
  }
  if (!options.outputs.empty() &&
      options.outputs.size() != graph.outputs().size()) {
    return Invalid("there are ", options.outputs.size(),
                   " output ports, expected 0 or ", graph.outputs().size());
  }
  for (const PlanBackend& backend : options.backends) {
    if (backend.kernels == nullptr) {
      return Invalid("a backend's kernel provider is null");
    }
  }
  if (options.host_memory && options.host_memory->kind() != MemoryKind::kHost) {
    return Invalid("host_memory is not of kind kHost");
  }
  if (options.byte_limit < 0 || options.trip_limit < 0) {
    return Invalid("a limit is negative");
  }
  return absl::OkStatus();
}

absl::Status CheckInputs(const Graph& graph,
                         absl::Span<const TensorType> types) {
  if (!graph.captures().empty()) {
    return Invalid("the graph is a body, and captures values from outside");
  }
  std::vector<std::string> wanted;
  for (const Graph::Input& input : graph.inputs()) {
    wanted.push_back(absl::StrCat(Quoted(graph.value_names()[input.value]), " ",
                                  input.type.ToString()));
  }
  if (types.size() != wanted.size()) {
    return Invalid("the input count is ", types.size(), ", expected ",
                   wanted.size(), wanted.empty() ? "" : ": ",
                   absl::StrJoin(wanted, ", "));
  }
  std::map<std::string_view, int64_t> named_sizes;
  for (size_t i = 0; i < types.size(); ++i) {
    STRAKE_RETURN_IF_ERROR(graph.CheckInput(i, types[i]));
    const auto& dims = graph.inputs()[i].type.dims;
    for (size_t axis = 0; dims && axis < dims->size(); ++axis) {
      const DeclaredDim& dim = (*dims)[axis];
      if (dim.size || dim.name.empty()) continue;
      const int64_t size = types[i].dims[axis];
      const int64_t earlier = named_sizes.emplace(dim.name, size).first->second;
      if (earlier != size) {
        return Invalid("input ", i, " is ", types[i], ", expected ", wanted[i],
                       ", where ", Quoted(dim.name), " is ", earlier);
      }
    }
  }
  return absl::OkStatus();
}

std::vector<PlanPort> PortsOf(absl::Span<const Tensor> examples,
                              const std::vector<PlanBackend>& backends) {
  std::vector<PlanPort> ports(examples.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    for (const PlanBackend& backend : backends) {
      const auto& memory = backend.kernels->device()->memory();
      if (memory == examples[i].buffer().space()) ports[i].memory = memory;
    }
  }
  return ports;
}

absl::StatusOr<std::shared_ptr<const Program>> MakeProgram(
    const Graph& graph, absl::Span<const TensorType> types,
    absl::Span<const Tensor> examples, const PlanOptions& options) {
  STRAKE_RETURN_IF_ERROR(CheckOptions(options, graph));
  STRAKE_RETURN_IF_ERROR(CheckInputs(graph, types));
  // Each attempt fixes more inputs than the last.
  for (std::set<size_t> fixed;;) {
    auto program = std::make_shared<Program>();
    program->options = options;
    if (options.inputs.empty()) {
      program->options.inputs = PortsOf(examples, options.backends);
    }
    plan_internal::Lowering lowering(*program);
    absl::Status status = lowering.LowerModel(graph, types, examples, fixed);
    if (status.ok()) {
      STRAKE_RETURN_IF_ERROR(plan_internal::AssignSlots(*program));
      return program;
    }
    const std::set<size_t>& wanted = lowering.wanted_inputs();
    if (absl::c_includes(fixed, wanted)) return status;
    fixed.insert(wanted.begin(), wanted.end());
  }
}

PlanStep Describe(const Program& program, const Step& step) {
  PlanStep info = {.kind = step.kind, .op = step.op, .name = step.name};
  if (step.kernel != nullptr) {
    info.backend = step.kernel->device().info().backend;
    info.kernel_description = step.kernel->traits().description;
    const auto is_narrowed = [&](ValueRef value) {
      return program.LayoutOf(value).dtype() != program.values[value].dtype;
    };
    info.narrowed_to_f16 = absl::c_any_of(step.inputs, is_narrowed) ||
                           absl::c_any_of(step.outputs, is_narrowed);
  } else if (step.kind == StepKind::kCopy || step.kind == StepKind::kPermute ||
             step.control != nullptr || step.routine != nullptr) {
    info.backend = step.backend == kNone
                       ? "builtin"
                       : program.DeviceOf(step.backend).info().backend;
  }
  const auto& shown =
      step.kind == StepKind::kOutput ? step.inputs : step.outputs;
  if (!shown.empty() && program.values[shown[0]].block != kNone) {
    info.layout = program.LayoutOf(shown[0]);
  }
  return info;
}

}  // namespace

Plan::Plan(std::shared_ptr<const Program> program)
    : program_(std::move(program)) {}

absl::StatusOr<Plan> Plan::Prepare(const Graph& graph,
                                   absl::Span<const Tensor> examples,
                                   const PlanOptions& options) {
  std::vector<TensorType> types;
  for (const Tensor& example : examples) {
    types.push_back(
        {example.dtype(), {example.dims().begin(), example.dims().end()}});
  }
  STRAKE_ASSIGN_OR_RETURN(auto program,
                          MakeProgram(graph, types, examples, options));
  return Plan(std::move(program));
}

absl::StatusOr<Plan> Plan::PrepareForTypes(
    const Graph& graph, absl::Span<const TensorType> input_types,
    const PlanOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(auto program,
                          MakeProgram(graph, input_types, {}, options));
  return Plan(std::move(program));
}

std::vector<PlanStep> Plan::DescribeSteps() const {
  const Program& program = *program_;
  // The steps that wrote each block, or made a view or an open value.
  std::vector<std::vector<size_t>> block_writers(program.blocks.size());
  std::vector<std::vector<size_t>> value_makers(program.values.size());
  std::vector<size_t> body_ends;
  std::vector<PlanStep> described;
  described.reserve(program.steps.size());
  for (size_t at = 0; at < program.steps.size(); ++at) {
    const Step& step = program.steps[at];
    PlanStep& info = described.emplace_back(Describe(program, step));
    while (!body_ends.empty() && body_ends.back() <= at) body_ends.pop_back();
    info.depth = static_cast<int>(body_ends.size());

    for (const ValueRef value : step.inputs) {
      if (value == kNone) continue;
      const int block = program.values[value].block;
      const auto& sources = block == kNone || !value_makers[value].empty()
                                ? value_makers[value]
                                : block_writers[block];
      info.sources.insert(info.sources.end(), sources.begin(), sources.end());
    }
    const auto record = [&](ValueRef value) {
      const int block = program.values[value].block;
      if (block == kNone || step.kind == StepKind::kView) {
        value_makers[value] = {at};
      } else {
        block_writers[block].push_back(at);
      }
    };
    absl::c_for_each(step.outputs, record);
    if (step.control != nullptr) {
      absl::c_for_each(step.control->parameters, record);
      body_ends.push_back(step.control->end);
    }
  }
  return described;
}

const PlanMemory& Plan::memory() const { return program_->memory; }

std::vector<PlanRefusal> Plan::refusals() const {
  return {program_->refusals.begin(), program_->refusals.end()};
}

}  // namespace strake
