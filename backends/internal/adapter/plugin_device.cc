#include "strake/backends/internal/adapter/plugin_device.h"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/abi_subgraph.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/internal/adapter/plugin_schemas.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/kernel.h"
#include "strake/backends/ops/op_set.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/queue.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/observed_memory.h"

namespace strake::adapter {
namespace {

// Stops a get_device that never returns null.
constexpr size_t kMaxDevices = 4096;

struct BinaryReceiver : StrakeBinary {
  BinaryReceiver() : StrakeBinary{sizeof(StrakeBinary), &Append, 0} {}

  static void Append(StrakeBinary* binary, const void* data, size_t size) {
    std::vector<std::byte>& bytes = static_cast<BinaryReceiver*>(binary)->bytes;
    const auto* begin = static_cast<const std::byte*>(data);
    bytes.insert(bytes.end(), begin, begin + size);
  }

  std::vector<std::byte> bytes;
};

class PluginDevice final : public Device {
 public:
  PluginDevice(DeviceInfo info, std::shared_ptr<MemorySpace> memory,
               std::shared_ptr<const PluginInstance> plugin,
               DeviceEntries entries, std::vector<OpSchema> schemas)
      : Device(std::move(info), std::move(memory)),
        plugin_(std::move(plugin)),
        entries_(std::move(entries)),
        schemas_(std::move(schemas)) {}

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const override {
    return CreatePluginQueue(*this, entries_);
  }

  const void* FindExtension(std::string_view name) const override {
    if (table().find_extension == nullptr || absl::StrContains(name, '\0')) {
      return nullptr;
    }
    return table().find_extension(entries_.handle, std::string(name).c_str());
  }

  void AddSchemasTo(OpSet& ops) const override {
    for (const OpSchema& schema : schemas_) ops.Add(schema).IgnoreError();
  }

 private:
  const StrakePlugin& table() const { return plugin_->table(); }

  absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const override {
    for (const OpSchema& schema : schemas_) {
      if (schema.name != op.op.name()) continue;
      STRAKE_RETURN_IF_ERROR(
          schema.CheckOperands(op.op, op.input_types(), op.output_types()));
    }
    return AskForLayouts(*plugin_, entries_.handle, op);
  }

  absl::StatusOr<std::vector<SubgraphClaim>> DoChooseClaims(
      const Subgraph& run) const override {
    ClaimReceiver receiver;
    if (entries_.choose_claims != nullptr) {
      const AbiSubgraph abi_run(run);
      PluginError error;
      STRAKE_RETURN_IF_ERROR(error.ToStatus(
          entries_.choose_claims(entries_.handle, abi_run.get(), &receiver,
                                 &error),
          absl::StrCat(plugin_->name(), " cannot choose its claims")));
    }
    return std::move(receiver.claims);
  }

  absl::StatusOr<KernelBinary> DoCompile(
      const KernelSpec& spec) const override {
    const std::string context =
        absl::StrCat(plugin_->name(), " cannot compile ", spec.kernel_name());
    if (table().compile == nullptr) {
      return absl::UnimplementedError(absl::StrCat(
          context, ": it has no compiler, and takes only ready-made binaries"));
    }
    const AbiKernelSpec abi_spec(spec);
    BinaryReceiver binary;
    PluginError error;
    STRAKE_RETURN_IF_ERROR(error.ToStatus(
        table().compile(entries_.handle, abi_spec.get(), &binary, &error),
        context));
    return KernelBinary{
        .bytes = std::move(binary.bytes),
        .cacheable = (binary.flags & STRAKE_BINARY_NOT_CACHEABLE) == 0};
  }

  absl::StatusOr<std::shared_ptr<const Kernel>> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte> binary) const override {
    const std::string context =
        absl::StrCat(plugin_->name(), " cannot load ", spec.kernel_name());
    const AbiKernelSpec abi_spec(spec);
    StrakeKernel loaded = {.struct_size = sizeof(StrakeKernel)};
    PluginError error;
    STRAKE_RETURN_IF_ERROR(error.ToStatus(
        table().load_kernel(entries_.handle, abi_spec.get(), binary.data(),
                            binary.size(), &loaded, &error),
        context));
    absl::Cleanup undo = [&] {
      table().unload_kernel(entries_.handle, loaded.handle);
    };
    auto kernel = std::make_shared<const PluginKernel>(
        *this, entries_, spec, loaded, std::move(binary));
    std::move(undo).Cancel();
    if (loaded.scratch_bytes < 0) {
      return absl::InternalError(absl::StrCat(
          context, ": it asks for ", loaded.scratch_bytes, " scratch bytes"));
    }
    return kernel;
  }

