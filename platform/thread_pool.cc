// A call of Run() publishes its job in one of a fixed set of slots and starts
// on the tasks. Workers that notice join in, and everyone draws task numbers
// from the slot's counter. The caller never depends on a worker arriving: it
// waits only for tasks that have begun. That is why nesting cannot deadlock,
// and why a forked child, which has no workers, still finishes.
//
// The mutex is taken only to fall asleep and to wake a sleeper.

#include "strake/platform/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "strake/platform/internal/process_mark.h"
#include "strake/platform/internal/spin_lock.h"
#include "strake/platform/internal/usable_cores.h"

namespace strake {
namespace {

using Task = absl::FunctionRef<void(int64_t)>;

// About what it costs to put a thread to sleep and wake it again.
constexpr std::chrono::microseconds kSpinTime(50);

// Lets threads wait for a condition on atomics. The condition must be read and
// changed with sequential consistency, so that either the waiter sees the
// change or the waker sees the waiter.
class Signal {
 public:
  Signal() = default;
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  ~Signal() {
    // After a fork these may still count threads that are gone, for which
    // their destructors would wait.
    if (!InForkedChild()) return;
    std::construct_at(&mutex_);
    std::construct_at(&changed_);
  }

  template <typename Condition>
  void Await(Condition condition) {
    if (condition()) return;
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    do {
      for (int i = 0; i < 32; ++i) {
        RelaxCpu();
        if (condition()) return;
      }
    } while (std::chrono::steady_clock::now() < deadline);
    std::unique_lock lock(mutex_);
    ++sleeper_count_;
    changed_.wait(lock, condition);
    --sleeper_count_;
  }

  // Wakes at least `count` sleepers, if there are so many.
  void Wake(int64_t count = ThreadPool::kMaxThreads) {
    if (sleeper_count_ == 0 || InForkedChild()) return;
    // Whoever has been counted is inside wait() once the mutex is free.
    std::unique_lock lock(mutex_);
    const bool all = count >= std::min<int>(sleeper_count_, kManySleepers);
    lock.unlock();
    if (all) return changed_.notify_all();
    for (int64_t i = 0; i < count; ++i) changed_.notify_one();
  }

  bool InForkedChild() const { return process_.InForkedChild(); }

 private:
  static constexpr int kManySleepers = 16;

  const ProcessMark process_;
  std::atomic<int> sleeper_count_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

// One call of Run(), on a cache line of its own.
class alignas(64) Slot {
 public:
  // Task 0 is left for the owner.
  bool TryPublish(int64_t task_count, const Task& task) {
    uint32_t free = 0;
    if (!state_.compare_exchange_strong(free, kOwned)) return false;
    task_ = &task;
    task_count_ = task_count;
    next_task_.store(1, std::memory_order_relaxed);
    state_.store(kOwned | kOpen, std::memory_order_release);
    return true;
  }

  bool TryJoin() {
    uint32_t state = state_;
    while ((state & kOpen) != 0) {
      if (state_.compare_exchange_weak(state, state + kHelper)) return true;
    }
    return false;
  }

  // Runs tasks until none is left to start, then admits no more helpers.
  void Drain() {
    while (true) {
      const int64_t index = next_task_.fetch_add(1, std::memory_order_relaxed);
      if (index >= task_count_) break;
      (*task_)(index);
    }
    state_ &= ~kOpen;
  }

  void Leave() { state_ -= kHelper; }
  bool HasHelpers() const { return state_ >= kHelper; }
  void Release() { state_.store(0, std::memory_order_release); }

 private:
  static constexpr uint32_t kOwned = 1;
  static constexpr uint32_t kOpen = 2;
  static constexpr uint32_t kHelper = 4;  // The unit of the helper count.

  std::atomic<uint32_t> state_ = 0;
  std::atomic<int64_t> next_task_ = 0;
  int64_t task_count_ = 0;
  const Task* task_ = nullptr;
};

}  // namespace

class ThreadPool::Workers {
 public:
  // With more calls in progress than slots, the CPUs are busy anyway.
  explicit Workers(int count) : slots_(count == 0 ? 0 : 2 * count + 2) {
    threads_.reserve(count);
    for (int i = 0; i < count; ++i) {
      pthread_t thread;
      if (pthread_create(&thread, nullptr, &Main, this) != 0) break;
      threads_.push_back(thread);
    }
  }

  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    if (job_published_.InForkedChild()) return;
    stopping_ = true;
    job_published_.Wake();
    for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
  }

  int count() const { return static_cast<int>(threads_.size()); }

  // Returns false, having run nothing, if no slot is free.
  bool TryRun(int64_t task_count, Task task) {
    for (Slot& slot : slots_) {
      if (!slot.TryPublish(task_count, task)) continue;
      ++job_count_;
      job_published_.Wake(task_count - 1);
      task(0);
      slot.Drain();
      helper_left_.Await([&] { return !slot.HasHelpers(); });
      slot.Release();
      return true;
    }
    return false;
  }

 private:
  static void* Main(void* self) {
    static_cast<Workers*>(self)->Serve();
    return nullptr;
  }

  void Serve() {
    while (!stopping_) {
      const uint64_t seen = job_count_;
      for (Slot& slot : slots_) {
        if (!slot.TryJoin()) continue;
        slot.Drain();
        slot.Leave();
        helper_left_.Wake();
      }
      job_published_.Await([&] { return job_count_ != seen || stopping_; });
    }
  }

  std::vector<Slot> slots_;
  std::vector<pthread_t> threads_;
  Signal job_published_;
  Signal helper_left_;
  std::atomic<uint64_t> job_count_ = 0;
  std::atomic<bool> stopping_ = false;
};

ThreadPool::ThreadPool() : ThreadPool(UsableCoreCount()) {}

ThreadPool::ThreadPool(int thread_count)
    : workers_(std::make_unique<Workers>(
          std::clamp(thread_count, 1, kMaxThreads) - 1)) {}

ThreadPool::~ThreadPool() = default;

int ThreadPool::concurrency() const { return workers_->count() + 1; }

void ThreadPool::Run(int64_t task_count, Task task) {
  if (task_count > 1 && workers_->TryRun(task_count, task)) return;
  for (int64_t i = 0; i < task_count; ++i) task(i);
}

}  // namespace strake
