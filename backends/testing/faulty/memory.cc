#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/faulty/device.h"

namespace strake::faulty {
namespace {

StrakeStatus Allocate(void* handle, int64_t size, int64_t alignment,
                      void** buffer, StrakeError* error) {
  Device& device = Device::Of(handle);
  if (device.Has("allocate_races") && device.turnstile.Pass(error) != 0) {
    return STRAKE_INTERNAL;
  }
  if (device.Has("cuts_size_to_32_bits")) size = static_cast<uint32_t>(size);
  if (device.Has("ignores_alignment")) alignment = 64;

  const std::lock_guard lock(device.mutex);
  if (size > Device::kMemoryBytes - device.used_bytes) {
    return StrakeFail(error, STRAKE_RESOURCE_EXHAUSTED, "the device is full");
  }
  device.used_bytes += size;
  Storage storage = std::make_shared<std::vector<std::byte>>(2 * size);
  if (device.Has("buffers_overlap")) {
    device.kept.push_back(storage);
    if (device.kept[0]->size() == storage->size()) storage = device.kept[0];
  }
  const uint64_t address =
      (device.next_address + alignment - 1) / alignment * alignment;
  device.next_address = address + size;
  *buffer = new Buffer{storage, size, storage->data(), storage->data() + size,
                       address};
  return STRAKE_OK;
}

void Free(void* handle, void* buffer) {
  Device& device = Device::Of(handle);
  const std::unique_ptr<Buffer> freed(&Buffer::Of(buffer));
  const std::lock_guard lock(device.mutex);
  if (!device.Has("free_keeps_capacity")) device.used_bytes -= freed->size;
  if (device.Has("free_keeps_heap")) device.kept.push_back(freed->storage);
}

StrakeStatus Import(void* handle, const StrakeImport* memory, void** buffer,
                    StrakeError* error) {
  Device& device = Device::Of(handle);
  if (device.Has("imports_anything")) {
    static Buffer nothing;
    *buffer = &nothing;
    return STRAKE_OK;
  }
  if (memory->kind != STRAKE_IMPORT_HOST_ADDRESS) {
    return StrakeFail(error, STRAKE_UNIMPLEMENTED, "host addresses only");
  }
  const StrakeStatus status =
      Allocate(handle, memory->byte_size, 64, buffer, error);
  if (status != STRAKE_OK) return status;
  Buffer& imported = Buffer::Of(*buffer);
#if STRAKE_ABI_MINOR >= 1
  imported.read_only = STRAKE_HAS_FIELD(StrakeImport, memory, flags) &&
                       (memory->flags & STRAKE_IMPORT_FLAG_READ_ONLY) != 0 &&
                       !device.Has("ignores_read_only");
#endif
  if (device.Has("import_copies")) {
    std::memcpy(imported.in_cache, memory->pointer, memory->byte_size);
  } else {
    imported.in_cache = static_cast<std::byte*>(memory->pointer);
  }
  return STRAKE_OK;
}

uint64_t Address(void* /*device*/, void* buffer) {
  return Buffer::Of(buffer).address;
}

StrakeStatus Map(void* device, void* buffer, int64_t offset, int64_t size,
                 uint32_t access, void** address, StrakeError* /*error*/) {
  if (Device::Of(device).Has("map_ignores_offset")) offset = 0;
  *address = Buffer::Of(buffer).in_cache + offset;
  if (Device::Of(device).Has("write_map_discards") &&
      access == STRAKE_ACCESS_WRITE) {
    std::memset(*address, 0, size);
  }
  return STRAKE_OK;
}

StrakeStatus Unmap(void*, void*, int64_t, int64_t, uint32_t, void*,
                   StrakeError*) {
  return STRAKE_OK;
}

StrakeStatus WriteBack(void* device, void* handle, int64_t offset, int64_t size,
                       StrakeError* /*error*/) {
  if (Device::Of(device).Has("skips_write_back")) return STRAKE_OK;
  const Buffer& buffer = Buffer::Of(handle);
  std::memcpy(buffer.on_device + offset, buffer.in_cache + offset, size);
  return STRAKE_OK;
}

StrakeStatus Invalidate(void* device, void* handle, int64_t offset,
                        int64_t size, StrakeError* /*error*/) {
  if (Device::Of(device).Has("skips_invalidate")) return STRAKE_OK;
  const Buffer& buffer = Buffer::Of(handle);
  if (buffer.read_only) return STRAKE_OK;
  if (Device::Of(device).Has("invalidates_whole_buffer")) {
    offset = 0;
    size = buffer.size;
  }
  std::memcpy(buffer.in_cache + offset, buffer.on_device + offset, size);
  return STRAKE_OK;
}

StrakeStatus Upload(void* device, void* buffer, int64_t offset,
                    const void* from, int64_t size, StrakeError* /*error*/) {
  if (Device::Of(device).Has("upload_ignores_offset")) offset = 0;
  std::memcpy(Buffer::Of(buffer).on_device + offset, from, size);
  return STRAKE_OK;
}

StrakeStatus Download(void* /*device*/, void* buffer, int64_t offset, void* to,
                      int64_t size, StrakeError* /*error*/) {
  std::memcpy(to, Buffer::Of(buffer).on_device + offset, size);
  return STRAKE_OK;
}

StrakeStatus Copy(void* device, void* from, int64_t from_offset, void* to,
                  int64_t to_offset, int64_t size, StrakeError* /*error*/) {
  if (Device::Of(device).Has("copies_whole_words")) size -= size % 4;
  std::memcpy(Buffer::Of(to).on_device + to_offset,
              Buffer::Of(from).on_device + from_offset, size);
  return STRAKE_OK;
}

}  // namespace

const StrakeMemory kMappedMemory = {.struct_size = sizeof(StrakeMemory),
                                    .allocate = Allocate,
                                    .free = Free,
                                    .import_memory = Import,
                                    .device_address = Address,
                                    .begin_host_access = Map,
                                    .end_host_access = Unmap,
                                    .write_back = WriteBack,
                                    .invalidate = Invalidate,
                                    .upload = Upload,
                                    .download = Download};

const StrakeMemory kTransferredMemory = {
    .struct_size = sizeof(StrakeMemory),
    .allocate = Allocate,
    .free = Free,
    .upload = Upload,
    .download = Download,
    .copy = Copy,
#if STRAKE_ABI_MINOR >= 1
    .allocate_pinned = AllocatePinned,
    .free_pinned = FreePinned,
#endif
};

}  // namespace strake::faulty
