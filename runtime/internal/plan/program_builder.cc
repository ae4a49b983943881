// Values, views and steps. The conversions are in conversions.cc.

#include "strake/runtime/internal/plan/program_builder.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/plan/program.h"
#include "strake/runtime/plan_options.h"
#include "strake/runtime/plan_step.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/layout_manager.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::plan_internal {
namespace {

// Lets Tensor work out the views of values that have no memory yet.
class NoMemory final : public MemorySpace {
 public:
  NoMemory() : MemorySpace("no memory", MemoryKind::kDevice, 1) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t, int64_t) override {
    return nullptr;
  }
  void Free(MemoryHandle, int64_t) override {}
};

// One node may become any number of steps, each with a copy of its name.
std::string StepName(std::string_view name) {
  constexpr size_t kMaxBytes = 1024;
  if (name.size() <= kMaxBytes) return std::string(name);
  size_t end = kMaxBytes;
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;  // Whole characters.
  return absl::StrCat(name.substr(0, end), "...");
}

}  // namespace

absl::Status CheckByteLimit(const Program& program, int64_t more) {
  const int64_t used = program.memory.constant_bytes;
  const int64_t room = program.options.byte_limit - used;
  if (more <= room) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the model needs ", FormatByteSize(more),
      used == 0
          ? ""
          : absl::StrCat(" beside ", FormatByteSize(used), " of constants"),
      ", past the memory limit of ", FormatByteSize(program.options.byte_limit),
      " by ", FormatByteSize(more - room)));
}

ProgramBuilder::ProgramBuilder(Program& program)
    : program_(program), no_memory_(std::make_shared<NoMemory>()) {
  const PlanOptions& options = program.options;
  program.spaces = {options.host_memory ? options.host_memory : HostMemory()};
  program.backend_of_space = {kNone};
  for (int backend = 0; backend < std::ssize(options.backends); ++backend) {
    const auto& memory = program.DeviceOf(backend).memory();
    if (program.FindSpace(memory.get()) == kNone) {
      program.spaces.push_back(memory);
      program.backend_of_space.push_back(backend);
    }
    program.space_of_backend.push_back(program.FindSpace(memory.get()));
  }
}

TensorType ProgramBuilder::TypeOf(ValueRef value) const {
  return {DTypeOf(value), {DimsOf(value).begin(), DimsOf(value).end()}};
}

bool ProgramBuilder::IsConstant(ValueRef value) const {
  const int block = program_.values[value].block;
  return block != kNone && program_.blocks[block].constant.has_value();
}

Storage ProgramBuilder::StorageOf(absl::Span<const ValueRef> values) const {
  return absl::c_all_of(values, [&](ValueRef v) { return IsConstant(v); })
             ? Storage::kConstant
             : Storage::kActivation;
}

absl::StatusOr<Tensor> ProgramBuilder::TensorOf(ValueRef value) const {
  const Block& block = program_.blocks[program_.values[value].block];
  STRAKE_ASSIGN_OR_RETURN(Buffer buffer,
                          block.constant
                              ? *block.constant
                              : Buffer::Allocate(no_memory_, block.byte_size));
  return Tensor::Create(std::move(buffer), LayoutOf(value),
                        program_.values[value].byte_offset);
}

absl::StatusOr<ValueRef> ProgramBuilder::AddValue(int block,
                                                  const Layout& layout,
                                                  int64_t byte_offset,
                                                  DType dtype) {
  STRAKE_ASSIGN_OR_RETURN(const LayoutId id, program_.layouts.Intern(layout));
  program_.values.push_back(
      {block, id, byte_offset, dtype,
       program_.blocks[block].constant ? kNoInputs : origin_.sources});
  return static_cast<ValueRef>(program_.values.size() - 1);
}

absl::StatusOr<ValueRef> ProgramBuilder::AddConstant(const Tensor& tensor) {
  program_.blocks.push_back(
      {.byte_size = tensor.buffer().byte_size(), .constant = tensor.buffer()});
  return AddValue(static_cast<int>(program_.blocks.size() - 1), tensor.layout(),
                  tensor.byte_offset(), tensor.dtype());
}

absl::StatusOr<ValueRef> ProgramBuilder::NewValue(const Layout& layout,
                                                  DType dtype, int space,
                                                  Storage storage) {
  Block block = {.space = space, .byte_size = layout.byte_size()};
  STRAKE_RETURN_IF_ERROR(CheckByteLimit(program_, block.byte_size));
  if (storage == Storage::kConstant) {
    STRAKE_ASSIGN_OR_RETURN(
        block.constant,
        Buffer::Allocate(program_.spaces[space], block.byte_size));
    program_.memory.constant_bytes += block.byte_size;
  }
  program_.blocks.push_back(std::move(block));
  return AddValue(static_cast<int>(program_.blocks.size() - 1), layout,
                  -layout.min_offset() * BitWidth(layout.dtype()) / 8, dtype);
}

