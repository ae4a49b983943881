#include "strake/tensor/internal/quant/random_layouts.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/quant/block_format.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {

using enum DType;
using enum ScaleRule;

std::string RandomCopy::ToString() const {
  return absl::StrCat(from.ToString(), " times ", from_scale, "\nto ",
                      to.ToString(), " times ", to_scale, "\nby rule ",
                      static_cast<int>(options.scales));
}

DimVector RandomLayouts::Dims(int64_t elements, int64_t last_grain) {
  DimVector dims(last_grain == 1 && OneIn(40) ? 0 : Pick({1, 2, 2, 2, 3, 4}));
  for (size_t axis = dims.size(); axis-- > 0;) {
    const int64_t grain =
        axis + 1 == dims.size() ? last_grain : Pick({1, 1, 1, 8});
    const int64_t limit =
        axis == 0 ? elements : Pick<int64_t>({4, 40, 300, elements});
    dims[axis] =
        grain *
        (1 + Below(std::max<int64_t>(std::min(limit, elements) / grain, 1)));
    elements /= dims[axis];
  }
  if (!dims.empty() && OneIn(100)) dims[Below(std::ssize(dims))] = 0;
  return dims;
}

DimVector RandomLayouts::Group(const DimVector& dims) {
  DimVector group;
  for (const int64_t dim : dims) {
    group.push_back(Pick<int64_t>(
        {1, 1, 1, 2, 1 + Below(50), 16, 32, 128, dim + 1, INT64_MAX}));
  }
  if (!dims.empty() && OneIn(2)) group.back() = Pick({16, 32, 32, 64, 96});
  return group;
}

Layout RandomLayouts::Arranged(DType dtype, const DimVector& dims,
                               bool keeps_rows) {
  const int rank = static_cast<int>(dims.size());
  if (OneIn(2) || rank == 0) return *Layout::RowMajor(dtype, dims);
  const int free_axes = keeps_rows ? rank - 1 : rank;
  std::vector<Layout::Block> blocks;
  DimVector counts = dims;
  for (int i = free_axes == 0 ? 0 : Pick({0, 0, 1, 2}); i > 0; --i) {
    const auto& block = blocks.emplace_back(Layout::Block{
        static_cast<int>(Below(free_axes)), Pick({2, 2, 3, 4, 8, 16}), 0});
    counts[block.axis] = (counts[block.axis] + block.size - 1) / block.size;
  }
  DimVector strides(rank);
  std::vector<std::pair<int64_t, int64_t*>> digits;
  digits.reserve(blocks.size() + rank);
  for (int axis = rank - 1; axis >= 0; --axis)
    digits.emplace_back(counts[axis], &strides[axis]);
  for (Layout::Block& block : blocks)
    digits.insert(digits.begin() + (keeps_rows ? 1 : 0),
                  {block.size, &block.stride});
  for (int64_t i = keeps_rows ? 1 : 0; i < std::ssize(digits); ++i) {
    if (OneIn(2))
      std::swap(digits[i], digits[i + Below(std::ssize(digits) - i)]);
  }
  int64_t step = 1;
  for (const auto& [size, stride] : digits) {
    const bool is_row = keeps_rows && stride == &strides.back();
    if (!is_row && OneIn(8)) step += 1 + Below(3);
    *stride = !is_row && OneIn(10) ? -step : step;
    step *= std::max<int64_t>(size, 1);
  }
  return *Layout::Blocked(dtype, dims, strides, blocks);
}

QuantizedLayout RandomLayouts::Blocks(GgufType type, DimVector dims) {
  dims.back() = dims.back() / FormatOf(type).length * FormatOf(type).bytes;
  return {.codes = Arranged(kU8, dims, /*keeps_rows=*/true), .blocks = type};
}

QuantizedLayout RandomLayouts::Grouped(const DimVector& dims,
                                       const DimVector& group, ScaleRule rule) {
  DType codes = Pick({kS4, kU4, kS8, kU8, kS16});
  if (rule != kMinMax && OneIn(3))
    codes = Pick({kF4E2M1, kF8E4M3FN, kF8E5M2, kF16});
  const DimVector counts = GroupCounts(dims, group);
  DType scales =
      Pick({kF32, kF32, kF16, kF16, kBF16, kF8E4M3FN, kF8E8M0, kF64});
  if (rule == kGiven && OneIn(10)) scales = Pick({kU4, kS8, kS64});
  QuantizedLayout layout = {.codes = Arranged(codes, dims),
                            .group = group,
                            .scales = Arranged(scales, counts)};
  if (rule == kGiven && OneIn(10))
    layout.scales = *Layout::Strided(scales, counts, DimVector(dims.size(), 0));
  if (rule == kMinMax || (rule == kGiven && OneIn(2))) {
    if (OneIn(3)) {
      layout.offsets = Arranged(Pick({kF32, kF16}), counts);
    } else {
      layout.zero_points =
          Arranged(Pick({codes, codes, kU8, kS32, kF16}), counts);
    }
  }
  if (IsInteger(codes) && OneIn(4))
    layout.base_zero_point = IsSignedInteger(codes) ? 1 : 8;
  return layout;
}

