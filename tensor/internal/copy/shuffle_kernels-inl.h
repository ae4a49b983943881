// Moves pixels of a few bytes with one byte shuffle for each piece of the
// destination. The shuffle is worked out from the strides, so the same loop
// swaps, drops, adds and repeats channels, mirrors, rotates and fills.
//
// A tile's columns and padding are a pixel, and its rows are pixels that adjoin
// in the destination. Requires: a pixel fits a piece on both sides, and
// a row has at least 16.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
#endif

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"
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

// Groups whose results take 16, 8 or 12 bytes join up to whole pieces: one, two
// or four of them. Each is shuffled to its place in a piece, wrapping round,
// and blended with its neighbour. Returns the groups that it has moved.
template <int64_t kJoined>
HWY_NOINLINE int64_t ShuffleInVectors(const PixelGroup& group, Extent pixels,
                                      const std::byte* from, std::byte* to) {
  const hn::CappedTag<uint8_t, 2 * kPieceBytes> d;
  constexpr int64_t kBytes = kLanes<decltype(d)>;
  constexpr int64_t kGroupBytes = kJoined == 4 ? 12 : kPieceBytes / kJoined;
  constexpr int64_t kGroups = 4 * kBytes / kPieceBytes;  // Of one step.
  constexpr int64_t kStepBytes = kGroups * kGroupBytes;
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
  const int64_t steps = pixels.count / (group.pixels * kGroups);
  from += group.from_offset;
  for (int64_t i = 0; i < steps; ++i, to += kStepBytes) {
    HWY_UNROLL(2)
    for (int64_t line = 0; line < kGroups / 4; ++line) {
      Prefetch(from, ahead + 4 * line * stride);
      Prefetch(to, kRunAheadBytes + line * kLineBytes);
    }
    hn::Vec<decltype(d)> v[4];
    HWY_UNROLL(4)
    for (int64_t g = 0; g < 4; ++g) {
      v[g] = hn::TableLookupBytesOr0(LoadPieces(d, from, kJoined * stride),
                                     orders[g % kJoined]);
      const bool ends = (g + 1) % kJoined == 0 && kGroups > 4;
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
  return steps * kGroups;
}

// Shorter rows would not make up for setting the vectors up.
inline constexpr int64_t kLeastPixelsInVectors = 64;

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

// Pixels that are far apart along the rows, but next to those of the next
// plane, as in a rotation. One load then serves kLoads planes, and is
// transposed as if each pixel filled its share of a piece. Requires: `group` is
// for kLoads, and gives whole words; `count` planes are a multiple of four.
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
      const bool spills = HWY_LIKELY(out - to <= roomy);
      HWY_UNROLL(4)
      for (const auto& row : rows) {
        if (spills) {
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
  // The planes at one end may lie too near to that of the source.
  int64_t rotated = 0;
  int64_t first_rotated = 0;
  if (group.pixels == group.loads && plane_pitch * group.loads <= kPieceBytes &&
      group.pixels * pixels.to_stride % 4 == 0) {
    const int64_t over = std::max(excess(0), excess(planes.count - 1));
    const int64_t near = over <= 0          ? 0
                         : plane_pitch == 0 ? planes.count
                                            : 1 + (over - 1) / plane_pitch;
    rotated = std::max<int64_t>(planes.count - near, 0) / 4 * 4;
    if (planes.from_stride < 0) first_rotated = planes.count - rotated;
    if (rotated > 0) {
      const auto rotate =
          group.loads == 1
              ? RotatePixels<1>
              : (group.loads == 2 ? RotatePixels<2> : RotatePixels<4>);
      rotate(group, tile, rotated, from + first_rotated * planes.from_stride,
             to + first_rotated * planes.to_stride);
    }
  }
  for (int64_t i = rotated; i < planes.count; ++i) {
    const int64_t z = first_rotated == 0 ? i : i - rotated;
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
