#include "strake/tensor/internal/npy_tensor.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/internal/npy_array.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::npy_internal {
namespace {

absl::Status CheckCanHold(const NpyHeader& header, DType dtype) {
  if (header.dtype == dtype) return absl::OkStatus();
  if (header.dtype &&
      (!IsInteger(*header.dtype) || NumPyLacks(*header.dtype))) {
    return absl::InvalidArgumentError(
        absl::StrCat("the array holds ", *header.dtype,
                     ", which cannot be read as ", dtype));
  }
  if (header.item_bytes != CeilDiv(BitWidth(dtype), 8)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the array's items have ", 8 * header.item_bytes,
                     " bits, but ", dtype, " has ", BitWidth(dtype)));
  }
  return absl::OkStatus();
}

// Each byte holds two neighbours along the last axis.
absl::StatusOr<Tensor> AsFourBitPairs(const NpyArray& array, DType dtype) {
  std::vector<int64_t> dims = array.header.shape;
  if (dims.empty()) dims.push_back(1);
  const std::optional<int64_t> doubled = (CheckedInt(dims.back()) * 2).value();
  if (!doubled) return absl::OutOfRangeError("the last dim overflows 64 bits");
  dims.back() = *doubled;
  STRAKE_ASSIGN_OR_RETURN(const Layout layout, Layout::RowMajor(dtype, dims));
  STRAKE_ASSIGN_OR_RETURN(const Buffer data, RowMajorData(array));
  return Tensor::Create(data, layout);
}

}  // namespace

absl::StatusOr<Tensor> AsTensor(const NpyArray& array, DType dtype) {
  STRAKE_RETURN_IF_ERROR(CheckCanHold(array.header, dtype));
  if (IsUnpacked(array.header, dtype)) {
    STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                            Layout::RowMajor(dtype, array.header.shape));
    STRAKE_ASSIGN_OR_RETURN(const Buffer data, PackedData(array, dtype));
    return Tensor::Create(data, layout);
  }
  if (BitWidth(dtype) == 4) return AsFourBitPairs(array, dtype);
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          array.header.fortran_order
                              ? ColumnMajor(dtype, array.header.shape)
                              : Layout::RowMajor(dtype, array.header.shape));
  return Tensor::Create(array.data, layout);
}

absl::StatusOr<Buffer> RowMajorData(const NpyArray& array) {
  if (!array.header.fortran_order) return array.data;
  const DType same_width =
      *std::find_if(kAllDTypes.begin(), kAllDTypes.end(), [&array](DType type) {
        return IsInteger(type) && BitWidth(type) == 8 * array.header.item_bytes;
      });
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          ColumnMajor(same_width, array.header.shape));
  STRAKE_ASSIGN_OR_RETURN(const Tensor items,
                          Tensor::Create(array.data, layout));
  STRAKE_ASSIGN_OR_RETURN(const Tensor row_major, RowMajorCopy(items));
  return row_major.buffer();
}

bool IsUnpacked(const NpyHeader& header, DType dtype) {
  return BitWidth(dtype) == 4 && header.item_bytes == 1 &&
         (!header.dtype || header.dtype == dtype ||
          (header.dtype == DType::kS8 && IsInteger(dtype)));
}

absl::StatusOr<Buffer> PackedData(const NpyArray& array, DType dtype) {
  // ml_dtypes leaves the high half zero, even for a negative value.
  const bool holds_numbers = array.header.dtype == DType::kS8;
  const int lowest = IsSignedInteger(dtype) ? -8 : 0;
  const int highest = holds_numbers ? lowest + 15 : 15;

  STRAKE_ASSIGN_OR_RETURN(const Buffer data, RowMajorData(array));
  STRAKE_ASSIGN_OR_RETURN(const HostMapping items, data.Map(Access::kRead));
  STRAKE_ASSIGN_OR_RETURN(
      Buffer packed,
      Buffer::Allocate(HostMemory(), CeilDiv(data.byte_size(), 2)));
  STRAKE_ASSIGN_OR_RETURN(HostMapping pairs, packed.Map(Access::kWrite));
  const std::span<const std::byte> from = items.bytes();
  const std::span<std::byte> to = pairs.mutable_bytes();
  for (size_t i = 0; i < from.size(); ++i) {
    const auto item = std::to_integer<int8_t>(from[i]);
    if (item < lowest || item > highest) {
      return absl::InvalidArgumentError(
          absl::StrCat("item ", i, " is ", int{item}, ", expected one ", dtype,
                       " value; bytes that pack two must be saved as uint8"));
    }
    const std::byte half = from[i] & std::byte{0xF};
    to[i / 2] = i % 2 == 0 ? half : to[i / 2] | half << 4;
  }
  STRAKE_RETURN_IF_ERROR(pairs.Unmap());
  return packed;
}

absl::StatusOr<Tensor> RowMajorCopy(const Tensor& tensor) {
  STRAKE_ASSIGN_OR_RETURN(const Layout layout,
                          Layout::RowMajor(tensor.dtype(), tensor.dims()));
  STRAKE_ASSIGN_OR_RETURN(Tensor copy, Tensor::Allocate(HostMemory(), layout));
  if (!layout.empty()) {
    const std::byte zero{};
    STRAKE_RETURN_IF_ERROR(
        copy.buffer().Upload({&zero, 1}, layout.byte_size() - 1));
  }
  STRAKE_RETURN_IF_ERROR(Copy(tensor, copy));
  return copy;
}

absl::StatusOr<Layout> ColumnMajor(DType dtype,
                                   absl::Span<const int64_t> dims) {
  STRAKE_ASSIGN_OR_RETURN(
      const Layout transposed,
      Layout::RowMajor(dtype, DimVector(dims.rbegin(), dims.rend())));
  const absl::Span<const int64_t> strides = transposed.strides();
  return Layout::Strided(dtype, dims,
                         DimVector(strides.rbegin(), strides.rend()));
}

}  // namespace strake::npy_internal
