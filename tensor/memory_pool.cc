// The pool's policy, over the books of a BlockHeap. A miss allocates a segment
// of just the size asked for, so a limit of three frames holds three frames.
// It first makes room, if the pool would pass its limit or its budget, which
// follows the peak use. Idle segments go, oldest first: all are too small, or
// this would be no miss, so a workload that repeats ends up with segments that
// serve it. If that is not enough, the space may discard free parts of others.
//
// A block is itself the Allocation that its buffers share, and merging keeps
// its record for the next split, so a warm pool makes no heap call.

#include "strake/tensor/memory_pool.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/internal/spin_lock.h"
#include "strake/platform/internal/system.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/buffer.h"
#include "strake/tensor/internal/allocation.h"
#include "strake/tensor/internal/block_heap.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

using memory_internal::BlockHeap;
using memory_internal::HeapBlock;
using memory_internal::HeapSegment;

constexpr int64_t kAll = std::numeric_limits<int64_t>::max();

// What a pool may hold, in quarters of its peak use. Whole blocks serve only
// sizes near their own, so they need more to hit at all.
constexpr int64_t kSplitBudgetQuarters = 5;
constexpr int64_t kWholeBudgetQuarters = 12;

}  // namespace

class MemoryPool::Block final : public memory_internal::Allocation,
                                public HeapBlock {
 public:
  explicit Block(Blocks& pool);

  // A buffer at the start of the block, which has just been taken.
  Buffer Open(int64_t byte_size);

 private:
  void Dispose() override;

  Blocks& pool_;
};

// Owns an allocation of the space and its blocks, and keeps the pool alive.
struct MemoryPool::Segment : HeapSegment {
  explicit Segment(std::shared_ptr<Blocks> pool) : pool(std::move(pool)) {}
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment();

  // Deletes a chain of segments, and may so delete the pool. An allocator such
  // as malloc would keep their pages, unless `discard`.
  static void DeleteAll(HeapSegment* chain, bool discard);

  std::shared_ptr<Blocks> pool;
  MemoryHandle handle = nullptr;
  int64_t byte_size = 0;  // 0 until there is a handle.
  std::optional<uint64_t> device_address;
};

class MemoryPool::Blocks : public std::enable_shared_from_this<Blocks> {
 public:
  Blocks(std::shared_ptr<MemorySpace> space, const PoolOptions& options)
      : space_(std::move(space)),
        options_(options),
        heap_(options.split_blocks) {}
  ~Blocks() { DeleteSpares(); }

  const std::shared_ptr<MemorySpace>& space() const { return space_; }
  const PoolOptions& options() const { return options_; }

  PoolStats stats() const {
    const std::lock_guard lock(lock_);
    PoolStats stats = stats_;
    stats.cached_bytes = heap_.free_bytes();
    return stats;
  }

  // Null if no cached block fits.
  Block* Reuse(int64_t byte_size, int64_t probes = BlockHeap::kProbes) {
    std::unique_lock lock(lock_);
    if (!heap_.has_spare()) [[unlikely]] {
      lock.unlock();
      auto* spare = new Block(*this);
      lock.lock();
      heap_.AddSpare(spare);
    }
    HeapBlock* block = heap_.Take(byte_size, probes);
    if (block == nullptr) return nullptr;
    ++stats_.hits;
    CountAsUsed(block->range.size);
    return static_cast<Block*>(block);
  }

  [[gnu::noinline]] absl::StatusOr<Block*> Grow(int64_t byte_size) {
    const std::lock_guard resizing(resize_mutex_);
    // One may have come back while this thread waited.
    if (Block* block = Reuse(byte_size)) return block;
    absl::StatusOr<Block*> added = AddSegment(byte_size);
    if (absl::IsResourceExhausted(added.status())) {
      if (Block* block = Reuse(byte_size, /*probes=*/kAll)) return block;
    }
    return added;
  }

  // Takes `used_bytes` off the count. May delete the pool.
  void GiveBack(HeapBlock* block, BlockHeap::Fate fate, int64_t used_bytes) {
    std::unique_lock lock(lock_);
    stats_.used_bytes -= used_bytes;
    HeapSegment* gone = heap_.GiveBack(block, fate);
    const bool closed = closed_;
    if (closed && gone == nullptr) gone = heap_.RemoveOldest(kAll);
    lock.unlock();
    if (gone != nullptr) Segment::DeleteAll(gone, /*discard=*/!closed);
  }

