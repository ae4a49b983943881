// Uses the archive as someone does who has only unpacked it.

#include <filesystem>
#include <string>
#include <vector>

#include "strake/platform/testing/public_data.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::testing::AllOf;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

class DistTest : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(root_);
    const ProcessResult tar =
        RunProcess({"tar", "-xf", "tools/strake-0.1.0.tar.gz", "-C", root_,
                    "--strip-components=1"});
    ASSERT_EQ(tar.exit_code, 0) << tar.err;
  }

  // Runs the unpacked program with an empty environment.
  std::string Strake(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"env", "-i", root_ / "bin/strake"});
    const ProcessResult result = RunProcess(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    return result.out;
  }

  const TempDir dir_;
  const std::filesystem::path root_ = dir_.path() / "any folder";
};

TEST_F(DistTest, FindsItsPlugins) {
  EXPECT_EQ(Strake({"--version"}), "strake 0.1.0\n");
  EXPECT_THAT(Strake({"backends"}), AllOf(HasSubstr("cpu"), HasSubstr("sim")));
}

TEST_F(DistTest, NeedsNoLibraryFromTheBuild) {
  for (const char* file : {"bin/strake", "lib/strake/libstrake_cpu.so",
                           "lib/strake/libstrake_sim.so"}) {
    const ProcessResult ldd = RunProcess({"env", "-i", "ldd", root_ / file});
    EXPECT_THAT(ldd.out, AllOf(HasSubstr("libc.so"), Not(HasSubstr("found"))));
    for (size_t arrow = 0;
         (arrow = ldd.out.find("=> ", arrow)) != std::string::npos;) {
      arrow += 3;
      const std::string path = ldd.out.substr(arrow);
      EXPECT_TRUE(path.starts_with("/lib") || path.starts_with("/usr/lib") ||
                  path.starts_with(root_.native()))
          << ldd.out;
    }
  }
}

TEST_F(DistTest, TheStarterBuildsWithCcAndConforms) {
  const std::string plugin = dir_.path() / "libstrake_starter.so";
  const ProcessResult cc =
      RunProcess({"cc", "-std=c99", "-shared", "-fPIC", "-I", root_ / "include",
                  root_ / "share/strake/starter.c", "-o", plugin});
  ASSERT_EQ(cc.exit_code, 0) << cc.err;
  EXPECT_THAT(Strake({"conformance", plugin}), HasSubstr(" 0 failed"));
}

TEST_F(DistTest, HasTheLicences) {
  EXPECT_THAT(dir_.Read("any folder/LICENSE"), HasSubstr("Apache License"));
  EXPECT_THAT(dir_.Read("any folder/licences/re2.txt"), HasSubstr("RE2"));
}

using DistPublicDataTest = DistTest;

TEST_F(DistPublicDataTest, RunsMnist) {
  const std::filesystem::path mnist = PublicDataDir() / "models/mnist";
  Strake({"run", mnist / "model.onnx", mnist / "input_0.npy", "--output-dir",
          dir_.path()});
  const auto scores = [](const std::filesystem::path& folder) {
    const auto elements =
        ReadNpy(folder / "output_0.npy").value().Read<float>();
    return std::vector(elements.value().span().begin(), elements->span().end());
  };
  // The largest score is over 6000.
  EXPECT_THAT(scores(dir_.path()), Pointwise(FloatNear(0.6), scores(mnist)));
}

}  // namespace
}  // namespace strake
