// Number kernels for the types that have no SIMD ones: the 64-bit types and
// u32. They take lines of any length.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_SCALAR_NUMBERS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_SCALAR_NUMBERS_H_

#include <cstddef>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"

namespace strake::copy_internal {

// These apply the rules of number.h to each element, for any types.
void DecodeEach(const Lines& job, const std::byte* from, std::byte* to);
void EncodeEach(const Lines& job, const std::byte* from, std::byte* to);
void ConvertEach(const Lines& job, const std::byte* from, std::byte* to);

// A quicker ConvertEach for a pair of built-in types, or null.
NumberKernel FindCast(DType from, DType to);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SCALAR_NUMBERS_H_
