// A command queue and its events, as the plugin's.

#ifndef STRAKE_BACKENDS_OPENCL_QUEUE_H_
#define STRAKE_BACKENDS_OPENCL_QUEUE_H_

#include <array>
#include <chrono>
#include <cstddef>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/sdk/plugin.h"

namespace strake::opencl {

// Blocks until the command has ended, and returns its failure. What it wrote is
// then visible to every queue.
absl::Status WaitForCommand(cl_event event);

// A new queue that runs its commands in order. If `timed`, it keeps their times
// where the driver can.
absl::StatusOr<OwnedQueue> CreateCommandQueue(cl_context context,
                                              cl_device_id device, bool timed);

// Makes later commands of `queue` wait until `event`, of any context, has ended
// either way. Requires: the event's queue has been flushed.
absl::Status Follow(cl_command_queue queue, cl_event event);

// What a piece of work is besides its last command.
struct Prelude {
  // Just before the first command was enqueued.
  std::chrono::steady_clock::time_point enqueued;
  std::vector<OwnedEvent> commands;  // The first is on the last one's queue.
  std::vector<HostBytes> memory;     // What they use.
};

class Event final : public sdk::Event {
 public:
  // Requires: the event's queue has been flushed.
  explicit Event(OwnedEvent event, Prelude prelude = {})
      : event_(std::move(event)), prelude_(std::move(prelude)) {}

  cl_event get() const { return event_.get(); }

  absl::StatusOr<bool> Wait(
      std::optional<std::chrono::nanoseconds> timeout) override;
  absl::StatusOr<EventTimes> Times() override;
  void* native_handle() override { return get(); }

 private:
  bool IsPending() const;
  void SleepWhilePending(std::chrono::nanoseconds timeout);

  OwnedEvent event_;
  Prelude prelude_;
  std::mutex mutex_;                // Held to set `ended_`.
  std::shared_future<void> ended_;  // Empty until a wait needs to sleep.
};

struct WorkSize {
  cl_uint rank = 1;
  std::array<size_t, 3> items = {1, 1, 1};
  std::array<size_t, 3> group = {};  // Zeros leave the choice to the driver.
};

// What OpenCL's rectangle commands take.
inline constexpr TransferLimits kEngine = {.max_loops = 2, .pitched = true};

class Queue final : public sdk::Queue {
 public:
  explicit Queue(OwnedQueue queue) : queue_(std::move(queue)) {}

  // Starts `kernel` with the arguments that it has now. The event is null if
  // there are no work items.
  absl::StatusOr<std::unique_ptr<sdk::Event>> Launch(cl_kernel kernel,
                                                     const WorkSize& work);

  absl::Status OrderAfter(sdk::Event& event) override;
  void* native_handle() override { return queue_.get(); }

  // These two are in transfer.cc.
  absl::StatusOr<std::unique_ptr<sdk::Event>> StartTransfer(
      const Transfer& transfer, const sdk::Peers& peers) override;

 private:
  // This queue if `peer` is null, and otherwise its helper on that device.
  absl::StatusOr<cl_command_queue> QueueOn(sdk::Device* peer);

  OwnedQueue queue_;
  std::map<sdk::Device*, OwnedQueue> helpers_;
};

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_QUEUE_H_
