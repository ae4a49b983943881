#include "strake/tensor/tensor.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/stripes.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {
namespace {

// From the lowest element to element (0, ..., 0).
int64_t BitsBeforeOrigin(const Layout& layout) {
  return -layout.min_offset() * BitWidth(layout.dtype());
}

// Empty if the arithmetic overflows. A range before the buffer starts below 0.
std::optional<ByteRange> BytesOf(const Layout& layout, int64_t bit_offset) {
  if (layout.is_opaque()) {
    if (!(CheckedInt(bit_offset / 8) + layout.byte_size()).value()) return {};
    return ByteRange{bit_offset / 8, layout.byte_size()};
  }
  if (layout.empty()) return ByteRange{bit_offset / 8, 0};
  const CheckedInt first_bit =
      CheckedInt(bit_offset) - BitsBeforeOrigin(layout);
  const std::optional<int64_t> begin = first_bit.value();
  const std::optional<int64_t> end =
      (first_bit + layout.element_span() * BitWidth(layout.dtype()) + 7)
          .value();
  if (!begin || !end) return {};
  return ByteRange{*begin >> 3, (*end >> 3) - (*begin >> 3)};
}

}  // namespace

absl::StatusOr<Tensor> Tensor::AtBitOffset(Buffer buffer, Layout layout,
                                           int64_t bit_offset) {
  if (buffer.space() == nullptr) {
    return absl::InvalidArgumentError(
        "the buffer is default-constructed or has been moved from");
  }
  const std::optional<ByteRange> range = BytesOf(layout, bit_offset);
  if (!range) {
    return absl::OutOfRangeError(absl::StrCat(
        layout, " at byte offset ", bit_offset / 8, " overflows 64 bits"));
  }
  if (range->offset < 0 || range->end() > buffer.byte_size()) {
    return absl::OutOfRangeError(
        absl::StrCat(layout, " at byte offset ", bit_offset / 8,
                     " needs bytes [", range->offset, ", ", range->end(),
                     "), but the buffer has [0, ", buffer.byte_size(), ")"));
  }
  Tensor tensor;
  tensor.buffer_ = std::move(buffer);
  tensor.layout_ = std::move(layout);
  tensor.bit_offset_ = bit_offset;
  tensor.byte_range_ = *range;
  return tensor;
}

absl::StatusOr<Tensor> Tensor::Create(Buffer buffer, Layout layout,
                                      int64_t byte_offset) {
  const std::optional<int64_t> bit_offset =
      (CheckedInt(byte_offset) * 8).value();
  if (!bit_offset) {
    return absl::OutOfRangeError(absl::StrCat("byte offset ", byte_offset,
                                              " lies outside a buffer of ",
                                              buffer.byte_size(), " bytes"));
  }
  return AtBitOffset(std::move(buffer), std::move(layout), *bit_offset);
}

absl::StatusOr<Tensor> Tensor::Allocate(std::shared_ptr<MemorySpace> space,
                                        Layout layout,
                                        const AllocateOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(
      Buffer buffer,
      Buffer::Allocate(std::move(space), layout.byte_size(), options));
  const int64_t bit_offset = BitsBeforeOrigin(layout);
  return AtBitOffset(std::move(buffer), std::move(layout), bit_offset);
}

absl::StatusOr<Tensor> Tensor::Allocate(MemoryPool& pool, Layout layout) {
  STRAKE_ASSIGN_OR_RETURN(Buffer buffer, pool.Allocate(layout.byte_size()));
  const int64_t bit_offset = BitsBeforeOrigin(layout);
  return AtBitOffset(std::move(buffer), std::move(layout), bit_offset);
}

absl::StatusOr<Tensor> Tensor::Apply(absl::StatusOr<LayoutView> view) const {
  if (buffer_.space() == nullptr) {
    return absl::FailedPreconditionError(
        "the tensor is default-constructed or has been moved from");
  }
  if (!view.ok()) return view.status();
  const std::optional<int64_t> bit_offset =
      (CheckedInt(view->offset) * BitWidth(dtype()) + bit_offset_).value();
  if (!bit_offset) return absl::OutOfRangeError("the shift overflows 64 bits");
  return AtBitOffset(buffer_, std::move(view->layout), *bit_offset);
}

absl::StatusOr<Tensor> Tensor::View(absl::StatusOr<Layout> layout,
                                    int64_t element_shift) const {
  if (!layout.ok()) return Apply(layout.status());
  if (layout->dtype() != dtype()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the view is of ", layout->dtype(), ", expected ", dtype()));
  }
  return Apply(LayoutView{*std::move(layout), element_shift});
}

absl::StatusOr<Tensor> Tensor::Slice(int axis, int64_t begin, int64_t end,
                                     int64_t step) const {
  return Apply(layout_.Slice(axis, begin, end, step));
}

absl::StatusOr<Tensor> Tensor::Reverse(int axis) const {
  return Apply(layout_.Reverse(axis));
}

absl::StatusOr<Tensor> Tensor::Permute(absl::Span<const int> order) const {
  return View(layout_.Permute(order));
}

absl::StatusOr<Tensor> Tensor::Reshape(absl::Span<const int64_t> dims) const {
  return View(layout_.Reshape(dims));
}

absl::StatusOr<Tensor> Tensor::Broadcast(absl::Span<const int64_t> dims) const {
  return View(layout_.Broadcast(dims));
}

absl::StatusOr<Tensor> Tensor::AsBytes() const {
  STRAKE_ASSIGN_OR_RETURN(Layout bytes,
                          Layout::RowMajor(DType::kU8, {byte_range_.size}));
  return Create(buffer_, std::move(bytes), byte_range_.offset);
}

Tensor Tensor::AsReadOnly() const {
  Tensor tensor = *this;
  tensor.buffer_ = buffer_.AsReadOnly();
  return tensor;
}

absl::StatusOr<HostMapping> Tensor::Map(Access access) const {
  const bool mid_byte = (bit_offset_ - BitsBeforeOrigin(layout_)) % 8 != 0;
  return buffer_.Map(access, byte_range_,
                     memory_internal::StripesOf(layout_, mid_byte));
}

absl::StatusOr<HostMapping> Tensor::MapAs(Access access, DType dtype,
                                          size_t size, size_t alignment) const {
  if (dtype != layout_.dtype()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the elements are ", layout_.dtype(),
                     ", but were asked for as ", dtype));
  }
  if (std::cmp_not_equal(BitWidth(dtype), size * 8)) {
    return absl::InvalidArgumentError(
        absl::StrCat("an element of ", dtype, " has ", BitWidth(dtype),
                     " bits, but the C++ type has ", size * 8));
  }
  if (layout_.is_opaque()) {
    return absl::InvalidArgumentError(
        absl::StrCat("the layout is opaque: only '", layout_.opaque_owner(),
                     "' knows where its elements are"));
  }
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, Map(access));
  if (reinterpret_cast<uintptr_t>(mapping.bytes().data()) % alignment != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the elements are not aligned to ", alignment,
                     " bytes; use Map() or Copy()"));
  }
  return mapping;
}

}  // namespace strake
