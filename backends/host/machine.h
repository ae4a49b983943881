#ifndef STRAKE_BACKENDS_HOST_MACHINE_H_
#define STRAKE_BACKENDS_HOST_MACHINE_H_

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "strake/backends/host/simd.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/parallel_for.h"

namespace strake::host {

// What the host's kernels run on.
struct Machine {
  SimdLoops simd = AvailableSimdLoops().front();
  ParallelFor* parallel_for = nullptr;

  // The largest cache that a core has to itself. It steers speed only.
  int64_t core_cache_bytes = int64_t{1} << 20;

  // Calls `run(begin, end)` on ranges that cover [0, count), on several threads
  // if items that touch `item_bytes` each make that worth while.
  void Split(int64_t count, int64_t item_bytes,
             absl::FunctionRef<void(int64_t, int64_t)> run) const {
    constexpr int64_t kLeastTaskBytes = int64_t{256} << 10;
    constexpr int64_t kTasksPerThread = 4;
    const int64_t items_per_task =
        std::max(CeilDiv(kLeastTaskBytes, std::max<int64_t>(item_bytes, 1)),
                 CeilDiv(count, kTasksPerThread * ConcurrencyOf(parallel_for)));
    RunTasks(parallel_for, CeilDiv(count, items_per_task), [&](int64_t task) {
      const int64_t begin = task * items_per_task;
      run(begin, std::min(count, begin + items_per_task));
    });
  }
};

}  // namespace strake::host

#endif  // STRAKE_BACKENDS_HOST_MACHINE_H_
