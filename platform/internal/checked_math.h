// Arithmetic on sizes that came from outside.
//
//   std::optional<int64_t> bytes = (CheckedInt(rows) * pitch + offset).value();
//   if (!bytes) return absl::OutOfRangeError(...);

#ifndef STRAKE_PLATFORM_INTERNAL_CHECKED_MATH_H_
#define STRAKE_PLATFORM_INTERNAL_CHECKED_MATH_H_

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>

namespace strake {

// Requires: value >= 0 and divisor > 0. Cannot overflow.
constexpr int64_t CeilDiv(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

// An int64_t that remembers whether any step on the way to it overflowed.
class CheckedInt {
 public:
  // Implicit, so that one checked operand checks a whole expression.
  template <std::integral T>
  constexpr CheckedInt(T value) {  // NOLINT(google-explicit-constructor)
    overflowed_ = __builtin_add_overflow(value, 0, &value_);
  }

  // Empty after an overflow.
  constexpr std::optional<int64_t> value() const {
    if (overflowed_) return std::nullopt;
    return value_;
  }

  constexpr CheckedInt& operator+=(CheckedInt other) {
    overflowed_ |= other.overflowed_;
    overflowed_ |= __builtin_add_overflow(value_, other.value_, &value_);
    return *this;
  }
  constexpr CheckedInt& operator-=(CheckedInt other) {
    overflowed_ |= other.overflowed_;
    overflowed_ |= __builtin_sub_overflow(value_, other.value_, &value_);
    return *this;
  }
  constexpr CheckedInt& operator*=(CheckedInt other) {
    overflowed_ |= other.overflowed_;
    overflowed_ |= __builtin_mul_overflow(value_, other.value_, &value_);
    return *this;
  }

  friend constexpr CheckedInt operator+(CheckedInt a, CheckedInt b) {
    return a += b;
  }
  friend constexpr CheckedInt operator-(CheckedInt a, CheckedInt b) {
    return a -= b;
  }
  friend constexpr CheckedInt operator*(CheckedInt a, CheckedInt b) {
    return a *= b;
  }

  // Requires: the value is not negative, and multiple > 0.
  constexpr CheckedInt RoundUpTo(int64_t multiple) const {
    CheckedInt count = *this;
    if (!overflowed_) count.value_ = CeilDiv(value_, multiple);
    return count * multiple;
  }

  constexpr CheckedInt Abs() const { return value_ < 0 ? 0 - *this : *this; }

 private:
  int64_t value_ = 0;
  bool overflowed_ = false;
};

// 1 for no factors, and 0 if any is 0, however large the others are.
constexpr CheckedInt CheckedProduct(std::span<const int64_t> factors) {
  if (std::find(factors.begin(), factors.end(), 0) != factors.end()) return 0;
  CheckedInt product = 1;
  for (const int64_t factor : factors) product *= factor;
  return product;
}

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_CHECKED_MATH_H_
