// A context binds every value to a tensor, and every copy to its tensors, once.
// So a run only walks the steps.
//
// Launches and transfers follow each other on a queue without a wait. A step
// waits only for work elsewhere that uses one of its buffers.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/builtin/builtin.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/number.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/internal/plan/placement.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/internal/plan/queues.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/tensor/bound_copy.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/kept_copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using memory_internal::KeptCopy;
using plan_internal::Control;
using plan_internal::Invalid;
using plan_internal::kHostSpace;
using plan_internal::kNone;
using plan_internal::Program;
using plan_internal::Step;
using plan_internal::ValueRef;

// Requires: both are row-major on the host, and of one type.
absl::StatusOr<bool> HaveSameElements(const Tensor& a, const Tensor& b) {
  STRAKE_ASSIGN_OR_RETURN(const HostMapping first, a.Map(Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping second, b.Map(Access::kRead));
  for (int64_t i = 0; i < a.layout().element_count(); ++i) {
    if (LoadElement(a.dtype(), first.bytes().data(), i) !=
        LoadElement(a.dtype(), second.bytes().data(), i)) {
      return false;
    }
  }
  return true;
}

// What a copy reads or writes of it: gaps do not count.
int64_t MovedBytes(const Layout& layout) {
  if (layout.is_opaque() || layout.has_padding()) return layout.byte_size();
  return std::min(
      layout.byte_size(),
      CeilDiv(layout.element_count() * BitWidth(layout.dtype()), 8));
}

// `own` is the plan's tensor for a value that the graph has as `dtype`.
absl::Status CheckCallersTensor(const Tensor& given, const Tensor& own,
                                DType dtype) {
  if ((given.dtype() == dtype || given.dtype() == own.dtype()) &&
      given.dims() == own.dims()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "it is ", given.dtype(), "[", FormatDims(given.dims()),
      "], but the plan is for ", dtype, "[", FormatDims(own.dims()), "]"));
}

bool CostsNothing(StepKind kind) {
  return kind == StepKind::kView || kind == StepKind::kFolded ||
         kind == StepKind::kOutput;
}

}  // namespace

class ExecutionContext::Runner {
 public:
  Runner(std::shared_ptr<const Program> program, MemoryPool loop_memory)
      : program_(std::move(program)),
        builtin_(program_->options.parallel_for),
        resources_{.parallel_for = program_->options.parallel_for.get(),
                   .observer = program_->options.observer.get()},
        loop_memory_(std::move(loop_memory)),
        queues_(*program_) {}

  absl::Status Bind();
  absl::Status Run(absl::Span<const Tensor> inputs, const RunOptions& options);

  const Tensors& outputs() const { return outputs_; }
  int64_t reordered_bytes() const { return reordered_bytes_; }
  absl::Span<const DeviceTraffic> traffic() const {
    return absl::MakeConstSpan(traffic_).subspan(1);
  }

 private:
  absl::StatusOr<std::vector<Buffer>> AllocateSlots() const;
  absl::Status BindCopies();
  absl::Status CopyInto(const Tensor& from, ValueRef to);
  void CountTraffic(const Tensor& from, const Tensor& to, bool by_engine);
  absl::StatusOr<Event> StartCallersCopy(int backend, const Tensor& from,
                                         const Tensor& to);
  absl::Status GiveOutputs(absl::Span<const Tensor> targets);
  absl::Status RunSteps(size_t begin, size_t end);
  absl::Status RunWatchedStep(size_t at);
  absl::StatusOr<Event> StartStep(size_t at);
  absl::StatusOr<Event> StartCopy(const Step& step);
  absl::Status RunOnHost(size_t at);
  absl::Status TakeInput(const Tensor& input, const Step& step);
  absl::StatusOr<Event> Launch(const Step& step);
  absl::Status RunRoutine(const Step& step);
  absl::Status RunIf(size_t at);
  absl::Status RunLoop(size_t at);
  absl::Status CheckCertainTrips(const Step& step, int64_t trip_count) const;
  absl::StatusOr<LoopTrip> RunTrip(size_t at, int64_t trip,
                                   const Tensors& state);

