#include "strake/tools/cli/plugin_path.h"

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/str_split.h"

namespace strake::cli {

namespace fs = std::filesystem;

std::vector<fs::path> PluginSearchPath(
    const std::vector<std::string>& extra_folders) {
  std::vector<fs::path> folders(extra_folders.begin(), extra_folders.end());
  if (const char* list = std::getenv("STRAKE_PLUGIN_PATH")) {
    // Unlike in $PATH, an empty entry does not mean the current folder.
    for (const std::string_view folder :
         absl::StrSplit(list, ':', absl::SkipEmpty())) {
      folders.emplace_back(folder);
    }
  }
  std::error_code error;
  const fs::path binary = fs::read_symlink("/proc/self/exe", error);
  if (!error)
    folders.push_back(binary.parent_path().parent_path() / "lib/strake");
  return folders;
}

}  // namespace strake::cli
