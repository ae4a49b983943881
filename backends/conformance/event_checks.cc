// Events and the order of launches. Order is seen without a clock: a backlog of
// launches and then one more all write one output, which shows who came last.

#include <chrono>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance/check.h"
#include "strake/backends/conformance/checks.h"
#include "strake/backends/conformance/probe.h"
#include "strake/backends/conformance/trial.h"
#include "strake/platform/status_macros.h"

namespace strake::conformance {
namespace {

constexpr int kBacklog = 32;

// For a check that is given a queue and two trials with different inputs.
template <absl::Status (*kCheck)(Context&, Queue&, Trial&, Trial&)>
absl::Status WithTwoTrials(Context& context) {
  if (!context.device().info().asynchronous) {
    return context.Skip("launches are synchronous");
  }
  STRAKE_ASSIGN_OR_RETURN(const auto probe, Probe::Find(context));
  if (!probe) return context.Skip(kNothingToLaunch);
  STRAKE_ASSIGN_OR_RETURN(std::vector<Trial> trials, probe->NewTrials(2));
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> queue,
                          context.device().CreateQueue());
  return kCheck(context, *queue, trials[0], trials[1]);
}

absl::StatusOr<Event> LaunchBacklog(Queue& queue, const Trial& trial) {
  Event last;
  for (int i = 0; i < kBacklog; ++i) {
    STRAKE_ASSIGN_OR_RETURN(last, trial.Launch(queue));
  }
  return last;
}

absl::Status Wait(Context& /*context*/, Queue& queue, Trial& early,
                  Trial& late) {
  STRAKE_ASSIGN_OR_RETURN(const Event first, LaunchBacklog(queue, early));
  STRAKE_ASSIGN_OR_RETURN(const Event second, late.Launch(queue));
  STRAKE_RETURN_IF_ERROR(second.Wait());
  STRAKE_RETURN_IF_ERROR(WithContext(late.Verify(), "after a wait"));
  STRAKE_RETURN_IF_ERROR(first.Wait());
  return WithContext(early.Verify(), "after a wait for a later launch");
}

// Asks again and again, and never waits for longer than `timeout`.
absl::Status AskUntilEnded(Context& context, Queue& queue, const Trial& ahead,
                           const Trial& trial, absl::Duration timeout) {
  STRAKE_RETURN_IF_ERROR(LaunchBacklog(queue, ahead).status());
  STRAKE_ASSIGN_OR_RETURN(const Event event, trial.Launch(queue));
  const auto start = std::chrono::steady_clock::now();
  while (!event.WaitFor(timeout)) {
    if (absl::FromChrono(std::chrono::steady_clock::now() - start) >
        context.patience()) {
      return Fault("after ", absl::FormatDuration(context.patience()),
                   " of waits with a timeout of ",
                   absl::FormatDuration(timeout), ", a launch has not ended");
    }
    std::this_thread::yield();
  }
  STRAKE_RETURN_IF_ERROR(event.Wait());
  return WithContext(trial.Verify(), "after the event said that it had ended");
}

absl::Status Poll(Context& context, Queue& queue, Trial& early, Trial& late) {
  return AskUntilEnded(context, queue, early, late, absl::ZeroDuration());
}

// Running out of time is no failure, and no success either.
absl::Status Timeout(Context& context, Queue& queue, Trial& early,
                     Trial& late) {
  return AskUntilEnded(context, queue, early, late, absl::Microseconds(20));
}

absl::Status Order(Context& /*context*/, Queue& queue, Trial& early,
                   Trial& late) {
  late.ShareOutputOf(early);
  STRAKE_RETURN_IF_ERROR(LaunchBacklog(queue, early).status());
  STRAKE_RETURN_IF_ERROR(late.Launch(queue).status());
  STRAKE_RETURN_IF_ERROR(queue.Finish());
  return WithContext(late.Verify(), "the last launch did not write last");
}

absl::Status OtherQueue(Context& context, Queue& queue, Trial& early,
                        Trial& late) {
  late.ShareOutputOf(early);
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> other,
                          context.device().CreateQueue());
  // Several rounds, since a device that ignores the wait may be lucky.
  for (int round = 0; round < 4; ++round) {
    const Trial& first = round % 2 == 0 ? early : late;
    const Trial& second = round % 2 == 0 ? late : early;
    STRAKE_ASSIGN_OR_RETURN(const Event backlog, LaunchBacklog(queue, first));
    STRAKE_RETURN_IF_ERROR(other->OrderAfter(backlog));
    STRAKE_RETURN_IF_ERROR(WithContext(
        second.Run(*other), "a launch did not wait for the other queue"));
  }
  return absl::OkStatus();
}

