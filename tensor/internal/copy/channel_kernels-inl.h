// Transposes with only a few elements on one side, such as the channels of a
// pixel. A square block would be mostly empty, so these shuffle whole vectors
// of pixels.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_CHANNEL_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_CHANNEL_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_CHANNEL_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_CHANNEL_KERNELS_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <cstdlib>

// clang-format off
#include "strake/tensor/internal/copy/simd_targets.h"
#include "hwy/highway.h"
// clang-format on
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"
#include "strake/tensor/internal/copy/transpose_block-inl.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {

// A piece does not hold a multiple of three elements. So three pieces of pixels
// have each channel in different lanes, and blends part them; one shuffle for
// each channel does the rest. Highway takes three.
template <typename T>
class ThreeChannels {
 public:
  using V = hn::Vec<hn::ScalableTag<T>>;
  static constexpr bool kIsFaster = HWY_TARGET == HWY_AVX2 && sizeof(T) <= 2;

  static HWY_INLINE void Load(const std::byte* from, V (&channels)[3]) {
    V pieces[3];
    HWY_UNROLL(3)
    for (int i = 0; i < 3; ++i)
      pieces[i] = LoadPieces(kTag, from + i * kPieceBytes, 3 * kPieceBytes);
    HWY_UNROLL(3)
    for (int c = 0; c < 3; ++c) {
      channels[c] = Order(Blend(pieces[PieceOf(c, 0)], pieces[PieceOf(c, 1)],
                                pieces[PieceOf(c, 2)]),
                          kOrders.parted[c]);
    }
  }

  static HWY_INLINE void Store(const V (&channels)[3], std::byte* to) {
    V v[3];
    HWY_UNROLL(3)
    for (int c = 0; c < 3; ++c) v[c] = Order(channels[c], kOrders.mixed[c]);
    const auto piece = [&](int i) HWY_ATTR {
      return Blend(v[i * kCount % 3], v[(i * kCount + 1) % 3],
                   v[(i * kCount + 2) % 3]);
    };
    StoreTriples(piece(0), piece(1), piece(2), to);
  }

 private:
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr hn::ScalableTag<uint8_t> kBytes{};
  static constexpr int kCount = kPieceBytes / sizeof(T);

  // The piece in which `lane` has channel `c`.
  static constexpr int PieceOf(int c, int lane) {
    return (c + 3 - lane) * kCount % 3;
  }

  struct Orders {
    uint8_t parted[3][kPieceBytes];
    uint8_t mixed[3][kPieceBytes];
    uint8_t thirds[3][kPieceBytes];
  };
  static constexpr Orders kOrders = [] {
    Orders orders = {};
    for (int c = 0; c < 3; ++c) {
      for (size_t i = 0; i < kPieceBytes; ++i) {
        const size_t lane = i / sizeof(T);
        const size_t place =
            (3 * lane + c) % kCount * sizeof(T) + i % sizeof(T);
        orders.parted[c][i] = place;
        orders.mixed[c][place] = i;
        orders.thirds[lane % 3][i] = 0xFF;
      }
    }
    return orders;
  }();

  static HWY_INLINE V Order(V v, const uint8_t* order) {
    return hn::BitCast(kTag,
                       hn::TableLookupBytes(hn::BitCast(kBytes, v),
                                            hn::LoadDup128(kBytes, order)));
  }

  // Takes lanes from each in turn.
  static HWY_INLINE V Blend(V first, V second, V third) {
    const auto mask = [](int i) HWY_ATTR {
      return hn::BitCast(kTag, hn::LoadDup128(kBytes, kOrders.thirds[i]));
    };
    return hn::IfVecThenElse(mask(0), first,
                             hn::IfVecThenElse(mask(1), second, third));
  }
};

// The columns and the padding are the channels, and the rows are the pixels.
template <typename T, int kChannels>
HWY_NOINLINE HWY_FLATTEN void InterleaveChannels(const Tile& tile,
                                                 const std::byte* from,
                                                 std::byte* to) {
  const int64_t plane_bytes = tile.rows.count * int64_t{sizeof(T)};
  constexpr hn::ScalableTag<T> kTag;
  const int64_t stride = tile.columns.from_stride;
  const Extent planes = tile.planes;
  const int64_t data_channels = tile.columns.count;
  const auto padding = Repeat(kTag, tile.padding_pattern);
  for (int64_t z = 0; z < planes.count; ++z) {
    ForEachStep<kVectorBytes>(plane_bytes, [&](int64_t x) HWY_ATTR {
      const std::byte* const in = from + x;
      std::byte* const out = to + x * kChannels;
      hn::Vec<decltype(kTag)> v[kChannels];
      HWY_UNROLL(4)
      for (int c = 0; c < kChannels; ++c) {
        v[c] = c < data_channels ? LoadVector(kTag, in + c * stride) : padding;
      }
      T* const pixels = reinterpret_cast<T*>(out);
      if constexpr (kChannels == 2) {
        hn::StoreInterleaved2(v[0], v[1], kTag, pixels);
      } else if constexpr (kChannels == 3 && ThreeChannels<T>::kIsFaster) {
        ThreeChannels<T>::Store(v, out);
      } else if constexpr (kChannels == 3) {
        hn::StoreInterleaved3(v[0], v[1], v[2], kTag, pixels);
      } else {
        hn::StoreInterleaved4(v[0], v[1], v[2], v[3], kTag, pixels);
      }
    });
    from += planes.from_stride;
    to += planes.to_stride;
  }
}

