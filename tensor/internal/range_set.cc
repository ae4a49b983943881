#include "strake/tensor/internal/range_set.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "strake/tensor/access.h"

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

ByteRange Cover(ByteRange a, ByteRange b) {
  if (b.empty()) return a;
  return Between(std::min(a.offset, b.offset), std::max(a.end(), b.end()));
}

size_t RangeSet::FirstEndingAfter(int64_t offset) const {
  return std::partition_point(
             ranges_.begin(), ranges_.end(),
             [offset](ByteRange range) { return range.end() <= offset; }) -
         ranges_.begin();
}

ByteRange RangeSet::FirstIn(ByteRange window) const {
  const size_t first = FirstEndingAfter(window.offset);
  if (first == ranges_.size()) return {};
  return Intersection(ranges_[first], window);
}

ByteRange RangeSet::CoverIn(ByteRange window) const {
  ByteRange cover;
  for (size_t i = FirstEndingAfter(window.offset);
       i < ranges_.size() && ranges_[i].Overlaps(window); ++i) {
    cover = Cover(Intersection(ranges_[i], window), cover);
  }
  return cover;
}

void RangeSet::Add(ByteRange range) {
  // Ranges that only touch the new one merge with it too.
  auto* const first = ranges_.begin() + FirstEndingAfter(range.offset - 1);
  auto* last = first;
  for (; last != ranges_.end() && last->offset <= range.end(); ++last) {
    range = Cover(range, *last);
  }
  if (first == last) {
    ranges_.insert(first, range);
    return;
  }
  *first = range;
  ranges_.erase(first + 1, last);
}

void RangeSet::Remove(ByteRange range) {
  auto* const first = ranges_.begin() + FirstEndingAfter(range.offset);
  auto* last = first;
  while (last != ranges_.end() && last->Overlaps(range)) ++last;
  if (first == last) return;

  const ByteRange before = Between(first->offset, range.offset);
  const ByteRange after = Between(range.end(), (last - 1)->end());
  auto* hole = ranges_.erase(first, last);
  if (after.size > 0) hole = ranges_.insert(hole, after);
  if (before.size > 0) ranges_.insert(hole, before);
}

}  // namespace strake::memory_internal
