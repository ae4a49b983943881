// Fails each allocation of an operation in turn, as SQLite's tests do.
//
//   FailEachAllocation([](HeapTrial& trial) {
//     Table table;                        // The heap works here,
//     trial.Run([&] { table.Add(1); });   // fails somewhere in here,
//     EXPECT_LE(table.size(), 1);         // and works again.
//   });

#ifndef STRAKE_PLATFORM_TESTING_HEAP_FAILURE_H_
#define STRAKE_PLATFORM_TESTING_HEAP_FAILURE_H_

#include <cstdint>
#include <new>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/unwinding.h"

namespace strake {

class HeapTrial {
 public:
  HeapTrial(int64_t successes, int64_t failures)
      : faults_{successes, failures} {}

  // Returns false if std::bad_alloc ended the operation.
  bool Run(absl::FunctionRef<void()> operation) {
    bool completed = true;
    SetHeapFaults(&faults_);
    try {
      operation();
    } catch (const std::bad_alloc&) {
      completed = false;
    }
    SetHeapFaults(nullptr);
    return completed;
  }

  bool met_failure() const { return faults_.met; }

 private:
  HeapFaults faults_;
};

// Runs `scenario` with the first, the second and each later allocation failing:
// alone, and then with all that follow it. Expects no run to leak. Under a
// sanitizer or without exceptions it runs just once, and nothing fails.
inline void FailEachAllocation(absl::FunctionRef<void(HeapTrial&)> scenario) {
  HeapTrial warm_up(0, /*failures=*/0);  // Lets statics allocate.
  scenario(warm_up);
  if (!HeapCanFail() || !LibrariesUnwind()) return;
  for (const int64_t failures : {int64_t{1}, INT64_MAX}) {
    for (int64_t successes = 0; !testing::Test::HasFailure(); ++successes) {
      HeapTrial trial(successes, failures);
      const int64_t before = CountHeap().live_bytes;
      scenario(trial);
      EXPECT_EQ(CountHeap().live_bytes - before, 0)
          << "bytes leaked when allocation " << successes << " failed";
      if (trial.met_failure()) continue;
      EXPECT_GT(successes, 0) << "nothing allocated";
      break;
    }
  }
}

// Expects `operation` not to allocate on any thread.
inline void ExpectNoAllocation(absl::FunctionRef<void()> operation) {
  const int64_t before = CountHeap().allocations;
  operation();
  EXPECT_EQ(CountHeap().allocations - before, 0);
}

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_HEAP_FAILURE_H_
