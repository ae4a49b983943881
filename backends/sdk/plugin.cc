// The entries of a plugin's table. Each handle that the host holds is the
// address of one C++ object, which the matching release entry deletes.

#include "strake/backends/sdk/plugin.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/internal/adapter/abi_subgraph.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/sdk/entries.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::sdk::internal {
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

// What an entry receives as `kernel`.
struct LoadedKernel {
  std::optional<BoundOp> op;
  std::unique_ptr<Kernel> kernel;
};

template <typename Struct>
auto Read(void* device, const Struct* value) {
  return adapter::FromAbi(*value, DeviceState::Of(device).plugin_name);
}

StrakeStatus ChooseLayouts(void* device, const StrakeOp* c_op,
                           StrakeLayoutChoice* choice, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(BoundOp op, Read(device, c_op));
    STRAKE_RETURN_IF_ERROR(DeviceOf(device).ChooseLayouts(op));
    for (size_t i = 0; i < op.operand_count(); ++i) {
      const StrakeLayout layout = adapter::ToAbi(op.operand(i));
      choice->choose(choice, i, &layout);
    }
    return absl::OkStatus();
  });
}

StrakeStatus ChooseClaims(void* device, const StrakeSubgraph* c_run,
                          StrakeClaims* claims, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(const Subgraph run, adapter::FromAbi(*c_run));
    for (const auto& [nodes, bakes] : DeviceOf(device).ChooseClaims(run)) {
      claims->claim(claims, nodes.size(), nodes.data(),
                    bakes ? STRAKE_CLAIM_BAKES_CONSTANTS : 0);
    }
    return absl::OkStatus();
  });
}

StrakeStatus Compile(void* device, const StrakeKernelSpec* c_spec,
                     StrakeBinary* output, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(const KernelSpec spec, Read(device, c_spec));
    STRAKE_ASSIGN_OR_RETURN(const KernelBinary binary,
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
    STRAKE_ASSIGN_OR_RETURN(const KernelSpec spec, Read(device, c_spec));
    STRAKE_ASSIGN_OR_RETURN(
        std::unique_ptr<Kernel> kernel,
        DeviceOf(device).LoadKernel(
            spec, {static_cast<const char*>(binary), binary_size}));
    const KernelTraits& traits = kernel->traits();
    output->scratch_bytes = traits.scratch_bytes;
    output->description = traits.description.c_str();
    if (traits.in_place) output->flags |= STRAKE_KERNEL_IN_PLACE;
    output->handle = new LoadedKernel{spec.op, std::move(kernel)};
    return absl::OkStatus();
  });
}

// `layout` is null for the scratch.
Argument BufferArgument(const StrakeArgument& argument, const Layout* layout) {
  const int64_t bits_before =
      layout == nullptr ? 0 : -layout->min_offset() * BitWidth(layout->dtype());
  return {.access = AccessOf(argument.access),
          .buffer = argument.buffer,
          .layout = layout,
          .bytes = {argument.byte_offset - CeilDiv(bits_before, 8),
                    argument.layout->byte_size},
          .byte_offset = argument.byte_offset};
}

// Only a user's kernel gets anything but the layouts that it was loaded for.
absl::StatusOr<Argument> ReadUsersArgument(void* device,
                                           const StrakeArgument& argument,
                                           Layout& layout) {
  switch (argument.kind) {
    case STRAKE_ARGUMENT_BUFFER: {
      STRAKE_ASSIGN_OR_RETURN(layout, Read(device, argument.layout));
      return BufferArgument(argument, &layout);
    }
    case STRAKE_ARGUMENT_SCALAR:
      return Argument{.kind = Argument::Kind::kScalar,
                      .value = argument.value,
                      .value_size = argument.value_size,
                      .dtype = DTypeFromNumber(argument.dtype)};
    case STRAKE_ARGUMENT_LOCAL:
      return Argument{.kind = Argument::Kind::kLocal,
                      .value_size = argument.value_size};
    default:
      return absl::UnimplementedError(
          absl::StrCat("unknown kind of argument ", argument.kind));
  }
}

