// Layouts as text: dims, tags and the whole "f32[2x3] ba".

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/internal/layout_tag.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using layout_internal::LayoutTag;

constexpr std::string_view kStridesPrefix = "strides:";
constexpr std::string_view kOpaquePrefix = "opaque:";

std::string Quoted(std::string_view text) {
  return absl::StrCat("'", absl::Utf8SafeCEscape(text), "'");
}

absl::StatusOr<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  if (absl::SimpleAtoi(text, &value)) return value;
  return absl::InvalidArgumentError(
      absl::StrCat("found ", Quoted(text), ", expected a 64-bit integer"));
}

// The digits of the stored shape are row-major.
absl::StatusOr<Layout> FromLetters(const Layout& row_major,
                                   std::string_view text) {
  STRAKE_ASSIGN_OR_RETURN(
      const LayoutTag tag,
      LayoutTag::Parse(text, row_major.dtype(), row_major.rank()));
  const std::vector<int64_t> shape = tag.StoredShape(row_major.dims());
  const size_t rank = tag.axes.size();
  DimVector strides(rank);
  std::vector<Layout::Block> blocks(tag.blocks.size());
  CheckedInt checked_stride = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    // After an overflow the layout is either empty, or refused for its count.
    const int64_t stride = checked_stride.value().value_or(0);
    if (i < rank) {
      strides[tag.axes[i]] = stride;
    } else {
      blocks[i - rank] = {tag.blocks[i - rank].axis, shape[i], stride};
    }
    checked_stride *= shape[i];
  }
  return Layout::Blocked(row_major.dtype(), row_major.dims(), strides, blocks);
}

// Reads "STRIDE[/BLOCK_SIZE:BLOCK_STRIDE]..." for each axis.
absl::StatusOr<Layout> FromStrides(DType dtype, absl::Span<const int64_t> dims,
                                   std::string_view text) {
  DimVector strides;
  std::vector<Layout::Block> blocks;
  if (text.empty()) return Layout::Strided(dtype, dims, strides);
  for (const std::string_view axis_text : absl::StrSplit(text, ',')) {
    const std::vector<std::string_view> digits = absl::StrSplit(axis_text, '/');
    for (size_t i = 1; i < digits.size(); ++i) {
      const std::pair<std::string_view, std::string_view> parts =
          absl::StrSplit(digits[i], absl::MaxSplits(':', 1));
      Layout::Block block{.axis = static_cast<int>(strides.size())};
      STRAKE_ASSIGN_OR_RETURN(block.size, ParseInteger(parts.first));
      STRAKE_ASSIGN_OR_RETURN(block.stride, ParseInteger(parts.second));
      blocks.push_back(block);
    }
    STRAKE_ASSIGN_OR_RETURN(strides.emplace_back(), ParseInteger(digits[0]));
  }
  return Layout::Blocked(dtype, dims, strides, blocks);
}

// Reads "OWNER:BYTE_SIZE:HEX". The owner may hold colons itself.
absl::StatusOr<Layout> FromOpaque(DType dtype, absl::Span<const int64_t> dims,
                                  std::string_view text) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, ':');
  const std::string_view hex = parts.back();
  std::string data;
  // Abseil's decoder reads outside its table for a byte beyond ASCII.
  if (parts.size() < 3 ||
      !std::all_of(hex.begin(), hex.end(), absl::ascii_isxdigit) ||
      !absl::HexStringToBytes(hex, &data)) {
    return absl::InvalidArgumentError("expected opaque:OWNER:BYTE_SIZE:HEX");
  }
  STRAKE_ASSIGN_OR_RETURN(const int64_t byte_size,
                          ParseInteger(parts[parts.size() - 2]));
  return Layout::Opaque(dtype, dims, byte_size,
                        absl::StrJoin(parts.begin(), parts.end() - 2, ":"),
                        data);
}

// The only letters that could describe the layout: its digits by falling
// stride. Whether they do is for the caller to check.
LayoutTag CandidateTag(const Layout& layout) {
  LayoutTag tag;
  if (!layout.empty()) {
    for (const auto& digit : layout_internal::DigitsByStride(layout)) {
      if (digit.is_block || !tag.blocks.empty()) {
        tag.blocks.push_back({digit.axis, digit.size});
      } else {
        tag.axes.push_back(digit.axis);
      }
    }
  }
  // The other axes have one outer position, and may stand anywhere.
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (std::count(tag.axes.begin(), tag.axes.end(), axis) != 0) continue;
    tag.axes.insert(std::find_if(tag.axes.begin(), tag.axes.end(),
                                 [axis](int other) { return other > axis; }),
                    axis);
  }
  return tag;
}

