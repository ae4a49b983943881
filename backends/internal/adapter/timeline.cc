// The ABI has no completion callbacks, so no code of the host's ever runs on a
// driver's thread. Instead whoever waits retires launches: asks the plugin for
// the oldest one's result, settles the launches of other queues that it waited
// for, converts what it downloaded, and ends its accesses. So once a launch has
// ended, so has everything that was ordered before it, and its result includes
// their failures.
//
// Those waits point only backwards in time, and each queue retires from its
// oldest launch, so the recursion is no deeper than the number of queues.

#include "strake/backends/internal/adapter/timeline.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/engine.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/queued_copy.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/queue.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::adapter {
namespace {

// A caller that never waits still gets its memory back: after this many
// launches, the queue polls those that it holds.
constexpr uint64_t kPollInterval = 64;

constexpr uint64_t kOpenEnded = std::numeric_limits<uint64_t>::max();

// What a launch keeps alive.
struct Holdings {
  std::shared_ptr<const Kernel> kernel;  // Null for a copy.
  absl::InlinedVector<Buffer, 4> buffers;
  std::shared_ptr<const Conversion> conversion;
};

}  // namespace

class Timeline::Deadline {
 public:
  static Deadline Never() { return Deadline(absl::InfiniteDuration()); }

  explicit Deadline(absl::Duration timeout) : timeout_(timeout) {
    if (timeout != absl::InfiniteDuration()) start_ = Clock::now();
  }

  // As wait_event takes it. Beyond a year it is never, so that no plugin's
  // clock arithmetic overflows.
  int64_t remaining_ns() const {
    if (timeout_ > absl::Hours(24 * 365)) return -1;
    const absl::Duration left =
        timeout_ - absl::FromChrono(Clock::now() - start_);
    return std::max<int64_t>(absl::ToInt64Nanoseconds(left), 0);
  }

 private:
  using Clock = std::chrono::steady_clock;

  absl::Duration timeout_;
  Clock::time_point start_;
};

struct Timeline::Launch final : Event::State {
  static constexpr char kTag = 0;

  Launch() : State(&kTag) {}
  ~Launch() override {
    if (event == nullptr || timeline->process_.InForkedChild()) return;
    timeline->entries_.queues.release_event(timeline->entries_.handle, event);
  }

  bool WaitFor(absl::Duration timeout) override {
    return ended || timeline->process_.InForkedChild() ||
           timeline->Settle(*this, Deadline(timeout));
  }

  absl::Status Wait() override {
    if (timeline->process_.InForkedChild()) {
      return ended ? result : timeline->ForkError();
    }
    timeline->Settle(*this, Deadline::Never());
    if (!result.ok()) {
      const std::lock_guard lock(timeline->mutex_);
      timeline->MarkFailureReported(position.sequence);
    }
    return result;
  }

  bool HasTimes() const {
    return event != nullptr && timeline->entries_.queues.event_times != nullptr;
  }

  absl::StatusOr<EventTimes> DeviceTimes() override {
    STRAKE_RETURN_IF_ERROR(timeline->CheckProcess());
    if (!HasTimes()) return State::DeviceTimes();
    const DeviceEntries& entries = timeline->entries_;
    int64_t start_ns = 0;
    int64_t end_ns = 0;
    PluginError error;
    STRAKE_RETURN_IF_ERROR(
        error.ToStatus(entries.queues.event_times(entries.handle, event,
                                                  &start_ns, &end_ns, &error),
                       entries.plugin->name));
    // The steady clock is CLOCK_MONOTONIC.
    using Time = std::chrono::steady_clock::time_point;
    return EventTimes{Time(std::chrono::nanoseconds(start_ns)),
                      Time(std::chrono::nanoseconds(end_ns))};
  }

  absl::StatusOr<void*> NativeHandle() override {
    const DeviceEntries& entries = timeline->entries_;
    if (event != nullptr && entries.queues.native_event != nullptr) {
      if (void* handle = entries.queues.native_event(entries.handle, event)) {
        return handle;
      }
    }
    return State::NativeHandle();
  }

  // Constant once launched.
  std::shared_ptr<Timeline> timeline;
  QueuePosition position;
  void* event = nullptr;  // Null if the plugin finished the work at once.
  std::optional<Activity> activity;          // Empty for a mark.
  int64_t bytes = 0;                         // Of a copy.
  Observation::Clock::time_point submitted;  // Only for an observer.

  // Any waiter may come first.
  std::mutex conversion_mutex;
  std::optional<absl::Status> conversion_result;

  // Guarded by the timeline's mutex, and emptied when the launch is retired.
  Holdings holdings;
  absl::InlinedVector<DeviceAccess, 4> accesses;
  Launches awaited;
  Launches predecessors;

  absl::Status result;  // Written before `ended` is set.
  std::atomic<bool> ended = false;
};

