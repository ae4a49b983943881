// A layout as a mixed-radix number. Each axis's index splits into digits: one
// that counts whole blocks, and one for each block. An offset is the sum of the
// digits times their strides.

#ifndef STRAKE_TENSOR_INTERNAL_LAYOUT_DIGITS_H_
#define STRAKE_TENSOR_INTERNAL_LAYOUT_DIGITS_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "absl/container/inlined_vector.h"

namespace strake::layout_internal {

struct Digit {
  int axis;
  bool is_block;
  int64_t size;
  int64_t stride;
};

using Digits = absl::InlinedVector<Digit, 12>;

// The digits of size 2 or more, by falling magnitude of stride. Requires: the
// layout is neither empty nor opaque. A template, so that Layout's own target
// can depend on this one.
template <typename Layout>
Digits DigitsByStride(const Layout& layout) {
  Digits digits;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const int64_t size = layout.padded_dims()[axis] / layout.block_size(axis);
    if (size > 1) digits.push_back({axis, false, size, layout.strides()[axis]});
  }
  for (const auto& block : layout.blocks()) {
    digits.push_back({block.axis, true, block.size, block.stride});
  }
  std::sort(digits.begin(), digits.end(), [](const Digit& a, const Digit& b) {
    return std::abs(a.stride) > std::abs(b.stride);
  });
  return digits;
}

// Whether the axis has blocks, and all of it lies in one of the outermost. The
// canonical form makes that of blocks that follow each other: 1x40x1x1 in
// `nChw16c` has one block of 48.
template <typename Layout>
bool IsOneBlock(const Layout& layout, int axis) {
  return !layout.blocks(axis).empty() &&
         layout.block_size(axis) == layout.padded_dims()[axis];
}

// An axis can be cut at the multiples of this: between the steps of its most
// significant digit.
template <typename Layout>
int64_t CutGrain(const Layout& layout, int axis) {
  const int64_t size = layout.block_size(axis);
  return IsOneBlock(layout, axis) ? size / layout.blocks(axis)[0].size : size;
}

}  // namespace strake::layout_internal

#endif  // STRAKE_TENSOR_INTERNAL_LAYOUT_DIGITS_H_
