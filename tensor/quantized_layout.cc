#include "strake/tensor/quantized_layout.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"

namespace strake {
namespace {

using quant_internal::kCodes;
using quant_internal::kParts;
using quant_internal::LayoutOf;
using quant_internal::Part;

template <typename... Words>
absl::Status Invalid(const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat(words...));
}

absl::Status CheckBlocks(const Layout& bytes, GgufType type) {
  const GgufTypeInfo* const info = FindGgufType(type);
  if (info == nullptr) {
    return absl::UnimplementedError(
        absl::StrCat("GGUF type ", static_cast<uint32_t>(type), " is unknown"));
  }
  if (info->dtype)
    return Invalid(info->name, " is a plain type, and has no blocks");
  if (!info->can_read) {
    return absl::UnimplementedError(
        absl::StrCat("Strake cannot read ", info->name, " blocks"));
  }
  const int last = bytes.rank() - 1;
  if (bytes.dtype() != DType::kU8 || last < 0 || bytes.block_size(last) != 1 ||
      bytes.strides()[last] != 1) {
    return Invalid(info->name, " blocks lie in ", bytes,
                   ", expected u8 with a contiguous last axis");
  }
  if (bytes.dims()[last] % info->block_bytes != 0) {
    return Invalid("a row has ", bytes.dims()[last], " bytes, expected whole ",
                   info->name, " blocks of ", info->block_bytes);
  }
  return absl::OkStatus();
}

absl::Status CheckGroups(const QuantizedLayout& layout) {
  const Layout& codes = layout.codes;
  if (std::ssize(layout.group) != codes.rank() ||
      std::ranges::any_of(layout.group,
                          [](int64_t extent) { return extent < 1; })) {
    return Invalid("the group is (", FormatDims(layout.group),
                   "), expected an extent of at least 1 for each of ",
                   codes.rank(), " axes");
  }
  if (layout.zero_points && layout.offsets)
    return Invalid("there are both zero points and offsets");
  const DimVector counts = GroupCounts(codes.dims(), layout.group);
  for (const Part part : kParts) {
    const Layout* const present = LayoutOf(layout, part);
    if (present == nullptr) continue;
    if (present->dtype() == DType::kBool)
      return Invalid("the ", NameOf(part), " are bool, expected numbers");
    if (part == kCodes || present->dims() == absl::Span<const int64_t>(counts))
      continue;
    return Invalid("the ", NameOf(part), " have the dims (",
                   FormatDims(present->dims()), "), expected (",
                   FormatDims(counts), ") for ", FormatDims(codes.dims()),
                   " in groups of ", FormatDims(layout.group));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status QuantizedLayout::Validate() const {
  for (const Part part : kParts) {
    const Layout* const present = LayoutOf(*this, part);
    if (present == nullptr || !present->is_opaque() || is_plain()) continue;
    return Invalid("the ", NameOf(part), " have an opaque layout");
  }
  if (scales)
    return blocks ? Invalid("there are scales beside GGUF blocks")
                  : CheckGroups(*this);
  if (!group.empty() || zero_points || offsets || base_zero_point != 0) {
    return Invalid(
        "there is a group, a zero point or an offset, but there are no scales");
  }
  return blocks ? CheckBlocks(codes, *blocks) : absl::OkStatus();
}

DimVector QuantizedLayout::dims() const {
  DimVector dims(codes.dims().begin(), codes.dims().end());
  if (blocks) {
    const GgufTypeInfo& info = *FindGgufType(*blocks);
    dims.back() = dims.back() / info.block_bytes * info.block_length;
  }
  return dims;
}

std::string QuantizedLayout::ToString() const {
  if (blocks && Validate().ok()) {
    return absl::StrCat(
        FindGgufType(*blocks)->name, "[", FormatDims(dims()), "]",
        codes.is_contiguous() ? "" : absl::StrCat(" in ", codes));
  }
  std::string text = codes.ToString();
  if (scales) absl::StrAppend(&text, " in groups of ", FormatDims(group));
  for (const Part part : kParts) {
    const Layout* const present = LayoutOf(*this, part);
    if (part != kCodes && present != nullptr)
      absl::StrAppend(&text, ", ", NameOf(part), " ", *present);
  }
  if (base_zero_point != 0)
    absl::StrAppend(&text, ", base zero point ", base_zero_point);
  return text;
}

DimVector GroupCounts(absl::Span<const int64_t> dims,
                      absl::Span<const int64_t> group) {
  DimVector counts;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    counts.push_back(CeilDiv(dims[axis], group[axis]));
  return counts;
}

}  // namespace strake
