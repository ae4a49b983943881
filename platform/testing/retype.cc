#include "strake/platform/testing/retype.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace strake {

std::string Retype(std::string_view description) {
  std::vector<std::string> entries;
  std::string heading;
  for (const std::string_view line :
       absl::StrSplit(description, '\n', absl::SkipWhitespace())) {
    if (line.starts_with('#')) continue;
    if (line.starts_with('[')) {
      heading = absl::AsciiStrToUpper(line);
      continue;
    }
    const size_t equals = line.find('=');
    const std::string entry =
        absl::StrCat(absl::AsciiStrToUpper(line.substr(0, equals)), " \t= ",
                     absl::StrReplaceAll(line.substr(equals + 1),
                                         {{",", " , "}, {"|", " | "}}));
    entries.push_back(absl::StrCat("  ", heading, " ; again\r\n\r\n\t", entry,
                                   " # a=b\r\n", entry));
  }
  return absl::StrCat("\uFEFF;", std::string(100'000, '-'), "\r\n",
                      absl::StrJoin(entries.rbegin(), entries.rend(), "\r\n"));
}

}  // namespace strake
