// A command queue and its events, as the plugin's.

#ifndef STRAKE_BACKENDS_OPENCL_QUEUE_H_
#define STRAKE_BACKENDS_OPENCL_QUEUE_H_

#include <array>
#include <chrono>
#include <cstddef>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/sdk/plugin.h"

namespace strake::opencl {

// Blocks until the command has ended, and returns its failure. What it wrote is
// then visible to every queue.
absl::Status WaitForCommand(cl_event event);

class Event final : public sdk::Event {
 public:
  // Requires: the event's queue has been flushed.
  explicit Event(OwnedEvent event) : event_(std::move(event)) {}

  cl_event get() const { return event_.get(); }

  absl::StatusOr<bool> Wait(
      std::optional<std::chrono::nanoseconds> timeout) override;

 private:
  bool IsPending() const;
  void SleepWhilePending(std::chrono::nanoseconds timeout);

  OwnedEvent event_;
  std::mutex mutex_;                // Held to set `ended_`.
  std::shared_future<void> ended_;  // Empty until a wait needs to sleep.
};

struct WorkSize {
  cl_uint rank = 1;
  std::array<size_t, 3> items = {1, 1, 1};
  std::array<size_t, 3> group = {};  // Zeros leave the choice to the driver.
};

class Queue final : public sdk::Queue {
 public:
  explicit Queue(OwnedQueue queue) : queue_(std::move(queue)) {}

  // Starts `kernel` with the arguments that it has now. The event is null if
  // there are no work items.
  absl::StatusOr<std::unique_ptr<sdk::Event>> Launch(cl_kernel kernel,
                                                     const WorkSize& work);

  absl::Status OrderAfter(sdk::Event& event) override;

 private:
  OwnedQueue queue_;
};

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_QUEUE_H_
