#include "strake/tensor/internal/quant/reference.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Calls `use(index, position)` in row-major order.
template <class Use>
void ForEachIndex(absl::Span<const int64_t> dims, const Use& use) {
  if (std::ranges::count(dims, 0) != 0) return;
  DimVector index(dims.size(), 0);
  for (int64_t position = 0;; ++position) {
    use(index, position);
    size_t axis = dims.size();
    for (; axis > 0 && ++index[axis - 1] == dims[axis - 1]; --axis)
      index[axis - 1] = 0;
    if (axis == 0) return;
  }
}

// The elements of one side. An index may lie in the padding.
struct Elements {
  const QuantizedLayout& layout;
  const Memory& memory;

  int64_t Offset(Part part, const DimVector& index) const {
    const Layout& own = *LayoutOf(layout, part);
    int64_t offset = -own.min_offset();
    for (int axis = 0; axis < own.rank(); ++axis)
      offset += own.AxisOffset(axis, index[axis]);
    return offset;
  }
  float Get(Part part, const DimVector& index) const {
    const Layout* const own = LayoutOf(layout, part);
    if (own == nullptr) return 0;
    return ToFloat(own->dtype(),
                   LoadElement(own->dtype(), At(memory, part).data(),
                               Offset(part, index)));
  }
  void Set(Part part, const DimVector& index, double value) const {
    const DType dtype = LayoutOf(layout, part)->dtype();
    StoreElement(dtype, At(memory, part).data(), Offset(part, index),
                 FromDouble(dtype, value));
  }
  DimVector GroupOf(DimVector index) const {
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] /= layout.group[axis];
    return index;
  }
  float ZeroPoint(const DimVector& group) const {
    const float base = layout.base_zero_point;
    return base == 0 ? Get(kZeroPoints, group) : Get(kZeroPoints, group) + base;
  }
  std::byte* BlockOf(DimVector index) const {
    const GgufTypeInfo& info = *FindGgufType(*layout.blocks);
    index.back() = index.back() / info.block_length * info.block_bytes;
    return memory.codes.data() + Offset(kCodes, index);
  }
};

float Largest(const Layout& layout) {
  return std::min<double>(LimitsOf(layout.dtype()).largest,
                          std::numeric_limits<float>::max());
}

float PowerOfTwoBelow(float value) {
  if (std::isinf(value)) return value;
  return std::isnormal(value) ? std::ldexp(1.0f, std::ilogb(value)) : 0;
}

void WriteFactors(const Elements& to, ScaleRule rule, const DimVector& group,
                  float least, float greatest) {
  const QuantizedLayout& layout = to.layout;
  if (least > greatest) least = greatest = 0;
  if (layout.zero_points) {
    least = std::min(least, 0.0f);
    greatest = std::max(greatest, 0.0f);
  }
  const float t = to.memory.tensor_scale;
  const float magnitude = std::max(std::abs(least), std::abs(greatest));
  const float top = Largest(layout.codes);
  const float bottom = LimitsOf(layout.codes.dtype()).least;
  const float base = layout.base_zero_point;
  float limit = Largest(*layout.scales);
  float scale = magnitude / (top - base) / t;
  if (rule == ScaleRule::kMinMax)
    scale = (greatest - least) / (top - bottom) / t;
  if (rule == ScaleRule::kPowerOfTwo) {
    scale = PowerOfTwoBelow(magnitude / t) / PowerOfTwoBelow(top - base);
    limit = PowerOfTwoBelow(limit);
  }
  to.Set(kScales, group, scale < limit ? scale : limit);
  scale = to.Get(kScales, group) * t;
  if (layout.zero_points) {
    const float point =
        std::nearbyint(bottom - (scale == 0 ? 0 : least / scale)) + 0.0f;
    to.Set(kZeroPoints, group, (point < top ? point : top) - base);
  } else if (layout.offsets) {
    const float bound = Largest(*layout.offsets);
    const float offset = least - (bottom - base) * scale;
    to.Set(kOffsets, group, offset > -bound ? std::min(offset, bound) : -bound);
  }
}

void ComputeFactors(std::span<const float> values, const Elements& to,
                    ScaleRule rule) {
  const Layout groups =
      *Layout::RowMajor(DType::kF32, to.layout.scales->dims());
  std::vector<float> least(groups.element_count(), kInfinity);
  std::vector<float> greatest(groups.element_count(), -kInfinity);
  ForEachIndex(to.layout.dims(), [&](const DimVector& index, int64_t position) {
    const int64_t group = *groups.Offset(to.GroupOf(index));
    const float value = values[position] + 0.0f;
    if (value < least[group]) least[group] = value;
    if (value > greatest[group]) greatest[group] = value;
  });
  ForEachIndex(groups.dims(), [&](const DimVector& group, int64_t position) {
    WriteFactors(to, rule, group, least[position], greatest[position]);
  });
}

float CodeOf(const Elements& to, const DimVector& group, float value) {
  const QuantizedLayout& layout = to.layout;
  const float scale = to.Get(kScales, group) * to.memory.tensor_scale;
  float code = scale == 0 ? 0 : (value - to.Get(kOffsets, group)) / scale;
  if (IsInteger(layout.codes.dtype()) &&
      !(layout.zero_points && IsFloat(layout.zero_points->dtype()))) {
    code = std::nearbyint(code);
  }
  return to.ZeroPoint(group) == 0 ? code : code + to.ZeroPoint(group);
}

}  // namespace

std::vector<float> ReferenceValues(const QuantizedLayout& layout,
                                   const Memory& memory) {
  const Elements from = {layout, memory};
  std::vector<float> values;
  ForEachIndex(
      layout.dims(), [&](const DimVector& index, int64_t /*position*/) {
        if (layout.blocks) {
          const int64_t length = FindGgufType(*layout.blocks)->block_length;
          return values.push_back(ReferenceBlockValue(
              *layout.blocks, from.BlockOf(index), index.back() % length));
        }
        float value = from.Get(kCodes, index);
        if (layout.scales) {
          const DimVector group = from.GroupOf(index);
          value = (value - from.ZeroPoint(group)) * from.Get(kScales, group);
          value = layout.offsets ? value + from.Get(kOffsets, group)
                                 : value * memory.tensor_scale;
        }
        values.push_back(value);
      });
  return values;
}

void ReferenceWrite(std::span<const float> values,
                    const QuantizedLayout& layout,
                    const QuantizedCopyOptions& options, const Memory& memory) {
  const Elements to = {layout, memory};
  const bool computes = options.scales != ScaleRule::kGiven;
  for (const Part part : kParts) {
    const Layout* const own = LayoutOf(layout, part);
    if (own == nullptr || !own->has_padding() || (part != kCodes && !computes))
      continue;
    ForEachIndex(
        own->padded_dims(), [&](const DimVector& index, int64_t /*position*/) {
          to.Set(part, index, part == kCodes ? options.padding_value : 0);
        });
  }
  if (computes) ComputeFactors(values, to, options.scales);
  ForEachIndex(layout.dims(), [&](const DimVector& index, int64_t position) {
    if (!layout.blocks) {
      to.Set(kCodes, index,
             layout.scales ? CodeOf(to, to.GroupOf(index), values[position])
                           : values[position]);
    } else if (index.back() % 32 == 0) {
      ReferenceWriteBlock(*layout.blocks, values.subspan(position, 32),
                          to.BlockOf(index));
    }
  });
}

}  // namespace strake::quant_internal
