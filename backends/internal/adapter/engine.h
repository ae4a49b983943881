// Calls of a plugin's DMA engine.

#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_ENGINE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_ENGINE_H_

#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/memory.h"

namespace strake::adapter {

// Calls start_transfer on `transfer` with `nests`. `storage` holds their ABI
// form, and is kept so that a warm call allocates nothing.
absl::Status CallEngine(const DeviceEntries& entries, StrakeTransfer transfer,
                        std::span<const CopyNest> nests,
                        std::vector<StrakeCopyNest>& storage,
                        std::string_view context, void*& event);

// MemorySpace::StartTransfer() over an engine. It makes a queue of its own on
// first use, so that Copy() waits behind no launch. Thread-safe. The plugin's
// instance and `name` must outlive it.
class MemoryEngine {
 public:
  MemoryEngine(DeviceEntries entries, std::string_view name);
  ~MemoryEngine();

  absl::StatusOr<TransferWait> Start(const Transfer& transfer);

 private:
  absl::Status Await(void* event) const;

  const DeviceEntries entries_;
  const std::string_view name_;

  std::mutex mutex_;  // Guards all below.
  std::optional<void*> queue_;
  std::vector<StrakeCopyNest> nests_;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_ENGINE_H_
