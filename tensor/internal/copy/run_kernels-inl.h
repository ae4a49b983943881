// Kernels for tiles whose rows are contiguous in the destination and need no
// transpose. Each picks its loop once per tile, from the length of a row.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_RUN_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_RUN_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_RUN_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_RUN_KERNELS_INL_H_
#endif

#include <cstddef>
#include <cstdint>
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

template <int64_t kBytes>
using ByteVector = hn::CappedTag<uint8_t, kBytes>;

// A power of two bytes, up to a cache line.
template <int64_t kBytes>
HWY_INLINE void CopyPiece(const std::byte* from, std::byte* to,
                          bool stream = false) {
  if constexpr (kBytes < 16) {
    std::memcpy(to, from, kBytes);
  } else {
    using D = ByteVector<kBytes>;
    hn::Vec<D> vectors[kBytes / kLanes<D>];
    HWY_UNROLL(4)
    for (int64_t i = 0; i < kBytes / kLanes<D>; ++i) {
      vectors[i] = LoadVector(D(), from + i * kLanes<D>);
    }
    StoreVectors(vectors, to, stream);
  }
}

// Rows of one piece, whose planes together fill the lines of one side.
template <int64_t kBytes>
HWY_INLINE void CopyPlanesInLines(const Tile& tile, const std::byte* from,
                                  std::byte* to) {
  constexpr int64_t kPlanes = kLineBytes / kBytes;
  const Extent rows = tile.rows;
  const Extent planes = tile.planes;
  ForEachStep<kPlanes>(planes.count, [&](int64_t first) HWY_ATTR {
    const std::byte* in = from + first * planes.from_stride;
    std::byte* out = to + first * planes.to_stride;
    for (int64_t y = 0; y < rows.count; ++y) {
      Prefetch(in, kColumnAheadBytes);
      HWY_UNROLL(4)
      for (int64_t z = 0; z < kPlanes; ++z)
        CopyPiece<kBytes>(in + z * planes.from_stride,
                          out + z * planes.to_stride);
      Advance(in, rows.from_stride);
      Advance(out, rows.to_stride);
    }
  });
}

// With so little to do for each row, it takes four at a time.
template <int64_t kBytes>
HWY_INLINE void CopyRowsOfOnePiece(const Tile& tile, const std::byte* from,
                                   std::byte* to) {
  const Extent rows = tile.rows;
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    const std::byte* in = from + z * tile.planes.from_stride;
    std::byte* out = to + z * tile.planes.to_stride;
    const auto copy = [&]() HWY_ATTR {
      CopyPiece<kBytes>(in, out);
      Advance(in, rows.from_stride);
      Advance(out, rows.to_stride);
    };
    int64_t left = rows.count;
    for (; left >= 4; left -= 4) copy(), copy(), copy(), copy();
    for (; left > 0; --left) copy();
  }
}

// Rows of less than two cache lines, as one piece or two that overlap.
template <int64_t kBytes>
HWY_INLINE void CopyShortRows(const Tile& tile, const Visit& visit,
                              const std::byte* from, std::byte* to,
                              int64_t row_bytes) {
  if constexpr (kBytes > 1 && kVectorBytes < kLineBytes) {
    if (row_bytes < kBytes) {
      return CopyShortRows<kBytes / 2>(tile, visit, from, to, row_bytes);
    }
  }
  const int64_t last = row_bytes - kBytes;
  const int64_t ahead = visit.hints.from_ahead;
  const bool streams = last == 0 && CanStream(tile, visit, to);
  if constexpr (kBytes >= kPieceBytes && kBytes < kLineBytes) {
    if (last == 0 && !streams && tile.planes.count >= kLineBytes / kBytes &&
        (tile.planes.to_stride == kBytes ||
         tile.planes.from_stride == kBytes)) {
      return CopyPlanesInLines<kBytes>(tile, from, to);
    }
  }
  if (kBytes >= kPieceBytes && last == 0 && !streams && ahead == 0)
    return CopyRowsOfOnePiece<kBytes>(tile, from, to);
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    if constexpr (kBytes >= 16) Prefetch(in, ahead);
    CopyPiece<kBytes>(in, out, streams);
    if (last != 0) CopyPiece<kBytes>(in + last, out + last);
  });
}

