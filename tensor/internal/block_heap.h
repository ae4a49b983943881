// A pool's books: which parts of which allocations are free. This is TLSF, with
// its records kept apart from the memory, which may be a device's.
//
// A segment is one allocation of the space, and is cut into blocks. Free blocks
// wait in bins, 32 for each doubling of size, and two levels of bit masks lead
// to the next bin that has one. Free neighbours merge at once.
//
// Not thread-safe. It owns nothing, and never allocates.

#ifndef STRAKE_TENSOR_INTERNAL_BLOCK_HEAP_H_
#define STRAKE_TENSOR_INTERNAL_BLOCK_HEAP_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "strake/tensor/access.h"

namespace strake::memory_internal {

struct HeapBlock;

struct HeapSegment {
  HeapBlock* first = nullptr;
  int64_t held_bytes = 0;  // Its size, less what has been discarded.
  int64_t taken_count = 0;

  // While idle, which is to be one free block. `newer` also chains the segments
  // that have left the heap.
  HeapSegment* older = nullptr;
  HeapSegment* newer = nullptr;
};

struct HeapBlock {
  HeapSegment* segment = nullptr;
  ByteRange range;
  bool is_free = false;

  // Its neighbours in the segment.
  HeapBlock* before = nullptr;
  HeapBlock* after = nullptr;

  // In its bin. `next` also chains the spare records.
  HeapBlock* previous = nullptr;
  HeapBlock* next = nullptr;
};

class BlockHeap {
 public:
  // What becomes of a block that was taken. The last two are never reused, and
  // their segment leaves the heap once nothing else in it is taken.
  enum class Fate : uint8_t { kFree, kSpoilt, kDiscarded };

  // The most blocks of one bin that a search looks at, to bound its time.
  static constexpr int64_t kProbes = 128;

  // Without `splits`, a request takes a whole segment, up to a quarter larger.
  explicit BlockHeap(bool splits) : splits_(splits) {}

  int64_t held_bytes() const { return held_bytes_; }
  int64_t free_bytes() const { return free_bytes_; }

  // Records for the blocks that come of splitting. Merging gives them back.
  bool has_spare() const { return spares_ != nullptr; }
  void AddSpare(HeapBlock* block);
  HeapBlock* TakeSpares();

  // Adds a segment whose one block is taken.
  void Add(HeapSegment* segment, HeapBlock* block, int64_t byte_size);

  // Null if no free block fits. Requires: has_spare(), and byte_size > 0.
  HeapBlock* Take(int64_t byte_size, int64_t probes = kProbes);

  // A free block of the highest bin, or null.
  HeapBlock* TakeLargest();

  // Returns the block's segment if that has now left the heap, and else null.
  HeapSegment* GiveBack(HeapBlock* block, Fate fate);

  // Remove idle segments until they come to `bytes` or none is left, and return
  // a chain of them: those idle for longest, or the largest.
  HeapSegment* RemoveOldest(int64_t bytes);
  HeapSegment* RemoveLargest(int64_t bytes);

 private:
  static constexpr int kBinBits = 5;
  static constexpr size_t kBinsPerRow = size_t{1} << kBinBits;
  static constexpr size_t kRows = 64 - kBinBits;

  static size_t BinOf(int64_t byte_size);
  HeapBlock* Find(int64_t byte_size, int64_t probes) const;
  HeapBlock* FirstAbove(size_t bin) const;

  // Into and out of the bins, and the list of idle segments.
  void Link(HeapBlock* block);
  void Unlink(HeapBlock* block);

  void AbsorbNext(HeapBlock* block);
  HeapSegment* Remove(HeapSegment* segment, HeapSegment* chain);

  const bool splits_;
  int64_t held_bytes_ = 0;
  int64_t free_bytes_ = 0;
  HeapBlock* spares_ = nullptr;
  HeapSegment* oldest_ = nullptr;
  HeapSegment* newest_ = nullptr;

  uint64_t filled_rows_ = 0;
  std::array<uint32_t, kRows> filled_bins_ = {};
  std::array<HeapBlock*, kRows * kBinsPerRow> bins_ = {};
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_BLOCK_HEAP_H_
