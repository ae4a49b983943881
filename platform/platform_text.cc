#include "strake/platform/platform_text.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "strake/platform/internal/printable.h"

namespace strake {

std::string PlatformProblem::ToString() const {
  return absl::StrCat(Printable(file), line > 0 ? absl::StrCat(":", line) : "",
                      ": ", severity == Severity::kWarning ? "warning: " : "",
                      key, key.empty() ? "" : ": ", message);
}

}  // namespace strake
