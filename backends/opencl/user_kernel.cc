#include "strake/backends/opencl/user_kernel.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/discovery.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/memory.h"
#include "strake/backends/opencl/program.h"
#include "strake/backends/opencl/queue.h"
#include "strake/backends/opencl/signature.h"
#include "strake/backends/opencl/sub_buffers.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"

namespace strake::opencl {
namespace {

using Arguments = absl::Span<const sdk::Argument>;

// What a launch must agree with.
struct Demands {
  size_t parameter_count = 0;
  std::vector<Parameter> parameters;  // Empty if the driver does not tell.
  std::array<size_t, 3> group = {};   // Its reqd_work_group_size, or zeros.
  uint64_t free_local_bytes = 0;      // What its own variables leave.
};

absl::StatusOr<Demands> ReadDemands(const DeviceProperties& device,
                                    cl_kernel kernel, std::string_view name,
                                    std::string_view signature) {
  InfoReader info("clGetKernelInfo", clGetKernelInfo, kernel);
  InfoReader group("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, kernel,
                   device.id);
  Demands demands = {.parameter_count = info.Value<cl_uint>(CL_KERNEL_NUM_ARGS),
                     .group = group.Value<std::array<size_t, 3>>(
                         CL_KERNEL_COMPILE_WORK_GROUP_SIZE)};
  const auto local_bytes = group.Value<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE);
  STRAKE_RETURN_IF_ERROR(info.status());
  STRAKE_RETURN_IF_ERROR(group.status());
  if (local_bytes > device.local_memory_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("it needs ", local_bytes, " bytes of local memory, and ",
                     "the device has ", device.local_memory_bytes));
  }
  demands.free_local_bytes = device.local_memory_bytes - local_bytes;

  auto parameters = ParseSignature(signature, name);
  if (!parameters) {
    parameters = ParseSignature(ReadSignature(kernel, name), name);
  }
  if (parameters && parameters->size() == demands.parameter_count) {
    demands.parameters = *std::move(parameters);
  }
  return demands;
}

class UserKernel final : public sdk::Kernel {
 public:
  UserKernel(const DeviceProperties& device, OwnedKernel kernel,
             Demands demands)
      : device_(device),
        kernel_(std::move(kernel)),
        demands_(std::move(demands)) {}

  absl::StatusOr<std::unique_ptr<sdk::Event>> Start(
      const sdk::Launch& launch) override {
    const Arguments arguments = launch.arguments;
    if (arguments.size() != demands_.parameter_count) {
      return absl::InvalidArgumentError(absl::StrCat("got ", arguments.size(),
                                                     " arguments, expected ",
                                                     demands_.parameter_count));
    }
    STRAKE_RETURN_IF_ERROR(CheckLocalMemory(arguments));
    STRAKE_ASSIGN_OR_RETURN(const WorkSize work, ReadWorkSize(launch));

    SubBuffers buffers(arguments, device_);
    const std::lock_guard lock(mutex_);
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      const absl::Status status = SetArgument(i, arguments[i], buffers);
      if (!status.ok()) return WithContext(status, NameArgument(i));
    }
    return static_cast<Queue*>(launch.queue)->Launch(kernel_.get(), work);
  }

 private:
  // Not every driver refuses too much.
  absl::Status CheckLocalMemory(Arguments arguments) const {
    uint64_t free_bytes = demands_.free_local_bytes;
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      if (arguments[i].kind != sdk::Argument::Kind::kLocal) continue;
      if (arguments[i].value_size > free_bytes) {
        return absl::ResourceExhaustedError(absl::StrCat(
            NameArgument(i), ": it needs ", arguments[i].value_size,
            " bytes of local memory, and ", free_bytes, " are left"));
      }
      free_bytes -= arguments[i].value_size;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<WorkSize> ReadWorkSize(const sdk::Launch& launch) const {
    WorkSize work = {.rank = static_cast<cl_uint>(launch.work_size.size()),
                     .group = demands_.group};
    if (launch.work_size.empty() ||
        launch.work_size.size() > work.items.size()) {
      return absl::InvalidArgumentError(absl::StrCat("the work size has ",
                                                     launch.work_size.size(),
                                                     " axes, expected 1 to 3"));
    }
    std::ranges::copy(launch.work_size, work.items.begin());
    std::ranges::copy(launch.group_size, work.group.begin());
    return work;
  }

  absl::Status SetArgument(cl_uint index, const sdk::Argument& argument,
                           SubBuffers& buffers) {
    if (!demands_.parameters.empty()) {
      STRAKE_RETURN_IF_ERROR(demands_.parameters[index].Accepts(argument));
    }
    const auto set = [&](size_t size, const void* value) {
      return Check("clSetKernelArg",
                   clSetKernelArg(kernel_.get(), index, size, value));
    };
    if (argument.kind != sdk::Argument::Kind::kBuffer)
      return set(argument.value_size, argument.value);
    STRAKE_RETURN_IF_ERROR(CheckKernelAccess(argument));
    STRAKE_ASSIGN_OR_RETURN(cl_mem buffer, buffers.ObjectFor(argument));
    return set(sizeof(cl_mem), static_cast<const void*>(&buffer));
  }

  // "argument 2 (float scale)".
  std::string NameArgument(cl_uint index) const {
    if (demands_.parameters.empty()) return absl::StrCat("argument ", index);
    const Parameter& parameter = demands_.parameters[index];
    return absl::StrCat("argument ", index, " (", parameter.type, " ",
                        parameter.name, ")");
  }

  const DeviceProperties& device_;

  // A cl_kernel holds its arguments until they are enqueued, and setting them
  // is the one call that OpenCL does not make thread-safe.
  std::mutex mutex_;
  OwnedKernel kernel_;
  const Demands demands_;
};

