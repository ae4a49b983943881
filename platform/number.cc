// Every value is first widened without loss: floats to double, integers to a
// sign and a 64-bit magnitude. One routine then rounds a magnitude times a
// power of two into any float format, so nothing is ever rounded twice.

#include "strake/platform/number.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "strake/platform/dtype.h"

namespace strake {
namespace {

static_assert(std::endian::native == std::endian::little);
static_assert(std::ranges::all_of(kAllDTypes,
                                  [](DType dtype) {
                                    const unsigned width = BitWidth(dtype);
                                    return std::has_single_bit(width) &&
                                           width >= 4 && width <= 64;
                                  }),
              "LoadElement() and StoreElement() lack a width");

constexpr uint64_t LowBits(int count) { return ~uint64_t{0} >> (64 - count); }

struct Integer {
  bool negative;
  uint64_t magnitude;
};

using dtype_internal::FloatFormat;

constexpr const FloatFormat& FormatOf(DType dtype) {
  return dtype_internal::TraitsOf(dtype).format;
}

ElementBits SignBit(const FloatFormat& format, bool negative) {
  return negative && !format.is_power_of_two()
             ? ElementBits{1} << format.magnitude_bits()
             : 0;
}

// value / 2^shift, to nearest even. Requires: shift > 0.
uint64_t ShiftRightRounded(uint64_t value, int shift) {
  if (shift > 64) return 0;
  const uint64_t quotient = shift == 64 ? 0 : value >> shift;
  const uint64_t remainder = value & LowBits(shift);
  const uint64_t half = uint64_t{1} << (shift - 1);
  const bool up = remainder > half || (remainder == half && quotient % 2 == 1);
  return quotient + (up ? 1 : 0);
}

// Rounds value * 2^exponent.
ElementBits EncodeSmallFloat(const FloatFormat& format, Integer value,
                             int exponent) {
  const ElementBits sign = SignBit(format, value.negative);
  if (value.magnitude == 0) return sign;
  const int leading_bit = 63 - std::countl_zero(value.magnitude);
  if (format.is_power_of_two()) {
    const bool up =
        leading_bit > 0 && (value.magnitude >> (leading_bit - 1)) % 2 == 1;
    return std::clamp<int64_t>(
        leading_bit + exponent + format.bias() + (up ? 1 : 0), 0,
        static_cast<int64_t>(format.largest_code()));
  }
  const int biased = std::max(leading_bit + exponent + format.bias(), 1);
  const int shift = biased - format.bias() - format.fraction_bits - exponent;
  const uint64_t significand = shift > 0
                                   ? ShiftRightRounded(value.magnitude, shift)
                                   : value.magnitude << -shift;
  // The leading bit adds the missing 1 to the exponent, and so does a carry.
  const ElementBits bits =
      (static_cast<uint64_t>(biased - 1) << format.fraction_bits) + significand;
  return sign | (bits > format.largest_code() ? format.overflow_code() : bits);
}

ElementBits EncodeSmallFloat(const FloatFormat& format, double value) {
  const bool negative = std::signbit(value);
  if (std::isnan(value)) {
    return SignBit(format, negative && format.has_nan()) | format.nan_code();
  }
  // An infinity reads as 2^1024, which overflows as it should.
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto biased = static_cast<int>((bits >> 52) & 0x7FF);
  const uint64_t leading = biased == 0 ? 0 : uint64_t{1} << 52;
  return EncodeSmallFloat(format, {negative, leading | (bits & LowBits(52))},
                          std::max(biased, 1) - 1075);
}

double DecodeSmallFloat(const FloatFormat& format, ElementBits bits) {
  const ElementBits magnitude = bits & LowBits(format.magnitude_bits());
  const double sign = magnitude == bits ? 1 : -1;
  if (magnitude > format.largest_code()) {
    const bool infinite =
        format.has_infinity() && magnitude == format.largest_code() + 1;
    return std::copysign(infinite ? std::numeric_limits<double>::infinity()
                                  : std::numeric_limits<double>::quiet_NaN(),
                         sign);
  }
  const auto biased = static_cast<int>(magnitude >> format.fraction_bits);
  if (format.is_power_of_two()) return std::ldexp(1.0, biased - format.bias());
  const uint64_t leading =
      biased == 0 ? 0 : uint64_t{1} << format.fraction_bits;
  const uint64_t significand =
      leading | (magnitude & LowBits(format.fraction_bits));
  const int exponent =
      std::max(biased, 1) - format.bias() - format.fraction_bits;
  const auto power =
      std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
  return sign * static_cast<double>(significand) * power;
}

// Requires: `dtype` is an integer type or bool.
Integer DecodeInteger(DType dtype, ElementBits bits) {
  if (dtype == DType::kBool) return {false, bits != 0 ? 1u : 0u};
  const int width = BitWidth(dtype);
  const bool negative = IsSignedInteger(dtype) && (bits >> (width - 1)) != 0;
  return {negative, negative ? (0 - bits) & LowBits(width) : bits};
}

ElementBits Saturate(DType to, Integer value) {
  const int width = BitWidth(to);
  if (!IsSignedInteger(to)) {
    return value.negative ? 0 : std::min(value.magnitude, LowBits(width));
  }
  const uint64_t largest = LowBits(width - 1);
  if (!value.negative) return std::min(value.magnitude, largest);
  return (0 - std::min(value.magnitude, largest + 1)) & LowBits(width);
}

template <typename Float>
Float IntegerAs(Integer value) {
  const auto magnitude = static_cast<Float>(value.magnitude);
  return value.negative ? -magnitude : magnitude;
}

ElementBits FromInteger(DType to, Integer value) {
  if (to == DType::kBool) return value.magnitude != 0 ? 1 : 0;
  if (IsInteger(to)) return Saturate(to, value);
  if (to == DType::kF32)
    return std::bit_cast<uint32_t>(IntegerAs<float>(value));
  if (to == DType::kF64)
    return std::bit_cast<uint64_t>(IntegerAs<double>(value));
  return EncodeSmallFloat(FormatOf(to), value, 0);
}

// saturate(round(value) + addend).
ElementBits RoundToInteger(DType to, double value, int32_t addend) {
  if (std::isnan(value)) return 0;
  // Past 2^65 every type saturates, whatever is added.
  const double size = std::rint(std::min(std::abs(value), 0x1p65));
  const __int128_t magnitude = size < 0x1p63
                                   ? __int128_t{static_cast<int64_t>(size)}
                                   : static_cast<__int128_t>(size);
  const __int128_t sum = (value < 0 ? -magnitude : magnitude) + addend;
  const __int128_t capped =
      std::min<__int128_t>(sum < 0 ? -sum : sum, LowBits(64));
  return Saturate(to, {sum < 0, static_cast<uint64_t>(capped)});
}

template <typename T>
ElementBits LoadAs(const std::byte* data, int64_t index) {
  T value;
  std::memcpy(&value, data + index * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

template <typename T>
void StoreAs(std::byte* data, int64_t index, ElementBits bits) {
  const auto value = static_cast<T>(bits);
  std::memcpy(data + index * int64_t{sizeof(T)}, &value, sizeof(T));
}

}  // namespace

ElementBits LoadElement(DType dtype, const std::byte* data, int64_t index) {
  switch (BitWidth(dtype)) {
    case 4:
      return (LoadAs<uint8_t>(data, index >> 1) >> (4 * (index & 1))) & 0xF;
    case 8:
      return LoadAs<uint8_t>(data, index);
    case 16:
      return LoadAs<uint16_t>(data, index);
    case 32:
      return LoadAs<uint32_t>(data, index);
    case 64:
      return LoadAs<uint64_t>(data, index);
    default:
      std::abort();
  }
}

void StoreElement(DType dtype, std::byte* data, int64_t index,
                  ElementBits bits) {
  switch (BitWidth(dtype)) {
    case 4: {
      const int64_t shift = 4 * (index & 1);
      const ElementBits kept =
          LoadAs<uint8_t>(data, index >> 1) & (0xF0u >> shift);
      return StoreAs<uint8_t>(data, index >> 1, kept | (bits & 0xF) << shift);
    }
    case 8:
      return StoreAs<uint8_t>(data, index, bits);
    case 16:
      return StoreAs<uint16_t>(data, index, bits);
    case 32:
      return StoreAs<uint32_t>(data, index, bits);
    case 64:
      return StoreAs<uint64_t>(data, index, bits);
    default:
      std::abort();
  }
}

ElementBits Convert(DType from, ElementBits bits, DType to) {
  if (from == to) return bits;
  return IsFloat(from) ? FromDouble(to, ToDouble(from, bits))
                       : FromInteger(to, DecodeInteger(from, bits));
}

ElementBits FromDouble(DType to, double value) {
  if (to == DType::kBool) return value != 0 ? 1 : 0;
  if (IsInteger(to)) return RoundToInteger(to, value, 0);
  if (to == DType::kF32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (to == DType::kF64) return std::bit_cast<uint64_t>(value);
  return EncodeSmallFloat(FormatOf(to), value);
}

ElementBits FromInt64(DType to, int64_t value) {
  return Convert(DType::kS64, static_cast<ElementBits>(value), to);
}

double ToDouble(DType from, ElementBits bits) {
  if (!IsFloat(from)) return IntegerAs<double>(DecodeInteger(from, bits));
  if (from == DType::kF32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (from == DType::kF64) return std::bit_cast<double>(bits);
  return DecodeSmallFloat(FormatOf(from), bits);
}

float ToFloat(DType from, ElementBits bits) {
  return std::bit_cast<float>(
      static_cast<uint32_t>(Convert(from, bits, DType::kF32)));
}

int64_t ToInt64(DType from, ElementBits bits) {
  return static_cast<int64_t>(Convert(from, bits, DType::kS64));
}

float Dequantize(DType from, ElementBits bits, float scale, float offset) {
  return (ToFloat(from, bits) - offset) * scale;
}

ElementBits Quantize(DType to, float value, float scale, int32_t zero_point) {
  const float scaled = scale == 0 ? 0 : value / scale;
  return IsInteger(to) ? RoundToInteger(to, scaled, zero_point)
                       : FromDouble(to, scaled);
}

}  // namespace strake