template <typename T>
void Interleave(const Tile& tile, const Visit& /*visit*/, const std::byte* from,
                std::byte* to) {
  switch (tile.columns.count + tile.padding) {
    case 2:
      return InterleaveChannels<T, 2>(tile, from, to);
    case 3:
      return InterleaveChannels<T, 3>(tile, from, to);
    default:
      return InterleaveChannels<T, 4>(tile, from, to);
  }
}

// The same for up to four channels whose padding fills whole vectors.
template <typename T>
HWY_FLATTEN void InterleavePadded(const Tile& tile, const Visit& /*visit*/,
                                  const std::byte* from, std::byte* to) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr hn::CappedTag<T, kMaxChannels> kPixel;
  constexpr int64_t kPixelBytes = kMaxChannels * sizeof(T);
  const int64_t stride = tile.columns.from_stride;
  const int64_t data_channels = tile.columns.count;
  const int64_t row_bytes = (data_channels + tile.padding) * sizeof(T);
  const int64_t plane_bytes = tile.rows.count * int64_t{sizeof(T)};
  const int64_t to_stride = tile.rows.to_stride;
  const Extent planes = tile.planes;
  const auto padding = Repeat(kTag, tile.padding_pattern);
  const auto beyond =
      hn::IfThenZeroElse(hn::FirstN(kTag, kMaxChannels), padding);
  const int64_t last = row_bytes - kVectorBytes;
  for (int64_t z = 0; z < planes.count; ++z) {
    ForEachStep<kVectorBytes>(plane_bytes, [&](int64_t x) HWY_ATTR {
      hn::Vec<decltype(kTag)> v[kMaxChannels];
      HWY_UNROLL(4)
      for (int c = 0; c < kMaxChannels; ++c) {
        v[c] = c < data_channels ? LoadVector(kTag, from + (x + c * stride))
                                 : padding;
      }
      alignas(kVectorBytes) T pixels[kMaxChannels * kLanes<decltype(kTag)>];
      hn::StoreInterleaved4(v[0], v[1], v[2], v[3], kTag, pixels);
      std::byte* out = to + static_cast<int64_t>(x / sizeof(T)) * to_stride;
      for (size_t i = 0; i < sizeof(pixels) / kPixelBytes; i += 4) {
        HWY_UNROLL(4)
        for (size_t k = i; k < i + 4; ++k, out += to_stride) {
          Prefetch(out, 2 * kRunAheadBytes);
          StoreVector(padding, out + last);
          if (HWY_UNLIKELY(last > kVectorBytes)) {
            for (int64_t at = kVectorBytes; at < last; at += kVectorBytes)
              StoreVector(padding, out + at);
          }
          const auto pixel = hn::Load(kPixel, pixels + k * kMaxChannels);
          StoreVector(
              hn::Or(beyond, hn::ZeroExtendResizeBitCast(kTag, kPixel, pixel)),
              out);
        }
      }
    });
    from += planes.from_stride;
    to += planes.to_stride;
  }
}

// The same for kChannels that fill a piece or half of one. Rows shorter than a
// vector must divide it, and go on in the source from plane to plane.
template <typename T, int kChannels>
void InterleaveBlock(const Tile& tile, const Visit& /*visit*/,
                     const std::byte* from, std::byte* to) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr int64_t kPieces = kVectorBytes / kPieceBytes;
  const int64_t stride = tile.columns.from_stride;
  const int64_t data_channels = tile.columns.count;
  const auto padding = Repeat(kTag, tile.padding_pattern);
  const int64_t plane_bytes = tile.rows.count * int64_t{sizeof(T)};
  // Where each piece of a step's result goes.
  int64_t places[kPieces * kChannels];
  const int64_t run_bytes = std::min(plane_bytes, kVectorBytes) * kChannels;
  for (int64_t i = 0, at = 0, done = 0; i < std::ssize(places); ++i) {
    places[i] = at + done;
    done += kPieceBytes;
    if (done < run_bytes) continue;
    at += tile.planes.to_stride;
    done = 0;
  }
  const Extent planes = tile.planes;
  const int64_t planes_at_once =
      std::max<int64_t>(kVectorBytes / plane_bytes, 1);
  const int64_t length = std::max(plane_bytes, kVectorBytes);
  for (int64_t next_z = 0; next_z < planes.count; next_z += planes_at_once) {
    const int64_t z = PulledBack(next_z, planes_at_once, planes.count);
    for (int64_t next = 0; next < length; next += kVectorBytes) {
      const int64_t x = PulledBack(next, kVectorBytes, length);
      const std::byte* const in = from + (z * planes.from_stride + x);
      std::byte* const out = to + (z * planes.to_stride + x * kChannels);
      hn::Vec<decltype(kTag)> v[kChannels];
      HWY_UNROLL(16)
      for (int c = 0; c < kChannels; ++c) {
        v[c] = HWY_LIKELY(c < data_channels) ? LoadVector(kTag, in + c * stride)
                                             : padding;
      }
      InterleavePieces(v);
      HWY_UNROLL(16)
      for (int c = 0; c < kChannels; ++c)
        StoreVector(hn::ExtractBlock<0>(v[c]), out + places[c]);
      if constexpr (kPieces > 1) {
        HWY_UNROLL(16)
        for (int c = 0; c < kChannels; ++c)
          StoreVector(hn::ExtractBlock<1>(v[c]), out + places[kChannels + c]);
      }
    }
  }
}

