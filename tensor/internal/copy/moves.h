// Picks the kernel that moves a tile, from its strides and extents.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_MOVES_H_
#define STRAKE_TENSOR_INTERNAL_COPY_MOVES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "strake/tensor/internal/copy/kernels.h"

namespace strake::copy_internal {

// The axes of a tile. They are as in kernels.h.
enum TileAxis : uint8_t { kColumns, kRows, kPlanes, kVolumes };
inline constexpr std::array kTileAxes = {kColumns, kRows, kPlanes, kVolumes};

template <typename T>
using PerAxis = std::array<T, kTileAxes.size()>;

// What a move takes. If there is padding, it follows the highest address of the
// first axis. Otherwise the order of the axes does not matter.
struct MoveShape {
  PerAxis<Extent> axes;
  int64_t element_bytes = 1;
  int64_t padding = 0;
  uint64_t padding_pattern = 0;
};

// A kernel, and the fewest and widest axes that it can see the shape as.
class Move {
 public:
  Move() = default;
  Move(const Kernels& kernels, const MoveShape& shape);

  // With the source, or the destination, in four-bit elements.
  static Move Unpacking(const Kernels& kernels, const MoveShape& shape);
  static Move Packing(const Kernels& kernels, const MoveShape& shape);

  void Run(int64_t readable_bytes, const Hints& hints, const std::byte* from,
           std::byte* to) const {
    const Visit visit = {readable_bytes - from_start_,
                         {hints.from_ahead, hints.stream}};
    if (calls_ == 1)
      return kernel_(tile_, visit, from + from_start_, to + to_start_);
    RunVolumes(visit, from + from_start_, to + to_start_);
  }

  // On the four-bit side, the pointer is the start of the span.
  void Unpack(Nibbles nibbles, const std::byte* from, std::byte* to) const;
  void Pack(Nibbles nibbles, const std::byte* from, std::byte* to) const;

  std::string_view name() const { return name_; }

 private:
  void RunVolumes(Visit visit, const std::byte* from, std::byte* to) const;
  void Simplify(const MoveShape& shape);
  void Reverse(Extent& axis);
  void DropColumns();
  void Choose(const Kernels& kernels);
  bool TryShuffle(const Kernels& kernels);
  bool TryFillingBlockVectors();
  bool TryTransposes(const Kernels& kernels);
  bool Use(MoveKernel kernel, const char* name);

  Tile tile_;
  int64_t calls_ =
      1;  // Of the kernel: one for each volume, unless it takes them.
  int64_t from_start_ = 0;
  int64_t to_start_ = 0;
  MoveKernel kernel_ = nullptr;
  NibbleKernel nibble_kernel_ = nullptr;
  const char* name_ = "";
};

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_MOVES_H_
