#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_DEVICE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_DEVICE_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/plugin_instance.h"

namespace strake::adapter {

// The plugin's devices, at least one, each of which keeps it alive. Returns
// FailedPrecondition if it lists none, or one with an incomplete table.
absl::StatusOr<std::vector<std::shared_ptr<Device>>> OpenDevices(
    const std::shared_ptr<const PluginInstance>& plugin);

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_DEVICE_H_
