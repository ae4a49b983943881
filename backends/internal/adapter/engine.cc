#include "strake/backends/internal/adapter/engine.h"

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::adapter {

absl::Status CallEngine(const DeviceEntries& entries, StrakeTransfer transfer,
                        std::span<const CopyNest> nests,
                        std::vector<StrakeCopyNest>& storage,
                        std::string_view context, void*& event) {
  storage.clear();
  for (const CopyNest& nest : nests) storage.push_back(ToAbi(nest));
  transfer.struct_size = sizeof(StrakeTransfer);
  transfer.nest_count = storage.size();
  transfer.nests = storage.data();
  PluginError error;
  return error.ToStatus(
      entries.engine.start_transfer(entries.handle, &transfer, &event, &error),
      context);
}

MemoryEngine::MemoryEngine(DeviceEntries entries, std::string_view name)
    : entries_(std::move(entries)), name_(name) {}

MemoryEngine::~MemoryEngine() {
  if (queue_) entries_.queues.destroy_queue(entries_.handle, *queue_);
}

absl::StatusOr<TransferWait> MemoryEngine::Start(const Transfer& transfer) {
  using Kind = Transfer::Kind;
  if (transfer.nests.empty()) return TransferWait();
  const std::lock_guard lock(mutex_);
  if (!queue_ && entries_.queues.create_queue != nullptr) {
    void* queue = nullptr;
    PluginError error;
    STRAKE_RETURN_IF_ERROR(error.ToStatus(
        entries_.queues.create_queue(entries_.handle, &queue, &error), name_));
    queue_ = queue;
  }
  void* const device = entries_.handle;
  void* event = nullptr;
  STRAKE_RETURN_IF_ERROR(CallEngine(
      entries_,
      {.queue = queue_.value_or(nullptr),
       .from_device = transfer.kind == Kind::kUpload ? nullptr : device,
       .from = transfer.from,
       .to_device = transfer.kind == Kind::kDownload ? nullptr : device,
       .to = transfer.to},
      transfer.nests, nests_, name_, event));
  if (event == nullptr) return TransferWait();
  if (!queue_) {
    return absl::InternalError(
        absl::StrCat(name_, ": the plugin gave an event, but has no queues"));
  }
  return TransferWait([this, event] { return Await(event); });
}

absl::Status MemoryEngine::Await(void* event) const {
  PluginError error;
  StrakeStatus code = STRAKE_OK;
  // A driver's wait may return early.
  for (int32_t done = 0; code == STRAKE_OK && done == 0;) {
    code =
        entries_.queues.wait_event(entries_.handle, event, -1, &done, &error);
  }
  entries_.queues.release_event(entries_.handle, event);
  return error.ToStatus(code, name_);
}

}  // namespace strake::adapter
