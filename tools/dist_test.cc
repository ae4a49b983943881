#include <cstddef>
#include <string>

#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/tools/testing/unpacked_dist.h"

namespace strake {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using DistTest = UnpackedDist;

TEST_F(DistTest, FindsItsPlugins) {
  EXPECT_EQ(Strake({"--version"}), "strake 0.2.0\n");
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

}  // namespace
}  // namespace strake
