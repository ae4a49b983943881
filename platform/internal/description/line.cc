// The patterns match bytes, and each suits RE2's DFA or its one-pass matcher.
// Trimming inside them would need the NFA, which is many times slower.

#include "strake/platform/internal/description/line.h"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "strake/platform/internal/description/values.h"

namespace strake::platform_internal {
namespace {

// Spelled out because RE2's own UTF-8 mode lets surrogates and some overlong
// forms through, and JSON cannot hold those.
constinit LazyRE2 utf8_pattern = {
    R"((?:[\x00-\x7F]|[\xC2-\xDF][\x80-\xBF])"
    R"(|(?:\xE0[\xA0-\xBF]|[\xE1-\xEC\xEE\xEF][\x80-\xBF]|\xED[\x80-\x9F]))"
    R"([\x80-\xBF])"
    R"(|(?:\xF0[\x90-\xBF]|[\xF1-\xF3][\x80-\xBF]|\xF4[\x80-\x8F]))"
    R"([\x80-\xBF]{2})*)",
    RE2::Latin1};
constinit LazyRE2 comment_pattern = {
    R"((?:^|[\s\v]|\xC2\xA0|\xE3\x80\x80|\xEF\xBB\xBF)[#;])", RE2::Latin1};
constinit LazyRE2 section_pattern = {R"(\[([^\]]*)\])", RE2::Latin1};
constinit LazyRE2 key_pattern = {R"([^=]*=)", RE2::Latin1};

// The leftmost match, or an empty view.
std::string_view Match(const RE2& pattern, std::string_view text,
                       RE2::Anchor anchor) {
  std::string_view match;
  if (!pattern.Match(text, 0, text.size(), anchor, &match, 1)) return {};
  return match;
}

Line ReadHeading(std::string_view text) {
  Line line = {.kind = Line::Kind::kSection};
  if (RE2::FullMatch(text, *section_pattern, &line.name)) {
    line.name = Trim(line.name);
    if (line.name.empty()) {
      line.error = FoundAndExpected(text, "a name between '[' and ']'");
    }
    return line;
  }
  const size_t bracket = std::min(text.find(']'), text.size());
  line.name = Trim(text.substr(1, bracket - 1));
  line.error = FoundAndExpected(text, bracket == text.size()
                                          ? "']' after the section's name"
                                          : "the line to end at ']'");
  return line;
}

// `text` is trimmed, and has no comment.
Line ReadStatement(std::string_view text) {
  if (text.empty()) return {};
  if (text.starts_with('[')) return ReadHeading(text);
  const std::string_view key = Match(*key_pattern, text, RE2::ANCHOR_START);
  if (key.empty()) {
    return {.error = FoundAndExpected(text, "key=value or [section]")};
  }
  if (key == "=") return {.error = FoundAndExpected(text, "a key before '='")};
  return {.kind = Line::Kind::kEntry,
          .name = Trim(key.substr(0, key.size() - 1)),
          .value = Trim(text.substr(key.size()))};
}

Line ReadLine(std::string_view text) {
  if (absl::StripLeadingAsciiWhitespace(text).empty()) return {};
  const std::string_view valid = Match(*utf8_pattern, text, RE2::ANCHOR_START);
  const std::string_view comment =
      Match(*comment_pattern, valid, RE2::UNANCHORED);
  Line line;
  if (!comment.empty()) {
    line = ReadStatement(Trim(valid.substr(0, comment.data() - valid.data())));
  } else if (valid.size() == text.size() || Trim(valid).starts_with('[')) {
    // A broken heading still ends the section above it.
    line = ReadStatement(Trim(valid));
  }
  if (valid.size() != text.size()) {
    line.error = absl::StrFormat(
        "found the byte 0x%02X in column %d, expected UTF-8 text",
        static_cast<unsigned char>(text[valid.size()]), valid.size() + 1);
  }
  return line;
}

}  // namespace

Line ConsumeLine(std::string_view& text) {
  const std::string_view line(
      text.begin(), std::find_if(text.begin(), text.end(), [](char c) {
        return c == '\n' || c == '\r';
      }));
  text.remove_prefix(line.size());
  absl::ConsumePrefix(&text, "\r");
  absl::ConsumePrefix(&text, "\n");
  return ReadLine(line);
}

}  // namespace strake::platform_internal
