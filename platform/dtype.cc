#include "strake/platform/dtype.h"

#include <ostream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace strake {

absl::StatusOr<DType> ParseDType(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (const dtype_internal::Traits& row : dtype_internal::kTraits) {
    if (lower == row.name || lower == row.numpy_name) return row.dtype;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("dtype is \"", absl::Utf8SafeCEscape(name),
                   "\", expected one of: ", absl::StrJoin(kAllDTypes, " ")));
}

std::ostream& operator<<(std::ostream& out, DType dtype) {
  return out << DTypeName(dtype);
}

}  // namespace strake
