// Functions of vectors that are right for every input, infinities and NaN
// included, where Highway's hold only within a range.

#if defined(STRAKE_BACKENDS_HOST_VECTOR_MATH_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_BACKENDS_HOST_VECTOR_MATH_INL_H_
#undef STRAKE_BACKENDS_HOST_VECTOR_MATH_INL_H_
#else
#define STRAKE_BACKENDS_HOST_VECTOR_MATH_INL_H_
#endif

#include <cstdint>
#include <limits>

#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace strake::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using FloatVector = hn::Vec<Floats>;

inline constexpr int64_t kLanes = hn::MaxLanes(Floats());
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE FloatVector All(float value) { return hn::Set(Floats(), value); }

// In these two a NaN on either side wins. Max() loses it on some targets.
template <typename V>
HWY_INLINE V Larger(V a, V b) {
  return hn::IfThenElse(hn::AndNot(hn::Lt(a, b), hn::Eq(b, b)), a, b);
}
template <typename V>
HWY_INLINE V Smaller(V a, V b) {
  return hn::IfThenElse(hn::AndNot(hn::Lt(b, a), hn::Eq(b, b)), a, b);
}

// The highest power comes first.
template <typename... Rest>
HWY_INLINE FloatVector Polynomial(FloatVector x, float first, Rest... rest) {
  FloatVector sum = All(first);
  ((sum = hn::MulAdd(sum, x, All(rest))), ...);
  return sum;
}

HWY_INLINE FloatVector Exp(FloatVector x) {
  // Beyond these the result is 0 or infinite.
  const FloatVector bounded = hn::Clamp(x, All(-105), All(100));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(Floats(), bounded));
}

HWY_INLINE FloatVector Log(FloatVector x) {
  FloatVector y = hn::Log(Floats(), x);
  y = hn::IfThenElse(hn::Lt(x, All(kInfinity)), y, x);
  y = hn::IfThenElse(hn::Eq(x, All(0)), All(-kInfinity), y);
  return hn::IfThenElse(hn::Lt(x, All(0)), hn::NaN(Floats()), y);
}

HWY_INLINE FloatVector Tanh(FloatVector x) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(Floats(), x));
}

HWY_INLINE FloatVector Sigmoid(FloatVector x) {
  return hn::Div(All(1), hn::Add(All(1), Exp(hn::Neg(x))));
}

HWY_INLINE FloatVector Softplus(FloatVector x) {
  return hn::Add(Larger(All(0), x),
                 hn::Log1p(Floats(), Exp(hn::Neg(hn::Abs(x)))));
}

// 1 - erf(|x|), within 2e-7: Abramowitz and Stegun, 7.1.26.
HWY_INLINE FloatVector ErfTail(FloatVector x) {
  const FloatVector t =
      hn::Div(All(1), hn::MulAdd(hn::Abs(x), All(0.3275911F), All(1)));
  return hn::Mul(Polynomial(t, 1.061405429F, -1.453152027F, 1.421413741F,
                            -0.284496736F, 0.254829592F, 0.0F),
                 Exp(hn::Neg(hn::Mul(x, x))));
}

// Near 0 the subtraction would lose every digit, so Taylor's series serves.
HWY_INLINE FloatVector Erf(FloatVector x) {
  constexpr float kSlope = 1.1283791671F;  // 2 / sqrt(pi).
  const FloatVector near =
      Polynomial(hn::Mul(x, x), -kSlope / 1320, kSlope / 216, -kSlope / 42,
                 kSlope / 10, -kSlope / 3, kSlope);
  return hn::IfThenElse(hn::Lt(hn::Abs(x), All(0.5F)), hn::Mul(x, near),
                        hn::CopySign(hn::Sub(All(1), ErfTail(x)), x));
}

HWY_INLINE FloatVector Gelu(FloatVector x) {
  const FloatVector tail =
      hn::Mul(ErfTail(hn::Mul(x, All(0.70710678F))), All(0.5F));
  return hn::Mul(
      x, hn::IfThenElse(hn::Lt(x, All(0)), tail, hn::Sub(All(1), tail)));
}

HWY_INLINE FloatVector TanhGelu(FloatVector x) {
  constexpr float kSlope = 1.5957691216F;  // sqrt(8 / pi).
  return hn::Mul(
      x, Sigmoid(hn::Mul(
             x, Polynomial(hn::Mul(x, x), kSlope * 0.044715F, kSlope))));
}

// As std::pow. The commonest exponents are exact, and cost little.
HWY_INLINE FloatVector Pow(FloatVector x, FloatVector y) {
  const FloatVector square = hn::Mul(x, x);
  const auto is_square = hn::Eq(y, All(2));
  const auto is_simple = hn::Or(is_square, hn::Eq(y, All(3)));
  const FloatVector simple =
      hn::IfThenElse(is_square, square, hn::Mul(square, x));
  if (hn::AllTrue(Floats(), is_simple)) return simple;

  const FloatVector size = hn::Abs(x);
  const auto is_one = hn::Or(hn::Or(hn::Eq(y, All(0)), hn::Eq(x, All(1))),
                             hn::And(hn::Eq(size, All(1)), hn::IsInf(y)));
  const FloatVector half = hn::Mul(y, All(0.5F));
  const auto is_whole = hn::Eq(hn::Floor(y), y);
  const auto is_odd = hn::And(is_whole, hn::Ne(hn::Floor(half), half));
  FloatVector power = Exp(hn::Mul(y, Log(size)));
  power = hn::IfThenElse(hn::Eq(y, All(1)), size, power);
  power = hn::IfThenElse(is_odd, hn::CopySign(power, x), power);
  const auto is_complex =
      hn::AndNot(is_whole, hn::And(hn::Lt(x, All(0)), hn::IsFinite(x)));
  power = hn::IfThenElse(is_complex, hn::NaN(Floats()), power);
  return hn::IfThenElse(is_one, All(1),
                        hn::IfThenElse(is_simple, simple, power));
}

}  // namespace strake::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