Timeline::Timeline(const Device& device, const DeviceEntries& entries,
                   void* queue)
    : device_(device.shared_from_this()),
      entries_(entries),
      queue_(queue),
      launcher_(device, entries, queue) {}

Timeline::~Timeline() {
  if (process_.InForkedChild()) {
    // The plugin's queue is abandoned, so the plugin must never be destroyed.
    std::construct_at(&device_);
  } else {
    entries_.queues.destroy_queue(entries_.handle, queue_);
  }
}

absl::Status Timeline::ForkError() const {
  return absl::FailedPreconditionError(
      absl::StrCat(device_->info().backend,
                   ": this queue was made before fork(); make queues and "
                   "contexts in the process that uses them"));
}

template <typename Start>
absl::StatusOr<Event> Timeline::Append(std::shared_ptr<Launch> launch,
                                       Start start) {
  launch->timeline = shared_from_this();
  if (device_->info().observer != nullptr) {
    launch->submitted = Observation::Clock::now();
  }
  std::unique_lock lock(mutex_);
  launch->position = {reinterpret_cast<uintptr_t>(this), last_sequence_ + 1};
  const bool converts = launch->holdings.conversion != nullptr;
  if (converts) converting_.reserve(std::bit_ceil(converting_.size() + 1));
  // Nothing may allocate once the work has started.
  launch->predecessors = predecessors_;
  launch->accesses.reserve(launch->holdings.buffers.size());
  pending_.push_back(launch);
  absl::Cleanup undo = [&] {
    launch->accesses.clear();
    pending_.pop_back();
  };
  void* event = nullptr;
  STRAKE_RETURN_IF_ERROR(start(*launch, event));
  std::move(undo).Cancel();
  launch->event = event;
  launch->awaited = std::exchange(awaited_, {});
  if (converts) converting_.push_back(launch);
  const bool poll =
      ++last_sequence_ % kPollInterval == 0 && pending_.size() >= kPollInterval;
  lock.unlock();

  if (poll) {
    RetireThrough(launch->position.sequence, Deadline(absl::ZeroDuration()));
  }
  return Event(std::move(launch));
}

absl::StatusOr<Event> Timeline::Submit(
    const std::shared_ptr<const Kernel>& kernel,
    absl::Span<const Argument> arguments, const LaunchOptions& options) {
  auto launch = std::make_shared<Launch>();
  launch->activity = Activity::kLaunch;
  launch->holdings.kernel = kernel;
  for (const Argument& argument : arguments) {
    if (argument.kind() != Argument::Kind::kBuffer) continue;
    launch->holdings.buffers.push_back(argument.buffer());
  }
  if (kernel->traits().scratch_bytes > 0) {
    launch->holdings.buffers.push_back(*options.scratch);
  }
  return Append(std::move(launch), [&](Launch& placed, void*& event) {
    const absl::Cleanup end_accesses = [&] { launcher_.accesses().clear(); };
    absl::Status status =
        launcher_.Launch(*kernel, arguments, options, placed.position,
                         predecessor_positions_, event);
    for (DeviceAccess& access : launcher_.accesses()) {
      placed.accesses.push_back(std::move(access));
    }
    return status;
  });
}

absl::StatusOr<Event> Timeline::Submit(QueuedCopy copy) {
  SettleConversionsBefore(copy);
  auto launch = std::make_shared<Launch>();
  launch->activity = copy.activity();
  for (const CopyNest& nest : copy.nests) launch->bytes += nest.byte_count();
  Holdings& holdings = launch->holdings;
  holdings.buffers = {copy.from.buffer(), copy.to.buffer()};
  if (copy.conversion) {
    holdings.conversion =
        std::make_shared<const Conversion>(*std::move(copy.conversion));
  }
  return Append(std::move(launch), [&](Launch& placed, void*& event) {
    const auto declare = [&](const Tensor& tensor, Access access) {
      absl::StatusOr<DeviceAccess> begun = tensor.BeginDeviceAccess(
          access, placed.position, predecessor_positions_);
      if (!begun.ok()) {
        return WithContext(begun.status(),
                           Writes(access) ? "destination" : "source");
      }
      placed.accesses.push_back(*std::move(begun));
      return absl::OkStatus();
    };
    if (copy.from.buffer().space() != nullptr) {
      STRAKE_RETURN_IF_ERROR(declare(copy.from, Access::kRead));
    }
    STRAKE_RETURN_IF_ERROR(declare(copy.to, Access::kWrite));
    if (const auto& conversion = placed.holdings.conversion) {
      STRAKE_RETURN_IF_ERROR(declare(conversion->to, Access::kWrite));
    }
    copy.sides.queue = queue_;
    return CallEngine(entries_, copy.sides, copy.nests, nests_,
                      ActivityName(copy.activity()), event);
  });
}

