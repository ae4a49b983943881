// Transposes tiles that do not divide into whole blocks. A block takes its
// columns from a list of addresses, which allows four things:
//
// - Padding is a column like any other.
// - Short rows that continue in the next plane count as one long row.
// - Short columns are loaded past their end, and the surplus rows are dropped.
// - Short rows that adjoin are stored past their end, and the next row
//   overwrites the surplus.
//
// Requires: rows of less than 16 bytes adjoin.

#if defined(STRAKE_TENSOR_INTERNAL_COPY_RAGGED_KERNELS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef STRAKE_TENSOR_INTERNAL_COPY_RAGGED_KERNELS_INL_H_
#undef STRAKE_TENSOR_INTERNAL_COPY_RAGGED_KERNELS_INL_H_
#else
#define STRAKE_TENSOR_INTERNAL_COPY_RAGGED_KERNELS_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>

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

// The list of columns is made anew for each strip of rows.
inline constexpr int64_t kStripBytes = 256;

// A tile's columns and padding, with its planes folded in if they continue
// them.
class Columns {
 public:
  explicit Columns(const Tile& tile)
      : inner_(tile.columns),
        outer_(PlanesContinueRows(tile) ? tile.planes : Extent()),
        data_count_(inner_.count * outer_.count),
        count_(data_count_ + tile.padding) {}

  int64_t count() const { return count_; }
  bool folds_planes() const { return outer_.count > 1; }

  // From `count` columns, a power of two, to as many that follow, if those lie
  // alike; or else 0.
  HWY_NOINLINE int64_t StepOver(int64_t count) const {
    if (count_ != data_count_) return 0;
    if (!folds_planes()) return count * inner_.from_stride;
    const auto inner = static_cast<uint64_t>(inner_.count);
    return std::has_single_bit(inner)
               ? (count >> std::countr_zero(inner)) * outer_.from_stride
               : 0;
  }

  // Lists the columns from `first` on, and returns the highest of their
  // offsets.
  template <size_t kCount>
  HWY_NOINLINE int64_t List(int64_t first, const std::byte* from,
                            const std::byte* padding,
                            const std::byte* (&list)[kCount]) const {
    if (!folds_planes()) {
      const int64_t stride = inner_.from_stride;
      const int64_t data = std::min<int64_t>(data_count_ - first, kCount);
      int64_t k = 0;
      HWY_UNROLL(4)
      for (; k < data; ++k) list[k] = from + (first + k) * stride;
      for (; k < std::ssize(list); ++k) list[k] = padding;
      return std::max(first * stride, (first + data - 1) * stride);
    }
    int64_t highest = 0;
    int64_t x = first % inner_.count;
    int64_t z = first / inner_.count;
    for (const std::byte*& column : list) {
      const int64_t offset = x * inner_.from_stride + z * outer_.from_stride;
      column = z < outer_.count ? from + offset : padding;
      highest = std::max(highest, offset);
      if (++x == inner_.count) {
        x = 0;
        ++z;
      }
    }
    return highest;
  }

 private:
  Extent inner_;
  Extent outer_;
  int64_t data_count_;
  int64_t count_;
};

// Copies `bytes` from `start` in each column to a piece of its own, and lists
// those.
template <size_t kCount>
HWY_NOINLINE void CopyColumns(const std::byte* const (&columns)[kCount],
                              int64_t start, int64_t bytes,
                              std::byte (&pieces)[kCount][kPieceBytes],
                              const std::byte* (&list)[kCount]) {
  for (size_t k = 0; k < kCount; ++k) {
    PadPiece(columns[k] + start, bytes, 0, pieces[k], kPieceBytes);
    list[k] = pieces[k];
  }
}

