// The opencl backend beside the same OpenCL calls made directly, in the
// backend's own context.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "benchmark/benchmark.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/opencl/driver.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/launch_cases.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake {
namespace {

using opencl::Check;

constexpr char kSource[] =
    "__kernel void count(__global uint* total, uint step) { *total += step; }";
constexpr cl_uint kStep = 3;
constexpr size_t kUploadBytes = size_t{16} << 20;

// What both contenders share, so that neither has the luckier memory.
struct Rig {
  std::shared_ptr<Device> device;
  std::unique_ptr<Queue> queue;
  std::shared_ptr<const Kernel> kernel;
  opencl::OwnedQueue direct_queue;
  opencl::OwnedKernel direct_kernel;
  Buffer total;
  Buffer target;
  std::vector<std::byte> payload;
};

absl::Status OpenDirectly(Rig& rig) {
  auto* context = static_cast<cl_context>(
      const_cast<void*>(rig.device->FindExtension("opencl.context")));
  auto* device = static_cast<cl_device_id>(
      const_cast<void*>(rig.device->FindExtension("opencl.device")));
  cl_int code = CL_SUCCESS;
  rig.direct_queue.reset(clCreateCommandQueue(context, device, 0, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateCommandQueue", code));
  const char* source = kSource;
  const opencl::OwnedProgram program(
      clCreateProgramWithSource(context, 1, &source, nullptr, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateProgramWithSource", code));
  STRAKE_RETURN_IF_ERROR(
      Check("clBuildProgram",
            clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr)));
  rig.direct_kernel.reset(clCreateKernel(program.get(), "count", &code));
  return Check("clCreateKernel", code);
}

absl::StatusOr<Rig> OpenRig(const std::string& memory_option) {
  BackendLoader loader({.search_path = cli::PluginSearchPath()});
  STRAKE_ASSIGN_OR_RETURN(
      const auto backend,
      loader.Load("opencl", {.settings = {{"memory", memory_option}}}));
  Rig rig = {.device = backend->devices()[0],
             .payload = std::vector<std::byte>(kUploadBytes)};
  STRAKE_ASSIGN_OR_RETURN(rig.queue, rig.device->CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(
      rig.kernel,
      rig.device->BuildKernel({.name = "count", .source = kSource}));
  STRAKE_ASSIGN_OR_RETURN(
      rig.total, Buffer::Allocate(rig.device->memory(), sizeof(cl_uint)));
  STRAKE_ASSIGN_OR_RETURN(rig.target,
                          Buffer::Allocate(rig.device->memory(), kUploadBytes));
  STRAKE_RETURN_IF_ERROR(OpenDirectly(rig));
  return rig;
}

absl::Status LaunchThroughStrake(Rig& rig, int count) {
  const LaunchOptions options = {.work_size = {1}};
  Event last;
  for (int i = 0; i < count; ++i) {
    STRAKE_ASSIGN_OR_RETURN(last, rig.queue->Launch(rig.kernel,
                                                    {Argument::InOut(rig.total),
                                                     Argument::Scalar(kStep)},
                                                    options));
  }
  return last.Wait();
}

absl::Status WaitDirectly(cl_int enqueued, cl_event event) {
  const opencl::OwnedEvent owned(event);
  STRAKE_RETURN_IF_ERROR(Check("enqueueing", enqueued));
  return Check("clWaitForEvents", clWaitForEvents(1, &event));
}

absl::Status LaunchDirectly(Rig& rig, int count) {
  cl_kernel kernel = rig.direct_kernel.get();
  cl_command_queue queue = rig.direct_queue.get();
  auto* total = static_cast<cl_mem>(rig.total.handle());
  const size_t items = 1;
  cl_event last = nullptr;
  cl_int code = CL_SUCCESS;
  for (int i = 0; i < count && code == CL_SUCCESS; ++i) {
    if (last != nullptr) clReleaseEvent(std::exchange(last, nullptr));
    clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<void*>(&total));
    clSetKernelArg(kernel, 1, sizeof(kStep), &kStep);
    code = clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0,
                                  nullptr, &last);
    clFlush(queue);
  }
  return WaitDirectly(code, last);
}

absl::Status UploadThroughStrake(Rig& rig) {
  return rig.target.Upload(rig.payload);
}

absl::Status UploadDirectly(Rig& rig) {
  cl_command_queue queue = rig.direct_queue.get();
  auto* target = static_cast<cl_mem>(rig.target.handle());
  cl_event done = nullptr;
  cl_int code = CL_SUCCESS;
  if (rig.device->memory()->kind() == MemoryKind::kDevice) {
    code = clEnqueueWriteBuffer(queue, target, CL_FALSE, 0, kUploadBytes,
                                rig.payload.data(), 0, nullptr, &done);
    return WaitDirectly(code, done);
  }
  void* bytes = clEnqueueMapBuffer(queue, target, CL_TRUE, CL_MAP_WRITE, 0,
                                   kUploadBytes, 0, nullptr, nullptr, &code);
  STRAKE_RETURN_IF_ERROR(Check("clEnqueueMapBuffer", code));
  std::memcpy(bytes, rig.payload.data(), kUploadBytes);
  code = clEnqueueUnmapMemObject(queue, target, bytes, 0, nullptr, &done);
  return WaitDirectly(code, done);
}

using Step = std::function<absl::Status(Rig&)>;

absl::Status CheckLaunches(Rig& rig, const Step& launch, int count) {
  cl_uint total = 0;
  const std::span bytes = std::as_writable_bytes(std::span(&total, 1));
  STRAKE_RETURN_IF_ERROR(rig.total.Upload(bytes));
  STRAKE_RETURN_IF_ERROR(launch(rig));
  STRAKE_RETURN_IF_ERROR(rig.total.Download(bytes));
  return total == count * kStep ? absl::OkStatus()
                                : absl::InternalError("a launch did not count");
}

absl::Status CheckUpload(Rig& rig, const Step& upload) {
  // Bytes that the buffer does not hold yet.
  std::ranges::fill(rig.payload,
                    std::byte(std::to_integer<uint8_t>(rig.payload[0]) + 1));
  STRAKE_RETURN_IF_ERROR(upload(rig));
  std::vector<std::byte> found(kUploadBytes);
  STRAKE_RETURN_IF_ERROR(rig.target.Download(found));
  return found == rig.payload ? absl::OkStatus()
                              : absl::InternalError("the upload lost bytes");
}

struct Case {
  const char* name;
  std::string memory_option;
  Step through_strake;
  Step directly;
  std::function<absl::Status(Rig&, const Step&)> check;
};

// A rig is opened when a case first needs it. None is closed, since OpenCL may
// not be called from a static destructor.
absl::StatusOr<Rig>& RigFor(const std::string& memory_option) {
  static auto& rigs = *new std::map<std::string, absl::StatusOr<Rig>>();
  if (!rigs.contains(memory_option)) {
    rigs.emplace(memory_option, OpenRig(memory_option));
  }
  return rigs.at(memory_option);
}

void Time(benchmark::State& state, const Case& timed, const Step& step) {
  absl::StatusOr<Rig>& rig = RigFor(timed.memory_option);
  if (absl::IsUnavailable(rig.status())) {
    state.SkipWithMessage(rig.status().ToString());
    return;
  }
  absl::Status status = rig.ok() ? timed.check(*rig, step) : rig.status();
  while (status.ok() && state.KeepRunning()) status = step(*rig);
  if (!status.ok()) state.SkipWithError(status.ToString());
}

Case LaunchCase(const char* name, int count) {
  return {name, "auto",
          [count](Rig& rig) { return LaunchThroughStrake(rig, count); },
          [count](Rig& rig) { return LaunchDirectly(rig, count); },
          [count](Rig& rig, const Step& step) {
            return CheckLaunches(rig, step, count);
          }};
}

}  // namespace

void RegisterOpenClCases() {
  const Case cases[] = {
      LaunchCase("opencl_launch", 1),
      LaunchCase("opencl_launch_100", 100),
      {"opencl_upload_auto", "auto", UploadThroughStrake, UploadDirectly,
       CheckUpload},
      {"opencl_upload_transfer", "transfer", UploadThroughStrake,
       UploadDirectly, CheckUpload},
  };
  for (const Case& timed : cases) {
    RegisterContender(timed.name, "strake", 1,
                      [timed](benchmark::State& state) {
                        Time(state, timed, timed.through_strake);
                      });
    RegisterContender(timed.name, "direct", 1,
                      [timed](benchmark::State& state) {
                        Time(state, timed, timed.directly);
                      });
  }
}

}  // namespace strake
