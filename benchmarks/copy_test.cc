// The copy benchmark's input and output.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "strake/benchmarks/copy_cases.h"
#include "strake/benchmarks/copy_summary.h"
#include "strake/benchmarks/copy_sweep.h"
#include "strake/benchmarks/ratio_table.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_plan.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr std::string_view kHeader =
    "name\tdims\tsrc_dtype\tsrc_layout\tdst_dtype\tdst_layout\tscale\tscale_"
    "axis\n";

TEST(CopyCasesTest, TheDefaultIsBothTablesWithTwoTinyCases) {
  const std::vector<CopyCase> cases = DefaultCopyCases();
  EXPECT_EQ(std::ranges::count(cases, "copy_cases.tsv", &CopyCase::group), 28);
  EXPECT_EQ(std::ranges::count(cases, "copy_cases_hard.tsv", &CopyCase::group),
            23);
  EXPECT_THAT(cases,
              ::testing::Contains(::testing::Property(&CopyCase::IsTiny, true))
                  .Times(2));
}

TEST(CopyCasesTest, ReadsATableHoweverItWasSaved) {
  const std::string clean =
      absl::StrCat(kHeader, "crop\t2x3\tu8\tstrides:8,1\ts8\tba\t0.5\n");
  for (const std::string& table : std::vector<std::string>{
           clean, "\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
           absl::StrReplaceAll(clean, {{"\n", "\r"}, {"\t", " ; "}}),
           "My cases\n\n" + clean + "\t\t\n# The end\n" + std::string(kHeader),
           ("Scale,Name,Note,Dims,Src Dtype,Src Layout,Dst Dtype,Dst Layout\n"
            "0.5,crop,\"a \"\"b\"\",\nc\",2x3,u8,\"strides:8,1\",s8,ba")}) {
    SCOPED_TRACE(table);
    STRAKE_ASSERT_OK_AND_ASSIGN(const std::vector<CopyCase> cases,
                                ParseCopyCases(table));
    ASSERT_EQ(cases.size(), 1);
    EXPECT_EQ(cases[0].name, "crop");
    EXPECT_EQ(cases[0].from.ToString(), "u8[2x3] strides:8,1");
    EXPECT_EQ(cases[0].to.ToString(), "s8[2x3] ba");
    EXPECT_EQ(cases[0].scale, 0.5f);
  }
}

TEST(CopyCasesTest, ErrorsNameTheLineAndTheCause) {
  const auto expect_error = [](std::string_view rows, const char* message) {
    EXPECT_THAT(
        ParseCopyCases(absl::StrCat(kHeader, rows)),
        StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(message)));
  };
  expect_error("", "no rows");
  expect_error("\na\t2\tu8\ta\tu8", "line 3: dst_layout is empty");
  expect_error("a\t2\tu8\ta\tu8\ta\t0,5", "line 2: scale is \"0,5\"");
  expect_error("a\t2\tu8\ta\tu8\ta\t2\t1",
               "scale_axis is \"1\", expected 0 to 0");
  expect_error("a\t2\tu8\ta\tu8\ta\t-\t0", "without a scale");
  expect_error("a\t2\tu8\ta\tu8\tstrides:0", "overlaps itself");
  expect_error("a\t2\tu8\ta\tu8\ta\na\t3\tu8\ta\tu8\ta", "used twice");
  EXPECT_THAT(
      ParseCopyCases("name dims"),
      StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("header")));
}

TEST(CopyCasesTest, AScaleAxisGivesEachIndexItsOwnScale) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const std::vector<CopyCase> cases,
      ParseCopyCases(absl::StrCat(kHeader, "a\t2x3\ts8\tab\tf32\tab\t7\t1")));
  const SourceScaling step = cases[0].Options().source_scaling.value();
  EXPECT_EQ(step.axis, 1);
  EXPECT_THAT(step.scales,
              ::testing::Pointwise(::testing::FloatEq(), {7, 8, 9}));
}

TEST(CopySweepTest, TheSeedDecidesTheCasesAndEachCanBePlanned) {
  const auto layouts = [](int seed) {
    std::string text;
    for (const CopyCase& what : RandomCopyCases(500, seed)) {
      STRAKE_EXPECT_OK(CopyPlan::Create(what.from, what.to, what.Options()));
      EXPECT_FALSE(what.IsTiny()) << what.from;
      absl::StrAppend(&text, what.from, what.to);
    }
    return text;
  };
  EXPECT_EQ(layouts(1), layouts(1));
  EXPECT_NE(layouts(1), layouts(2));
}

TEST(CopySummaryTest, ASweepListsTheSlowestClassFirstAndCountsCliffs) {
  const std::vector<CopyCase> cases = {{.name = "a", .group = "fast"},
                                       {.name = "b", .group = "slow"},
                                       {.name = "c", .group = "slow"}};
  const std::vector<Timing> timings = {{"a/strake/t1", 1},  {"a/memcpy/t1", 1},
                                       {"b/strake/t1", 10}, {"b/memcpy/t1", 1},
                                       {"c/strake/t1", 10}, {"c/memcpy/t1", 4}};
  EXPECT_THAT(SummarizeSweep(cases, timings),
              ContainsRegex("slow[ |]+2[ |]+0.20[ |]+0.10[ |]+1[ |\n]+fast"));
}

TEST(CopySummaryTest, MeansTakeTheBestPeerOfEachLargeCase) {
  const std::vector<CopyCase> cases =
      *ParseCopyCases(absl::StrCat(kHeader,
                                   "a\t9000\tu8\ta\tu8\ta\n"
                                   "b\t9000\tu8\ta\tu8\ta\n"
                                   "tiny\t4\tu8\ta\tu8\ta\n"));
  const std::vector<Timing> timings = {
      {"a/strake/t1", 1},    {"a/onednn/t1", 2},     {"a/eigen/t1", 3},
      {"b/strake/t1", 1},    {"b/onednn/t1", 18},    {"b/opencv/t1", 8},
      {"tiny/strake/t1", 1}, {"tiny/onednn/t1", 100}};
  const std::string text = SummarizeCopies(cases, timings);
  EXPECT_THAT(text, ContainsRegex("Geometric mean[ |-]+4.00[ |]+6.00"));
  EXPECT_THAT(text, ContainsRegex("Worst row[ |-]+2.00"));
  EXPECT_THAT(text, ContainsRegex("tiny .* 100.00 "));
}

}  // namespace
}  // namespace strake
