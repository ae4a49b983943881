#include "strake/platform/internal/description/folder.h"

#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"

namespace strake::platform_internal {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<fs::path>> ListDescriptionFiles(
    const fs::path& folder) {
  STRAKE_RETURN_IF_ERROR(CheckPath(folder));
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    std::error_code left_to_the_reader;
    if (absl::EndsWithIgnoreCase(name, ".ini") && !name.starts_with('.') &&
        !entry->is_directory(left_to_the_reader)) {
      files.push_back(entry->path());
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace strake::platform_internal
