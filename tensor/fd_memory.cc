#include "strake/tensor/fd_memory.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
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

// The host's use of one dma-buf. DMA_BUF_IOCTL_SYNC covers all of the buffer,
// and on Arm its START drops the cache's lines, dirty or not. So one bracket
// holds all live mappings, and is begun again only while none of them writes.
struct Bracket {
  // A write keeps the bytes that it does not store to, so it reads as well.
  uint64_t Needed() const {
    if (writers > 0) return DMA_BUF_SYNC_RW;
    return readers > 0 ? DMA_BUF_SYNC_READ : 0;
  }
  int& CountOf(Access access) { return Writes(access) ? writers : readers; }

  std::mutex mutex;
  int readers = 0;
  int writers = 0;
  uint64_t open = 0;               // The flags of the START in force, or 0.
  bool holds_ended_write = false;  // One that no END has followed.
  bool lacks_ioctl = false;
};

// The planes of a frame are often wrapped apart, through one descriptor or
// several, and only the inode tells that they are one dma-buf.
std::shared_ptr<Bracket> BracketOf(const struct stat& file) {
  struct Table {
    std::mutex mutex;
    std::map<std::pair<dev_t, ino_t>, std::weak_ptr<Bracket>> by_inode;
  };
  static auto* const table = new Table;
  const std::lock_guard lock(table->mutex);
  std::erase_if(table->by_inode,
                [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Bracket>& known = table->by_inode[{file.st_dev, file.st_ino}];
  std::shared_ptr<Bracket> bracket = known.lock();
  if (bracket == nullptr) known = bracket = std::make_shared<Bracket>();
  return bracket;
}

// Null for what is no dma-buf, to which the ioctl could mean anything.
std::shared_ptr<Bracket> FindBracket(int descriptor, const struct stat& file,
                                     const FdOptions& options) {
  if (S_ISCHR(file.st_mode)) return nullptr;
  if (options.sync_ioctl) return BracketOf(file);
  struct statfs system = {};
  const bool is_known = fstatfs(descriptor, &system) == 0;
  if (is_known && system.f_type == DMA_BUF_MAGIC) return BracketOf(file);
  // Before Linux 5.3, dma-bufs shared one inode with other anonymous files.
  const bool is_anonymous =
      is_known ? system.f_type == ANON_INODE_FS_MAGIC : !S_ISREG(file.st_mode);
  return is_anonymous ? std::make_shared<Bracket>() : nullptr;
}

// The part of a descriptor that the options ask for.
struct Window {
  ByteRange range;
  std::shared_ptr<Bracket> bracket;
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
                FindBracket(descriptor, info, options)};
}

// Holds one mapping, from Import() until Free(). The kernel's own bookkeeping
// covers the whole dma-buf, so the space has no lines.
class FdSpace final : public MemorySpace {
 public:
  FdSpace(const Window& window, FdOptions& options)
      : MemorySpace("fd", MemoryKind::kShared, /*line_bytes=*/1),
        range_(window.range),
        // Some exporters, such as that of USB cameras, ignore mmap's offset.
        lead_bytes_(window.bracket ? range_.offset
                                   : range_.offset % sysconf(_SC_PAGESIZE)),
        writable_(!options.wrap.read_only),
        sync_ioctl_(options.sync_ioctl ? std::move(options.sync_ioctl)
                                       : SyncIoctl),
        bracket_(window.bracket) {}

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
    void* pages = mmap(nullptr, lead_bytes_ + range_.size,
                       writable_ ? PROT_READ | PROT_WRITE : PROT_READ,
                       MAP_SHARED, descriptor_, range_.offset - lead_bytes_);
    if (pages == MAP_FAILED) {
      const int error = errno;
      close(descriptor_);
      return SystemError(error, memory.descriptor,
                         writable_ ? "map for writing" : "map");
    }
    return static_cast<std::byte*>(pages) + lead_bytes_;
  }

  void Free(MemoryHandle handle, int64_t byte_size) override {
    munmap(static_cast<std::byte*>(handle) - lead_bytes_,
           lead_bytes_ + byte_size);
    close(descriptor_);
  }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    if (bracket_) {
      const std::lock_guard lock(bracket_->mutex);
      // Another wrap's bracket may be older than what the producer wrote here.
      if (mappings_ == 0 && bracket_->writers == 0) {
        STRAKE_RETURN_IF_ERROR(SetBracket(0));
      }
      ++bracket_->CountOf(access);
      if (absl::Status status = SetBracket(bracket_->Needed()); !status.ok()) {
        --bracket_->CountOf(access);
        return status;
      }
      ++mappings_;
    }
    return static_cast<std::byte*>(handle) + range.offset;
  }

  absl::Status EndHostAccess(MemoryHandle /*handle*/, ByteRange /*range*/,
                             Access access, std::byte* /*pointer*/) override {
    if (!bracket_) return absl::OkStatus();
    const std::lock_guard lock(bracket_->mutex);
    --mappings_;
    --bracket_->CountOf(access);
    bracket_->holds_ended_write |= Writes(access);
    return SetBracket(bracket_->Needed());
  }

  absl::Status WriteBack(MemoryHandle /*handle*/,
                         ByteRange /*lines*/) override {
    if (!bracket_) return absl::OkStatus();
    const std::lock_guard lock(bracket_->mutex);
    return bracket_->holds_ended_write ? CheckNoWriter() : absl::OkStatus();
  }

  absl::Status Invalidate(MemoryHandle /*handle*/,
                          ByteRange /*lines*/) override {
    if (!bracket_) return absl::OkStatus();
    const std::lock_guard lock(bracket_->mutex);
    STRAKE_RETURN_IF_ERROR(CheckNoWriter());
    STRAKE_RETURN_IF_ERROR(SetBracket(0));
    return SetBracket(bracket_->Needed());
  }

 private:
  absl::Status CheckNoWriter() const {
    if (bracket_->writers == 0 || bracket_->lacks_ioctl) {
      return absl::OkStatus();
    }
    return absl::FailedPreconditionError(
        "a dma-buf is synchronised whole, and part of it is mapped for "
        "writing; unmap first");
  }

  // Ends the bracket and begins one with `flags`, unless it has those already.
  absl::Status SetBracket(uint64_t flags) {
    if (flags == bracket_->open) return absl::OkStatus();
    bracket_->holds_ended_write = false;
    if (const uint64_t ended = std::exchange(bracket_->open, 0); ended != 0) {
      STRAKE_RETURN_IF_ERROR(Sync(DMA_BUF_SYNC_END | ended));
    }
    if (flags != 0) STRAKE_RETURN_IF_ERROR(Sync(DMA_BUF_SYNC_START | flags));
    bracket_->open = flags;
    return absl::OkStatus();
  }

  absl::Status Sync(uint64_t flags) {
    if (bracket_->lacks_ioctl) return absl::OkStatus();
    int error = 0;
    do {
      error = sync_ioctl_(descriptor_, flags);
    } while (error == EINTR || error == EAGAIN);
    // Linux says ENOTTY of an ioctl that a file lacks, and qemu-user ENOSYS.
    bracket_->lacks_ioctl = error == ENOTTY || error == ENOSYS;
    if (error == 0 || bracket_->lacks_ioctl) return absl::OkStatus();
    return absl::ErrnoToStatus(error, "DMA_BUF_IOCTL_SYNC failed");
  }

  const ByteRange range_;
  const int64_t lead_bytes_;  // Mapped before the range.
  const bool writable_;
  const std::function<int(int, uint64_t)> sync_ioctl_;
  const std::shared_ptr<Bracket> bracket_;
  int mappings_ = 0;  // Of this wrap, under the bracket's lock.
  bool imported_ = false;
  int descriptor_ = -1;
};

}  // namespace

absl::StatusOr<Buffer> WrapFileDescriptor(int descriptor, FdOptions options) {
  absl::Cleanup on_failure = [&] {
    if (options.wrap.deleter) options.wrap.deleter();
  };
  const absl::StatusOr<Window> window = FindWindow(descriptor, options);
  if (!window.ok()) return window.status();
  auto space = std::make_shared<FdSpace>(*window, options);
  std::move(on_failure).Cancel();
  return Buffer::Import(std::move(space),
                        {.type = ExternalMemory::Type::kFileDescriptor,
                         .descriptor = descriptor,
                         .byte_size = window->range.size},
                        std::move(options.wrap));
}

}  // namespace strake
