#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {
namespace {

using ::testing::StartsWith;

std::string OutputOf(std::vector<std::string> command) {
  command[0].insert(0, "examples/basics/");
  const ProcessResult result = RunProcess(command);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return result.out;
}

TEST(BasicsTest, ALoadedBackendRunsAnOperator) {
  EXPECT_EQ(OutputOf({"backends", "backends/sim/libstrake_sim.so"}), "0 2 0 ");
}

TEST(BasicsTest, ALoopEmitsEachTrip) {
  EXPECT_EQ(OutputOf({"loop"}), "1 2 4 ");
}

TEST(BasicsTest, KernelsLoadOnceAndCompileInTheFirstRunOnly) {
  const TempDir folder;
  EXPECT_EQ(OutputOf({"kernels", folder.path()}),
            "compile conv\nload conv\ncompile relu\nload relu\n"
            "launch conv\nunload\nunload\n");
  EXPECT_EQ(OutputOf({"kernels", folder.path()}),
            "load conv\nload relu\nlaunch conv\nunload\nunload\n");
}

TEST(BasicsTest, ALayoutFindsAnElement) {
  EXPECT_EQ(OutputOf({"layouts"}), "f32[1x24x56x56] aBcd16b\n32\n50193\n");
}

TEST(BasicsTest, AnIdLeadsBackToItsLayout) {
  EXPECT_EQ(OutputOf({"layout_manager"}), "f32[1x3x8x8] acdb\n");
}

TEST(BasicsTest, MemoryIsWrittenBackAndARaceIsRefused) {
  EXPECT_THAT(OutputOf({"memory"}), StartsWith("256\nFAILED_PRECONDITION: "));
}

TEST(BasicsTest, APlatformGivesItsSizes) {
  EXPECT_EQ(OutputOf({"platform"}), "1536 blocks of s8 fit L1\n");
}

}  // namespace
}  // namespace strake
