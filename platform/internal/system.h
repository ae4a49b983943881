// What only Linux offers, each with its nearest meaning on other POSIX systems.

#ifndef STRAKE_PLATFORM_INTERNAL_SYSTEM_H_
#define STRAKE_PLATFORM_INTERNAL_SYSTEM_H_

#include <sys/stat.h>

#include <cstddef>
#include <ctime>

namespace strake {

// The processors on which the calling thread may run; 0 if that is unknown.
int AllowedProcessorCount();

// A number that tends to differ between threads that run at the same moment:
// on Linux, the processor's.
size_t ConcurrencySlot();

// Asks for huge pages behind the whole pages of this memory. Only a hint.
void AdviseHugePages(void* memory, size_t byte_size);

// Gives the whole pages of this memory back to the system, and loses their
// content. Returns whether there were any.
bool DiscardPages(void* memory, size_t byte_size);

// Asks malloc to give back the free pages that it holds.
void TrimProcessHeap();

timespec ModificationTime(const struct stat& file);

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_SYSTEM_H_
