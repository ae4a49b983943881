#include "strake/platform/thread_pool.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <latch>
#include <optional>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/platform/testing/heap_counter.h"

namespace strake {
namespace {

using ::testing::Each;

void LetWorkersFallAsleep() {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

// Plain writes, so that a race detector checks the pool's ordering too.
bool RunsEachTaskOnce(ThreadPool& pool, int task_count) {
  std::vector<int> runs(task_count);
  pool.Run(task_count, [&](int64_t i) { ++runs[i]; });
  return runs == std::vector<int>(task_count, 1);
}

TEST(ThreadPoolTest, ClampsTheThreadCount) {
  EXPECT_EQ(ThreadPool(3).concurrency(), 3);
  EXPECT_EQ(ThreadPool(0).concurrency(), 1);
  EXPECT_EQ(ThreadPool(-7).concurrency(), 1);
  EXPECT_GE(ThreadPool().concurrency(), 1);
}

TEST(ThreadPoolTest, RunsEachTaskOnce) {
  for (const int thread_count : {1, 2, 5}) {
    ThreadPool pool(thread_count);
    for (const int task_count : {0, 1, 2, 3, 64, 10'000}) {
      EXPECT_TRUE(RunsEachTaskOnce(pool, task_count))
          << task_count << " tasks on " << thread_count << " threads";
    }
    pool.Run(-1, [](int64_t) { ADD_FAILURE(); });
  }
}

TEST(ThreadPoolTest, WakesAsManyWorkersAsThereAreTasks) {
  ThreadPool pool(4);
  for (const int task_count : {2, 3, 4}) {
    LetWorkersFallAsleep();
    // Opens only if all tasks run at the same time.
    std::latch together(task_count);
    pool.Run(task_count, [&](int64_t) { together.arrive_and_wait(); });
    EXPECT_TRUE(together.try_wait());
  }
}

TEST(ThreadPoolTest, WaitsForASlowWorker) {
  ThreadPool pool(2);
  std::latch together(2);
  bool finished = false;
  pool.Run(2, [&](int64_t i) {
    together.arrive_and_wait();
    if (i == 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    finished = true;
  });
  EXPECT_TRUE(finished);
}

int CountLeaves(ThreadPool& pool, int depth) {
  if (depth == 0) return 1;
  std::atomic<int> leaves = 0;
  pool.Run(2, [&](int64_t) { leaves += CountLeaves(pool, depth - 1); });
  return leaves;
}

TEST(ThreadPoolTest, NestsDeeperThanItHasThreads) {
  ThreadPool pool(3);
  EXPECT_EQ(CountLeaves(pool, 12), 4096);
}

TEST(ThreadPoolTest, ServesManyCallersAtOnce) {
  ThreadPool pool(3);
  std::vector<int> failures(10);
  std::vector<std::thread> callers;
  callers.reserve(failures.size());
  for (int& failure_count : failures) {
    callers.emplace_back([&] {
      for (int i = 0; i < 500; ++i) {
        if (!RunsEachTaskOnce(pool, i % 9)) ++failure_count;
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_THAT(failures, Each(0));
}

TEST(ThreadPoolTest, RunDoesNotAllocate) {
  ThreadPool pool(3);
  // Under a sanitizer, a thread allocates as it starts.
  std::latch started(3);
  pool.Run(3, [&](int64_t) { started.arrive_and_wait(); });
  const int64_t before = CountHeap().allocations;
  const int leaves = CountLeaves(pool, 6);
  EXPECT_EQ(CountHeap().allocations, before);
  EXPECT_EQ(leaves, 64);
}

TEST(ThreadPoolTest, WorksAndEndsInAForkedChild) {
  std::optional<ThreadPool> pool(std::in_place, 4);
  for (const bool asleep : {false, true}) {
    ASSERT_TRUE(RunsEachTaskOnce(*pool, 100));
    if (asleep) LetWorkersFallAsleep();
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      const bool right = RunsEachTaskOnce(*pool, 100);
      pool.reset();
      _exit(right ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace strake
