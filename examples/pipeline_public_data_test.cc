#include <filesystem>
#include <string>

#include "strake/platform/testing/public_data.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"

namespace strake {
namespace {

using ::testing::HasSubstr;

constexpr char kPipeline[] = "examples/pipeline";

TEST(PipelineTest, RunsOnEveryRealPlatform) {
  const std::string digit = PublicDataDir() / "models/mnist/input_0.npy";
  int platforms = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(PublicDataDir() / "platform")) {
    if (entry.path().extension() != ".ini") continue;
    ++platforms;
    const ProcessResult frame =
        RunProcess({kPipeline, "--platform", entry.path()});
    EXPECT_EQ(frame.exit_code, 0) << frame.err;
    const ProcessResult simulated =
        RunProcess({kPipeline, "--platform", entry.path(), "--backend", "sim",
                    "--input", digit});
    EXPECT_EQ(simulated.exit_code, 0) << simulated.err;
  }
  EXPECT_EQ(platforms, 24);
  EXPECT_THAT(RunProcess({kPipeline, "--input", digit}).out,
              HasSubstr("all 784 elements"));
}

}  // namespace
}  // namespace strake
