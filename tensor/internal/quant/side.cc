#include "strake/tensor/internal/quant/side.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {
namespace {

DimVector Permuted(absl::Span<const int64_t> values, const AxisOrder& order) {
  DimVector result;
  for (const int axis : order) result.push_back(values[axis]);
  return result;
}

Layout Permuted(const Layout& layout, const AxisOrder& order) {
  absl::InlinedVector<Layout::Block, 3> blocks;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    for (const Layout::Block& block : layout.blocks(order[axis])) {
      blocks.push_back({axis, block.size, block.stride});
    }
  }
  return *Layout::Blocked(layout.dtype(), Permuted(layout.dims(), order),
                          Permuted(layout.strides(), order), blocks);
}

}  // namespace

AxisOrder ChooseAxisOrder(const QuantizedLayout& from,
                          const QuantizedLayout& to) {
  const Layout& leader = to.is_plain() ? to.codes : from.codes;
  AxisOrder order(leader.rank());
  std::iota(order.begin(), order.end(), 0);
  if (from.blocks || to.blocks) return order;
  const auto key = [&](int axis) {
    const int64_t step =
        leader.dims()[axis] == 1 ? 0 : std::abs(leader.AxisOffset(axis, 1));
    return std::pair(step == 0 ? std::numeric_limits<int64_t>::min() : -step,
                     axis);
  };
  std::sort(order.begin(), order.end(),
            [&](int a, int b) { return key(a) < key(b); });
  return order;
}

Side::Side(const QuantizedLayout& given, const AxisOrder& order)
    : layout(given), dims(Permuted(given.dims(), order)), group(dims) {
  if (!std::is_sorted(order.begin(), order.end())) {
    for (const Part part : kParts) {
      if (Layout* present = LayoutOf(layout, part))
        *present = Permuted(*present, order);
    }
  }
  if (layout.scales) {
    layout.group = Permuted(layout.group, order);
    for (int axis = 0; axis < rank(); ++axis)
      group[axis] = std::min(layout.group[axis], dims[axis]);
  } else if (layout.blocks) {
    group.assign(rank(), 1);
    group.back() = FormatOf(*layout.blocks).group;
  }
}

Side::Ratio Side::RatioOf(Part part, int axis) const {
  if (part != kCodes) return {group[axis], 1};
  if (!layout.blocks || axis != rank() - 1) return {};
  const BlockFormat& format = FormatOf(*layout.blocks);
  return {format.length, format.bytes};
}

DimVector Side::Extents(Part part, absl::Span<const int64_t> box) const {
  DimVector extents;
  for (int axis = 0; axis < rank(); ++axis) {
    const Ratio ratio = RatioOf(part, axis);
    extents.push_back(CeilDiv(box[axis], ratio.values) * ratio.elements);
  }
  return extents;
}

}  // namespace strake::quant_internal
