#include "strake/platform/internal/byte_size.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"

namespace strake {

std::string FormatByteSize(int64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  const auto rounded = [](double size) { return std::round(size * 100) / 100; };
  auto size = static_cast<double>(bytes);
  size_t unit = 0;
  for (; std::abs(rounded(size)) >= 1024; ++unit) size /= 1024;
  return absl::StrCat(rounded(size), " ", kUnits[unit]);
}

}  // namespace strake
