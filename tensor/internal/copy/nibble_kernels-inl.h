// Unpacks and packs runs of four-bit elements, which may start or end within a
// byte. Requires: the columns are contiguous on both sides, and are at least
// kMinLineLength.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_NIBBLE_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_NIBBLE_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_NIBBLE_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_NIBBLE_KERNELS_INL_H_
#endif

#include <cstddef>
#include <cstdint>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// Requires: D has bytes. Gives a lane to each half byte from `from` on.
template <class D>
HWY_INLINE hn::Vec<D> SpreadNibbles(D d, const std::byte* from) {
  const hn::Repartition<uint16_t, D> pairs;
  const auto bytes = hn::PromoteTo(pairs, LoadVector(hn::Half<D>(), from));
  return hn::And(hn::BitCast(d, hn::Or(bytes, hn::ShiftLeft<4>(bytes))),
                 hn::Set(d, 0x0F));
}

// The same from half byte `index` on. It reads no byte that it does not need.
template <class D>
HWY_INLINE hn::Vec<D> SpreadNibbles(D d, const std::byte* from, int64_t index) {
  from += index >> 1;
  if (HWY_LIKELY((index & 1) == 0)) return SpreadNibbles(d, from);
  const hn::Repartition<uint16_t, D> pairs;
  const auto first = hn::PromoteTo(pairs, LoadVector(hn::Half<D>(), from));
  const auto second = hn::PromoteTo(pairs, LoadVector(hn::Half<D>(), from + 1));
  return hn::And(hn::BitCast(d, hn::Or(hn::ShiftRight<4>(first),
                                       hn::ShiftLeft<8>(second))),
                 hn::Set(d, 0x0F));
}

// Packs the low half of each byte, into a vector half as long.
template <class V>
HWY_INLINE auto JoinNibbles(V bytes) {
  const hn::Repartition<int16_t, hn::DFromV<V>> pairs;
  const auto low = hn::And(hn::BitCast(pairs, bytes), hn::Set(pairs, 0x0F0F));
  return hn::DemoteTo(
      hn::Rebind<uint8_t, decltype(pairs)>(),
      hn::And(hn::Or(low, hn::ShiftRight<4>(low)), hn::Set(pairs, 0xFF)));
}

// Gives a byte to each element of a run and the same one of another. Both start
// with a byte. Requires: length >= 2 * kVectorBytes, and even.
HWY_INLINE void PairRuns(const std::byte* lows, const std::byte* highs,
                         int64_t length, std::byte* to) {
  const hn::ScalableTag<uint8_t> d;
  const hn::ScalableTag<uint16_t> shorts;
  for (int64_t next = 0; next < length / 2; next += kVectorBytes) {
    const int64_t x = PulledBack(next, kVectorBytes, length / 2);
    const auto low = LoadVector(shorts, lows + x);
    const auto high = LoadVector(shorts, highs + x);
    // Swaps the odd elements of the one with the even elements of the other.
    const auto change =
        hn::And(hn::Xor(hn::ShiftRight<4>(low), high), hn::Set(shorts, 0x0F0F));
    hn::StoreInterleaved2(
        hn::BitCast(d, hn::Xor(low, hn::ShiftLeft<4>(change))),
        hn::BitCast(d, hn::Xor(high, change)), d,
        reinterpret_cast<uint8_t*>(to + 2 * x));
  }
}

template <int64_t kLength, bool kPairs>
HWY_NOINLINE void UnpackRows(const Tile& tile, const Nibbles& nibbles,
                             const std::byte* from, std::byte* to) {
  const hn::CappedTag<uint8_t, kLength> d;
  const auto sign =
      hn::Set(d, nibbles.high_half == Nibbles::HighHalf::kSign ? 8 : 0);
  const int64_t length = tile.columns.count;
  [[maybe_unused]] const int64_t partner = nibbles.partner;
  const int64_t ahead = nibbles.from_ahead;
  const Extent rows = tile.rows;
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    int64_t in = nibbles.start + z * tile.planes.from_stride;
    std::byte* const first = to + z * tile.planes.to_stride;
    for (int64_t y = 0; y < rows.count; ++y, in += rows.from_stride) {
      std::byte* const out = first + y * rows.to_stride;
      Prefetch(from, (in >> 1) + ahead);
      if constexpr (kPairs) {
        Prefetch(from, ((in + partner) >> 1) + ahead);
        if (length >= 2 * kVectorBytes && ((in | partner | length) & 1) == 0) {
          PairRuns(from + (in >> 1), from + ((in + partner) >> 1), length, out);
          continue;
        }
      }
      const auto unpack = [&](int64_t x) HWY_ATTR {
        const auto low = SpreadNibbles(d, from, in + x);
        if constexpr (kPairs) {
          const hn::Repartition<uint16_t, decltype(d)> pairs;
          const auto high =
              hn::BitCast(pairs, SpreadNibbles(d, from, in + x + partner));
          StoreVector(hn::Or(low, hn::BitCast(d, hn::ShiftLeft<4>(high))),
                      out + x);
        } else {
          StoreVector(hn::Sub(hn::Xor(low, sign), sign), out + x);
        }
      };
      for (int64_t x = 0; x < length - kLength; x += kLength) unpack(x);
      unpack(length - kLength);
    }
  }
}

inline void Unpack(const Tile& tile, const Nibbles& nibbles,
                   const std::byte* from, std::byte* to) {
  const bool is_long = tile.columns.count >= kVectorBytes;
  // NOLINTBEGIN(misc-redundant-expression): the lengths differ on wide targets.
  if (nibbles.high_half == Nibbles::HighHalf::kPartner) {
    (is_long ? UnpackRows<kVectorBytes, true>
             : UnpackRows<kMinLineLength, true>)(tile, nibbles, from, to);
  } else {
    (is_long ? UnpackRows<kVectorBytes, false>
             : UnpackRows<kMinLineLength, false>)(tile, nibbles, from, to);
  }
  // NOLINTEND(misc-redundant-expression)
}

template <int64_t kLength>
HWY_INLINE void PackRun(const std::byte* from, std::byte* to, int64_t length) {
  const hn::CappedTag<uint8_t, kLength> d;
  for (int64_t next = 0; next < length; next += kLength) {
    const int64_t x = PulledBack(next, kLength, length);
    StoreVector(JoinNibbles(LoadVector(d, from + x)), to + (x >> 1));
  }
}

inline void Pack(const Tile& tile, const Nibbles& nibbles,
                 const std::byte* from, std::byte* to) {
  const int64_t count = tile.columns.count;
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    for (int64_t y = 0; y < tile.rows.count; ++y) {
      const std::byte* const in =
          from + (z * tile.planes.from_stride + y * tile.rows.from_stride);
      const int64_t out =
          nibbles.start + z * tile.planes.to_stride + y * tile.rows.to_stride;
      const int64_t head = out & 1;
      const int64_t length = (count - head) & ~int64_t{1};
      if (head != 0) StoreNibble(to, out, in[0]);
      if (length >= kVectorBytes) {
        PackRun<kVectorBytes>(in + head, to + ((out + head) >> 1), length);
      } else if (length >= kMinLineLength) {
        PackRun<kMinLineLength>(in + head, to + ((out + head) >> 1), length);
      } else {
        for (int64_t x = head; x < count; ++x) StoreNibble(to, out + x, in[x]);
      }
      if (head + length < count)
        StoreNibble(to, out + count - 1, in[count - 1]);
    }
  }
  PadNibbles(tile, nibbles, to);
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_NIBBLE_KERNELS_INL_H_
