// Blocks have the size that was first asked for, so a limit of three frames
// holds three frames. Free ones wait in bins, four for each doubling of size,
// and a request takes the best fit in its own bin. A miss replaces a block of
// that bin that was too small, so growing requests leave no trail of them. A
// bin lists its sizes in rising order, with a stack of blocks for each, so the
// number of blocks does not slow a search.
//
// A block is itself the Allocation that its buffers share, so reuse needs no
// heap call.

#include "strake/tensor/memory_pool.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/buffer.h"
#include "strake/tensor/internal/allocation.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

constexpr size_t kBinsPerDoubling = 4;
constexpr size_t kBinCount = 64 * kBinsPerDoubling;

// Requires: byte_size > 0.
size_t BinOf(int64_t byte_size) {
  const auto size = static_cast<uint64_t>(byte_size);
  const int exponent = 63 - std::countl_zero(size);
  const uint64_t leading_bits = size >> std::max(exponent - 2, 0);
  return exponent * kBinsPerDoubling + leading_bits % kBinsPerDoubling;
}

}  // namespace

class MemoryPool::Block final : public memory_internal::Allocation {
 public:
  Block(std::shared_ptr<Blocks> pool, MemoryHandle handle, int64_t byte_size);
  ~Block() override { space()->Free(handle(), byte_size()); }

  // While cached. Only the top of a stack has `next_larger`.
  Block* next_alike = nullptr;
  Block* next_larger = nullptr;

 private:
  void Dispose() override;

  std::shared_ptr<Blocks> pool_;
};

class MemoryPool::Blocks : public std::enable_shared_from_this<Blocks> {
 public:
  Blocks(std::shared_ptr<MemorySpace> space, const PoolOptions& options)
      : space_(std::move(space)), options_(options) {}

  const std::shared_ptr<MemorySpace>& space() const { return space_; }
  const PoolOptions& options() const { return options_; }

  PoolStats stats() const {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

  // Null if no cached block fits.
  Block* Reuse(int64_t byte_size) {
    const std::lock_guard lock(mutex_);
    Block*& best = BestFit(byte_size);
    if (best == nullptr) return nullptr;
    Block* block = Unlink(best);
    ++stats_.hits;
    CountAsUsed(block->byte_size());
    return block;
  }

  absl::StatusOr<Block*> Grow(int64_t byte_size) {
    const std::lock_guard resizing(resize_mutex_);
    // One may have come back while this thread waited.
    if (Block* block = Reuse(byte_size)) return block;

    const int64_t used_bytes = stats().used_bytes;
    if (byte_size > options_.max_bytes - used_bytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "cannot allocate ", byte_size, " bytes in a pool of '",
          space_->name(), "': ", used_bytes,
          " bytes are in use, and the limit is ", options_.max_bytes));
    }
    delete TakeFirstOfBin(BinOf(byte_size));
    FreeCachedWhile([&](const PoolStats& now) {
      return now.used_bytes + now.cached_bytes > options_.max_bytes - byte_size;
    });

    absl::StatusOr<MemoryHandle> handle = AllocateInSpace(byte_size);
    if (absl::IsResourceExhausted(handle.status()) &&
        stats().cached_bytes > 0) {
      FreeCachedWhile([](const PoolStats& /*now*/) { return true; });
      handle = AllocateInSpace(byte_size);
    }
    if (!handle.ok()) return handle.status();
    auto* block = new Block(shared_from_this(), *handle, byte_size);

