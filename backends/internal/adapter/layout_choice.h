#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_LAYOUT_CHOICE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_LAYOUT_CHOICE_H_

#include "absl/status/statusor.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/kernel.h"

namespace strake::adapter {

// Calls the plugin's choose_layouts and checks its answer. A choice that makes
// no sense is the plugin's fault, so that error is Internal.
absl::StatusOr<BoundOp> AskForLayouts(const PluginInstance& plugin,
                                      void* device, const BoundOp& op);

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_LAYOUT_CHOICE_H_
