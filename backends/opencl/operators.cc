#include "strake/backends/opencl/operators.h"

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/discovery.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/memory.h"
#include "strake/backends/opencl/operator_plan.h"
#include "strake/backends/opencl/program.h"
#include "strake/backends/opencl/queue.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"

namespace strake::opencl {
namespace {

// OpenCL promises no group larger than one item. The tiles of the largest side
// take 8 KiB of local memory, and each halving halves that.
int GroupSide(const DeviceProperties& device) {
  size_t side = 8;
  while (side > 1 && (side * side > device.max_group_size ||
                      side * 1024 > device.local_memory_bytes)) {
    side /= 2;
  }
  return static_cast<int>(side);
}

absl::Status CheckDevice(const DeviceProperties& device) {
  for (const auto& [present, name] :
       {std::pair{device.has_compiler, "a compiler"},
        {device.has_int64, "64-bit integers"},
        {device.has_ieee_floats, "infinity, NaN or rounding to nearest"}}) {
    if (!present) {
      return absl::UnimplementedError(absl::StrCat("the device lacks ", name));
    }
  }
  return absl::OkStatus();
}

std::string BuildOptions(const KernelSpec& spec, int side) {
  return absl::StrCat("-cl-std=CL1.2 -D SIDE=", side, " ", spec.options);
}

absl::Status SetBuffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
  return Check("clSetKernelArg",
               clSetKernelArg(kernel, index, sizeof(cl_mem),
                              static_cast<const void*>(&buffer)));
}

// Slot 0 is the output, and the inputs follow.
absl::Status SetOperand(cl_kernel kernel, cl_uint slot, cl_mem buffer,
                        cl_ulong start) {
  STRAKE_RETURN_IF_ERROR(SetBuffer(kernel, 1 + 2 * slot, buffer));
  return Check("clSetKernelArg",
               clSetKernelArg(kernel, 2 + 2 * slot, sizeof(start), &start));
}

// Sets what no launch changes: the shape, and null for absent inputs. Returns
// the shape's buffer, of which the kernel holds no reference.
absl::StatusOr<OwnedBuffer> SetFixedArguments(Context& context,
                                              cl_kernel kernel,
                                              const OperatorPlan& plan) {
  if (plan.group_count == 0) return nullptr;
  STRAKE_ASSIGN_OR_RETURN(cl_context opened, context.Open());
  std::vector<cl_int> ints(plan.shape.begin(), plan.shape.end());
  cl_int code = CL_SUCCESS;
  OwnedBuffer shape(
      clCreateBuffer(opened, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                     ints.size() * sizeof(cl_int), ints.data(), &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateBuffer", code));
  STRAKE_RETURN_IF_ERROR(SetBuffer(kernel, 0, shape.get()));

  InfoReader info("clGetKernelInfo", clGetKernelInfo, kernel);
  const cl_uint slot_count = info.Value<cl_uint>(CL_KERNEL_NUM_ARGS) / 2;
  STRAKE_RETURN_IF_ERROR(info.status());
  for (cl_uint slot = 0; slot < slot_count; ++slot) {
    STRAKE_RETURN_IF_ERROR(SetOperand(kernel, slot, nullptr, 0));
  }
  return shape;
}

class OperatorKernel final : public sdk::Kernel {
 public:
  OperatorKernel(const OperatorPlan& plan, size_t group_size,
                 OwnedKernel kernel, OwnedBuffer shape)
      : Kernel({.in_place = plan.program.in_place,
                .description = plan.program.kernel_name}),
        work_({.items = {plan.group_count * group_size, 1, 1},
               .group = {group_size, 1, 1}}),
        shape_(std::move(shape)),
        kernel_(std::move(kernel)) {}

  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    if (work_.items[0] == 0) return nullptr;
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      const sdk::Argument& operand = launch.arguments[i];
      if (const absl::Status status = CheckKernelAccess(operand);
          !status.ok()) {
        return WithContext(status, absl::StrCat("argument ", i));
      }
      STRAKE_RETURN_IF_ERROR(
          SetOperand(kernel_.get(), (i + 1) % launch.arguments.size(),
                     static_cast<cl_mem>(operand.buffer),
                     operand.byte_offset / sizeof(cl_float)));
    }
    return static_cast<Queue*>(launch.queue)->Launch(kernel_.get(), work_);
  }

 private:
  const WorkSize work_;
  const OwnedBuffer shape_;
  std::mutex mutex_;  // Held from setting the arguments to enqueueing them.
  OwnedKernel kernel_;
};

}  // namespace

