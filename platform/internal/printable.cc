#include "strake/platform/internal/printable.h"

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace strake {

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char& c : text) {
    if (absl::ascii_iscntrl(c)) {
      printable += absl::CHexEscape({&c, 1});
    } else {
      printable += c;
    }
  }
  return printable;
}

}  // namespace strake
