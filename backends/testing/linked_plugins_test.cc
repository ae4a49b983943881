#include "gtest/gtest.h"
#include "strake/backends/cpu/cpu.h"
#include "strake/backends/loader.h"
#include "strake/backends/sim/sim.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

TEST(LinkedPluginsTest, OneProgramHoldsSeveral) {
  BackendLoader loader;
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto cpu,
                              loader.LoadLinked(CpuPluginEntry));
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto sim,
                              loader.LoadLinked(SimPluginEntry));
  EXPECT_EQ(cpu->name(), "cpu");
  EXPECT_EQ(sim->name(), "sim");
}

}  // namespace
}  // namespace strake