// Against the host's own readings, which allow for two clocks that drift.
absl::Status Times(Context& context, Queue& queue, Trial& early, Trial& late) {
  using Clock = std::chrono::steady_clock;
  constexpr auto kSlack = std::chrono::milliseconds(5);
  STRAKE_RETURN_IF_ERROR(LaunchBacklog(queue, early).status());
  const Clock::time_point launched = Clock::now();
  STRAKE_ASSIGN_OR_RETURN(const Event event, late.Launch(queue));
  STRAKE_RETURN_IF_ERROR(event.Wait());
  const Clock::time_point seen = Clock::now();
  const absl::StatusOr<EventTimes> times = event.Times();
  if (absl::IsUnimplemented(times.status())) {
    return context.Skip(std::string(times.status().message()));
  }
  STRAKE_RETURN_IF_ERROR(times.status());
  if (launched - kSlack <= times->start && times->start <= times->end &&
      times->end <= seen + kSlack) {
    return absl::OkStatus();
  }
  const auto since = [&](Clock::time_point time) {
    return absl::FormatDuration(absl::FromChrono(time.time_since_epoch()) -
                                absl::FromChrono(launched.time_since_epoch()));
  };
  return Fault("a launch ran from ", since(times->start), " to ",
               since(times->end), " after it was made, expected within 0 to ",
               since(seen));
}

// A fault unless each of two objects has one handle of its own, or none has.
template <typename T>
absl::StatusOr<bool> HaveOwnHandles(const T& first, const T& second,
                                    const char* what) {
  const absl::StatusOr<void*> handle = first.NativeHandle();
  if (absl::IsUnimplemented(handle.status())) return false;
  STRAKE_RETURN_IF_ERROR(handle.status());
  if (handle == second.NativeHandle()) {
    return Fault("two ", what, " have the same native handle");
  }
  if (handle != first.NativeHandle()) {
    return Fault("the native handles of ", what, " change");
  }
  return true;
}

absl::Status Native(Context& context, Queue& queue, Trial& early, Trial& late) {
  STRAKE_ASSIGN_OR_RETURN(const std::unique_ptr<Queue> other,
                          context.device().CreateQueue());
  STRAKE_ASSIGN_OR_RETURN(const Event first, early.Launch(queue));
  STRAKE_ASSIGN_OR_RETURN(const Event second, late.Launch(queue));
  STRAKE_ASSIGN_OR_RETURN(const bool queues,
                          HaveOwnHandles(queue, *other, "queues"));
  STRAKE_ASSIGN_OR_RETURN(const bool events,
                          HaveOwnHandles(first, second, "events"));
  STRAKE_RETURN_IF_ERROR(queue.Finish());
  return queues || events ? absl::OkStatus()
                          : context.Skip("the device has no native handles");
}

}  // namespace

std::vector<Check> EventChecks() {
  return {{"events/wait", WithTwoTrials<Wait>},
          {"events/poll", WithTwoTrials<Poll>},
          {"events/timeout", WithTwoTrials<Timeout>},
          {"events/order", WithTwoTrials<Order>},
          {"events/other-queue", WithTwoTrials<OtherQueue>},
          {"events/times", WithTwoTrials<Times>},
          {"events/native", WithTwoTrials<Native>}};
}

}  // namespace strake::conformance
