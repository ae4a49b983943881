#ifndef STRAKE_PLATFORM_TESTING_RESIDENT_MEMORY_H_
#define STRAKE_PLATFORM_TESTING_RESIDENT_MEMORY_H_

#include <unistd.h>

#include <cstdint>
#include <fstream>

namespace strake {

// What this process has in physical memory, by Linux's count.
inline int64_t ResidentBytes() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_RESIDENT_MEMORY_H_
