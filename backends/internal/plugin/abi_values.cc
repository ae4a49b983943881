#include "strake/backends/internal/plugin/abi_values.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/layout.h"

namespace strake::plugin {
namespace {

absl::Status Unknown(std::string_view what, int32_t number) {
  return absl::UnimplementedError(absl::StrCat("unknown ", what, " ", number));
}

int32_t KindOf(const Layout& layout) {
  if (layout.is_opaque()) return STRAKE_LAYOUT_OPAQUE;
  if (layout.is_blocked()) return STRAKE_LAYOUT_BLOCKED;
  return layout.is_contiguous() ? STRAKE_LAYOUT_ROW_MAJOR
                                : STRAKE_LAYOUT_STRIDED;
}

absl::StatusOr<Op::Attribute> ReadAttribute(const StrakeAttribute& value) {
  switch (value.kind) {
    case STRAKE_ATTRIBUTE_INTEGER:
      return Op::Attribute(value.integers[0]);
    case STRAKE_ATTRIBUTE_REAL:
      return Op::Attribute(value.reals[0]);
    case STRAKE_ATTRIBUTE_STRING:
      return Op::Attribute(std::string(value.strings[0]));
    case STRAKE_ATTRIBUTE_INTEGERS:
      return Op::Attribute(
          Op::Ints(value.integers, value.integers + value.count));
    case STRAKE_ATTRIBUTE_REALS:
      return Op::Attribute(Op::Reals(value.reals, value.reals + value.count));
    case STRAKE_ATTRIBUTE_STRINGS:
      return Op::Attribute(
          Op::Strings(value.strings, value.strings + value.count));
    default:
      return Unknown("attribute kind", value.kind);
  }
}

}  // namespace

AbiLayout::AbiLayout(const Layout& layout) {
  for (const Layout::Block& block : layout.blocks()) {
    blocks_.push_back({block.axis, block.size, block.stride});
  }
  view_ = {.struct_size = sizeof(StrakeLayout),
           .kind = KindOf(layout),
           .dtype = static_cast<int32_t>(layout.dtype()),
           .rank = layout.dims().size(),
           .dims = layout.dims().data(),
           .strides = layout.strides().data(),
           .block_count = blocks_.size(),
           .blocks = blocks_.data(),
           .byte_size = layout.byte_size(),
           .opaque_data = layout.opaque_data().data(),
           .opaque_size = layout.opaque_data().size()};
}

absl::StatusOr<Layout> ReadLayout(const StrakeLayout& layout,
                                  std::string_view owner) {
  const std::optional<DType> dtype = DTypeFromNumber(layout.dtype);
  if (!dtype) return Unknown("dtype", layout.dtype);
  const absl::Span<const int64_t> dims(layout.dims, layout.rank);
  switch (layout.kind) {
    case STRAKE_LAYOUT_ROW_MAJOR:
      return Layout::RowMajor(*dtype, dims);
    case STRAKE_LAYOUT_STRIDED:
      return Layout::Strided(*dtype, dims, {layout.strides, layout.rank});
    case STRAKE_LAYOUT_BLOCKED: {
      std::vector<Layout::Block> blocks;
      for (const auto& block : std::span(layout.blocks, layout.block_count)) {
        blocks.push_back({block.axis, block.size, block.stride});
      }
      return Layout::Blocked(*dtype, dims, {layout.strides, layout.rank},
                             blocks);
    }
    case STRAKE_LAYOUT_OPAQUE:
      return Layout::Opaque(
          *dtype, dims, layout.byte_size, owner,
          {static_cast<const char*>(layout.opaque_data), layout.opaque_size});
    default:
      return Unknown("layout kind", layout.kind);
  }
}

absl::StatusOr<Op> ReadOp(const StrakeOp& op) {
  Op result(op.name);
  for (const auto* attribute : std::span(op.attributes, op.attribute_count)) {
    STRAKE_ASSIGN_OR_RETURN(Op::Attribute value, ReadAttribute(*attribute));
    result.Set(attribute->name, std::move(value));
  }
  return result;
}

}  // namespace strake::plugin
