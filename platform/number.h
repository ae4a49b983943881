// One element of any dtype, and the rules that convert it. This is the
// definition that every SIMD path must match.
//
//   ElementBits half = FromDouble(DType::kF16, 0.1);
//   StoreElement(DType::kS4, data, 7, Convert(DType::kF16, half, DType::kS4));
//
// To a float type: round once, to nearest even. NaN stays NaN, subnormals are
// kept, and overflow gives infinity, except that floats of 4 and 8 bits
// saturate, infinities included. f4e2m1 has no NaN, which gives 6. f8e8m0 takes
// the magnitude, rounds ties up, and gives 2^-127 for anything less, 0
// included. To an integer type: round to nearest even and saturate; NaN gives
// 0. To bool: anything but zero is true. From bool: any byte but zero is 1.

#ifndef STRAKE_PLATFORM_NUMBER_H_
#define STRAKE_PLATFORM_NUMBER_H_

#include <cstddef>
#include <cstdint>

#include "strake/platform/dtype.h"

namespace strake {

// An element as it is stored, in the low bits. The other bits are zero.
using ElementBits = uint64_t;

// `index` counts elements from `data` and may be negative. `data` needs no
// alignment. Storing a four-bit element rewrites its whole byte.
ElementBits LoadElement(DType dtype, const std::byte* data, int64_t index);
void StoreElement(DType dtype, std::byte* data, int64_t index,
                  ElementBits bits);

// Returns `bits` unchanged if the types are the same.
ElementBits Convert(DType from, ElementBits bits, DType to);

// Convert(), with a built-in type on one side.
ElementBits FromDouble(DType to, double value);
ElementBits FromInt64(DType to, int64_t value);
double ToDouble(DType from, ElementBits bits);
float ToFloat(DType from, ElementBits bits);
int64_t ToInt64(DType from, ElementBits bits);

// The source step of a scaled copy: (x - offset) * scale, all in f32.
float Dequantize(DType from, ElementBits bits, float scale, float offset);

// The destination step. The division is in f32. An integer type gets
// saturate(round(value / scale) + zero_point), where the sum is exact and NaN
// gives 0. Any other type gets value / scale. A scale of 0 makes the quotient
// 0, whatever the value.
ElementBits Quantize(DType to, float value, float scale, int32_t zero_point);

}  // namespace strake

#endif  // STRAKE_PLATFORM_NUMBER_H_
