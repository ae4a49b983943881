#ifndef STRAKE_TOOLS_FUZZ_MEMORY_FILE_H_
#define STRAKE_TOOLS_FUZZ_MEMORY_FILE_H_

#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "absl/log/absl_check.h"

namespace strake::fuzz {

// An input, for a reader that takes a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view input) {
    ABSL_PCHECK(write(file_, input.data(), input.size()) == std::ssize(input));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(file_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(file_); }

 private:
  const int file_ = memfd_create("input", 0);
};

}  // namespace strake::fuzz

#endif  // STRAKE_TOOLS_FUZZ_MEMORY_FILE_H_
