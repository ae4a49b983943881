// Shows that a path does not allocate, or makes it fail to. Linking this
// replaces the global operator new.

#ifndef STRAKE_PLATFORM_TESTING_HEAP_COUNTER_H_
#define STRAKE_PLATFORM_TESTING_HEAP_COUNTER_H_

#include <cstdint>

namespace strake {

// Totals over all threads since the process began.
struct HeapCounts {
  int64_t allocations;
  int64_t live_bytes;
};

HeapCounts CountHeap();

// After `successes` allocations, the next `failures` throw std::bad_alloc.
struct HeapFaults {
  int64_t successes;
  int64_t failures;
  bool met = false;
};

// For the calling thread, until it passes null. No effect unless HeapCanFail().
void SetHeapFaults(HeapFaults* faults);
bool HeapCanFail();

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_HEAP_COUNTER_H_
