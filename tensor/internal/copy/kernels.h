// The kernels of the copy engine. Each handles one tile; what to tile and in
// which order is the business of tiling.h.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_KERNELS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_KERNELS_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string_view>

#include "strake/platform/dtype.h"

namespace strake::copy_internal {

inline constexpr int64_t kLineBytes = 64;

// The first-level cache repeats every 4 KiB, and has 8 ways or a few more.
inline constexpr int64_t kCacheWayBytes = 4096;
inline constexpr int64_t kCacheWays = 8;

// What shuffles work within, however wide a vector is.
inline constexpr int64_t kPieceBytes = 16;

// Advice on memory traffic, which a kernel is free to ignore.
struct Hints {
  // Bytes to the next tile's source, which is worth prefetching; or 0.
  int64_t from_ahead = 0;
  // The copy outgrows the caches. Whole lines should go straight to memory.
  bool stream = false;
};

// Strides count bytes, or half bytes on a four-bit side.
struct Extent {
  int64_t count = 1;
  int64_t from_stride = 0;
  int64_t to_stride = 0;
};

// Elements that move without conversion. `columns` is the axis along which the
// destination is densest.
struct Tile {
  Extent columns;
  Extent rows;
  Extent planes;
  Extent volumes;  // Only the ragged transpose looks beyond the first.
  int64_t element_bytes = 1;  // 1, 2, 4 or 8.
  // Elements of padding to write after the columns of each row.
  int64_t padding = 0;
  uint64_t padding_pattern = 0;  // One element, repeated.
};

// Into a table of kernels for each size of element.
inline int SizeIndex(const Tile& tile) {
  return std::countr_zero(static_cast<uint64_t>(tile.element_bytes));
}

// What changes from one run of a tile to the next.
struct Visit {
  // How far from the tile's first element the source may be loaded.
  int64_t readable_bytes = 0;
  Hints hints;
};

using MoveKernel = void (*)(const Tile& tile, const Visit& visit,
                            const std::byte* from, std::byte* to);

// Whether each plane lengthens the destination's rows, which need it to fill
// their vectors.
inline bool PlanesContinueRows(const Tile& tile) {
  const int64_t row_bytes = tile.columns.count * tile.element_bytes;
  return tile.padding == 0 && tile.planes.count > 1 &&
         tile.planes.to_stride == row_bytes && row_bytes % kLineBytes != 0;
}

// The interleaving kernels take from 2 to this many channels.
inline constexpr int64_t kMaxChannels = 4;

// The bytes of the source from the lowest of a row's columns to the highest.
inline int64_t RowWindowBytes(const Tile& tile) {
  return (tile.columns.count - 1) * std::abs(tile.columns.from_stride) +
         tile.element_bytes;
}

// Where a tile's four-bit elements lie, and what their bytes hold.
struct Nibbles {
  enum class HighHalf : uint8_t { kZero, kSign, kPartner };

  int64_t start = 0;  // In half bytes.
  HighHalf high_half = HighHalf::kZero;
  int64_t partner = 0;     // Half bytes from an element to its partner.
  int64_t from_ahead = 0;  // As in Hints.
};

// Between four-bit elements and a byte for each.
using NibbleKernel = void (*)(const Tile& tile, const Nibbles& nibbles,
                              const std::byte* from, std::byte* to);

// Scales or zero points. Element x of line y uses *At(x, y).
template <typename T>
struct LineOperand {
  const T* data = nullptr;  // If null, the strides are 0.
  int64_t along = 0;        // For a kernel, 0 or 1.
  int64_t across = 0;
  // The values along a line repeat with a period of this plus 1, a power of
  // two. They go on for kMaxBlockLength past the first period.
  int64_t period_mask = -1;
  int64_t deep = 0;  // To the next plane. It counts only if `along` is 1.

  const T* At(int64_t x, int64_t y) const {
    return data + ((x & period_mask) * along + y * across);
  }
};

// round(((x - offset) * scale) / divisor) + zero point.
struct LineFactors {
  LineOperand<float> offsets;
  LineOperand<float> scales;
  LineOperand<float> divisors;
  LineOperand<int32_t> zero_points;

  bool IsScaled() const {
    return scales.data != nullptr || divisors.data != nullptr;
  }
  bool VariesAlong() const {
    return (offsets.along | scales.along | divisors.along |
            zero_points.along) != 0;
  }
  bool VariesAcross() const {
    return (offsets.across | scales.across | divisors.across |
            zero_points.across) != 0;
  }

