#include "strake/platform/internal/system.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <ctime>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace strake {

int AllowedProcessorCount() {
#ifdef __linux__
  // The call fails until the mask is as large as the kernel's own.
  constexpr size_t kMaxSets = 1024;
  for (size_t sets = 1; sets <= kMaxSets; sets *= 2) {
    std::vector<cpu_set_t> mask(sets);
    const size_t bytes = sets * sizeof(cpu_set_t);
    if (sched_getaffinity(0, bytes, mask.data()) == 0) {
      return CPU_COUNT_S(bytes, mask.data());
    }
    if (errno != EINVAL) break;
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

size_t ConcurrencySlot() {
#ifdef __linux__
  return static_cast<size_t>(sched_getcpu());
#else
  return std::hash<std::thread::id>()(std::this_thread::get_id());
#endif
}

void AdviseHugePages([[maybe_unused]] void* memory,
                     [[maybe_unused]] size_t byte_size) {
#ifdef __linux__
  if (std::align(sysconf(_SC_PAGESIZE), 0, memory, byte_size) == nullptr)
    return;
  madvise(memory, byte_size, MADV_HUGEPAGE);
#endif
}

bool DiscardPages(void* memory, size_t byte_size) {
  const size_t page_bytes = sysconf(_SC_PAGESIZE);
  return std::align(page_bytes, page_bytes, memory, byte_size) != nullptr &&
         madvise(memory, byte_size & -page_bytes, MADV_DONTNEED) == 0;
}

void TrimProcessHeap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

timespec ModificationTime(const struct stat& file) {
#ifdef __APPLE__
  return file.st_mtimespec;
#else
  return file.st_mtim;
#endif
}

}  // namespace strake
