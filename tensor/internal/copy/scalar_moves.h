// Moves that go one element at a time, and so take any strides.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_SCALAR_MOVES_H_
#define STRAKE_TENSOR_INTERNAL_COPY_SCALAR_MOVES_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "strake/tensor/internal/copy/kernels.h"

namespace strake::copy_internal {

// Takes any tile.
void MoveStrided(const Tile& tile, const Visit& visit, const std::byte* from,
                 std::byte* to);

// NibbleKernels that take any tile.
void UnpackStrided(const Tile& tile, const Nibbles& nibbles,
                   const std::byte* from, std::byte* to);
void PackStrided(const Tile& tile, const Nibbles& nibbles,
                 const std::byte* from, std::byte* to);

// Writes just the padding of a tile with a four-bit destination.
void PadNibbles(const Tile& tile, const Nibbles& nibbles, std::byte* to);

inline void StoreNibble(std::byte* data, int64_t index, std::byte value) {
  const int64_t shift = 4 * (index & 1);
  std::byte& pair = data[index >> 1];
  pair = (pair & (std::byte{0xF0} >> shift)) |
         ((value & std::byte{0x0F}) << shift);
}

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

// Fills `room` bytes, a multiple of 8, with `bytes` of the source and then with
// the pattern. It serves a load that would otherwise pass the source's end.
void PadPiece(const std::byte* from, int64_t bytes, uint64_t pattern,
              std::byte* to, int64_t room);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_SCALAR_MOVES_H_
