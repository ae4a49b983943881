// Queues, which run kernels in order, and events, which say when they have.
// Part of backend.h.
//
// A launch holds its kernel, and its buffers under a device access (buffer.h),
// until it is known to have ended: until you wait for it, or for anything that
// is ordered after it. Mapping its output any sooner is a conflict.
//
// When a launch fails on the device, so does everything ordered after it, so it
// is enough to check the last event. A queue takes new work as usual once its
// Finish(), or Wait() on an event of its own, has returned the failure.

#ifndef STRAKE_BACKENDS_QUEUE_H_
#define STRAKE_BACKENDS_QUEUE_H_

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/kernel.h"
#include "strake/tensor/memory.h"

namespace strake {

class Device;

// The end of one launch. A shared reference: copies are cheap, threads may wait
// at once, and it may outlive its queue. Dropping it cancels nothing.
class Event {
 public:
  // What an asynchronous backend implements. Thread-safe.
  class State {
   public:
    State() = default;
    virtual ~State() = default;
    virtual bool WaitFor(absl::Duration timeout) = 0;
    virtual absl::Status Wait() = 0;

    // Lets a queue know its own kind of event without RTTI. `tag` is an address
    // that only one subclass gives to its constructor.
    bool HasTag(const void* tag) const { return tag_ == tag; }

   protected:
    explicit State(const void* tag) : tag_(tag) {}

   private:
    const void* tag_ = nullptr;
  };

  // An event that has succeeded, as a synchronous launch returns.
  Event() = default;
  explicit Event(std::shared_ptr<State> state) : state_(std::move(state)) {}

  // Blocks until the launch has ended, and returns its failure, if any.
  absl::Status Wait() const {
    return state_ == nullptr ? absl::OkStatus() : state_->Wait();
  }

  // Whether the launch has ended, either way, within `timeout` or by now.
  // Wait() then gives the result at once.
  [[nodiscard]] bool WaitFor(absl::Duration timeout) const {
    return state_ == nullptr || state_->WaitFor(timeout);
  }
  [[nodiscard]] bool Poll() const { return WaitFor(absl::ZeroDuration()); }

  const std::shared_ptr<State>& state() const { return state_; }

 private:
  std::shared_ptr<State> state_;
};

// Thread-safe; launches from several threads take turns. It keeps its device
// loaded, and its destructor waits for its work.
class Queue {
 public:
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  const Device& device() const { return *device_; }

  // Starts `kernel`. An operator takes its inputs and then its outputs, as
  // tensors in the layouts that it was loaded for. On a synchronous device the
  // work is done on return, and a warm launch allocates nothing.
  //
  // Returns InvalidArgument for a kernel or memory of another device, operands
  // that do not fit or overlap an output, too little scratch or a bad work
  // size; the errors of Buffer::BeginDeviceAccess(); or the backend's. After an
  // error nothing is running and nothing is held.
  absl::StatusOr<Event> Launch(const std::shared_ptr<const Kernel>& kernel,
                               absl::Span<const Argument> arguments,
                               const LaunchOptions& options = {});

  // Launch(), then Wait().
  absl::Status Run(const std::shared_ptr<const Kernel>& kernel,
                   absl::Span<const Argument> arguments,
                   const LaunchOptions& options = {});

  // Makes later launches wait for `event`, which may be of any queue, device or
  // backend. Where the device cannot wait by itself, this call blocks and
  // returns the event's failure; otherwise the failure reaches those launches.
  virtual absl::Status OrderAfter(const Event& event) { return event.Wait(); }

  // Waits for all that was launched or ordered so far. Returns the first
  // failure on the device since the previous Finish().
  virtual absl::Status Finish() { return absl::OkStatus(); }

 protected:
  explicit Queue(const Device& device);

  // The one method that a synchronous backend needs. Launch() has checked the
  // kernel's device, the operands, the scratch size and the work size. Checking
  // the memory spaces and declaring the accesses are left to this:
  // DeclaringQueue does both.
  virtual absl::StatusOr<Event> Submit(
      const std::shared_ptr<const Kernel>& kernel,
      absl::Span<const Argument> arguments, const LaunchOptions& options) = 0;

 private:
  std::shared_ptr<const Device> device_;
};

// The base for a backend written in C++. It refuses memory that is not the
// device's, and holds the kernel and a device access to each buffer until the
// launch is known to have ended.
class DeclaringQueue : public Queue {
 public:
  // Waits, so a subclass whose events need its members calls Finish() first.
  ~DeclaringQueue() override { DeclaringQueue::Finish().IgnoreError(); }

  absl::Status Finish() override;

 protected:
  using Queue::Queue;

  // Does the work and returns Event(), or starts it behind all earlier work.
  // It reaches memory by Buffer::handle(), since a mapping would conflict.
  // Calls never overlap.
  virtual absl::StatusOr<Event> Start(const Kernel& kernel,
                                      absl::Span<const Argument> arguments,
                                      const LaunchOptions& options) = 0;

 private:
  class Held;

  absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>& kernel,
                               absl::Span<const Argument> arguments,
                               const LaunchOptions& options) final;

  std::mutex mutex_;
  std::vector<DeviceAccess> accesses_;  // Empty between launches.
  std::shared_ptr<Held> held_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_QUEUE_H_
