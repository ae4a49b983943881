// What the entries of a plugin's table share. Not for the plugins themselves.

#ifndef STRAKE_BACKENDS_INTERNAL_PLUGIN_DEVICE_STATE_H_
#define STRAKE_BACKENDS_INTERNAL_PLUGIN_DEVICE_STATE_H_

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <new>

#include "absl/status/status.h"
#include "strake/backends/internal/plugin/plugin.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/memory.h"

namespace strake::plugin {

// What an entry receives as `device`.
struct DeviceState {
  static DeviceState& Of(void* handle) {
    return *static_cast<DeviceState*>(handle);
  }

  std::unique_ptr<Device> device;
  const char* plugin_name = nullptr;
  StrakeMemory memory_table{};
  StrakeDevice description{};

  // MemorySpace::Free() takes a size, which the ABI's free does not. Importing
  // the same memory twice may repeat a handle.
  std::mutex mutex;
  std::multimap<MemoryHandle, int64_t> buffer_sizes;
};

// Requires: `traits.memory` is not null.
StrakeMemory MakeMemoryTable(const Device::Traits& traits);

// The first line is the message, and the rest its detail.
StrakeStatus Report(const absl::Status& status, StrakeError* error);

// Runs the body of an entry, which returns an absl::Status and may throw.
template <typename Body>
StrakeStatus RunEntry(StrakeError* error, Body body) {
  try {
    const absl::Status status = body();
    return status.ok() ? STRAKE_OK : Report(status, error);
  } catch (const std::bad_alloc&) {
    return StrakeFail(error, STRAKE_RESOURCE_EXHAUSTED, "out of host memory");
  } catch (const std::exception& exception) {
    return StrakeFail(error, STRAKE_INTERNAL, "%s", exception.what());
  }
}

}  // namespace strake::plugin

#endif  // STRAKE_BACKENDS_INTERNAL_PLUGIN_DEVICE_STATE_H_
