// The ABI's memory table and engine over a MemorySpace.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/internal/adapter/abi_values.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/sdk/device.h"
#include "strake/backends/sdk/entries.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::sdk::internal {
namespace {

static_assert(static_cast<int>(Access::kRead) == STRAKE_ACCESS_READ &&
              static_cast<int>(Access::kWrite) == STRAKE_ACCESS_WRITE);

MemorySpace& SpaceOf(void* device) {
  return *DeviceState::Of(device).device->traits().memory;
}

// One of a device's two spaces, with the sizes of its allocations.
struct Heap {
  Heap(void* device, bool pinned)
      : state(DeviceState::Of(device)),
        space(pinned ? *state.device->traits().pinned_memory : SpaceOf(device)),
        sizes(pinned ? state.pinned_sizes : state.buffer_sizes) {}

  absl::Status Keep(const absl::StatusOr<MemoryHandle>& handle,
                    int64_t byte_size, void** buffer) const {
    if (!handle.ok()) return handle.status();
    try {
      const std::lock_guard lock(state.mutex);
      sizes.emplace(*handle, byte_size);
    } catch (...) {
      space.Free(*handle, byte_size);
      throw;
    }
    *buffer = *handle;
    return absl::OkStatus();
  }

  DeviceState& state;
  MemorySpace& space;
  std::multimap<MemoryHandle, int64_t>& sizes;
};

template <bool kPinned>
StrakeStatus Allocate(void* device, int64_t byte_size, int64_t alignment,
                      void** buffer, StrakeError* error) {
  return RunEntry(error, [&] {
    const Heap heap(device, kPinned);
    const int64_t line = heap.space.line_bytes();
    const std::optional<int64_t> size =
        CheckedInt(byte_size).RoundUpTo(line).value();
    if (!size) {
      return absl::ResourceExhaustedError(
          absl::StrCat("cannot allocate ", byte_size, " bytes"));
    }
    return heap.Keep(heap.space.Allocate(*size, std::max(alignment, line)),
                     *size, buffer);
  });
}

StrakeStatus Import(void* device, const StrakeImport* memory, void** buffer,
                    StrakeError* error) {
  return RunEntry(error, [&] {
    ExternalMemory external = {.pointer = memory->pointer,
                               .descriptor = memory->file_descriptor,
                               .byte_size = memory->byte_size};
    external.read_only = STRAKE_HAS_FIELD(StrakeImport, memory, flags) &&
                         (memory->flags & STRAKE_IMPORT_FLAG_READ_ONLY) != 0;
    if (memory->kind == STRAKE_IMPORT_FILE_DESCRIPTOR) {
      external.type = ExternalMemory::Type::kFileDescriptor;
    } else if (memory->kind == STRAKE_IMPORT_NATIVE_HANDLE) {
      external.type = ExternalMemory::Type::kDriverObject;
    } else if (memory->kind != STRAKE_IMPORT_HOST_ADDRESS) {
      return absl::UnimplementedError(
          absl::StrCat("unknown kind of import ", memory->kind));
    }
    const Heap heap(device, /*pinned=*/false);
    return heap.Keep(heap.space.Import(external), memory->byte_size, buffer);
  });
}

template <bool kPinned>
void Free(void* device, void* buffer) {
  const Heap heap(device, kPinned);
  std::unique_lock lock(heap.state.mutex);
  const auto entry = heap.sizes.extract(buffer);
  lock.unlock();
  if (entry) heap.space.Free(buffer, entry.mapped());
}

uint64_t DeviceAddress(void* device, void* buffer) {
  return SpaceOf(device).DeviceAddress(buffer).value_or(0);
}

StrakeStatus BeginHostAccess(void* device, void* buffer, int64_t offset,
                             int64_t size, uint32_t access, void** address,
                             StrakeError* error) {
  return RunEntry(error, [&] {
    STRAKE_ASSIGN_OR_RETURN(
        *address, SpaceOf(device).BeginHostAccess(buffer, {offset, size},
                                                  AccessOf(access)));
    return absl::OkStatus();
  });
}

StrakeStatus EndHostAccess(void* device, void* buffer, int64_t offset,
                           int64_t size, uint32_t access, void* address,
                           StrakeError* error) {
  return RunEntry(error, [&] {
    return SpaceOf(device).EndHostAccess(buffer, {offset, size},
                                         AccessOf(access),
                                         static_cast<std::byte*>(address));
  });
}

template <absl::Status (MemorySpace::*kMethod)(MemoryHandle, ByteRange)>
StrakeStatus SyncLines(void* device, void* buffer, int64_t offset, int64_t size,
                       StrakeError* error) {
  return RunEntry(error, [&] {
    return (SpaceOf(device).*kMethod)(buffer, {offset, size});
  });
}

StrakeStatus Upload(void* device, void* buffer, int64_t offset,
                    const void* from, int64_t size, StrakeError* error) {
  return RunEntry(error, [&] {
    return SpaceOf(device).Upload(
        {static_cast<const std::byte*>(from), static_cast<size_t>(size)},
        buffer, offset);
  });
}

StrakeStatus Download(void* device, void* buffer, int64_t offset, void* to,
                      int64_t size, StrakeError* error) {
  return RunEntry(error, [&] {
    return SpaceOf(device).Download(
        buffer, offset,
        {static_cast<std::byte*>(to), static_cast<size_t>(size)});
  });
}

StrakeStatus Copy(void* device, void* from, int64_t from_offset, void* to,
                  int64_t to_offset, int64_t size, StrakeError* error) {
  return RunEntry(error, [&] {
    return SpaceOf(device).CopyOnDevice(from, {from_offset, size}, to,
                                        to_offset);
  });
}

StrakeStatus StartTransfer(void* device, const StrakeTransfer* given,
                           void** event, StrakeError* error) {
  return RunEntry(error, [&] {
    using Kind = Transfer::Kind;
    absl::InlinedVector<CopyNest, 4> nests;
    nests.reserve(given->nest_count);
    for (const auto& nest : std::span(given->nests, given->nest_count)) {
      nests.push_back(adapter::FromAbi(nest));
    }
    const Transfer transfer = {given->from_device == nullptr ? Kind::kUpload
                               : given->to_device == nullptr ? Kind::kDownload
                                                             : Kind::kCopy,
                               given->from, given->to, nests};
    if (given->queue == nullptr) return RunTransfer(SpaceOf(device), transfer);
    const auto peer = [&](void* side) {
      return side == nullptr || side == device
                 ? nullptr
                 : DeviceState::Of(side).device.get();
    };
    STRAKE_ASSIGN_OR_RETURN(
        std::unique_ptr<Event> started,
        static_cast<Queue*>(given->queue)
            ->StartTransfer(
                transfer, {peer(given->from_device), peer(given->to_device)}));
    *event = started.release();
    return absl::OkStatus();
  });
}

}  // namespace

