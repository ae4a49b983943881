#include <filesystem>
#include <fstream>
#include <string>

#include "strake/platform/testing/public_data.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"

namespace strake {
namespace {

TEST(LlmTest, GivesTheTokensOfAnF64ForwardPass) {
  const std::filesystem::path folder = PublicDataDir() / "models/stories260k";
  std::ifstream table(folder / "greedy_tokens.tsv");
  int models = 0;
  for (std::string name, ids;
       std::getline(table, name, '\t') && std::getline(table, ids); ++models) {
    const ProcessResult result =
        RunProcess({"examples/llm", folder / name, "--tokens", "64", "--ids"});
    EXPECT_EQ(result.out, ids + "\n") << name << ": " << result.err;
    EXPECT_THAT(
        RunProcess({"examples/llm", folder / name, "--tokens", "20"}).out,
        testing::StartsWith("Once upon a time, there was a little girl"));
  }
  EXPECT_EQ(models, 3);
}

}  // namespace
}  // namespace strake
