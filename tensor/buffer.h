// Bytes in a memory space. Every use is declared and scoped, so the write-back
// or invalidate that it needs happens by itself, and a race is an error.
//
//   Buffer buffer = *Buffer::Allocate(space, 4096);
//   {
//     HostMapping mapping = *buffer.Map(Access::kWrite);
//     Fill(mapping.mutable_bytes());
//   }
//   DeviceAccess access = *buffer.BeginDeviceAccess(Access::kRead, {queue});
//   RunAndWait(*buffer.device_address());  // Sees what Fill() wrote.
//   access.End();
//
// Conflicts. An access that conflicts with a live one returns
// FailedPrecondition; it never waits. Two reads never conflict. Otherwise:
// - The host and a device conflict anywhere in one buffer, and between buffers
//   that overlap. Use sub-buffers for parts that they work on at the same time.
// - Two host accesses conflict if their ranges overlap, unless they are to
//   kHost memory and their stripes show that they share no byte.
// - Two device accesses conflict if their ranges overlap, unless they are on
//   one queue or a wait orders them.
// - Under DeviceClaim::kAllocation, a device access overlaps every other access
//   to its allocation, through whichever sub-buffer.
//
// A range outside the buffer is OutOfRange, and a write to a read-only buffer
// is PermissionDenied. An access to no bytes reaches neither the space nor
// these rules.

#ifndef STRAKE_TENSOR_BUFFER_H_
#define STRAKE_TENSOR_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/buffer_access.h"  // IWYU pragma: export
#include "strake/tensor/memory_space.h"

namespace strake {

struct AllocateOptions {
  // A power of two. The space's line size is the least that you get.
  int64_t alignment = 64;
  CoherenceMode mode = CoherenceMode::kAutomatic;
};

// For memory that the buffer did not allocate.
struct WrapOptions {
  // Runs exactly once: when the last buffer and access have gone, on that
  // thread, or before a failed creation returns. Without one the memory is
  // borrowed, and must outlive them.
  absl::AnyInvocable<void()> deleter;

  bool read_only = false;

  // Overrides what the space says.
  std::optional<uint64_t> device_address;

  // Who has written the memory so far.
  Coherence coherence = Coherence::kClean;
  CoherenceMode mode = CoherenceMode::kAutomatic;
};

struct SyncOptions {
  // By default the whole buffer. It is widened to whole lines.
  std::optional<ByteRange> range;

  // Also act on the lines where nothing is known to be due.
  bool force = false;
};

// A shared reference, like std::shared_ptr: copies are cheap and name the same
// bytes, and const protects only the reference. Threads may share one.
class Buffer {
 public:
  // No bytes and no space; so is a buffer that has been moved from.
  Buffer() = default;
  Buffer(const Buffer& other);
  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    Swap(other);
    return *this;
  }
  ~Buffer() {
    if (allocation_ != nullptr) Release();
  }

  // New memory with unspecified content, which shares no line with another
  // allocation. Returns InvalidArgument for a bad size or alignment, and
  // ResourceExhausted, with the size, if the space is full.
  static absl::StatusOr<Buffer> Allocate(std::shared_ptr<MemorySpace> space,
                                         int64_t byte_size,
                                         const AllocateOptions& options = {});

  // Borrows or adopts a handle that `space` understands, and never calls
  // Free(). The memory goes back to its owner clean. kShared memory must be
  // whole lines, or an invalidate would destroy a neighbour's bytes; if not,
  // InvalidArgument.
  static absl::StatusOr<Buffer> Wrap(std::shared_ptr<MemorySpace> space,
                                     MemoryHandle handle, int64_t byte_size,
                                     WrapOptions options = {});

  // Wrap() for ordinary memory. Const bytes make a read-only buffer.
  static absl::StatusOr<Buffer> WrapHost(std::span<std::byte> bytes,
                                         WrapOptions options = {});
  // A template only so that the first wins where a container converts to both.
  template <typename = void>
  static absl::StatusOr<Buffer> WrapHost(std::span<const std::byte> bytes,
                                         WrapOptions options = {}) {
    options.read_only = true;
    return WrapHost(
        std::span(const_cast<std::byte*>(bytes.data()), bytes.size()),
        std::move(options));
  }

