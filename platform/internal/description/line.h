// The syntax of one line of a description.

#ifndef STRAKE_PLATFORM_INTERNAL_DESCRIPTION_LINE_H_
#define STRAKE_PLATFORM_INTERNAL_DESCRIPTION_LINE_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace strake::platform_internal {

struct Line {
  enum class Kind : uint8_t { kNothing, kSection, kEntry };

  // A faulty line still says what it can, so that one slip in a heading does
  // not turn the entries below it into errors too.
  Kind kind = Kind::kNothing;
  std::string_view name;  // Of the section or the key. Trimmed, as is `value`.
  std::string_view value;
  std::string error;  // Empty if the line is right.
};

// Removes the first line and its ending (LF, CRLF or CR) from `text`, and reads
// it. The result points into the text.
Line ConsumeLine(std::string_view& text);

}  // namespace strake::platform_internal

#endif  // STRAKE_PLATFORM_INTERNAL_DESCRIPTION_LINE_H_
