// The kernels of an image plan. Each makes one row of a strip: the first three
// resize a group's components, and the last blends two such rows into pixels.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_KERNELS_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_KERNELS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/sampling.h"

namespace strake::image_internal {

inline constexpr int64_t kMaxStripWidth = 1024;

// Kernels work in whole vectors, so they may pass the end of one of our own
// rows by fewer than this many elements.
inline constexpr int64_t kOverhang = 64;

// A resized component keeps this many bits below a grey level: the colour
// matrix would triple the error of whole levels.
inline constexpr int kFractionBits = 7;

struct alignas(64) ComponentRow {
  int16_t values[kMaxStripWidth + kOverhang];
};

// One result from two samples of a row. With the near byte below the far one in
// a 16-bit pair, it is the sum of the high halves of (pair << 8) * near_weight
// and pair * far_weight. The first weight makes up for the near byte's part in
// the second product, which saves taking the pair apart.
struct ColumnTap {
  int32_t near_byte;
  int32_t far_byte;
  uint16_t near_weight;
  uint16_t far_weight;
};

// What a shuffle picks its bytes from, however wide a vector is.
inline constexpr int64_t kWindowBytes = 16;

// ColumnTaps for vectors. A block is one vector of pairs, and each 16 bytes of
// it are picked from the same number of windows into the row.
struct ShuffleTable {
  int64_t block_count;
  int64_t window_count;
  // For each block and window, where it starts for each 16 bytes of the block.
  const int32_t* window_starts;
  // For each block: the near weights, the far weights, and each window's
  // indices of the first component, with the top bit set for those it lacks.
  const uint8_t* vectors;
};

// Turns the components Y, U, V or R, G, B into the destination's channels.
struct ColorMix {
  enum class Kind : uint8_t {
    kNone,      // Each channel is its component.
    kYuvToRgb,  // R takes no U, B takes no V, and all take the same of Y.
    kGrey,      // One channel.
  };

  static constexpr int kFactorBits = 13;
  static constexpr int kSumBits = kFractionBits + kFactorBits - 15;

  Kind kind = Kind::kNone;
  std::array<std::array<int16_t, kMaxComponents>, kMaxComponents> factors = {};
  std::array<int16_t, kMaxComponents> biases = {};  // With half a level.
};

// A component in the two rows between which a row of the picture lies.
struct RowPair {
  const int16_t* first;
  const int16_t* second;
  int16_t second_weight;
};

// One row of pixels to make.
struct PixelRow {
  int64_t width;
  int channel_count;
  std::array<RowPair, kMaxComponents> components;
  std::array<uint8_t*, kMaxComponents> channels;
};

// The kernels of one SIMD target.
struct Kernels {
  int64_t vector_bytes;

  // Null if the target cannot shuffle bytes. Prefetches the same places `ahead`
  // bytes on.
  void (*shuffle_columns)(const Group& group, const ShuffleTable& table,
                          const uint8_t* row, int64_t ahead, ComponentRow* to);
  void (*pick_columns)(const Group& group, std::span<const ColumnTap> taps,
                       const uint8_t* row, ComponentRow* to);
  void (*average)(const Group& group, std::span<const Cover> columns,
                  const Cover& rows, const PlaneRows& plane, ComponentRow* to);
  void (*make_pixels)(const ColorMix& mix, const PixelRow& row);
};

// Requires: `target` is one of CopyPlan::SimdTargets().
Kernels KernelsFor(std::string_view target);

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_KERNELS_H_
