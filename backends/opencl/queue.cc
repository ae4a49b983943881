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

}  // namespace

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
  STRAKE_RETURN_IF_ERROR(WaitForCommand(get()));
  return true;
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
  return std::make_unique<Event>(std::move(event));
}

absl::Status Queue::OrderAfter(sdk::Event& event) {
  cl_event awaited = static_cast<Event&>(event).get();
  return Check(
      "clEnqueueBarrierWithWaitList",
      clEnqueueBarrierWithWaitList(queue_.get(), 1, &awaited, nullptr));
}

}  // namespace strake::opencl
