// The canonical form. An offset is a sum of one term for each axis, and a term
// is a mixed-radix number with a stride for each digit. Once digits of size 1
// are dropped, and neighbours that continue each other are merged, the digits
// can be read back from the offsets alone: the innermost stride is the offset
// of index 1, its size is the first index that breaks the pattern, and so on
// outwards. So layouts with equal offsets have equal members.

#include "strake/tensor/layout.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/layout_digits.h"

namespace strake {

struct Layout::OpaqueFormat {
  std::string owner;
  std::string data;
};

namespace {

using Block = Layout::Block;
using AxisDigits = absl::InlinedVector<Block, 1 + kMaxBlocks>;

// Stands for the stride of an axis that is never stepped along, until it is
// filled in. No checked stride is this large.
constexpr int64_t kUnusedStride = INT64_MIN;

absl::Status TooLarge(DType dtype, absl::Span<const int64_t> dims) {
  return absl::OutOfRangeError(
      absl::StrCat("the layout of ", DTypeName(dtype), "[", FormatDims(dims),
                   "] is too large: its size overflows 64 bits"));
}

absl::Status CheckShape(DType dtype, absl::Span<const int64_t> dims) {
  if (!DTypeFromNumber(static_cast<int>(dtype))) {
    return absl::InvalidArgumentError(
        absl::StrCat("no dtype has the number ", static_cast<int>(dtype)));
  }
  if (dims.size() > kMaxRank) {
    return absl::InvalidArgumentError(
        absl::StrCat("rank is ", dims.size(), ", expected at most ", kMaxRank));
  }
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] < 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "axis ", axis, ": dim is ", dims[axis], ", expected at least 0"));
    }
  }
  if (!CheckedProduct(dims).value()) return TooLarge(dtype, dims);
  return absl::OkStatus();
}

absl::Status CheckParts(int rank, absl::Span<const int64_t> strides,
                        absl::Span<const Block> blocks) {
  if (std::ssize(strides) != rank) {
    return absl::InvalidArgumentError(
        absl::StrCat("stride count is ", strides.size(), ", expected ", rank,
                     ", one for each dim"));
  }
  if (blocks.size() > kMaxBlocks) {
    return absl::InvalidArgumentError(absl::StrCat(
        "block count is ", blocks.size(), ", expected at most ", kMaxBlocks));
  }
  for (const Block& block : blocks) {
    if (block.axis < 0 || block.axis >= rank) {
      return absl::InvalidArgumentError(absl::StrCat(
          "a block is on axis ", block.axis, ", but the rank is ", rank));
    }
    if (block.size < 1) {
      return absl::InvalidArgumentError(
          absl::StrCat("axis ", block.axis, ": block size is ", block.size,
                       ", expected at least 1"));
    }
  }
  return absl::OkStatus();
}

// The product of the axis's blocks, unless padding `dim` to it overflows.
std::optional<int64_t> CheckedBlockSize(int axis, int64_t dim,
                                        absl::Span<const Block> blocks) {
  CheckedInt product = 1;
  for (const Block& block : blocks) {
    if (block.axis == axis) product *= block.size;
  }
  const std::optional<int64_t> size = product.value();
  if (size && CheckedInt(dim).RoundUpTo(*size).value()) return size;
  return std::nullopt;
}

// `outer` and the blocks of its axis, in canonical form.
AxisDigits MergedDigits(const Block& outer, absl::Span<const Block> blocks) {
  AxisDigits digits;
  const auto append = [&digits](const Block& digit) {
    if (digit.size == 1) return;
    if (!digits.empty() &&
        digits.back().stride ==
            (CheckedInt(digit.size) * digit.stride).value()) {
      digits.back().size *= digit.size;
      digits.back().stride = digit.stride;
    } else {
      digits.push_back(digit);
    }
  };
  append(outer);
  for (const Block& block : blocks) {
    if (block.axis == outer.axis) append(block);
  }
  return digits;
}

// Counts empty axes as 1. Strides that overflow become 0, which is harmless:
// the layout is then either empty or refused.
void FillRowMajorStrides(absl::Span<const int64_t> dims, int64_t* strides) {
  CheckedInt stride = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    strides[axis] = stride.value().value_or(0);
    stride *= std::max<int64_t>(dims[axis], 1);
  }
}

