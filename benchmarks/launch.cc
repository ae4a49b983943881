// What a launch through the C++ interface costs, beside a direct call of what
// lies under it.
//
//   bazel run //benchmarks:launch

#include <thread>

#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/launch_cases.h"

int main(int argc, char** argv) {
  // glibc's locks skip their atomic instructions until a process starts its
  // first thread, and a runtime has started one.
  std::thread([] {}).join();

  strake::RegisterEmptyPluginCases();
#ifdef STRAKE_HAS_OPENCL
  strake::RegisterOpenClCases();
#endif
  return strake::RunComparison(argc, argv);
}
