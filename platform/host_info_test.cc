#include "strake/platform/host_info.h"

#include <sched.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <thread>

#include "strake/platform/platform_info.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::IsEmpty;

TEST(HostInfoTest, ThisMachineIsOneMorePlatform) {
  const HostInfo host = DetectHost();
  EXPECT_THAT(PlatformInfo::Check(host.ToText()), IsEmpty());
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo platform,
                              PlatformInfo::Parse(host.ToText()));
  EXPECT_EQ(platform.name(), "host");
  EXPECT_EQ(platform.Resolve({})->core_count, host.core_count);
  EXPECT_GE(host.core_count, 1);
  EXPECT_LE(host.core_count, std::thread::hardware_concurrency());
  EXPECT_GE(host.vector_bytes, 16);
  EXPECT_GE(host.cache_line_bytes, 32);
  EXPECT_GT(host.l1d_cache_bytes, host.cache_line_bytes);
}

TEST(HostInfoTest, EveryFieldReachesTheTypedViewAndNamesStayText) {
  const HostInfo host = {"arm",        " Chip #2\n[x]\xFF", 3, 16, 64, 100, 200,
                         std::nullopt, {"neon", "sve"}};
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo platform,
                              PlatformInfo::Parse(host.ToText()));
  EXPECT_THAT(platform.spec().host,
              FieldsAre("arm", "Chip 2 [x]", 3, 16, 64, 100, 200, std::nullopt,
                        ElementsAre("neon", "sve")));
}

TEST(HostInfoTest, CountsOnlyTheCoresInTheAffinityMask) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(DetectHost().core_count, 1);
  }).join();
}

#ifdef __x86_64__
TEST(HostInfoTest, InstructionSetsAgreeWithTheCompilersRuntime) {
  const HostInfo host = DetectHost();
  const auto has = [&](std::string_view name) {
    return std::count(host.instruction_sets.begin(),
                      host.instruction_sets.end(), name) == 1;
  };
  EXPECT_EQ(has("avx2"), __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(host.vector_bytes == 64, __builtin_cpu_supports("avx512f") != 0);
  EXPECT_FALSE(has("neon"));
}
#endif

}  // namespace
}  // namespace strake
