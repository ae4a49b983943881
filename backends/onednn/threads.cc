#include "strake/backends/onednn/threads.h"

#include <pthread.h>

#include <atomic>
#include <cfenv>

#include "absl/functional/function_ref.h"

// Weak, so that they come from whichever OpenMP runtime oneDNN was linked with,
// and are null if it has none. The last is what GCC makes of `omp parallel`,
// and LLVM's and Intel's runtimes have it too.
extern "C" {
[[gnu::weak]] int omp_get_max_threads();
[[gnu::weak]] int omp_get_num_threads();
[[gnu::weak]] int omp_get_thread_num();
[[gnu::weak]] int omp_pause_resource_all(int kind);
[[gnu::weak]] void omp_set_num_threads(int count);
[[gnu::weak]] void GOMP_parallel(void (*run)(void*), void* data,
                                 unsigned thread_count, unsigned flags);
}

namespace strake::onednn {

ScopedThreadCount::ScopedThreadCount(int count) {
  if (omp_set_num_threads == nullptr) return;
  previous_ = omp_get_max_threads();
  omp_set_num_threads(count);
}

ScopedThreadCount::~ScopedThreadCount() {
  if (previous_ > 0) omp_set_num_threads(previous_);
}

// GCC's runtime keeps a team for each thread that has led one, and a child
// would wait for ever for the team of the thread that forked. A pause ends that
// team alone, and both processes start a new one when they need it.
void KeepThreadsOutOfForks() {
  static constexpr int kSoftPause = 1;
  if (omp_pause_resource_all == nullptr) return;
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { omp_pause_resource_all(kSoftPause); }, nullptr, nullptr);
}

void OnEachThread(absl::FunctionRef<void(int, int)> work) {
  if (GOMP_parallel == nullptr) return work(0, 1);
  // Repeats the order that the team's barriers give, which ThreadSanitizer
  // cannot see.
  static std::atomic<unsigned> crossings = 0;
  const auto run = [](void* data) {
    ++crossings;
    (*static_cast<decltype(work)*>(data))(omp_get_thread_num(),
                                          omp_get_num_threads());
    ++crossings;
  };
  ++crossings;
  GOMP_parallel(run, &work, /*thread_count=*/0, /*flags=*/0);
  ++crossings;
}

bool RaisesInvalid(absl::FunctionRef<void()> work) {
  std::fexcept_t callers;
  std::fegetexceptflag(&callers, FE_INVALID);
  OnEachThread([](int, int) { std::feclearexcept(FE_INVALID); });
  work();
  std::atomic<bool> raised = false;
  OnEachThread([&](int, int) {
    if (std::fetestexcept(FE_INVALID) != 0) raised = true;
  });
  std::fesetexceptflag(&callers, FE_INVALID);
  return raised;
}

}  // namespace strake::onednn
