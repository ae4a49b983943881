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
namespace {

// The 8-bit floats and bfloat16 have the names that ml_dtypes gives them.
std::string NumPyName(DType dtype) {
  if (dtype == DType::kBool) return "bool";
  if (dtype == DType::kF8E4M3FN) return "float8_e4m3fn";
  if (dtype == DType::kF8E5M2) return "float8_e5m2";
  if (dtype == DType::kBF16) return "bfloat16";
  if (IsFloat(dtype)) return absl::StrCat("float", BitWidth(dtype));
  return absl::StrCat(IsSignedInteger(dtype) ? "int" : "uint", BitWidth(dtype));
}

}  // namespace

absl::StatusOr<DType> ParseDType(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  for (const DType dtype : kAllDTypes) {
    if (lower == DTypeName(dtype) || lower == NumPyName(dtype)) return dtype;
  }
  return absl::InvalidArgumentError(
      absl::StrCat("dtype is \"", absl::Utf8SafeCEscape(name),
                   "\", expected one of: ", absl::StrJoin(kAllDTypes, " ")));
}

std::ostream& operator<<(std::ostream& out, DType dtype) {
  return out << DTypeName(dtype);
}

}  // namespace strake
