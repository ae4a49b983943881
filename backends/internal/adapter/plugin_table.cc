#include "strake/backends/internal/adapter/plugin_table.h"

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/status_macros.h"

namespace strake::adapter {

absl::Status CheckRequired(std::string_view table,
                           std::initializer_list<RequiredField> fields) {
  std::vector<std::string_view> missing;
  for (const RequiredField& field : fields) {
    if (!field.present) missing.push_back(field.name);
  }
  if (missing.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(table, " lacks ", absl::StrJoin(missing, ", ")));
}

absl::Status CheckBackendName(std::string_view name) {
  constexpr size_t kMaxSize = 64;
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyz0123456789_-";
  if (!name.empty() && name.size() <= kMaxSize &&
      name.find_first_not_of(kAllowed) == std::string_view::npos) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the backend's name is \"", absl::Utf8SafeCEscape(name),
                   "\", expected 1 to ", kMaxSize,
                   " lower-case letters, digits, '_' and '-'"));
}

absl::StatusOr<StrakePlugin> ReadPluginTable(const StrakePlugin& given) {
  // The version comes first, since another major one may have any length.
  if (STRAKE_HAS_FIELD(StrakePlugin, &given, abi_minor) &&
      given.abi_major != STRAKE_ABI_MAJOR) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the plugin was built for ABI version ", given.abi_major, ".",
        given.abi_minor, ", expected ", STRAKE_ABI_MAJOR, ".x"));
  }
  constexpr size_t kRequiredBytes = offsetof(StrakePlugin, get_device);
  if (given.struct_size < kRequiredBytes) {
    return absl::FailedPreconditionError(
        absl::StrCat("the plugin's table has ", given.struct_size,
                     " bytes, expected at least ", kRequiredBytes));
  }
  const StrakePlugin table = Widen(given);
  STRAKE_RETURN_IF_ERROR(
      CheckRequired("the plugin's table",
                    {{"name", table.name != nullptr},
                     {"create", table.create != nullptr},
                     {"destroy", table.destroy != nullptr},
                     {"load_kernel", table.load_kernel != nullptr},
                     {"launch", table.launch != nullptr},
                     {"unload_kernel", table.unload_kernel != nullptr}}));
  if (const absl::Status named = CheckBackendName(table.name); !named.ok()) {
    return absl::FailedPreconditionError(named.message());
  }
  return table;
}

}  // namespace strake::adapter
