// What the entries of a plugin's table share. Not for the plugins themselves.

#ifndef STRAKE_BACKENDS_SDK_ENTRIES_H_
#define STRAKE_BACKENDS_SDK_ENTRIES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "absl/status/status.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/sdk/device.h"
#include "strake/backends/sdk/schema_table.h"
#include "strake/platform/internal/process_mark.h"
#include "strake/tensor/memory.h"

namespace strake::sdk::internal {

// What an entry receives as `device`.
struct DeviceState {
  static DeviceState& Of(void* handle) {
    return *static_cast<DeviceState*>(handle);
  }

  bool IsLostToFork() const {
    return !device->traits().survives_fork && process.InForkedChild();
  }

  ProcessMark process;
  std::unique_ptr<Device> device;
  const char* plugin_name = nullptr;
  StrakeMemory memory_table{};
  StrakeEngine engine{};
  StrakeDevice description{};
  SchemaTable schemas;

  // MemorySpace::Free() takes a size, which the ABI's free does not. Importing
  // the same memory twice may repeat a handle.
  std::mutex mutex;
  std::multimap<MemoryHandle, int64_t> buffer_sizes;
  std::multimap<MemoryHandle, int64_t> pinned_sizes;
};

inline Access AccessOf(uint32_t flags) {
  return static_cast<Access>(flags & static_cast<uint32_t>(Access::kReadWrite));
}

// Requires: `traits.memory` is not null.
StrakeMemory MakeMemoryTable(const Device::Traits& traits);

// Requires: `traits.engine` is set.
StrakeEngine MakeEngine(const Device::Traits& traits);

// The space's StartTransfer(), and the wait for it.
absl::Status RunTransfer(MemorySpace& space, const Transfer& transfer);

// The first line is the message, and the rest its detail.
inline StrakeStatus Report(const absl::Status& status, StrakeError* error) {
  std::string_view text = status.message();
  const size_t size =
      std::min({text.find('\n'), text.size(), error->message_capacity - 1});
  error->message[text.copy(error->message, size)] = '\0';
  text.remove_prefix(size);
  if (text.starts_with('\n')) text.remove_prefix(1);
  if (!text.empty()) error->add_detail(error, text.data(), text.size());
  return status.raw_code();
}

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

// Applies Device::Traits::driver_mutex.
inline std::unique_lock<std::mutex> LockDriver(const DeviceState& state) {
  std::mutex* mutex = state.device->traits().driver_mutex;
  if (mutex == nullptr) return {};
  return std::unique_lock(*mutex);
}

// `kEntry` under that lock, unless the device is lost. The field that takes it
// deduces the arguments.
template <auto kEntry, typename Result, typename... Arguments>
Result Serialized(void* device, Arguments... arguments) {
  const DeviceState& state = DeviceState::Of(device);
  if (state.IsLostToFork()) [[unlikely]] {
    if constexpr ((std::is_same_v<Arguments, StrakeError*> || ...)) {
      return StrakeFail(std::get<StrakeError*>(std::tuple(arguments...)),
                        STRAKE_FAILED_PRECONDITION,
                        "the driver was started before fork(), and does not "
                        "survive it; load %s only after forking",
                        state.plugin_name);
    } else {
      return Result();
    }
  }
  const auto lock = LockDriver(state);
  return kEntry(device, arguments...);
}

}  // namespace strake::sdk::internal

#endif  // STRAKE_BACKENDS_SDK_ENTRIES_H_
