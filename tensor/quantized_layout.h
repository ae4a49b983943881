// Where the parts of a quantised tensor lie, and what they mean.
//
//   // Four-bit weights with an f16 scale for every 32 along a row.
//   QuantizedLayout weights = {
//       .codes = *Layout::RowMajor(DType::kS4, {4096, 4096}),
//       .group = {1, 32},
//       .scales = *Layout::RowMajor(DType::kF16, {4096, 128})};
//
// quantized_formats.h makes those of ONNX, GPTQ, GGUF and others.
//
// A code q, in a group with the scale s and the zero point z, has the value
//
//   (q - z) * s * t   where t is the tensor's scale, usually 1, or
//   (q - z) * s + m   if the group has an offset m,
//
// computed in f32 from left to right, without fused multiply-add.

#ifndef STRAKE_TENSOR_QUANTIZED_LAYOUT_H_
#define STRAKE_TENSOR_QUANTIZED_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"

namespace strake {

// With only `codes` set, it describes a plain tensor.
struct QuantizedLayout {
  Layout codes;

  // The extent of a group along each axis, at least 1. The last group may be
  // partial, so the axis's size, or anything larger, means all of it.
  DimVector group;

  // Each has one element for each group, so its dims are GroupCounts(), in any
  // type but bool and any layout. A stride of 0 shares a value among groups.
  // There may be zero points or offsets, but not both.
  std::optional<Layout> scales;
  std::optional<Layout> zero_points;
  std::optional<Layout> offsets;

  // Added to each stored zero point. With none stored, it is the zero point.
  int32_t base_zero_point = 0;

  // If set, `codes` describes whole blocks as u8, with the bytes of a row along
  // a contiguous last axis, and nothing else is set.
  std::optional<GgufType> blocks;

  // OK if the rules above hold. Otherwise InvalidArgument, or Unimplemented for
  // blocks that Strake cannot read.
  absl::Status Validate() const;

  bool is_plain() const { return !scales && !blocks; }

  // Those of the values. Requires: Validate() is OK.
  DimVector dims() const;

  // "s4[64x64] ab in groups of 1x32, scales f16[64x2] ab", or "q4_k[64x256]".
  std::string ToString() const;

  friend bool operator==(const QuantizedLayout&,
                         const QuantizedLayout&) = default;
};

// The number of groups along each axis. Requires: `group` has an extent of at
// least 1 for each of `dims`.
DimVector GroupCounts(absl::Span<const int64_t> dims,
                      absl::Span<const int64_t> group);

// One T for each part that a layout has. The others are ignored.
template <typename T>
struct QuantizedParts {
  T codes = {};
  T scales = {};
  T zero_points = {};
  T offsets = {};

  // NVFP4's one number for the whole tensor. It is positive and finite, and
  // never computed. It is 1 unless the layout has scales and no offsets.
  float tensor_scale = 1;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_QUANTIZED_LAYOUT_H_
