#include "strake/backends/backend.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"

namespace strake {

absl::StatusOr<std::shared_ptr<Backend>> CreatePluginBackend(
    const StrakePlugin& plugin, const BackendOptions& options,
    std::shared_ptr<ParallelFor> parallel_for, std::shared_ptr<void> library) {
  STRAKE_ASSIGN_OR_RETURN(
      const std::shared_ptr<const adapter::PluginInstance> instance,
      adapter::PluginInstance::Create(plugin, options, std::move(parallel_for),
                                      std::move(library)));
  STRAKE_ASSIGN_OR_RETURN(std::vector<std::shared_ptr<Device>> devices,
                          adapter::OpenDevices(instance));
  return std::make_shared<Backend>(std::move(devices));
}

}  // namespace strake
