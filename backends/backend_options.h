// What a backend is created with. Part of backend.h.

#ifndef STRAKE_BACKENDS_BACKEND_OPTIONS_H_
#define STRAKE_BACKENDS_BACKEND_OPTIONS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "strake/platform/observer.h"
#include "strake/platform/platform_info.h"

namespace strake {

struct BackendOptions {
  // The chip to stand for or compile for, if the backend needs to be told.
  std::optional<PlatformInfo> platform;
  CompileOptions compile;

  // The backend's own options. It refuses those that it does not know.
  std::map<std::string, std::string> settings;

  // Told of the devices' launches and queued copies, with their timestamps
  // where there are any, and of what their memory is asked to do.
  std::shared_ptr<Observer> observer;

  // With the compile options checked against the platform and their defaults
  // filled in. Returns what PlatformInfo::Resolve() does, and InvalidArgument
  // for an SoC's name without a platform, a core type or count that no chip
  // has, or a NUL in a setting.
  absl::StatusOr<BackendOptions> Resolve() const;

  // Covers all but the observer, and is the same in every process and release.
  // Resolve the options first, so that a default and its value give the same.
  uint64_t fingerprint() const;

  // For messages.
  std::string ToString() const;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_BACKEND_OPTIONS_H_