// The columns are the pixels, kPitch elements apart, and the rows are their
// first channels: all, or for instance three of RGBA. Pixels that run
// backwards are read forwards, and their vectors are reversed.
template <typename T, int kPitch>
HWY_NOINLINE HWY_FLATTEN void DeinterleaveChannels(const Tile& tile,
                                                   int64_t whole_pixels,
                                                   const std::byte* from,
                                                   std::byte* to) {
  constexpr int64_t kElementBytes = sizeof(T);
  const Extent channels = tile.rows;
  const int64_t plane_bytes = whole_pixels * kElementBytes;
  constexpr hn::ScalableTag<T> kTag;
  const Extent planes = tile.planes;
  const bool mirrors = tile.columns.from_stride < 0;
  const int64_t last = (tile.columns.count - 1) * kElementBytes;
  if (mirrors) from -= last * kPitch;
  // A channel that is not wanted goes where the first will overwrite it.
  int64_t places[kPitch] = {};
  HWY_UNROLL(3)
  for (int c = 1; c < kPitch; ++c)
    places[c] = c < channels.count ? c * channels.to_stride : 0;
  for (int64_t z = 0; z < planes.count; ++z) {
    ForEachStep<kVectorBytes>(plane_bytes, [&](int64_t x) HWY_ATTR {
      const std::byte* const in = from + x * kPitch;
      std::byte* out = to + x;
      HWY_UNROLL(4)
      for (int64_t line = 0; line < kPitch * kVectorBytes; line += kLineBytes)
        Prefetch(in, kRunAheadBytes + line);
      const T* const pixels = reinterpret_cast<const T*>(in);
      hn::Vec<decltype(kTag)> v[kPitch];
      if constexpr (kPitch == 2) {
        hn::LoadInterleaved2(kTag, pixels, v[0], v[1]);
      } else if constexpr (kPitch == 3 && ThreeChannels<T>::kIsFaster) {
        ThreeChannels<T>::Load(in, v);
      } else if constexpr (kPitch == 3) {
        hn::LoadInterleaved3(kTag, pixels, v[0], v[1], v[2]);
      } else {
        hn::LoadInterleaved4(kTag, pixels, v[0], v[1], v[2], v[3]);
      }
      if (HWY_UNLIKELY(mirrors)) {
        out = to + (last + kElementBytes - kVectorBytes - x);
        HWY_UNROLL(4)
        for (int c = 0; c < kPitch; ++c) v[c] = hn::Reverse(kTag, v[c]);
      }
      HWY_UNROLL(4)
      for (int c = kPitch - 1; c >= 0; --c) StoreVector(v[c], out + places[c]);
    });
    from += planes.from_stride;
    to += planes.to_stride;
  }
}

// What follows the highest pixel's channels may lie outside the source, so that
// one goes alone unless it is whole. Returns how many pixels are left.
HWY_NOINLINE inline int64_t MoveHighestPixel(const Tile& tile,
                                             const std::byte* from,
                                             std::byte* to) {
  const Extent pixels = tile.columns;
  if (tile.rows.count * tile.element_bytes == std::abs(pixels.from_stride))
    return pixels.count;
  const int64_t highest = pixels.from_stride < 0 ? 0 : pixels.count - 1;
  Tile pixel = tile;
  pixel.columns.count = 1;
  MoveStrided(pixel, {}, from + highest * pixels.from_stride,
              to + highest * pixels.to_stride);
  return pixels.count - 1;
}

template <typename T>
void Deinterleave(const Tile& tile, const Visit& /*visit*/,
                  const std::byte* from, std::byte* to) {
  const int64_t pixels = MoveHighestPixel(tile, from, to);
  switch (std::abs(tile.columns.from_stride)) {
    case 2 * sizeof(T):
      return DeinterleaveChannels<T, 2>(tile, pixels, from, to);
    case 3 * sizeof(T):
      return DeinterleaveChannels<T, 3>(tile, pixels, from, to);
    default:
      return DeinterleaveChannels<T, 4>(tile, pixels, from, to);
  }
}

inline void AddChannelKernels(Kernels& kernels) {
  kernels.interleave = {Interleave<uint8_t>, Interleave<uint16_t>,
                        Interleave<uint32_t>, Interleave<uint64_t>};
  kernels.deinterleave = {Deinterleave<uint8_t>, Deinterleave<uint16_t>,
                          Deinterleave<uint32_t>, Deinterleave<uint64_t>};
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_CHANNEL_KERNELS_INL_H_
