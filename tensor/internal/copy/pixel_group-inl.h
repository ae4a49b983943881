// Works out the byte shuffle that moves a few pixels, from a tile's strides.
// Its columns and padding are a pixel, and its rows are pixels that adjoin in
// the destination.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_PIXEL_GROUP_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_PIXEL_GROUP_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_PIXEL_GROUP_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_PIXEL_GROUP_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

using PieceTag = hn::Full128<uint8_t>;
using Piece = hn::Vec<PieceTag>;

// A vector with `piece` in each of its own.
template <class D>
HWY_INLINE hn::Vec<D> Everywhere(D d, Piece piece) {
  return hn::BroadcastBlock<0>(hn::ResizeBitCast(d, piece));
}

// How a group of pixels gets from its loads into one store.
struct PixelGroup {
  int64_t loads;
  int64_t pixels;
  int64_t from_offset;  // From the group's first element to its first load.
  Piece order;
  Piece padding;
  int64_t ahead;  // From a load to what is worth prefetching.
};

// One load takes as many pixels as it reaches. More loads take one each, and
// share a piece equally.
inline PixelGroup PlanGroup(const Tile& tile, int64_t loads, int64_t pixels) {
  constexpr uint8_t kZero = 0x80;
  const Extent channels = tile.columns;
  const int64_t lowest_channel =
      std::min<int64_t>((channels.count - 1) * channels.from_stride, 0);
  const int64_t pitch =
      loads == 1 ? tile.rows.from_stride : kPieceBytes / loads;
  const int64_t lowest_pixel = std::min<int64_t>((pixels - 1) * pitch, 0);
  uint8_t order[kPieceBytes] = {};
  uint8_t* next = order;
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t c = 0; c < channels.count + tile.padding; ++c) {
      const int64_t first = pixel * pitch - lowest_pixel +
                            c * channels.from_stride - lowest_channel;
      for (int64_t byte = 0; byte < tile.element_bytes; ++byte) {
        *next++ = c < channels.count ? first + byte : kZero;
      }
    }
  }
  const Piece indices = hn::LoadU(PieceTag(), order);
  // What a mirrored row runs on into is not the next row.
  int64_t ahead = kLongRunAheadBytes;
  if (tile.rows.from_stride < 0)
    ahead = tile.planes.count > 1 ? tile.planes.from_stride : -ahead;
  return {loads,
          pixels,
          lowest_pixel + lowest_channel,
          indices,
          hn::IfThenElseZero(hn::Eq(indices, hn::Set(PieceTag(), kZero)),
                             Repeat(PieceTag(), tile.padding_pattern)),
          ahead};
}

// Shorter rows would not make up for setting the vectors up.
inline constexpr int64_t kLeastPixelsInVectors = 64;

// The loads for each store: one, unless pixels that lie apart gain by more.
inline PixelGroup ChooseGroup(const Tile& tile) {
  const int64_t window = RowWindowBytes(tile);
  const int64_t pitch = std::abs(tile.rows.from_stride);
  const int64_t fitting = kPieceBytes / tile.rows.to_stride;
  const int64_t near =
      pitch == 0 ? fitting
                 : std::min(fitting, 1 + (kPieceBytes - window) / pitch);
  if (tile.rows.count >= kLeastPixelsInVectors && pitch <= kPieceBytes) {
    for (int64_t pixels = near; 2 * pixels > near; --pixels) {
      const int64_t bytes = pixels * tile.rows.to_stride;
      if (bytes % 4 == 0 && bytes > 4) return PlanGroup(tile, 1, pixels);
    }
  }
  // In a rotation, a load should also reach as many planes.
  const int64_t plane_pitch = std::abs(tile.planes.from_stride);
  const int64_t slot =
      std::max({window, tile.rows.to_stride,
                pitch >= kLineBytes && plane_pitch <= 8 ? plane_pitch : 0});
  const int64_t apart = slot <= 4 ? 4 : (slot <= 8 ? 2 : 1);
  const bool gains = apart > near + 1 || (apart > 1 && near == 1);
  return gains ? PlanGroup(tile, apart, apart) : PlanGroup(tile, 1, near);
}

// Stores the first `count` bytes.
template <class V>
HWY_INLINE void StorePart(V vector, int64_t count, std::byte* to) {
  std::byte bytes[hn::DFromV<V>().MaxBytes()];
  StoreVector(vector, bytes);
  if (sizeof(bytes) > 16 && count >= 16) {
    std::memcpy(to, bytes, 16);
    std::memcpy(to + count - 16, bytes + count - 16, 16);
  } else if (count >= 8) {
    std::memcpy(to, bytes, 8);
    std::memcpy(to + count - 8, bytes + count - 8, 8);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = bytes[i];
  }
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_PIXEL_GROUP_INL_H_
