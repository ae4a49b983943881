// Stands between the host and a real plugin, to fail its calls and to count
// what the host has not released.

#ifndef STRAKE_BACKENDS_TESTING_INTERCEPTED_PLUGIN_H_
#define STRAKE_BACKENDS_TESTING_INTERCEPTED_PLUGIN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "strake/backends/plugin_abi.h"

namespace strake {

// An entry point takes no context, so only one of these may live at a time. It
// shows the plugin's first device, and must be called from one thread.
class InterceptedPlugin {
 public:
  // `fails` is asked at each call of an entry that can fail. If it says so, the
  // host gets Unavailable, "injected into ENTRY". The plugin does not see that
  // call, unless it is end_host_access or wait_event.
  InterceptedPlugin(StrakePluginEntry real,
                    std::function<bool(std::string_view entry)> fails);
  InterceptedPlugin(const InterceptedPlugin&) = delete;
  InterceptedPlugin& operator=(const InterceptedPlugin&) = delete;
  ~InterceptedPlugin();

  // For BackendLoader::LoadLinked().
  static const StrakePlugin* Entry(uint32_t abi_major, uint32_t abi_minor);

  // The instances, buffers, mappings, kernels, queues and events that are live.
  int64_t live_objects() const { return live_objects_; }

 private:
  struct Rule;

  template <auto Field, typename Result, typename... Arguments>
  static void Intercept(Result (*&entry)(Arguments...), const Rule& rule);
  static const StrakeDevice* GetDevice(void* backend, size_t index);

  static InterceptedPlugin* current_;

  const StrakePlugin& real_;
  std::function<bool(std::string_view)> fails_;
  int64_t live_objects_ = 0;
  StrakePlugin plugin_ = {};
  StrakeDevice device_ = {};
  StrakeMemory memory_ = {};
  StrakeQueues queues_ = {};
  StrakeEngine engine_ = {};
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_TESTING_INTERCEPTED_PLUGIN_H_
