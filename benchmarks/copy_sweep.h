// Random copies of the kinds that runtimes make, to find the slow ones that no
// table lists.

#ifndef STRAKE_BENCHMARKS_COPY_SWEEP_H_
#define STRAKE_BENCHMARKS_COPY_SWEEP_H_

#include <cstdint>
#include <vector>

#include "strake/benchmarks/copy_cases.h"

namespace strake {

// The classes take turns, and each case has its class as its group. A case has
// up to about two million elements. The seed decides them on every platform.
std::vector<CopyCase> RandomCopyCases(int count, uint64_t seed);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_COPY_SWEEP_H_
