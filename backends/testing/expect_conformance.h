// The conformance suite as one call in a GoogleTest test.
//
//   TEST(CpuTest, Conforms) {
//     ExpectConformance("backends/cpu/libstrake_cpu.so", {"Add", "Conv"});
//   }

#ifndef STRAKE_BACKENDS_TESTING_EXPECT_CONFORMANCE_H_
#define STRAKE_BACKENDS_TESTING_EXPECT_CONFORMANCE_H_

#include <string>
#include <vector>

#include "strake/backends/backend.h"
#include "strake/backends/conformance.h"

namespace strake {

// Prints each result. A failed check fails the test, and so does any of
// `operators` that the backend does not claim.
void ExpectConformance(const BackendFactory& open,
                       const std::vector<std::string>& operators,
                       const ConformanceOptions& suite_options = {});

// The same for a plugin, which is lent a thread pool.
void ExpectConformance(const std::string& plugin_file,
                       const std::vector<std::string>& operators,
                       const BackendOptions& options = {},
                       ConformanceOptions suite_options = {});

}  // namespace strake

#endif  // STRAKE_BACKENDS_TESTING_EXPECT_CONFORMANCE_H_
