// What a caller chooses when compiling for a chip, kept apart from what the
// chip's description says. A plain value: PlatformInfo::Resolve and
// PlatformCatalog::Select check it against a chip and fill in the defaults.
//
//   CompileOptions options = {.soc = "Kestrel2", .core_count = 2};

#ifndef STRAKE_PLATFORM_COMPILE_OPTIONS_H_
#define STRAKE_PLATFORM_COMPILE_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace strake {

// The numbers are part of fingerprints, so they never change.
enum class CoreType : uint8_t {
  kAiCore = 0,
  kVectorCore = 1,
  // The matrix half of an AI core. It has intrinsics of its own, but is not a
  // choice in CompileOptions.
  kCubeCore = 2,
};

// "AICore", "VectorCore" or "CubeCore", as descriptions spell them.
std::string_view CoreTypeName(CoreType core_type);

struct CompileOptions {
  // The SoC's name, in any letter case. May be empty where the description is
  // given beside the options.
  std::string soc;
  CoreType core_type = CoreType::kAiCore;
  // From 1 to as many as the SoC has of that type. Not set: all of them.
  std::optional<int64_t> core_count;
  bool l1_fusion = false;

  // The same in every process and release. Resolve the options first, so that
  // a default and the value that it stands for give one fingerprint.
  uint64_t fingerprint() const;

  // For messages: "soc=Kestrel2 core_type=AICore core_count=all l1_fusion=off".
  std::string ToString() const;

  friend bool operator==(const CompileOptions& a, const CompileOptions& b);
};

}  // namespace strake

#endif  // STRAKE_PLATFORM_COMPILE_OPTIONS_H_
