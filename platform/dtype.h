// The element types of a tensor.
//
//   DType dtype = *ParseDType("bf16");
//   BitWidth(dtype);                    // 16
//   absl::StrCat(kDTypeOf<float>);      // "f32"

#ifndef STRAKE_PLATFORM_DTYPE_H_
#define STRAKE_PLATFORM_DTYPE_H_

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"

namespace strake {

// The numbers are stored in files and cross the plugin ABI, so they never
// change, and 0 is no type. Four-bit types pack two to a byte, low half first.
// A bool takes one byte.
enum class DType : uint8_t {
  kBool = 1,
  kS4 = 2,
  kU4 = 3,
  kS8 = 4,
  kU8 = 5,
  kS16 = 6,
  kU16 = 7,
  kS32 = 8,
  kU32 = 9,
  kS64 = 10,
  kU64 = 11,
  kF8E4M3FN = 12,
  kF8E5M2 = 13,
  kF16 = 14,
  kBF16 = 15,
  kF32 = 16,
  kF64 = 17,
  kF4E2M1 = 18,
  kF8E8M0 = 19,
};

namespace dtype_internal {

enum class Kind : uint8_t { kBool, kSigned, kUnsigned, kFloat };

// The codes of a float format that are not finite numbers.
enum class Specials : uint8_t {
  kIeee,    // The highest exponent holds the infinity and the NaNs.
  kOneNaN,  // The highest magnitude is NaN, and there is no infinity.
  kNone,    // Every code is a number. NaN converts to the largest.
};

// What a number beyond the largest finite one converts to.
enum class Overflow : uint8_t { kInfinite, kSaturates };

// A sign, a biased exponent and a fraction, with subnormals. Without fraction
// bits it is an exponent alone: a power of two, with no sign and no zero. The
// codes that it gives have no sign.
struct FloatFormat {
  int exponent_bits = 0;
  int fraction_bits = 0;
  Specials specials = Specials::kIeee;
  Overflow overflow = Overflow::kInfinite;

  constexpr bool is_power_of_two() const { return fraction_bits == 0; }
  constexpr int magnitude_bits() const { return exponent_bits + fraction_bits; }
  constexpr int width() const { return magnitude_bits() + !is_power_of_two(); }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr bool has_infinity() const { return specials == Specials::kIeee; }
  constexpr bool has_nan() const { return specials != Specials::kNone; }

