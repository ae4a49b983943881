// Applies Device::Traits::driver_mutex. Not for the plugins themselves.

#ifndef STRAKE_BACKENDS_INTERNAL_PLUGIN_SERIALIZED_H_
#define STRAKE_BACKENDS_INTERNAL_PLUGIN_SERIALIZED_H_

#include <mutex>

#include "strake/backends/internal/plugin/device_state.h"

namespace strake::plugin {

inline std::unique_lock<std::mutex> LockDriver(const DeviceState& state) {
  std::mutex* mutex = state.device->traits().driver_mutex;
  if (mutex == nullptr) return {};
  return std::unique_lock(*mutex);
}

// `kEntry` under that lock. The field that takes it deduces the arguments.
template <auto kEntry, typename Result, typename... Arguments>
Result Serialized(void* device, Arguments... arguments) {
  const auto lock = LockDriver(DeviceState::Of(device));
  return kEntry(device, arguments...);
}

}  // namespace strake::plugin

#endif  // STRAKE_BACKENDS_INTERNAL_PLUGIN_SERIALIZED_H_
