// Applies the scaling steps to a block of numbers. The two classes have the
// same members, and are made for one sweep, whose groups are (group_x, group_y)
// apart.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_VECTOR_FACTORS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_FACTORS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_VECTOR_FACTORS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_VECTOR_FACTORS_INL_H_
#endif

#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"
#include "strake/tensor/internal/copy/vector_numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

enum class Operation : uint8_t { kSubtract, kMultiply, kDivide };

template <Operation kOperation>
HWY_INLINE Floats Apply(Floats v, Floats factor) {
  if constexpr (kOperation == Operation::kSubtract) {
    return hn::Sub(v, factor);
  } else if constexpr (kOperation == Operation::kMultiply) {
    return hn::Mul(v, factor);
  } else {
    return hn::IfThenZeroElse(hn::Eq(factor, hn::Zero(kFloats)),
                              hn::Div(v, factor));
  }
}

template <Operation kOperation>
HWY_INLINE void Apply(Group<Floats>& group, Floats first, Floats second) {
  group = {Apply<kOperation>(group.first, first),
           Apply<kOperation>(group.second, second)};
}

// For factors that are the same throughout a block and along its line.
class LineUniformFactors {
 public:
  struct SameZeroPoints {
    int32_t point;

    explicit operator bool() const { return point != 0; }
    HWY_INLINE Group<Ints> operator[](int /*group*/) const {
      return {Int(point), Int(point)};
    }
  };

  HWY_INLINE LineUniformFactors(const LineFactors& factors, int64_t /*group_x*/,
                                int64_t /*group_y*/)
      : factors_(factors), varies_(factors.VariesAcross()) {
    Read(0);
  }

  bool is_scaled() const {
    return factors_.scales.data != nullptr || factors_.divisors.data != nullptr;
  }

  HWY_INLINE void StartLine(int64_t y) {
    if (varies_) Read(y);
  }

  HWY_INLINE void Scale(int64_t /*x*/, NumberBlock& block) const {
    if (steps_ == 0) return;
    if (HWY_LIKELY(steps_ == kScales))
      return ApplyToAll<Operation::kMultiply>(scale_, block);
    if ((steps_ & kOffsets) != 0)
      ApplyToAll<Operation::kSubtract>(offset_, block);
    if ((steps_ & kScales) != 0)
      ApplyToAll<Operation::kMultiply>(scale_, block);
    if ((steps_ & kDivides) != 0)
      ApplyToAll<Operation::kDivide>(divisor_, block);
  }

  HWY_INLINE SameZeroPoints ZeroPoints(int64_t /*x*/) const {
    return {zero_point_};
  }

 private:
  enum Step : uint8_t { kOffsets = 1, kScales = 2, kDivides = 4 };

  template <Operation kOperation>
  static HWY_INLINE void ApplyToAll(float factor, NumberBlock& block) {
    const Floats all = hn::Set(kFloats, factor);
    STRAKE_FOR_EACH_GROUP(g) Apply<kOperation>(block[g], all, all);
  }

  // Whether multiplying by 1 / divisor gives the same bits as dividing.
  static bool HasExactReciprocal(float divisor) {
    const uint32_t magnitude = hwy::BitCastScalar<uint32_t>(divisor) << 1;
    const uint32_t exponent = magnitude >> 24;
    return magnitude == exponent << 24 && exponent >= 1 && exponent <= 253;
  }

  HWY_INLINE void Read(int64_t y) {
    steps_ = 0;
    const auto read = [&](const LineOperand<float>& operand, Step step,
                          float& value) {
      if (operand.data == nullptr) return;
      steps_ |= step;
      value = operand.data[y * operand.across];
    };
    read(factors_.offsets, kOffsets, offset_);
    read(factors_.scales, kScales, scale_);
    read(factors_.divisors, kDivides, divisor_);
    if (steps_ == kDivides && HasExactReciprocal(divisor_)) {
      steps_ = kScales;
      scale_ = 1 / divisor_;
    }
    if (factors_.zero_points.data != nullptr)
      zero_point_ = *factors_.zero_points.At(0, y);
  }

  const LineFactors& factors_;
  bool varies_;
  int steps_ = 0;
  float offset_ = 0;
  float scale_ = 1;
  float divisor_ = 1;
  int32_t zero_point_ = 0;
};

class AnyFactors {
 public:
  // One operand on the current line, or on one block of it.
  template <typename T>
  struct Values {
    using Tag = hn::ScalableTag<T>;

    const T* first;
    int64_t along;
    int64_t group_stride;
    int64_t period_mask;

    explicit operator bool() const { return first != nullptr; }
    HWY_INLINE Values At(int64_t x) const {
      return {first + (x & period_mask), along, group_stride, period_mask};
    }
    HWY_INLINE Group<hn::Vec<Tag>> operator[](int group) const {
      const T* const values = first + group * group_stride;
      if (along == 0) return {hn::Set(Tag(), *values), hn::Set(Tag(), *values)};
      return {hn::LoadU(Tag(), values), hn::LoadU(Tag(), values + kLanes<Tag>)};
    }
  };

  HWY_INLINE AnyFactors(const LineFactors& factors, int64_t group_x,
                        int64_t group_y)
      : factors_(factors),
        offsets_(Start(factors.offsets, group_x, group_y)),
        scales_(Start(factors.scales, group_x, group_y)),
        divisors_(Start(factors.divisors, group_x, group_y)),
        zero_points_(Start(factors.zero_points, group_x, group_y)),
        varies_(factors.VariesAcross()) {}

  bool is_scaled() const { return scales_ || divisors_; }

  HWY_INLINE void StartLine(int64_t y) {
    if (!varies_) return;
    offsets_.first = factors_.offsets.At(0, y);
    scales_.first = factors_.scales.At(0, y);
    divisors_.first = factors_.divisors.At(0, y);
    zero_points_.first = factors_.zero_points.At(0, y);
  }

  HWY_INLINE void Scale(int64_t x, NumberBlock& block) const {
    if (offsets_) ApplyEach<Operation::kSubtract>(offsets_.At(x), block);
    if (scales_) ApplyEach<Operation::kMultiply>(scales_.At(x), block);
    if (divisors_) ApplyEach<Operation::kDivide>(divisors_.At(x), block);
  }

  HWY_INLINE Values<int32_t> ZeroPoints(int64_t x) const {
    return zero_points_.At(x);
  }

 private:
  template <typename T>
  static Values<T> Start(const LineOperand<T>& operand, int64_t group_x,
                         int64_t group_y) {
    return {operand.data, operand.along,
            group_x * operand.along + group_y * operand.across,
            operand.along == 0 ? 0 : operand.period_mask};
  }

  template <Operation kOperation>
  static HWY_INLINE void ApplyEach(const Values<float>& values,
                                   NumberBlock& block) {
    const Places<const float> places = {values.first, values.group_stride};
    if (values.along == 0) {
      STRAKE_FOR_EACH_GROUP(g) {
        const Floats factor = hn::Set(kFloats, *places[g]);
        Apply<kOperation>(block[g], factor, factor);
      }
    } else {
      STRAKE_FOR_EACH_GROUP(g) {
        Apply<kOperation>(block[g], hn::LoadU(kFloats, places[g]),
                          hn::LoadU(kFloats, places[g] + kLanes<FloatTag>));
      }
    }
  }

  const LineFactors& factors_;
  Values<float> offsets_;
  Values<float> scales_;
  Values<float> divisors_;
  Values<int32_t> zero_points_;
  bool varies_;
};

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_VECTOR_FACTORS_INL_H_
