#include "strake/backends/internal/adapter/plugin_error.h"

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/plugin_abi.h"

namespace strake::adapter {

void PluginError::AddDetail(StrakeError* error, const char* text, size_t size) {
  if (text == nullptr) return;
  // Drivers count a log's terminator in its size.
  static_cast<PluginError*>(error)->details_.append(text, strnlen(text, size));
}

absl::Status PluginError::Failure(StrakeStatus code,
                                  std::string_view context) const {
  const std::string_view cause(text_.data(),
                               strnlen(text_.data(), text_.size()));
  std::string text = absl::StrCat(
      context, ": ", cause.empty() ? "the plugin gave no reason" : cause);
  if (code < STRAKE_CANCELLED || code > STRAKE_UNAUTHENTICATED) {
    absl::StrAppend(&text, " (unknown status ", code, ")");
    code = STRAKE_UNKNOWN;
  }
  if (const std::string_view details =
          absl::StripTrailingAsciiWhitespace(details_);
      !details.empty()) {
    absl::StrAppend(&text, "\n", details);
  }
  return {static_cast<absl::StatusCode>(code), text};
}

}  // namespace strake::adapter
