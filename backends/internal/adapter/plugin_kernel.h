#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_KERNEL_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_KERNEL_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "strake/backends/device.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"

namespace strake::adapter {

// How to call one device of a plugin. Valid while its Device lives.
struct DeviceEntries {
  const StrakePlugin* plugin;
  void* handle;
  StrakeQueues queues;  // All null if launches are synchronous.
};

// Owns a handle from load_kernel, and the binary that it may point into.
class PluginKernel final : public Kernel {
 public:
  PluginKernel(const Device& device, const DeviceEntries& entries,
               const KernelSpec& spec, const StrakeKernel& loaded,
               std::vector<std::byte> binary)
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

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_KERNEL_H_
