#ifndef STRAKE_TOOLS_CLI_PLUGIN_PATH_H_
#define STRAKE_TOOLS_CLI_PLUGIN_PATH_H_

#include <filesystem>
#include <string>
#include <vector>

namespace strake::cli {

// The folders in which our programs look for `libstrake_NAME.so`, in order:
// `extra_folders` (from --plugin-path), those in $STRAKE_PLUGIN_PATH, and
// `../lib/strake` from the running binary. A program in a top-level package
// gets the last by naming "//:plugins" in its `data`.
std::vector<std::filesystem::path> PluginSearchPath(
    const std::vector<std::string>& extra_folders = {});

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_PLUGIN_PATH_H_