  void Trim(int64_t keep_bytes) {
    keep_bytes = std::max<int64_t>(keep_bytes, 0);
    const std::lock_guard resizing(resize_mutex_);
    if (Shed(&BlockHeap::RemoveLargest,
             [&] { return heap_.free_bytes() - keep_bytes; })) {
      DeleteSpares();
      TrimProcessHeap();
    }
  }

  // Idle segments keep this object alive, so they must go.
  void Close() {
    std::unique_lock lock(lock_);
    closed_ = true;
    HeapSegment* const idle = heap_.RemoveOldest(kAll);
    lock.unlock();
    Segment::DeleteAll(idle, /*discard=*/false);
  }

 private:
  // Requires: resize_mutex_.
  absl::StatusOr<Block*> AddSegment(int64_t byte_size) {
    const PoolStats before = stats();
    if (byte_size > options_.max_bytes - before.used_bytes) {
      return OverTheLimit(byte_size);
    }
    auto segment = std::make_unique<Segment>(shared_from_this());
    auto block = std::make_unique<Block>(*this);

    const int64_t budget =
        Budget(std::max(before.peak_used_bytes, before.used_bytes + byte_size));
    Shed(&BlockHeap::RemoveOldest,
         [&] { return heap_.held_bytes() - (budget - byte_size); });
    if (byte_size > options_.max_bytes - held_bytes()) {
      return OverTheLimit(byte_size);
    }
    absl::StatusOr<MemoryHandle> handle = AllocateInSpace(byte_size);
    if (absl::IsResourceExhausted(handle.status()) &&
        Shed(&BlockHeap::RemoveOldest, [&] { return heap_.free_bytes(); })) {
      handle = AllocateInSpace(byte_size);
    }
    if (!handle.ok()) return handle.status();
    segment->handle = *handle;
    segment->byte_size = byte_size;
    segment->device_address = space_->DeviceAddress(*handle);

    const std::lock_guard lock(lock_);
    heap_.Add(segment.release(), block.get(), byte_size);
    ++stats_.misses;
    CountAsUsed(byte_size);
    return block.release();
  }

  int64_t Budget(int64_t peak_bytes) const {
    const CheckedInt quarters =
        CheckedInt(peak_bytes) *
        (options_.split_blocks ? kSplitBudgetQuarters : kWholeBudgetQuarters);
    const std::optional<int64_t> fitting = quarters.value();
    return std::min(fitting ? *fitting / 4 : kAll, options_.max_bytes);
  }

  // Gives cached memory back while `excess`, which is called under the lock, is
  // positive. Returns whether it gave any. Requires: resize_mutex_.
  template <typename Excess>
  bool Shed(HeapSegment* (BlockHeap::*remove)(int64_t), Excess excess) {
    for (bool shed = false;; shed = true) {
      std::unique_lock lock(lock_);
      if (excess() <= 0) return shed;
      if (HeapSegment* idle = (heap_.*remove)(excess())) {
        lock.unlock();
        Segment::DeleteAll(idle, /*discard=*/true);
        continue;
      }
      HeapBlock* const part = heap_.TakeLargest();
      lock.unlock();
      if (part == nullptr) return shed;
      const bool discarded = space_->Discard(
          static_cast<Segment*>(part->segment)->handle, part->range);
      GiveBack(part,
               discarded ? BlockHeap::Fate::kDiscarded : BlockHeap::Fate::kFree,
               /*used_bytes=*/0);
      if (!discarded) return shed;
    }
  }

  absl::StatusOr<MemoryHandle> AllocateInSpace(int64_t byte_size) {
    return memory_internal::AllocateIn(*space_, byte_size, options_.alignment);
  }

  absl::Status OverTheLimit(int64_t byte_size) const {
    const PoolStats now = stats();
    return absl::ResourceExhaustedError(absl::StrCat(
        "cannot allocate ", byte_size, " bytes in a pool of '", space_->name(),
        "': ", now.used_bytes, " bytes are in use, ", now.cached_bytes,
        " are free in smaller blocks, and the limit is ", options_.max_bytes));
  }

