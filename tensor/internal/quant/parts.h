// Treats the parts of a quantised tensor alike.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_PARTS_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_PARTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "strake/platform/dtype.h"
#include "strake/platform/number.h"

namespace strake {

// Declared here, so that quantized_layout.h's own target can depend on this
// one.
template <typename T>
struct QuantizedParts;

}  // namespace strake

namespace strake::quant_internal {

enum Part : uint8_t { kCodes, kScales, kZeroPoints, kOffsets };
inline constexpr std::array kParts = {kCodes, kScales, kZeroPoints, kOffsets};

constexpr std::string_view NameOf(Part part) {
  return std::array{"codes", "scales", "zero points", "offsets"}[part];
}

// Null if the layout has no such part.
template <class Quantized>
auto* LayoutOf(Quantized& layout, Part part) {
  if (part == kCodes) return &layout.codes;
  auto& factors = *std::array{&layout.scales, &layout.zero_points,
                              &layout.offsets}[part - 1];
  return factors ? &*factors : nullptr;
}

// The member of a QuantizedParts.
template <class Parts>
auto& At(Parts& parts, Part part) {
  return *std::array{&parts.codes, &parts.scales, &parts.zero_points,
                     &parts.offsets}[part];
}

// The parts of one side of a run, each from its lowest byte. Only those that
// the plan writes are ever written.
using Memory = QuantizedParts<std::span<std::byte>>;

// The finite numbers of a type lie within these.
struct Limits {
  double least;
  double largest;
};

inline Limits LimitsOf(DType dtype) {
  if (!IsFloat(dtype)) {
    return {ToDouble(dtype, FromDouble(dtype, -0x1p64)),
            ToDouble(dtype, FromDouble(dtype, 0x1p64))};
  }
  const auto& format = dtype_internal::TraitsOf(dtype).format;
  const double largest = ToDouble(dtype, format.largest_code());
  return {format.is_power_of_two() ? ToDouble(dtype, 0) : -largest, largest};
}

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_PARTS_H_
