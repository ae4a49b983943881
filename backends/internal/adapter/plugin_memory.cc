#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/internal/adapter/engine.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/internal/adapter/plugin_table.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::adapter {
namespace {

static_assert(STRAKE_ACCESS_READ == static_cast<int>(Access::kRead));
static_assert(STRAKE_ACCESS_WRITE == static_cast<int>(Access::kWrite));

constexpr int64_t kDefaultLineBytes = 64;

int32_t ImportKind(ExternalMemory::Type type) {
  switch (type) {
    case ExternalMemory::Type::kHostPointer:
      return STRAKE_IMPORT_HOST_ADDRESS;
    case ExternalMemory::Type::kFileDescriptor:
      return STRAKE_IMPORT_FILE_DESCRIPTOR;
    case ExternalMemory::Type::kDriverObject:
      return STRAKE_IMPORT_NATIVE_HANDLE;
  }
  return 0;
}

class PluginMemory final : public MemorySpace {
 public:
  PluginMemory(std::shared_ptr<const PluginInstance> plugin,
               const DeviceEntries& entries, const StrakeMemory& table,
               std::string name)
      : MemorySpace(std::move(name),
                    table.begin_host_access != nullptr ? MemoryKind::kShared
                                                       : MemoryKind::kDevice,
                    table.line_bytes,
                    (table.flags & STRAKE_MEMORY_CLAIMS_WHOLE_BUFFERS) != 0
                        ? DeviceClaim::kAllocation
                        : DeviceClaim::kRange),
        plugin_(std::move(plugin)),
        device_(entries.handle),
        table_(table),
        limits_(FromAbi(entries.engine)),
        has_queues_(entries.queues.create_queue != nullptr),
        staging_(table.allocate_pinned == nullptr
                     ? HostMemory()
                     : OpenPinnedMemory(plugin_, device_, table,
                                        this->name() + " pinned")) {
    if (entries.engine.start_transfer != nullptr) {
      engine_.emplace(entries, this->name());
    }
  }

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    MemoryHandle handle = nullptr;
    STRAKE_RETURN_IF_ERROR(
        Call("allocate", table_.allocate, byte_size, alignment, &handle));
    return handle;
  }

  void Free(MemoryHandle handle, int64_t /*byte_size*/) override {
    table_.free(device_, handle);
  }

  absl::StatusOr<MemoryHandle> Import(const ExternalMemory& memory) override {
    StrakeImport import = {.struct_size = sizeof(StrakeImport),
                           .kind = ImportKind(memory.type),
                           .file_descriptor = memory.descriptor,
                           .pointer = memory.pointer,
                           .byte_size = memory.byte_size};
    if (memory.read_only) import.flags |= STRAKE_IMPORT_FLAG_READ_ONLY;
    MemoryHandle handle = nullptr;
    STRAKE_RETURN_IF_ERROR(
        Call("import_memory", table_.import_memory, &import, &handle));
    return handle;
  }

  std::optional<uint64_t> DeviceAddress(MemoryHandle handle) override {
    if (table_.device_address == nullptr) return std::nullopt;
    return table_.device_address(device_, handle);
  }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    void* address = nullptr;
    STRAKE_RETURN_IF_ERROR(Call("begin_host_access", table_.begin_host_access,
                                handle, range.offset, range.size,
                                static_cast<uint32_t>(access), &address));
    if (address == nullptr) {
      EndHostAccess(handle, range, access, nullptr).IgnoreError();
      return absl::InternalError(
          absl::StrCat(name(), ": begin_host_access gave a null address"));
    }
    return static_cast<std::byte*>(address);
  }

  absl::Status EndHostAccess(MemoryHandle handle, ByteRange range,
                             Access access, std::byte* pointer) override {
    return Call("end_host_access", table_.end_host_access, handle, range.offset,
                range.size, static_cast<uint32_t>(access), pointer);
  }

  absl::Status WriteBack(MemoryHandle handle, ByteRange lines) override {
    if (table_.write_back == nullptr) return absl::OkStatus();
    return Call("write_back", table_.write_back, handle, lines.offset,
                lines.size);
  }

  absl::Status Invalidate(MemoryHandle handle, ByteRange lines) override {
    if (table_.invalidate == nullptr) return absl::OkStatus();
    return Call("invalidate", table_.invalidate, handle, lines.offset,
                lines.size);
  }

  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t to_offset) override {
    return Call("upload", table_.upload, to, to_offset, from.data(),
                std::ssize(from));
  }

  absl::Status Download(MemoryHandle from, int64_t from_offset,
                        std::span<std::byte> to) override {
    return Call("download", table_.download, from, from_offset, to.data(),
                std::ssize(to));
  }

  absl::Status CopyOnDevice(MemoryHandle from, ByteRange from_range,
                            MemoryHandle to, int64_t to_offset) override {
    return Call("copy", table_.copy, from, from_range.offset, to, to_offset,
                from_range.size);
  }

  TransferLimits transfer_limits() const override { return limits_; }

  absl::StatusOr<TransferWait> StartTransfer(
      const Transfer& transfer) override {
    return engine_ ? engine_->Start(transfer)
                   : MemorySpace::StartTransfer(transfer);
  }

  bool transfers_overlap_host() const override {
    return engine_ && has_queues_;
  }

  std::shared_ptr<MemorySpace> staging_space() override { return staging_; }

 private:
  template <typename Entry, typename... Arguments>
  absl::Status Call(std::string_view entry_name, Entry entry,
                    Arguments... arguments) const {
    if (entry == nullptr) {
      return absl::UnimplementedError(
          absl::StrCat(name(), " has no ", entry_name));
    }
    PluginError error;
    return error.ToStatus(entry(device_, arguments..., &error), name());
  }

  std::shared_ptr<const PluginInstance> plugin_;
  void* device_;
  StrakeMemory table_;
  TransferLimits limits_;
  bool has_queues_;
  std::shared_ptr<MemorySpace> staging_;
  std::optional<MemoryEngine> engine_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<MemorySpace>> OpenMemory(
    std::shared_ptr<const PluginInstance> plugin, const DeviceEntries& entries,
    const StrakeMemory& given, std::string name) {
  StrakeMemory table = Widen(given);
  const bool maps = table.begin_host_access != nullptr;
  STRAKE_RETURN_IF_ERROR(CheckRequired(
      absl::StrCat("the memory table of ", name, " (", given.struct_size,
                   " bytes)"),
      {{"allocate", table.allocate != nullptr},
       {"free", table.free != nullptr},
       {"end_host_access", !maps || table.end_host_access != nullptr},
       {"begin_host_access or upload", maps || table.upload != nullptr},
       {"begin_host_access or download", maps || table.download != nullptr},
       {"free_pinned",
        table.allocate_pinned == nullptr || table.free_pinned != nullptr}}));
  if (const absl::Status limits =
          CutCopyNests({}, FromAbi(entries.engine)).status();
      !limits.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the engine of ", name, ": ", limits.message()));
  }
  if (table.line_bytes == 0) table.line_bytes = kDefaultLineBytes;
  if (table.line_bytes < 0 ||
      !std::has_single_bit(static_cast<uint64_t>(table.line_bytes))) {
    return absl::FailedPreconditionError(
        absl::StrCat("the memory table of ", name, " has line_bytes ",
                     table.line_bytes, ", expected a power of two"));
  }
  return std::make_shared<PluginMemory>(std::move(plugin), entries, table,
                                        std::move(name));
}

}  // namespace strake::adapter
