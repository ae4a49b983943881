// What a C++ plugin is written with. Implement a Device, and get the C table of
// plugin_abi.h from it, with its errors, handles and exceptions dealt with.
//
//   class MyDevice final : public sdk::Device { ... };
//
//   absl::StatusOr<sdk::Devices> Create(const sdk::Settings& settings);
//
//   STRAKE_DEFINE_PLUGIN(MyPluginEntry, "mine", "1.0", Create)
//
// Include this header for all of:
//
//   device.h      Devices, kernels, queues and events.
//   settings.h    The options and the platform description.
//   work_queue.h  A queue that is a thread.
//
// The SDK is linked into the plugin, which so runs on any host of ABI 1.x. The
// ABI's rules on threads and lifetimes hold for the methods that stand for its
// entries. A plugin that is to unmap must use no absl::Mutex, which leaves a
// destructor behind in each thread that waits on it.

#ifndef STRAKE_BACKENDS_SDK_PLUGIN_H_
#define STRAKE_BACKENDS_SDK_PLUGIN_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/sdk/device.h"      // IWYU pragma: export
#include "strake/backends/sdk/settings.h"    // IWYU pragma: export
#include "strake/backends/sdk/work_queue.h"  // IWYU pragma: export

// Not for plugins, which use the macro below.
namespace strake::sdk::internal {

struct Definition {
  const char* name;
  const char* version;
  absl::StatusOr<Devices> (*create)(const Settings& settings);
};

// The two halves of Table().
StrakePlugin MakeTable(const Definition& definition,
                       decltype(StrakePlugin::create) create);
StrakeStatus CreateInstance(const Definition& definition,
                            const StrakeCreateInfo* info, void** backend,
                            StrakeError* error);

// What strake_plugin_entry() returns.
template <const Definition& kDefinition>
const StrakePlugin* Table(uint32_t host_abi_major) {
  static const StrakePlugin table = MakeTable(
      kDefinition,
      [](const StrakeCreateInfo* info, void** backend, StrakeError* error) {
        return CreateInstance(kDefinition, info, backend, error);
      });
  return host_abi_major == STRAKE_ABI_MAJOR ? &table : nullptr;
}

}  // namespace strake::sdk::internal

// Defines the entry point twice: as `function`, and under the ABI's name. That
// one is weak, so that several plugins can be linked into one program. `name`
// and `version` are as in StrakePlugin. Use it in the global namespace.
#define STRAKE_DEFINE_PLUGIN(function, name, version, create)            \
  const StrakePlugin* function(uint32_t host_abi_major,                  \
                               uint32_t /*host_abi_minor*/) {            \
    static constexpr ::strake::sdk::internal::Definition kDefinition = { \
        name, version, create};                                          \
    return ::strake::sdk::internal::Table<kDefinition>(host_abi_major);  \
  }                                                                      \
  [[gnu::weak]] const StrakePlugin* strake_plugin_entry(                 \
      uint32_t host_abi_major, uint32_t host_abi_minor) {                \
    return function(host_abi_major, host_abi_minor);                     \
  }

#endif  // STRAKE_BACKENDS_SDK_PLUGIN_H_
