// Reading the structs that a plugin owns, which may be of any minor version.

#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_TABLE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"

namespace strake::adapter {

// A copy of full length, in which the fields that `given` lacks are zero.
template <typename Struct>
Struct Widen(const Struct& given) {
  // Whole words, so that a size that is off never yields half a pointer.
  const size_t size = std::min(given.struct_size, sizeof(Struct)) /
                      sizeof(void*) * sizeof(void*);
  Struct copy = {};
  std::memcpy(&copy, &given, size);
  return copy;
}

struct RequiredField {
  std::string_view name;
  bool present;
};

// FailedPrecondition, naming the fields that `table` lacks.
absl::Status CheckRequired(std::string_view table,
                           std::initializer_list<RequiredField> fields);

// Unimplemented for a dtype that is newer than the plugin, which may well index
// a table by it.
inline absl::Status CheckKnown(DType dtype, const StrakePlugin& plugin) {
  if (dtype <= DType::kF64 || plugin.abi_minor >= 1) return absl::OkStatus();
  return absl::UnimplementedError(absl::StrCat(
      plugin.name, " was built for ABI 1.0, which has no ", dtype));
}

// InvalidArgument unless `name` could be a backend's.
absl::Status CheckBackendName(std::string_view name);

// Widen(), after checking the version, the length and the required fields.
// Returns FailedPrecondition.
absl::StatusOr<StrakePlugin> ReadPluginTable(const StrakePlugin& given);

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_TABLE_H_
