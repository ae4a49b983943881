#include "gtest/gtest.h"
#include "strake/platform/testing/subprocess.h"

namespace strake {
namespace {

TEST(SinCosTest, PrintsBothOutputs) {
  const ProcessResult result = RunProcess({"examples/vendor_operator/sin_cos"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(result.out, "0.479426\n0.877583\n");
}

}  // namespace
}  // namespace strake
