// A test fixture that has only unpacked the archive, as a user has.

#ifndef STRAKE_TOOLS_TESTING_UNPACKED_DIST_H_
#define STRAKE_TOOLS_TESTING_UNPACKED_DIST_H_

#include <filesystem>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {

class UnpackedDist : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(root_);
    const ProcessResult tar =
        RunProcess({"tar", "-xf", "tools/strake-0.2.0.tar.gz", "-C", root_,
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

}  // namespace strake

#endif  // STRAKE_TOOLS_TESTING_UNPACKED_DIST_H_
