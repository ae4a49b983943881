// The entries of a plugin's table. Each handle that the host holds is the
// address of one C++ object, which the matching release entry deletes.

#include "strake/backends/internal/plugin/plugin.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/internal/plugin/abi_values.h"
#include "strake/backends/internal/plugin/device_state.h"
#include "strake/backends/internal/plugin/serialized.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::plugin {
namespace {

// As good as for ever, and far from overflowing a clock.
constexpr std::chrono::nanoseconds kLongestTimeout = std::chrono::years(10);

class HostThreads final : public ParallelFor {
 public:
  explicit HostThreads(const StrakeHost* host) : host_(host) {}

  int concurrency() const override { return host_->concurrency; }

  void Run(int64_t task_count, absl::FunctionRef<void(int64_t)> task) override {
    const auto call = [](void* context, int64_t index) {
      (*static_cast<absl::FunctionRef<void(int64_t)>*>(context))(index);
    };
    host_->parallel_for(host_, task_count, call, &task);
  }

 private:
  const StrakeHost* host_;
};

// What an entry receives as `backend`.
struct Instance {
  explicit Instance(const StrakeHost* host) : threads(host) {}
  ~Instance() {
    for (DeviceState& state : devices) {
      const auto lock = LockDriver(state);
      state.device.reset();
    }
  }

  HostThreads threads;
  std::deque<DeviceState> devices;
};

Device& DeviceOf(void* device) { return *DeviceState::Of(device).device; }

// Gives a new object to the host.
template <typename T>
absl::Status HandOver(absl::StatusOr<std::unique_ptr<T>> object,
                      void** handle) {
  if (object.ok()) *handle = object->release();
  return std::move(object).status();
}

template <typename T>
void TakeBack(void* /*device*/, void* handle) {
  delete static_cast<T*>(handle);
}

absl::StatusOr<Operation> ReadOperation(void* device, const StrakeOp& op) {
  Operation operation = {.input_count = op.input_count};
  STRAKE_ASSIGN_OR_RETURN(operation.op, ReadOp(op));
  for (size_t i = 0; i < op.input_count + op.output_count; ++i) {
    const StrakeOperand& operand = *op.operands[i];
    STRAKE_ASSIGN_OR_RETURN(
        operation.operands.emplace_back(),
        ReadLayout(*operand.layout, DeviceState::Of(device).plugin_name));
    if ((operand.flags & STRAKE_OPERAND_CONSTANT) != 0) {
      operation.constant_inputs.insert(i);
    }
  }
  return operation;
}

absl::StatusOr<KernelSpec> ReadSpec(void* device,
                                    const StrakeKernelSpec& spec) {
  KernelSpec result = {.name = spec.name,
                       .source = {spec.source, spec.source_size},
                       .options = spec.options};
  if (spec.op != nullptr) {
    STRAKE_ASSIGN_OR_RETURN(result.operation, ReadOperation(device, *spec.op));
  }
  return result;
}

StrakeStatus ChooseLayouts(void* device, const StrakeOp* op,
                           StrakeLayoutChoice* choice, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(Operation operation, ReadOperation(device, *op));
    STRAKE_RETURN_IF_ERROR(DeviceOf(device).ChooseLayouts(operation));
    for (size_t i = 0; i < operation.operands.size(); ++i) {
      choice->choose(choice, i, AbiLayout(operation.operands[i]).get());
    }
    return absl::OkStatus();
  });
}

StrakeStatus Compile(void* device, const StrakeKernelSpec* c_spec,
                     StrakeBinary* output, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(const KernelSpec spec, ReadSpec(device, *c_spec));
    STRAKE_ASSIGN_OR_RETURN(const Binary binary,
                            DeviceOf(device).Compile(spec));
    output->append(output, binary.bytes.data(), binary.bytes.size());
    if (!binary.cacheable) output->flags |= STRAKE_BINARY_NOT_CACHEABLE;
    return absl::OkStatus();
  });
}

StrakeStatus LoadKernel(void* device, const StrakeKernelSpec* c_spec,
                        const void* binary, size_t binary_size,
                        StrakeKernel* output, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(const KernelSpec spec, ReadSpec(device, *c_spec));
    STRAKE_ASSIGN_OR_RETURN(
        std::unique_ptr<Kernel> kernel,
        DeviceOf(device).LoadKernel(
            spec, {static_cast<const char*>(binary), binary_size}));
    const Kernel::Traits& traits = kernel->traits();
    output->scratch_bytes = traits.scratch_bytes;
    output->description = traits.description.c_str();
    if (traits.in_place) output->flags |= STRAKE_KERNEL_IN_PLACE;
    output->handle = kernel.release();
    return absl::OkStatus();
  });
}

StrakeStatus Launch(void* /*device*/, const StrakeLaunch* launch, void** event,
                    StrakeError* error) {
  return RunEntry(error, [&] {
    auto& kernel = *static_cast<Kernel*>(launch->kernel);
    return HandOver(kernel.Launch(*launch, static_cast<Queue*>(launch->queue)),
                    event);
  });
}

