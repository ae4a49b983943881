#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/launcher.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/timeline.h"
#include "strake/backends/kernel.h"
#include "strake/backends/queue.h"
#include "strake/platform/status_macros.h"

namespace strake::adapter {
namespace {

class SynchronousQueue final : public Queue {
 public:
  SynchronousQueue(const Device& device, const DeviceEntries& entries)
      : Queue(device), launcher_(device, entries, nullptr) {}

  absl::Status Finish() override {
    const std::lock_guard lock(mutex_);  // Another thread may be launching.
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>& kernel,
                               absl::Span<const Argument> arguments,
                               const LaunchOptions& options) override {
    const std::lock_guard lock(mutex_);
    void* event = nullptr;
    absl::Status status = launcher_.Launch(
        *kernel, arguments, options,
        {.queue = reinterpret_cast<uintptr_t>(this)}, {}, event);
    launcher_.accesses().clear();
    if (!status.ok()) return status;
    if (event != nullptr) {
      return absl::InternalError(absl::StrCat(
          kernel->name(), ": the plugin gave an event, but has no queues"));
    }
    return Event();
  }

  std::mutex mutex_;
  Launcher launcher_;
};

// The user's handle on a timeline, which events share.
class AsynchronousQueue final : public Queue {
 public:
  AsynchronousQueue(const Device& device, std::shared_ptr<Timeline> timeline)
      : Queue(device), timeline_(std::move(timeline)) {}

  ~AsynchronousQueue() override { timeline_->Finish().IgnoreError(); }

  absl::Status OrderAfter(const Event& event) override {
    return timeline_->OrderAfter(event);
  }
  absl::Status Finish() override { return timeline_->Finish(); }

 private:
  absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>& kernel,
                               absl::Span<const Argument> arguments,
                               const LaunchOptions& options) override {
    return timeline_->Submit(kernel, arguments, options);
  }

  std::shared_ptr<Timeline> timeline_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Queue>> CreatePluginQueue(
    const Device& device, const DeviceEntries& entries) {
  if (entries.queues.create_queue == nullptr) {
    return std::make_unique<SynchronousQueue>(device, entries);
  }
  void* queue = nullptr;
  PluginError error;
  STRAKE_RETURN_IF_ERROR(error.ToStatus(
      entries.queues.create_queue(entries.handle, &queue, &error),
      absl::StrCat(device.info().backend, " cannot create a queue")));
  return std::make_unique<AsynchronousQueue>(
      device, std::make_shared<Timeline>(device, entries, queue));
}

}  // namespace strake::adapter