  template <typename Function>
  void ForEachPresent(Function function) {
    if (offsets.data != nullptr) function(offsets);
    if (scales.data != nullptr) function(scales);
    if (divisors.data != nullptr) function(divisors);
    if (zero_points.data != nullptr) function(zero_points);
  }
};

// What a number kernel turns into what.
struct Cast {
  DType from;
  DType to;
  // What a result takes: four-bit ones may have a byte each.
  int to_bits;
  // From a wide type to f32: keeps this many bits, and sets the last if others
  // are lost, so that a second rounding is as good as the only one. With 0, it
  // rounds to nearest.
  int odd_bits = 0;
  // The source is a four-bit float that has a byte for each element.
  bool from_unpacked = false;
};

// Runs of elements, contiguous on both sides, that change their type. They
// start and end with whole bytes, and the strides count bytes.
struct Lines {
  int64_t length = 1;
  Extent lines;
  // Only `convert` and `convert_long` look beyond the first.
  Extent planes;
  Cast cast;
  LineFactors factors;
  Hints hints;
};

using NumberKernel = void (*)(const Lines& job, const std::byte* from,
                              std::byte* to);

// The number and nibble kernels need this many elements to fill their vectors.
inline constexpr int64_t kMinLineLength = 16;

// A line this long fills the widest vectors.
inline constexpr int64_t kLongLineLength = 32;

// The most that a number kernel converts in one step.
inline constexpr int64_t kMaxBlockLength = 2 * kLongLineLength;

// The types with values that neither f32 nor s32 holds.
constexpr bool IsWide(DType dtype) {
  return BitWidth(dtype) > 32 || dtype == DType::kU32;
}

// The types that fill tensors, and so are worth more code. None is wide.
constexpr bool IsCommon(DType dtype) {
  if (IsInteger(dtype)) return BitWidth(dtype) <= 8 || dtype == DType::kS32;
  return IsFloat(dtype) && BitWidth(dtype) >= 8 && BitWidth(dtype) <= 32 &&
         dtype != DType::kF8E8M0;
}

// The kernels of one SIMD target. moves.cc says which tiles each move takes.
struct Kernels {
  using BySize = std::array<MoveKernel, 4>;

  std::string_view target;
  int64_t highway_target;
  int64_t vector_bytes;
  MoveKernel runs;
  MoveKernel padded_runs;
  MoveKernel broadcast;
  MoveKernel shuffle;  // Null if the target cannot shuffle bytes.
  BySize reverse;
  BySize transpose;
  // Only the cache lines that the rows start or end within. Null on SSE2.
  BySize transpose_seams;
  MoveKernel ragged_transpose;
  BySize interleave;
  BySize deinterleave;
  // These two are null on SSE2. The first is for elements of 1, 2 and 4 bytes;
  // the second for 8 channels of one byte, 8 of two, and 16 of one.
  std::array<MoveKernel, 3> interleave_padded;
  std::array<MoveKernel, 3> interleave_block;
  NibbleKernel unpack;
  NibbleKernel pack;
  // Between any types but the wide ones, by way of f32, with the factors. An
  // s32 takes no zero point.
  NumberKernel convert;
  // The same between common types, for kLongLineLength and more.
  NumberKernel convert_long;
  // From f32 to f16 or bf16 without factors, or to s8 or u8 with at most a
  // divisor for each line and one zero point. The lines, at least
  // kLongLineLength of at least four elements, are the columns of the
  // destination, whose rows lie `row_stride` bytes apart. If it returns false,
  // the job is still to do. Null on a fallback target.
  bool (*narrow_transposed)(const Lines& job, int64_t row_stride,
                            const std::byte* from, std::byte* to);
  // Between any types of 32 and 64 bits, or from one to bool, without factors.
  NumberKernel (*find_wide_cast)(DType from, DType to);
};

// The targets that this machine runs, fastest first. Never empty.
std::span<const Kernels> SupportedKernels();

// Makes this thread's streamed stores visible, as ordinary ones would be.
void FinishStreaming();

// Each source of SIMD kernels fills in its own, for one Highway target.
void AddMoveKernels(int64_t target, Kernels& kernels);
void AddNumberKernels(int64_t target, Kernels& kernels);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_KERNELS_H_
