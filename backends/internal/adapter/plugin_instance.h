#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_INSTANCE_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_INSTANCE_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend_options.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/parallel_for.h"

namespace strake::adapter {

// A plugin between its create and its destroy, with what the host has lent it.
// Everything that holds one of the plugin's handles shares this, directly or
// through its device, and that alone keeps the library open.
class PluginInstance {
 public:
  static absl::StatusOr<std::shared_ptr<const PluginInstance>> Create(
      const StrakePlugin& plugin, const BackendOptions& options,
      std::shared_ptr<ParallelFor> parallel_for, std::shared_ptr<void> library);

  PluginInstance(const PluginInstance&) = delete;
  PluginInstance& operator=(const PluginInstance&) = delete;
  ~PluginInstance();

  // Of full length, so an entry that the plugin lacks is null.
  const StrakePlugin& table() const { return table_; }
  std::string_view name() const { return table_.name; }
  void* handle() const { return handle_; }
  const BackendOptions& options() const { return host_.options; }
  ParallelFor* threads() const { return host_.threads.get(); }

 private:
  struct Host : StrakeHost {
    Host(BackendOptions options, std::shared_ptr<ParallelFor> threads);

    BackendOptions options;
    std::shared_ptr<ParallelFor> threads;
  };

  PluginInstance(std::shared_ptr<void> library, const StrakePlugin& table,
                 Host host);
  absl::Status Start();

  std::shared_ptr<void> library_;  // First, so that it goes last.
  StrakePlugin table_;
  Host host_;
  void* handle_ = nullptr;
  bool started_ = false;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_PLUGIN_INSTANCE_H_
