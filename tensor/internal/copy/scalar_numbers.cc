#include "strake/tensor/internal/copy/scalar_numbers.h"

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "strake/platform/dtype.h"
#include "strake/platform/internal/number.h"
#include "strake/tensor/internal/copy/kernels.h"

namespace strake::copy_internal {
namespace {

// Stores `convert(bits, entry)` for each element, where `entry` is the
// element's place in the tables of factors.
template <typename Function>
void TransformEach(const Lines& job, const std::byte* from, std::byte* to,
                   Function convert) {
  const DType stored = BitWidth(job.to_dtype) == 4 ? DType::kU8 : job.to_dtype;
  for (int64_t y = 0; y < job.lines.count; ++y) {
    for (int64_t x = 0; x < job.length; ++x) {
      const ElementBits bits =
          LoadElement(job.from_dtype, from + y * job.lines.from_stride, x);
      const int64_t entry = x * job.factors.along + y * job.factors.across;
      StoreElement(stored, to + y * job.lines.to_stride, x,
                   convert(bits, entry));
    }
  }
}

template <typename To, typename From>
To SaturatingCast(From value) {
  if constexpr (std::integral<To>) {
    using Limits = std::numeric_limits<To>;
    if (std::cmp_less(value, Limits::min())) return Limits::min();
    if (std::cmp_greater(value, Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);
}

template <typename From, typename To>
void CastLines(const Lines& job, const std::byte* from, std::byte* to) {
  const size_t length = job.length;
  for (int64_t y = 0; y < job.lines.count; ++y) {
    const std::byte* const in = from + y * job.lines.from_stride;
    std::byte* const out = to + y * job.lines.to_stride;
    for (size_t x = 0; x < length; ++x) {
      From value;
      std::memcpy(&value, in + x * sizeof(From), sizeof(From));
      const To result = SaturatingCast<To>(value);
      std::memcpy(out + x * sizeof(To), &result, sizeof(To));
    }
  }
}

// A cast from a float to an integer would truncate, and the SIMD kernels are
// better between the narrow types.
template <typename From, typename To>
constexpr NumberKernel CastOrNull() {
  if constexpr ((std::integral<From> || std::floating_point<To>) &&
                (sizeof(From) >= 4 || sizeof(To) >= 4)) {
    return CastLines<From, To>;
  } else {
    return nullptr;
  }
}

template <typename... Types>
struct CastTable {
  template <typename From>
  static NumberKernel FindFrom(DType to) {
    NumberKernel found = nullptr;
    ((found = to == kDTypeOf<Types> ? CastOrNull<From, Types>() : found), ...);
    return found;
  }

  static NumberKernel Find(DType from, DType to) {
    NumberKernel found = nullptr;
    ((found = from == kDTypeOf<Types> ? FindFrom<Types>(to) : found), ...);
    return found;
  }
};

}  // namespace

void DecodeEach(const Lines& job, const std::byte* from, std::byte* to) {
  const Factors& factors = job.factors;
  TransformEach(job, from, to, [&](ElementBits bits, int64_t entry) {
    return std::bit_cast<uint32_t>(factors.scales == nullptr
                                       ? ToFloat(job.from_dtype, bits)
                                       : Dequantize(job.from_dtype, bits,
                                                    factors.scales[entry],
                                                    factors.offsets[entry]));
  });
}

void EncodeEach(const Lines& job, const std::byte* from, std::byte* to) {
  const Factors& factors = job.factors;
  TransformEach(job, from, to, [&](ElementBits bits, int64_t entry) {
    return factors.scales == nullptr
               ? Convert(DType::kF32, bits, job.to_dtype)
               : Quantize(job.to_dtype, ToFloat(DType::kF32, bits),
                          factors.scales[entry], factors.zero_points[entry]);
  });
}

void ConvertEach(const Lines& job, const std::byte* from, std::byte* to) {
  TransformEach(job, from, to, [&](ElementBits bits, int64_t /*entry*/) {
    return Convert(job.from_dtype, bits, job.to_dtype);
  });
}

NumberKernel FindCast(DType from, DType to) {
  return CastTable<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t,
                   int64_t, uint64_t, float, double>::Find(from, to);
}

}  // namespace strake::copy_internal
