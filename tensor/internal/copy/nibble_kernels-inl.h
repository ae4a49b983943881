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
#include <type_traits>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// A vector's worth of half bytes, from `index` on. It reads no byte that it
// does not need. Requires: D has at least eight bytes.
template <class D>
HWY_INLINE hn::Vec<D> LoadNibbles(D d, const std::byte* from, int64_t index) {
  from += index >> 1;
  if (HWY_LIKELY((index & 1) == 0)) return LoadVector(d, from);
  const hn::Repartition<uint64_t, D> words;
  return hn::BitCast(d, hn::Or(hn::ShiftRight<4>(LoadVector(words, from)),
                               hn::ShiftLeft<4>(LoadVector(words, from + 1))));
}

// Takes kLength elements at a time.
template <int64_t kLength, bool kPairs>
HWY_NOINLINE HWY_FLATTEN void UnpackRows(const Tile& tile,
                                         const Nibbles& nibbles,
                                         const std::byte* from, std::byte* to) {
  const hn::CappedTag<uint8_t, kLength / 2> d;
  const hn::Repartition<uint16_t, decltype(d)> shorts;
  const auto low_halves = hn::Set(shorts, 0x0F0F);
  const auto sign =
      hn::Set(d, nibbles.high_half == Nibbles::HighHalf::kSign ? 8 : 0);
  const int64_t length = tile.columns.count;
  const int64_t partner = nibbles.partner;
  const int64_t ahead = nibbles.from_ahead;
  const Extent rows = tile.rows;
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    int64_t in = nibbles.start + z * tile.planes.from_stride;
    std::byte* out = to + z * tile.planes.to_stride;
    for (int64_t y = 0; y < rows.count; ++y) {
      Prefetch(from, (in >> 1) + ahead);
      if (kPairs) Prefetch(from, ((in + partner) >> 1) + ahead);
      ForEachStep<kLength>(length, [&](int64_t x) HWY_ATTR {
        const auto own = LoadNibbles(shorts, from, in + x);
        const auto odd = hn::ShiftRight<4>(own);
        auto* const bytes = reinterpret_cast<uint8_t*>(out + x);
        if constexpr (kPairs) {
          // Swaps its odd elements with the even elements of its partners.
          const auto other = LoadNibbles(shorts, from, in + x + partner);
          const auto change = hn::And(hn::Xor(odd, other), low_halves);
          hn::StoreInterleaved2(
              hn::BitCast(d, hn::Xor(own, hn::ShiftLeft<4>(change))),
              hn::BitCast(d, hn::Xor(other, change)), d, bytes);
        } else {
          const auto extend = [&](auto v) HWY_ATTR {
            return hn::Sub(
                hn::Xor(hn::BitCast(d, hn::And(v, low_halves)), sign), sign);
          };
          hn::StoreInterleaved2(extend(own), extend(odd), d, bytes);
        }
      });
      Advance(in, rows.from_stride);
      Advance(out, rows.to_stride);
    }
  }
}

// Calls `use` with the most elements at a time that suit runs of `length`.
template <class Use>
HWY_INLINE void WithStepFor(int64_t length, const Use& use) {
  if (length < 2 * kPieceBytes)
    return use(std::integral_constant<int64_t, kMinLineLength>());
  if (length < 2 * kVectorBytes)
    return use(std::integral_constant<int64_t, 2 * kPieceBytes>());
  use(std::integral_constant<int64_t, 2 * kVectorBytes>());
}

inline void Unpack(const Tile& tile, const Nibbles& nibbles,
                   const std::byte* from, std::byte* to) {
  WithStepFor(tile.columns.count, [&](auto step) HWY_ATTR {
    (nibbles.high_half == Nibbles::HighHalf::kPartner
         ? UnpackRows<step, true>
         : UnpackRows<step, false>)(tile, nibbles, from, to);
  });
}

// Takes kLength elements at a time, of those that fill whole bytes.
template <int64_t kLength>
HWY_NOINLINE HWY_FLATTEN void PackRows(const Tile& tile, const Nibbles& nibbles,
                                       const std::byte* from, std::byte* to) {
  const hn::CappedTag<uint8_t, kLength / 2> d;
  const hn::Repartition<int16_t, decltype(d)> shorts;
  const auto join = [&](const std::byte* bytes) HWY_ATTR {
    return hn::SatWidenMulPairwiseAdd(
        shorts, hn::And(LoadVector(d, bytes), hn::Set(d, 0x0F)),
        hn::BitCast(hn::RebindToSigned<decltype(d)>(),
                    hn::Set(shorts, 0x1001)));
  };
  const int64_t count = tile.columns.count;
  const Extent rows = tile.rows;
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    const std::byte* in = from + z * tile.planes.from_stride;
    int64_t out = nibbles.start + z * tile.planes.to_stride;
    for (int64_t y = 0; y < rows.count; ++y) {
      const int64_t head = out & 1;
      const int64_t length = (count - head) & ~int64_t{1};
      std::byte* const pairs = to + ((out + head) >> 1);
      if (head != 0) StoreNibble(to, out, in[0]);
      if (HWY_UNLIKELY(length < kLength)) {
        for (int64_t x = head; x < count; ++x) StoreNibble(to, out + x, in[x]);
      } else {
        ForEachStep<kLength / 2>(length / 2, [&](int64_t x) HWY_ATTR {
          const std::byte* const bytes = in + head + 2 * x;
          StoreVector(
              hn::OrderedDemote2To(d, join(bytes), join(bytes + kLength / 2)),
              pairs + x);
        });
      }
      if (head + length < count)
        StoreNibble(to, out + count - 1, in[count - 1]);
      Advance(in, rows.from_stride);
      Advance(out, rows.to_stride);
    }
  }
}

inline void Pack(const Tile& tile, const Nibbles& nibbles,
                 const std::byte* from, std::byte* to) {
  const bool starts_within_bytes =
      ((nibbles.start | tile.rows.to_stride | tile.planes.to_stride) & 1) != 0;
  WithStepFor(tile.columns.count - (starts_within_bytes ? 1 : 0),
              [&](auto step)
                  HWY_ATTR { PackRows<step>(tile, nibbles, from, to); });
  PadNibbles(tile, nibbles, to);
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_NIBBLE_KERNELS_INL_H_
