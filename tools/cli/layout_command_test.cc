#include "strake/tools/cli/layout_command.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::cli {
namespace {

using ::testing::HasSubstr;

CommandResult Explain(const std::vector<std::string>& arguments) {
  return RunCommand(LayoutCommand(), arguments);
}

TEST(LayoutCommandTest, ExplainsABlockedLayout) {
  const CommandResult result =
      Explain({"nChw16c", "--dims", "1x24x56x56", "--dtype", "f32"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(
      result.out,
      absl::StrCat("layout        f32[1x24x56x56] aBcd16b\n"
                   "elements      75264\n"
                   "strides       100352, 50176, 896, 16\n"
                   "blocks        16 of axis 1 at stride 1\n"
                   "padding       25088 elements, to 1x32x56x56\n"
                   "span          100352 elements, dense\n"
                   "stored shape  (1, 2, 56, 56, 16)\n"
                   "size          401408 bytes (392 KiB)\n"
                   "fingerprint   ",
                   FingerprintToHex(
                       Layout::Parse("f32[1x24x56x56] aBcd16b")->fingerprint()),
                   "\n"));
}

TEST(LayoutCommandTest, SaysHowStridesFillTheirSpan) {
  EXPECT_THAT(Explain({"strides:8,-1", "--dims", "2x3"}).out,
              HasSubstr("11 elements from offset -2, with gaps"));
  EXPECT_THAT(Explain({"strides:1,1", "--dims", "3x3"}).out,
              HasSubstr("5 elements, overlapping itself"));
  EXPECT_THAT(Explain({"strides:", "--dims", "()"}).out,
              HasSubstr("contiguous"));
}

TEST(LayoutCommandTest, ShowsTheCopyPlan) {
  const CommandResult result =
      Explain({"ba", "--dims", "64x48", "--from", "ab"});
  EXPECT_THAT(result.out, HasSubstr("copy plan from f32[64x48] ab\n"));
  EXPECT_THAT(result.out,
              HasSubstr(CopyPlan::Create(*Layout::Parse("f32[64x48]"),
                                         *Layout::Parse("f32[64x48] ba"))
                            ->Describe()));
}

TEST(LayoutCommandTest, BadInputExits1AndPrintsOnlyTheCause) {
  struct Case {
    std::vector<std::string> arguments;
    std::string cause;
  };
  for (const auto& [arguments, cause] : {
           Case{{"nhwc", "--dims", "2x3"}, "rank 4"},
           {{"ab", "--dims", "2xthree"}, "three"},
           {{"ab", "--dims", "2x3", "--dtype", "f33"}, "f33"},
           {{"ab", "--dims", "4294967296x4294967296"}, "overflows"},
           {{"ab", "--dims", "2x3", "--from", "aB"}, "tag 'aB'"},
           {{"strides:0,1", "--dims", "2x3", "--from", "ab"}, "overlap"},
       }) {
    const CommandResult result = Explain(arguments);
    EXPECT_EQ(result.exit_code, 1) << cause;
    EXPECT_EQ(result.out, "");
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

TEST(LayoutCommandTest, MissingDimsAreBadUsage) {
  EXPECT_EQ(Explain({"ab"}).exit_code, 2);
}

}  // namespace
}  // namespace strake::cli
