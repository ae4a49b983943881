#include "strake/tensor/internal/copy/scalar_moves.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "strake/tensor/internal/copy/kernels.h"

namespace strake::copy_internal {
namespace {

// Calls `visit(from_offset, to_offset)` for each position.
template <typename Function>
void ForEachPosition(Extent inner, Extent middle, Extent outer,
                     Function visit) {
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
template <typename Function>
void ForEachPadding(const Tile& tile, Function visit) {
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

}  // namespace

void MoveStrided(const Tile& tile, const Visit& /*visit*/,
                 const std::byte* from, std::byte* to) {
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

void PadPiece(const std::byte* from, int64_t bytes, uint64_t pattern,
              std::byte* to, int64_t room) {
  for (int64_t i = 0; i < room; i += sizeof(pattern))
    std::memcpy(to + i, &pattern, sizeof(pattern));
  std::memcpy(to, from, bytes);
}

void UnpackStrided(const Tile& tile, const Nibbles& nibbles,
                   const std::byte* from, std::byte* to) {
  const auto load = [from, start = nibbles.start](int64_t in) {
    const int64_t index = start + in;
    return std::to_integer<int>(from[index >> 1] >> (4 * (index & 1))) & 0xF;
  };
  const int sign = nibbles.high_half == Nibbles::HighHalf::kSign ? 8 : 0;
  const bool pairs = nibbles.high_half == Nibbles::HighHalf::kPartner;
  ForEachPosition(tile.columns, tile.rows, tile.planes,
                  [=, partner = nibbles.partner](int64_t in, int64_t out) {
                    to[out] = static_cast<std::byte>(
                        pairs ? load(in) | load(in + partner) << 4
                              : (load(in) ^ sign) - sign);
                  });
}

void PackStrided(const Tile& tile, const Nibbles& nibbles,
                 const std::byte* from, std::byte* to) {
  ForEachPosition(tile.columns, tile.rows, tile.planes,
                  [=, start = nibbles.start](int64_t in, int64_t out) {
                    StoreNibble(to, start + out, from[in]);
                  });
  PadNibbles(tile, nibbles, to);
}

void PadNibbles(const Tile& tile, const Nibbles& nibbles, std::byte* to) {
  if (tile.padding == 0) return;
  const auto pair = static_cast<std::byte>(tile.padding_pattern);
  const int64_t start = nibbles.start + tile.columns.count;
  ForEachPosition(tile.rows, tile.planes, {}, [&](int64_t, int64_t row) {
    const int64_t begin = start + row;
    const int64_t end = begin + tile.padding;
    if (begin % 2 != 0) StoreNibble(to, begin, pair);
    if (end % 2 != 0) StoreNibble(to, end - 1, pair);
    std::fill(to + (begin + 1) / 2, to + end / 2, pair);
  });
}

}  // namespace strake::copy_internal
