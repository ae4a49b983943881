#include "strake/platform/internal/description/type_names.h"

#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/description/schema.h"

namespace strake::platform_internal {
namespace {

constexpr std::string_view kCustomaryBlockKeys[] = {
    kDefaultBlockKey, "DT_FLOAT",  "DT_FLOAT16", "DT_BF16",
    "DT_DOUBLE",      "DT_BOOL",   "DT_INT2",    "DT_INT4",
    "DT_INT8",        "DT_INT16",  "DT_INT32",   "DT_INT64",
    "DT_UINT1",       "DT_UINT2",  "DT_UINT4",   "DT_UINT8",
    "DT_UINT16",      "DT_UINT32", "DT_UINT64",  "DT_FLOAT8_E4M3FN",
    "DT_FLOAT8_E5M2",
};

}  // namespace

std::optional<DType> DTypeOfBlockKey(std::string_view key) {
  if (!absl::StartsWithIgnoreCase(key, kTypedBlockPrefix)) return std::nullopt;
  key.remove_prefix(kTypedBlockPrefix.size());
  if (absl::EqualsIgnoreCase(key, "float")) return DType::kF32;
  if (absl::EqualsIgnoreCase(key, "double")) return DType::kF64;
  const absl::StatusOr<DType> dtype = ParseDType(key);
  if (!dtype.ok()) return std::nullopt;
  return *dtype;
}

std::span<const std::string_view> CustomaryBlockKeys() {
  return kCustomaryBlockKeys;
}

bool ItemTakes(std::string_view item, DType dtype) {
  const std::string_view name = DTypeName(dtype);
  std::string_view rest = item;
  int repeats = 0;
  for (; repeats < 2 && absl::EndsWithIgnoreCase(rest, name); ++repeats) {
    rest.remove_suffix(name.size());
  }
  if (repeats > 0 && rest.empty()) return true;
  // Two names alone, as in "u8s8", may be two operands and no result.
  if (repeats == 2) return ParseDType(rest).ok();
  const absl::StatusOr<DType> named = ParseDType(item);
  return named.ok() && *named == dtype;
}

}  // namespace strake::platform_internal