  std::shared_ptr<const PluginInstance> plugin_;
  DeviceEntries entries_;
  std::vector<OpSchema> schemas_;
};

std::string TextOr(const char* text, std::string_view fallback) {
  return text != nullptr ? text : std::string(fallback);
}

absl::StatusOr<std::shared_ptr<Device>> OpenDevice(
    const std::shared_ptr<const PluginInstance>& plugin,
    const StrakeDevice& device,
    const std::shared_ptr<std::vector<Sibling>>& siblings) {
  const std::string label = absl::StrCat(plugin->name(), ":", siblings->size());
  DeviceEntries entries = {.plugin = &plugin->table(),
                           .handle = device.handle,
                           .threads = plugin->threads(),
                           .siblings = siblings};
  if (device.queues != nullptr) {
    entries.queues = Widen(*device.queues);
    STRAKE_RETURN_IF_ERROR(CheckRequired(
        absl::StrCat("the queue table of ", label, " (",
                     device.queues->struct_size, " bytes)"),
        {{"create_queue", entries.queues.create_queue != nullptr},
         {"destroy_queue", entries.queues.destroy_queue != nullptr},
         {"wait_event", entries.queues.wait_event != nullptr},
         {"release_event", entries.queues.release_event != nullptr}}));
  }
  if (device.engine != nullptr) {
    entries.engine = Widen(*device.engine);
    STRAKE_RETURN_IF_ERROR(CheckRequired(
        absl::StrCat("the engine of ", label),
        {{"start_transfer", entries.engine.start_transfer != nullptr},
         {"a memory table", device.memory != nullptr}}));
  }
  STRAKE_ASSIGN_OR_RETURN(
      std::shared_ptr<MemorySpace> memory,
      device.memory == nullptr
          ? HostMemory()
          : OpenMemory(plugin, entries, *device.memory, label));
  memory = ObserveMemory(std::move(memory), plugin->options().observer);
  siblings->push_back({device.handle, memory});
  DeviceInfo info = {
      .backend = std::string(plugin->name()),
      .backend_version = TextOr(plugin->table().version, ""),
      .name = TextOr(device.name, plugin->name()),
      .driver = TextOr(device.driver, ""),
      .options_fingerprint = plugin->options().fingerprint(),
      .memory_bytes = device.memory_bytes,
      .asynchronous = device.queues != nullptr,
      .asynchronous_copies =
          device.queues != nullptr && device.engine != nullptr,
      .abi_minor = plugin->table().abi_minor,
      .observer = plugin->options().observer,
  };
  entries.choose_claims = device.choose_claims;
  info.claims_subgraphs = device.choose_claims != nullptr;
  STRAKE_ASSIGN_OR_RETURN(std::vector<OpSchema> schemas,
                          ReadSchemas(plugin, device.handle));
  return std::make_shared<PluginDevice>(std::move(info), std::move(memory),
                                        plugin, std::move(entries),
                                        std::move(schemas));
}

absl::StatusOr<std::vector<StrakeDevice>> ListDevices(
    const PluginInstance& plugin) {
  if (plugin.table().get_device == nullptr) {
    return std::vector<StrakeDevice>{{sizeof(StrakeDevice), plugin.handle()}};
  }
  std::vector<StrakeDevice> devices;
  while (const StrakeDevice* device =
             plugin.table().get_device(plugin.handle(), devices.size())) {
    if (devices.size() == kMaxDevices) {
      return absl::FailedPreconditionError(
          absl::StrCat(plugin.name(), " lists more than ", kMaxDevices,
                       " devices; get_device must return null past the last"));
    }
    constexpr size_t kRequiredBytes = offsetof(StrakeDevice, name);
    if (device->struct_size < kRequiredBytes) {
      return absl::FailedPreconditionError(absl::StrCat(
          "device ", devices.size(), " of ", plugin.name(), " has struct_size ",
          device->struct_size, ", expected at least ", kRequiredBytes));
    }
    devices.push_back(Widen(*device));
  }
  if (devices.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat(plugin.name(), " lists no device"));
  }
  return devices;
}

}  // namespace

absl::StatusOr<std::vector<std::shared_ptr<Device>>> OpenDevices(
    const std::shared_ptr<const PluginInstance>& plugin) {
  STRAKE_ASSIGN_OR_RETURN(const std::vector<StrakeDevice> listed,
                          ListDevices(*plugin));
  std::vector<std::shared_ptr<Device>> devices(listed.size());
  const auto siblings = std::make_shared<std::vector<Sibling>>();
  for (size_t i = 0; i < listed.size(); ++i) {
    STRAKE_ASSIGN_OR_RETURN(devices[i],
                            OpenDevice(plugin, listed[i], siblings));
  }
  return devices;
}

}  // namespace strake::adapter
