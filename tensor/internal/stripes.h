// Proves that two strided views of one buffer share no byte, where that is
// cheap. The general question is as hard as a knapsack.

#ifndef STRAKE_TENSOR_INTERNAL_STRIPES_H_
#define STRAKE_TENSOR_INTERNAL_STRIPES_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "strake/platform/dtype.h"
#include "strake/tensor/access.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/layout.h"

namespace strake::memory_internal {

// The stripes of the layout's span, whose lowest element may start mid-byte.
// Wherever the digits are cut into outer and inner ones, the outer strides'
// common divisor is a period, and the inner digits reach over its width.
inline Stripes StripesOf(const Layout& layout, bool starts_mid_byte) {
  Stripes stripes = {};
  if (layout.is_dense() || layout.is_opaque() || layout.empty()) return stripes;
  const int64_t bits = BitWidth(layout.dtype());
  size_t count = 0;
  int64_t period = 0;
  int64_t width = layout.element_span();
  for (const auto& digit : layout_internal::DigitsByStride(layout)) {
    period = std::gcd(period, digit.stride);
    width -= (digit.size - 1) * std::abs(digit.stride);
    const Stripe stripe = {period * bits / 8,
                           (width * bits + (starts_mid_byte ? 4 : 0) + 7) / 8};
    if (period * bits % 8 == 0 && stripe.width < stripe.period) {
      stripes[count++] = stripe;
      if (count == stripes.size()) break;
    }
  }
  return stripes;
}

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_STRIPES_H_
