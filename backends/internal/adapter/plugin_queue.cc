#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/launcher.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/queued_copy.h"
#include "strake/backends/internal/adapter/timeline.h"
#include "strake/backends/kernel.h"
#include "strake/backends/queue.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/tensor.h"

namespace strake::adapter {
namespace {

absl::StatusOr<Event> CopyNow(const Device& device,
                              const DeviceEntries& entries, const Tensor& from,
                              const Tensor& to, const CopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(Copy(from, to, options,
                              {.parallel_for = entries.threads,
                               .observer = device.info().observer.get()}));
  return Event();
}

class SynchronousQueue final : public Queue {
 public:
  SynchronousQueue(const Device& device, const DeviceEntries& entries)
      : Queue(device), entries_(entries), launcher_(device, entries, nullptr) {}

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
    const absl::Cleanup end_accesses = [&] { launcher_.accesses().clear(); };
    absl::Status status = launcher_.Launch(
        *kernel, arguments, options,
        {.queue = reinterpret_cast<uintptr_t>(this)}, {}, event);
    if (!status.ok()) return status;
    if (event != nullptr) {
      return absl::InternalError(absl::StrCat(
          kernel->name(), ": the plugin gave an event, but has no queues"));
    }
    return Event();
  }

  absl::StatusOr<Event> SubmitCopy(const Tensor& from, const Tensor& to,
                                   const CopyOptions& options) override {
    const std::lock_guard lock(mutex_);
    return CopyNow(device(), entries_, from, to, options);
  }

  const DeviceEntries& entries_;
  std::mutex mutex_;
  Launcher launcher_;
};

// The user's handle on a timeline, which events share.
class AsynchronousQueue final : public Queue {
 public:
  AsynchronousQueue(const Device& device, const DeviceEntries& entries,
                    std::shared_ptr<Timeline> timeline)
      : Queue(device), entries_(entries), timeline_(std::move(timeline)) {}

  ~AsynchronousQueue() override { timeline_->Close(); }

  absl::Status OrderAfter(const Event& event) override {
    STRAKE_RETURN_IF_ERROR(timeline_->CheckProcess());
    return timeline_->OrderAfter(event);
  }
  absl::Status Finish() override {
    STRAKE_RETURN_IF_ERROR(timeline_->CheckProcess());
    return timeline_->Finish();
  }

  absl::StatusOr<void*> NativeHandle() const override {
    if (const auto native_queue = entries_.queues.native_queue) {
      if (void* handle = native_queue(entries_.handle, timeline_->handle())) {
        return handle;
      }
    }
    return Queue::NativeHandle();
  }

 private:
  absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>& kernel,
                               absl::Span<const Argument> arguments,
                               const LaunchOptions& options) override {
    STRAKE_RETURN_IF_ERROR(timeline_->CheckProcess());
    return timeline_->Submit(kernel, arguments, options);
  }

  absl::StatusOr<Event> SubmitCopy(const Tensor& from, const Tensor& to,
                                   const CopyOptions& options) override {
    STRAKE_RETURN_IF_ERROR(timeline_->CheckProcess());
    if (to.layout().empty()) return timeline_->Mark();
    if (device().info().asynchronous_copies) {
      if (auto copy = QueuedCopy::Plan(device(), entries_, from, to, options)) {
        return timeline_->Submit(*std::move(copy));
      }
    }
    STRAKE_RETURN_IF_ERROR(timeline_->Mark().Wait());
    return CopyNow(device(), entries_, from, to, options);
  }

  absl::StatusOr<Event> SubmitZeros(const Tensor& zeros,
                                    const Tensor& to) override {
    STRAKE_RETURN_IF_ERROR(timeline_->CheckProcess());
    if (device().info().asynchronous_copies && !to.layout().empty()) {
      if (auto fill = QueuedCopy::PlanZeros(device(), entries_, to)) {
        return timeline_->Submit(*std::move(fill));
      }
    }
    return SubmitCopy(zeros, to, {});
  }

  const DeviceEntries& entries_;
  std::shared_ptr<Timeline> timeline_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Queue>> CreatePluginQueue(
    const Device& device, const DeviceEntries& entries) {
  if (entries.queues.create_queue == nullptr) {
    return std::make_unique<SynchronousQueue>(device, entries);
  }
  const std::string context =
      absl::StrCat(device.info().backend, " cannot create a queue");
  void* queue = nullptr;
  PluginError error;
  STRAKE_RETURN_IF_ERROR(error.ToStatus(
      entries.queues.create_queue(entries.handle, &queue, &error), context));
  absl::Cleanup undo = [&] {
    entries.queues.destroy_queue(entries.handle, queue);
  };
  auto timeline = std::make_shared<Timeline>(device, entries, queue);
  std::move(undo).Cancel();
  return std::make_unique<AsynchronousQueue>(device, entries,
                                             std::move(timeline));
}

}  // namespace strake::adapter
