#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_MEMORY_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_MEMORY_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/memory.h"

namespace strake::adapter {

// A device's memory table as a space that keeps `plugin` alive. Returns
// FailedPrecondition for a table that is incomplete.
absl::StatusOr<std::shared_ptr<MemorySpace>> OpenMemory(
    std::shared_ptr<const PluginInstance> plugin, void* device,
    const StrakeMemory& given, std::string name);

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_MEMORY_H_
