// The kernels of quantised copies. Each works on one dense tile, whose factors
// are f32. Getting a tile into that form is the copy engine's business.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_KERNELS_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "strake/platform/dtype.h"
#include "strake/tensor/quantized_blocks.h"

namespace strake::quant_internal {

// The most that a tile has. Its buffers stay in the first-level cache.
inline constexpr int64_t kMaxTileElements = 4096;
inline constexpr int64_t kMaxTileGroups = 1024;

// One that needs no buffers may have more, which spreads the cost of finding
// it.
inline constexpr int64_t kMaxUnbufferedElements = 4 * kMaxTileElements;

// The length of a small block, and the four-bit codes that fill a shuffle.
inline constexpr int64_t kStep = 32;

// The fused kernels take tiles in which each so many elements share a group.
inline constexpr int64_t kHalfStep = kStep / 2;

inline constexpr float kMaxFusedZeroPoint = 1 << 14;

// A tile as rows that follow each other. A row is runs of elements that share
// their factors, the last perhaps shorter, and its groups are consecutive.
struct Rows {
  int64_t count = 1;
  int64_t length = 1;
  int64_t run = 1;
  const int32_t* first_groups = nullptr;  // One for each row.

  // The group of each half step of the tile, if each has just one; or null.
  const uint16_t* half_step_groups = nullptr;

  int64_t element_count() const { return count * length; }
};

// One of each for every group of a tile, and room for whole vectors.
struct alignas(64) GroupValues {
  float scales[kMaxTileGroups];
  float shifts[kMaxTileGroups];  // Zero points or offsets.
};

// Before its factors are known, a group's greatest value is in `scales` and its
// least in `shifts`.
using GroupRanges = GroupValues;

enum class Shifts : uint8_t { kNone, kZeroPoints, kOffsets };

// How a float type rounds a scale, which is within its range and not negative.
struct ScaleRounding {
  int dropped_bits = 0;  // Of an f32's fraction.
  bool rounds_ties_up = false;
  // Below this, a sum with the anchor rounds, and the result is at least
  // `least`.
  float least_normal = 0;
  float anchor = 0;
  float least = 0;
};

// What computed factors depend on, besides the values.
struct FactorRule {
  bool is_power_of_two = false;
  Shifts shifts = Shifts::kNone;  // With any, the codes span the range.
  float steps = 1;                // What a magnitude or a range is divided by.
  float least_code = 0;           // Less the base zero point, for offsets.
  float largest_scale = 0;
  float largest_offset = 0;
  ScaleRounding rounding;
};

struct Job {
  Rows rows;
  DType codes = DType::kF32;
  const GroupValues* factors = nullptr;
  Shifts shifts = Shifts::kNone;
  float zero_point = 0;  // Unless each group has its own.
  float tensor_scale = 1;
  // Encoding: the quotient is rounded before the zero point is added.
  bool rounds = false;
  // Decoding: the values should go straight to memory.
  bool streams = false;
  // Encoding: bytes from the values to those that are wanted next, or 0.
  int64_t ahead = 0;
  // Encoding: if set, the kernel computes the scales just before it needs them,
  // and writes `factors` through `computed`. Requires: the rule
  // has no shifts, and the rows are one, of whole runs of whole half steps.
  const FactorRule* rule = nullptr;
  GroupValues* computed = nullptr;

  bool HasOnlyScales() const {
    return shifts == Shifts::kNone && zero_point == 0 && tensor_scale == 1;
  }
};

// From codes to values, or back. One that takes f32 may work in place.
using Kernel = void (*)(const Job& job, const std::byte* from, std::byte* to);

// Takes the blocks of `length` elements apart, into s8 codes and factors.
using UnpackKernel = void (*)(const std::byte* blocks, int64_t length,
                              std::byte* codes, GroupValues& factors);

// The kernels of one SIMD target. A `find` gives null if there is no such one.
struct Kernels {
  std::string_view target;

  // Codes held as f32 always have a kernel to f32, and one from it that leaves
  // them to be saturated. The other encoders take no zero point for a float,
  // and for an integer only whole ones up to kMaxFusedZeroPoint.
  Kernel (*find_decoder)(DType codes, DType values, const Rows& rows);
  Kernel (*find_encoder)(DType codes, const Rows& rows);
  // Null without AVX-512. Its kernels are faster, but not for every tile.
  Kernel (*find_wide_encoder)(DType codes, const Rows& rows);

  // These need no factors.
  Kernel (*find_block_decoder)(GgufType type, DType values);
  UnpackKernel (*find_unpacker)(GgufType type);
  Kernel (*find_block_encoder)(GgufType type);

  // Widens the ranges to hold these f32 values, NaNs aside.
  void (*measure)(const Rows& rows, const std::byte* values,
                  GroupRanges& ranges);
  // The two steps from ranges to factors. The scales come out rounded.
  void (*find_scales)(const FactorRule& rule, float tensor_scale, int64_t count,
                      GroupRanges& groups);
  void (*find_shifts)(const FactorRule& rule, float tensor_scale, int64_t count,
                      GroupValues& groups);
};

// The targets that this machine runs, as in the copy engine.
std::span<const Kernels> SupportedKernels();

// Each source of SIMD kernels fills in its own, for one Highway target.
void AddDecodeKernels(int64_t target, Kernels& kernels);
void AddEncodeKernels(int64_t target, Kernels& kernels);

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_KERNELS_H_
