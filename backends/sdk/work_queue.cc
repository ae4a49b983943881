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

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/sdk/device.h"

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
  void End(absl::Status result) {
    const std::lock_guard lock(mutex_);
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

 private:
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

  const std::shared_ptr<Completion> completion = std::make_shared<Completion>();
};

WorkQueue::WorkQueue() : thread_([this] { Serve(); }) {}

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

    absl::Status result = Attempt(item.work);
    item.work = nullptr;
    item.completion->End(std::move(result));
  }
}

}  // namespace strake::sdk