RandomCopy RandomLayouts::Copy(int64_t elements) {
  const bool reads_blocks = OneIn(6);
  const bool writes_blocks = OneIn(8);
  const BlockFormat& read = kBlockFormats[Below(std::ssize(kBlockFormats))];
  const DimVector dims =
      Dims(elements,
           reads_blocks ? read.length : (writes_blocks || OneIn(2) ? 32 : 1));
  const auto plain = [&] {
    return QuantizedLayout{
        Arranged(Pick({kF32, kF32, kF32, kF16, kBF16, kS8, kF64}), dims)};
  };
  const auto tensor_scale = [&](const QuantizedLayout& layout) {
    return layout.scales && !layout.offsets && OneIn(5) ? 0.3f : 1;
  };
  RandomCopy copy;
  copy.from = reads_blocks
                  ? Blocks(read.type, dims)
                  : (OneIn(2) ? plain() : Grouped(dims, Group(dims), kGiven));
  if (writes_blocks) {
    copy.to = Blocks(Pick({GgufType::kQ4_0, GgufType::kQ8_0, GgufType::kMxfp4}),
                     dims);
  } else if (!copy.from.is_plain() && !OneIn(3)) {
    copy.to = plain();
  } else {
    copy.options.scales =
        Pick({kGiven, kLargestMagnitude, kPowerOfTwo, kMinMax});
    copy.to = Grouped(dims, Group(dims), copy.options.scales);
  }
  copy.options.padding_value = Pick({0, 3});
  if (OneIn(3)) copy.options.cache_sizes = {0, 0};
  copy.from_scale = tensor_scale(copy.from);
  copy.to_scale = tensor_scale(copy.to);
  return copy;
}

RandomCopy RandomLayouts::Repack() {
  const auto any_format = [&] {
    return kBlockFormats[Below(std::ssize(kBlockFormats))];
  };
  const BlockFormat format = any_format();
  const bool has_blocks = OneIn(2);
  const DimVector dims = Dims(6000, has_blocks ? 256 : 1);
  DimVector group = has_blocks ? DimVector(dims.size(), 1) : Group(dims);
  if (has_blocks) group.back() = format.group;
  RandomCopy copy = {Grouped(dims, group, kGiven),
                     Grouped(dims, group, kGiven),
                     {.scales = kRepack}};
  if (has_blocks && !OneIn(4)) copy.from = Blocks(format.type, dims);
  // Make more of them suit each other.
  if (!OneIn(3)) {
    const DimVector counts = GroupCounts(dims, group);
    const auto like = [&](const Layout& given) {
      return Arranged(OneIn(2) ? given.dtype() : kF32, counts);
    };
    copy.to.scales = copy.from.blocks
                         ? Arranged(Pick({kF16, kF32, kF32}), counts)
                         : like(*copy.from.scales);
    copy.to.zero_points.reset();
    copy.to.offsets.reset();
    if (copy.from.zero_points)
      copy.to.zero_points = like(*copy.from.zero_points);
    if (copy.from.offsets || (copy.from.blocks && format.has_offsets))
      copy.to.offsets = Arranged(kF32, counts);
  }
  if (has_blocks && OneIn(4))
    copy.to = Blocks(OneIn(2) ? format.type : any_format().type, dims);
  return copy;
}

void RandomLayouts::Fill(const QuantizedLayout& layout, const Memory& memory) {
  const int wildness = Pick({1, 300, 1 << 30, 1 << 30});
  const double unit = Pick({1.0, 1.0, 0x1p-9, 300.0});
  const bool has_ties = OneIn(3);
  for (const Part part : kParts) {
    const std::span<std::byte> bytes = At(memory, part);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(engine_());
    if (bytes.empty()) continue;
    const DType dtype = LayoutOf(layout, part)->dtype();
    for (int64_t i = 0;
         BitWidth(dtype) > 8 && i < std::ssize(bytes) * 8 / BitWidth(dtype);
         ++i) {
      if (OneIn(wildness)) continue;
      const double value = has_ties ? (Below(65) - 32) / 4.0
                                    : (Below(1 << 24) - (1 << 23)) * 0x1p-20;
      const bool is_zero = i / 64 % 7 == 3;
      StoreElement(dtype, bytes.data(), i,
                   FromDouble(dtype, value * (is_zero ? 0 : unit)));
    }
  }
}

}  // namespace strake::quant_internal
