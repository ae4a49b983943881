#include "strake/platform/observer.h"

#include <array>
#include <cstddef>
#include <string_view>

namespace strake {

std::string_view ActivityName(Activity activity) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"copy", "upload", "download", "device-copy", "write-back", "invalidate",
       "allocate", "free", "launch", "compile", "registry-hit", "disk-hit",
       "step"});
  static_assert(kNames.size() == static_cast<size_t>(Activity::kStep) + 1);
  const auto index = static_cast<size_t>(activity);
  return index < kNames.size() ? kNames[index] : "unknown";
}

}  // namespace strake
