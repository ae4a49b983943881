#include "strake/backends/backend_options.h"

#include <cstdint>
#include <limits>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"

namespace strake {

absl::StatusOr<BackendOptions> BackendOptions::Resolve() const {
  BackendOptions resolved = *this;
  if (platform) {
    STRAKE_ASSIGN_OR_RETURN(resolved.compile, platform->Resolve(compile));
  } else if (!compile.soc.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the compile options name the SoC ", compile.soc,
                     ", but there is no platform description"));
  }
  if (compile.core_type != CoreType::kAiCore &&
      compile.core_type != CoreType::kVectorCore) {
    return absl::InvalidArgumentError(
        "the core type is neither AICore nor VectorCore");
  }
  constexpr int32_t kMaxCores = std::numeric_limits<int32_t>::max();
  if (const int64_t cores = resolved.compile.core_count.value_or(1);
      cores < 1 || cores > kMaxCores) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the core count is ", cores, ", expected 1 to ", kMaxCores));
  }
  for (const auto& [key, value] : settings) {
    if (absl::StrContains(key, '\0') || absl::StrContains(value, '\0')) {
      return absl::InvalidArgumentError(
          absl::StrCat("the setting \"", absl::CEscape(key), "\" holds a NUL"));
    }
  }
  return resolved;
}

uint64_t BackendOptions::fingerprint() const {
  Fingerprinter fields;
  fields.AddText(platform ? FingerprintToHex(platform->fingerprint()) : "");
  fields.AddInteger(static_cast<int64_t>(compile.fingerprint()));
  for (const auto& [key, value] : settings) fields.AddText(key).AddText(value);
  return fields.Finish();
}

std::string BackendOptions::ToString() const {
  // Two descriptions may give one name.
  std::string text =
      platform ? absl::StrCat("platform=", platform->name(), "#",
                              FingerprintToHex(platform->fingerprint()))
               : "platform=none";
  absl::StrAppend(&text, " ", compile.ToString());
  for (const auto& [key, value] : settings) {
    absl::StrAppend(&text, " ", key, "=", value);
  }
  return text;
}

}  // namespace strake