StrakeMemory MakeMemoryTable(const Device::Traits& traits) {
  StrakeMemory table = {.struct_size = sizeof(StrakeMemory),
                        .line_bytes = traits.memory->line_bytes(),
                        .allocate = Serialized<Allocate<false>>,
                        .free = Serialized<Free<false>>,
                        .import_memory = Serialized<Import>};
  if (traits.memory->kind() == MemoryKind::kDevice) {
    table.upload = Serialized<Upload>;
    table.download = Serialized<Download>;
  } else {
    table.begin_host_access = Serialized<BeginHostAccess>;
    table.end_host_access = Serialized<EndHostAccess>;
  }
  if (traits.memory_is_incoherent) {
    table.write_back = Serialized<SyncLines<&MemorySpace::WriteBack>>;
    table.invalidate = Serialized<SyncLines<&MemorySpace::Invalidate>>;
  }
  if (traits.memory_has_addresses) {
    table.device_address = Serialized<DeviceAddress>;
  }
  if (traits.memory_copies) table.copy = Serialized<Copy>;
  if (traits.memory->device_claim() == DeviceClaim::kAllocation) {
    table.flags |= STRAKE_MEMORY_CLAIMS_WHOLE_BUFFERS;
  }
  if (traits.pinned_memory != nullptr) {
    table.allocate_pinned = Serialized<Allocate<true>>;
    table.free_pinned = Serialized<Free<true>>;
  }
  return table;
}

StrakeEngine MakeEngine(const Device::Traits& traits) {
  StrakeEngine engine = adapter::ToAbi(*traits.engine);
  engine.start_transfer = Serialized<StartTransfer>;
  return engine;
}

absl::Status RunTransfer(MemorySpace& space, const Transfer& transfer) {
  STRAKE_ASSIGN_OR_RETURN(TransferWait wait, space.StartTransfer(transfer));
  return wait == nullptr ? absl::OkStatus() : wait();
}

}  // namespace strake::sdk::internal
