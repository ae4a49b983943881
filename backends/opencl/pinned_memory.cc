// OpenCL has no call that pins. Drivers pin a buffer that they allocate on the
// host, and know the pages of its mapping when a transfer names them.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/opencl/memory.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {
namespace {

class PinnedMemory final : public MemorySpace {
 public:
  explicit PinnedMemory(std::shared_ptr<Context> context)
      : MemorySpace("opencl pinned", MemoryKind::kHost, /*line_bytes=*/64),
        buffers_(CreateMemory(std::move(context), MemoryKind::kShared)) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    STRAKE_ASSIGN_OR_RETURN(MemoryHandle buffer,
                            buffers_->Allocate(byte_size, alignment));
    const absl::StatusOr<std::byte*> address =
        buffers_->BeginHostAccess(buffer, {0, byte_size}, Access::kReadWrite);
    if (!address.ok()) {
      buffers_->Free(buffer, byte_size);
      return address.status();
    }
    const std::lock_guard lock(mutex_);
    mapped_.emplace(*address, buffer);
    return MemoryHandle{*address};
  }

  void Free(MemoryHandle address, int64_t byte_size) override {
    std::unique_lock lock(mutex_);
    const auto entry = mapped_.extract(address);
    lock.unlock();
    buffers_
        ->EndHostAccess(entry.mapped(), {0, byte_size}, Access::kReadWrite,
                        static_cast<std::byte*>(address))
        .IgnoreError();
    buffers_->Free(entry.mapped(), byte_size);
  }

 private:
  std::shared_ptr<MemorySpace> buffers_;
  std::mutex mutex_;
  std::map<MemoryHandle, MemoryHandle> mapped_;  // Each buffer, by its address.
};

}  // namespace

std::shared_ptr<MemorySpace> CreatePinnedMemory(
    std::shared_ptr<Context> context) {
  return std::make_shared<PinnedMemory>(std::move(context));
}

}  // namespace strake::opencl
