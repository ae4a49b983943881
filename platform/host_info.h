// What this machine has, as numbers or as one more platform description.
//
//   HostInfo host = DetectHost();
//   absl::StatusOr<PlatformInfo> platform = PlatformInfo::Parse(host.ToText());

#ifndef STRAKE_PLATFORM_HOST_INFO_H_
#define STRAKE_PLATFORM_HOST_INFO_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace strake {

// What the system does not reveal is left empty.
struct HostInfo {
  std::string architecture;  // As `uname -m` prints it.
  std::string cpu_name;

  // How many threads can really run at once: the logical processors in the
  // calling thread's affinity mask, or fewer under a cgroup's CPU quota, which
  // is rounded up. At least 1.
  int core_count = 1;

  // The widest fixed-width SIMD register.
  std::optional<int64_t> vector_bytes;

  // Each size is that of one cache, however many cores share it. Where cores
  // differ, the caches are those of the first that cpuinfo lists.
  std::optional<int64_t> cache_line_bytes;
  std::optional<int64_t> l1d_cache_bytes;
  std::optional<int64_t> l2_cache_bytes;
  std::optional<int64_t> l3_cache_bytes;

  // In lower case: "avx2", "avx512f", "neon", ...
  std::vector<std::string> instruction_sets;

  // A description of the SoC "host", with these fields in its `Host` section.
  std::string ToText() const;
};

// Thread-safe. Reads the affinity and the quota anew on each call, so keep the
// result rather than call it in a loop.
HostInfo DetectHost();

}  // namespace strake

#endif  // STRAKE_PLATFORM_HOST_INFO_H_
