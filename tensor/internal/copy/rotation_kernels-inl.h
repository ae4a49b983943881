// Moves pixels that are far apart along the rows, but next to those of the next
// plane, as in a rotation.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_ROTATION_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_ROTATION_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_ROTATION_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_ROTATION_KERNELS_INL_H_
#endif

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/pixel_group-inl.h"
#include "strake/tensor/internal/copy/transpose_block-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// One load serves kLoads planes, and is transposed as if each pixel filled its
// share of a piece. Requires: `count` planes are a multiple of four.
template <int64_t kLoads>
HWY_NOINLINE HWY_FLATTEN void RotatePixels(const PixelGroup& group,
                                           const Tile& tile, int64_t count,
                                           const std::byte* from,
                                           std::byte* to) {
  const hn::CappedTag<uint8_t, 2 * kPieceBytes> bytes;
  const hn::Repartition<uint32_t, decltype(bytes)> words;
  const hn::Repartition<hwy::If<kLoads == 4, uint32_t, uint64_t>,
                        decltype(bytes)>
      slots;
  constexpr int64_t kBytes = kLanes<decltype(bytes)>;
  constexpr int64_t kSlotBytes = kPieceBytes / kLoads;
  constexpr int64_t kStep = kBytes / kSlotBytes;
  const Extent pixels = tile.rows;
  const Extent planes = tile.planes;
  const int64_t lowest =
      std::min<int64_t>((kLoads - 1) * planes.from_stride, 0);
  const auto places = Everywhere(bytes, hn::Iota(PieceTag(), 0));
  const auto slot =
      hn::ShiftRight<std::countr_zero(uint64_t{kSlotBytes})>(places);
  const auto spread =
      hn::Add(hn::Add(hn::And(places, hn::Set(bytes, kSlotBytes - 1)),
                      hn::Set(bytes, -lowest)),
              hn::Mul(slot, hn::Set(bytes, planes.from_stride)));
  const auto order = Everywhere(bytes, group.order);
  const auto padding = Everywhere(bytes, group.padding);
  // Moves the second piece's pixels up to the first's.
  const auto word = hn::Iota(words, 0);
  const auto used = hn::Set(words, kLoads * pixels.to_stride / 4);
  const auto close = hn::IndicesFromVec(
      words,
      hn::IfThenElse(hn::Lt(word, used), word,
                     hn::And(hn::Sub(hn::Add(word, hn::Set(words, 4)), used),
                             hn::Set(words, kBytes / 4 - 1))));
  from += group.from_offset + lowest;
  // Stores spill over into what follows them, as long as that is in the row.
  const int64_t roomy = pixels.count * pixels.to_stride - kBytes;
  const int64_t along = (planes.from_stride < 0 ? -kLineBytes : kLineBytes) *
                        (kLoads == 1 ? 3 : 2);
  for (int64_t z = 0; z < count; z += 4) {
    // A line lasts for kLoads turns, so each prefetches only a share.
    const int64_t ahead =
        along + z / 4 % kLoads * (kStep / kLoads) * pixels.from_stride;
    ForEachStep<kStep>(pixels.count, [&](int64_t x) HWY_ATTR {
      const std::byte* const in = from + x * pixels.from_stride;
      std::byte* out = to + x * pixels.to_stride;
      Prefetch(in, ahead);
      Prefetch(in, ahead + pixels.from_stride);
      hn::Vec<decltype(words)> rows[4];
      HWY_UNROLL(4)
      for (int64_t plane = 0; plane < 4; plane += kLoads) {
        const std::byte* pixel = in + plane * planes.from_stride;
        hn::Vec<decltype(slots)> v[kLoads];
        HWY_UNROLL(4)
        for (auto& loaded : v) {
          loaded = LoadPieces(slots, pixel, kLoads * pixels.from_stride);
          if constexpr (kLoads > 1)
            loaded = hn::BitCast(slots, hn::TableLookupBytes(loaded, spread));
          Advance(pixel, pixels.from_stride);
        }
        if constexpr (kLoads > 1) InterleavePieces(v);
        HWY_UNROLL(4)
        for (int64_t k = 0; k < kLoads; ++k) {
          auto& row = rows[plane + k];
          row = hn::BitCast(
              words, hn::Or(padding, hn::TableLookupBytesOr0(v[k], order)));
          if constexpr (kBytes > kPieceBytes)
            row = hn::TableLookupLanes(row, close);
        }
      }
      const bool has_room = HWY_LIKELY(out - to <= roomy);
      HWY_UNROLL(4)
      for (const auto& row : rows) {
        if (has_room) {
          StoreVector(row, out);
        } else {
          StorePart(row, kStep * pixels.to_stride, out);
        }
        Advance(out, planes.to_stride);
      }
    });
    from += 4 * planes.from_stride;
    to += 4 * planes.to_stride;
  }
}

// Moves as many planes as it can, from the end that lies lowest in the source,
// and returns their number. A load of the highest plane would overrun the
// source by `excess` bytes.
inline int64_t RotatePlanes(const PixelGroup& group, const Tile& tile,
                            int64_t excess, const std::byte* from,
                            std::byte* to) {
  const Extent planes = tile.planes;
  const int64_t pitch = std::abs(planes.from_stride);
  if (group.pixels != group.loads || pitch * group.loads > kPieceBytes ||
      pitch == 0 || group.pixels * tile.rows.to_stride % 4 != 0) {
    return 0;
  }
  const int64_t unsafe = excess <= 0 ? 0 : 1 + (excess - 1) / pitch;
  const int64_t count = std::max<int64_t>(planes.count - unsafe, 0) / 4 * 4;
  if (count == 0) return 0;
  const int64_t first = planes.from_stride < 0 ? planes.count - count : 0;
  const auto rotate =
      group.loads == 1 ? RotatePixels<1>
                       : (group.loads == 2 ? RotatePixels<2> : RotatePixels<4>);
  rotate(group, tile, count, from + first * planes.from_stride,
         to + first * planes.to_stride);
  return count;
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_ROTATION_KERNELS_INL_H_