  std::shared_ptr<const Program> program_;
  BuiltinBackend builtin_;
  CopyResources resources_;
  MemoryPool loop_memory_;
  Tensors tensors_;                   // For each value.
  std::vector<Buffer> scratch_;       // For each space.
  std::vector<std::string> details_;  // For each step, if it is observed.
  plan_internal::Queues queues_;
  std::vector<Argument> arguments_;
  std::vector<const Tensor*> operands_;
  // For each step that copies between tensors which stay.
  std::vector<std::optional<BoundCopy>> bound_copies_;
  // For each value that is filled from an input, or by a loop.
  std::vector<KeptCopy> kept_copies_;

  // Of the present run.
  absl::Span<const Tensor> inputs_;
  const RunOptions* options_ = nullptr;
  int64_t trips_ = 0;
  int64_t reordered_bytes_ = 0;
  std::vector<DeviceTraffic> traffic_;  // For each space.
  Tensors outputs_;
};

// The host's side of a queued transfer is pinned, where that can be had.
absl::StatusOr<std::vector<Buffer>> ExecutionContext::Runner::AllocateSlots()
    const {
  const Program& program = *program_;
  std::vector<int> transferrers(program.slots.size(), kNone);
  for (const Step& step : program.steps) {
    if (step.backend == kNone || step.kind != StepKind::kPermute) continue;
    for (const ValueRef value : {step.inputs[0], step.outputs[0]}) {
      const plan_internal::Block& block =
          program.blocks[program.values[value].block];
      if (block.space == kHostSpace && block.slot != kNone &&
          !block.is_output) {
        transferrers[block.slot] = step.backend;
      }
    }
  }
  std::vector<Buffer> slots(program.slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    const auto [space, byte_size] = program.slots[i];
    absl::StatusOr<Buffer> buffer;
    if (transferrers[i] != kNone && program.options.host_memory == nullptr) {
      buffer = Buffer::Allocate(
          program.DeviceOf(transferrers[i]).pinned_memory(), byte_size);
    }
    if (!buffer.ok())
      buffer = Buffer::Allocate(program.spaces[space], byte_size);
    STRAKE_ASSIGN_OR_RETURN(slots[i], std::move(buffer));
  }
  return slots;
}

absl::Status ExecutionContext::Runner::Bind() {
  const Program& program = *program_;
  STRAKE_ASSIGN_OR_RETURN(const std::vector<Buffer> slots, AllocateSlots());
  for (size_t space = 0; space < program.spaces.size(); ++space) {
    STRAKE_ASSIGN_OR_RETURN(
        scratch_.emplace_back(),
        Buffer::Allocate(program.spaces[space], program.scratch_bytes[space]));
    traffic_.push_back({static_cast<size_t>(program.backend_of_space[space])});
  }
  tensors_.resize(program.values.size());
  for (ValueRef ref = 0; ref < std::ssize(tensors_); ++ref) {
    const plan_internal::Value& value = program.values[ref];
    if (value.block == kNone) continue;
    const plan_internal::Block& block = program.blocks[value.block];
    if (!block.constant && block.slot == kNone) continue;  // No step uses it.
    STRAKE_ASSIGN_OR_RETURN(
        tensors_[ref],
        Tensor::Create(block.constant ? *block.constant : slots[block.slot],
                       program.LayoutOf(ref), value.byte_offset));
  }
  for (const Step& step : program.steps) {
    if (program.options.observer == nullptr) break;
    std::string& detail = details_.emplace_back(step.op);
    if (!step.outputs.empty() &&
        program.values[step.outputs[0]].block != kNone) {
      absl::StrAppend(&detail, " -> ", program.LayoutOf(step.outputs[0]));
    }
    if (step.kernel != nullptr && !step.kernel->traits().description.empty()) {
      absl::StrAppend(&detail, ": ", step.kernel->traits().description);
    }
  }
  STRAKE_RETURN_IF_ERROR(queues_.Open());
  return BindCopies();
}

