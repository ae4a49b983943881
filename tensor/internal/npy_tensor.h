// Between the bytes of a .npy file and a tensor. Errors do not name the file.

#ifndef STRAKE_TENSOR_INTERNAL_NPY_TENSOR_H_
#define STRAKE_TENSOR_INTERNAL_NPY_TENSOR_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/npy_array.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::npy_internal {

// Follows the rules of NpyReadOptions::dtype.
absl::StatusOr<Tensor> AsTensor(const NpyArray& array, DType dtype);

// The items in row-major order, whichever order the file has.
absl::StatusOr<Buffer> RowMajorData(const NpyArray& array);

// Whether `dtype` has four bits, and each item holds only one such value.
bool IsUnpacked(const NpyHeader& header, DType dtype);

// Those values in row-major order, two to a byte. Returns InvalidArgument for
// an item that is out of range. Requires: IsUnpacked().
absl::StatusOr<Buffer> PackedData(const NpyArray& array, DType dtype);

// In host memory. A half byte that four-bit elements leave over is zero.
absl::StatusOr<Tensor> RowMajorCopy(const Tensor& tensor);

// NumPy's Fortran order.
absl::StatusOr<Layout> ColumnMajor(DType dtype, absl::Span<const int64_t> dims);

}  // namespace strake::npy_internal

#endif  // STRAKE_TENSOR_INTERNAL_NPY_TENSOR_H_
