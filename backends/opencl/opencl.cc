// The opencl backend: every device of every installed OpenCL platform. See
// docs/opencl.md.

#include "strake/backends/opencl/opencl.h"

#include <unistd.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/discovery.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/opencl/memory.h"
#include "strake/backends/opencl/operators.h"
#include "strake/backends/opencl/queue.h"
#include "strake/backends/opencl/user_kernel.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {
namespace {

// One for the process, since Oclgrind's contexts share tables.
std::mutex* DriverMutex(const DeviceProperties& device) {
  static std::mutex mutex;
  return device.implementation == Implementation::kOclgrind ? &mutex : nullptr;
}

class Device final : public sdk::Device {
 public:
  Device(const std::shared_ptr<Context>& context, MemoryKind memory_kind,
         bool timed)
      : sdk::Device({.name = context->device().name,
                     .driver = context->device().driver,
                     .memory_bytes =
                         static_cast<int64_t>(context->device().memory_bytes),
                     .memory = CreateMemory(context, memory_kind),
                     .memory_is_incoherent = memory_kind == MemoryKind::kShared,
                     .memory_copies = true,
                     .engine = kEngine,
                     .pinned_memory = memory_kind == MemoryKind::kDevice
                                          ? CreatePinnedMemory(context)
                                          : nullptr,
                     .has_queues = true,
                     .driver_mutex = DriverMutex(context->device()),
                     .survives_fork = false}),
        context_(context),
        operators_(*context),
        timed_(timed) {}

  absl::Status ChooseLayouts(BoundOp& operation) override {
    return operators_.ChooseLayouts(operation);
  }

  absl::StatusOr<KernelBinary> Compile(const KernelSpec& spec) override {
    if (!spec.op) return CompileUserKernel(*context_, spec);
    STRAKE_ASSIGN_OR_RETURN(const std::string bytes, operators_.Compile(spec));
    return sdk::CacheableBinary(bytes);
  }

  absl::StatusOr<std::unique_ptr<sdk::Kernel>> LoadKernel(
      const KernelSpec& spec, std::string_view binary) override {
    return spec.op ? operators_.Load(spec, binary)
                   : LoadUserKernel(*context_, spec, binary);
  }

  absl::StatusOr<std::unique_ptr<sdk::Queue>> CreateQueue() override {
    STRAKE_ASSIGN_OR_RETURN(cl_context context, context_->Open());
    STRAKE_ASSIGN_OR_RETURN(
        OwnedQueue queue,
        CreateCommandQueue(context, context_->device().id, timed_));
    return std::make_unique<Queue>(std::move(queue));
  }

  // One driver's thread calls into the other, so both must be thread-safe.
  bool WaitsFor(const sdk::Device& other) const override {
    return traits().driver_mutex == nullptr &&
           other.traits().driver_mutex == nullptr;
  }
  bool CopiesWith(const sdk::Device& other) const override {
    return WaitsFor(other);
  }

  const void* FindExtension(std::string_view name) override {
    if (name == "opencl.context") return context_->Open().value_or(nullptr);
    if (name == "opencl.device") return context_->device().id;
    return nullptr;
  }

 private:
  std::shared_ptr<Context> context_;
  Operators operators_;
  bool timed_;
};

absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings) {
  STRAKE_RETURN_IF_ERROR(settings.CheckOptionKeys({"memory", "timestamps"}));
  const std::string_view memory = settings.Option("memory").value_or("auto");
  if (memory != "auto" && memory != "transfer") {
    return settings.BadOption("memory", "auto or transfer");
  }
  const std::string_view times = settings.Option("timestamps").value_or("on");
  if (times != "on" && times != "off") {
    return settings.BadOption("timestamps", "on or off");
  }
  // Listing the devices starts a driver's threads, for good.
  static const pid_t first_process = getpid();
  if (getpid() != first_process) {
    return absl::FailedPreconditionError(
        "the driver was started before fork(), and does not survive it; load "
        "opencl only after forking");
  }
  STRAKE_ASSIGN_OR_RETURN(std::vector<DeviceProperties> found, FindDevices());
  sdk::Devices devices;
  for (DeviceProperties& properties : found) {
    const MemoryKind kind = memory == "auto" && properties.shares_host_memory
                                ? MemoryKind::kShared
                                : MemoryKind::kDevice;
    devices.push_back(std::make_unique<Device>(
        std::make_shared<Context>(std::move(properties)), kind, times == "on"));
  }
  return devices;
}

}  // namespace
}  // namespace strake::opencl

// A binary names the source that it came from, so changing a kernel needs no
// new version.
STRAKE_DEFINE_PLUGIN(strake::OpenClPluginEntry, "opencl", "1.0",
                     strake::opencl::Create)
