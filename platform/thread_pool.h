// A ParallelFor for programs that have no thread pool of their own.
//
//   ThreadPool pool(4);  // The caller and three workers.
//   pool.Run(row_count, [&](int64_t row) { Process(row); });

#ifndef STRAKE_PLATFORM_THREAD_POOL_H_
#define STRAKE_PLATFORM_THREAD_POOL_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "strake/platform/parallel_for.h"

namespace strake {

// Idle workers spin for some tens of microseconds, to catch the next call of a
// burst, and then sleep.
//
// Workers do not survive fork(). In the child, the pool runs every task on the
// calling thread and may be destroyed as usual. A task must not fork and then
// return in the child.
class ThreadPool final : public ParallelFor {
 public:
  static constexpr int kMaxThreads = 1024;

  // One thread for each CPU that this process may run on.
  ThreadPool();

  // `thread_count` includes the thread that calls Run(), and is clamped to
  // [1, kMaxThreads]. If the system refuses a thread, the pool makes do with
  // fewer, as concurrency() shows.
  explicit ThreadPool(int thread_count);

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Requires: no call of Run() is in progress.
  ~ThreadPool() override;

  int concurrency() const override;

  // Thread-safe, may be nested, and does not allocate. The calling thread takes
  // part, so a call makes progress even while every worker is busy.
  void Run(int64_t task_count, absl::FunctionRef<void(int64_t)> task) override;

 private:
  class Workers;

  std::unique_ptr<Workers> workers_;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_THREAD_POOL_H_
