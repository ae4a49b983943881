#include "strake/platform/internal/printable.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace strake {
namespace {

// The size of the UTF-8 character that `text` begins with, or 0 if it is
// ill-formed. Requires: `text` is not empty.
size_t CharacterBytes(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < size) return 0;
  // The second byte rules out overlong forms, surrogates and too large a code.
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (const uint8_t byte : text.substr(1, size - 1)) {
    if (byte < lowest || byte > highest) return 0;
    lowest = 0x80;
    highest = 0xBF;
  }
  return size;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const size_t size = CharacterBytes(text);
    const std::string_view piece = text.substr(0, std::max<size_t>(size, 1));
    if (size == 0 || piece < " ") {
      printable += absl::CHexEscape(piece);
    } else if (piece >= "\x7F" && piece <= "\u009F") {
      absl::StrAppend(&printable, "\\u00",
                      absl::Hex(static_cast<uint8_t>(piece.back())));
    } else {
      printable += piece;
    }
    text.remove_prefix(piece.size());
  }
  return printable;
}

}  // namespace strake
