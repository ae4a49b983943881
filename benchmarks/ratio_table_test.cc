#include "strake/benchmarks/ratio_table.h"

#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace strake {
namespace {

using ::testing::ContainsRegex;
using ::testing::EndsWith;

TEST(RatioTableTest, GivesRatiosAndAMeanForEachFamily) {
  const std::vector<Timing> timings = {
      {"find_10/mutex/t2/real_time/threads:2_median", 20e-9},
      {"find_10/strake/t2", 10e-9},
      {"find_99/strake/t2", 1e-6},
      {"find_99/mutex/t2", 8e-6},
      {"hot/strake/t1", 2e-3},
      {"peer_only/mutex/t1", 5e-9}};
  EXPECT_THAT(FormatRatios(timings), EndsWith(R"(
| Case                   | Threads |  strake |           mutex |
| ---------------------- | ------: | ------: | --------------: |
| find_10                |       2 | 10.0 ns | 20.0 ns (2.00x) |
| find_99                |       2 | 1.00 us | 8.00 us (8.00x) |
| hot                    |       1 | 2.00 ms |               - |
| peer_only              |       1 |       - |          5.0 ns |
| find_N, geometric mean |       2 |       - |           4.00x |
)"));
}

TEST(RatioTableTest, AveragesOverAllCasesThatBothRanIfThereAreNoFamilies) {
  const std::vector<Timing> timings = {{"to_f16/strake/t1", 1},
                                       {"to_f16/eigen/t1", 9},
                                       {"to_f32/strake/t1", 1},
                                       {"to_f32/eigen/t1", 1},
                                       {"to_s4/strake/t1", 1}};
  EXPECT_THAT(FormatRatios(timings),
              ContainsRegex(R"(all, geometric mean \| +1 \| +- \| +3\.00x)"));
}

}  // namespace
}  // namespace strake
