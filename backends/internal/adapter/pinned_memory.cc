// Pinning pages takes a driver far longer than filling them, and a staged copy
// wants the same few sizes again and again. So the last blocks are kept.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/internal/adapter/plugin_error.h"
#include "strake/backends/internal/adapter/plugin_instance.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::adapter {
namespace {

// Two lanes for each side of a copy, of Copy()'s default staging at most.
constexpr size_t kKeptBlocks = 4;
constexpr int64_t kMaxKeptBlockBytes = int64_t{8} << 20;

class PinnedMemory final : public MemorySpace {
 public:
  PinnedMemory(std::shared_ptr<const PluginInstance> plugin, void* device,
               const StrakeMemory& table, std::string name)
      : MemorySpace(std::move(name), MemoryKind::kHost, /*line_bytes=*/64),
        plugin_(std::move(plugin)),
        device_(device),
        table_(table) {}

  ~PinnedMemory() override { ReleaseKept(); }

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    if (void* kept = TakeKept(byte_size, alignment)) return kept;
    absl::StatusOr<MemoryHandle> address = Pin(byte_size, alignment);
    if (absl::IsResourceExhausted(address.status()) && ReleaseKept()) {
      return Pin(byte_size, alignment);
    }
    return address;
  }

  void Free(MemoryHandle handle, int64_t byte_size) override {
    Block leaving = {handle, byte_size};
    if (byte_size <= kMaxKeptBlockBytes) {
      const std::lock_guard lock(mutex_);
      // Each moves down a place, as far as the first that is empty.
      for (Block& block : kept_) {
        if (leaving.address != nullptr) std::swap(block, leaving);
      }
    }
    if (leaving.address != nullptr)
      table_.free_pinned(device_, leaving.address);
  }

 private:
  struct Block {
    void* address = nullptr;
    int64_t byte_size = 0;
  };

  static bool IsAligned(void* address, int64_t alignment) {
    return reinterpret_cast<uintptr_t>(address) % alignment == 0;
  }

  absl::StatusOr<MemoryHandle> Pin(int64_t byte_size, int64_t alignment) const {
    void* address = nullptr;
    PluginError error;
    STRAKE_RETURN_IF_ERROR(error.ToStatus(
        table_.allocate_pinned(device_, byte_size, alignment, &address, &error),
        name()));
    if (address != nullptr && IsAligned(address, alignment)) return address;
    if (address != nullptr) table_.free_pinned(device_, address);
    return absl::InternalError(absl::StrCat(
        name(), ": allocate_pinned gave a null address, or no multiple of ",
        alignment));
  }

  void* TakeKept(int64_t byte_size, int64_t alignment) {
    const std::lock_guard lock(mutex_);
    const auto fit = std::ranges::find_if(kept_, [&](const Block& block) {
      return block.byte_size == byte_size &&
             IsAligned(block.address, alignment);
    });
    return fit == kept_.end() ? nullptr : std::exchange(*fit, {}).address;
  }

  // Whether there were any.
  bool ReleaseKept() {
    const std::lock_guard lock(mutex_);
    bool any = false;
    for (Block& block : kept_) {
      if (block.address == nullptr) continue;
      table_.free_pinned(device_, std::exchange(block, {}).address);
      any = true;
    }
    return any;
  }

  std::shared_ptr<const PluginInstance> plugin_;
  void* device_;
  StrakeMemory table_;

  std::mutex mutex_;
  std::array<Block, kKeptBlocks> kept_;  // The newest first.
};

}  // namespace

std::shared_ptr<MemorySpace> OpenPinnedMemory(
    std::shared_ptr<const PluginInstance> plugin, void* device,
    const StrakeMemory& table, std::string name) {
  return std::make_shared<PinnedMemory>(std::move(plugin), device, table,
                                        std::move(name));
}

}  // namespace strake::adapter