// The first `rows` rows of one plane, of whose source `readable_bytes` exist.
// The repeats share each list, so there must be only one if there is padding.
template <typename T, int64_t kWidthBytes>
HWY_NOINLINE HWY_FLATTEN void TransposePlane(
    const Tile& tile, const Columns& columns, int64_t rows, Extent repeats,
    int64_t readable_bytes, const std::byte* from, std::byte* to) {
  using TileBlock = Block<T, kWidthBytes>;
  constexpr int64_t kBytes = sizeof(T);
  constexpr int64_t kRows = TileBlock::kRows;
  constexpr int64_t kColumns = TileBlock::kColumns;
  constexpr hn::CappedTag<T, kColumns> kTag;
  hn::Vec<decltype(kTag)> pieces[kRows];
  uint64_t padding[kStripBytes / sizeof(uint64_t)];
  std::fill(std::begin(padding), std::end(padding), tile.padding_pattern);
  // Whole blocks of padding need no transpose, and follow the last of the rest.
  const int64_t fill_columns =
      kWidthBytes == kBlockVectorBytes ? tile.padding / kColumns * kColumns : 0;
  const int64_t width = std::max(columns.count() - fill_columns, kColumns);
  const int64_t height = std::min(rows, kRows);
  const int64_t to_stride = tile.rows.to_stride;

  // Short columns alone need no list, until the source is about to end.
  int64_t first = 0;
  if (const int64_t stride = tile.columns.from_stride;
      height < kRows && stride > 0 && tile.padding == 0 &&
      !columns.folds_planes() && repeats.count == 1) {
    for (; first + kColumns <= tile.columns.count &&
           (first + kColumns - 1) * stride + kPieceBytes <= readable_bytes;
         first += kColumns) {
      const std::byte* in = from + first * stride;
      HWY_UNROLL(16)
      for (int64_t k = 0; k < kRows; ++k) {
        pieces[k] = LoadPieces(kTag, in, kRows * stride);
        Advance(in, stride);
      }
      std::byte* out = to + first * kBytes;
      InterleaveFirstPieces(pieces, height, [&](auto row) HWY_ATTR {
        StoreVector(row, out);
        Advance(out, to_stride);
      });
    }
  }

  const int64_t step = columns.StepOver(kColumns);
  for (int64_t next_top = 0; next_top < rows;
       next_top += kStripBytes / kBytes) {
    const int64_t top = PulledBack(next_top, height, rows);
    const int64_t last = std::min(kStripBytes / kBytes, rows - top) - height;
    const std::byte* list[kColumns];
    int64_t highest = 0;
    int64_t shift = 0;  // Of the columns from those in the list.
    for (int64_t left = first; left < width; left += kColumns) {
      const int64_t x = PulledBack(left, kColumns, width);
      const std::byte* const in = from + top * kBytes;
      shift += step;
      if (left == first || x != left || step == 0) {
        // Without padding, what follows the columns is surplus, and may be
        // anything.
        highest = columns.List(
            x, in,
            tile.padding == 0 ? in
                              : reinterpret_cast<const std::byte*>(padding),
            list);
        shift = 0;
      }
      const bool fills = fill_columns != 0 && x + kColumns == width;
      const int64_t fill_end = fills ? (columns.count() - x) * kBytes : 0;
      for (int64_t z = 0; z < repeats.count; ++z) {
        const std::byte* const* sources = list;
        int64_t start = shift + z * repeats.from_stride;
        std::byte spare[kColumns][kPieceBytes];
        const std::byte* spare_list[kColumns];
        if (HWY_UNLIKELY(height < kRows &&
                         start + highest + kPieceBytes > readable_bytes)) {
          CopyColumns(list, start, height * kBytes, spare, spare_list);
          sources = spare_list;
          start = 0;
        }
        for (int64_t y = 0;; y = std::min(y + kRows, last)) {
          // Or the compiler would copy the whole list out of the loop.
          Advance(sources, 0);
          const int64_t offset = start + y * kBytes;
          HWY_UNROLL(16)
          for (int64_t k = 0; k < kRows; ++k) {
            pieces[k] = LoadPieces(kTag, sources[k] + offset,
                                   sources[k + kColumns - kRows] + offset);
          }
          std::byte* out =
              to + (z * repeats.to_stride + (top + y) * to_stride + x * kBytes);
          // Each cache line is finished before the next, so that its stores can
          // combine.
          InterleaveFirstPieces(pieces, height, [&](auto row) HWY_ATTR {
            StoreVector(row, out);
            if (HWY_UNLIKELY(fill_end != 0)) {
              for (int64_t at = fill_end - fill_columns * kBytes; at < fill_end;
                   at += kWidthBytes) {
                StoreVector(Repeat(kTag, padding[0]), out + at);
              }
            }
            Advance(out, to_stride);
          });
          if (y == last) break;
        }
      }
    }
  }
}

template <int64_t kWidthBytes>
inline constexpr std::array kTransposePlane = {
    TransposePlane<uint8_t, kWidthBytes>, TransposePlane<uint16_t, kWidthBytes>,
    TransposePlane<uint32_t, kWidthBytes>,
    TransposePlane<uint64_t, kWidthBytes>};

inline void TransposeRagged(const Tile& tile, const Visit& visit,
                            const std::byte* from, std::byte* to) {
  const int64_t size = tile.element_bytes;
  const Columns columns(tile);
  const int64_t row_bytes = columns.count() * size;
  const bool adjoin = tile.rows.to_stride == row_bytes;
  const bool wide =
      row_bytes >= kBlockVectorBytes || (adjoin && row_bytes > kPieceBytes);
  const int64_t surplus = (wide ? kBlockVectorBytes : kPieceBytes) - row_bytes;
  // The last rows have too few after them to take their surplus.
  const int64_t rows =
      tile.rows.count - (surplus > 0 ? 1 + (surplus - 1) / row_bytes : 0);

  auto transpose = kTransposePlane<kPieceBytes>[SizeIndex(tile)];
  if (wide) transpose = kTransposePlane<kBlockVectorBytes>[SizeIndex(tile)];

  // The longer of the two other axes shares the lists.
  Extent shared = columns.folds_planes() ? Extent() : tile.planes;
  Extent outer = tile.volumes;
  if (outer.count > shared.count) std::swap(shared, outer);
  const Extent inner = tile.padding == 0 ? Extent() : std::exchange(shared, {});
  for (int64_t w = 0; rows > 0 && w < outer.count; ++w) {
    for (int64_t z = 0; z < inner.count; ++z) {
      const int64_t start = w * outer.from_stride + z * inner.from_stride;
      transpose(tile, columns, rows, shared, visit.readable_bytes - start,
                from + start, to + (w * outer.to_stride + z * inner.to_stride));
    }
  }
  if (rows == tile.rows.count) return;
  Tile rest = tile;
  const int64_t done = std::max<int64_t>(rows, 0);
  rest.rows.count -= done;
  for (int64_t w = 0; w < tile.volumes.count; ++w) {
    MoveStrided(rest, visit,
                from + (w * tile.volumes.from_stride + done * size),
                to + (w * tile.volumes.to_stride + done * row_bytes));
  }
}

}  // namespace strake::copy_internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // STRAKE_TENSOR_INTERNAL_COPY_RAGGED_KERNELS_INL_H_