absl::Status ExecutionContext::Runner::BindCopies() {
  kept_copies_.resize(tensors_.size());
  for (const Step& step : program_->steps) {
    std::optional<BoundCopy>& copy = bound_copies_.emplace_back();
    if (step.backend != kNone ||
        (step.kind != StepKind::kCopy && step.kind != StepKind::kPermute)) {
      continue;
    }
    STRAKE_ASSIGN_OR_RETURN(
        copy, BoundCopy::Create(
                  tensors_[step.inputs[0]], tensors_[step.outputs[0]],
                  step.scaling ? *step.scaling : CopyOptions(), resources_));
  }
  return absl::OkStatus();
}

absl::Status ExecutionContext::Runner::CopyInto(const Tensor& from,
                                                ValueRef to) {
  CountTraffic(from, tensors_[to], /*by_engine=*/false);
  return kept_copies_[to].Run(from, tensors_[to], resources_);
}

void ExecutionContext::Runner::CountTraffic(const Tensor& from,
                                            const Tensor& to, bool by_engine) {
  const int source = program_->FindSpace(from.buffer().space().get());
  const int target = program_->FindSpace(to.buffer().space().get());
  if (by_engine && source == target) return;
  if (source > kHostSpace) {
    traffic_[source].bytes_from_device += MovedBytes(from.layout());
  }
  if (target > kHostSpace) {
    traffic_[target].bytes_to_device += MovedBytes(to.layout());
  }
}

absl::StatusOr<Event> ExecutionContext::Runner::StartCallersCopy(
    int backend, const Tensor& from, const Tensor& to) {
  CountTraffic(
      from, to,
      plan_internal::EngineTakes(program_->DeviceOf(backend), from, to));
  return queues_.of(backend).StartCopy(from, to);
}

absl::Status ExecutionContext::Runner::Run(absl::Span<const Tensor> inputs,
                                           const RunOptions& options) {
  inputs_ = inputs;
  options_ = &options;
  trips_ = 0;
  reordered_bytes_ = 0;
  for (DeviceTraffic& each : traffic_) each = {each.backend};
  absl::Status status;
  if (inputs.size() != program_->input_count) {
    status = Invalid("the input count is ", inputs.size(), ", expected ",
                     program_->input_count);
  } else if (!options.outputs.empty() &&
             options.outputs.size() != program_->outputs.size()) {
    status = Invalid("the output count is ", options.outputs.size(),
                     ", expected 0 or ", program_->outputs.size());
  } else {
    status = RunSteps(0, program_->steps.size());
  }
  if (status.ok() && !options.outputs.empty()) {
    status = GiveOutputs(options.outputs);
    status.Update(queues_.FinishAll());
  }
  outputs_.clear();  // Not sooner, since `inputs` may be this very list.
  if (status.ok()) {
    for (const ValueRef output : program_->outputs) {
      outputs_.push_back(tensors_[output]);
    }
  }
  return status;
}

absl::Status ExecutionContext::Runner::GiveOutputs(
    absl::Span<const Tensor> targets) {
  const auto give = [&](ValueRef value, const Tensor& target) {
    const Tensor& own = tensors_[value];
    STRAKE_RETURN_IF_ERROR(
        CheckCallersTensor(target, own, program_->values[value].dtype));
    const int backend =
        program_
            ->backend_of_space[program_->FindSpace(own.buffer().space().get())];
    if (backend != kNone) {
      STRAKE_ASSIGN_OR_RETURN(const Event event,
                              StartCallersCopy(backend, own, target));
      return event.Wait();  // The next target may share its buffer.
    }
    CountTraffic(own, target, /*by_engine=*/false);
    return kept_copies_[value].Run(own, target, resources_);
  };
  for (size_t i = 0; i < targets.size(); ++i) {
    if (const absl::Status status = give(program_->outputs[i], targets[i]);
        !status.ok()) {
      return WithContext(status, absl::StrCat("output ", i));
    }
  }
  return absl::OkStatus();
}

