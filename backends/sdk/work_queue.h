// A queue for a device whose driver blocks: a thread that does one piece of
// work at a time. Part of plugin.h.

#ifndef STRAKE_BACKENDS_SDK_WORK_QUEUE_H_
#define STRAKE_BACKENDS_SDK_WORK_QUEUE_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/status.h"
#include "strake/backends/sdk/device.h"

namespace strake::sdk {

class WorkQueue final : public Queue {
 public:
  WorkQueue();

  // Finishes the work that is left, and joins the thread.
  ~WorkQueue() override;

  // The event ends with what `work` returns, after `work` has been destroyed.
  std::unique_ptr<Event> Submit(std::function<absl::Status()> work);

  // Requires: `event` came from Submit() of some WorkQueue.
  absl::Status OrderAfter(Event& event) override;

 private:
  class Completion;
  class WorkEvent;

  struct Item {
    std::function<absl::Status()> work;
    std::shared_ptr<Completion> completion;
  };

  void Serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  bool closing_ = false;
  std::thread thread_;  // Last, since it uses the rest.
};

}  // namespace strake::sdk

#endif  // STRAKE_BACKENDS_SDK_WORK_QUEUE_H_
