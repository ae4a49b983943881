// The element types of a tensor.
//
//   DType dtype = *ParseDType("bf16");
//   BitWidth(dtype);                    // 16
//   absl::StrCat(kDTypeOf<float>);      // "f32"

#ifndef STRAKE_PLATFORM_DTYPE_H_
#define STRAKE_PLATFORM_DTYPE_H_

#include <array>
#include <concepts>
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
};

namespace dtype_internal {

enum class Kind : uint8_t { kBool, kSigned, kUnsigned, kFloat };

struct Traits {
  DType dtype;
  std::string_view name;
  int bit_width;
  Kind kind;
};

// In the order of the enumerators.
inline constexpr auto kTraits = std::to_array<Traits>({
    {DType::kBool, "bool", 8, Kind::kBool},
    {DType::kS4, "s4", 4, Kind::kSigned},
    {DType::kU4, "u4", 4, Kind::kUnsigned},
    {DType::kS8, "s8", 8, Kind::kSigned},
    {DType::kU8, "u8", 8, Kind::kUnsigned},
    {DType::kS16, "s16", 16, Kind::kSigned},
    {DType::kU16, "u16", 16, Kind::kUnsigned},
    {DType::kS32, "s32", 32, Kind::kSigned},
    {DType::kU32, "u32", 32, Kind::kUnsigned},
    {DType::kS64, "s64", 64, Kind::kSigned},
    {DType::kU64, "u64", 64, Kind::kUnsigned},
    {DType::kF8E4M3FN, "f8e4m3fn", 8, Kind::kFloat},
    {DType::kF8E5M2, "f8e5m2", 8, Kind::kFloat},
    {DType::kF16, "f16", 16, Kind::kFloat},
    {DType::kBF16, "bf16", 16, Kind::kFloat},
    {DType::kF32, "f32", 32, Kind::kFloat},
    {DType::kF64, "f64", 64, Kind::kFloat},
});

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
