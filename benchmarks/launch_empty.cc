// Launches on a plugin whose entries do nothing, so all the time is Strake's.
// `direct` calls the plugin's launch through its table, with ready arguments.
//
//   buffers_N   A user's kernel with N tensors, on a synchronous device.
//   operator_3  Add on the same device, so layouts and overlap are checked too.
//   queued_3    Three tensors on a device with queues: launch, then wait.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/launch_cases.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

constexpr auto kSucceed = [](auto...) -> StrakeStatus { return STRAKE_OK; };
constexpr auto kDoNothing = [](auto...) {};

constexpr StrakeQueues kQueues = {
    .struct_size = sizeof(StrakeQueues),
    .create_queue = [](void*, void** queue, StrakeError*) -> StrakeStatus {
      *queue = static_cast<void*>(queue);  // Any handle but null.
      return STRAKE_OK;
    },
    .destroy_queue = kDoNothing,
    .wait_event = [](void*, void*, int64_t, int32_t* done,
                     StrakeError*) -> StrakeStatus {
      *done = 1;
      return STRAKE_OK;
    },
    .release_event = kDoNothing,
};

enum DeviceIndex : size_t { kSynchronous, kQueued };

constexpr StrakeDevice kDevices[] = {
    {.struct_size = sizeof(StrakeDevice)},
    {.struct_size = sizeof(StrakeDevice), .queues = &kQueues},
};

constexpr StrakePlugin kPlugin = {
    .struct_size = sizeof(StrakePlugin),
    .abi_major = STRAKE_ABI_MAJOR,
    .abi_minor = STRAKE_ABI_MINOR,
    .name = "empty",
    .create = kSucceed,
    .destroy = kDoNothing,
    .load_kernel = kSucceed,
    .launch = [](void*, const StrakeLaunch* launch, void** event,
                 StrakeError*) -> StrakeStatus {
      *event = launch->queue;
      return STRAKE_OK;
    },
    .unload_kernel = kDoNothing,
    .get_device =
        [](void*, size_t index) {
          return index <= kQueued ? &kDevices[index] : nullptr;
        },
    .choose_layouts = kSucceed,
};

void CallDirectly(benchmark::State& state) {
  const StrakePlugin* plugin = &kPlugin;
  const StrakeLaunch launch = {.struct_size = sizeof(StrakeLaunch)};
  StrakeError error = {.struct_size = sizeof(StrakeError)};
  benchmark::DoNotOptimize(plugin);  // Or the call would be inlined.
  for ([[maybe_unused]] auto iteration : state) {
    void* event = nullptr;
    if (plugin->launch(nullptr, &launch, &event, &error) != STRAKE_OK) {
      return state.SkipWithError("the launch failed");
    }
  }
}

// The last tensor is the output.
void Launch(benchmark::State& state, DeviceIndex index, const KernelSpec& spec,
            const Layout& layout, int tensor_count) {
  const auto device = CreatePluginBackend(kPlugin).value()->devices()[index];
  const auto kernel = device->LoadKernel(spec, {}).value();
  const auto queue = device->CreateQueue().value();
  std::vector<Tensor> tensors(tensor_count);
  std::vector<Argument> arguments;
  for (Tensor& tensor : tensors) {
    tensor = Tensor::Allocate(device->memory(), layout).value();
    arguments.push_back(&tensor == &tensors.back() ? Argument::Out(tensor)
                                                   : Argument::In(tensor));
  }
  for ([[maybe_unused]] auto iteration : state) {
    if (const absl::Status done = queue->Run(kernel, arguments); !done.ok()) {
      return state.SkipWithError(done.ToString());
    }
  }
}

}  // namespace

void RegisterEmptyPluginCases() {
  const Layout layout = *Layout::RowMajor(DType::kF32, {1, 8, 16, 16});
  const auto add_case = [&](const std::string& name, DeviceIndex device,
                            const KernelSpec& spec, int tensor_count) {
    RegisterContender(name, "strake", 1, [=](benchmark::State& state) {
      Launch(state, device, spec, layout, tensor_count);
    });
    RegisterContender(name, "direct", 1, CallDirectly);
  };
  for (const int count : {0, 1, 3, 8}) {
    add_case(absl::StrCat("buffers_", count), kSynchronous, {.name = "empty"},
             count);
  }
  add_case("operator_3", kSynchronous,
           {.op = *BindOp(Op("Add"), {layout, layout})}, 3);
  add_case("queued_3", kQueued, {.name = "empty"}, 3);
}

}  // namespace strake
