// Shows that a path does not allocate. Linking this replaces the global
// operator new.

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

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_HEAP_COUNTER_H_
