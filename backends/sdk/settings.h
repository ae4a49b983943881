// What a plugin is created with: its options, the platform description and the
// host's threads. Part of plugin.h.

#ifndef STRAKE_BACKENDS_SDK_SETTINGS_H_
#define STRAKE_BACKENDS_SDK_SETTINGS_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/compile_options.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"

namespace strake::sdk {

// The text that it returns is valid while it lives.
struct Settings {
  // InvalidArgument, listing `known`, if any other option was given.
  absl::Status CheckOptionKeys(
      std::initializer_list<std::string_view> known) const;

  std::optional<std::string_view> Option(std::string_view key) const;
  std::optional<std::string_view> PlatformValue(const char* section,
                                                const char* key) const;

  // The same as whole numbers. InvalidArgument for other text, or one below 0.
  absl::StatusOr<std::optional<int64_t>> OptionCount(
      std::string_view key) const;
  absl::StatusOr<std::optional<int64_t>> PlatformCount(const char* section,
                                                       const char* key) const;

  // The types in which an intrinsic computes, if the description has it: each
  // float that it takes, and each integer type T for which it lists TTT.
  std::optional<std::set<DType>> IntrinsicTypes(const char* section,
                                                const char* intrinsic) const;

  // InvalidArgument: `option KEY is "VALUE", expected WANTED`.
  absl::Status BadOption(std::string_view key, std::string_view wanted) const;

  std::map<std::string, std::string, std::less<>> options;
  // `soc` is safe to print, and empty if there is no description.
  CompileOptions compile;
  // The host's threads. They outlive the plugin's devices.
  ParallelFor* parallel_for = nullptr;
  // Null for a value that is not stated.
  std::function<const char*(const char* section, const char* key)>
      platform_value;
};

}  // namespace strake::sdk

#endif  // STRAKE_BACKENDS_SDK_SETTINGS_H_
