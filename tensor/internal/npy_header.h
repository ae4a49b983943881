// The header of a .npy file: a Python dict that gives the item type, the axis
// order and the shape.

#ifndef STRAKE_TENSOR_INTERNAL_NPY_HEADER_H_
#define STRAKE_TENSOR_INTERNAL_NPY_HEADER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"

namespace strake::npy_internal {

struct NpyHeader {
  // Returns Unimplemented for an item type that is no plain number, and
  // InvalidArgument for anything malformed.
  static absl::StatusOr<NpyHeader> Parse(std::string_view dict);

  // Describes a row-major, little-endian array. npy.h says how the types that
  // NumPy lacks are stored.
  static NpyHeader For(DType dtype, absl::Span<const int64_t> shape);

  // As NumPy writes it, without the padding. Requires: `dtype` is set.
  std::string ToString() const;

  // Empty for untyped items, as which ml_dtypes saves its types. A four-bit
  // type, which only its ml_dtypes name gives, has one value in each byte.
  std::optional<DType> dtype;
  int item_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  // May have more than kMaxRank dims: the stored shape of a tag can.
  std::vector<int64_t> shape;
};

// Whether a file holds the type as unsigned integers.
bool NumPyLacks(DType dtype);

// As Python prints a tuple: "()", "(3,)", "(2, 3)".
std::string FormatShape(absl::Span<const int64_t> shape);

}  // namespace strake::npy_internal

#endif  // STRAKE_TENSOR_INTERNAL_NPY_HEADER_H_