Event Timeline::Mark() {
  return *Append(std::make_shared<Launch>(),
                 [](Launch&, void*&) { return absl::OkStatus(); });
}

void Timeline::SettleConversionsBefore(const QueuedCopy& copy) {
  Launches due;
  const auto collect = [&](Timeline& timeline, uint64_t last) {
    const std::lock_guard lock(timeline.mutex_);
    for (const std::shared_ptr<Launch>& launch : timeline.converting_) {
      const Conversion& conversion = *launch->holdings.conversion;
      if (launch->position.sequence <= last &&
          (conversion.Touches(copy.from) || conversion.Touches(copy.to))) {
        due.push_back(launch);
      }
    }
  };
  collect(*this, kOpenEnded);
  std::unique_lock lock(mutex_);
  const Launches predecessors = predecessors_;
  lock.unlock();
  for (const std::shared_ptr<Launch>& launch : predecessors) {
    collect(*launch->timeline, launch->position.sequence);
  }
  for (const std::shared_ptr<Launch>& launch : due) {
    launch->timeline->Settle(*launch, Deadline::Never());
  }
}

absl::Status Timeline::OrderAfter(const Event& event) {
  if (event.state() == nullptr || !event.state()->HasTag(&Launch::kTag)) {
    return event.Wait();
  }
  const auto other = std::static_pointer_cast<Launch>(event.state());
  if (other->timeline->process_.InForkedChild()) return event.Wait();
  const DeviceEntries& theirs = other->timeline->entries_;
  // A launch on host memory could overtake the conversion of a peer's download.
  if (&theirs != &entries_ &&
      (theirs.plugin != entries_.plugin ||
       device_->memory()->kind() == MemoryKind::kHost ||
       !entries_.HasPeerAbility(theirs.handle, STRAKE_PEER_WAIT))) {
    return event.Wait();
  }
  const bool needs_wait = other->timeline.get() != this && !other->ended;
  if (needs_wait &&
      (entries_.queues.queue_wait == nullptr || other->event == nullptr)) {
    return event.Wait();
  }
  Launches inherited;
  if (needs_wait) {
    const std::lock_guard lock(other->timeline->mutex_);
    inherited = other->predecessors;
    inherited.push_back(other);
  }

  const std::lock_guard lock(mutex_);
  if (needs_wait) {
    PluginError error;
    STRAKE_RETURN_IF_ERROR(
        error.ToStatus(entries_.queues.queue_wait(entries_.handle, queue_,
                                                  other->event, &error),
                       device_->info().backend));
  }
  awaited_.push_back(other);
  for (const std::shared_ptr<Launch>& launch : inherited) {
    AddPredecessor(launch);
  }
  ForgetEndedPredecessors();
  return absl::OkStatus();
}

absl::Status Timeline::Finish() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Launch> last =
      pending_.empty() ? nullptr : pending_.back();
  const Launches awaited = awaited_;
  lock.unlock();

  if (last != nullptr) Settle(*last, Deadline::Never());
  for (const std::shared_ptr<Launch>& other : awaited) {
    other->timeline->Settle(*other, Deadline::Never());
  }

  lock.lock();
  for (const std::shared_ptr<Launch>& other : awaited) {
    first_failure_since_finish_.Update(other->result);
  }
  // Unless another thread's launch has taken them meanwhile.
  if (awaited_ == awaited) awaited_.clear();
  ForgetEndedPredecessors();
  // The failure returned may be that of a launch made during the wait.
  MarkFailureReported(last_sequence_);
  return std::exchange(first_failure_since_finish_, absl::OkStatus());
}

void Timeline::Close() {
  if (process_.InForkedChild()) return;
  std::unique_lock lock(mutex_);
  const Launches awaited = std::exchange(awaited_, {});
  lock.unlock();

  RetireThrough(last_sequence_, Deadline::Never());
  for (const std::shared_ptr<Launch>& other : awaited) {
    other->timeline->Settle(*other, Deadline::Never());
  }
  lock.lock();
  ForgetEndedPredecessors();
  MarkFailureReported(last_sequence_);
}

std::optional<absl::Status> Timeline::AskPlugin(
    const Launch& launch, std::string_view name,
    const Deadline& deadline) const {
  if (launch.event == nullptr) return absl::OkStatus();
  for (;;) {  // A driver's wait may return early.
    const int64_t timeout_ns = deadline.remaining_ns();
    int32_t done = 0;
    PluginError error;
    const StrakeStatus code = entries_.queues.wait_event(
        entries_.handle, launch.event, timeout_ns, &done, &error);
    if (code != STRAKE_OK || done != 0) {
      return error.ToStatus(code, name);
    }
    if (timeout_ns == 0) return std::nullopt;
  }
}

bool Timeline::Settle(const Launch& launch, const Deadline& deadline) {
  return launch.ended || RetireThrough(launch.position.sequence, deadline);
}

