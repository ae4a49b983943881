// A queue for a device whose driver blocks: a thread that does one piece of
// work at a time, and notes when. Part of plugin.h.

#ifndef STRAKE_BACKENDS_SDK_WORK_QUEUE_H_
#define STRAKE_BACKENDS_SDK_WORK_QUEUE_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/sdk/device.h"
#include "strake/tensor/memory.h"

namespace strake::sdk {

class WorkQueue : public Queue {
 public:
  // Transfers go to the StartTransfer() of `memory`, which must outlive this.
  explicit WorkQueue(MemorySpace* memory = nullptr);

  // Finishes the work that is left, and joins the thread.
  ~WorkQueue() override;

  // The event ends with what `work` returns, after `work` has been destroyed.
  std::unique_ptr<Event> Submit(std::function<absl::Status()> work);

  // The same for work on a transfer, whose nests are copied for it.
  std::unique_ptr<Event> Submit(
      const Transfer& transfer,
      std::function<absl::Status(const Transfer&)> move);

  // Override it for copies with peers.
  absl::StatusOr<std::unique_ptr<Event>> StartTransfer(
      const Transfer& transfer, const Peers& peers) override;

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

  MemorySpace* memory_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  bool closing_ = false;
  std::thread thread_;  // Last, since it uses the rest.
};

}  // namespace strake::sdk

#endif  // STRAKE_BACKENDS_SDK_WORK_QUEUE_H_
