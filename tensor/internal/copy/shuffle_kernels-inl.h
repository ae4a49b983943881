// Moves pixels of a few bytes with one byte shuffle for each piece of the
// destination. The shuffle is worked out from the strides, so the same loop
// swaps, drops, adds and repeats channels, mirrors, rotates and fills.
//
// Requires: a pixel fits a piece on both sides, and a row has at least 16.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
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
#include "strake/tensor/internal/copy/pixel_group-inl.h"
#include "strake/tensor/internal/copy/rotation_kernels-inl.h"
#include "strake/tensor/internal/copy/scalar_moves.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

template <int64_t kLoads>
HWY_INLINE Piece LoadPixels(const std::byte* from,
                            [[maybe_unused]] int64_t stride) {
  if constexpr (kLoads == 1) {
    return LoadVector(PieceTag(), from);
  } else {
    const hn::Full128<hwy::UnsignedFromSize<kPieceBytes / kLoads>> slots;
    const auto one = [&](const std::byte* pixel) HWY_ATTR {
      hn::TFromD<decltype(slots)> bits;
      std::memcpy(&bits, pixel, sizeof(bits));
      return hn::Set(slots, bits);
    };
    const auto two = [&](const std::byte* first) HWY_ATTR {
      return hn::InterleaveLower(slots, one(first), one(first + stride));
    };
    if constexpr (kLoads == 2) {
      return hn::BitCast(PieceTag(), two(from));
    } else {
      return hn::BitCast(
          PieceTag(),
          hn::ConcatLowerLower(slots, two(from + 2 * stride), two(from)));
    }
  }
}

// kJoined groups make whole pieces: one of 16 bytes, two of 8, or four of 12.
// Each is shuffled to its place in a piece, wrapping round, and blended with
// its neighbour. Returns the groups that it has moved.
template <int64_t kJoined>
HWY_NOINLINE int64_t ShuffleInVectors(const PixelGroup& group, Extent pixels,
                                      const std::byte* from, std::byte* to) {
  const hn::CappedTag<uint8_t, 2 * kPieceBytes> d;
  constexpr int64_t kBytes = kLanes<decltype(d)>;
  constexpr int64_t kGroupBytes = kJoined == 4 ? 12 : kPieceBytes / kJoined;
  constexpr int64_t kStepGroups = 4 * kBytes / kPieceBytes;
  constexpr int64_t kStepBytes = kStepGroups * kGroupBytes;
  const auto places = Everywhere(d, hn::Iota(PieceTag(), 0));
  hn::Vec<decltype(d)> orders[kJoined];
  hn::Vec<decltype(d)> paddings[kJoined];
  HWY_UNROLL(4)
  for (int64_t g = 0; g < kJoined; ++g) {
    const auto turn = hn::And(hn::Sub(places, hn::Set(d, g * kGroupBytes)),
                              hn::Set(d, kPieceBytes - 1));
    orders[g] = hn::TableLookupBytes(Everywhere(d, group.order), turn);
    paddings[g] = hn::TableLookupBytes(Everywhere(d, group.padding), turn);
  }
  const auto join = [&](int64_t bytes, auto first, auto second) HWY_ATTR {
    return hn::IfThenElse(hn::Lt(places, hn::Set(d, bytes)), first, second);
  };
  const bool is_padded =
      !hn::AllTrue(PieceTag(), hn::Eq(group.padding, hn::Zero(PieceTag())));
  const int64_t stride = group.pixels * pixels.from_stride;
  const int64_t ahead = group.ahead;
  const int64_t steps = pixels.count / (group.pixels * kStepGroups);
  from += group.from_offset;
  for (int64_t i = 0; i < steps; ++i, to += kStepBytes) {
    HWY_UNROLL(2)
    for (int64_t line = 0; line < kStepGroups / 4; ++line) {
      Prefetch(from, ahead + 4 * line * stride);
      Prefetch(to, kRunAheadBytes + line * kLineBytes);
    }
    hn::Vec<decltype(d)> v[4];
    HWY_UNROLL(4)
    for (int64_t g = 0; g < 4; ++g) {
      v[g] = hn::TableLookupBytesOr0(LoadPieces(d, from, kJoined * stride),
                                     orders[g % kJoined]);
      const bool ends = (g + 1) % kJoined == 0 && kStepGroups > 4;
      Advance(from, ends ? (kJoined + 1) * stride : stride);
    }
    if (HWY_UNLIKELY(is_padded)) {
      HWY_UNROLL(4)
      for (int64_t g = 0; g < 4; ++g)
        v[g] = hn::Or(v[g], paddings[g % kJoined]);
    }
    if constexpr (kJoined == 1) {
      StoreVectors(v, to, false);
    } else if constexpr (kJoined == 2) {
      StoreVector(join(8, v[0], v[1]), to);
      StoreVector(join(8, v[2], v[3]), to + kBytes);
    } else {
      StoreTriples(join(12, v[0], v[1]), join(8, v[1], v[2]),
                   join(4, v[2], v[3]), to);
    }
  }
  return steps * kStepGroups;
}

