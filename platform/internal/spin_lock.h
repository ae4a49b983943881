// A lock for sections of a few nanoseconds. It takes one atomic step where
// std::mutex takes two, since unlocking is a plain store and wakes nobody. A
// waiter spins, then yields, then naps, so a long or preempted holder costs
// little processor time and cannot be starved by a waiter of higher priority.

#ifndef STRAKE_PLATFORM_INTERNAL_SPIN_LOCK_H_
#define STRAKE_PLATFORM_INTERNAL_SPIN_LOCK_H_

#include <atomic>

namespace strake {

// Tells the processor that this thread is waiting in a loop.
inline void RelaxCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// For std::lock_guard. Whoever locks it last may destroy it.
class SpinLock {
 public:
  void lock() {
    if (locked_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      WaitAndLock();
    }
  }
  void unlock() { locked_.store(false, std::memory_order_release); }

 private:
  void WaitAndLock();

  std::atomic<bool> locked_ = false;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_SPIN_LOCK_H_
