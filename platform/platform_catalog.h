// A folder of platform descriptions, by name.
//
//   absl::StatusOr<PlatformCatalog> catalog = PlatformCatalog::Load(folder);
//   if (!catalog.ok()) return catalog.status();
//   absl::StatusOr<PlatformSelection> chosen =
//       catalog->Select({.soc = "Kestrel2", .core_count = 2});

#ifndef STRAKE_PLATFORM_PLATFORM_CATALOG_H_
#define STRAKE_PLATFORM_PLATFORM_CATALOG_H_

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/compile_options.h"
#include "strake/platform/platform_info.h"

namespace strake {

struct PlatformSelection {
  PlatformInfo platform;
  CompileOptions options;  // As PlatformInfo::Resolve returns them.
};

// Immutable, so threads may share it. Names match in any letter case.
class PlatformCatalog {
 public:
  // Another name, to the SoC or alias that it stands for. These add to or
  // replace the built-in Ascend910 -> Ascend910A. An SoC's own name always wins
  // over an alias.
  using Aliases = std::map<std::string, std::string>;

  // Reads the `.ini` files directly in `folder`, hidden ones aside. Fails only
  // if the folder cannot be listed; see errors() for its files.
  static absl::StatusOr<PlatformCatalog> Load(
      const std::filesystem::path& folder, const Aliases& aliases = {});

  // Loads `folder`, taken from where a library or program lies; "." is that
  // place itself. If `binary` is a symbolic link and that finds no description,
  // starts from its target, so "/proc/self/exe" stands for the running program.
  static absl::StatusOr<PlatformCatalog> LoadBeside(
      const std::filesystem::path& binary, const std::filesystem::path& folder,
      const Aliases& aliases = {});

  // Sorted by name.
  std::span<const PlatformInfo> platforms() const { return platforms_; }

  // One for each file that could not be used, and an AlreadyExists that names
  // the files for each name that several claim. None of those is in
  // platforms().
  std::span<const absl::Status> errors() const { return errors_; }

  // There is no default SoC. Returns NotFound with near names, or for a family
  // its members; or the entry of errors() that explains the miss.
  absl::StatusOr<PlatformInfo> Find(std::string_view name) const;

  // Find, then PlatformInfo::Resolve. Returns InvalidArgument if `options.soc`
  // is set and means another SoC.
  absl::StatusOr<PlatformSelection> Select(std::string_view name,
                                           CompileOptions options) const;

  // The same for the SoC that the options name.
  absl::StatusOr<PlatformSelection> Select(const CompileOptions& options) const;

 private:
  PlatformCatalog() = default;

  void Add(const std::vector<PlatformInfo>& claimants);
  absl::Status ExplainMiss(std::string_view name,
                           std::string_view alias_target) const;

  std::string folder_;
  std::vector<PlatformInfo> platforms_;
  std::vector<absl::Status> errors_;

  // All keys are in lower case.
  std::map<std::string, absl::StatusOr<PlatformInfo>> by_name_;
  std::map<std::string, absl::Status> broken_by_file_stem_;
  Aliases aliases_;
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_PLATFORM_CATALOG_H_
