#include "strake/tensor/internal/block_heap.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace strake::memory_internal {
namespace {

// A block goes whole if the rest would be smaller than its record, and no more
// than a quarter of the request.
constexpr int64_t kMaxUnsplitRestBytes = 512;

int HighestBit(uint64_t bits) { return 63 - std::countl_zero(bits); }

bool IsWholeSegment(const HeapBlock* block) {
  return block->before == nullptr && block->after == nullptr;
}

}  // namespace

inline size_t BlockHeap::BinOf(int64_t byte_size) {
  // Up to 63 bytes, each size has a bin.
  const int shift = HighestBit(byte_size | kBinsPerRow) - kBinBits;
  return shift * kBinsPerRow + (byte_size >> shift);
}

inline HeapBlock* BlockHeap::FirstAbove(size_t bin) const {
  size_t row = bin / kBinsPerRow;
  uint32_t bins = filled_bins_[row] & (~uint32_t{1} << bin % kBinsPerRow);
  if (bins == 0) {
    const uint64_t rows = filled_rows_ & (~uint64_t{1} << row);
    if (rows == 0) return nullptr;
    row = std::countr_zero(rows);
    bins = filled_bins_[row];
  }
  return bins_[row * kBinsPerRow + std::countr_zero(bins)];
}

// TLSF proper skips the request's own bin, and so would never reuse a segment
// for the size that it was made for.
inline HeapBlock* BlockHeap::Find(int64_t byte_size, int64_t probes) const {
  const size_t bin = BinOf(byte_size);
  HeapBlock* alike = bins_[bin];
  if (alike != nullptr && alike->range.size >= byte_size) return alike;
  HeapBlock* const larger = FirstAbove(bin);
  if (larger != nullptr &&
      (splits_ || larger->range.size - byte_size <= byte_size / 4)) {
    return larger;
  }
  for (; alike != nullptr && probes > 0; alike = alike->next, --probes) {
    if (alike->range.size >= byte_size) return alike;
  }
  return nullptr;
}

inline void BlockHeap::Link(HeapBlock* block) {
  const size_t bin = BinOf(block->range.size);
  block->is_free = true;
  block->previous = nullptr;
  block->next = std::exchange(bins_[bin], block);
  if (block->next != nullptr) block->next->previous = block;
  filled_bins_[bin / kBinsPerRow] |= uint32_t{1} << bin % kBinsPerRow;
  filled_rows_ |= uint64_t{1} << bin / kBinsPerRow;
  free_bytes_ += block->range.size;

  if (!IsWholeSegment(block)) return;
  HeapSegment* const idle = block->segment;
  idle->older = newest_;
  idle->newer = nullptr;
  (newest_ == nullptr ? oldest_ : newest_->newer) = idle;
  newest_ = idle;
}

inline void BlockHeap::Unlink(HeapBlock* block) {
  block->is_free = false;
  if (block->next != nullptr) block->next->previous = block->previous;
  if (block->previous != nullptr) {
    block->previous->next = block->next;
  } else {
    const size_t bin = BinOf(block->range.size);
    bins_[bin] = block->next;
    if (block->next == nullptr) {
      uint32_t& bins = filled_bins_[bin / kBinsPerRow];
      bins &= ~(uint32_t{1} << bin % kBinsPerRow);
      if (bins == 0) filled_rows_ &= ~(uint64_t{1} << bin / kBinsPerRow);
    }
  }
  free_bytes_ -= block->range.size;

  if (!IsWholeSegment(block)) return;
  const HeapSegment* const idle = block->segment;
  (idle->older == nullptr ? oldest_ : idle->older->newer) = idle->newer;
  (idle->newer == nullptr ? newest_ : idle->newer->older) = idle->older;
}

inline void BlockHeap::AbsorbNext(HeapBlock* block) {
  HeapBlock* const gone = block->after;
  block->range.size += gone->range.size;
  block->after = gone->after;
  if (block->after != nullptr) block->after->before = block;
  AddSpare(gone);
}

void BlockHeap::AddSpare(HeapBlock* block) {
  block->next = std::exchange(spares_, block);
}

HeapBlock* BlockHeap::TakeSpares() { return std::exchange(spares_, nullptr); }

void BlockHeap::Add(HeapSegment* segment, HeapBlock* block, int64_t byte_size) {
  *segment = {.first = block, .held_bytes = byte_size, .taken_count = 1};
  *block = {.segment = segment, .range = {0, byte_size}};
  held_bytes_ += byte_size;
}

HeapBlock* BlockHeap::Take(int64_t byte_size, int64_t probes) {
  HeapBlock* const block = Find(byte_size, probes);
  if (block == nullptr) return nullptr;
  Unlink(block);
  ++block->segment->taken_count;

  const int64_t rest_bytes = block->range.size - byte_size;
  if (splits_ && rest_bytes > std::min(byte_size / 4, kMaxUnsplitRestBytes)) {
    HeapBlock* const rest = std::exchange(spares_, spares_->next);
    block->range.size = byte_size;
    rest->segment = block->segment;
    rest->range = {block->range.end(), rest_bytes};
    rest->before = block;
    rest->after = std::exchange(block->after, rest);
    if (rest->after != nullptr) rest->after->before = rest;
    Link(rest);
  }
  return block;
}

HeapBlock* BlockHeap::TakeLargest() {
  if (filled_rows_ == 0) return nullptr;
  const int row = HighestBit(filled_rows_);
  HeapBlock* const block =
      bins_[row * kBinsPerRow + HighestBit(filled_bins_[row])];
  Unlink(block);
  ++block->segment->taken_count;
  return block;
}

HeapSegment* BlockHeap::GiveBack(HeapBlock* block, Fate fate) {
  HeapSegment* const segment = block->segment;
  --segment->taken_count;
  if (fate == Fate::kFree) {
    if (block->after != nullptr && block->after->is_free) {
      Unlink(block->after);
      AbsorbNext(block);
    }
    if (block->before != nullptr && block->before->is_free) {
      block = block->before;
      Unlink(block);
      AbsorbNext(block);
    }
    Link(block);
    if (IsWholeSegment(block)) return nullptr;
  } else if (fate == Fate::kDiscarded) {
    segment->held_bytes -= block->range.size;
    held_bytes_ -= block->range.size;
  }
  return segment->taken_count == 0 ? Remove(segment, nullptr) : nullptr;
}

HeapSegment* BlockHeap::Remove(HeapSegment* segment, HeapSegment* chain) {
  for (HeapBlock* block = segment->first; block != nullptr;
       block = block->after) {
    if (block->is_free) Unlink(block);
  }
  held_bytes_ -= segment->held_bytes;
  segment->newer = chain;
  return segment;
}

HeapSegment* BlockHeap::RemoveOldest(int64_t bytes) {
  HeapSegment* chain = nullptr;
  while (bytes > 0 && oldest_ != nullptr) {
    bytes -= oldest_->held_bytes;
    chain = Remove(oldest_, chain);
  }
  return chain;
}

HeapSegment* BlockHeap::RemoveLargest(int64_t bytes) {
  HeapSegment* chain = nullptr;
  for (size_t bin = bins_.size(); bin-- > 0 && oldest_ != nullptr;) {
    for (HeapBlock* next = bins_[bin]; next != nullptr && bytes > 0;) {
      const HeapBlock* const block = std::exchange(next, next->next);
      if (!IsWholeSegment(block)) continue;
      bytes -= block->range.size;
      chain = Remove(block->segment, chain);
    }
  }
  return chain;
}

}  // namespace strake::memory_internal
