// Transposes in registers. Each column of a tile is contiguous in the source,
// and each row in the destination.
//
// Shuffles across a wide vector are slow, and loads can do their work: a vector
// is loaded as 16-byte pieces from several columns, after which interleaving
// within those pieces gives whole vectors of the destination's rows. A block of
// f32 thus needs four registers, and the same code serves every width.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"
#include "strake/tensor/internal/copy/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/internal/copy/transpose_kernels.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "strake/tensor/internal/copy/vector_memory-inl.h"

HWY_BEFORE_NAMESPACE();
namespace strake::copy_internal::HWY_NAMESPACE {
namespace {

constexpr int64_t kPieceBytes = 16;

// The rows of a block, and the least extent of a tile on either axis.
template <typename T>
constexpr int64_t kBlockRows = kPieceBytes / sizeof(T);

// The columns that fill one cache line of the destination: a panel.
template <typename T>
constexpr int64_t kPanelColumns = kLineBytes / sizeof(T);

// Pieces from columns that are `spacing` bytes apart, starting at `from`.
template <class D>
HWY_INLINE hn::Vec<D> LoadPieces(D d, const std::byte* from, int64_t spacing) {
  const hn::BlockDFromD<D> piece;
  auto vector = hn::ResizeBitCast(d, LoadVector(piece, from));
  if constexpr (d.MaxBlocks() > 1) {
    vector = hn::InsertBlock<1>(vector, LoadVector(piece, from + spacing));
  }
  if constexpr (d.MaxBlocks() > 2) {
    vector = hn::InsertBlock<2>(vector, LoadVector(piece, from + 2 * spacing));
    vector = hn::InsertBlock<3>(vector, LoadVector(piece, from + 3 * spacing));
  }
  return vector;
}

// The same where only the first `count` pieces are data. The rest is padding.
template <class D>
HWY_INLINE hn::Vec<D> LoadSomePieces(hn::Vec<D> vector, const std::byte* from,
                                     int64_t spacing, int64_t count) {
  constexpr D kTag;
  const hn::BlockDFromD<D> piece;
  vector = hn::InsertBlock<0>(vector, LoadVector(piece, from));
  if constexpr (kTag.MaxBlocks() > 1) {
    if (count == 1) return vector;
    vector = hn::InsertBlock<1>(vector, LoadVector(piece, from + spacing));
  }
  if constexpr (kTag.MaxBlocks() > 2) {
    if (count == 2) return vector;
    vector = hn::InsertBlock<2>(vector, LoadVector(piece, from + 2 * spacing));
    if (count == 3) return vector;
    vector = hn::InsertBlock<3>(vector, LoadVector(piece, from + 3 * spacing));
  }
  return vector;
}

// Transposes the square within each piece, by log2(kRows) perfect shuffles.
template <class D, int64_t kRows>
HWY_INLINE void TransposePieces(D d, hn::Vec<D> (&v)[kRows]) {
  HWY_UNROLL(4)
  for (int64_t round = 1; round < kRows; round *= 2) {
    hn::Vec<D> shuffled[kRows];
    HWY_UNROLL(8)
    for (int64_t k = 0; k < kRows / 2; ++k) {
      shuffled[2 * k] = hn::InterleaveLower(d, v[k], v[k + kRows / 2]);
      shuffled[2 * k + 1] = hn::InterleaveUpper(d, v[k], v[k + kRows / 2]);
    }
    HWY_UNROLL(16)
    for (int64_t k = 0; k < kRows; ++k) v[k] = shuffled[k];
  }
}

// Keeps the compiler from computing every address of a block ahead of the loop,
// where they would crowd out each other and come back from the stack.
template <typename Pointer>
HWY_INLINE void Advance(Pointer& pointer, int64_t stride) {
  pointer += stride;
  asm("" : "+r"(pointer));
}

// Requires: at least kBlockRows rows, and a vector's worth of columns and
// padding.
template <class D, bool kPadded>
HWY_NOINLINE void TransposeBlocks(const Tile& tile, const std::byte* from,
                                  std::byte* to) {
  using T = hn::TFromD<D>;
  constexpr D kTag;
  constexpr int64_t kBytes = sizeof(T);
  constexpr int64_t kRows = kBlockRows<T>;
  constexpr int64_t kPanel = kPanelColumns<T>;
  const int64_t data_columns = tile.columns.count;
  const int64_t columns = data_columns + (kPadded ? tile.padding : 0);
  const int64_t rows = tile.rows.count;
  const int64_t from_stride = tile.columns.from_stride;
  const int64_t to_stride = tile.rows.to_stride;
  const Extent planes = tile.planes;
  const auto padding = Repeat(kTag, tile.padding_pattern);
  Hints hints = tile.hints;
  // Streaming can keep only a few partly written lines.
  hints.stream &= kTag.MaxBytes() == kLineBytes || kRows <= 4 ||
                  to_stride == kTag.MaxBytes();
  hints = ForStreamingKernel(hints);
  // Successive blocks read the same lines, and share their prefetching.
  const int64_t prefetch_share =
      kPanel / (rows > 3 * kRows ? 4 : (rows > kRows ? 2 : 1));

  const auto block = [&](const std::byte* in, int64_t column,
                         std::byte* out) HWY_ATTR {
    hn::Vec<D> v[kRows];
    if constexpr (kPadded) {
      HWY_UNROLL(16)
      for (int64_t k = 0; k < kRows; ++k) {
        const int64_t left = data_columns - column - k;
        v[k] = left <= 0 ? padding
                         : LoadSomePieces<D>(
                               padding, in + (column + k) * from_stride,
                               kRows * from_stride, (left - 1) / kRows + 1);
      }
    } else {
      in += column * from_stride;
      HWY_UNROLL(16)
      for (int64_t k = 0; k < kRows; ++k) {
        if (k > 0) Advance(in, from_stride);
        v[k] = LoadPieces(kTag, in, kRows * from_stride);
      }
    }
    TransposePieces(kTag, v);
    out += column * kBytes;
    const auto for_each_row = [&](const auto& use) HWY_ATTR {
      std::byte* row = out;
      HWY_UNROLL(16)
      for (int64_t k = 0; k < kRows; ++k) {
        if (k > 0) Advance(row, to_stride);
        use(v[k], row);
      }
    };
    if (hints.stream) {
      for_each_row([](auto vector, std::byte* row)
                       HWY_ATTR { StoreVector(vector, row, true); });
    } else if (hints.to_ahead != 0) {
      for_each_row([&](auto vector, std::byte* row) HWY_ATTR {
        Prefetch(row, hints.to_ahead);
        StoreVector(vector, row);
      });
    } else {
      for_each_row([](auto vector, std::byte* row)
                       HWY_ATTR { StoreVector(vector, row); });
    }
  };

  for (int64_t z = 0; z < planes.count; ++z) {
    for (int64_t panel = 0; panel < columns; panel += kPanel) {
      const int64_t panel_end = std::min(panel + kPanel, columns);
      int64_t prefetched = 0;
      for (int64_t next_row = 0; next_row < rows; next_row += kRows) {
        const int64_t y = PulledBack(next_row, kRows, rows);
        const std::byte* const in =
            from + (z * planes.from_stride + y * kBytes);
        std::byte* const out = to + (z * planes.to_stride + y * to_stride);
        if (hints.from_ahead != 0) {
          const int64_t first = panel + prefetched;
          const int64_t end = std::min(first + prefetch_share, data_columns);
          for (int64_t x = first; x < end; ++x) {
            Prefetch(in, hints.from_ahead + x * from_stride);
          }
          prefetched = (prefetched + prefetch_share) & (kPanel - 1);
        }
        int64_t x = panel;
        do {
          block(in, PulledBack(x, kLanes<D>, columns), out);
          x += kLanes<D>;
        } while (kLanes<D> < kPanel && x < panel_end);
      }
    }
  }
}

// Uses the widest vectors that the tile's rows fill.
template <class D>
HWY_INLINE void TransposeWidest(const Tile& tile, const std::byte* from,
                                std::byte* to) {
  if constexpr (D().MaxBytes() > kPieceBytes) {
    if (tile.columns.count + tile.padding < kLanes<D>) {
      return TransposeWidest<hn::Half<D>>(tile, from, to);
    }
  }
  if (tile.padding != 0) return TransposeBlocks<D, true>(tile, from, to);
  TransposeBlocks<D, false>(tile, from, to);
}

// Copies at most a cache line.
template <int64_t kBytes = kLineBytes>
HWY_INLINE void CopyShort(const std::byte* from, std::byte* to, int64_t size) {
  if constexpr (kBytes > 1) {
    if (size < kBytes) return CopyShort<kBytes / 2>(from, to, size);
  }
  const auto piece = [&](int64_t start) HWY_ATTR {
    using D = hn::CappedTag<uint8_t, kBytes>;
    HWY_UNROLL(4)
    for (int64_t x = 0; x < kBytes; x += kLanes<D>) {
      StoreVector(LoadVector(D(), from + start + x), to + start + x);
    }
  };
  piece(0);
  if constexpr (kBytes > 1 && kBytes < kLineBytes) piece(size - kBytes);
}

// Goes through the stack, one square of cache lines at a time. This serves
// tiles that are thinner than a block, and sources whose lines would evict each
// other between the four visits that blocks pay to each.
template <typename T>
HWY_NOINLINE void TransposeBuffered(const Tile& tile, const std::byte* from,
                                    std::byte* to) {
  constexpr int64_t kBytes = sizeof(T);
  constexpr int64_t kSide = kPanelColumns<T>;
  alignas(kLineBytes) std::byte source[kSide * kLineBytes];
  alignas(kLineBytes) std::byte result[kSide * kLineBytes];
  const int64_t all_columns = tile.columns.count + tile.padding;
  const int64_t columns = std::min(all_columns, kSide);
  const int64_t rows = std::min(tile.rows.count, kSide);
  const int64_t from_stride = tile.columns.from_stride;
  const int64_t to_stride = tile.rows.to_stride;
  const int64_t from_ahead = tile.hints.from_ahead;
  const bool thin = std::min(columns, rows) < kBlockRows<T>;
  Tile square = {
      .columns = {0, kLineBytes, kBytes},
      .rows = {std::max(rows, kBlockRows<T>), kBytes,
               thin ? kLineBytes : to_stride},
      .padding_pattern = tile.padding_pattern,
      .hints =
          thin ? Hints{} : Hints{0, tile.hints.to_ahead, tile.hints.stream},
  };
  for (int64_t z = 0; z < tile.planes.count; ++z) {
    for (int64_t next_x = 0; next_x < all_columns; next_x += kSide) {
      const int64_t x = PulledBack(next_x, columns, all_columns);
      const int64_t data =
          std::clamp<int64_t>(tile.columns.count - x, 0, columns);
      square.padding = columns - data;
      square.columns.count = data;
      if (columns < kBlockRows<T>) {
        (data < columns ? square.padding : square.columns.count) +=
            kBlockRows<T> - columns;
      }
      for (int64_t next_y = 0; next_y < tile.rows.count; next_y += kSide) {
        const int64_t y = PulledBack(next_y, rows, tile.rows.count);
        const std::byte* const in =
            from + (z * tile.planes.from_stride + y * kBytes);
        std::byte* const out =
            to + (z * tile.planes.to_stride + y * to_stride + x * kBytes);
        for (int64_t k = 0; k < data; ++k) {
          const std::byte* const column = in + (x + k) * from_stride;
          if (from_ahead != 0) Prefetch(column, from_ahead);
          CopyShort(column, source + k * kLineBytes, rows * kBytes);
        }
        TransposeWidest<hn::ScalableTag<T>>(square, source,
                                            thin ? result : out);
        for (int64_t k = 0; thin && k < rows; ++k) {
          CopyShort(result + k * kLineBytes, out + k * to_stride,
                    columns * kBytes);
        }
      }
    }
  }
}

template <typename T>
void Transpose(const Tile& tile, const std::byte* from, std::byte* to) {
  if (std::min(tile.columns.count + tile.padding, tile.rows.count) <
      kBlockRows<T>) {
    // Wide elements leave so few in a thin tile that buffers would not pay.
    if constexpr (sizeof(T) >= 4) return MoveStrided(tile, from, to);
    return TransposeBuffered<T>(tile, from, to);
  }
  if (CrowdsCacheSets(std::min(tile.columns.count, kPanelColumns<T>),
                      tile.columns.from_stride)) {
    return TransposeBuffered<T>(tile, from, to);
  }
  TransposeWidest<hn::ScalableTag<T>>(tile, from, to);
}

void AddKernels(Kernels& kernels) {
  kernels.transpose = {Transpose<uint8_t>, Transpose<uint16_t>,
                       Transpose<uint32_t>, Transpose<uint64_t>};
}

}  // namespace
}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace strake::copy_internal {

HWY_EXPORT(AddKernels);

void AddTransposeKernels(int64_t target, Kernels& kernels) {
  ForTarget(HWY_DISPATCH_TABLE(AddKernels), target)(kernels);
}

}  // namespace strake::copy_internal
#endif  // HWY_ONCE
