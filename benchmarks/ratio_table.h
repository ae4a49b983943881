#ifndef STRAKE_BENCHMARKS_RATIO_TABLE_H_
#define STRAKE_BENCHMARKS_RATIO_TABLE_H_

#include <span>
#include <string>
#include <vector>

namespace strake {

struct Timing {
  std::string name;  // CASE/CONTENDER/tTHREADS, and perhaps /MORE.
  double seconds;
};

// A Markdown table with a row for each case and thread count, in the order
// given, and a column for each contender. A peer's cell has its time and how
// many times as fast `strake` is. Geometric means follow: one for each family
// of cases (find_100 and find_10000 are find_N), or over all cases if they have
// no families. A mean covers the cases that both contenders ran.
std::string FormatRatios(std::span<const Timing> timings);

// "12.5 ns", "3.20 us" or "1.05 ms".
std::string FormatTime(double seconds);

// The first line is the heading. All columns but the first align right.
std::string FormatMarkdown(std::vector<std::vector<std::string>> lines);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_RATIO_TABLE_H_
