#include "strake/tensor/internal/copy/scalar_moves.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "strake/tensor/internal/copy/kernels.h"

namespace strake::copy_internal {
namespace {

// Calls `visit(from_offset, to_offset)` for each position.
template <typename Visit>
void ForEachPosition(Extent inner, Extent middle, Extent outer, Visit visit) {
  // A short innermost loop would spend its time starting and ending.
  if (inner.count < 8 && middle.count > inner.count) std::swap(inner, middle);
  for (int64_t z = 0; z < outer.count; ++z) {
    for (int64_t y = 0; y < middle.count; ++y) {
      const int64_t from = z * outer.from_stride + y * middle.from_stride;
      const int64_t to = z * outer.to_stride + y * middle.to_stride;
#pragma GCC unroll 4
      for (int64_t x = 0; x < inner.count; ++x) {
        visit(from + x * inner.from_stride, to + x * inner.to_stride);
      }
    }
  }
}

// Calls `visit(to_offset)` for each element of padding.
template <typename Visit>
void ForEachPadding(const Tile& tile, Visit visit) {
  if (tile.padding == 0) return;
  const int64_t start = tile.columns.count * tile.columns.to_stride;
  ForEachPosition({tile.padding, 0, tile.columns.to_stride}, tile.rows,
                  tile.planes, [=](int64_t, int64_t to) { visit(start + to); });
}

template <size_t kBytes>
void MoveElements(const Tile& tile, const std::byte* from, std::byte* to) {
  ForEachPosition(tile.columns, tile.rows, tile.planes,
                  [=](int64_t in, int64_t out) {
                    std::memcpy(to + out, from + in, kBytes);
                  });
  ForEachPadding(tile, [to, pattern = tile.padding_pattern](int64_t out) {
    std::memcpy(to + out, &pattern, kBytes);
  });
}

void StoreNibble(std::byte* data, int64_t index, std::byte value) {
  const int64_t shift = 4 * (index & 1);
  std::byte& pair = data[index >> 1];
  pair = (pair & (std::byte{0xF0} >> shift)) |
         ((value & std::byte{0x0F}) << shift);
}

}  // namespace

void MoveStrided(const Tile& tile, const std::byte* from, std::byte* to) {
  switch (tile.element_bytes) {
    case 1:
      return MoveElements<1>(tile, from, to);
    case 2:
      return MoveElements<2>(tile, from, to);
    case 4:
      return MoveElements<4>(tile, from, to);
    default:
      return MoveElements<8>(tile, from, to);
  }
}

void UnpackNibbles(const Tile& tile, const std::byte* from, int64_t start,
                   bool is_signed, std::byte* to) {
  const int sign = is_signed ? 8 : 0;
  ForEachPosition(
      tile.columns, tile.rows, tile.planes, [=](int64_t in, int64_t out) {
        const int64_t index = start + in;
        const int nibble =
            std::to_integer<int>(from[index >> 1] >> (4 * (index & 1))) & 0xF;
        to[out] = static_cast<std::byte>((nibble ^ sign) - sign);
      });
}

void PackNibbles(const Tile& tile, const std::byte* from, std::byte* to,
                 int64_t start) {
  ForEachPosition(
      tile.columns, tile.rows, tile.planes,
      [=](int64_t in, int64_t out) { StoreNibble(to, start + out, from[in]); });
  const auto padding = static_cast<std::byte>(tile.padding_pattern);
  ForEachPadding(tile,
                 [=](int64_t out) { StoreNibble(to, start + out, padding); });
}

}  // namespace strake::copy_internal
