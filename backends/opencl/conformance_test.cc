#include <iostream>

#include "strake/backends/sdk/check_conformance.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

class OpenClConformanceTest : public testing::TestWithParam<const char*> {};

TEST_P(OpenClConformanceTest, Conforms) {
  STRAKE_EXPECT_OK(sdk::CheckConformance(
      std::cout, "backends/opencl/libstrake_opencl.so",
      {"Add", "Conv", "MatMul", "MaxPool", "Mul", "Relu", "Reorder", "Sub"},
      {.settings = {{"memory", GetParam()}}}, {.device = 0}));
}

INSTANTIATE_TEST_SUITE_P(Memory, OpenClConformanceTest,
                         testing::Values("auto", "transfer"));

}  // namespace
}  // namespace strake
