#ifndef STRAKE_RUNTIME_INTERNAL_QUOTED_H_
#define STRAKE_RUNTIME_INTERNAL_QUOTED_H_

#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace strake {

// A name from a model, for a message of one line.
inline std::string Quoted(std::string_view name) {
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(name), "\"");
}

}  // namespace strake

#endif  // STRAKE_RUNTIME_INTERNAL_QUOTED_H_
