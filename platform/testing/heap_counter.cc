// The sanitizers bring their own operator new, and do the counting.
// Otherwise we replace the forms of it that all the others call.

#include "strake/platform/testing/heap_counter.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "absl/base/config.h"

#if defined(ABSL_HAVE_ADDRESS_SANITIZER) || defined(ABSL_HAVE_THREAD_SANITIZER)
#define STRAKE_SANITIZED_HEAP
#include <sanitizer/allocator_interface.h>
#endif

namespace {

std::atomic<int64_t> allocations = 0;
thread_local strake::HeapFaults* thread_faults = nullptr;

}  // namespace

void strake::SetHeapFaults(HeapFaults* faults) { thread_faults = faults; }

#ifdef STRAKE_SANITIZED_HEAP

bool strake::HeapCanFail() { return false; }

// Not summed in hooks: ThreadSanitizer calls none for an aligned allocation.
strake::HeapCounts strake::CountHeap() {
  return {allocations,
          static_cast<int64_t>(__sanitizer_get_current_allocated_bytes())};
}

void __sanitizer_malloc_hook(const volatile void* /*block*/, size_t /*bytes*/) {
  allocations.fetch_add(1, std::memory_order_relaxed);
}

#else

namespace {

std::atomic<int64_t> live_bytes = 0;

int64_t SizeOf(void* block) {
  return static_cast<int64_t>(malloc_usable_size(block));
}

}  // namespace

bool strake::HeapCanFail() { return true; }

strake::HeapCounts strake::CountHeap() { return {allocations, live_bytes}; }

void* operator new(size_t bytes, std::align_val_t alignment) {
  if (thread_faults != nullptr && thread_faults->successes-- <= 0 &&
      thread_faults->failures-- > 0) {
    thread_faults->met = true;
    throw std::bad_alloc();
  }
  void* block = nullptr;
  if (posix_memalign(&block,
                     std::max(static_cast<size_t>(alignment), sizeof(void*)),
                     std::max<size_t>(bytes, 1)) != 0) {
    throw std::bad_alloc();
  }
  allocations.fetch_add(1, std::memory_order_relaxed);
  live_bytes.fetch_add(SizeOf(block), std::memory_order_relaxed);
  return block;
}

void* operator new(size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  live_bytes.fetch_sub(SizeOf(block), std::memory_order_relaxed);
  std::free(block);
}

void operator delete(void* block, size_t /*bytes*/) noexcept {
  operator delete(block);
}

void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  operator delete(block);
}

void operator delete(void* block, size_t /*bytes*/,
                     std::align_val_t /*alignment*/) noexcept {
  operator delete(block);
}

#endif  // STRAKE_SANITIZED_HEAP
