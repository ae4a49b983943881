// A memory space that really is incoherent, for testing drivers and runtimes.
//
// Each allocation has the device's bytes and, apart from them, the host's
// cache. Mappings point into the cache. A line is loaded when it is first
// mapped, and stays, stale or dirty, until it is written back, invalidated or
// evicted. So a missing call gives wrong bytes, as on hardware, but every time.
//
//   std::shared_ptr<SimMemory> sim = *SimMemory::Create({.line_bytes = 32});
//   Buffer buffer = *Buffer::Allocate(sim, 64);
//   DeviceAccess access = *buffer.BeginDeviceAccess(Access::kWrite, {queue});
//   (*sim->DeviceBytes(*buffer.device_address(), 64))[0] = std::byte{7};
//   sim->Disturb();
//
// The primitives of MemorySpace also work without a Buffer, and return an error
// for an unknown handle or a bad range. Fresh memory is all 0xFF, a NaN.

#ifndef STRAKE_TENSOR_SIM_MEMORY_H_
#define STRAKE_TENSOR_SIM_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/memory_space.h"

namespace strake {

struct SimMemoryOptions {
  std::string name = "sim";

  // kShared, or kDevice for memory that cannot be mapped.
  MemoryKind kind = MemoryKind::kShared;
  int64_t line_bytes = 64;
  int64_t capacity_bytes = int64_t{1} << 30;

  // Whether CopyOnDevice() is offered.
  bool copies_on_device = true;

  // For Disturb().
  uint64_t seed = 0;
};

// The calls that have succeeded, and what is allocated now.
struct SimMemoryStats {
  int64_t live_allocations = 0;
  int64_t live_bytes = 0;
  int64_t host_accesses_begun = 0;
  int64_t host_accesses_ended = 0;
  int64_t write_backs = 0;
  int64_t written_back_bytes = 0;
  int64_t invalidates = 0;
  int64_t invalidated_bytes = 0;
  int64_t uploads = 0;
  int64_t downloads = 0;
  int64_t largest_transfer_bytes = 0;  // Of an upload or download.
  int64_t device_copies = 0;
};

// Thread-safe, but an eviction or prefetch reads and writes the bytes of its
// lines, so no other thread may be using those just then.
class SimMemory : public MemorySpace {
 public:
  // Returns InvalidArgument for a bad option.
  static absl::StatusOr<std::shared_ptr<SimMemory>> Create(
      const SimMemoryOptions& options = {});

  // What the device sees, for your simulated kernels to read and write. Valid
  // until the allocation is freed. A device address is no host pointer, and is
  // never reused. Returns OutOfRange unless one allocation holds the range.
  virtual absl::StatusOr<std::span<std::byte>> DeviceBytes(
      uint64_t device_address, int64_t byte_size) = 0;

  // What a cache does unasked, to the lines that the range touches. An eviction
  // writes dirty lines back and drops all; a prefetch loads the absent ones.
  virtual absl::Status Evict(uint64_t device_address, int64_t byte_size) = 0;
  virtual absl::Status Prefetch(uint64_t device_address, int64_t byte_size) = 0;

  // Evicts or prefetches about half of all lines. The same seed and calls give
  // the same choices on every machine.
  virtual void Disturb() = 0;

  virtual SimMemoryStats stats() const = 0;

 protected:
  using MemorySpace::MemorySpace;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_SIM_MEMORY_H_
