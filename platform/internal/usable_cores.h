// How many threads of this process can run at once.

#ifndef STRAKE_PLATFORM_INTERNAL_USABLE_CORES_H_
#define STRAKE_PLATFORM_INTERNAL_USABLE_CORES_H_

#include <cstdint>
#include <filesystem>
#include <optional>

namespace strake {

// The processors in the calling thread's affinity mask, or fewer under a cgroup
// quota. At least 1.
int UsableCoreCount();

// The tightest CPU quota, in cores and rounded up, on this process's cgroup and
// those above it, in version 1 or 2. Nothing if there is none to be read.
// `root` is where /proc and the cgroup mounts are found.
std::optional<int64_t> CgroupCoreQuota(const std::filesystem::path& root);

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_USABLE_CORES_H_
