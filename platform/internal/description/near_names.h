#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_NEAR_NAMES_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_NEAR_NAMES_H_

#include <span>
#include <string_view>
#include <vector>

namespace strake::platform_internal {

// The candidates within `max_edits` of `name`, nearest first. An edit adds,
// drops or changes a letter, or swaps two neighbours. Letter case is free.
std::vector<std::string_view> NearNames(
    std::string_view name, std::span<const std::string_view> candidates,
    int max_edits);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_NEAR_NAMES_H_
