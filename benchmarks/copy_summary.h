#ifndef STRAKE_BENCHMARKS_COPY_SUMMARY_H_
#define STRAKE_BENCHMARKS_COPY_SUMMARY_H_

#include <span>
#include <string>

#include "strake/benchmarks/copy_cases.h"
#include "strake/benchmarks/ratio_table.h"

namespace strake {

// Markdown tables of how many times as fast `strake` is as each contender: the
// large cases for each group and thread count, with their geometric means and
// their worst row, and then the tiny cases.
std::string SummarizeCopies(std::span<const CopyCase> cases,
                            std::span<const Timing> timings);

// For each thread count: the groups by their mean share of memcpy's speed,
// slowest first, then the slowest cases, and how many fall off a cliff.
std::string SummarizeSweep(std::span<const CopyCase> cases,
                           std::span<const Timing> timings);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_COPY_SUMMARY_H_
