#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

TEST(ObserveTest, PrintsEachEventInTurn) {
  const ProcessResult result = RunProcess({"examples/observe"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, MatchesRegex("strake\tallocate\tsim\t\t6144\t.*\n"
                                       "strake\tcopy\tsim\t\t6144\t.*acdb.*\n"
                                       "strake\twrite-back\tsim\t\t6144\t.*\n"
                                       "strake\tfree\tsim\t\t6144\t.*\n"));
}

TEST(ObserveTest, WritesATrace) {
  const TempDir folder;
  const ProcessResult result =
      RunProcess({"examples/observe", folder.path() / "trace.json"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(folder.Read("trace.json"), HasSubstr(R"("cat":"write-back")"));
}

}  // namespace
}  // namespace strake
