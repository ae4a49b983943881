// Queues, which run kernels and copies in order, and events, which say when
// they have. Part of backend.h. What is said of launches holds for copies too.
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

#include <chrono>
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
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {

class Device;

// When a device began and ended one piece of work, on the host's clock.
struct EventTimes {
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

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

    // Optional. The first is called only after Wait() has succeeded.
    virtual absl::StatusOr<EventTimes> DeviceTimes();
    virtual absl::StatusOr<void*> NativeHandle();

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

  // Waits, and returns the launch's failure or its times. Unimplemented if the
  // device keeps none, or the work was done when the launch returned.
  absl::StatusOr<EventTimes> Times() const;

  // The driver's own object, such as a cl_event, for your commands to wait for.
  // Valid while this event lives. Unimplemented if there is none.
  absl::StatusOr<void*> NativeHandle() const;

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

  // Copy() of copy.h, in this queue's order, between any two spaces. On a
  // device with a DMA engine these return without waiting:
  // - A copy of one type within the device's memory, or to or from a peer's.
  // - An upload or download. If it converts, or its runs are short, up to 64
  // MiB
  //   go through pinned_memory(): this call converts an upload, and whoever
  //   waits for a download converts that.
  // For any other, and where the two overlap or share a byte with a neighbour,
  // this call waits for the earlier work and copies before it returns.
  //
  // Returns what Copy() does, and the failure of work that it had to wait for.
  absl::StatusOr<Event> StartCopy(const Tensor& from, const Tensor& to,
                                  const CopyOptions& options = {});

  // The same, from `value` in every element. An engine writes zeros by itself.
  // An opaque layout takes no other value.
  absl::StatusOr<Event> StartFill(const Tensor& to, double value = 0);

  // The driver's own object, such as a cl_command_queue. What you put on it
  // runs in this queue's order, but declares no accesses and is not waited for
  // by Finish(). Valid while the queue lives. Unimplemented if there is none.
  virtual absl::StatusOr<void*> NativeHandle() const;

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

  // Optional. CanCopy() has accepted the arguments. By default the first is
  // Finish() and then Copy(), and the second is the first, from `zeros`: a host
  // tensor of the same dims and type.
  virtual absl::StatusOr<Event> SubmitCopy(const Tensor& from, const Tensor& to,
                                           const CopyOptions& options);
  virtual absl::StatusOr<Event> SubmitZeros(const Tensor& zeros,
                                            const Tensor& to);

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
