// Transposes tiles that are at least one block in size.
//
// A block is one cache line of the destination wide where the tile allows, so
// that each line is written at once. Four blocks use up a line of each source
// column, and then the next columns follow.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_KERNELS_INL_H_
#endif

#include <algorithm>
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

// From `done` bytes into the columns of plane `z`, to the lines to prefetch.
HWY_INLINE int64_t ColumnsAhead(const Tile& tile, const Visit& visit,
                                int64_t done, int64_t z) {
  // Columns that start within a line are already reading the next.
  const bool is_far =
      visit.hints.stream || tile.columns.from_stride % kLineBytes != 0;
  const int64_t ahead = is_far ? kColumnAheadBytes : kLineBytes;
  const int64_t column_bytes = tile.rows.count * tile.element_bytes;
  if (column_bytes <= ahead) return visit.hints.from_ahead;
  if (done + ahead < column_bytes) return ahead;
  return ahead - column_bytes +
         (z + 1 < tile.planes.count
              ? tile.planes.from_stride
              : visit.hints.from_ahead - z * tile.planes.from_stride);
}

// Calls `block(from, to)` down one block's width of `rows` rows, which must be
// at least a block's. The last block starts early if it would not fit.
template <typename T, class Function>
HWY_INLINE void ForEachBlock(const std::byte* from, std::byte* to,
                             int64_t to_stride, int64_t rows,
                             const Function& block) {
  constexpr int64_t kRows = Block<T, kPieceBytes>::kRows;
  for (int64_t left = rows - kRows;;) {
    block(from, to);
    if (HWY_LIKELY(left >= kRows)) {
      Advance(from, kPieceBytes);
      Advance(to, kRows * to_stride);
      left -= kRows;
    } else if (left == 0) {
      return;
    } else {
      Advance(from, left * int64_t{sizeof(T)});
      Advance(to, left * to_stride);
      left = 0;
    }
  }
}

// The rows that use up a line of each column. If so many would evict each other
// from the cache, and the columns would not, it is cheaper to come back to
// those.
HWY_INLINE int64_t RowsAtOnce(const Tile& tile, int64_t block_rows) {
  int64_t rows = 4 * block_rows;
  if (std::abs(tile.columns.from_stride) >= kCacheWays * kLineBytes)
    return rows;
  while (rows > block_rows && rows > kCacheWays &&
         tile.rows.to_stride * (rows / kCacheWays / 2) % kCacheWayBytes == 0) {
    rows /= 2;
  }
  return rows;
}

// For rows of at least a cache line.
template <typename T, bool kHinted>
HWY_NOINLINE void TransposeWide(const Tile& tile, const Visit& visit,
                                const std::byte* from, std::byte* to) {
  using TileBlock = Block<T, kLineBytes>;
  constexpr int64_t kBytes = sizeof(T);
  constexpr int64_t kRows = TileBlock::kRows;
  constexpr int64_t kColumns = TileBlock::kColumns;
  const int64_t columns = tile.columns.count;
  const int64_t rows = tile.rows.count;
  const int64_t from_stride = tile.columns.from_stride;
  const int64_t to_stride = tile.rows.to_stride;
  const int64_t step =
      !kHinted && columns == kColumns ? rows : RowsAtOnce(tile, kRows);
  // Blocks start at the destination's lines, if that takes no more of them.
  const bool rows_are_alike =
      (to_stride | tile.planes.to_stride) % kLineBytes == 0;
  int64_t skew = rows_are_alike ? BytesPastLine(to) / kBytes : 0;
  if (skew > (-columns & (kColumns - 1))) skew = 0;
  // And at the source's, so that each of those is used up in one step.
  const int64_t lead =
      from_stride % kLineBytes == 0 && step == 4 * kRows && rows > step
          ? BytesPastLine(from) / kPieceBytes * kRows
          : 0;

  for (int64_t z = 0; z < tile.planes.count; ++z) {
    for (int64_t next_top = -lead; next_top < rows; next_top += step) {
      const int64_t top =
          PulledBack(std::max<int64_t>(next_top, 0), kRows, rows);
      const int64_t height =
          std::clamp(next_top + step, top + kRows, rows) - top;
      const std::byte* const in =
          from + (z * tile.planes.from_stride + top * kBytes);
      std::byte* const out = to + (z * tile.planes.to_stride + top * to_stride);
      const int64_t ahead =
          kHinted ? ColumnsAhead(tile, visit, top * kBytes, z) : 0;
      for (int64_t left = -skew; left < columns; left += kColumns) {
        const int64_t x =
            PulledBack(std::max<int64_t>(left, 0), kColumns, columns);
        const bool streams = kHinted && visit.hints.stream && rows_are_alike &&
                             BytesPastLine(out + x * kBytes) == 0;
        const bool prefetches_rows = kHinted && visit.hints.stream && !streams;
        uintptr_t next =
            reinterpret_cast<uintptr_t>(in + x * from_stride) + ahead;
        const auto transpose =
            [&](const std::byte* source, std::byte* place)
                __attribute__((always_inline)) HWY_ATTR {
                  if constexpr (kHinted)
                    PrefetchLines<kRows>(next, from_stride);
                  TileBlock block;
                  block.Load(source, from_stride);
                  if (HWY_UNLIKELY(streams)) {
                    return block.template Store<true>(place, to_stride);
                  }
                  if (HWY_UNLIKELY(prefetches_rows)) {
                    uintptr_t below =
                        reinterpret_cast<uintptr_t>(place) + step * to_stride;
                    PrefetchLines<kRows>(below, to_stride);
                  }
                  block.Store(place, to_stride);
                };
        ForEachBlock<T>(in + x * from_stride, out + x * kBytes, to_stride,
                        height, transpose);
      }
    }
  }
}

