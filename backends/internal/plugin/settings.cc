#include "strake/backends/internal/plugin/settings.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/internal/printable.h"

namespace strake::plugin {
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
  for (const auto* option : std::span(info_.options, info_.option_count)) {
    if (std::find(known.begin(), known.end(), option->key) == known.end()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "unknown option \"", Printable(option->key), "\", expected ",
          known.size() == 0 ? "none" : absl::StrJoin(known, ", ")));
    }
  }
  return absl::OkStatus();
}

std::optional<std::string_view> Settings::Option(std::string_view key) const {
  for (const auto* option : std::span(info_.options, info_.option_count)) {
    if (option->key == key) return option->value;
  }
  return std::nullopt;
}

std::optional<std::string_view> Settings::PlatformValue(const char* section,
                                                        const char* key) const {
  const char* value = info_.host->platform_value(info_.host, section, key);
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

}  // namespace strake::plugin
