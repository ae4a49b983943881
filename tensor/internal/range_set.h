#ifndef STRAKE_TENSOR_INTERNAL_RANGE_SET_H_
#define STRAKE_TENSOR_INTERNAL_RANGE_SET_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "strake/tensor/access.h"
#include "strake/tensor/internal/forest.h"

namespace strake::memory_internal {

// "[64, 128)".
std::string FormatRange(ByteRange range);

// A set of bytes. With n runs of them, a step takes O(log n) on average.
class RangeSet {
 public:
  bool empty() const { return root_ == kNoNode; }

  // The first run of the set's bytes inside `window`; empty if there is none.
  ByteRange FirstIn(ByteRange window) const;

  // The smallest range that holds all of the set's bytes inside `window`.
  ByteRange CoverIn(ByteRange window) const;

  bool Overlaps(ByteRange window) const {
    return !empty() && !FirstIn(window).empty();
  }

  // Makes room for that many more runs. Nothing else allocates.
  void Reserve(int32_t run_count) { runs_.Reserve(run_count); }

  // Require: `range` is not empty, and there is room for a run that this adds.
  void Add(ByteRange range);
  void Remove(ByteRange range);

  void Clear() {
    while (!empty()) Take(root_);
  }

 private:
  // There is a gap between neighbours.
  struct Run {
    int64_t key() const { return range.offset; }
    void Summarize(const Run* /*left*/, const Run* /*right*/) {}

    ByteRange range;
  };

  // The first run that overlaps `window`, or kNoNode.
  NodeId First(ByteRange window) const;
  void Put(ByteRange range);
  ByteRange Take(NodeId id);

  NodeId root_ = kNoNode;
  Forest<Run, 4> runs_;
};

// The smallest range that holds both. Requires: `a` is not empty.
inline ByteRange Cover(ByteRange a, ByteRange b) {
  if (b.empty()) return a;
  const int64_t begin = std::min(a.offset, b.offset);
  return {begin, std::max(a.end(), b.end()) - begin};
}

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_RANGE_SET_H_
