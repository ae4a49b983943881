#include <algorithm>
#include <string>
#include <vector>

#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kPipeline[] = "examples/pipeline";

TEST(PipelineTest, RunsTheGeneratedFrameInABlockedLayout) {
  const ProcessResult result = RunProcess({kPipeline});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(
      result.out,
      AllOf(HasSubstr("f32[1x3x1080x1920] aBcd"), HasSubstr("compiles: 1"),
            HasSubstr("registry hits: 1"), HasSubstr("all 6220800 elements")));
}

TEST(PipelineTest, TakesTheChannelBlockFromTheDescription) {
  const TempDir dir;
  const std::string chip = dir.Write(
      "chip.ini", "[version]\nSoC_version=Demo\n[DtypeMKN]\nDefault=16,4,16\n");
  for (const char* backend : {"cpu", "sim"}) {
    const ProcessResult result =
        RunProcess({kPipeline, "--backend", backend, "--platform", chip});
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr("aBcd4b")) << backend;
  }
}

TEST(PipelineTest, ReadsAndWritesFilesRelativeToTheUsersFolder) {
  const TempDir dir;
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Tensor input,
      Tensor::Allocate(HostMemory(), *Layout::RowMajor(DType::kF32, {2, 2})));
  const std::vector<float> values = {-1, 2.5, 0, -4};
  std::copy(values.begin(), values.end(), input.Write<float>()->span().begin());
  STRAKE_ASSERT_OK(WriteNpy(dir.path() / "in.npy", input));

  const ProcessResult result =
      RunProcess({kPipeline, "--input", "in.npy", "--output", "out.npy"},
                 {"BUILD_WORKING_DIRECTORY=" + dir.path().native()});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor output,
                              ReadNpy(dir.path() / "out.npy"));
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto elements, output.Read<float>());
  EXPECT_THAT(std::vector(elements.span().begin(), elements.span().end()),
              ElementsAre(0, 2.5, 0, 0));
}

TEST(PipelineTest, AMissingOrBrokenFileIsNamedWithTheCause) {
  const TempDir dir;
  const std::string missing = dir.path() / "missing";
  const std::string broken = dir.Write("broken", "This is some other file.\n");
  const struct {
    std::string flag;
    std::string file;
    std::string cause;
  } cases[] = {
      {"--platform", missing, "No such file"},
      {"--platform", broken, "="},
      {"--input", missing, "No such file"},
      {"--input", broken, "NUMPY"},
      {"--backend", missing, "No such file"},
      {"--backend", broken, "shared library"},
  };
  for (const auto& [flag, file, cause] : cases) {
    const ProcessResult result = RunProcess({kPipeline, flag, file});
    EXPECT_EQ(result.exit_code, 1) << flag;
    EXPECT_THAT(result.err, AllOf(HasSubstr(file), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace strake
