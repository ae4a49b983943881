// Runs Google Benchmark cases as a comparison between Strake and its peers.
// Times on a shared machine drift, so repetitions are interleaved at random and
// the result is a table of ratios between medians of one run.
//
//   int main(int argc, char** argv) {
//     RegisterContender("find_100", "strake", 1, FindInScope);
//     RegisterContender("find_100", "mutex", 1, FindUnderMutex);
//     return RunComparison(argc, argv);
//   }

#ifndef STRAKE_BENCHMARKS_COMPARISON_H_
#define STRAKE_BENCHMARKS_COMPARISON_H_

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "benchmark/benchmark.h"
#include "strake/benchmarks/ratio_table.h"

namespace strake {

// Registers `run` as CASE/CONTENDER/tTHREADS, timed in real time. `threads`
// only names it: if `run` brings no threads of its own, call Threads() on the
// result. `run` reports a wrong result with State::SkipWithError, and a case
// that the contender cannot do with State::SkipWithMessage.
benchmark::internal::Benchmark* RegisterContender(
    std::string_view case_name, std::string_view contender, int threads,
    std::function<void(benchmark::State&)> run);

// Runs what has been registered and prints the table: after the medians, or to
// standard error under --benchmark_format=json. Takes Google Benchmark's flags
// and no others; the defaults are 5 repetitions of at least 0.05 s. Returns the
// exit code: 1 if a contender failed, 2 for a bad flag or if nothing matched.
int RunComparison(int argc, char** argv);

// The same, with a table of the caller's own.
using TimingFormatter = std::function<std::string(std::span<const Timing>)>;
int RunComparison(int argc, char** argv, TimingFormatter format);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_COMPARISON_H_
