// Moves that go one element at a time, and so take any strides.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_SCALAR_MOVES_H_
#define STRAKE_TENSOR_INTERNAL_COPY_SCALAR_MOVES_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "strake/tensor/internal/copy/kernels.h"

namespace strake::copy_internal {

// Takes any tile.
void MoveStrided(const Tile& tile, const std::byte* from, std::byte* to);

// Between four-bit elements and a byte for each. On the packed side, `start`
// and the tile's strides count half bytes.
void UnpackNibbles(const Tile& tile, const std::byte* from, int64_t start,
                   bool is_signed, std::byte* to);
void PackNibbles(const Tile& tile, const std::byte* from, std::byte* to,
                 int64_t start);

// The element at `from`, as often as fits eight bytes.
inline uint64_t RepeatElement(const std::byte* from, int64_t element_bytes) {
  const auto repeat = [from](auto element) {
    std::memcpy(&element, from, sizeof(element));
    return element * (~uint64_t{0} / static_cast<decltype(element)>(-1));
  };
  switch (element_bytes) {
    case 1:
      return repeat(uint8_t{});
    case 2:
      return repeat(uint16_t{});
    case 4:
      return repeat(uint32_t{});
    default:
      return repeat(uint64_t{});
  }
}

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SCALAR_MOVES_H_
