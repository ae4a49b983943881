#include "strake/platform/compile_options.h"

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/fingerprint.h"

namespace strake {

std::string_view CoreTypeName(CoreType core_type) {
  switch (core_type) {
    case CoreType::kAiCore:
      return "AICore";
    case CoreType::kVectorCore:
      return "VectorCore";
    case CoreType::kCubeCore:
      return "CubeCore";
  }
  return "unknown";
}

uint64_t CompileOptions::fingerprint() const {
  return Fingerprinter()
      .AddText(absl::AsciiStrToLower(soc))
      .AddInteger(static_cast<int64_t>(core_type))
      .AddInteger(core_count ? 1 : 0)
      .AddInteger(core_count.value_or(0))
      .AddInteger(l1_fusion ? 1 : 0)
      .Finish();
}

std::string CompileOptions::ToString() const {
  return absl::StrCat(
      "soc=", soc, " core_type=", CoreTypeName(core_type),
      " core_count=", core_count ? absl::StrCat(*core_count) : "all",
      " l1_fusion=", l1_fusion ? "on" : "off");
}

bool operator==(const CompileOptions& a, const CompileOptions& b) {
  return absl::EqualsIgnoreCase(a.soc, b.soc) && a.core_type == b.core_type &&
         a.core_count == b.core_count && a.l1_fusion == b.l1_fusion;
}

}  // namespace strake