std::string StridesTag(const Layout& layout) {
  std::string text(kStridesPrefix);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    absl::StrAppend(&text, axis == 0 ? "" : ",", layout.strides()[axis]);
    for (const Layout::Block& block : layout.blocks(axis)) {
      absl::StrAppend(&text, "/", block.size, ":", block.stride);
    }
  }
  return text;
}

}  // namespace

std::string FormatDims(absl::Span<const int64_t> dims) {
  return absl::StrJoin(dims, "x");
}

absl::StatusOr<DimVector> ParseDims(std::string_view text) {
  std::string_view list = absl::StripAsciiWhitespace(text);
  if ((list.starts_with('(') && list.ends_with(')')) ||
      (list.starts_with('[') && list.ends_with(']'))) {
    list = absl::StripAsciiWhitespace(list.substr(1, list.size() - 2));
    absl::ConsumeSuffix(&list, ",");  // Python's "(3,)".
  }
  if (list.empty()) return absl::StatusOr<DimVector>(std::in_place);
  DimVector dims;
  const std::string ascii = absl::StrReplaceAll(list, {{"×", "x"}});
  for (const std::string_view item :
       absl::StrSplit(ascii, absl::ByAnyChar("xX,"))) {
    int64_t dim = 0;
    if (!absl::SimpleAtoi(item, &dim) || dim < 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "dims ", Quoted(text), ": axis ", dims.size(), " is ", Quoted(item),
          ", expected a 64-bit size, as in 1x3x224x224"));
    }
    dims.push_back(dim);
  }
  return dims;
}

absl::StatusOr<Layout> Layout::FromTag(DType dtype,
                                       absl::Span<const int64_t> dims,
                                       std::string_view tag) {
  std::string_view text = absl::StripAsciiWhitespace(tag);
  absl::StatusOr<Layout> layout;
  if (absl::ConsumePrefix(&text, kStridesPrefix)) {
    layout = FromStrides(dtype, dims, text);
  } else if (absl::ConsumePrefix(&text, kOpaquePrefix)) {
    layout = FromOpaque(dtype, dims, text);
  } else {
    STRAKE_ASSIGN_OR_RETURN(const Layout row_major, RowMajor(dtype, dims));
    layout = FromLetters(row_major, text);
  }
  if (layout.ok()) return layout;
  return WithContext(layout.status(), absl::StrCat("tag ", Quoted(tag)));
}

absl::StatusOr<Layout> Layout::Parse(std::string_view text) {
  const size_t open = text.find('[');
  const size_t close = text.find(']', open);
  if (close == std::string_view::npos) {
    return absl::InvalidArgumentError(
        absl::StrCat("found ", Quoted(text),
                     ", expected a layout such as 'f32[1x3x224x224] nhwc'"));
  }
  STRAKE_ASSIGN_OR_RETURN(
      const DType dtype,
      ParseDType(absl::StripAsciiWhitespace(text.substr(0, open))));
  STRAKE_ASSIGN_OR_RETURN(const DimVector dims,
                          ParseDims(text.substr(open + 1, close - open - 1)));
  const std::string_view tag =
      absl::StripAsciiWhitespace(text.substr(close + 1));
  return tag.empty() ? RowMajor(dtype, dims) : FromTag(dtype, dims, tag);
}

std::string Layout::Tag() const {
  if (is_opaque()) {
    return absl::StrCat(kOpaquePrefix, opaque_owner(), ":", byte_size(), ":",
                        absl::BytesToHexString(opaque_data()));
  }
  if (is_dense()) {
    std::string letters = CandidateTag(*this).ToString();
    const absl::StatusOr<Layout> parsed = FromTag(dtype(), dims(), letters);
    if (parsed.ok() && *parsed == *this) return letters;
  }
  return StridesTag(*this);
}

std::string Layout::ToString() const {
  const std::string tag = Tag();
  return absl::StrCat(DTypeName(dtype()), "[", FormatDims(dims()), "]",
                      tag.empty() ? "" : " ", tag);
}

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
  return out << layout.ToString();
}

}  // namespace strake