StrakeStatus CreateQueue(void* device, void** queue, StrakeError* error) {
  return RunEntry(
      error, [&] { return HandOver(DeviceOf(device).CreateQueue(), queue); });
}

StrakeStatus WaitEvent(void* /*device*/, void* event, int64_t timeout_ns,
                       int32_t* done, StrakeError* error) {
  return RunEntry(error, [&] {
    std::optional<std::chrono::nanoseconds> timeout;
    if (timeout_ns >= 0) {
      timeout = std::min(std::chrono::nanoseconds(timeout_ns), kLongestTimeout);
    }
    STRAKE_ASSIGN_OR_RETURN(*done, static_cast<Event*>(event)->Wait(timeout));
    return absl::OkStatus();
  });
}

StrakeStatus QueueWait(void* /*device*/, void* queue, void* event,
                       StrakeError* error) {
  return RunEntry(error, [&] {
    return static_cast<Queue*>(queue)->OrderAfter(*static_cast<Event*>(event));
  });
}

constexpr StrakeQueues kQueues = {.struct_size = sizeof(StrakeQueues),
                                  .create_queue = Serialized<CreateQueue>,
                                  .destroy_queue = Serialized<TakeBack<Queue>>,
                                  .wait_event = Serialized<WaitEvent>,
                                  .release_event = Serialized<TakeBack<Event>>,
                                  .queue_wait = Serialized<QueueWait>};

void Describe(DeviceState& state) {
  const Device::Traits& traits = state.device->traits();
  if (traits.memory) state.memory_table = MakeMemoryTable(traits);
  state.description = {.struct_size = sizeof(StrakeDevice),
                       .handle = &state,
                       .name = traits.name.c_str(),
                       .driver = traits.driver.c_str(),
                       .memory_bytes = traits.memory_bytes,
                       .memory = traits.memory ? &state.memory_table : nullptr,
                       .queues = traits.has_queues ? &kQueues : nullptr};
}

const StrakeDevice* GetDevice(void* backend, size_t index) {
  const auto& devices = static_cast<Instance*>(backend)->devices;
  return index < devices.size() ? &devices[index].description : nullptr;
}

const void* FindExtension(void* device, const char* name) {
  return DeviceOf(device).FindExtension(name);
}

void Destroy(void* backend) { delete static_cast<Instance*>(backend); }

}  // namespace

absl::StatusOr<Binary> Device::Compile(const KernelSpec& spec) {
  if (spec.operation) return Binary();
  return absl::UnimplementedError(
      absl::StrCat(Printable(spec.name), ": this backend runs operators only"));
}

absl::Status Device::CheckDefaultBinary(const KernelSpec& spec,
                                        std::string_view binary) {
  STRAKE_RETURN_IF_ERROR(Device::Compile(spec).status());
  if (binary.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(Printable(spec.name), ": the binary has ", binary.size(),
                   " bytes, expected 0"));
}

absl::StatusOr<std::unique_ptr<Queue>> Device::CreateQueue() {
  return absl::UnimplementedError("this device has no queues");
}

const void* Device::FindExtension(std::string_view /*name*/) { return nullptr; }

int64_t FirstByteOffset(const StrakeArgument& argument, const Layout& layout) {
  return argument.byte_offset -
         CeilDiv(-layout.min_offset() * BitWidth(layout.dtype()), 8);
}

StrakeStatus Report(const absl::Status& status, StrakeError* error) {
  std::string_view text = status.message();
  const size_t size =
      std::min({text.find('\n'), text.size(), error->message_capacity - 1});
  error->message[text.copy(error->message, size)] = '\0';
  text.remove_prefix(size);
  if (text.starts_with('\n')) text.remove_prefix(1);
  if (!text.empty()) error->add_detail(error, text.data(), text.size());
  return status.raw_code();
}

StrakeStatus CreateInstance(const Definition& definition,
                            const StrakeCreateInfo* info, void** backend,
                            StrakeError* error) {
  return RunEntry(error, [&] {
    auto instance = std::make_unique<Instance>(info->host);
    STRAKE_ASSIGN_OR_RETURN(
        Devices devices, definition.create(Settings(*info, instance->threads)));
    for (std::unique_ptr<Device>& device : devices) {
      DeviceState& state = instance->devices.emplace_back();
      state.device = std::move(device);
      state.plugin_name = definition.name;
      Describe(state);
    }
    *backend = instance.release();
    return absl::OkStatus();
  });
}

StrakePlugin MakeTable(const Definition& definition,
                       decltype(StrakePlugin::create) create) {
  return {.struct_size = sizeof(StrakePlugin),
          .abi_major = STRAKE_ABI_MAJOR,
          .abi_minor = STRAKE_ABI_MINOR,
          .name = definition.name,
          .version = definition.version,
          .create = create,
          .destroy = Destroy,
          .load_kernel = Serialized<LoadKernel>,
          .launch = Serialized<Launch>,
          .unload_kernel = Serialized<TakeBack<Kernel>>,
          .get_device = GetDevice,
          .find_extension = Serialized<FindExtension>,
          .choose_layouts = Serialized<ChooseLayouts>,
          .compile = Serialized<Compile>};
}

}  // namespace strake::plugin
