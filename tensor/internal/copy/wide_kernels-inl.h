// Converts between the types of 32 and 64 bits, and from those to bool. Each
// value is widened without loss to a 64-bit lane, and narrowed from there.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_WIDE_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_WIDE_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_WIDE_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_WIDE_KERNELS_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/platform/dtype.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

template <typename T>
using WideTag = hn::Rebind<T, hn::ScalableTag<double>>;

// Clears the bits of `mask`, and sets the next bit if any of them was set.
template <class V>
HWY_INLINE V RoundToOdd(V bits, V mask) {
  return hn::AndNot(mask, hn::Or(bits, hn::Add(hn::And(bits, mask), mask)));
}

// An f64 that rounds to f32 as the integer would.
template <class V>
HWY_INLINE auto IntegerToOddDouble(V v) {
  const hn::DFromV<V> d;
  const V high = hn::ShiftRight<53>(v);
  const V fitting =
      hwy::IsSigned<hn::TFromV<V>>() ? hn::ShiftRight<63>(v) : hn::Zero(d);
  const V dropped =
      hn::IfThenZeroElse(hn::Eq(high, fitting), hn::Set(d, 0x7FF));
  return hn::ConvertTo(WideTag<double>(), RoundToOdd(v, dropped));
}

// `dropped` has the bits of an f64 that an f32 result rounds to odd.
template <typename From, typename To>
HWY_INLINE auto CastVector(
    hn::Vec<WideTag<From>> v,
    [[maybe_unused]] hn::Vec<WideTag<uint64_t>> dropped) {
  const WideTag<To> to;
  const WideTag<double> doubles;
  if constexpr (sizeof(From) == 4) {
    using Wider = std::conditional_t<hwy::IsFloat<From>() || hwy::IsFloat<To>(),
                                     double, int64_t>;
    if constexpr (std::is_same_v<From, uint32_t> && !hwy::IsFloat<To>()) {
      return CastVector<uint64_t, To>(hn::PromoteTo(WideTag<uint64_t>(), v),
                                      dropped);
    } else {
      return CastVector<Wider, To>(hn::PromoteTo(WideTag<Wider>(), v), dropped);
    }
  } else if constexpr (std::is_same_v<From, To>) {
    return v;
  } else if constexpr (std::is_same_v<To, uint8_t>) {
    const WideTag<From> from;
    const WideTag<uint64_t> bits;
    const auto is_zero = hn::RebindMask(bits, hn::Eq(v, hn::Zero(from)));
    return hn::TruncateTo(to, hn::IfThenZeroElse(is_zero, hn::Set(bits, 1)));
  } else if constexpr (std::is_same_v<To, double>) {
    return hn::ConvertTo(doubles, v);
  } else if constexpr (std::is_same_v<To, float> && !hwy::IsFloat<From>()) {
    return CastVector<double, To>(IntegerToOddDouble(v), dropped);
  } else if constexpr (std::is_same_v<To, float>) {
    return hn::DemoteTo(
        to, hn::BitCast(doubles, RoundToOdd(hn::BitCast(WideTag<uint64_t>(), v),
                                            dropped)));
  } else {
    if constexpr (hwy::IsFloat<From>())
      v = hn::Round(hn::IfThenElseZero(hn::Eq(v, v), v));
    if constexpr (sizeof(To) == 4) {
      return hn::DemoteTo(to, v);
    } else if constexpr (hwy::IsFloat<From>()) {
      return hn::ConvertTo(to, v);
    } else {
      // Between s64 and u64, the top bit means out of range.
      const WideTag<int64_t> d;
      const auto limit = hn::Set(d, hwy::IsSigned<To>() ? INT64_MAX : 0);
      const auto bits = hn::BitCast(d, v);
      return hn::BitCast(to, hn::IfNegativeThenElse(bits, limit, bits));
    }
  }
}

// A uint8_t stands for bool.
template <typename From, typename To>
HWY_FLATTEN void CastWide(const Lines& job, const std::byte* from,
                          std::byte* to) {
  constexpr int64_t kStep = kLanes<WideTag<double>>;
  // Most pairs have too little to do with one vector to pay for the loop.
  constexpr int64_t kVectors = HWY_TARGET == HWY_SSE2 ? 1 : 2;
  static_assert(kVectors * kStep <= kMinLineLength);
  const int odd_bits = job.cast.odd_bits;
  const auto dropped =
      hn::Set(WideTag<uint64_t>(),
              odd_bits == 0 ? 0 : (uint64_t{1} << (53 - odd_bits)) - 1);
  for (int64_t y = 0; y < job.lines.count; ++y) {
    const std::byte* const in = from + y * job.lines.from_stride;
    std::byte* const out = to + y * job.lines.to_stride;
    ForEachStep<kVectors * kStep>(job.length, [&](int64_t first) HWY_ATTR {
      HWY_UNROLL(4)
      for (int64_t i = 0; i < kVectors; ++i) {
        const int64_t x = first + i * kStep;
        if (i * kStep * sizeof(From) % kLineBytes == 0)
          Prefetch(in, x * sizeof(From) + kRunAheadBytes);
        StoreVector(
            CastVector<From, To>(
                LoadVector(WideTag<From>(), in + x * sizeof(From)), dropped),
            out + x * sizeof(To));
      }
    });
  }
}

template <typename... Types>
struct WideCasts {
  template <typename From, typename To>
  static constexpr NumberKernel Between() {
    if constexpr (std::is_same_v<From, To>) {
      return nullptr;
    } else {
      return CastWide<From, To>;
    }
  }

  template <typename From>
  static NumberKernel FindFrom(DType to) {
    NumberKernel found = nullptr;
    if constexpr (IsWide(kDTypeOf<From>)) {
      if (to == DType::kBool) return CastWide<From, uint8_t>;
    }
    ((found = to == kDTypeOf<Types> ? Between<From, Types>() : found), ...);
    return found;
  }

  static NumberKernel Find(DType from, DType to) {
    NumberKernel found = nullptr;
    ((found = from == kDTypeOf<Types> ? FindFrom<Types>(to) : found), ...);
    return found;
  }
};

inline NumberKernel FindWideCast(DType from, DType to) {
  return WideCasts<int32_t, uint32_t, int64_t, uint64_t, float, double>::Find(
      from, to);
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_WIDE_KERNELS_INL_H_