// Gives each unused stride the value that it has when the outer digits are
// row-major. Returns whether all strides have that value.
bool FillUnusedStrides(const Layout& layout, int64_t* strides) {
  int64_t row_major = 1;
  for (const Block& block : layout.blocks()) row_major *= block.size;
  bool is_row_major = true;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    if (strides[axis] == kUnusedStride) strides[axis] = row_major;
    is_row_major &= strides[axis] == row_major;
    row_major *= layout.padded_dims()[axis] / layout.block_size(axis);
  }
  return is_row_major;
}

bool FillsItsSpanOnce(const Layout& layout) {
  if (layout.padded_element_count() != layout.element_span()) return false;
  int64_t remaining = layout.element_span();
  for (const auto& digit : layout_internal::DigitsByStride(layout)) {
    remaining /= digit.size;
    if (std::abs(digit.stride) != remaining) return false;
  }
  return true;
}

}  // namespace

Layout::Layout() : Layout(*RowMajor(DType::kF32, {})) {}

Layout::Layout(DType dtype, absl::Span<const int64_t> dims)
    : dtype_(dtype),
      axes_(kAxisRows * dims.size()),
      element_count_(CheckedProduct(dims).value().value_or(0)),
      padded_element_count_(element_count_) {
  std::copy(dims.begin(), dims.end(), axes_.data());
  std::copy(dims.begin(), dims.end(), axes_.data() + 2 * dims.size());
}

absl::StatusOr<Layout> Layout::RowMajor(DType dtype,
                                        absl::Span<const int64_t> dims) {
  STRAKE_RETURN_IF_ERROR(CheckShape(dtype, dims));
  Layout layout(dtype, dims);
  const std::optional<int64_t> bits =
      (CheckedInt(layout.element_count_) * BitWidth(dtype)).value();
  if (!bits) return TooLarge(dtype, dims);
  FillRowMajorStrides(dims, layout.axes_.data() + dims.size());
  layout.element_span_ = layout.element_count_;
  layout.byte_size_ = CeilDiv(*bits, 8);
  layout.is_contiguous_ = layout.is_dense_ = true;
  layout.fingerprint_ = layout.ComputeFingerprint();
  return layout;
}

absl::StatusOr<Layout> Layout::Strided(DType dtype,
                                       absl::Span<const int64_t> dims,
                                       absl::Span<const int64_t> strides) {
  return Blocked(dtype, dims, strides, {});
}

absl::StatusOr<Layout> Layout::Blocked(DType dtype,
                                       absl::Span<const int64_t> dims,
                                       absl::Span<const int64_t> strides,
                                       absl::Span<const Block> blocks) {
  STRAKE_RETURN_IF_ERROR(CheckShape(dtype, dims));
  const int rank = static_cast<int>(dims.size());
  STRAKE_RETURN_IF_ERROR(CheckParts(rank, strides, blocks));
  Layout layout(dtype, dims);
  if (layout.empty()) return RowMajor(dtype, dims);

  int64_t* const outer_strides = layout.axes_.data() + rank;
  int64_t* const padded_dims = outer_strides + rank;
  CheckedInt min_offset = 0;
  CheckedInt span = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const std::optional<int64_t> block_size =
        CheckedBlockSize(axis, dims[axis], blocks);
    if (!block_size) return TooLarge(dtype, dims);
    const AxisDigits digits = MergedDigits(
        {axis, CeilDiv(dims[axis], *block_size), strides[axis]}, blocks);
    padded_dims[axis] = 1;
    for (const Block& digit : digits) {
      padded_dims[axis] *= digit.size;
      const CheckedInt reach = CheckedInt(digit.size - 1) * digit.stride;
      span += reach.Abs();
      if (digit.stride < 0) min_offset += reach;
    }

    // The first digit is the outer one, unless padding then would not follow
    // from the remaining blocks.
    absl::Span<const Block> inner = digits;
    outer_strides[axis] = kUnusedStride;
    if (!inner.empty() &&
        padded_dims[axis] - dims[axis] < padded_dims[axis] / inner[0].size) {
      outer_strides[axis] = inner[0].stride;
      inner.remove_prefix(1);
    }
    for (const Block& block : inner) layout.blocks_.push_back(block);
  }

  const std::optional<int64_t> bits = (span * BitWidth(dtype)).value();
  const std::optional<int64_t> padded_count =
      CheckedProduct(layout.padded_dims()).value();
  if (!bits || !padded_count) return TooLarge(dtype, dims);
  layout.padded_element_count_ = *padded_count;
  layout.min_offset_ = min_offset.value().value_or(0);
  layout.element_span_ = span.value().value_or(0);
  layout.byte_size_ = CeilDiv(*bits, 8);
  layout.is_contiguous_ =
      FillUnusedStrides(layout, outer_strides) && layout.is_strided();
  layout.is_dense_ = layout.is_contiguous_ || FillsItsSpanOnce(layout);
  layout.fingerprint_ = layout.ComputeFingerprint();
  return layout;
}

