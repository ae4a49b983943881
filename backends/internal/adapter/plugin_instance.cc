#include "strake/backends/internal/adapter/plugin_instance.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend_options.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"

namespace strake::adapter {

static_assert(STRAKE_CORE_AI == static_cast<int>(CoreType::kAiCore));
static_assert(STRAKE_CORE_VECTOR == static_cast<int>(CoreType::kVectorCore));

PluginInstance::Host::Host(BackendOptions options,
                           std::shared_ptr<ParallelFor> threads)
    : StrakeHost{.struct_size = sizeof(StrakeHost),
                 .abi_major = STRAKE_ABI_MAJOR,
                 .abi_minor = STRAKE_ABI_MINOR,
                 .concurrency = ConcurrencyOf(threads.get())},
      options(std::move(options)),
      threads(std::move(threads)) {
  parallel_for = [](const StrakeHost* host, int64_t task_count,
                    void (*task)(void*, int64_t), void* context) {
    RunTasks(static_cast<const Host*>(host)->threads.get(), task_count,
             [&](int64_t index) { task(context, index); });
  };
  platform_value = [](const StrakeHost* host, const char* section,
                      const char* key) -> const char* {
    const auto& platform = static_cast<const Host*>(host)->options.platform;
    if (!platform || section == nullptr || key == nullptr) return nullptr;
    const std::optional<std::string_view> text =
        platform->GetText(section, key);
    return text ? text->data() : nullptr;
  };
}

absl::StatusOr<std::shared_ptr<const PluginInstance>> PluginInstance::Create(
    const StrakePlugin& plugin, const BackendOptions& options,
    std::shared_ptr<ParallelFor> parallel_for, std::shared_ptr<void> library) {
  STRAKE_ASSIGN_OR_RETURN(const StrakePlugin table, ReadPluginTable(plugin));
  STRAKE_ASSIGN_OR_RETURN(BackendOptions resolved, options.Resolve());
  std::shared_ptr<PluginInstance> instance(
      new PluginInstance(std::move(library), table,
                         Host(std::move(resolved), std::move(parallel_for))));
  STRAKE_RETURN_IF_ERROR(instance->Start());
  return instance;
}

PluginInstance::PluginInstance(std::shared_ptr<void> library,
                               const StrakePlugin& table, Host host)
    : library_(std::move(library)), table_(table), host_(std::move(host)) {}

PluginInstance::~PluginInstance() {
  if (started_) table_.destroy(handle_);
}

absl::Status PluginInstance::Start() {
  const BackendOptions& given = options();
  std::vector<StrakeOption> settings;
  std::vector<const StrakeOption*> pointers;
  settings.reserve(given.settings.size());
  pointers.reserve(given.settings.size());
  for (const auto& [key, value] : given.settings) {
    settings.push_back({sizeof(StrakeOption), key.c_str(), value.c_str()});
    pointers.push_back(&settings.back());
  }
  const StrakeCreateInfo info = {
      .struct_size = sizeof(StrakeCreateInfo),
      .host = &host_,
      .platform = given.platform ? given.platform->name().c_str() : nullptr,
      .core_type = static_cast<int32_t>(given.compile.core_type),
      .core_count = static_cast<int32_t>(given.compile.core_count.value_or(0)),
      .l1_fusion = given.compile.l1_fusion ? 1 : 0,
      .option_count = pointers.size(),
      .options = pointers.data(),
  };
  PluginError error;
  const StrakeStatus code = table_.create(&info, &handle_, &error);
  started_ = code == STRAKE_OK;
  return error.ToStatus(code, absl::StrCat(name(), " failed to start"));
}

}  // namespace strake::adapter
