// The cases of the launch benchmark, in a file for each backend.

#ifndef STRAKE_BENCHMARKS_LAUNCH_CASES_H_
#define STRAKE_BENCHMARKS_LAUNCH_CASES_H_

namespace strake {

void RegisterEmptyPluginCases();

// Only where STRAKE_HAS_OPENCL is defined.
void RegisterOpenClCases();

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_LAUNCH_CASES_H_
