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

// How a group of pixels gets from its loads into one store.
struct PixelGroup {
  int64_t loads;
  int64_t pixels;
  int64_t from_offset;  // From the group's first element to its first load.
  Piece order;
  Piece padding;
  int64_t ahead;  // From a load to what is worth prefetching.
  // For ShuffleInVectors().
  bool is_in_words = false;
  uint32_t dealt_words[kVectorBytes / 4] = {};
  uint32_t closed_words[kVectorBytes / 4] = {};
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
  int64_t ahead = kRunAheadBytes;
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
HWY_INLINE void StorePart(Piece piece, int64_t count, std::byte* to) {
  std::byte bytes[kPieceBytes];
  StoreVector(piece, bytes);
  if (count >= 8) {
    std::memcpy(to, bytes, 8);
    std::memcpy(to + count - 8, bytes + count - 8, 8);
  } else {
    for (int64_t i = 0; i < count; ++i) to[i] = bytes[i];
  }
}

// Groups that start at multiples of four bytes on both sides can share a wide
// vector: one permutation deals their loads out to its pieces, and another
// closes the gaps between their results. Returns the groups that it has moved.
inline int64_t ShuffleInVectors(const PixelGroup& group, Extent pixels,
                                const std::byte* from, std::byte* to) {
  constexpr int64_t kPieces = kVectorBytes / kPieceBytes;
  const int64_t from_step = group.pixels * pixels.from_stride;
  const int64_t to_step = group.pixels * pixels.to_stride;
  const int64_t reach = std::min(std::abs(from_step), to_step);
  if (kPieces == 1 || !group.is_in_words || reach == 0) return 0;
  const hn::ScalableTag<uint8_t> d;
  const hn::ScalableTag<uint32_t> words;
  const auto order = hn::BroadcastBlock<0>(hn::ResizeBitCast(d, group.order));
  const auto padding =
      hn::BroadcastBlock<0>(hn::ResizeBitCast(d, group.padding));
  const auto deal = hn::SetTableIndices(words, group.dealt_words);
  const auto close = hn::SetTableIndices(words, group.closed_words);
  from += group.from_offset;
  const int64_t lowest = from_step < 0 ? kPieceBytes - kVectorBytes : 0;
  const int64_t ahead = group.ahead;
  // Both the load and the store spill over into the groups that follow.
  const int64_t last =
      pixels.count / group.pixels - (kVectorBytes + reach - 1) / reach;
  int64_t done = 0;
  HWY_UNROLL(2)
  for (; done <= last; done += kPieces) {
    const std::byte* const in = from + done * from_step;
    Prefetch(in, ahead);
    // A second load is cheaper than a permutation, but three more are not.
    const auto pieces =
        kPieces == 2
            ? LoadPieces(words, in, from_step)
            : hn::TableLookupLanes(LoadVector(words, in + lowest), deal);
    const auto result =
        hn::Or(padding, hn::TableLookupBytesOr0(hn::BitCast(d, pieces), order));
    StoreVector(hn::TableLookupLanes(hn::BitCast(words, result), close),
                to + done * to_step);
  }
  return done;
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
  const int64_t done =
      kLoads == 1 ? ShuffleInVectors(group, pixels, from, to) : 0;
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

// Pixels of up to four bytes that are far apart along the rows, but next to
// those of the next plane, as in a rotation. One load then serves four planes,
// and is transposed as if each pixel had four bytes. Requires: `group` is for
// four loads.
inline void ShuffleFourPlanes(const PixelGroup& group, const Tile& tile,
                              const std::byte* from, std::byte* to) {
  const hn::CappedTag<uint32_t, 8> d;
  const hn::Repartition<uint8_t, decltype(d)> bytes;
  const hn::Repartition<uint64_t, decltype(d)> pairs;
  constexpr int64_t kStep = kLanes<decltype(d)>;
  const Extent pixels = tile.rows;
  const Extent planes = tile.planes;
  const int64_t lowest = std::min<int64_t>(3 * planes.from_stride, 0);
  const auto spread = hn::Add(
      hn::Mul(
          hn::And(hn::Iota(d, 0), hn::Set(d, 3)),
          hn::Set(d, static_cast<uint32_t>(planes.from_stride) * 0x01010101u)),
      hn::Set(d, 0x03020100u + static_cast<uint32_t>(-lowest) * 0x01010101u));
  const auto order =
      hn::BroadcastBlock<0>(hn::ResizeBitCast(bytes, group.order));
  const auto padding =
      hn::BroadcastBlock<0>(hn::ResizeBitCast(bytes, group.padding));
  from += group.from_offset + lowest;
  // Stores spill over into what follows them, as long as that is in the row.
  const int64_t roomy =
      pixels.count - kStep + 4 - kPieceBytes / pixels.to_stride;
  const auto store_four = [&](Piece piece, int64_t x, std::byte* out) HWY_ATTR {
    if (HWY_LIKELY(x < roomy)) return StoreVector(piece, out);
    for (int64_t word = 0; word < pixels.to_stride; ++word) {
      StoreVector(hn::ResizeBitCast(hn::Full32<uint8_t>(), piece),
                  out + 4 * word);
      piece = hn::ShiftRightBytes<4>(PieceTag(), piece);
    }
  };
  for (int64_t next = 0; next < pixels.count; next += kStep) {
    const int64_t x = PulledBack(next, kStep, pixels.count);
    const auto load = [&](int64_t k) HWY_ATTR {
      const std::byte* const first = from + (x + k) * pixels.from_stride;
      return hn::TableLookupBytes(
          LoadPieces(d, first, first + (kStep - 4) * pixels.from_stride),
          spread);
    };
    const auto store = [&](auto v, int64_t z) HWY_ATTR {
      const auto result = hn::Or(
          padding, hn::TableLookupBytesOr0(hn::BitCast(bytes, v), order));
      std::byte* const out = to + (z * planes.to_stride + x * pixels.to_stride);
      store_four(hn::ExtractBlock<0>(result), x, out);
      if constexpr (kStep > 4) {
        store_four(hn::ExtractBlock<kStep / 4 - 1>(result), x,
                   out + 4 * pixels.to_stride);
      }
    };
    const decltype(load(0)) v[] = {load(0), load(1), load(2), load(3)};
    const auto a = hn::BitCast(pairs, hn::InterleaveLower(d, v[0], v[1]));
    const auto b = hn::BitCast(pairs, hn::InterleaveLower(d, v[2], v[3]));
    const auto c = hn::BitCast(pairs, hn::InterleaveUpper(d, v[0], v[1]));
    const auto e = hn::BitCast(pairs, hn::InterleaveUpper(d, v[2], v[3]));
    store(hn::InterleaveLower(pairs, a, b), 0);
    store(hn::InterleaveUpper(pairs, a, b), 1);
    store(hn::InterleaveLower(pairs, c, e), 2);
    store(hn::InterleaveUpper(pairs, c, e), 3);
  }
}

// A group of `pixels`, whose steps are whole words and fit a piece.
inline PixelGroup PlanGroupInWords(const Tile& tile, int64_t pixels) {
  PixelGroup group = PlanGroup(tile, 1, pixels);
  const int64_t from_words = pixels * tile.rows.from_stride / 4;
  const int64_t to_words = pixels * tile.rows.to_stride / 4;
  const int64_t first = from_words < 0 ? (kVectorBytes - kPieceBytes) / 4 : 0;
  for (int64_t piece = 0; piece < kVectorBytes / kPieceBytes; ++piece) {
    for (int64_t word = 0; word < 4; ++word) {
      group.dealt_words[4 * piece + word] = first + piece * from_words + word;
      group.closed_words[piece * to_words + word] = 4 * piece + word;
    }
  }
  group.is_in_words = true;
  return group;
}

// Shorter rows would be over before a wide vector fits.
inline constexpr int64_t kLeastPixelsInWords = 64;

// The loads for each store: one, unless pixels that lie apart gain by more.
inline PixelGroup ChooseGroup(const Tile& tile) {
  const int64_t window = RowWindowBytes(tile);
  const int64_t pitch = std::abs(tile.rows.from_stride);
  const int64_t fitting = kPieceBytes / tile.rows.to_stride;
  const int64_t near =
      pitch == 0 ? fitting
                 : std::min(fitting, 1 + (kPieceBytes - window) / pitch);
  if (kVectorBytes > kPieceBytes && pitch != 0 &&
      tile.rows.count >= kLeastPixelsInWords) {
    for (int64_t pixels = std::min(near, kPieceBytes / pitch);
         2 * pixels > near; --pixels) {
      if (pixels * pitch % 4 == 0 && pixels * tile.rows.to_stride % 4 == 0)
        return PlanGroupInWords(tile, pixels);
    }
  }
  const int64_t slot = std::max(window, tile.rows.to_stride);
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
  int64_t done = 0;
  for (int64_t z = 0; z < planes.count; ++z) {
    const std::byte* const in = from + z * planes.from_stride;
    std::byte* const out = to + z * planes.to_stride;
    if (ahead != 0) {
      // Each plane fetches its share of the next tile's lines.
      for (int64_t y = z % planes_in_line; y < pixels.count;
           y += planes_in_line) {
        Prefetch(in, y * pixels.from_stride + ahead);
      }
    }
    if (z < done) continue;
    if (group.loads == 4 && plane_pitch <= 4 && z + 4 <= planes.count &&
        std::max(excess(z), excess(z + 3)) <= 0) {
      ShuffleFourPlanes(group, tile, in, out);
      done = z + 4;
    } else if (pixels.from_stride == 0) {
      FillPlane(group, tile, in, out);
    } else {
      ShufflePlane(group, tile, excess(z), in, out);
    }
  }
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SHUFFLE_KERNELS_INL_H_
