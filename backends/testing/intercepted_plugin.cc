#include "strake/backends/testing/intercepted_plugin.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "strake/backends/plugin_abi.h"

namespace strake {

struct InterceptedPlugin::Rule {
  const char* name;
  int objects_made = 0;        // Negative for an entry that releases.
  bool always_called = false;  // The ABI has it take effect even if it fails.
};

InterceptedPlugin* InterceptedPlugin::current_ = nullptr;

// `Field` gives each entry static variables of its own.
template <auto Field, typename Result, typename... Arguments>
void InterceptedPlugin::Intercept(Result (*&entry)(Arguments...),
                                  const Rule& rule) {
  static Result (*real)(Arguments...);
  static Rule kept;
  if (entry == nullptr) return;
  real = entry;
  kept = rule;
  entry = [](Arguments... arguments) -> Result {
    if constexpr (std::is_void_v<Result>) {
      real(arguments...);
      current_->live_objects_ += kept.objects_made;
    } else {
      const bool fails = current_->fails_(kept.name);
      if (!fails || kept.always_called) {
        const StrakeStatus status = real(arguments...);
        if (status != STRAKE_OK) return status;
        current_->live_objects_ += kept.objects_made;
      }
      if (!fails) return STRAKE_OK;
      return StrakeFail(std::get<StrakeError*>(std::tuple(arguments...)),
                        STRAKE_UNAVAILABLE, "injected into %s", kept.name);
    }
  };
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define STRAKE_INTERCEPT(table, field, ...)                 \
  Intercept<&decltype(table)::field>(current_->table.field, \
                                     {#field, __VA_ARGS__})
// NOLINTEND(bugprone-macro-parentheses)

InterceptedPlugin::InterceptedPlugin(
    StrakePluginEntry real, std::function<bool(std::string_view)> fails)
    : real_(*real(STRAKE_ABI_MAJOR, STRAKE_ABI_MINOR)),
      fails_(std::move(fails)),
      plugin_(real_) {
  current_ = this;
  plugin_.get_device = GetDevice;
  STRAKE_INTERCEPT(plugin_, create, 1);
  STRAKE_INTERCEPT(plugin_, destroy, -1);
  STRAKE_INTERCEPT(plugin_, choose_layouts, 0);
  STRAKE_INTERCEPT(plugin_, compile, 0);
  STRAKE_INTERCEPT(plugin_, load_kernel, 1);
  STRAKE_INTERCEPT(plugin_, unload_kernel, -1);
  plugin_.launch = [](void* device, const StrakeLaunch* launch, void** event,
                      StrakeError* error) {
    const StrakeStatus status =
        current_->real_.launch(device, launch, event, error);
    if (*event != nullptr) ++current_->live_objects_;
    return status;
  };
  STRAKE_INTERCEPT(plugin_, launch, 0);
}

InterceptedPlugin::~InterceptedPlugin() { current_ = nullptr; }

const StrakePlugin* InterceptedPlugin::Entry(uint32_t /*abi_major*/,
                                             uint32_t /*abi_minor*/) {
  return &current_->plugin_;
}

const StrakeDevice* InterceptedPlugin::GetDevice(void* backend, size_t index) {
  if (index > 0) return nullptr;
  StrakeDevice& device = current_->device_;
  device = *current_->real_.get_device(backend, 0);
  if (device.memory != nullptr) {
    current_->memory_ = *std::exchange(device.memory, &current_->memory_);
    STRAKE_INTERCEPT(memory_, allocate, 1);
    STRAKE_INTERCEPT(memory_, import_memory, 1);
    STRAKE_INTERCEPT(memory_, free, -1);
    STRAKE_INTERCEPT(memory_, begin_host_access, 1);
    STRAKE_INTERCEPT(memory_, end_host_access, -1, /*always_called=*/true);
    STRAKE_INTERCEPT(memory_, write_back, 0);
    STRAKE_INTERCEPT(memory_, invalidate, 0);
    STRAKE_INTERCEPT(memory_, upload, 0);
    STRAKE_INTERCEPT(memory_, download, 0);
    STRAKE_INTERCEPT(memory_, copy, 0);
    STRAKE_INTERCEPT(memory_, allocate_pinned, 1);
    STRAKE_INTERCEPT(memory_, free_pinned, -1);
  }
  if (device.engine != nullptr) {
    static decltype(StrakeEngine::start_transfer) real;
    current_->engine_ = *std::exchange(device.engine, &current_->engine_);
    real = current_->engine_.start_transfer;
    current_->engine_.start_transfer = [](void* handle,
                                          const StrakeTransfer* transfer,
                                          void** event, StrakeError* error) {
      const StrakeStatus status = real(handle, transfer, event, error);
      if (*event != nullptr) ++current_->live_objects_;
      return status;
    };
    STRAKE_INTERCEPT(engine_, start_transfer, 0);
  }
  if (device.queues != nullptr) {
    current_->queues_ = *std::exchange(device.queues, &current_->queues_);
    STRAKE_INTERCEPT(queues_, create_queue, 1);
    STRAKE_INTERCEPT(queues_, destroy_queue, -1);
    STRAKE_INTERCEPT(queues_, wait_event, 0, /*always_called=*/true);
    STRAKE_INTERCEPT(queues_, release_event, -1);
    STRAKE_INTERCEPT(queues_, queue_wait, 0);
  }
  return &device;
}

#undef STRAKE_INTERCEPT

}  // namespace strake
