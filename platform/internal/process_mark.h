#ifndef STRAKE_PLATFORM_INTERNAL_PROCESS_MARK_H_
#define STRAKE_PLATFORM_INTERNAL_PROCESS_MARK_H_

#include <cstdint>

namespace strake {

// Remembers the process that made it. Asking is a load, where getpid() would be
// a system call.
class ProcessMark {
 public:
  ProcessMark();

  // Whether this is a copy that fork() made.
  bool InForkedChild() const;

 private:
  uint64_t fork_depth_;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_PROCESS_MARK_H_
