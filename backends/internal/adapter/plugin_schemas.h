// The schemas that a plugin gives for its own operators.

#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_SCHEMAS_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_SCHEMAS_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/ops/op_set.h"

namespace strake::adapter {

// Each keeps `plugin` loaded. FailedPrecondition for one that OpSet would
// refuse, or that breaks the ABI's rules.
absl::StatusOr<std::vector<OpSchema>> ReadSchemas(
    const std::shared_ptr<const PluginInstance>& plugin, void* device);

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_SCHEMAS_H_
