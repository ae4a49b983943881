// What the GGUF blocks that Strake reads hold, once they are taken apart.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_FORMAT_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_FORMAT_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "strake/platform/dtype.h"
#include "strake/tensor/quantized_blocks.h"

namespace strake::quant_internal {

struct BlockFormat {
  GgufType type;
  int64_t length;
  int64_t bytes;
  int64_t group;  // The elements that share a scale.
  int least_code;
  int largest_code;
  DType factors;  // The narrowest type that holds them.
  bool has_offsets;
};

// clang-format off
inline constexpr auto kBlockFormats = std::to_array<BlockFormat>({
    {GgufType::kQ4_0, 32, 18, 32, -8, 7, DType::kF16, false},
    {GgufType::kQ4_1, 32, 20, 32, 0, 15, DType::kF16, true},
    {GgufType::kQ5_0, 32, 22, 32, -16, 15, DType::kF16, false},
    {GgufType::kQ5_1, 32, 24, 32, 0, 31, DType::kF16, true},
    {GgufType::kQ8_0, 32, 34, 32, -128, 127, DType::kF16, false},
    {GgufType::kQ2_K, 256, 84, 16, 0, 3, DType::kF32, true},
    {GgufType::kQ3_K, 256, 110, 16, -4, 3, DType::kF32, false},
    {GgufType::kQ4_K, 256, 144, 32, 0, 15, DType::kF32, true},
    {GgufType::kQ5_K, 256, 176, 32, 0, 31, DType::kF32, true},
    {GgufType::kQ6_K, 256, 210, 16, -32, 31, DType::kF32, false},
    {GgufType::kMxfp4, 32, 17, 32, -12, 12, DType::kF32, false},
});
// clang-format on

// Requires: `type` is one of the enumerators.
constexpr const BlockFormat& FormatOf(GgufType type) {
  size_t i = 0;
  while (kBlockFormats[i].type != type) ++i;
  return kBlockFormats[i];
}

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_BLOCK_FORMAT_H_
