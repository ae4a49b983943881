#include "strake/platform/internal/spin_lock.h"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace strake {

void SpinLock::WaitAndLock() {
  constexpr int kSpins = 128;
  constexpr int kYields = 8;
  constexpr std::chrono::microseconds kNap(50);
  for (int64_t tries = 0; locked_.load(std::memory_order_relaxed) ||
                          locked_.exchange(true, std::memory_order_acquire);
       ++tries) {
    if (tries < kSpins) {
      RelaxCpu();
    } else if (tries < kSpins + kYields) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kNap);
    }
  }
}

}  // namespace strake