// Nothing is in flight on return.
absl::Status ExecutionContext::Runner::RunSteps(size_t begin, size_t end) {
  const bool is_watched = options_->on_step || !details_.empty();
  absl::Status status;
  for (size_t at = begin; at < end && status.ok();) {
    const Step& step = program_->steps[at];
    if (!CostsNothing(step.kind)) {
      status = queues_.MakeWayFor(step);
      if (!status.ok()) break;
      status = is_watched ? RunWatchedStep(at) : StartStep(at).status();
      if (!status.ok()) {
        status = WithContext(
            status, (step.kind == StepKind::kInput ? "input " : "node ") +
                        Quoted(step.name));
      }
    }
    at = step.control != nullptr ? step.control->end : at + 1;
  }
  status.Update(queues_.FinishAll());
  return status;
}

absl::Status ExecutionContext::Runner::RunWatchedStep(size_t at) {
  const Step& step = program_->steps[at];
  Observation what = {.activity = Activity::kStep,
                      .place = "builtin",
                      .name = step.name,
                      .start = Observation::Clock::now()};
  if (step.backend != kNone) {
    what.place = program_->DeviceOf(step.backend).info().backend;
  }
  const absl::StatusOr<Event> event = StartStep(at);
  what.end = Observation::Clock::now();
  what.failed = !event.ok();
  if (!details_.empty()) {
    what.detail = details_[at];
    if (event.ok() && event->state() != nullptr) {
      STRAKE_RETURN_IF_ERROR(queues_.Report(step.backend, *event, what));
    } else {
      program_->options.observer->Observe(what);
    }
  }
  if (!event.ok() || !options_->on_step) return event.status();
  STRAKE_RETURN_IF_ERROR(queues_.FinishAll());
  options_->on_step({at, what.start, Observation::Clock::now()});
  return absl::OkStatus();
}

absl::StatusOr<Event> ExecutionContext::Runner::StartStep(size_t at) {
  const Step& step = program_->steps[at];
  if (step.kind == StepKind::kPermute || step.kind == StepKind::kReorder) {
    reordered_bytes_ += tensors_[step.outputs[0]].layout().byte_size();
  }
  if (step.kind == StepKind::kInput) {
    const ValueRef own = step.outputs[0];
    STRAKE_RETURN_IF_ERROR(CheckCallersTensor(inputs_[at], tensors_[own],
                                              program_->values[own].dtype));
  }
  if (step.backend == kNone) {
    STRAKE_RETURN_IF_ERROR(RunOnHost(at));
    return Event();
  }
  absl::StatusOr<Event> event =
      step.kernel != nullptr ? Launch(step)
      : step.kind == StepKind::kInput
          ? StartCallersCopy(step.backend, inputs_[at],
                             tensors_[step.outputs[0]])
          : StartCopy(step);
  if (event.ok() && event->state() != nullptr) queues_.NoteInFlight(step);
  return event;
}

absl::StatusOr<Event> ExecutionContext::Runner::StartCopy(const Step& step) {
  const Tensor& from = tensors_[step.inputs[0]];
  const Tensor& to = tensors_[step.outputs[0]];
  CountTraffic(from, to, /*by_engine=*/true);
  return queues_.of(step.backend).StartCopy(from, to);
}

absl::Status ExecutionContext::Runner::RunOnHost(size_t at) {
  const Step& step = program_->steps[at];
  if (step.kind == StepKind::kInput) return TakeInput(inputs_[at], step);
  if (step.kind == StepKind::kIf) return RunIf(at);
  if (step.kind == StepKind::kLoop) return RunLoop(at);
  if (step.routine != nullptr) return RunRoutine(step);
  CountTraffic(tensors_[step.inputs[0]], tensors_[step.outputs[0]],
               /*by_engine=*/false);
  return bound_copies_[at]->Run();
}

