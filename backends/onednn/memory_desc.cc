#include "strake/backends/onednn/memory_desc.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "oneapi/dnnl/dnnl_debug.h"
#include "strake/backends/onednn/format.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using onednn::Desc;
using onednn::Dims;
using Type = dnnl::memory::data_type;

struct TypePair {
  DType dtype;
  int number;  // Of dnnl_data_type_t: early releases of oneDNN 3 lack the
               // names.
};

constexpr auto kTypes = std::to_array<TypePair>({
    {DType::kF16, 1},
    {DType::kBF16, 2},
    {DType::kF32, 3},
    {DType::kS32, 4},
    {DType::kS8, 5},
    {DType::kU8, 6},
    {DType::kF64, 7},
    {DType::kBool, 8},
    {DType::kF8E5M2, 9},
    {DType::kF8E4M3FN, 10},
    {DType::kS4, 11},
    {DType::kU4, 12},
    {DType::kF8E8M0, 13},
    {DType::kF4E2M1, 14},
    {DType::kS64, 16},
});

std::vector<Layout::Block> BlocksOf(const Desc& desc) {
  const Dims sizes = desc.get_inner_blks();
  const Dims axes = desc.get_inner_idxs();
  std::vector<Layout::Block> blocks(sizes.size());
  int64_t stride = 1;
  for (size_t i = sizes.size(); i-- > 0;) {
    blocks[i] = {static_cast<int>(axes[i]), sizes[i], stride};
    stride *= sizes[i];
  }
  return blocks;
}

// No query tells of compensation, but it counts in the size. So does the gap
// after the last row.
bool HasTrailer(const Desc& desc, const Layout& layout) {
  int64_t elements = layout.element_span();
  const Dims strides = desc.get_strides();
  Dims steps = desc.get_padded_dims();
  for (const Layout::Block& block : BlocksOf(desc)) {
    steps[block.axis] /= block.size;
  }
  for (size_t axis = 0; axis < steps.size(); ++axis) {
    elements = std::max(elements, steps[axis] * strides[axis]);
  }
  return static_cast<int64_t>(desc.get_size()) >
         (elements * BitWidth(layout.dtype()) + 7) / 8;
}

// oneDNN makes blocks only from its tags.
Desc BlockedDesc(const Layout& layout, Type type) {
  for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
    const absl::StatusOr<Layout> tagged =
        Layout::FromTag(layout.dtype(), layout.dims(),
                        dnnl_fmt_tag2str(static_cast<dnnl_format_tag_t>(tag)));
    if (tagged.ok() && *tagged == layout) {
      return {onednn::DimsOf(layout), type,
              static_cast<dnnl::memory::format_tag>(tag), /*allow_empty=*/true};
    }
  }
  return {};
}

// Empty where oneDNN has no such descriptor.
Desc DescOf(const Layout& layout, Type type) {
  if (layout.is_opaque()) {
    if (layout.opaque_owner() != onednn::kBackendName ||
        layout.dtype() != DType::kF32) {
      return {};
    }
    return onednn::Describe(layout, onednn::GroupsOf(layout)).value_or(Desc());
  }
  if (layout.is_blocked()) return BlockedDesc(layout, type);
  if (layout.min_offset() < 0 || layout.OverlapsItself()) return {};
  Dims strides(layout.strides().begin(), layout.strides().end());
  if (strides.empty()) strides = {1};
  return {onednn::DimsOf(layout), type, strides, /*allow_empty=*/true};
}

}  // namespace

absl::StatusOr<LayoutView> LayoutFromOneDnn(const Desc& desc) {
  using Kind = dnnl::memory::format_kind;
  if (!desc || desc.is_zero() || desc.get_format_kind() == Kind::any) {
    return absl::InvalidArgumentError(
        "the oneDNN descriptor is empty or has the format `any`, expected one "
        "that a primitive has chosen");
  }
  if (desc.get_format_kind() != Kind::blocked) {
    return absl::UnimplementedError(
        "the oneDNN descriptor has a sparse or private format, expected "
        "strides or blocks");
  }
  const auto number = static_cast<int>(desc.get_data_type());
  const auto* const type = std::ranges::find(kTypes, number, &TypePair::number);
  if (type == kTypes.end()) {
    return absl::UnimplementedError(
        absl::StrCat("Strake has no type like oneDNN's ",
                     dnnl_dt2str(static_cast<dnnl_data_type_t>(number))));
  }
  const Dims dims = desc.get_dims();
  const Dims strides = desc.get_strides();
  if (std::ranges::count(dims, DNNL_RUNTIME_DIM_VAL) != 0 ||
      std::ranges::count(strides, DNNL_RUNTIME_DIM_VAL) != 0) {
    return absl::InvalidArgumentError(
        "the oneDNN descriptor has run-time dims or strides, expected numbers");
  }
  STRAKE_ASSIGN_OR_RETURN(
      Layout layout,
      Layout::Blocked(type->dtype, dims, strides, BlocksOf(desc)));
  if (HasTrailer(desc, layout)) {
    return absl::UnimplementedError(
        absl::StrCat("the oneDNN descriptor has ", desc.get_size(),
                     " bytes where ", layout, " has ", layout.byte_size(),
                     ": only oneDNN's reorder writes the rest"));
  }
  return LayoutView{layout, desc.get_submemory_offset()};
}

absl::StatusOr<Desc> LayoutToOneDnn(const Layout& layout) {
  const auto* const type =
      std::ranges::find(kTypes, layout.dtype(), &TypePair::dtype);
  if (type != kTypes.end()) {
    Desc desc = DescOf(layout, static_cast<Type>(type->number));
    if (desc && !desc.is_zero()) return desc;
  }
  return absl::UnimplementedError(
      absl::StrCat("oneDNN has no descriptor for ", layout));
}

}  // namespace strake