std::string SourceOptions(const KernelSpec& spec) {
  return absl::StrCat("-cl-kernel-arg-info ", spec.options);
}

// A directive in a comment counts too, which costs only a compile.
bool MayIncludeAFile(const KernelSpec& spec) {
  for (const std::string_view part : absl::StrSplit(spec.source, '#')) {
    if (absl::StripLeadingAsciiWhitespace(part).starts_with("include")) {
      return true;
    }
  }
  return absl::StrContains(spec.options, "-include");
}

}  // namespace

absl::StatusOr<KernelBinary> CompileUserKernel(Context& context,
                                               const KernelSpec& spec) {
  STRAKE_ASSIGN_OR_RETURN(
      const OwnedProgram program,
      BuildFromSource(context, spec.source, SourceOptions(spec)));
  STRAKE_ASSIGN_OR_RETURN(const OwnedKernel kernel,
                          CreateKernel(program.get(), spec.name));
  STRAKE_ASSIGN_OR_RETURN(
      const std::string bytes,
      PackProgram(program.get(), ProgramOrigin(spec.source, spec.options),
                  ReadSignature(kernel.get(), spec.name)));
  KernelBinary binary = sdk::CacheableBinary(bytes);
  binary.cacheable = !MayIncludeAFile(spec);
  return binary;
}

absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadUserKernel(
    Context& context, const KernelSpec& spec, std::string_view binary) {
  PackedProgram packed = {.driver_binary = binary};
  std::string options(spec.options);
  if (!spec.source.empty() || LooksPacked(binary)) {
    const std::string origin =
        spec.source.empty() ? "" : ProgramOrigin(spec.source, spec.options);
    STRAKE_ASSIGN_OR_RETURN(packed, UnpackProgram(binary, origin));
    options = SourceOptions(spec);
  }
  STRAKE_ASSIGN_OR_RETURN(
      const OwnedProgram program,
      BuildFromBinary(context, packed.driver_binary, options));
  STRAKE_ASSIGN_OR_RETURN(OwnedKernel kernel,
                          CreateKernel(program.get(), spec.name));
  STRAKE_ASSIGN_OR_RETURN(
      Demands demands,
      ReadDemands(context.device(), kernel.get(), spec.name, packed.signature));
  return std::make_unique<UserKernel>(context.device(), std::move(kernel),
                                      std::move(demands));
}

}  // namespace strake::opencl
