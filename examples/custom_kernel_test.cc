#include <string>

#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {
namespace {

using ::testing::HasSubstr;

TEST(CustomKernelTest, CompilesInTheFirstProcessOnly) {
  const TempDir cache;
  for (const char* counters :
       {"compiles: 1, disk hits: 0", "compiles: 0, disk hits: 1"}) {
    const TempDir driver_files;
    const ProcessResult result =
        RunProcess({"examples/custom_kernel", "--cache", cache.path()},
                   {"POCL_KERNEL_CACHE=0",
                    "POCL_CACHE_DIR=" + driver_files.path().string()});
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr(counters));
    EXPECT_THAT(result.out, HasSubstr("row means: 49.5 149.5 249.5 349.5\n"));
  }
}

}  // namespace
}  // namespace strake
