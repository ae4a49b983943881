#include "strake/platform/internal/usable_cores.h"

#include <optional>

#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {
namespace {

TEST(CgroupCoreQuotaTest, NoFilesMeanNoQuota) {
  EXPECT_EQ(CgroupCoreQuota(TempDir().path()), std::nullopt);
}

TEST(CgroupCoreQuotaTest, TheTightestAncestorBindsAndRoundsUp) {
  const TempDir root;
  root.Write("proc/self/mountinfo",
             "1 0 8:1 / / rw - ext4 /dev/a rw\nnonsense\n"
             "2 1 0:9 / /c\\040g rw shared:4 - cgroup2 cgroup2 rw\n");
  root.Write("proc/self/cgroup", "0::/pod/job:1\n");
  root.Write("c g/pod/job:1/cpu.max", "max 100000\n");
  root.Write("c g/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(CgroupCoreQuota(root.path()), std::nullopt);
  root.Write("c g/pod/job:1/cpu.max", "800000 100000\n");
  EXPECT_EQ(CgroupCoreQuota(root.path()), 8);
  root.Write("c g/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(CgroupCoreQuota(root.path()), 3);
  root.Write("c g/cpu.max", "1000 100000\n");
  EXPECT_EQ(CgroupCoreQuota(root.path()), 1);
}

TEST(CgroupCoreQuotaTest, ReadsVersionOneWhereAContainerMountsItsOwnGroup) {
  const TempDir root;
  root.Write("proc/self/mountinfo",
             "1 0 0:8 /box/7 /set rw - cgroup cgroup rw,cpuset\n"
             "2 0 0:9 /box/7 /cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
  root.Write("proc/self/cgroup", "3:cpuset:/x\n2:cpu,cpuacct:/box/7\n0::/\n");
  root.Write("cpu/cpu.cfs_period_us", "50000\n");
  root.Write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupCoreQuota(root.path()), std::nullopt);
  root.Write("cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(CgroupCoreQuota(root.path()), 4);

  root.Write("proc/self/cgroup", "2:cpu,cpuacct:/box/8\n");
  EXPECT_EQ(CgroupCoreQuota(root.path()), std::nullopt);
}

}  // namespace
}  // namespace strake
