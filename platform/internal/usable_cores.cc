// /proc/self/cgroup gives the process's place in each hierarchy, and
// /proc/self/mountinfo which part of that hierarchy is mounted where. A quota
// on any group between the mount and that place binds the process.

#include "strake/platform/internal/usable_cores.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/system.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string_view>;

enum class Version : uint8_t { kOne, kTwo };

struct Mount {
  Version version;
  fs::path top_group;  // The group that appears at `folder`.
  fs::path folder;
};

// The kernel's files claim a size that is not theirs, so they are streamed.
std::vector<std::string> ReadLines(const fs::path& path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

std::string FirstLine(const fs::path& path) {
  const std::vector<std::string> lines = ReadLines(path);
  return lines.empty() ? "" : lines.front();
}

bool ListsCpu(std::string_view controllers) {
  return absl::StrContains(absl::StrCat(",", controllers, ","), ",cpu,");
}

fs::path Unescape(std::string_view path) {
  return absl::StrReplaceAll(
      path,
      {{"\\040", " "}, {"\\011", "\t"}, {"\\012", "\n"}, {"\\134", "\\"}});
}

// "ID PARENT DEVICE TOP_GROUP FOLDER OPTIONS... - TYPE SOURCE CONTROLLERS".
std::optional<Mount> ParseCpuMount(std::string_view line) {
  const Words halves = absl::StrSplit(line, absl::MaxSplits(" - ", 1));
  if (halves.size() != 2) return std::nullopt;
  const Words place = absl::StrSplit(halves[0], ' ');
  const Words kind = absl::StrSplit(halves[1], ' ');
  if (place.size() < 5 || kind.size() < 3) return std::nullopt;
  const bool is_one = kind[0] == "cgroup" && ListsCpu(kind[2]);
  if (!is_one && kind[0] != "cgroup2") return std::nullopt;
  return Mount{is_one ? Version::kOne : Version::kTwo, Unescape(place[3]),
               Unescape(place[4])};
}

// Each line is "ID:CONTROLLERS:GROUP", with no controllers in version 2.
std::optional<fs::path> OwnGroup(const fs::path& root, Version version) {
  for (const std::string& line : ReadLines(root / "proc/self/cgroup")) {
    const Words fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 &&
        (version == Version::kOne ? ListsCpu(fields[1]) : fields[1].empty())) {
      return fields[2];
    }
  }
  return std::nullopt;
}

// A group without a quota has "max" or -1 for it.
std::optional<int64_t> QuotaOf(const fs::path& folder, Version version) {
  const std::string text =
      version == Version::kTwo
          ? FirstLine(folder / "cpu.max")
          : absl::StrCat(FirstLine(folder / "cpu.cfs_quota_us"), " ",
                         FirstLine(folder / "cpu.cfs_period_us"));
  const Words words = absl::StrSplit(text, ' ');
  int64_t quota = 0;
  int64_t period = 0;
  if (words.size() != 2 || !absl::SimpleAtoi(words[0], &quota) ||
      !absl::SimpleAtoi(words[1], &period) || quota <= 0 || period <= 0) {
    return std::nullopt;
  }
  return CeilDiv(quota, period);
}

}  // namespace

std::optional<int64_t> CgroupCoreQuota(const fs::path& root) {
  std::optional<int64_t> tightest;
  for (const std::string& line : ReadLines(root / "proc/self/mountinfo")) {
    const std::optional<Mount> mount = ParseCpuMount(line);
    if (!mount) continue;
    const std::optional<fs::path> group = OwnGroup(root, mount->version);
    if (!group) continue;
    const fs::path below = group->lexically_relative(mount->top_group);
    if (below.empty() || *below.begin() == "..") continue;

    fs::path folder = root / mount->folder.relative_path();
    for (const fs::path& step : "." / below) {
      folder /= step;
      const std::optional<int64_t> quota = QuotaOf(folder, mount->version);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    }
  }
  return tightest;
}

int UsableCoreCount() {
  const int64_t allowed = std::max(AllowedProcessorCount(), 1);
  return static_cast<int>(
      std::min(allowed, CgroupCoreQuota("/").value_or(allowed)));
}

}  // namespace strake
