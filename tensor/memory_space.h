// A kind of memory, as a set of primitives. Implement MemorySpace for your
// hardware and use it through Buffer, which decides when each one is due.
//
// A buffer keeps its space alive, and lets go of it only after Free(). So a
// space may own a driver's context or keep a library loaded.

#ifndef STRAKE_TENSOR_MEMORY_SPACE_H_
#define STRAKE_TENSOR_MEMORY_SPACE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/access.h"     // IWYU pragma: export
#include "strake/tensor/copy_nest.h"  // IWYU pragma: export

namespace strake {

enum class MemoryKind : uint8_t {
  kHost,    // Ordinary memory. A handle is the address of the first byte.
  kShared,  // A device uses it and the host can map it, coherently or not.
  kDevice,  // The host reaches it only by upload and download.
};

// What a device takes for itself while it works on part of an allocation.
enum class DeviceClaim : uint8_t {
  kRange,       // That part alone.
  kAllocation,  // All of it: the driver, like OpenCL's, tracks whole objects.
};

// Names one allocation. Only its space knows what it means: it may be an
// address, a cl_mem or an index, and it may be null.
using MemoryHandle = void*;

// Memory that something other than the space has allocated.
struct ExternalMemory {
  enum class Type : uint8_t {
    kHostPointer,     // `pointer` is a host address.
    kFileDescriptor,  // `descriptor` is a dma-buf or the like.
    kDriverObject,    // `pointer` is the driver's own object, such as a cl_mem.
  };

  Type type = Type::kHostPointer;
  void* pointer = nullptr;
  int descriptor = -1;
  int64_t byte_size = 0;

  // The space must never store to it: its pages may be write-protected.
  bool read_only = false;
};

// Bytes that move to, from or within kDevice memory. On the host's side the
// handle is an address. The two sides share no byte.
struct Transfer {
  enum class Kind : uint8_t { kUpload, kDownload, kCopy };

  Kind kind = Kind::kUpload;
  MemoryHandle from = nullptr;
  MemoryHandle to = nullptr;
  std::span<const CopyNest> nests;  // A download has no fills.
};

// Waits for a transfer, and is called exactly once. Null if it has finished.
using TransferWait = absl::AnyInvocable<absl::Status()>;

// Any primitive may be called from several threads at once. Each but
// StartTransfer() has finished when it returns. Buffer passes only ranges that
// are not empty and lie inside the allocation.
class MemorySpace {
 public:
  MemorySpace(const MemorySpace&) = delete;
  MemorySpace& operator=(const MemorySpace&) = delete;
  virtual ~MemorySpace() = default;

  // For messages.
  const std::string& name() const { return name_; }
  MemoryKind kind() const { return kind_; }

  // The unit of write-back and invalidation, a power of two. Allocations and
  // sub-buffers start on a line. A coherent space may say 1.
  int64_t line_bytes() const { return line_bytes_; }

  DeviceClaim device_claim() const { return device_claim_; }

  // `byte_size` is a positive number of whole lines, and `alignment` a power of
  // two no less than a line. The host's cache must hold no dirty line of the
  // result. Running out is ResourceExhausted.
  virtual absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                                int64_t alignment) = 0;

  // Takes what Allocate() or Import() returned, with its size.
  virtual void Free(MemoryHandle handle, int64_t byte_size) = 0;

  // Optional: gives the pages within `range` back to the system, and says so.
  // Those bytes are never used again. By default, false.
  virtual bool Discard(MemoryHandle handle, ByteRange range);

  // Makes `memory` usable without a copy. Free() undoes this and leaves the
  // memory itself to its owner. By default, Unimplemented.
  virtual absl::StatusOr<MemoryHandle> Import(const ExternalMemory& memory);

  // Where the device sees the first byte. By default, empty.
  virtual std::optional<uint64_t> DeviceAddress(MemoryHandle handle);

  // These two bracket every host access to kHost and kShared memory. The result
  // points at the first byte of `range`, holds its present content whatever the
  // access, need only be valid until the end, and may differ each time. Reads
  // of the same bytes may be open together. The end gets the same arguments and
  // that pointer. By default the handle is the address for kHost, and other
  // kinds are Unimplemented.
  virtual absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                                     ByteRange range,
                                                     Access access);
  virtual absl::Status EndHostAccess(MemoryHandle handle, ByteRange range,
                                     Access access, std::byte* pointer);

  // For kShared memory: copies the host cache's dirty lines to memory, and
  // drops lines from that cache. `lines` is whole lines, and need not be under
  // a host access. They must not call into a Buffer of the same allocation. By
  // default they do nothing, which suits coherent hardware.
  virtual absl::Status WriteBack(MemoryHandle handle, ByteRange lines);
  virtual absl::Status Invalidate(MemoryHandle handle, ByteRange lines);

  // For kDevice memory. By default, Unimplemented.
  virtual absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                              int64_t to_offset);
  virtual absl::Status Download(MemoryHandle from, int64_t from_offset,
                                std::span<std::byte> to);

  // Optional: the device copies bytes between two ranges of this space that do
  // not overlap. By default, Unimplemented, and Copy() goes through the host.
  virtual absl::Status CopyOnDevice(MemoryHandle from, ByteRange from_range,
                                    MemoryHandle to, int64_t to_offset);

  // Optional: a DMA engine. It gets only nests within transfer_limits(), which
  // stay valid until the wait; misaligned ones go to the three functions above.
  // Transfers in flight need not keep their order. After an error none of this
  // one may be in flight. By default the limits are plain ranges, and the
  // transfer is done at once, run by run, with those three.
  virtual TransferLimits transfer_limits() const;
  virtual absl::StatusOr<TransferWait> StartTransfer(const Transfer& transfer);

  // Whether StartTransfer() returns early. Copy() then stages smaller pieces,
  // and converts one while another travels. By default, false.
  virtual bool transfers_overlap_host() const;

  // The kHost space that transfers reach fastest, such as pinned memory. By
  // default, HostMemory().
  virtual std::shared_ptr<MemorySpace> staging_space();

 protected:
  MemorySpace(std::string name, MemoryKind kind, int64_t line_bytes,
              DeviceClaim device_claim = DeviceClaim::kRange);

 private:
  std::string name_;
  MemoryKind kind_;
  int64_t line_bytes_;
  DeviceClaim device_claim_;
};

// The process's heap, with lines of 64 bytes. Each call makes a new object,
// and all spaces of kind kHost are interchangeable.
std::shared_ptr<MemorySpace> HostMemory();

}  // namespace strake

#endif  // STRAKE_TENSOR_MEMORY_SPACE_H_
