// The OpenMP threads that oneDNN runs on, if it was built with any.

#ifndef STRAKE_BACKENDS_ONEDNN_THREADS_H_
#define STRAKE_BACKENDS_ONEDNN_THREADS_H_

#include "absl/functional/function_ref.h"

namespace strake::onednn {

// oneDNN takes its thread count from the calling thread's OpenMP setting, and
// sizes a primitive's scratchpad by it. So it must be the same at every call,
// whichever thread makes it.
class ScopedThreadCount {
 public:
  explicit ScopedThreadCount(int count);
  ScopedThreadCount(const ScopedThreadCount&) = delete;
  ScopedThreadCount& operator=(const ScopedThreadCount&) = delete;
  ~ScopedThreadCount();

 private:
  int previous_ = 0;
};

// From now on, a child of fork() can use OpenMP although its parent has.
void KeepThreadsOutOfForks();

// Calls `work` on each of that many threads. The host's own would compete with
// these, which spin between oneDNN's calls.
void OnEachThread(absl::FunctionRef<void(int index, int count)> work);

// Calls `work`, and says whether it raised FE_INVALID on any of those threads.
bool RaisesInvalid(absl::FunctionRef<void()> work);

}  // namespace strake::onednn

#endif  // STRAKE_BACKENDS_ONEDNN_THREADS_H_