Operators::Operators(Context& context)
    : context_(context), max_side_(GroupSide(context.device())) {}

absl::Status Operators::ChooseLayouts(BoundOp& operation) const {
  STRAKE_RETURN_IF_ERROR(CheckDevice(context_.device()));
  if (operation.op.name() != "Reorder") {
    STRAKE_RETURN_IF_ERROR(operation.MakeRowMajor());
  }
  return PlanOperator(operation, max_side_).status();
}

absl::StatusOr<std::string> Operators::Compile(const KernelSpec& spec) {
  STRAKE_ASSIGN_OR_RETURN(const OperatorPlan plan,
                          PlanOperator(*spec.op, max_side_));
  const std::string source = plan.program.Source();
  Program& program = ProgramOf(plan.program, spec);
  const std::lock_guard lock(program.mutex);
  for (int side = max_side_; !program.built; side /= 2) {
    if (side == 0) {
      return absl::UnimplementedError(
          "the device cannot run even one item of it");
    }
    const std::string options = BuildOptions(spec, side);
    STRAKE_ASSIGN_OR_RETURN(OwnedProgram built,
                            BuildFromSource(context_, source, options));
    STRAKE_ASSIGN_OR_RETURN(
        program.packed, PackProgram(built.get(), ProgramOrigin(source, options),
                                    /*signature=*/""));
    STRAKE_RETURN_IF_ERROR(KeepIfItFits(
        std::move(built), plan.program.kernel_name, side, program));
  }
  return program.packed;
}

absl::StatusOr<std::unique_ptr<sdk::Kernel>> Operators::Load(
    const KernelSpec& spec, std::string_view binary) {
  STRAKE_ASSIGN_OR_RETURN(OperatorPlan plan, PlanOperator(*spec.op, max_side_));
  // The origin tells which side the binary was built for.
  const std::string source = plan.program.Source();
  const auto unpack = [&](int side) {
    return UnpackProgram(binary,
                         ProgramOrigin(source, BuildOptions(spec, side)));
  };
  int side = max_side_;
  absl::StatusOr<PackedProgram> packed = unpack(side);
  while (!packed.ok() && side > 1) packed = unpack(side /= 2);
  STRAKE_RETURN_IF_ERROR(packed.status());

  Program& program = ProgramOf(plan.program, spec);
  const std::lock_guard lock(program.mutex);
  if (!program.built) {
    STRAKE_ASSIGN_OR_RETURN(OwnedProgram built,
                            BuildFromBinary(context_, packed->driver_binary,
                                            BuildOptions(spec, side)));
    STRAKE_RETURN_IF_ERROR(KeepIfItFits(
        std::move(built), plan.program.kernel_name, side, program));
    if (!program.built) {
      return absl::InvalidArgumentError(
          "the binary's work groups are too large for the device");
    }
    program.packed = binary;
  }
  if (program.side != max_side_) {
    STRAKE_ASSIGN_OR_RETURN(plan, PlanOperator(*spec.op, program.side));
  }
  STRAKE_ASSIGN_OR_RETURN(
      OwnedKernel kernel,
      CreateKernel(program.built.get(), plan.program.kernel_name));
  STRAKE_ASSIGN_OR_RETURN(OwnedBuffer shape,
                          SetFixedArguments(context_, kernel.get(), plan));
  return std::make_unique<OperatorKernel>(plan, program.side * program.side,
                                          std::move(kernel), std::move(shape));
}

Operators::Program& Operators::ProgramOf(const OperatorProgram& program,
                                         const KernelSpec& spec) {
  const std::lock_guard lock(mutex_);
  return programs_[{program.kernel_name, spec.options}];
}

// A kernel that needs many registers runs smaller groups than the device's
// limit, and only the built kernel tells.
absl::Status Operators::KeepIfItFits(OwnedProgram built,
                                     const char* kernel_name, int side,
                                     Program& program) const {
  STRAKE_ASSIGN_OR_RETURN(const OwnedKernel kernel,
                          CreateKernel(built.get(), kernel_name));
  const DeviceProperties& device = context_.device();
  InfoReader info("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo,
                  kernel.get(), device.id);
  const bool fits =
      std::cmp_less_equal(side * side,
                          info.Value<size_t>(CL_KERNEL_WORK_GROUP_SIZE)) &&
      info.Value<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE) <=
          device.local_memory_bytes;
  STRAKE_RETURN_IF_ERROR(info.status());
  if (fits) {
    program.built = std::move(built);
    program.side = side;
  }
  return absl::OkStatus();
}

}  // namespace strake::opencl