// Stores whole lines of the destination, and a piece at each unaligned end.
template <bool kStream>
HWY_INLINE void CopyLongRows(const Tile& tile, const Visit& visit,
                             const std::byte* from, std::byte* to,
                             int64_t row_bytes) {
  const int64_t last = row_bytes - kLineBytes;
  const int64_t ahead = visit.hints.from_ahead;
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    int64_t x = -BytesPastLine(out) & (kLineBytes - 1);
    if (x != 0) CopyPiece<kLineBytes>(in, out);
    if (ahead == 0) {
      for (; x + kLineBytes <= last; x += 2 * kLineBytes) {
        CopyPiece<kLineBytes>(in + x, out + x, kStream);
        CopyPiece<kLineBytes>(in + x + kLineBytes, out + x + kLineBytes,
                              kStream);
      }
    }
    for (; x <= last; x += kLineBytes) {
      Prefetch(in + x, ahead);
      CopyPiece<kLineBytes>(in + x, out + x, kStream);
    }
    if (x != row_bytes) CopyPiece<kLineBytes>(in + last, out + last);
  });
}

// Rows that adjoin finish each other's cache lines, so they can be streamed
// even if they start within one. Requires: they are whole pieces, and start at
// one.
HWY_INLINE void StreamRowsInPieces(const Tile& tile, const Visit& visit,
                                   const std::byte* from, std::byte* to,
                                   int64_t row_bytes) {
  const int64_t ahead = visit.hints.from_ahead;
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    for (int64_t x = 0; x < row_bytes; x += kPieceBytes) {
      if (x % kLineBytes == 0) Prefetch(in + x, ahead);
      CopyPiece<kPieceBytes>(in + x, out + x, /*stream=*/true);
    }
  });
}

// Requires: with vectors of a whole cache line, the rows fill one.
HWY_FLATTEN inline void CopyRuns(const Tile& tile, const Visit& visit,
                                 const std::byte* from, std::byte* to) {
  const int64_t row_bytes = tile.columns.count * tile.element_bytes;
  if (row_bytes < 2 * kLineBytes) {
    CopyShortRows<kLineBytes>(tile, visit, from, to, row_bytes);
  } else if (visit.hints.stream &&
             (row_bytes >= kStreamedRunBytes ||
              (row_bytes % kLineBytes == 0 && CanStream(tile, visit, to)))) {
    CopyLongRows<true>(tile, visit, from, to, row_bytes);
  } else if (visit.hints.stream && tile.rows.to_stride == row_bytes &&
             row_bytes * tile.rows.count >= kStreamedRunBytes &&
             (BytesPastLine(to) | row_bytes | tile.planes.to_stride) %
                     kPieceBytes ==
                 0) {
    StreamRowsInPieces(tile, visit, from, to, row_bytes);
  } else {
    CopyLongRows<false>(tile, visit, from, to, row_bytes);
  }
}

