// The simulated chip's queue: a thread that does one piece of work at a time.

#ifndef STRAKE_BACKENDS_SIM_WORK_QUEUE_H_
#define STRAKE_BACKENDS_SIM_WORK_QUEUE_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/status.h"
#include "strake/backends/internal/plugin/plugin.h"

namespace strake::sim {

class WorkQueue final : public plugin::Queue {
 public:
  WorkQueue();

  // Finishes the work that is left, and joins the thread.
  ~WorkQueue() override;

  // The event ends with what `work` returns, after `work` has been destroyed.
  std::unique_ptr<plugin::Event> Submit(std::function<absl::Status()> work);

  // Requires: `event` came from Submit() of some WorkQueue.
  absl::Status OrderAfter(plugin::Event& event) override;

 private:
  class Completion;
  class Event;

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

}  // namespace strake::sim

#endif  // STRAKE_BACKENDS_SIM_WORK_QUEUE_H_