absl::StatusOr<ValueRef> ProgramBuilder::NewHostValue(const TensorType& type,
                                                      Storage storage) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          Layout::RowMajor(type.dtype, type.dims));
  return NewValue(layout, type.dtype, kHostSpace, storage);
}

ValueRef ProgramBuilder::NewOpenValue(DType dtype, InputSet sources) {
  program_.values.push_back({.dtype = dtype, .sources = sources});
  return static_cast<ValueRef>(program_.values.size() - 1);
}

absl::StatusOr<ValueRef> ProgramBuilder::View(ValueRef value,
                                              ViewFunction view) {
  const auto attempt = [&]() -> absl::StatusOr<Tensor> {
    STRAKE_ASSIGN_OR_RETURN(const Tensor whole, TensorOf(value));
    return view(whole);
  };
  absl::StatusOr<Tensor> part = attempt();
  if (!part.ok()) {
    STRAKE_ASSIGN_OR_RETURN(value, ToRowMajor(value));
    part = attempt();
  }
  STRAKE_RETURN_IF_ERROR(part.status());
  if (part->starts_mid_byte()) {
    return absl::UnimplementedError(
        "a four-bit tensor can be cut only between bytes");
  }
  return AddValue(program_.values[value].block, part->layout(),
                  part->byte_offset(), DTypeOf(value));
}

absl::StatusOr<ValueRef> ProgramBuilder::Reshape(
    ValueRef value, absl::Span<const int64_t> dims) {
  if (DimsOf(value) == dims) return value;
  return View(value, [&](const Tensor& whole) { return whole.Reshape(dims); });
}

absl::StatusOr<ValueRefs> ProgramBuilder::Launch(
    StepKind kind, int backend, std::shared_ptr<const Kernel> kernel,
    ValueRefs inputs, absl::Span<const TensorType> output_types) {
  const Storage storage =
      kind == StepKind::kReorder ? StorageOf(inputs) : Storage::kActivation;
  ValueRefs outputs(output_types.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    STRAKE_ASSIGN_OR_RETURN(
        outputs[i], NewValue(kernel->op()->outputs[i], output_types[i].dtype,
                             program_.space_of_backend[backend], storage));
    program_.blocks.back().owner = backend;
  }
  if (storage == Storage::kConstant) {
    STRAKE_RETURN_IF_ERROR(RunNow(backend, kernel, inputs[0], outputs[0]));
    return outputs;
  }
  Step& step = AddStep(kind, std::move(inputs), outputs);
  step.op = kernel->name();
  step.backend = backend;
  step.kernel = std::move(kernel);
  return outputs;
}

absl::StatusOr<ValueRefs> ProgramBuilder::Call(
    Routine routine, ValueRefs inputs,
    absl::Span<const TensorType> output_types) {
  for (ValueRef& input : inputs) {
    STRAKE_ASSIGN_OR_RETURN(input, ToHostRowMajor(input));
  }
  const Storage storage = StorageOf(inputs);
  ValueRefs outputs;
  for (const TensorType& type : output_types) {
    STRAKE_ASSIGN_OR_RETURN(outputs.emplace_back(),
                            NewHostValue(type, storage));
  }
  if (storage == Storage::kActivation) {
    AddStep(StepKind::kOperator, std::move(inputs), outputs).routine =
        std::move(routine);
    return outputs;
  }
  inputs.insert(inputs.end(), outputs.begin(), outputs.end());
  std::vector<Tensor> tensors(inputs.size());
  std::vector<const Tensor*> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    STRAKE_ASSIGN_OR_RETURN(tensors[i], TensorOf(inputs[i]));
    operands.push_back(&tensors[i]);
  }
  STRAKE_RETURN_IF_ERROR(routine(operands));
  return outputs;
}

absl::Status ProgramBuilder::RunNow(int backend,
                                    const std::shared_ptr<const Kernel>& kernel,
                                    ValueRef from, ValueRef to) {
  STRAKE_ASSIGN_OR_RETURN(const Tensor source, TensorOf(from));
  STRAKE_ASSIGN_OR_RETURN(const Tensor target, TensorOf(to));
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer scratch,
      Buffer::Allocate(program_.spaces[program_.space_of_backend[backend]],
                       kernel->traits().scratch_bytes));
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          kernel->device().CreateQueue());
  return queue->Run(kernel, {Argument::In(source), Argument::Out(target)},
                    {.scratch = &scratch});
}

Step& ProgramBuilder::AddStep(StepKind kind, ValueRefs inputs,
                              ValueRefs outputs) {
  program_.steps.push_back(
      {.kind = kind,
       .op = std::string(kind == StepKind::kPermute ? "Permute" : origin_.op),
       .name = StepName(origin_.name),
       .inputs = std::move(inputs),
       .outputs = std::move(outputs)});
  return program_.steps.back();
}

}  // namespace strake::plan_internal