absl::Status ExecutionContext::Runner::TakeInput(const Tensor& input,
                                                 const Step& step) {
  const Tensor& own = tensors_[step.outputs[0]];
  STRAKE_RETURN_IF_ERROR(CopyInto(input, step.outputs[0]));
  if (step.inputs.empty()) return absl::OkStatus();
  STRAKE_ASSIGN_OR_RETURN(const bool same,
                          HaveSameElements(own, tensors_[step.inputs[0]]));
  if (same) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "its values are part of the plan, and differ from those that the plan "
      "was prepared with");
}

absl::StatusOr<Event> ExecutionContext::Runner::Launch(const Step& step) {
  arguments_.clear();
  for (const ValueRef input : step.inputs) {
    arguments_.push_back(Argument::In(tensors_[input]));
  }
  for (const ValueRef output : step.outputs) {
    arguments_.push_back(Argument::Out(tensors_[output]));
  }
  const Buffer& scratch = scratch_[program_->space_of_backend[step.backend]];
  return queues_.of(step.backend)
      .Launch(step.kernel, arguments_, {.scratch = &scratch});
}

absl::Status ExecutionContext::Runner::RunRoutine(const Step& step) {
  operands_.clear();
  for (const ValueRef value : step.inputs)
    operands_.push_back(&tensors_[value]);
  for (const ValueRef value : step.outputs)
    operands_.push_back(&tensors_[value]);
  return step.routine(operands_);
}

absl::Status ExecutionContext::Runner::RunIf(size_t at) {
  const Step& step = program_->steps[at];
  const auto run = [&](size_t begin, size_t end) -> absl::StatusOr<Tensors> {
    STRAKE_RETURN_IF_ERROR(RunSteps(begin, end));
    return Tensors();  // The branch has written the outputs.
  };
  const Control& bodies = *step.control;
  return builtin_
      .If(
          tensors_[step.inputs[0]],
          [&] { return run(at + 1, bodies.else_begin); },
          [&] { return run(bodies.else_begin, bodies.end); })
      .status();
}

// The state that `builtin` carries is the condition and the carried values.
absl::Status ExecutionContext::Runner::RunLoop(size_t at) {
  const Step& step = program_->steps[at];
  int64_t trip_count = std::numeric_limits<int64_t>::max();
  if (step.inputs[0] != kNone) {
    const Tensor& count = tensors_[step.inputs[0]];
    STRAKE_RETURN_IF_ERROR(count.buffer().Download(
        std::as_writable_bytes(std::span(&trip_count, 1)),
        count.byte_offset()));
  }
  STRAKE_RETURN_IF_ERROR(CheckCertainTrips(step, trip_count));
  Tensors initial;
  for (size_t i = 1; i < step.inputs.size(); ++i) {
    initial.push_back(tensors_[step.inputs[i]]);
  }
  const LoopOptions options = {
      .trip_limit = std::numeric_limits<int64_t>::max(),  // RunTrip() counts.
      .emitted_types = step.control->scan_types,
      .allocate = [this](const auto& /*host*/, const Layout& layout) {
        absl::StatusOr<Tensor> tensor = Tensor::Allocate(loop_memory_, layout);
        if (tensor.ok()) return tensor;
        return absl::StatusOr<Tensor>(WithContext(
            tensor.status(), "under the memory limit of " +
                                 FormatByteSize(program_->options.byte_limit)));
      }};
  STRAKE_ASSIGN_OR_RETURN(
      const LoopResult result,
      builtin_.While(
          std::move(initial),
          [&](int64_t trip, const Tensors& state) -> absl::StatusOr<bool> {
            if (trip >= trip_count) return false;
            if (!step.control->obeys_condition) return true;
            return BuiltinBackend::IsTrue(state[0]);
          },
          [&](int64_t trip, const Tensors& state) {
            return RunTrip(at, trip, state);
          },
          options));

  const size_t carried = result.carried.size() - 1;
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const Tensor& value =
        i < carried ? result.carried[i + 1] : result.emitted[i - carried];
    Tensor& output = tensors_[step.outputs[i]];
    if (program_->values[step.outputs[i]].block == kNone) {
      output = value;
    } else {
      STRAKE_RETURN_IF_ERROR(CopyInto(value, step.outputs[i]));
    }
  }
  return absl::OkStatus();
}

