#ifndef STRAKE_TENSOR_INTERNAL_RANGE_SET_H_
#define STRAKE_TENSOR_INTERNAL_RANGE_SET_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "strake/tensor/access.h"

namespace strake::memory_internal {

// "[64, 128)".
std::string FormatRange(ByteRange range);

// A set of bytes. It keeps its capacity, so a steady state allocates nothing.
class RangeSet {
 public:
  bool empty() const { return ranges_.empty(); }

  // The first run of the set's bytes inside `window`; empty if there is none.
  ByteRange FirstIn(ByteRange window) const;

  // The smallest range that holds all of the set's bytes inside `window`.
  ByteRange CoverIn(ByteRange window) const;

  bool Overlaps(ByteRange window) const {
    return !empty() && !FirstIn(window).empty();
  }

  // Require: `range` is not empty.
  void Add(ByteRange range);
  void Remove(ByteRange range);

  void Clear() { ranges_.erase(ranges_.begin(), ranges_.end()); }

 private:
  // The index of the first range that ends after `offset`.
  size_t FirstEndingAfter(int64_t offset) const;

  // Sorted, with a gap between neighbours.
  absl::InlinedVector<ByteRange, 2> ranges_;
};

// The smallest range that holds both. Requires: `a` is not empty.
ByteRange Cover(ByteRange a, ByteRange b);

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_RANGE_SET_H_
