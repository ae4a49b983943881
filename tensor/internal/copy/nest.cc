#include "strake/tensor/internal/copy/nest.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {
namespace {

// Some indices of one axis, over which all offsets follow from loops.
struct Piece {
  Offsets start;
  Loops loops;          // Outermost first.
  int64_t padding = 0;  // As in a Nest.
};

using Pieces = absl::InlinedVector<Piece, 2>;

// The indices [begin, begin + length) of an axis.
struct Range {
  int64_t begin;
  int64_t length;
};

// The size of the largest of the axis's blocks, inner ones included, that has a
// boundary inside `range`; or 1.
int64_t LargestBlockCrossed(const Layout& layout, int axis, Range range) {
  int64_t size = layout.block_size(axis);
  for (const Layout::Block& block : layout.blocks(axis)) {
    if (range.begin % size + range.length > size) break;
    size /= block.size;
  }
  return size;
}

// Cuts a range of one axis into pieces.
class AxisCutter {
 public:
  AxisCutter(const LayoutPair& layouts, int axis, bool is_fill)
      : layouts_(layouts), axis_(axis), is_fill_(is_fill) {}

  // Stops soon after kMaxNests pieces.
  Pieces Cut(Range range) && {
    CutWithin({}, range);
    return std::move(pieces_);
  }

 private:
  Offsets At(int64_t index) const {
    const int64_t to = layouts_.to.AxisOffset(axis_, index);
    if (is_fill_) return {.to = to};
    return Offsets{layouts_.from.AxisOffset(axis_, index), to} +
           layouts_.FactorsAt(axis_, index);
  }

  Piece WithLoop(Piece piece, int64_t begin, int64_t count,
                 int64_t period) const {
    if (count > 1) {
      piece.loops.push_back({count, At(begin + period) + At(begin) * -1});
    }
    return piece;
  }

  // The offsets repeat with a period of the blocks that the range crosses. So
  // whole periods become a loop around the pieces of the first, and what is
  // left is cut at block boundaries.
  void CutWithin(const Piece& outer, Range range) {
    while (range.length > 0 && std::ssize(pieces_) <= kMaxNests) {
      const int64_t to_block = LargestBlockCrossed(layouts_.to, axis_, range);
      const int64_t from_block =
          is_fill_ ? 1 : LargestBlockCrossed(layouts_.from, axis_, range);
      const int64_t block = std::max(from_block, to_block);
      if (block == 1) {
        pieces_.push_back(WithLoop(outer, range.begin, range.length, 1));
        pieces_.back().start = At(range.begin);
        return;
      }
      const int64_t period =
          (CheckedInt(from_block / std::gcd(from_block, to_block)) * to_block)
              .value()
              .value_or(range.length);
      const int64_t periods = range.length / period;
      int64_t taken = block - range.begin % block;
      if (taken == block && periods > 1) {
        CutWithin(WithLoop(outer, range.begin, periods, period),
                  {range.begin, period});
        taken = periods * period;
      } else {
        CutWithin(outer, {range.begin, taken});
      }
      range = {range.begin + taken, range.length - taken};
    }
  }

  const LayoutPair& layouts_;
  int axis_;
  bool is_fill_;
  Pieces pieces_;
};

// Lets the last piece of an axis write the padding that completes its innermost
// block, if that block is contiguous. Returns how much that is.
int64_t AttachPadding(const Layout& to, int axis, Piece& last) {
  const absl::Span<const Layout::Block> blocks = to.blocks(axis);
  if (blocks.empty() || blocks.back().stride != 1) return 0;
  const int64_t used = to.dims()[axis] % blocks.back().size;
  if (used == 0 || last.loops.size() > 1) return 0;
  if (last.loops.empty()) last.loops.push_back({1, {.from = 1, .to = 1}});
  if (last.loops[0].step.to != 1) return 0;
  last.padding = blocks.back().size - used;
  return last.padding;
}

void SortAndMerge(Nest& nest) {
  auto& loops = nest.loops;
  if (loops.empty()) loops.push_back({1, {nest.is_fill ? 0 : 1, 1}});
  for (Loop& loop : loops) {
    if (loop.step.to < 0) nest.Reverse(loop);
  }
  // The destination does not overlap itself, so no two steps are equal. With so
  // few loops, an insertion sort is the quickest.
  Loop* const sorted = loops.data();
  for (size_t end = 1; end < loops.size(); ++end) {
    for (size_t i = end; i > 0 && sorted[i].step.to < sorted[i - 1].step.to;
         --i) {
      std::swap(sorted[i], sorted[i - 1]);
    }
  }
  size_t last = 0;
  for (size_t i = 1; i < loops.size(); ++i) {
    if (loops[last].IsContinuedBy(loops[i])) {
      loops[last].count *= loops[i].count;
    } else {
      loops[++last] = loops[i];
    }
  }
  while (loops.size() > last + 1) loops.pop_back();
}

// All combinations of one piece from each axis.
struct Product {
  absl::InlinedVector<Pieces, 5> axes;
  bool is_fill = false;