// Requires: at least one group of pixels, and a readable piece at each pixel.
template <int64_t kLoads>
HWY_NOINLINE void ShuffleRow(const PixelGroup& group, Extent pixels,
                             const std::byte* from, std::byte* to) {
  const Piece order = group.order;
  const Piece padding = group.padding;
  const int64_t from_step = group.pixels * pixels.from_stride;
  const int64_t to_step = group.pixels * pixels.to_stride;
  const int64_t row_bytes = pixels.count * pixels.to_stride;
  const auto shuffled = [&](int64_t at) HWY_ATTR {
    return hn::Or(
        padding, hn::TableLookupBytesOr0(
                     LoadPixels<kLoads>(from + at, pixels.from_stride), order));
  };
  int64_t done = 0;
  if (kLoads == 1 && pixels.count >= kLeastPixelsInVectors) {
    if (to_step == 16) done = ShuffleInVectors<1>(group, pixels, from, to);
    if (to_step == 8) done = ShuffleInVectors<2>(group, pixels, from, to);
    if (to_step == 12) done = ShuffleInVectors<4>(group, pixels, from, to);
  }
  if (done * to_step == row_bytes) return;
  int64_t in = group.from_offset + done * from_step;
  int64_t out = done * to_step;
  // Each store spills over into what the next will write.
  const int64_t ahead = group.ahead;
  while (out + 3 * to_step + kPieceBytes <= row_bytes) {
    if constexpr (kLoads == 1) Prefetch(from, in + ahead);
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k, in += from_step, out += to_step) {
      StoreVector(shuffled(in), to + out);
    }
  }
  for (; out + kPieceBytes <= row_bytes; in += from_step, out += to_step) {
    StoreVector(shuffled(in), to + out);
  }
  for (; out + to_step < row_bytes; in += from_step, out += to_step) {
    StorePart(shuffled(in), to_step, to + out);
  }
  StorePart(shuffled(group.from_offset +
                     (pixels.count - group.pixels) * pixels.from_stride),
            to_step, to + row_bytes - to_step);
}

// Moves `count` pixels from pixel `first` on, of one plane.
inline void ShufflePixels(const PixelGroup& group, const Tile& tile,
                          int64_t first, int64_t count, const std::byte* from,
                          std::byte* to) {
  const Extent pixels = {count, tile.rows.from_stride, tile.rows.to_stride};
  const auto shuffle = group.loads == 1
                           ? ShuffleRow<1>
                           : (group.loads == 2 ? ShuffleRow<2> : ShuffleRow<4>);
  shuffle(group, pixels, from + first * pixels.from_stride,
          to + first * pixels.to_stride);
}

// A plane whose pixels are all the same one.
inline void FillPlane(const PixelGroup& group, const Tile& tile,
                      const std::byte* from, std::byte* to) {
  std::byte pixel[kPieceBytes] = {};
  std::memcpy(pixel, from + group.from_offset, RowWindowBytes(tile));
  // So many pixels are whole cache lines, which are quicker to copy.
  const int64_t count = std::min(tile.rows.count, kLineBytes);
  ShufflePixels(group, tile, 0, count, pixel - group.from_offset, to);
  const int64_t bytes = tile.rows.count * tile.rows.to_stride;
  for (int64_t done = count * tile.rows.to_stride; done < bytes; done *= 2) {
    std::memcpy(to + done, to, std::min(done, bytes - done));
  }
}

// A plane whose last load would pass the end of the source by `excess` bytes,
// or not at all. The pixels at that end go one by one.
inline void ShufflePlane(const PixelGroup& group, const Tile& tile,
                         int64_t excess, const std::byte* from, std::byte* to) {
  const Extent pixels = tile.rows;
  if (excess <= 0) return ShufflePixels(group, tile, 0, pixels.count, from, to);
  int64_t count =
      pixels.count - 1 - (excess - 1) / std::abs(pixels.from_stride);
  if (count < group.pixels) count = 0;
  Tile rest = tile;
  rest.rows.count -= count;
  rest.planes = {};
  const bool rises = pixels.from_stride > 0;
  const int64_t first = rises ? count : 0;
  MoveStrided(rest, {}, from + first * pixels.from_stride,
              to + first * pixels.to_stride);
  if (count > 0)
    ShufflePixels(group, tile, rises ? 0 : rest.rows.count, count, from, to);
}

inline void Shuffle(const Tile& tile, const Visit& visit, const std::byte* from,
                    std::byte* to) {
  const PixelGroup group = ChooseGroup(tile);
  const Extent pixels = tile.rows;
  const Extent planes = tile.planes;
  const int64_t last_load =
      std::max<int64_t>((pixels.count - 1) * pixels.from_stride, 0) +
      std::min<int64_t>((tile.columns.count - 1) * tile.columns.from_stride, 0);
  const auto excess = [&](int64_t z) {
    return z * planes.from_stride + last_load + kPieceBytes -
           visit.readable_bytes;
  };
  const int64_t plane_pitch = std::abs(planes.from_stride);
  const int64_t planes_in_line =
      kLineBytes / std::clamp<int64_t>(plane_pitch, 1, kLineBytes);
  const int64_t ahead =
      std::abs(pixels.from_stride) >= kLineBytes ? visit.hints.from_ahead : 0;
  const int64_t rotated = RotatePlanes(
      group, tile, std::max(excess(0), excess(planes.count - 1)), from, to);
  const int64_t first = planes.from_stride < 0 ? 0 : rotated;
  for (int64_t z = first; z < first + planes.count - rotated; ++z) {
    const std::byte* const in = from + z * planes.from_stride;
    std::byte* const out = to + z * planes.to_stride;
    if (ahead != 0) {
      // Each plane fetches its share of the next tile's lines.
      for (int64_t y = z % planes_in_line; y < pixels.count;
           y += planes_in_line) {
        Prefetch(in, y * pixels.from_stride + ahead);
      }
    }
    if (pixels.from_stride == 0) {
      FillPlane(group, tile, in, out);
    } else {
      ShufflePlane(group, tile, excess(z), in, out);
    }
  }
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
