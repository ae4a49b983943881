// The kernels of the copy engine. Each handles one tile, of any extents; what
// to tile and in which order is the business of tiling.h.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_KERNELS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_KERNELS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "strake/platform/dtype.h"

namespace strake::copy_internal {

inline constexpr int64_t kLineBytes = 64;

// Advice on memory traffic, which a kernel is free to ignore.
struct Hints {
  // Bytes to the next tile's source, which is worth prefetching; or 0.
  int64_t from_ahead = 0;
  // The copy outgrows the caches. Whole lines should go straight to memory.
  bool stream = false;
};

// Strides count bytes.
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
  int64_t element_bytes = 1;  // 1, 2, 4 or 8.
  // Elements of padding to write after the columns of each row.
  int64_t padding = 0;
  uint64_t padding_pattern = 0;  // One element, repeated.
  // How far from the tile's first element the source may be loaded.
  int64_t readable_bytes = 0;
  Hints hints;
};

// Whether each plane lengthens the destination's rows.
inline bool PlanesContinueRows(const Tile& tile) {
  return tile.padding == 0 && tile.planes.count > 1 &&
         tile.planes.to_stride == tile.columns.count * tile.element_bytes;
}

using MoveKernel = void (*)(const Tile& tile, const std::byte* from,
                            std::byte* to);

// One of the two scaling steps, as it applies to some Lines. Element x of line
// y uses entry x * along + y * across of each table.
struct Factors {
  const float* scales = nullptr;         // Null if the step is absent.
  const float* offsets = nullptr;        // In the source step.
  const int32_t* zero_points = nullptr;  // In the destination step.
  int64_t along = 0;                     // 0 or 1.
  int64_t across = 0;
  // Multiplying by 1 / scale gives the same bits as dividing.
  bool exact_reciprocals = false;
};

// Runs of elements, contiguous on both sides, that change their type. Four-bit
// elements take a byte each here.
struct Lines {
  int64_t length = 1;
  Extent lines;
  DType from_dtype = DType::kF32;
  DType to_dtype = DType::kF32;
  Factors factors;
  Hints hints;
};

using NumberKernel = void (*)(const Lines& lines, const std::byte* from,
                              std::byte* to);

// The SIMD number kernels need lines at least this long.
inline constexpr int64_t kMinLineLength = 16;

// The narrow kernels take from 2 to this many channels.
inline constexpr int64_t kMaxChannels = 4;

// The kernels of one SIMD target. moves.h says which tiles each move takes.
struct Kernels {
  // Indexed by log2(element_bytes).
  using BySize = std::array<MoveKernel, 4>;
  // Indexed by the dtype's number. Null where there is no SIMD kernel.
  using ByDType = std::array<NumberKernel, kAllDTypes.size() + 1>;

  std::string_view target;
  MoveKernel runs;
  MoveKernel padded_runs;
  MoveKernel broadcast;
  BySize reverse;
  BySize transpose;
  BySize ragged_transpose;
  BySize interleave;
  BySize deinterleave;
  ByDType decode;  // To f32, then the source step.
  ByDType encode;  // The destination step, then from f32.
};

// The targets that this machine runs, fastest first. Never empty.
std::span<const Kernels> SupportedKernels();

// Makes this thread's streamed stores visible, as ordinary ones would be.
void FinishStreaming();

// Each source of SIMD kernels fills in its own, for one Highway target.
void AddRunKernels(int64_t target, Kernels& kernels);
void AddTransposeKernels(int64_t target, Kernels& kernels);
void AddRaggedKernels(int64_t target, Kernels& kernels);
void AddChannelKernels(int64_t target, Kernels& kernels);
void AddNumberKernels(int64_t target, Kernels& kernels);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_KERNELS_H_
