// Platform descriptions as text for people. Typed values get their units, and
// control characters from a file are escaped.

#ifndef STRAKE_TOOLS_CLI_PLATFORM_REPORT_H_
#define STRAKE_TOOLS_CLI_PLATFORM_REPORT_H_

#include <span>
#include <string>

#include "strake/platform/platform_info.h"

namespace strake::cli {

// Every entry, in the file's order.
std::string FormatPlatform(const PlatformInfo& platform);

// A table with a row for each chip.
std::string FormatPlatformList(std::span<const PlatformInfo> platforms);

// What changes from `a` to `b`, by section.
std::string FormatPlatformDiff(const PlatformInfo& a, const PlatformInfo& b);

}  // namespace strake::cli

#endif  // STRAKE_TOOLS_CLI_PLATFORM_REPORT_H_
