// What a plugin is created with: its options, the platform description and the
// host's threads. Part of plugin.h.

#ifndef STRAKE_BACKENDS_INTERNAL_PLUGIN_SETTINGS_H_
#define STRAKE_BACKENDS_INTERNAL_PLUGIN_SETTINGS_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/parallel_for.h"

namespace strake::plugin {

// Valid during create only, as is the text that it returns.
class Settings {
 public:
  Settings(const StrakeCreateInfo& info, ParallelFor& parallel_for)
      : info_(info), parallel_for_(parallel_for) {}

  // The SoC's name and the compile options.
  const StrakeCreateInfo& info() const { return info_; }

  // The host's threads. They outlive the plugin's devices.
  ParallelFor* parallel_for() const { return &parallel_for_; }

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

 private:
  const StrakeCreateInfo& info_;
  ParallelFor& parallel_for_;
};

}  // namespace strake::plugin

#endif  // STRAKE_BACKENDS_INTERNAL_PLUGIN_SETTINGS_H_