StrakeStatus StartKernel(void* device, const StrakeLaunch* given, void** event,
                         StrakeError* error) {
  return RunEntry(error, [&] {
    const auto& [op, kernel] = *static_cast<LoadedKernel*>(given->kernel);
    absl::InlinedVector<Argument, 8> arguments(given->argument_count);
    absl::InlinedVector<Layout, 8> layouts(op ? 0 : arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (op) {
        arguments[i] = BufferArgument(*given->arguments[i], &op->operand(i));
      } else {
        STRAKE_ASSIGN_OR_RETURN(
            arguments[i],
            ReadUsersArgument(device, *given->arguments[i], layouts[i]));
      }
    }
    Launch launch = {.queue = static_cast<Queue*>(given->queue),
                     .arguments = arguments,
                     .work_size = {given->work_size, given->work_rank}};
    if (given->scratch != nullptr)
      launch.scratch = BufferArgument(*given->scratch, nullptr);
    if (given->group_size != nullptr)
      launch.group_size = {given->group_size, given->work_rank};
    return HandOver(kernel->Start(launch), event);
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

StrakeStatus ReadTimes(void* /*device*/, void* event, int64_t* start_ns,
                       int64_t* end_ns, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(const auto times,
                            static_cast<Event*>(event)->Times());
    // The steady clock is CLOCK_MONOTONIC.
    *start_ns = times.start.time_since_epoch() / std::chrono::nanoseconds(1);
    *end_ns = times.end.time_since_epoch() / std::chrono::nanoseconds(1);
    return absl::OkStatus();
  });
}

template <typename T>
void* NativeHandle(void* /*device*/, void* object) {
  return static_cast<T*>(object)->native_handle();
}

uint32_t PeerAbilities(void* device, void* other) {
  uint32_t abilities = 0;
  if (DeviceOf(device).WaitsFor(DeviceOf(other))) abilities |= STRAKE_PEER_WAIT;
  if (DeviceOf(device).CopiesWith(DeviceOf(other))) {
    abilities |= STRAKE_PEER_COPY;
  }
  return abilities;
}

constexpr StrakeQueues kQueues = {.struct_size = sizeof(StrakeQueues),
                                  .create_queue = Serialized<CreateQueue>,
                                  .destroy_queue = Serialized<TakeBack<Queue>>,
                                  .wait_event = Serialized<WaitEvent>,
                                  .release_event = Serialized<TakeBack<Event>>,
                                  .queue_wait = Serialized<QueueWait>,
                                  .event_times = Serialized<ReadTimes>,
                                  .native_queue = NativeHandle<Queue>,
                                  .native_event = NativeHandle<Event>,
                                  .peer_abilities = PeerAbilities};

StrakeStatus InferTypes(void* device, const StrakeOp* c_op,
                        StrakeOutputTypes* outputs, StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(const BoundOp op, Read(device, c_op));
    return DeviceState::Of(device).schemas.Infer(op, outputs);
  });
}

const StrakeSchema* GetSchema(void* device, size_t index) {
  return DeviceState::Of(device).schemas.Get(index);
}

void Describe(DeviceState& state) {
  for (OpSchema& schema : state.device->Schemas()) {
    state.schemas.Add(std::move(schema), Serialized<InferTypes>);
  }
  const Device::Traits& traits = state.device->traits();
  if (traits.memory) state.memory_table = MakeMemoryTable(traits);
  if (traits.engine) state.engine = MakeEngine(traits);
  state.description = {.struct_size = sizeof(StrakeDevice),
                       .handle = &state,
                       .name = traits.name.c_str(),
                       .driver = traits.driver.c_str(),
                       .memory_bytes = traits.memory_bytes,
                       .memory = traits.memory ? &state.memory_table : nullptr,
                       .queues = traits.has_queues ? &kQueues : nullptr,
                       .engine = traits.engine ? &state.engine : nullptr};
  if (traits.claims_subgraphs) {
    state.description.choose_claims = Serialized<ChooseClaims>;
  }
}

const StrakeDevice* GetDevice(void* backend, size_t index) {
  const auto& devices = static_cast<Instance*>(backend)->devices;
  return index < devices.size() ? &devices[index].description : nullptr;
}

const void* FindExtension(void* device, const char* name) {
  return DeviceOf(device).FindExtension(name);
}

Settings ReadSettings(const StrakeCreateInfo& info, ParallelFor& threads) {
  Settings settings = {
      .compile = {.soc =
                      Printable(info.platform == nullptr ? "" : info.platform),
                  .core_type = static_cast<CoreType>(info.core_type),
                  .l1_fusion = info.l1_fusion != 0},
      .parallel_for = &threads,
      .platform_value = std::bind_front(info.host->platform_value, info.host)};
  if (info.core_count > 0) settings.compile.core_count = info.core_count;
  for (const auto* option : std::span(info.options, info.option_count)) {
    settings.options[option->key] = option->value;
  }
  return settings;
}

void Destroy(void* backend) {
  auto* instance = static_cast<Instance*>(backend);
  if (std::ranges::none_of(instance->devices, &DeviceState::IsLostToFork)) {
    delete instance;
  }
}

}  // namespace

StrakeStatus CreateInstance(const Definition& definition,
                            const StrakeCreateInfo* info, void** backend,
                            StrakeError* error) {
  return RunEntry(error, [&] {
    auto instance = std::make_unique<Instance>(info->host);
    STRAKE_ASSIGN_OR_RETURN(Devices devices, definition.create(ReadSettings(
                                                 *info, instance->threads)));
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
          .launch = Serialized<StartKernel>,
          .unload_kernel = Serialized<TakeBack<LoadedKernel>>,
          .get_device = GetDevice,
          .find_extension = Serialized<FindExtension>,
          .choose_layouts = Serialized<ChooseLayouts>,
          .compile = Serialized<Compile>,
          .get_schema = GetSchema};
}

}  // namespace strake::sdk::internal
