#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_QUEUE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_QUEUE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/plugin_kernel.h"
#include "strake/backends/queue.h"

namespace strake::adapter {

// A queue over the plugin's own, or one that launches synchronously if the
// device has none. `entries` belongs to `device`.
absl::StatusOr<std::unique_ptr<Queue>> CreatePluginQueue(
    const Device& device, const DeviceEntries& entries);

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_QUEUE_H_