  int64_t held_bytes() const {
    const std::lock_guard lock(lock_);
    return heap_.held_bytes();
  }

  void DeleteSpares() {
    std::unique_lock lock(lock_);
    HeapBlock* spare = heap_.TakeSpares();
    lock.unlock();
    while (spare != nullptr) {
      delete static_cast<Block*>(std::exchange(spare, spare->next));
    }
  }

  // Requires: lock_.
  void CountAsUsed(int64_t byte_size) {
    stats_.used_bytes += byte_size;
    stats_.peak_used_bytes =
        std::max(stats_.peak_used_bytes, stats_.used_bytes);
  }

  const std::shared_ptr<MemorySpace> space_;
  const PoolOptions options_;

  // Held while the space is called, so that the limit holds at every moment and
  // a slow driver delays no hit. Taken before lock_.
  std::mutex resize_mutex_;

  mutable SpinLock lock_;
  bool closed_ = false;
  PoolStats stats_;  // But for cached_bytes, which the heap counts.
  BlockHeap heap_;
};

MemoryPool::Block::Block(Blocks& pool)
    : Allocation(pool.space(), pool.options().mode), pool_(pool) {}

inline Buffer MemoryPool::Block::Open(int64_t byte_size) {
  const auto& home = *static_cast<const Segment*>(segment);
  // A handle of host memory is an address, so each block has one of its own.
  const int64_t shift = space()->kind() == MemoryKind::kHost ? range.offset : 0;
  const auto handle = reinterpret_cast<uintptr_t>(home.handle) + shift;
  Place(reinterpret_cast<MemoryHandle>(handle),
        {range.offset - shift, range.size},
        home.device_address ? std::optional(*home.device_address + shift)
                            : std::nullopt);
  return Buffer(this, {range.offset - shift, byte_size}, /*read_only=*/false);
}

void MemoryPool::Block::Dispose() {
  pool_.GiveBack(this,
                 Recycle() ? BlockHeap::Fate::kFree : BlockHeap::Fate::kSpoilt,
                 range.size);
}

MemoryPool::Segment::~Segment() {
  while (first != nullptr) {
    delete static_cast<Block*>(std::exchange(first, first->after));
  }
  if (byte_size > 0) pool->space()->Free(handle, byte_size);
}

void MemoryPool::Segment::DeleteAll(HeapSegment* chain, bool discard) {
  while (chain != nullptr) {
    const std::unique_ptr<Segment> gone(
        static_cast<Segment*>(std::exchange(chain, chain->newer)));
    if (discard)
      gone->pool->space()->Discard(gone->handle, {0, gone->byte_size});
  }
}

absl::StatusOr<MemoryPool> MemoryPool::Create(
    std::shared_ptr<MemorySpace> space, const PoolOptions& options) {
  STRAKE_RETURN_IF_ERROR(
      memory_internal::CheckSpace(space.get(), options.alignment));
  if (options.max_bytes < 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "max_bytes is ", options.max_bytes, ", expected at least 0"));
  }
  PoolOptions resolved = options;
  resolved.alignment = std::max(options.alignment, space->line_bytes());
  resolved.split_blocks &= space->device_claim() == DeviceClaim::kRange;
  return MemoryPool(std::make_shared<Blocks>(std::move(space), resolved));
}

MemoryPool::~MemoryPool() {
  if (blocks_ != nullptr) blocks_->Close();
}

absl::StatusOr<Buffer> MemoryPool::Allocate(int64_t byte_size) {
  if (byte_size == 0) return Buffer::Allocate(space(), 0);
  STRAKE_ASSIGN_OR_RETURN(
      const int64_t block_bytes,
      memory_internal::RoundUpSize(byte_size, blocks_->options().alignment));
  Block* block = blocks_->Reuse(block_bytes);
  if (block == nullptr) {
    STRAKE_ASSIGN_OR_RETURN(block, blocks_->Grow(block_bytes));
  }
  return block->Open(byte_size);
}

void MemoryPool::Trim(int64_t keep_bytes) { blocks_->Trim(keep_bytes); }

PoolStats MemoryPool::stats() const { return blocks_->stats(); }

const std::shared_ptr<MemorySpace>& MemoryPool::space() const {
  return blocks_->space();
}

}  // namespace strake
