// The DMA engine and pinned memory, which ABI 1.1 adds.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <vector>

#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/faulty/device.h"

namespace strake::faulty {
namespace {

// A nest of at most one loop. It fills if `from` is null.
struct Rows {
  const std::byte* from;
  std::byte* to;
  int64_t run_bytes;
  StrakeCopyLoop loop;
};

std::byte* Base(void* device, void* handle) {
  return device == nullptr ? static_cast<std::byte*>(handle)
                           : Buffer::Of(handle).on_device;
}

Rows Describe(const Device& device, const StrakeTransfer& transfer,
              const StrakeCopyNest& nest) {
  Rows rows = {nullptr, Base(transfer.to_device, transfer.to) + nest.to_offset,
               nest.run_bytes,
               nest.loop_count == 0 ? StrakeCopyLoop{1} : nest.loops[0]};
  if (nest.fill != 0) {
    if (device.Has("fills_one_row")) rows.loop.count = 1;
    return rows;
  }
  rows.from = Base(transfer.from_device, transfer.from) + nest.from_offset;
  if (transfer.from_device == nullptr) {
    if (device.Has("upload_packs_rows")) rows.loop.to_stride = rows.run_bytes;
  } else if (transfer.to_device == nullptr) {
    if (device.Has("download_drops_a_byte")) --rows.run_bytes;
  } else if (device.Has("counts_in_16_bits")) {
    rows.loop.count = static_cast<uint16_t>(rows.loop.count);
  }
  return rows;
}

StrakeStatus StartTransfer(void* handle, const StrakeTransfer* transfer,
                           void** event, StrakeError* error) {
  Device& device = Device::Of(handle);
  std::vector<Rows> all;
  for (const auto& nest : std::span(transfer->nests, transfer->nest_count)) {
    if (nest.loop_count > 1 || nest.run_bytes > kEngine.max_run_bytes ||
        (nest.run_bytes | nest.to_offset) % kEngine.alignment != 0) {
      return StrakeFail(error, STRAKE_INTERNAL, "a nest is beyond the limits");
    }
    all.push_back(Describe(device, *transfer, nest));
  }
  const auto move = [all] {
    for (const auto& [from, to, run_bytes, loop] : all) {
      for (int64_t i = 0; i < loop.count; ++i) {
        if (from == nullptr) {
          std::memset(to + i * loop.to_stride, 0, run_bytes);
        } else {
          std::memcpy(to + i * loop.to_stride, from + i * loop.from_stride,
                      run_bytes);
        }
      }
    }
  };
  if (device.Has("transfer_jumps_the_queue")) {
    move();
  } else {
    *event = Enqueue(device, transfer->queue, move);
  }
  return STRAKE_OK;
}

}  // namespace

const StrakeEngine kEngine = {.struct_size = sizeof(StrakeEngine),
                              .start_transfer = StartTransfer,
                              .max_loops = 1,
                              .max_run_bytes = 1024,
                              .alignment = 2};

StrakeStatus AllocatePinned(void* device, int64_t size, int64_t alignment,
                            void** address, StrakeError* error) {
  if (Device::Of(device).Has("pins_one_block")) {
    alignas(4096) static std::byte block[8192];
    *address = block;
  } else if (posix_memalign(address, alignment, size) != 0) {
    return StrakeFail(error, STRAKE_RESOURCE_EXHAUSTED, "nothing left to pin");
  }
  return STRAKE_OK;
}

void FreePinned(void* device, void* address) {
  if (!Device::Of(device).Has("pins_one_block")) std::free(address);
}

}  // namespace strake::faulty
