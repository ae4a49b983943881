#include "strake/tensor/internal/copy/program.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/pass.h"
#include "strake/tensor/internal/copy/route.h"
#include "strake/tensor/internal/copy/stages.h"
#include "strake/tensor/internal/copy/tiling.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {
namespace {

// The bytes up to the last element, given where element (0, 0, ...) lies.
int64_t SpanBytes(const Layout& layout, int64_t origin) {
  const int64_t end = origin + layout.min_offset() + layout.element_span();
  const int bits = BitWidth(layout.dtype());
  return bits == 4 ? (end + 1) / 2 : end * (bits / 8);
}

uint64_t PaddingPattern(DType dtype, double value) {
  uint64_t pattern = FromDouble(dtype, value);
  for (int bits = BitWidth(dtype); bits < 64; bits *= 2) {
    pattern |= pattern << bits;
  }
  return pattern;
}

// Rewrites the nest for elements that are `group` of its own, a power of two,
// if they always move together.
bool TryGrouping(Nest& nest, int64_t group) {
  Loop& line = nest.loops[0];
  int64_t all = nest.start.from | nest.start.to | line.count | nest.padding;
  for (size_t i = 1; i < nest.loops.size(); ++i) {
    all |= nest.loops[i].step.from | nest.loops[i].step.to;
  }
  if (all % group != 0 || line.step.to != 1 ||
      line.step.from != (nest.is_fill ? 0 : 1)) {
    return false;
  }
  nest.start = {nest.start.from / group, nest.start.to / group};
  nest.padding /= group;
  line.count /= group;
  for (size_t i = 1; i < nest.loops.size(); ++i) {
    nest.loops[i].step.from /= group;
    nest.loops[i].step.to /= group;
  }
  if (line.count == 1 && nest.padding == 0 && nest.loops.size() > 1) {
    nest.loops.erase(nest.loops.begin());
  }
  return true;
}

// The widest type in which the nest can move elements of `dtype`. Four-bit ones
// may pair up, and a run of up to eight bytes may be one element.
DType Widen(DType dtype, Nest& nest) {
  if (BitWidth(dtype) == 4) {
    if (!TryGrouping(nest, 2)) return dtype;
    dtype = DType::kU8;
  }
  if (nest.padding != 0 || nest.loops.size() == 1) return dtype;
  for (const DType wider : {DType::kU16, DType::kU32, DType::kU64}) {
    const int64_t group = BitWidth(wider) / BitWidth(dtype);
    if (group > 1 && nest.loops[0].count == group && TryGrouping(nest, group)) {
      return wider;
    }
  }
  return dtype;
}

// Rewrites a transpose of four-bit elements so that it writes bytes, which
// halves what is transposed and leaves nothing to pack. Returns
// Elements::partner.
int64_t TryPairing(Nest& nest) {
  Loop& line = nest.loops[0];
  int64_t all = nest.start.to | line.count | nest.padding;
  bool has_long_runs = false;
  for (size_t i = 1; i < nest.loops.size(); ++i) {
    const Loop& loop = nest.loops[i];
    all |= loop.step.to;
    has_long_runs |= loop.step.from == 1 && loop.count >= kMinLineLength;
  }
  const int64_t partner = line.step.from;
  if (all % 2 != 0 || line.step.to != 1 || !has_long_runs || partner == 0)
    return 0;
  nest.start.to /= 2;
  nest.padding /= 2;
  for (Loop& loop : nest.loops) loop.step.to /= 2;
  line = {line.count / 2, {2 * partner, 1}};
  if (line.count == 1 && nest.padding == 0)
    nest.loops.erase(nest.loops.begin());
  return partner;
}

}  // namespace

struct Program::Irregular {
  explicit Irregular(const LayoutPair& given)
      : from(given.from),
        to(given.to),
        source_strides(given.source_factor_strides.begin(),
                       given.source_factor_strides.end()),
        destination_strides(given.destination_factor_strides.begin(),
                            given.destination_factor_strides.end()),
        layouts{from, to, given.origin, source_strides, destination_strides} {}

  Layout from;
  Layout to;
  DimVector source_strides;
  DimVector destination_strides;
  LayoutPair layouts;
};

Program::Program(const Kernels& kernels, const LayoutPair& layouts,
                 const Conversion& conversion, double padding_value,
                 Reach reach)
    : elements_{&kernels, conversion, 0, 0} {
  if (layouts.to.empty()) return;
  elements_.source_bytes = SpanBytes(layouts.from, layouts.origin.from);
  destination_bytes_ = SpanBytes(layouts.to, layouts.origin.to);
  if (layouts.to.has_padding()) {
    elements_.padding_pattern = PaddingPattern(conversion.to, padding_value);
  }
  if (ForEachNest(layouts, [&](Nest& nest) { AddPass(nest, reach); })) return;

  // One pass for a single element, and one for a single place of padding.
  irregular_ = std::make_unique<Irregular>(layouts);
  for (const bool is_fill : {false, true}) {
    Nest nest = {.loops = {{1, {is_fill ? 0 : 1, 1}}}, .is_fill = is_fill};
    AddPass(nest, reach);
  }
}

Program::~Program() = default;

void Program::AddPass(Nest& nest, Reach reach) {
  Elements elements = elements_;
  if (nest.is_fill) elements.source_bytes = sizeof(elements.padding_pattern);
  if (nest.is_fill || !elements.converts()) {
    const DType moved = Widen(elements.conversion.to, nest);
    elements.conversion = {moved, moved};
    if (BitWidth(moved) == 4) elements.partner = TryPairing(nest);
    if (elements.partner != 0) elements.conversion.to = DType::kU8;
  }
  passes_.emplace_back(elements, nest, reach);
}

void Program::RunEachElement(const Operands& operands) const {
  const LayoutPair& layouts = irregular_->layouts;
  for (int64_t i = 0; i < layouts.to.padded_element_count(); ++i) {
    Offsets at = layouts.origin;
    bool is_padding = false;
    int64_t rest = i;
    for (int axis = layouts.to.rank() - 1; axis >= 0; --axis) {
      const int64_t index = rest % layouts.to.padded_dims()[axis];
      rest /= layouts.to.padded_dims()[axis];
      at.to += layouts.to.AxisOffset(axis, index);
      is_padding |= index >= layouts.to.dims()[axis];
      if (is_padding) continue;
      at.from += layouts.from.AxisOffset(axis, index);
      at = at + layouts.FactorsAt(axis, index);
    }
    at.from *= elements_.from_size();
    at.to *= elements_.to_size();
    if (is_padding) {
      passes_[1].RunTile({.to = at.to}, {}, ForFilling(operands));
    } else {
      passes_[0].RunTile(at, {}, operands);
    }
  }
}

std::string Program::Describe() const {
  std::string text =
      absl::StrCat(elements_.conversion.from, " to ", elements_.conversion.to,
                   " with ", kernels().target, "\n");
  if (irregular_ != nullptr) {
    return text +
           "one element at a time (scalar), since the blocks do not line up\n";
  }
  if (passes_.empty()) return text + "nothing to copy\n";
  for (const Pass& pass : passes_) text += pass.Describe();
  return text + "loops are innermost first: count (source step -> " +
         "destination step), in bytes or four-bit elements\n";
}

}  // namespace strake::copy_internal
