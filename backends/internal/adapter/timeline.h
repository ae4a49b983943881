#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_TIMELINE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_TIMELINE_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/launcher.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/queued_copy.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/queue.h"
#include "strake/platform/internal/process_mark.h"
#include "strake/platform/observer.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::adapter {

// One of a plugin's queues, and the launches on it that are not yet known to
// have ended; a copy counts as a launch. The methods are Queue's. It must be
// owned by a std::shared_ptr, and those launches share it, so it goes only
// after Close().
class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  // Adopts `queue`, the plugin's handle.
  Timeline(const Device& device, const DeviceEntries& entries, void* queue);
  ~Timeline();

  absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>& kernel,
                               absl::Span<const Argument> arguments,
                               const LaunchOptions& options);
  absl::StatusOr<Event> Submit(QueuedCopy copy);
  absl::Status OrderAfter(const Event& event);
  absl::Status Finish();

  // The last Finish(), which does not allocate unless a launch has failed.
  void Close();

  // A driver's threads do not survive fork(). In the child, no other method but
  // Close() may be called unless this is OK.
  absl::Status CheckProcess() const {
    return process_.InForkedChild() ? ForkError() : absl::OkStatus();
  }

  // An event that ends as the work so far does, and is nothing to the plugin.
  Event Mark();

  void* handle() const { return queue_; }

 private:
  class Deadline;
  struct Launch;
  using Launches = std::vector<std::shared_ptr<Launch>>;

  absl::Status ForkError() const;

  // Gives `launch` its position, calls `start` under the lock, and keeps the
  // launch if that succeeds.
  template <typename Start>
  absl::StatusOr<Event> Append(std::shared_ptr<Launch> launch, Start start);

  // Settles the earlier downloads that the host has yet to convert into memory
  // that `copy` uses: the device's order alone does not cover those.
  void SettleConversionsBefore(const QueuedCopy& copy);

  // These return false, or nothing, if the deadline comes first.
  std::optional<absl::Status> AskPlugin(const Launch& launch,
                                        std::string_view name,
                                        const Deadline& deadline) const;
  bool Settle(const Launch& launch, const Deadline& deadline);
  bool RetireThrough(uint64_t sequence, const Deadline& deadline);

  void Retire(Launch& launch, absl::Status result);

  // These require `mutex_`.
  void Report(Launch& launch);
  void AddPredecessor(const std::shared_ptr<Launch>& launch);
  void ForgetEndedPredecessors();
  void MarkFailureReported(uint64_t sequence);

  const ProcessMark process_;
  std::shared_ptr<const Device> device_;
  const DeviceEntries& entries_;
  void* const queue_;

  std::mutex mutex_;  // Guards all below. Never held while waiting.
  Launcher launcher_;
  std::vector<StrakeCopyNest> nests_;
  uint64_t last_sequence_ = 0;
  std::deque<std::shared_ptr<Launch>> pending_;
  Launches converting_;  // Those of them that have a conversion.
  Observation::Clock::time_point last_reported_end_;

  // What OrderAfter() was given since the last launch.
  Launches awaited_;

  // For each other queue, its last launch that this one's next must follow,
  // directly or not; and the same as positions.
  Launches predecessors_;
  std::vector<QueuePosition> predecessor_positions_;

  // The latest failure, and the launches that have it as their result. The end
  // of the range stays open until a caller has been told.
  absl::Status failure_;
  uint64_t first_failed_ = 0;
  uint64_t last_failed_ = 0;

  absl::Status first_failure_since_finish_;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_TIMELINE_H_
