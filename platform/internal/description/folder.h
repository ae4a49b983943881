#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_FOLDER_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_FOLDER_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"

namespace strake::platform_internal {

// The `.ini` files directly in `folder`, sorted. Hidden files are left out,
// because editors and archivers leave such things as `._Chip.ini` behind.
absl::StatusOr<std::vector<std::filesystem::path>> ListDescriptionFiles(
    const std::filesystem::path& folder);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_FOLDER_H_
