#ifndef STRAKE_PLATFORM_TESTING_SUBPROCESS_H_
#define STRAKE_PLATFORM_TESTING_SUBPROCESS_H_

#include <string>
#include <vector>

namespace strake {

struct ProcessResult {
  int exit_code;  // 128 plus the signal's number, if one ended the process.
  std::string out;
  std::string err;
};

// Runs `arguments[0]`, with no shell, and waits for it. `environment` holds
// NAME=VALUE entries that override this process's.
ProcessResult RunProcess(const std::vector<std::string>& arguments,
                         const std::vector<std::string>& environment = {});

}  // namespace strake

#endif  // STRAKE_PLATFORM_TESTING_SUBPROCESS_H_
