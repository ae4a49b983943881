// Our programs on the opencl backend.

#include <string>

#include "strake/platform/testing/status.h"
#include "strake/platform/testing/subprocess.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {
namespace {

using ::testing::HasSubstr;

TEST(OpenClProgramsTest, CustomKernelCompilesInTheFirstProcessOnly) {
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

TEST(OpenClProgramsTest, WithoutAPlatformOnlyThisBackendIsMissing) {
  const TempDir no_vendors;
  const ProcessResult result = RunProcess(
      {"tools/strake", "backends"},
      {"OCL_ICD_VENDORS=" + no_vendors.path().string(), "OCL_ICD_FILENAMES="});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("no OpenCL platform is installed"));
  EXPECT_THAT(result.out, HasSubstr("Host processor"));
}

TEST(OpenClProgramsTest, ThePipelineExampleRuns) {
  const ProcessResult result =
      RunProcess({"examples/pipeline", "--backend", "opencl"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("opencl on "));
  EXPECT_THAT(result.out, HasSubstr("all 6220800 elements"));
}

}  // namespace
}  // namespace strake