    const std::lock_guard lock(mutex_);
    ++stats_.misses;
    CountAsUsed(byte_size);
    return block;
  }

  // Returns false if the pool does not keep the block.
  bool GiveBack(Block* block, bool reusable) {
    const std::lock_guard lock(mutex_);
    stats_.used_bytes -= block->byte_size();
    if (closed_ || !reusable) return false;
    Link(block);
    return true;
  }

  void Trim(int64_t keep_bytes) {
    const std::lock_guard resizing(resize_mutex_);
    FreeCachedWhile(
        [=](const PoolStats& now) { return now.cached_bytes > keep_bytes; });
  }

  // Cached blocks keep this object alive, so they must go.
  void Close() {
    {
      const std::lock_guard lock(mutex_);
      closed_ = true;
    }
    Trim(0);
  }

 private:
  absl::StatusOr<MemoryHandle> AllocateInSpace(int64_t byte_size) {
    return memory_internal::AllocateIn(*space_, byte_size, options_.alignment);
  }

  Block* TakeFirstOfBin(size_t bin) {
    const std::lock_guard lock(mutex_);
    return bins_[bin] == nullptr ? nullptr : Unlink(bins_[bin]);
  }

  template <typename Predicate>
  void FreeCachedWhile(Predicate too_much) {
    for (;;) {
      std::unique_lock lock(mutex_);
      if (stats_.cached_bytes == 0 || !too_much(stats_)) return;
      Block* largest = Unlink(Largest());
      lock.unlock();
      delete largest;
    }
  }

  // The rest require mutex_.

  // The link to the smallest block of the bin that is large enough, or its end.
  Block*& BestFit(int64_t byte_size) {
    Block** link = &bins_[BinOf(byte_size)];
    while (*link != nullptr && (*link)->byte_size() < byte_size) {
      link = &(*link)->next_larger;
    }
    return *link;
  }

  // Requires: a block is cached.
  Block*& Largest() {
    Block** link =
        &*std::find_if(bins_.rbegin(), bins_.rend(),
                       [](Block* first) { return first != nullptr; });
    while ((*link)->next_larger != nullptr) link = &(*link)->next_larger;
    return *link;
  }

  void Link(Block* block) {
    stats_.cached_bytes += block->byte_size();
    Block*& link = BestFit(block->byte_size());
    const bool stacks =
        link != nullptr && link->byte_size() == block->byte_size();
    block->next_alike = stacks ? link : nullptr;
    block->next_larger = stacks ? link->next_larger : link;
    link = block;
  }

  Block* Unlink(Block*& link) {
    Block* const block = link;
    stats_.cached_bytes -= block->byte_size();
    link = block->next_larger;
    if (block->next_alike != nullptr) {
      block->next_alike->next_larger = std::exchange(link, block->next_alike);
    }
    return block;
  }

  void CountAsUsed(int64_t byte_size) {
    stats_.used_bytes += byte_size;
    stats_.peak_used_bytes =
        std::max(stats_.peak_used_bytes, stats_.used_bytes);
  }

  const std::shared_ptr<MemorySpace> space_;
  const PoolOptions options_;

  // Held while the space is called, so that the limit holds at every moment and
  // a slow driver delays no hit. Taken before mutex_.
  std::mutex resize_mutex_;

  mutable std::mutex mutex_;
  bool closed_ = false;
  PoolStats stats_;
  std::array<Block*, kBinCount> bins_ = {};
};

MemoryPool::Block::Block(std::shared_ptr<Blocks> pool, MemoryHandle handle,
                         int64_t byte_size)
    : Allocation(pool->space(), handle, byte_size, pool->options().mode),
      pool_(std::move(pool)) {}

void MemoryPool::Block::Dispose() {
  if (!pool_->GiveBack(this, /*reusable=*/Recycle().ok())) delete this;
}

absl::StatusOr<MemoryPool> MemoryPool::Create(
    std::shared_ptr<MemorySpace> space, const PoolOptions& options) {
  STRAKE_RETURN_IF_ERROR(
      memory_internal::CheckSpace(space.get(), options.alignment));
  if (options.max_bytes < 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "max_bytes is ", options.max_bytes, ", expected at least 0"));
  }
  PoolOptions aligned = options;
  aligned.alignment = std::max(options.alignment, space->line_bytes());
  return MemoryPool(std::make_shared<Blocks>(std::move(space), aligned));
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
  return Buffer(block, {0, byte_size}, /*read_only=*/false);
}

void MemoryPool::Trim(int64_t keep_bytes) { blocks_->Trim(keep_bytes); }

PoolStats MemoryPool::stats() const { return blocks_->stats(); }

const std::shared_ptr<MemorySpace>& MemoryPool::space() const {
  return blocks_->space();
}

}  // namespace strake
