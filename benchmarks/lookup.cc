// The kernel registry and provider and the layout manager, beside what runtimes
// write by hand (`mutex`) and a fast map with no synchronisation at all
// (`unlocked`). A time is that of one operation on one thread.
//
//   bazel run //benchmarks:lookup -- --benchmark_filter=find_

#include <thread>

#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/lookup_cases.h"

int main(int argc, char** argv) {
  // glibc's locks skip their atomic instructions until a process starts its
  // first thread, which would make a result depend on the cases before it.
  std::thread([] {}).join();

  strake::RegisterKernelCases();
  strake::RegisterProviderCases();
  strake::RegisterLayoutCases();
  return strake::RunComparison(argc, argv);
}