// Builds each vector of a row from data, padding or both, and stores it once.
// The vector in which the data ends is loaded whole wherever later rows show
// that it lies within the source.
template <int64_t kBytes>
HWY_INLINE void PadRowsInPieces(const Tile& tile, const Visit& visit,
                                const std::byte* from, std::byte* to) {
  const int64_t data_bytes = tile.columns.count * tile.element_bytes;
  const int64_t row_bytes = data_bytes + tile.padding * tile.element_bytes;
  if constexpr (kBytes > 4) {
    if (row_bytes % kBytes != 0)
      return PadRowsInPieces<kBytes / 2>(tile, visit, from, to);
  }
  using D = ByteVector<kBytes>;
  const auto padding = hn::ResizeBitCast(
      D(), Repeat(hn::ScalableTag<uint8_t>(), tile.padding_pattern));
  const int64_t whole_bytes = data_bytes / kBytes * kBytes;
  const int64_t rest = data_bytes - whole_bytes;
  const auto is_data = hn::FirstN(D(), rest);
  const Extent rows = tile.rows;
  const int64_t roomy_rows =
      rows.from_stride <= 0
          ? 0
          : rows.count - 1 - (kBytes - rest - 1) / rows.from_stride;
  const bool streams = kBytes == kVectorBytes && CanStream(tile, visit, to);
  const auto load_rest = [&](const std::byte* data) HWY_ATTR {
    std::byte padded[kVectorBytes];
    PadPiece(data, rest, tile.padding_pattern, padded, kVectorBytes);
    return LoadVector(D(), padded);
  };
  // For a row whose data all lies in its first vector.
  const auto store_row = [&](hn::Vec<D> data, std::byte* row) HWY_ATTR {
    const hn::Vec<D> first[] = {data};
    const hn::Vec<D> others[] = {padding};
    StoreVectors(first, row, streams);
    for (int64_t x = kBytes; x < row_bytes; x += kBytes)
      StoreVectors(others, row + x, streams);
  };
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    const std::byte* const in = from + z * tile.planes.from_stride;
    std::byte* const out = to + z * tile.planes.to_stride;
    int64_t y = 0;
    if (rows.from_stride == 0 && whole_bytes == 0) {
      // A broadcast: its part of a vector is slow to load, but only once.
      const auto data = load_rest(in);
      for (; y < rows.count; ++y) store_row(data, out + y * rows.to_stride);
    }
    if (kBytes >= kPieceBytes && row_bytes == kBytes && !streams) {
      HWY_UNROLL(4)
      for (; y < roomy_rows; ++y) {
        Prefetch(out, y * rows.to_stride + 2 * kRunAheadBytes);
        const auto data = LoadVector(D(), in + y * rows.from_stride);
        StoreVector(hn::IfThenElse(is_data, data, padding),
                    out + y * rows.to_stride);
      }
    }
    for (; kBytes >= kPieceBytes && whole_bytes == 0 && y < roomy_rows; ++y) {
      const auto data = LoadVector(D(), in + y * rows.from_stride);
      store_row(hn::IfThenElse(is_data, data, padding),
                out + y * rows.to_stride);
    }
    for (; y < rows.count; ++y) {
      const std::byte* const row = in + y * rows.from_stride;
      for (int64_t x = 0; x < row_bytes; x += kBytes) {
        hn::Vec<D> vector[1] = {padding};
        if (x < whole_bytes) {
          vector[0] = LoadVector(D(), row + x);
        } else if (x == whole_bytes && y < roomy_rows) {
          vector[0] =
              hn::IfThenElse(is_data, LoadVector(D(), row + x), padding);
        } else if (x == whole_bytes) {
          vector[0] = rest == 0 ? padding : load_rest(row + x);
        }
        StoreVectors(vector, out + (y * rows.to_stride + x), streams);
      }
    }
  }
}

HWY_FLATTEN inline void CopyPaddedRuns(const Tile& tile, const Visit& visit,
                                       const std::byte* from, std::byte* to) {
  PadRowsInPieces<kVectorBytes>(tile, visit, from, to);
}

template <int64_t kBytes>
HWY_INLINE void BroadcastInPieces(const Tile& tile, const Visit& visit,
                                  const std::byte* from, std::byte* to) {
  const int64_t element_bytes = tile.element_bytes;
  const int64_t row_bytes = tile.columns.count * element_bytes;
  if constexpr (kBytes > 8) {
    if (row_bytes < kBytes)
      return BroadcastInPieces<kBytes / 2>(tile, visit, from, to);
  }
  const bool streams = row_bytes % kBytes == 0 && CanStream(tile, visit, to);
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    const hn::Vec<ByteVector<kBytes>> vector[] = {
        Repeat(ByteVector<kBytes>(), RepeatElement(in, element_bytes))};
    for (int64_t x = 0; x < row_bytes; x += kBytes) {
      StoreVectors(vector, out + PulledBack(x, kBytes, row_bytes), streams);
    }
  });
}

inline void Broadcast(const Tile& tile, const Visit& visit,
                      const std::byte* from, std::byte* to) {
  BroadcastInPieces<kVectorBytes>(tile, visit, from, to);
}

template <typename T>
void Reverse(const Tile& tile, const Visit& visit, const std::byte* from,
             std::byte* to) {
  const int64_t row_bytes = tile.columns.count * int64_t{sizeof(T)};
  constexpr hn::ScalableTag<T> kTag;
  const bool streams =
      row_bytes % kVectorBytes == 0 && CanStream(tile, visit, to);
  ForEachRow(tile, from, to, [&](const std::byte* in, std::byte* out) HWY_ATTR {
    for (int64_t next = 0; next < row_bytes; next += kVectorBytes) {
      const int64_t x = PulledBack(next, kVectorBytes, row_bytes);
      const std::byte* const last = in + sizeof(T) - kVectorBytes - x;
      const hn::Vec<decltype(kTag)> vector[] = {
          hn::Reverse(kTag, LoadVector(kTag, last))};
      StoreVectors(vector, out + x, streams);
    }
  });
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_RUN_KERNELS_INL_H_
