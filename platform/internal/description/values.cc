#include "strake/platform/internal/description/values.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "strake/platform/internal/printable.h"

namespace strake::platform_internal {
namespace {

constexpr std::string_view kWideSpaces[] = {"\xC2\xA0", "\xE3\x80\x80",
                                            "\xEF\xBB\xBF"};
constexpr std::string_view kEmptyList = "\"\"";
constexpr size_t kMaxExcerptBytes = 60;

std::optional<double> ParseFinite(std::string_view text) {
  if (HasHexadecimalMark(text)) return ParseInteger(text);
  if (absl::ConsumePrefix(&text, "+") && text.starts_with('-')) {
    return std::nullopt;
  }
  double value = 0;
  const auto [stop, error] =
      absl::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size() ||
      !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

bool IsContinuationByte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

}  // namespace

std::string_view Trim(std::string_view text) {
  size_t size_before = 0;
  do {
    text = absl::StripAsciiWhitespace(text);
    size_before = text.size();
    for (const std::string_view space : kWideSpaces) {
      text = absl::StripSuffix(absl::StripPrefix(text, space), space);
    }
  } while (text.size() != size_before);
  return text;
}

bool HasHexadecimalMark(std::string_view text) {
  return absl::StrContainsIgnoreCase(text, 'x');
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const bool parsed = HasHexadecimalMark(text)
                          ? absl::SimpleHexAtoi(text, &value)
                          : absl::SimpleAtoi(text, &value);
  if (!parsed) return std::nullopt;
  return value;
}

std::optional<double> ParseReal(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return ParseFinite(text);
  const std::optional<double> a = ParseFinite(Trim(text.substr(0, slash)));
  const std::optional<double> b = ParseFinite(Trim(text.substr(slash + 1)));
  if (!a || !b || *b == 0 || !std::isfinite(*a / *b)) return std::nullopt;
  return *a / *b;
}

std::optional<bool> ParseTrueOrFalse(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true")) return true;
  if (absl::EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

List SplitList(std::string_view text) {
  List list;
  if (text.empty() || text == kEmptyList) return list;
  for (const std::string_view piece : absl::StrSplit(text, ',')) {
    const std::string_view item = Trim(piece);
    if (item.empty() || item == kEmptyList) {
      list.had_empty_item = true;
    } else {
      list.items.push_back(item);
    }
  }
  return list;
}

std::string Excerpt(std::string_view text) {
  if (text.size() <= kMaxExcerptBytes) return Printable(text);
  size_t size = kMaxExcerptBytes;
  while (size > 0 && IsContinuationByte(text[size])) --size;
  return Printable(text.substr(0, size)) + "...";
}

std::string FoundAndExpected(std::string_view text, std::string_view expected) {
  return absl::StrCat("found '", Excerpt(text), "', expected ", expected);
}

}  // namespace strake::platform_internal