  // Wrap() after the space's Import(). Free() comes before the deleter. A kHost
  // space needs no Import() for a host pointer. If `memory` or `options` says
  // read-only, the buffer is, and the space is told.
  static absl::StatusOr<Buffer> Import(std::shared_ptr<MemorySpace> space,
                                       const ExternalMemory& memory,
                                       WrapOptions options = {});

  // A part with its own coherence state and conflicts, which keeps the whole
  // alive. It costs no more than a copy. Parts may overlap each other and be
  // used in turn with the whole: each sees what the others left. Returns
  // InvalidArgument unless `range` starts on a line.
  absl::StatusOr<Buffer> SubBuffer(ByteRange range) const;

  // The same bytes, refusing writes through the result.
  Buffer AsReadOnly() const;

  int64_t byte_size() const { return extent_.size; }
  bool read_only() const { return read_only_; }

  // Null only for a default-constructed buffer.
  const std::shared_ptr<MemorySpace>& space() const;

  // The space's name for the whole allocation, and where this buffer starts in
  // it, which for a pool's buffer may be anywhere. An allocation of no bytes
  // has a null handle.
  MemoryHandle handle() const;
  int64_t handle_offset() const { return extent_.offset; }

  // Of this buffer's first byte, where the space has addresses.
  std::optional<uint64_t> device_address() const;

  // Whether both are parts of one allocation, and so of one handle.
  bool SharesAllocationWith(const Buffer& other) const {
    return allocation_ != nullptr && allocation_ == other.allocation_;
  }

  // Returns FailedPrecondition for kDevice memory.
  absl::StatusOr<HostMapping> Map(Access access, ByteRange range) const;
  absl::StatusOr<HostMapping> Map(Access access) const {
    return Map(access, {0, byte_size()});
  }

  // The same, with a promise to touch no byte outside `stripes`.
  absl::StatusOr<HostMapping> Map(Access access, ByteRange range,
                                  const Stripes& stripes) const;

  // Host accesses that work in every kind of space, and end before they return.
  absl::Status Upload(std::span<const std::byte> from,
                      int64_t byte_offset = 0) const;
  absl::Status Download(std::span<std::byte> to, int64_t byte_offset = 0) const;

  // Declares the work at `position`. `after` holds, for each queue that this
  // one has waited for, directly or through others, the last position waited
  // for. Beginning allocates nothing, unless the allocation has more live
  // accesses or separately written parts than it ever had. Ending never does.
  absl::StatusOr<DeviceAccess> BeginDeviceAccess(
      Access access, ByteRange range, QueuePosition position,
      std::span<const QueuePosition> after = {}) const;
  absl::StatusOr<DeviceAccess> BeginDeviceAccess(
      Access access, QueuePosition position,
      std::span<const QueuePosition> after = {}) const {
    return BeginDeviceAccess(access, {0, byte_size()}, position, after);
  }

  // A write changes the state when it ends. If its sub-buffers have left a
  // buffer in both states, it reports kHostDirty.
  Coherence coherence() const;

  // The whole lines that the state covers; empty when clean.
  ByteRange incoherent_range() const;

  // Do now what is due, in either mode. An invalidate never loses a host write:
  // a forced one first needs a write-back of dirty lines, as a device does, and
  // conflicts with a live host write.
  absl::Status WriteBack(const SyncOptions& options = {}) const;
  absl::Status Invalidate(const SyncOptions& options = {}) const;

  // Record a write that was made without an access, by default to the whole
  // buffer. They conflict as that access would. FailedPrecondition also reports
  // that the write met lines for which a write-back or invalidate was due, so
  // that bytes may be lost; the write is then not recorded.
  absl::Status DeclareHostWrite(std::optional<ByteRange> range = {}) const;
  absl::Status DeclareDeviceWrite(std::optional<ByteRange> range = {}) const;

 private:
  friend class MemoryPool;

  // Takes over one reference to `allocation`.
  Buffer(memory_internal::Allocation* allocation, ByteRange extent,
         bool read_only)
      : allocation_(allocation), extent_(extent), read_only_(read_only) {}

  void Swap(Buffer& other) noexcept {
    std::swap(allocation_, other.allocation_);
    std::swap(extent_, other.extent_);
    std::swap(read_only_, other.read_only_);
  }
  void Release();

  memory_internal::Allocation* allocation_ = nullptr;
  ByteRange extent_;
  bool read_only_ = false;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_BUFFER_H_