  // Capped just above kMaxNests.
  int64_t NestCount() const {
    int64_t count = 1;
    for (const Pieces& pieces : axes) {
      count = std::min(count * std::ssize(pieces), kMaxNests + 1);
    }
    return count;
  }

  void ForEachNest(Offsets origin, absl::FunctionRef<void(Nest&)> use) const {
    if (is_fill) origin.from = 0;
    for (int64_t i = 0, count = NestCount(); i < count; ++i) {
      Nest nest = {.start = origin, .is_fill = is_fill};
      size_t digits = i;
      for (const Pieces& pieces : axes) {
        const Piece& piece = pieces[digits % pieces.size()];
        digits /= pieces.size();
        nest.start = nest.start + piece.start;
        nest.padding += piece.padding;
        for (const Loop& loop : piece.loops) nest.loops.push_back(loop);
      }
      SortAndMerge(nest);
      use(nest);
    }
  }
};

// The padding beyond `written` on `axis`. It leaves out what the earlier axes'
// own products hold.
Product PaddingOf(const LayoutPair& layouts, int axis,
                  absl::Span<const int64_t> written) {
  Product product = {.is_fill = true};
  for (int other = 0; other < layouts.to.rank(); ++other) {
    const int64_t begin = other == axis ? written[other] : 0;
    const int64_t end =
        other < axis ? written[other] : layouts.to.padded_dims()[other];
    product.axes.push_back(
        AxisCutter(layouts, other, /*is_fill=*/true).Cut({begin, end - begin}));
  }
  return product;
}

Nest NestOfStrides(const LayoutPair& layouts) {
  Nest nest;
  nest.start = layouts.origin;
  for (int axis = layouts.to.rank() - 1; axis >= 0; --axis) {
    if (layouts.to.dims()[axis] == 1) continue;
    nest.loops.push_back(
        {layouts.to.dims()[axis],
         Offsets{layouts.from.strides()[axis], layouts.to.strides()[axis]} +
             layouts.FactorsAt(axis, 1)});
  }
  SortAndMerge(nest);
  return nest;
}

}  // namespace

bool ForEachNest(const LayoutPair& layouts,
                 absl::FunctionRef<void(Nest&)> use) {
  const Layout& to = layouts.to;
  if (layouts.from.is_strided() && to.is_strided()) {
    Nest nest = NestOfStrides(layouts);
    use(nest);
    return true;
  }
  Product data;
  DimVector written(to.dims().begin(), to.dims().end());
  for (int axis = 0; axis < to.rank(); ++axis) {
    data.axes.push_back(
        AxisCutter(layouts, axis, /*is_fill=*/false).Cut({0, written[axis]}));
    written[axis] += AttachPadding(to, axis, data.axes.back().back());
  }
  int64_t nest_count = data.NestCount();
  std::vector<Product> fills;
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (written[axis] == to.padded_dims()[axis]) continue;
    fills.push_back(PaddingOf(layouts, axis, written));
    nest_count += fills.back().NestCount();
  }
  if (nest_count > kMaxNests) return false;
  data.ForEachNest(layouts.origin, use);
  for (const Product& fill : fills) fill.ForEachNest(layouts.origin, use);
  return true;
}

}  // namespace strake::copy_internal
