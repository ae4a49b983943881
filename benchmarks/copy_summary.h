#ifndef STRAKE_BENCHMARKS_COPY_SUMMARY_H_
#define STRAKE_BENCHMARKS_COPY_SUMMARY_H_

#include <span>
#include <string>

#include "strake/benchmarks/copy_cases.h"
#include "strake/benchmarks/ratio_table.h"

namespace strake {

// Markdown tables of how many times as fast `strake` is as each contender: the
// large cases for each thread count, with their geometric means and their worst
// row, and then the tiny cases.
std::string SummarizeCopies(std::span<const CopyCase> cases,
                            std::span<const Timing> timings);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_COPY_SUMMARY_H_
