// Pins the plan of each row of the tables, and so the choices that the tuning
// thresholds make. If one changes, measure the row before you update the file.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "strake/benchmarks/copy_cases.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_plan.h"

namespace strake {
namespace {

TEST(CopyRoutesTest, EachRowOfTheTablesKeepsItsPlan) {
  if (CopyPlan::SimdTargets().front() == "SSE2") {
    GTEST_SKIP()
        << "SSE2 cannot shuffle bytes, so its pixels take other routes";
  }
  std::string plans;
  for (const CopyCase& what : DefaultCopyCases()) {
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const CopyPlan plan,
        CopyPlan::Create(what.from, what.to, what.Options()));
    const std::vector<std::string> lines =
        absl::StrSplit(plan.Describe(), '\n', absl::SkipEmpty());
    // The first line names the target, and the last is a legend.
    absl::StrAppend(&plans, what.name, "\n  ",
                    absl::StrJoin(lines.begin() + 1, lines.end() - 1, "\n  "),
                    "\n");
  }
  EXPECT_THAT(plans, ::testing::Not(::testing::HasSubstr("scalar")));
  STRAKE_ASSERT_OK_AND_ASSIGN(const std::string pinned,
                              ReadFile("benchmarks/copy_routes.txt", 1 << 20));
  EXPECT_EQ(plans, pinned);
}

}  // namespace
}  // namespace strake
