// Keeps the allocations of a memory space for reuse.
//
//   MemoryPool pool = *MemoryPool::Create(space, {.max_bytes = 1 << 30});
//   Buffer buffer = *pool.Allocate(frame_bytes);
//
// A block returns to the pool when its last buffer and access have gone. Blocks
// are split to fit a request and merged again, in constant time, and the pool
// sheds cached memory to stay within a quarter above its peak use.

#ifndef STRAKE_TENSOR_MEMORY_POOL_H_
#define STRAKE_TENSOR_MEMORY_POOL_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/tensor/buffer.h"
#include "strake/tensor/memory_space.h"

namespace strake {

struct PoolOptions {
  // Of every block: a power of two, raised to the space's line size. Sizes are
  // rounded up to it.
  int64_t alignment = 64;

  // The most that the pool holds of the space, in use and cached together.
  int64_t max_bytes = std::numeric_limits<int64_t>::max();

  CoherenceMode mode = CoherenceMode::kAutomatic;

  // Whether buffers may be parts of one allocation of the space, each at its
  // handle_offset(). Never under DeviceClaim::kAllocation. If not, the pool
  // holds up to three times its peak use.
  bool split_blocks = true;
};

// Bytes count whole blocks. A reused block may be up to a quarter larger than
// what was asked for.
struct PoolStats {
  int64_t used_bytes = 0;
  int64_t cached_bytes = 0;
  int64_t peak_used_bytes = 0;
  int64_t hits = 0;    // Allocations served from the cache.
  int64_t misses = 0;  // Allocations served by the space.
};

// Thread-safe. Buffers may outlive their pool.
class MemoryPool {
 public:
  // Returns InvalidArgument for a null space or a bad option.
  static absl::StatusOr<MemoryPool> Create(std::shared_ptr<MemorySpace> space,
                                           const PoolOptions& options = {});

  // A pool that has been moved from may only be assigned to or destroyed.
  MemoryPool(MemoryPool&&) noexcept = default;
  MemoryPool& operator=(MemoryPool other) noexcept {
    blocks_.swap(other.blocks_);
    return *this;
  }
  ~MemoryPool();

  // A clean buffer of space(), with unspecified content. A warm pool makes no
  // heap call. Cached blocks are given up to stay within the limit, or when the
  // space is full; if that is not enough, returns ResourceExhausted with the
  // sizes.
  absl::StatusOr<Buffer> Allocate(int64_t byte_size);

  // Gives cached blocks back to the system, largest first, until at most
  // `keep_bytes` are cached. A block that shares an allocation with a live
  // buffer can go only if the space can Discard() it, as HostMemory() can.
  void Trim(int64_t keep_bytes = 0);

  PoolStats stats() const;
  const std::shared_ptr<MemorySpace>& space() const;

 private:
  class Block;
  class Blocks;
  struct Segment;

  explicit MemoryPool(std::shared_ptr<Blocks> blocks)
      : blocks_(std::move(blocks)) {}

  std::shared_ptr<Blocks> blocks_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_MEMORY_POOL_H_
