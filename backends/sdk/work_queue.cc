#include "strake/backends/sdk/work_queue.h"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/queue.h"
#include "strake/backends/sdk/device.h"
#include "strake/backends/sdk/entries.h"
#include "strake/tensor/memory.h"

namespace strake::sdk {
namespace {

// No entry of the plugin stands behind this thread to catch for it.
absl::Status Attempt(const std::function<absl::Status()>& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of host memory");
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  }
}

}  // namespace

class WorkQueue::Completion {
 public:
  void End(absl::Status result, const EventTimes& times) {
    const std::lock_guard lock(mutex_);
    times_ = times;
    result_ = std::move(result);
    ended_.notify_all();
  }

  absl::StatusOr<bool> Wait(std::optional<std::chrono::nanoseconds> timeout) {
    std::unique_lock lock(mutex_);
    const auto has_ended = [&] { return result_.has_value(); };
    if (!timeout) {
      ended_.wait(lock, has_ended);
    } else if (!ended_.wait_for(lock, *timeout, has_ended)) {
      return false;
    }
    if (!result_->ok()) return *result_;
    return true;
  }

  // Requires: Wait() has seen the end.
  const EventTimes& times() const { return times_; }

 private:
  EventTimes times_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::optional<absl::Status> result_;
};

class WorkQueue::WorkEvent final : public Event {
 public:
  absl::StatusOr<bool> Wait(
      std::optional<std::chrono::nanoseconds> timeout) override {
    return completion->Wait(timeout);
  }

  absl::StatusOr<EventTimes> Times() override { return completion->times(); }

  const std::shared_ptr<Completion> completion = std::make_shared<Completion>();
};

WorkQueue::WorkQueue(MemorySpace* memory)
    : memory_(memory), thread_([this] { Serve(); }) {}

WorkQueue::~WorkQueue() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

std::unique_ptr<Event> WorkQueue::Submit(std::function<absl::Status()> work) {
  auto event = std::make_unique<WorkEvent>();
  {
    const std::lock_guard lock(mutex_);
    items_.push_back({std::move(work), event->completion});
  }
  changed_.notify_one();
  return event;
}

std::unique_ptr<Event> WorkQueue::Submit(
    const Transfer& transfer,
    std::function<absl::Status(const Transfer&)> move) {
  std::vector nests(transfer.nests.begin(), transfer.nests.end());
  return Submit([transfer, nests = std::move(nests), move = std::move(move)] {
    return move({transfer.kind, transfer.from, transfer.to, nests});
  });
}

absl::StatusOr<std::unique_ptr<Event>> WorkQueue::StartTransfer(
    const Transfer& transfer, const Peers& peers) {
  if (memory_ == nullptr || peers.from != nullptr || peers.to != nullptr) {
    return Queue::StartTransfer(transfer, peers);
  }
  return Submit(transfer, [this](const Transfer& kept) {
    return internal::RunTransfer(*memory_, kept);
  });
}

absl::Status WorkQueue::OrderAfter(Event& event) {
  // The host passes a failure on to the later work.
  Submit([other = static_cast<WorkEvent&>(event).completion] {
    return other->Wait(std::nullopt).status();
  });
  return absl::OkStatus();
}

void WorkQueue::Serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closing_ || !items_.empty(); });
    if (items_.empty()) return;
    Item item = std::move(items_.front());
    items_.pop_front();
    lock.unlock();

    const auto start = std::chrono::steady_clock::now();
    absl::Status result = Attempt(item.work);
    item.work = nullptr;
    item.completion->End(std::move(result),
                         {start, std::chrono::steady_clock::now()});
  }
}

}  // namespace strake::sdk