absl::StatusOr<Layout> Layout::Opaque(DType dtype,
                                      absl::Span<const int64_t> dims,
                                      int64_t byte_size, std::string_view owner,
                                      std::string_view data) {
  STRAKE_RETURN_IF_ERROR(CheckShape(dtype, dims));
  if (byte_size < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("byte size is ", byte_size, ", expected at least 0"));
  }
  if (!(CheckedInt(byte_size) * 8).value()) return TooLarge(dtype, dims);
  if (owner.empty()) {
    return absl::InvalidArgumentError(
        "an opaque layout needs the name of its owner");
  }
  Layout layout(dtype, dims);
  layout.byte_size_ = byte_size;
  layout.opaque_ = std::make_shared<const OpaqueFormat>(
      OpaqueFormat{std::string(owner), std::string(data)});
  layout.fingerprint_ = layout.ComputeFingerprint();
  return layout;
}

absl::StatusOr<Layout> Layout::WithDType(DType dtype) const {
  if (is_opaque()) {
    return absl::InvalidArgumentError(
        absl::StrCat("only '", opaque_owner(),
                     "' can change the dtype of its opaque layout"));
  }
  return Blocked(dtype, dims(), strides(), blocks());
}

absl::Span<const Block> Layout::blocks(int axis) const {
  size_t begin = 0;
  while (begin < blocks_.size() && blocks_[begin].axis < axis) ++begin;
  size_t end = begin;
  while (end < blocks_.size() && blocks_[end].axis == axis) ++end;
  return blocks().subspan(begin, end - begin);
}

int64_t Layout::block_size(int axis) const {
  int64_t size = 1;
  for (const Block& block : blocks(axis)) size *= block.size;
  return size;
}

absl::StatusOr<int64_t> Layout::Offset(absl::Span<const int64_t> index) const {
  if (is_opaque()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "only '", opaque_owner(), "' knows the offsets of its opaque layout"));
  }
  if (index.size() != dims().size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the index has rank ", index.size(), ", expected ", rank()));
  }
  int64_t offset = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    if (index[axis] < 0 || index[axis] >= dims()[axis]) {
      return absl::OutOfRangeError(
          absl::StrCat("axis ", axis, ": index is ", index[axis],
                       ", expected one in [0, ", dims()[axis], ")"));
    }
    // An empty layout's strides are not bounded by a span.
    if (!empty()) offset += AxisOffset(axis, index[axis]);
  }
  return offset;
}

int64_t Layout::AxisOffset(int axis, int64_t index) const {
  int64_t offset = 0;
  for (size_t i = blocks_.size(); i-- > 0;) {
    if (blocks_[i].axis != axis) continue;
    offset += index % blocks_[i].size * blocks_[i].stride;
    index /= blocks_[i].size;
  }
  return offset + index * strides()[axis];
}

std::string_view Layout::opaque_owner() const {
  return is_opaque() ? opaque_->owner : std::string_view();
}

std::string_view Layout::opaque_data() const {
  return is_opaque() ? opaque_->data : std::string_view();
}

bool Layout::HasSameFormatAs(const Layout& other) const {
  return blocks_ == other.blocks_ && byte_size_ == other.byte_size_ &&
         opaque_owner() == other.opaque_owner() &&
         opaque_data() == other.opaque_data();
}

}  // namespace strake