// A line that is written at once need not be fetched first. Where rows adjoin
// and start within a line, this writes the lines that they share: the end of
// one row and the start of the next. Requires: they start at a piece, and are
// whole lines long.
template <typename T>
HWY_FLATTEN void TransposeSeams(const Tile& tile, const Visit& visit,
                                const std::byte* from, std::byte* to) {
  using TileBlock = Block<T, kLineBytes>;
  constexpr int64_t kBytes = sizeof(T);
  const int64_t from_stride = tile.columns.from_stride;
  const int64_t to_stride = tile.rows.to_stride;
  const int64_t tail = BytesPastLine(to) / kBytes;
  const int64_t tail_start = tile.columns.count - tail;
  const int64_t seams =
      tile.rows.count > TileBlock::kRows ? tile.rows.count - 1 : 0;
  Tile ends = tile;
  ends.rows.count -= seams;
  ends.columns.count = TileBlock::kColumns - tail;
  MoveStrided(ends, visit, from, to);
  ends.columns.count = tail;
  MoveStrided(ends, visit, from + (tail_start * from_stride + seams * kBytes),
              to + (tail_start * kBytes + seams * to_stride));
  if (seams == 0) return;

  int64_t starts[kLineBytes / kPieceBytes];
  for (int64_t i = 0; i < std::ssize(starts); ++i) {
    const int64_t x = i * TileBlock::kRows - tail;
    starts[i] = x < 0 ? (tile.columns.count + x) * from_stride
                      : x * from_stride + kBytes;
  }
  const bool streams = visit.hints.stream;
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    uint64_t turn = 0;
    ForEachBlock<T>(from + z * tile.planes.from_stride,
                    to + (z * tile.planes.to_stride + tail_start * kBytes),
                    to_stride, seams,
                    [&](const std::byte* source, std::byte* place) HWY_ATTR {
                      uintptr_t next = reinterpret_cast<uintptr_t>(source) +
                                       starts[turn++ % std::size(starts)] +
                                       kColumnAheadBytes;
                      PrefetchLines<TileBlock::kRows>(next, from_stride);
                      TileBlock block;
                      block.Load(source, from_stride, starts);
                      if (streams)
                        return block.template Store<true>(place, to_stride);
                      block.Store(place, to_stride);
                    });
  }
}

template <typename T, int64_t kWidthBytes>
HWY_NOINLINE void TransposeStrip(const std::byte* from, int64_t from_stride,
                                 std::byte* to, int64_t to_stride,
                                 int64_t rows) {
  ForEachBlock<T>(from, to, to_stride, rows,
                  [&](const std::byte* in, std::byte* out)
                      __attribute__((always_inline)) HWY_ATTR {
                        Block<T, kWidthBytes> block;
                        block.Load(in, from_stride);
                        block.Store(out, to_stride);
                      });
}

// For rows of one block, or of two that overlap.
template <typename T, int64_t kWidthBytes>
HWY_INLINE void TransposeNarrow(const Tile& tile, const std::byte* from,
                                std::byte* to) {
  const auto strip = [&](int64_t from_start, int64_t to_start) HWY_ATTR {
    TransposeStrip<T, kWidthBytes>(from + from_start, tile.columns.from_stride,
                                   to + to_start, tile.rows.to_stride,
                                   tile.rows.count);
  };
  const int64_t x = tile.columns.count - Block<T, kWidthBytes>::kColumns;
  if (x == 0 && tile.planes.count == 1) return strip(0, 0);
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    const int64_t from_start = z * tile.planes.from_stride;
    const int64_t to_start = z * tile.planes.to_stride;
    strip(from_start, to_start);
    if (x == 0) continue;
    strip(from_start + x * tile.columns.from_stride,
          to_start + x * int64_t{sizeof(T)});
  }
}

template <typename T>
void Transpose(const Tile& tile, const Visit& visit, const std::byte* from,
               std::byte* to) {
  const int64_t row_bytes = tile.columns.count * int64_t{sizeof(T)};
  if (row_bytes < 32) {
    TransposeNarrow<T, 16>(tile, from, to);
  } else if (row_bytes < kLineBytes) {
    TransposeNarrow<T, 32>(tile, from, to);
  } else if (HWY_TARGET == HWY_SSE2 ||  // A fallback is not worth more code.
             (visit.hints.from_ahead == 0 && !visit.hints.stream)) {
    TransposeWide<T, false>(tile, visit, from, to);
  } else {
    TransposeWide<T, true>(tile, visit, from, to);
  }
}

inline void AddTransposeKernels(Kernels& kernels) {
  kernels.transpose = {Transpose<uint8_t>, Transpose<uint16_t>,
                       Transpose<uint32_t>, Transpose<uint64_t>};
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_TRANSPOSE_KERNELS_INL_H_
