// Picks the kernel that moves a tile.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_MOVES_H_
#define STRAKE_TENSOR_INTERNAL_COPY_MOVES_H_

#include <bit>
#include <cstdint>
#include <string_view>

#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/scalar_moves.h"

namespace strake::copy_internal {

struct Move {
  MoveKernel kernel = nullptr;
  std::string_view name;
};

// The choice also holds for any part of the tile, and for more of an axis that
// is already longer than kMaxChannels.
inline Move ChooseMove(const Kernels& kernels, const Tile& tile) {
  const int64_t element = tile.element_bytes;
  const int size = std::countr_zero(static_cast<uint64_t>(element));
  const Extent& columns = tile.columns;
  const Extent& rows = tile.rows;
  constexpr Move kStrided = {MoveStrided, "strided"};
  if (columns.to_stride != element) return kStrided;
  if (columns.from_stride == element) {
    return tile.padding == 0 ? Move{kernels.runs, "runs"}
                             : Move{kernels.padded_runs, "padded runs"};
  }
  const bool transposes = rows.from_stride == element && rows.count > 1;
  const int64_t width = columns.count + tile.padding;
  if (transposes && width > 1 && width <= kMaxChannels &&
      rows.to_stride == width * element && rows.count > kMaxChannels) {
    return {kernels.interleave[size], "interleave"};
  }
  if (tile.padding == 0) {
    if (columns.from_stride == 0) return {kernels.broadcast, "broadcast"};
    const int64_t pitch = columns.from_stride >> size;
    if ((transposes || rows.count == 1) && pitch > 1 && pitch <= kMaxChannels &&
        pitch * element == columns.from_stride && rows.count <= pitch &&
        columns.count > kMaxChannels) {
      return {kernels.deinterleave[size], "deinterleave"};
    }
    if (columns.from_stride == -element) {
      return {kernels.reverse[size], "reverse"};
    }
  }
  if (!transposes) return kStrided;
  // A block is 16 bytes of each column, and 16, 32 or 64 of each row.
  const int64_t row_bytes = width * element;
  const bool narrow =
      row_bytes < 16 ||
      (row_bytes < 32 && (PlanesContinueRows(tile) ||
                          (row_bytes > 16 && rows.to_stride == row_bytes)));
  if (tile.padding != 0 || rows.count * element < 16 || narrow) {
    return {kernels.ragged_transpose[size], "ragged transpose"};
  }
  return {kernels.transpose[size], "transpose"};
}

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_MOVES_H_
