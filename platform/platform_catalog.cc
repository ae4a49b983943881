#include "strake/platform/platform_catalog.h"

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/compile_options.h"
#include "strake/platform/internal/description/folder.h"
#include "strake/platform/internal/description/near_names.h"
#include "strake/platform/internal/description/values.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using absl::AsciiStrToLower;
using platform_internal::Excerpt;
using platform_internal::ListDescriptionFiles;

constexpr int kMaxEdits = 2;
constexpr size_t kMaxSuggestions = 8;

std::string JoinNames(const std::vector<std::string_view>& names) {
  return absl::StrJoin(
      names, ", ",
      [](std::string* out, std::string_view name) { *out += Excerpt(name); });
}

std::string JoinFirstNames(std::vector<std::string_view> names) {
  if (names.size() > kMaxSuggestions) {
    names.resize(kMaxSuggestions);
    names.emplace_back("...");
  }
  return JoinNames(names);
}

// People shorten names, as in "910B1", about as often as they mistype them.
std::vector<std::string_view> Suggestions(
    std::string_view name, const std::vector<std::string_view>& names) {
  if (name.empty()) return {};
  std::vector<std::string_view> near =
      platform_internal::NearNames(name, names, kMaxEdits);
  if (!near.empty()) return near;
  for (const std::string_view longer : names) {
    if (absl::StrContainsIgnoreCase(longer, name)) near.push_back(longer);
  }
  return near;
}

}  // namespace

absl::StatusOr<PlatformCatalog> PlatformCatalog::Load(const fs::path& folder,
                                                      const Aliases& aliases) {
  STRAKE_ASSIGN_OR_RETURN(const std::vector<fs::path> files,
                          ListDescriptionFiles(folder));
  PlatformCatalog catalog;
  catalog.folder_ = folder.string();
  catalog.aliases_["ascend910"] = "Ascend910A";
  for (const auto& [alias, target] : aliases) {
    catalog.aliases_[AsciiStrToLower(alias)] = target;
  }

  std::map<std::string, std::vector<PlatformInfo>> claims;
  for (const fs::path& file : files) {
    const absl::StatusOr<PlatformInfo> platform = PlatformInfo::Load(file);
    if (platform.ok()) {
      claims[AsciiStrToLower(platform->name())].push_back(*platform);
    } else {
      catalog.errors_.push_back(platform.status());
      catalog.broken_by_file_stem_.emplace(
          AsciiStrToLower(file.stem().string()), platform.status());
    }
  }
  for (const auto& [name, claimants] : claims) catalog.Add(claimants);
  return catalog;
}

absl::StatusOr<PlatformCatalog> PlatformCatalog::LoadBeside(
    const fs::path& binary, const fs::path& folder, const Aliases& aliases) {
  STRAKE_RETURN_IF_ERROR(CheckPath(binary));
  std::error_code error;
  const fs::path target = fs::canonical(binary, error);
  if (error) return absl::ErrnoToStatus(error.value(), binary.string());
  const fs::path beside_link =
      fs::absolute(binary, error).parent_path() / folder;
  const absl::StatusOr<std::vector<fs::path>> files =
      ListDescriptionFiles(beside_link);
  return Load(files.ok() && !files->empty() ? beside_link
                                            : target.parent_path() / folder,
              aliases);
}

void PlatformCatalog::Add(const std::vector<PlatformInfo>& claimants) {
  const PlatformInfo& first = claimants.front();
  if (claimants.size() == 1) {
    platforms_.push_back(first);
    by_name_.emplace(AsciiStrToLower(first.name()), first);
    return;
  }
  const std::string files = absl::StrJoin(
      claimants, " and ", [](std::string* out, const PlatformInfo& platform) {
        *out += platform.file();
      });
  errors_.push_back(absl::AlreadyExistsError(
      absl::StrCat(files, " each describe the SoC '", Excerpt(first.name()),
                   "', expected one file for a name")));
  by_name_.emplace(AsciiStrToLower(first.name()), errors_.back());
}

absl::StatusOr<PlatformInfo> PlatformCatalog::Find(
    std::string_view name) const {
  std::string_view current = name;
  // A longer chain than this has met some alias twice.
  for (size_t hops = 0; hops <= aliases_.size(); ++hops) {
    const std::string key = AsciiStrToLower(current);
    if (const auto found = by_name_.find(key); found != by_name_.end()) {
      return found->second;
    }
    if (const auto broken = broken_by_file_stem_.find(key);
        broken != broken_by_file_stem_.end()) {
      return broken->second;
    }
    const auto alias = aliases_.find(key);
    if (alias == aliases_.end()) return ExplainMiss(name, current);
    current = alias->second;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the alias '", Excerpt(name), "' leads round in a circle, to no SoC"));
}

absl::Status PlatformCatalog::ExplainMiss(std::string_view name,
                                          std::string_view alias_target) const {
  std::vector<std::string_view> names;
  std::vector<std::string_view> members;
  for (const PlatformInfo& platform : platforms_) {
    names.push_back(platform.name());
    if (!name.empty() &&
        absl::EqualsIgnoreCase(platform.spec().version.family, name)) {
      members.push_back(platform.name());
    }
  }
  const std::vector<std::string_view> near = Suggestions(alias_target, names);

  std::string message = absl::StrCat(folder_, ": ");
  if (name.empty()) {
    message += "no SoC was named, and there is no default";
  } else {
    absl::StrAppend(&message, "no SoC is named '", Excerpt(name), "'");
  }
  if (alias_target != name) {
    absl::StrAppend(&message, " (an alias of '", Excerpt(alias_target), "')");
  }
  if (!members.empty()) {
    absl::StrAppend(&message, "; that is the family of ", JoinNames(members));
  } else if (!near.empty()) {
    absl::StrAppend(&message, "; near names: ", JoinFirstNames(near));
  } else {
    absl::StrAppend(&message, "; the folder has ",
                    names.empty() ? "none" : JoinFirstNames(names));
  }
  if (!broken_by_file_stem_.empty()) {
    absl::StrAppend(&message, "; it may be in a file that did not load: ",
                    broken_by_file_stem_.begin()->second.message());
  }
  return absl::NotFoundError(message);
}

absl::StatusOr<PlatformSelection> PlatformCatalog::Select(
    std::string_view name, CompileOptions options) const {
  STRAKE_ASSIGN_OR_RETURN(const PlatformInfo platform, Find(name));
  // The options may use an alias, which the description cannot know.
  if (const absl::StatusOr<PlatformInfo> named = Find(options.soc);
      named.ok()) {
    options.soc = named->name();
  }
  STRAKE_ASSIGN_OR_RETURN(options, platform.Resolve(std::move(options)));
  return PlatformSelection{platform, std::move(options)};
}

absl::StatusOr<PlatformSelection> PlatformCatalog::Select(
    const CompileOptions& options) const {
  return Select(options.soc, options);
}

}  // namespace strake
