#include "strake/tensor/internal/range_set.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/forest.h"

namespace strake::memory_internal {
namespace {

ByteRange Between(int64_t begin, int64_t end) { return {begin, end - begin}; }

ByteRange Intersection(ByteRange a, ByteRange b) {
  if (!a.Overlaps(b)) return {};
  return Between(std::max(a.offset, b.offset), std::min(a.end(), b.end()));
}

}  // namespace

std::string FormatRange(ByteRange range) {
  return absl::StrCat("[", range.offset, ", ", range.end(), ")");
}

NodeId RangeSet::First(ByteRange window) const {
  NodeId first = kNoNode;
  for (NodeId id = root_; id != kNoNode;) {
    const auto& run = runs_[id];
    if (run.range.Overlaps(window)) first = id;
    id = run.range.end() <= window.offset ? run.right : run.left;
  }
  return first;
}

ByteRange RangeSet::FirstIn(ByteRange window) const {
  const NodeId first = First(window);
  if (first == kNoNode) return {};
  return Intersection(runs_[first].range, window);
}

ByteRange RangeSet::CoverIn(ByteRange window) const {
  const ByteRange first = FirstIn(window);
  if (first.empty()) return {};
  ByteRange last;
  for (NodeId id = root_; id != kNoNode;) {
    const auto& run = runs_[id];
    if (run.range.Overlaps(window)) last = Intersection(run.range, window);
    id = run.range.offset < window.end() ? run.right : run.left;
  }
  return Cover(first, last);
}

void RangeSet::Add(ByteRange range) {
  // Runs that only touch the new one merge with it too.
  const ByteRange reach = {range.offset - 1, range.size + 2};
  for (NodeId id = First(reach); id != kNoNode; id = First(reach)) {
    range = Cover(range, Take(id));
  }
  Put(range);
}

void RangeSet::Remove(ByteRange range) {
  for (NodeId id = First(range); id != kNoNode; id = First(range)) {
    const ByteRange run = Take(id);
    if (run.offset < range.offset) Put(Between(run.offset, range.offset));
    if (range.end() < run.end()) Put(Between(range.end(), run.end()));
  }
}

void RangeSet::Put(ByteRange range) {
  const NodeId id = runs_.New();
  runs_[id].range = range;
  runs_.Insert(root_, id);
}

ByteRange RangeSet::Take(NodeId id) {
  const ByteRange range = runs_[id].range;
  runs_.Erase(root_, id);
  runs_.Delete(id);
  return range;
}

}  // namespace strake::memory_internal
