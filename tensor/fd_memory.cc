#include "strake/tensor/fd_memory.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake {
namespace {

int SyncIoctl(int descriptor, uint64_t flags) {
  dma_buf_sync sync = {.flags = flags};
  return ioctl(descriptor, DMA_BUF_IOCTL_SYNC, &sync) == 0 ? 0 : errno;
}

absl::Status SystemError(int error, int descriptor, std::string_view action) {
  return absl::ErrnoToStatus(
      error, absl::StrCat("cannot ", action, " descriptor ", descriptor));
}

// The part of a descriptor that the options ask for.
struct Window {
  ByteRange range;
  bool is_device_file = false;
};

absl::StatusOr<Window> FindWindow(int descriptor, const FdOptions& options) {
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) {
    return SystemError(errno, descriptor, "examine");
  }
  // A device file has no size, and its offsets mean what its driver says.
  const bool is_device_file = S_ISCHR(info.st_mode);
  if (is_device_file && !options.byte_size) {
    return absl::InvalidArgumentError(absl::StrCat(
        "descriptor ", descriptor, " is a device file, so it needs byte_size"));
  }
  int64_t size = std::numeric_limits<int64_t>::max();
  if (!is_device_file) {
    // Seeking is how a dma-buf tells its size, but would move a file's
    // position.
    size =
        S_ISREG(info.st_mode) ? info.st_size : lseek(descriptor, 0, SEEK_END);
    if (size < 0) return SystemError(errno, descriptor, "find the size of");
  }

  const int64_t offset = options.byte_offset;
  const int64_t wanted = options.byte_size.value_or(0);
  if (offset < 0 || wanted < 0 || wanted > size - offset) {
    return absl::OutOfRangeError(
        absl::StrCat(wanted, " bytes at offset ", offset, " lie outside the ",
                     size, " bytes of descriptor ", descriptor));
  }
  return Window{{offset, options.byte_size.value_or(size - offset)},
                is_device_file};
}

// Holds one mapping, from Import() until Free(). The kernel's own bookkeeping
// covers the whole dma-buf, so the space has no lines to write back.
class FdSpace final : public MemorySpace {
 public:
  FdSpace(const Window& window, FdOptions& options)
      : MemorySpace("fd", MemoryKind::kShared, /*line_bytes=*/1),
        range_(window.range),
        page_offset_(range_.offset % sysconf(_SC_PAGESIZE)),
        writable_(!options.wrap.read_only),
        sync_ioctl_(options.sync_ioctl ? std::move(options.sync_ioctl)
                                       : SyncIoctl),
        // To another driver the ioctl's number could mean something else.
        may_be_dma_buf_(!window.is_device_file) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t /*byte_size*/,
                                        int64_t /*alignment*/) override {
    return absl::UnimplementedError("a descriptor's memory cannot grow");
  }

  absl::StatusOr<MemoryHandle> Import(const ExternalMemory& memory) override {
    if (std::exchange(imported_, true)) return MemorySpace::Import(memory);
    descriptor_ = fcntl(memory.descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor_ < 0) {
      return SystemError(errno, memory.descriptor, "duplicate");
    }
    void* pages = mmap(nullptr, page_offset_ + range_.size,
                       writable_ ? PROT_READ | PROT_WRITE : PROT_READ,
                       MAP_SHARED, descriptor_, range_.offset - page_offset_);
    if (pages == MAP_FAILED) {
      const int error = errno;
      close(descriptor_);
      return SystemError(error, memory.descriptor,
                         writable_ ? "map for writing" : "map");
    }
    return static_cast<std::byte*>(pages) + page_offset_;
  }

  void Free(MemoryHandle handle, int64_t byte_size) override {
    munmap(static_cast<std::byte*>(handle) - page_offset_,
           page_offset_ + byte_size);
    close(descriptor_);
  }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    STRAKE_RETURN_IF_ERROR(Sync(DMA_BUF_SYNC_START, access));
    return static_cast<std::byte*>(handle) + range.offset;
  }

  absl::Status EndHostAccess(MemoryHandle /*handle*/, ByteRange /*range*/,
                             Access access, std::byte* /*pointer*/) override {
    return Sync(DMA_BUF_SYNC_END, access);
  }

 private:
  absl::Status Sync(uint64_t edge, Access access) {
    if (!may_be_dma_buf_) return absl::OkStatus();
    // A write keeps the bytes that it does not store to, so it reads as well.
    const uint64_t flags =
        edge | (Writes(access) ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ);
    int error = 0;
    do {
      error = sync_ioctl_(descriptor_, flags);
    } while (error == EINTR || error == EAGAIN);
    // Linux says ENOTTY of an ioctl that a file lacks, and qemu-user ENOSYS.
    const bool is_unknown = error == ENOTTY || error == ENOSYS;
    if (is_unknown) may_be_dma_buf_ = false;
    if (error == 0 || is_unknown) return absl::OkStatus();
    return absl::ErrnoToStatus(error, "DMA_BUF_IOCTL_SYNC failed");
  }

  const ByteRange range_;
  const int64_t page_offset_;
  const bool writable_;
  const std::function<int(int, uint64_t)> sync_ioctl_;
  std::atomic<bool> may_be_dma_buf_;
  bool imported_ = false;
  int descriptor_ = -1;
};

}  // namespace

absl::StatusOr<Buffer> WrapFileDescriptor(int descriptor, FdOptions options) {
  const absl::StatusOr<Window> window = FindWindow(descriptor, options);
  if (!window.ok()) {
    if (options.wrap.deleter) options.wrap.deleter();
    return window.status();
  }
  auto space = std::make_shared<FdSpace>(*window, options);
  return Buffer::Import(std::move(space),
                        {.type = ExternalMemory::Type::kFileDescriptor,
                         .descriptor = descriptor,
                         .byte_size = window->range.size},
                        std::move(options.wrap));
}

}  // namespace strake