// Refuses at once a loop that is bound to pass the limit.
absl::Status ExecutionContext::Runner::CheckCertainTrips(
    const Step& step, int64_t trip_count) const {
  const Control& loop = *step.control;
  if (trip_count <= 0) return absl::OkStatus();
  if (loop.obeys_condition) {
    STRAKE_ASSIGN_OR_RETURN(const bool starts,
                            BuiltinBackend::IsTrue(tensors_[step.inputs[1]]));
    if (!starts) return absl::OkStatus();
  }
  const int64_t limit = program_->options.trip_limit;
  const std::optional<int64_t> total =
      (loop.trips_per_trip * (loop.may_stop_early ? 1 : trip_count) + trips_)
          .value();
  if (total && *total <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the loops cannot end within the limit of ", limit, " trips"));
}

absl::StatusOr<LoopTrip> ExecutionContext::Runner::RunTrip(
    size_t at, int64_t trip, const Tensors& state) {
  if (trips_++ == program_->options.trip_limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the loops have not ended within the limit of ",
                     program_->options.trip_limit, " trips"));
  }
  const Control& loop = *program_->steps[at].control;
  STRAKE_RETURN_IF_ERROR(tensors_[loop.parameters[0]].buffer().Upload(
      std::as_bytes(std::span(&trip, 1))));
  for (size_t i = 0; i < state.size(); ++i) {
    STRAKE_RETURN_IF_ERROR(CopyInto(state[i], loop.parameters[i + 1]));
  }
  STRAKE_RETURN_IF_ERROR(RunSteps(at + 1, loop.end));
  LoopTrip result;
  for (size_t i = 0; i < loop.results.size(); ++i) {
    (i < state.size() ? result.carried : result.emitted)
        .push_back(tensors_[loop.results[i]]);
  }
  return result;
}

absl::StatusOr<ExecutionContext> ExecutionContext::Create(const Plan& plan) {
  const Program& program = *plan.program_;
  const PlanMemory& memory = program.memory;
  STRAKE_ASSIGN_OR_RETURN(
      MemoryPool loop_memory,
      MemoryPool::Create(
          program.spaces[kHostSpace],
          {.max_bytes = program.options.byte_limit - memory.constant_bytes -
                        memory.activation_bytes - memory.scratch_bytes}));
  auto runner = std::make_unique<Runner>(plan.program_, std::move(loop_memory));
  STRAKE_RETURN_IF_ERROR(runner->Bind());
  return ExecutionContext(std::move(runner));
}

ExecutionContext::ExecutionContext(std::unique_ptr<Runner> runner)
    : runner_(std::move(runner)) {}
ExecutionContext::ExecutionContext(ExecutionContext&&) noexcept = default;
ExecutionContext& ExecutionContext::operator=(ExecutionContext&&) noexcept =
    default;
ExecutionContext::~ExecutionContext() = default;

absl::Status ExecutionContext::Run(absl::Span<const Tensor> inputs,
                                   const RunOptions& options) {
  return runner_->Run(inputs, options);
}

const std::vector<Tensor>& ExecutionContext::outputs() const {
  return runner_->outputs();
}

int64_t ExecutionContext::reordered_bytes() const {
  return runner_->reordered_bytes();
}

std::vector<DeviceTraffic> ExecutionContext::traffic() const {
  return {runner_->traffic().begin(), runner_->traffic().end()};
}

}  // namespace strake
