// The conformance suite as one call, for any test framework or for none.
//
//   absl::Status status =
//       sdk::CheckConformance(std::cout, "libstrake_mine.so", {"Add", "Conv"});

#ifndef STRAKE_BACKENDS_SDK_CHECK_CONFORMANCE_H_
#define STRAKE_BACKENDS_SDK_CHECK_CONFORMANCE_H_

#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/backend.h"
#include "strake/backends/conformance.h"

namespace strake::sdk {

// Writes each result to `log` as it comes. Returns Internal, listing them, if a
// check fails or the backend claims no case of one of `operators`.
absl::Status CheckConformance(std::ostream& log, const BackendFactory& open,
                              const std::vector<std::string>& operators,
                              const ConformanceOptions& suite_options = {});

// The same for a plugin, which is lent a thread pool.
absl::Status CheckConformance(std::ostream& log, const std::string& plugin_file,
                              const std::vector<std::string>& operators,
                              const BackendOptions& options = {},
                              ConformanceOptions suite_options = {});

}  // namespace strake::sdk

#endif  // STRAKE_BACKENDS_SDK_CHECK_CONFORMANCE_H_
