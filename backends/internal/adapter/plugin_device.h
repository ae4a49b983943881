// A plugin's device, and the parts that it is made of.

#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_DEVICE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/queue.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/memory.h"

namespace strake::adapter {

// A device of the same instance, which may have gone while its memory lives.
struct Sibling {
  void* handle;
  std::weak_ptr<MemorySpace> memory;
};

// How to call one device of a plugin. Valid while its Device lives.
struct DeviceEntries {
  // Whether it has this one of STRAKE_PEER_* for a device of its instance.
  bool HasPeerAbility(void* other, uint32_t ability) const {
    return queues.peer_abilities != nullptr &&
           (queues.peer_abilities(handle, other) & ability) != 0;
  }

  const StrakePlugin* plugin;  // Each instance has its own.
  void* handle;
  StrakeQueues queues;  // All null if launches are synchronous.
  StrakeEngine engine;  // All zero if there is none.
  ParallelFor* threads;
  std::shared_ptr<const std::vector<Sibling>> siblings;  // Itself included.
  decltype(StrakeDevice::choose_claims) choose_claims = nullptr;
};

// Owns a handle from load_kernel, and the binary that it may point into.
class PluginKernel final : public Kernel {
 public:
  PluginKernel(const Device& device, const DeviceEntries& entries,
               const KernelSpec& spec, const StrakeKernel& loaded,
               std::vector<std::byte>&& binary)
      : Kernel(device, spec,
               {.scratch_bytes = loaded.scratch_bytes,
                .in_place = (loaded.flags & STRAKE_KERNEL_IN_PLACE) != 0,
                .description =
                    loaded.description == nullptr ? "" : loaded.description}),
        entries_(entries),
        handle_(loaded.handle),
        binary_(std::move(binary)) {}

  ~PluginKernel() override {
    entries_.plugin->unload_kernel(entries_.handle, handle_);
  }

  void* handle() const { return handle_; }

 private:
  const DeviceEntries& entries_;
  void* handle_;
  std::vector<std::byte> binary_;
};

// The plugin's devices, at least one, each of which keeps it alive. Returns
// FailedPrecondition if it lists none, or one with an incomplete table.
absl::StatusOr<std::vector<std::shared_ptr<Device>>> OpenDevices(
    const std::shared_ptr<const PluginInstance>& plugin);

// A device's memory table and engine as a space that keeps `plugin` alive.
// Returns FailedPrecondition for a table that is incomplete, or bad limits.
absl::StatusOr<std::shared_ptr<MemorySpace>> OpenMemory(
    std::shared_ptr<const PluginInstance> plugin, const DeviceEntries& entries,
    const StrakeMemory& given, std::string name);

// The same for its pinned memory. Requires: `table` has both entries for that.
std::shared_ptr<MemorySpace> OpenPinnedMemory(
    std::shared_ptr<const PluginInstance> plugin, void* device,
    const StrakeMemory& table, std::string name);

// A queue over the plugin's own, or one that launches synchronously if the
// device has none. `entries` belongs to `device`.
absl::StatusOr<std::unique_ptr<Queue>> CreatePluginQueue(
    const Device& device, const DeviceEntries& entries);

// Calls the plugin's choose_layouts and checks its answer. A choice that makes
// no sense is the plugin's fault, so that error is Internal.
absl::StatusOr<BoundOp> AskForLayouts(const PluginInstance& plugin,
                                      void* device, const BoundOp& op);

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_DEVICE_H_
