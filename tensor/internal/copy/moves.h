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
  if (tile.padding == 0) {
    if (columns.from_stride == 0) return {kernels.broadcast, "broadcast"};
    if (transposes && columns.count > 1 && columns.count <= kMaxChannels &&
        rows.to_stride == columns.count * element &&
        rows.count > kMaxChannels) {
      return {kernels.interleave[size], "interleave"};
    }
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
  return transposes ? Move{kernels.transpose[size], "transpose"} : kStrided;
}

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_MOVES_H_
