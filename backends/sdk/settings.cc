#include "strake/backends/sdk/settings.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/description/type_names.h"
#include "strake/platform/internal/printable.h"

namespace strake::sdk {
namespace {

absl::StatusOr<std::optional<int64_t>> ParseCount(
    std::string_view name, std::optional<std::string_view> text) {
  if (!text) return std::nullopt;
  int64_t count = 0;
  if (absl::SimpleAtoi(*text, &count) && count >= 0) return count;
  return absl::InvalidArgumentError(absl::StrCat(
      name, " is \"", Printable(*text), "\", expected a whole number"));
}

}  // namespace

absl::Status Settings::CheckOptionKeys(
    std::initializer_list<std::string_view> known) const {
  for (const auto& [key, value] : options) {
    if (std::find(known.begin(), known.end(), key) == known.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "unknown option \"", Printable(key), "\", expected ",
          known.size() == 0 ? "none" : absl::StrJoin(known, ", ")));
    }
  }
  return absl::OkStatus();
}

std::optional<std::string_view> Settings::Option(std::string_view key) const {
  if (const auto found = options.find(key); found != options.end())
    return found->second;
  return std::nullopt;
}

std::optional<std::string_view> Settings::PlatformValue(const char* section,
                                                        const char* key) const {
  const char* value = platform_value ? platform_value(section, key) : nullptr;
  if (value == nullptr) return std::nullopt;
  return value;
}

absl::StatusOr<std::optional<int64_t>> Settings::OptionCount(
    std::string_view key) const {
  return ParseCount(absl::StrCat("option ", key), Option(key));
}

absl::StatusOr<std::optional<int64_t>> Settings::PlatformCount(
    const char* section, const char* key) const {
  return ParseCount(absl::StrCat("[", section, "] ", key),
                    PlatformValue(section, key));
}

// An operator's result has the type of its factors: a wider float can be
// rounded to that, but an integer type needs a signature that says so.
std::optional<std::set<DType>> Settings::IntrinsicTypes(
    const char* section, const char* intrinsic) const {
  const std::optional<std::string_view> items =
      PlatformValue(section, intrinsic);
  if (!items) return std::nullopt;
  std::set<DType> types;
  for (const std::string_view item : absl::StrSplit(*items, ',')) {
    for (const DType dtype : kAllDTypes) {
      if (IsFloat(dtype) ? platform_internal::ItemTakes(item, dtype)
                         : absl::EqualsIgnoreCase(
                               item, absl::StrCat(dtype, dtype, dtype))) {
        types.insert(dtype);
      }
    }
  }
  return types;
}

absl::Status Settings::BadOption(std::string_view key,
                                 std::string_view wanted) const {
  return absl::InvalidArgumentError(absl::StrCat(
      "option ", key, " is \"", Printable(Option(key).value_or("")),
      "\", expected ", wanted));
}

}  // namespace strake::sdk
