// The syntax of a description's values. Each parser takes trimmed text, and
// gives nothing unless all of it parses and fits. None depends on the locale.

#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_VALUES_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_VALUES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strake::platform_internal {

// Drops white space at both ends. That includes the no-break and ideographic
// spaces, which come with pasted text and look like any other, and the
// byte-order mark.
std::string_view Trim(std::string_view text);

// Whether the text has the `x` of `0x`, which no decimal number does.
bool HasHexadecimalMark(std::string_view text);

// Decimal, or hexadecimal after `0x`, with an optional sign.
std::optional<int64_t> ParseInteger(std::string_view text);

// A finite number, or a finite quotient `a/b`.
std::optional<double> ParseReal(std::string_view text);

// `true` or `false`, in any letter case.
std::optional<bool> ParseTrueOrFalse(std::string_view text);

struct List {
  std::vector<std::string_view> items;  // Trimmed, and none empty.
  bool had_empty_item = false;
};

// Splits at commas. Nothing at all, or `""`, is an empty list.
List SplitList(std::string_view text);

// Printable(text), cut short if it is long. Takes constant time.
std::string Excerpt(std::string_view text);

// "found 'TEXT', expected EXPECTED", with an excerpt of the text.
std::string FoundAndExpected(std::string_view text, std::string_view expected);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_VALUES_H_
