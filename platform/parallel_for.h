// How Strake borrows threads. Implement this over your own pool, or use
// ThreadPool from thread_pool.h. Wherever Strake takes a `ParallelFor*`, null
// means the calling thread alone.

#ifndef STRAKE_PLATFORM_PARALLEL_FOR_H_
#define STRAKE_PLATFORM_PARALLEL_FOR_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace strake {

class ParallelFor {
 public:
  virtual ~ParallelFor() = default;

  // How many tasks can run at once, the calling thread included; at least 1.
  // Callers use it only to choose how finely to split their work.
  virtual int concurrency() const = 0;

  // Calls `task(i)` once for each i in [0, task_count), in any order and on any
  // threads, and returns when all have finished and their writes are visible.
  //
  // Several threads may call this at once, and a task may call it again.
  // Running the tasks on the calling thread is always right: they never wait
  // for each other, and never throw.
  virtual void Run(int64_t task_count,
                   absl::FunctionRef<void(int64_t)> task) = 0;
};

// `parallel_for->concurrency()`, or 1 for null.
inline int ConcurrencyOf(const ParallelFor* parallel_for) {
  return parallel_for == nullptr ? 1 : parallel_for->concurrency();
}

// `parallel_for->Run(...)`, or a plain loop for null or a single task.
inline void RunTasks(ParallelFor* parallel_for, int64_t task_count,
                     absl::FunctionRef<void(int64_t)> task) {
  if (parallel_for != nullptr && task_count > 1) {
    parallel_for->Run(task_count, task);
    return;
  }
  for (int64_t i = 0; i < task_count; ++i) task(i);
}

}  // namespace strake

#endif  // STRAKE_PLATFORM_PARALLEL_FOR_H_