bool Timeline::RetireThrough(uint64_t sequence, const Deadline& deadline) {
  // One sleep for the last launch is cheaper than one for each before it. A
  // poll skips this, so that it retires as many as it can.
  bool slept = deadline.remaining_ns() == 0;
  for (;;) {
    std::unique_lock lock(mutex_);
    if (pending_.empty()) return true;
    const uint64_t oldest = pending_.front()->position.sequence;
    if (oldest > sequence) return true;
    const bool skip_ahead = !slept && oldest < sequence;
    const std::shared_ptr<Launch> launch =
        pending_[skip_ahead ? sequence - oldest : 0];
    const std::shared_ptr<const Kernel> kernel = launch->holdings.kernel;
    const std::shared_ptr<const Conversion> conversion =
        launch->holdings.conversion;
    const size_t awaited_count = launch->awaited.size();
    const bool follows_failure = oldest <= last_failed_;
    lock.unlock();

    const std::optional<absl::Status> own = AskPlugin(
        *launch,
        kernel != nullptr
            ? kernel->name()
            : ActivityName(launch->activity.value_or(Activity::kCopy)),
        deadline);
    if (!own) return false;
    slept = true;
    if (skip_ahead) continue;

    absl::Status result;
    for (size_t i = 0; i < awaited_count; ++i) {
      lock.lock();  // A copy of the list would allocate.
      const auto other = launch->ended ? nullptr : launch->awaited[i];
      lock.unlock();
      if (other == nullptr) break;
      if (!other->timeline->Settle(*other, deadline)) return false;
      result.Update(other->result);
    }
    result.Update(*own);
    if (conversion != nullptr) {
      const std::lock_guard converting(launch->conversion_mutex);
      if (!launch->conversion_result) {
        launch->conversion_result = result.ok() && !follows_failure
                                        ? conversion->Run(entries_.threads)
                                        : result;
      }
      result.Update(*launch->conversion_result);
    }
    Retire(*launch, std::move(result));
  }
}

void Timeline::Retire(Launch& launch, absl::Status result) {
  // Dropped after the lock, since a buffer's deleter is the user's code.
  Holdings holdings;
  const std::lock_guard lock(mutex_);
  if (launch.ended) return;  // Another waiter came first.

  const uint64_t sequence = launch.position.sequence;
  if (sequence <= last_failed_) {
    result = failure_;
  } else if (!result.ok()) {
    failure_ = result;
    first_failed_ = sequence;
    last_failed_ = kOpenEnded;
  }
  // An inherited one too: a Finish() may have come since the one it follows.
  first_failure_since_finish_.Update(result);
  launch.result = std::move(result);
  if (device_->info().observer != nullptr && launch.activity) Report(launch);
  if (launch.holdings.conversion != nullptr) {
    converting_.erase(converting_.begin());
  }
  launch.accesses.clear();
  launch.awaited.clear();
  launch.predecessors.clear();
  holdings = std::move(launch.holdings);
  launch.ended = true;
  pending_.pop_front();
}

// Without timestamps, all that is known is that the work came after the last
// and has ended by now.
void Timeline::Report(Launch& launch) {
  EventTimes times = {launch.submitted, Observation::Clock::now()};
  if (launch.result.ok() && launch.HasTimes()) {
    times = launch.DeviceTimes().value_or(times);
  }
  Observation what = {.activity = *launch.activity,
                      .place = device_->memory()->name(),
                      .bytes = launch.bytes,
                      .failed = !launch.result.ok(),
                      .start = std::max(times.start, last_reported_end_),
                      .queue = launch.position.queue};
  what.end = last_reported_end_ = std::max(times.end, what.start);
  if (const Kernel* kernel = launch.holdings.kernel.get()) {
    what.place = device_->info().backend;
    what.name = kernel->name();
    what.detail = kernel->traits().description;
  }
  device_->info().observer->Observe(what);
}

void Timeline::AddPredecessor(const std::shared_ptr<Launch>& launch) {
  if (launch->timeline.get() == this) return;
  for (std::shared_ptr<Launch>& known : predecessors_) {
    if (known->timeline != launch->timeline) continue;
    if (known->position.sequence < launch->position.sequence) known = launch;
    return;
  }
  predecessors_.push_back(launch);
}

void Timeline::ForgetEndedPredecessors() {
  std::erase_if(predecessors_,
                [](const auto& launch) { return launch->ended.load(); });
  predecessor_positions_.clear();
  for (const std::shared_ptr<Launch>& launch : predecessors_) {
    predecessor_positions_.push_back(launch->position);
  }
}

void Timeline::MarkFailureReported(uint64_t sequence) {
  if (last_failed_ == kOpenEnded && sequence >= first_failed_) {
    last_failed_ = last_sequence_;
  }
}

}  // namespace strake::adapter
