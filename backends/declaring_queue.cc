#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/kernel.h"
#include "strake/backends/queue.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake {

// The launches that have not been seen to end, oldest first. Their events share
// this, since they may outlive the queue.
class DeclaringQueue::Held : public std::enable_shared_from_this<Held> {
 public:
  Event Add(Event event, std::shared_ptr<const Kernel> kernel,
            std::vector<DeviceAccess> accesses) {
    const std::lock_guard lock(mutex_);
    launches_.push_back(
        {++count_, event, std::move(kernel), std::move(accesses)});
    if (launches_.back().kernel->device().info().observer != nullptr) {
      launches_.back().submitted = Observation::Clock::now();
    }
    return Event(
        std::make_shared<State>(shared_from_this(), count_, std::move(event)));
  }

  absl::Status Finish() {
    std::unique_lock lock(mutex_);
    const uint64_t last = count_;
    lock.unlock();
    Release(last);
    lock.lock();
    return std::exchange(first_failure_, absl::OkStatus());
  }

 private:
  struct Launch {
    uint64_t number;
    Event event;
    std::shared_ptr<const Kernel> kernel;
    std::vector<DeviceAccess> accesses;
    Observation::Clock::time_point submitted;  // Only for an observer.
  };

  struct State final : Event::State {
    State(std::shared_ptr<Held> held, uint64_t number, Event event)
        : held(std::move(held)), number(number), event(std::move(event)) {}

    bool WaitFor(absl::Duration timeout) override {
      if (!event.WaitFor(timeout)) return false;
      held->Release(number);
      return true;
    }
    absl::Status Wait() override {
      held->Release(number);
      return event.Wait();
    }
    absl::StatusOr<EventTimes> DeviceTimes() override { return event.Times(); }
    absl::StatusOr<void*> NativeHandle() override {
      return event.NativeHandle();
    }

    std::shared_ptr<Held> held;
    uint64_t number;
    Event event;
  };

  void Report(const Launch& launch, bool failed) {
    const DeviceInfo& info = launch.kernel->device().info();
    if (info.observer == nullptr) return;
    const EventTimes times = launch.event.Times().value_or(EventTimes{
        std::max(launch.submitted, last_end_), Observation::Clock::now()});
    last_end_ = times.end;
    info.observer->Observe({.activity = Activity::kLaunch,
                            .place = info.backend,
                            .name = launch.kernel->name(),
                            .detail = launch.kernel->traits().description,
                            .failed = failed,
                            .start = times.start,
                            .end = times.end,
                            .queue = reinterpret_cast<uintptr_t>(this)});
  }

  void Release(uint64_t last) {
    for (;;) {
      std::unique_lock lock(mutex_);
      if (launches_.empty() || launches_.front().number > last) return;
      const uint64_t number = launches_.front().number;
      const Event event = launches_.front().event;
      lock.unlock();
      const absl::Status result = event.Wait();
      lock.lock();
      if (launches_.empty() || launches_.front().number != number) continue;
      first_failure_.Update(result);
      const Launch ended = std::move(launches_.front());
      launches_.pop_front();
      Report(ended, !result.ok());
      lock.unlock();  // First, since a buffer's deleter is the user's code.
    }
  }

  std::mutex mutex_;
  std::deque<Launch> launches_;
  uint64_t count_ = 0;
  absl::Status first_failure_;
  Observation::Clock::time_point last_end_;
};

absl::Status DeclaringQueue::Finish() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Held> held = held_;
  lock.unlock();
  return held == nullptr ? absl::OkStatus() : held->Finish();
}

absl::StatusOr<Event> DeclaringQueue::Submit(
    const std::shared_ptr<const Kernel>& kernel,
    absl::Span<const Argument> arguments, const LaunchOptions& options) {
  const std::lock_guard lock(mutex_);
  const absl::Cleanup end_accesses = [&] { accesses_.clear(); };
  const auto declare = [&](const Argument& argument) {
    STRAKE_RETURN_IF_ERROR(device().CheckMemory(argument.buffer()));
    STRAKE_ASSIGN_OR_RETURN(accesses_.emplace_back(),
                            argument.buffer().BeginDeviceAccess(
                                argument.access(), argument.byte_range(),
                                {.queue = reinterpret_cast<uintptr_t>(this)}));
    return absl::OkStatus();
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind() != Argument::Kind::kBuffer) continue;
    if (const absl::Status status = declare(arguments[i]); !status.ok()) {
      return WithContext(status,
                         absl::StrCat(kernel->name(), ": argument ", i));
    }
  }
  if (kernel->traits().scratch_bytes > 0) {
    STRAKE_RETURN_IF_ERROR(
        WithContext(declare(Argument::InOut(*options.scratch)), "the scratch"));
  }
  STRAKE_ASSIGN_OR_RETURN(Event event, Start(*kernel, arguments, options));
  if (event.state() == nullptr) return event;
  if (held_ == nullptr) held_ = std::make_shared<Held>();
  return held_->Add(std::move(event), kernel, std::exchange(accesses_, {}));
}

}  // namespace strake
