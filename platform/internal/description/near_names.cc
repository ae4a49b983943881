// Only a few edits are ever allowed, so trying each at the first difference
// needs no table and stays linear in the names' length.

#include "strake/platform/internal/description/near_names.h"

#include <span>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"

namespace strake::platform_internal {
namespace {

bool Same(char a, char b) {
  return absl::ascii_tolower(a) == absl::ascii_tolower(b);
}

bool IsWithin(std::string_view a, std::string_view b, int edits) {
  if (std::ssize(a) > std::ssize(b) + edits ||
      std::ssize(b) > std::ssize(a) + edits) {
    return false;
  }
  while (!a.empty() && !b.empty() && Same(a[0], b[0])) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return true;
  if (edits == 0) return false;
  const bool swapped =
      a.size() > 1 && b.size() > 1 && Same(a[0], b[1]) && Same(a[1], b[0]);
  return IsWithin(a.substr(1), b.substr(1), edits - 1) ||
         IsWithin(a.substr(1), b, edits - 1) ||
         IsWithin(a, b.substr(1), edits - 1) ||
         (swapped && IsWithin(a.substr(2), b.substr(2), edits - 1));
}

}  // namespace

std::vector<std::string_view> NearNames(
    std::string_view name, std::span<const std::string_view> candidates,
    int max_edits) {
  std::vector<std::string_view> near;
  for (int edits = 0; edits <= max_edits; ++edits) {
    for (const std::string_view candidate : candidates) {
      if (IsWithin(name, candidate, edits) &&
          (edits == 0 || !IsWithin(name, candidate, edits - 1))) {
        near.push_back(candidate);
      }
    }
  }
  return near;
}

}  // namespace strake::platform_internal