  constexpr uint64_t largest_code() const {
    const uint64_t highest = (uint64_t{1} << magnitude_bits()) - 1;
    if (has_infinity()) return highest - (uint64_t{1} << fraction_bits);
    return has_nan() ? highest - 1 : highest;
  }
  constexpr uint64_t overflow_code() const {
    return largest_code() + (overflow == Overflow::kInfinite ? 1 : 0);
  }
  constexpr uint64_t nan_code() const {
    return largest_code() + (has_nan() ? 1 : 0) +
           (has_infinity() ? uint64_t{1} << (fraction_bits - 1) : 0);
  }
};

// All that defines an element type. Its conversions follow from this.
struct Traits {
  DType dtype;
  std::string_view name;
  std::string_view numpy_name;  // Or that of ml_dtypes.
  int bit_width;
  Kind kind;
  FloatFormat format = {};
};

// In the order of the enumerators.
// clang-format off
inline constexpr auto kTraits = std::to_array<Traits>({
    {DType::kBool, "bool", "bool", 8, Kind::kBool},
    {DType::kS4, "s4", "int4", 4, Kind::kSigned},
    {DType::kU4, "u4", "uint4", 4, Kind::kUnsigned},
    {DType::kS8, "s8", "int8", 8, Kind::kSigned},
    {DType::kU8, "u8", "uint8", 8, Kind::kUnsigned},
    {DType::kS16, "s16", "int16", 16, Kind::kSigned},
    {DType::kU16, "u16", "uint16", 16, Kind::kUnsigned},
    {DType::kS32, "s32", "int32", 32, Kind::kSigned},
    {DType::kU32, "u32", "uint32", 32, Kind::kUnsigned},
    {DType::kS64, "s64", "int64", 64, Kind::kSigned},
    {DType::kU64, "u64", "uint64", 64, Kind::kUnsigned},
    {DType::kF8E4M3FN, "f8e4m3fn", "float8_e4m3fn", 8, Kind::kFloat,
     {4, 3, Specials::kOneNaN, Overflow::kSaturates}},
    {DType::kF8E5M2, "f8e5m2", "float8_e5m2", 8, Kind::kFloat,
     {5, 2, Specials::kIeee, Overflow::kSaturates}},
    {DType::kF16, "f16", "float16", 16, Kind::kFloat,
     {5, 10, Specials::kIeee, Overflow::kInfinite}},
    {DType::kBF16, "bf16", "bfloat16", 16, Kind::kFloat,
     {8, 7, Specials::kIeee, Overflow::kInfinite}},
    {DType::kF32, "f32", "float32", 32, Kind::kFloat,
     {8, 23, Specials::kIeee, Overflow::kInfinite}},
    {DType::kF64, "f64", "float64", 64, Kind::kFloat,
     {11, 52, Specials::kIeee, Overflow::kInfinite}},
    {DType::kF4E2M1, "f4e2m1", "float4_e2m1fn", 4, Kind::kFloat,
     {2, 1, Specials::kNone, Overflow::kSaturates}},
    {DType::kF8E8M0, "f8e8m0", "float8_e8m0fnu", 8, Kind::kFloat,
     {8, 0, Specials::kOneNaN, Overflow::kSaturates}},
});
// clang-format on

constexpr bool IsComplete(const Traits& row) {
  const FloatFormat& format = row.format;
  if (row.kind != Kind::kFloat) return format.exponent_bits == 0;
  return format.width() == row.bit_width &&
         (format.has_infinity() || format.overflow == Overflow::kSaturates);
}

static_assert(
    [] {
      size_t number = 0;
      for (const Traits& row : kTraits) {
        if (static_cast<size_t>(row.dtype) != ++number || !IsComplete(row)) {
          return false;
        }
      }
      return true;
    }(),
    "a row is out of order, or its float format does not fit it");

constexpr const Traits& TraitsOf(DType dtype) {
  return kTraits[static_cast<size_t>(dtype) - 1];
}

template <typename T>
constexpr DType Of() {
  constexpr Kind kKind = std::same_as<T, bool>    ? Kind::kBool
                         : std::floating_point<T> ? Kind::kFloat
                         : std::is_signed_v<T>    ? Kind::kSigned
                                                  : Kind::kUnsigned;
  size_t i = 0;
  while (kTraits[i].kind != kKind || kTraits[i].bit_width != 8 * sizeof(T)) ++i;
  return kTraits[i].dtype;
}

}  // namespace dtype_internal

inline constexpr auto kAllDTypes = [] {
  std::array<DType, dtype_internal::kTraits.size()> all{};
  for (size_t i = 0; i < all.size(); ++i) {
    all[i] = dtype_internal::kTraits[i].dtype;
  }
  return all;
}();

// The dtype of a built-in arithmetic type.
template <typename T>
  requires std::is_arithmetic_v<T>
inline constexpr DType kDTypeOf = dtype_internal::Of<std::remove_cv_t<T>>();

// Checks a number that came from a file or a plugin. Every other function here
// requires one of the enumerators.
constexpr std::optional<DType> DTypeFromNumber(int64_t number) {
  if (number < 1 || number > std::ssize(kAllDTypes)) return std::nullopt;
  return static_cast<DType>(number);
}

constexpr std::string_view DTypeName(DType dtype) {
  return dtype_internal::TraitsOf(dtype).name;
}

// Takes our names ("f16", "s8") and NumPy's ("float16", "int8") in any letter
// case. Returns InvalidArgument, with a list of the types, for anything else.
absl::StatusOr<DType> ParseDType(std::string_view name);

// The bits that one element takes in memory.
constexpr int BitWidth(DType dtype) {
  return dtype_internal::TraitsOf(dtype).bit_width;
}

constexpr bool IsFloat(DType dtype) {
  return dtype_internal::TraitsOf(dtype).kind == dtype_internal::Kind::kFloat;
}

constexpr bool IsSignedInteger(DType dtype) {
  return dtype_internal::TraitsOf(dtype).kind == dtype_internal::Kind::kSigned;
}

// False for bool.
constexpr bool IsInteger(DType dtype) {
  return dtype != DType::kBool && !IsFloat(dtype);
}

template <typename Sink>
void AbslStringify(Sink& sink, DType dtype) {
  sink.Append(DTypeName(dtype));
}

std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace strake

#endif  // STRAKE_PLATFORM_DTYPE_H_
