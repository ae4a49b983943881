#include "strake/backends/opencl/queue.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/opencl/driver.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/platform/status_macros.h"

namespace strake::opencl {
namespace {

// Positive while the command is pending, then CL_COMPLETE or its error.
cl_int ExecutionStatus(cl_event event) {
  cl_int status = CL_QUEUED;
  const cl_int code = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                     sizeof(status), &status, nullptr);
  return code == CL_SUCCESS ? status : code;
}

// Runs on the driver's thread, perhaps after the Event has gone.
void CL_CALLBACK KeepPromise(cl_event /*event*/, cl_int /*status*/,
                             void* promise) {
  std::unique_ptr<std::promise<void>>(static_cast<std::promise<void>*>(promise))
      ->set_value();
}

// Also on the driver's thread. The host passes a failure on by itself.
void CL_CALLBACK OpenGate(cl_event /*event*/, cl_int /*status*/, void* gate) {
  const OwnedEvent owned(static_cast<cl_event>(gate));
  clSetUserEventStatus(owned.get(), CL_COMPLETE);
}

// An event of `context` that ends when `event`, of another, does.
absl::StatusOr<OwnedEvent> Bridge(cl_event event, cl_context context) {
  cl_int code = CL_SUCCESS;
  OwnedEvent gate(clCreateUserEvent(context, &code));
  STRAKE_RETURN_IF_ERROR(Check("clCreateUserEvent", code));
  STRAKE_RETURN_IF_ERROR(Check("clRetainEvent", clRetainEvent(gate.get())));
  code = clSetEventCallback(event, CL_COMPLETE, OpenGate, gate.get());
  if (code == CL_SUCCESS) return gate;
  OpenGate(event, code, gate.get());
  return DriverError("clSetEventCallback", code);
}

}  // namespace

absl::StatusOr<OwnedQueue> CreateCommandQueue(cl_context context,
                                              cl_device_id device, bool timed) {
  cl_int code = CL_SUCCESS;
  OwnedQueue queue(clCreateCommandQueue(
      context, device, timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code));
  if (code == CL_INVALID_QUEUE_PROPERTIES) {
    queue.reset(clCreateCommandQueue(context, device, 0, &code));
  }
  STRAKE_RETURN_IF_ERROR(Check("clCreateCommandQueue", code));
  return queue;
}

absl::Status Follow(cl_command_queue queue, cl_event event) {
  InfoReader of_queue("clGetCommandQueueInfo", clGetCommandQueueInfo, queue);
  InfoReader of_event("clGetEventInfo", clGetEventInfo, event);
  const auto context = of_queue.Value<cl_context>(CL_QUEUE_CONTEXT);
  const bool foreign = of_event.Value<cl_context>(CL_EVENT_CONTEXT) != context;
  STRAKE_RETURN_IF_ERROR(of_queue.status());
  STRAKE_RETURN_IF_ERROR(of_event.status());
  OwnedEvent gate;
  if (foreign) {
    STRAKE_ASSIGN_OR_RETURN(gate, Bridge(event, context));
    event = gate.get();
  }
  return Check("clEnqueueBarrierWithWaitList",
               clEnqueueBarrierWithWaitList(queue, 1, &event, nullptr));
}

absl::Status WaitForCommand(cl_event event) {
  const cl_int code = clWaitForEvents(1, &event);
  if (code != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    return Check("clWaitForEvents", code);
  }
  const cl_int cause = ExecutionStatus(event);
  return DriverError("the device failed", cause < 0 ? cause : code);
}

absl::StatusOr<bool> Event::Wait(
    std::optional<std::chrono::nanoseconds> timeout) {
  if (timeout && IsPending()) {
    if (timeout->count() == 0) return false;
    SleepWhilePending(*timeout);
    if (IsPending()) return false;
  }
  // Also after a poll, since reading the status is no synchronisation point.
  absl::Status status = WaitForCommand(get());
  for (const OwnedEvent& command : prelude_.commands) {
    status.Update(WaitForCommand(command.get()));
  }
  if (!status.ok()) return status;
  return true;
}

// OpenCL 1.2 relates the device's clock to the host's at one moment only: when
// a command is enqueued.
absl::StatusOr<EventTimes> Event::Times() {
  constexpr const char* kCall = "clGetEventProfilingInfo";
  InfoReader first(
      kCall, clGetEventProfilingInfo,
      prelude_.commands.empty() ? get() : prelude_.commands[0].get());
  InfoReader last(kCall, clGetEventProfilingInfo, get());
  const auto queued = first.Value<cl_ulong>(CL_PROFILING_COMMAND_QUEUED);
  const auto start = first.Value<cl_ulong>(CL_PROFILING_COMMAND_START);
  const auto end = last.Value<cl_ulong>(CL_PROFILING_COMMAND_END);
  if (queued == 0 || start < queued || end < start) {
    return absl::UnimplementedError(
        "the driver keeps no times, or option timestamps is off");
  }
  const auto on_host = [&](cl_ulong time) {
    return prelude_.enqueued + std::chrono::nanoseconds(time - queued);
  };
  return EventTimes{on_host(start), on_host(end)};
}

bool Event::IsPending() const { return ExecutionStatus(get()) > CL_COMPLETE; }

// OpenCL has no wait with a timeout, so this sleeps until a callback. Should
// the driver refuse one, the promise breaks and the wait returns early. It must
// not fail: that would say that the device has let go of its buffers.
void Event::SleepWhilePending(std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  if (!ended_.valid()) {
    auto promise = std::make_unique<std::promise<void>>();
    ended_ = promise->get_future();
    if (clSetEventCallback(get(), CL_COMPLETE, KeepPromise, promise.get()) ==
        CL_SUCCESS) {
      std::ignore = promise.release();
    }
  }
  const std::shared_future<void> ended = ended_;
  lock.unlock();
  ended.wait_for(timeout);
}

absl::StatusOr<std::unique_ptr<sdk::Event>> Queue::Launch(
    cl_kernel kernel, const WorkSize& work) {
  // Before OpenCL 2.1 an empty range is an error.
  if (std::ranges::count(work.items, 0) > 0) return nullptr;

  Prelude prelude = {std::chrono::steady_clock::now()};
  cl_event started = nullptr;
  STRAKE_RETURN_IF_ERROR(Check(
      "clEnqueueNDRangeKernel",
      clEnqueueNDRangeKernel(queue_.get(), kernel, work.rank, nullptr,
                             work.items.data(),
                             work.group[0] == 0 ? nullptr : work.group.data(),
                             0, nullptr, &started)));
  OwnedEvent event(started);

  // Until a flush the driver need not start, so a poll or another queue's wait
  // might never end.
  if (const cl_int code = clFlush(queue_.get()); code != CL_SUCCESS) {
    WaitForCommand(started).IgnoreError();  // A failed launch holds nothing.
    return DriverError("clFlush", code);
  }
  return std::make_unique<Event>(std::move(event), std::move(prelude));
}

absl::Status Queue::OrderAfter(sdk::Event& event) {
  return Follow(queue_.get(), static_cast<Event&>(event).get());
}

}  // namespace strake::opencl
