// The layouts of well-known quantised formats.
//
//   QuantizedLayout layout = *GgufLayout(GgufType::kQ4_K, {4096, 11008});
//   QuantizedLayout rows = *GroupedLayout(DType::kS8, {tokens, 4096}, {1,
//   4096});
//
// Each function returns InvalidArgument for sizes that its format cannot have,
// or what a Layout's factories do.

#ifndef STRAKE_TENSOR_QUANTIZED_FORMATS_H_
#define STRAKE_TENSOR_QUANTIZED_FORMATS_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {

// The types of the parts beside the codes.
struct FactorTypes {
  DType scales = DType::kF32;
  std::optional<DType> zero_points;
  std::optional<DType> offsets;
};

// Every part row-major, for any group shape.
absl::StatusOr<QuantizedLayout> GroupedLayout(DType codes,
                                              absl::Span<const int64_t> dims,
                                              absl::Span<const int64_t> group,
                                              const FactorTypes& types = {});

// That of ONNX's QuantizeLinear and DequantizeLinear with a `block_size`. A
// negative axis counts from the last.
absl::StatusOr<QuantizedLayout> OnnxBlockedLayout(
    DType codes, absl::Span<const int64_t> dims, int axis, int64_t block_size,
    const FactorTypes& types = {});

// The weights of a linear layer with k inputs and n outputs, in groups along k.
struct PackedWeights {
  int64_t k = 0;
  int64_t n = 0;
  int64_t group_size = 128;
  DType codes = DType::kU4;  // Or kU8.
  DType scales = DType::kF16;
};

// ONNX Runtime's MatMulNBits, with the dims n x k. Rows hold whole groups. Zero
// points of the codes' type are packed, each row padded to a byte; they may
// also be floats. With none, the zero point is the middle code.
absl::StatusOr<QuantizedLayout> MatMulNBitsLayout(
    const PackedWeights& weights,
    std::optional<DType> zero_points = std::nullopt);

// GPTQ's qweight, scales and qzeros, with the dims n x k. Version 1, whose
// checkpoint format is "gptq", stores each zero point less 1. Groups are runs
// of k, so a `g_idx` that reorders them is not applied.
enum class GptqVersion : uint8_t { k1 = 1, k2 = 2 };
absl::StatusOr<QuantizedLayout> GptqLayout(const PackedWeights& weights,
                                           GptqVersion version);

// AWQ's qweight, scales and qzeros in its GEMM order, with the dims n x k. The
// codes are u4.
absl::StatusOr<QuantizedLayout> AwqLayout(const PackedWeights& weights);

// f8e4m3fn with an f32 scale for each 128x128 of the last two axes.
absl::StatusOr<QuantizedLayout> Fp8BlockLayout(absl::Span<const int64_t> dims);

// f4e2m1 with an f8e8m0 scale for every 32 along the last axis, as OCP has it.
absl::StatusOr<QuantizedLayout> Mxfp4Layout(absl::Span<const int64_t> dims);

// f4e2m1 with an f8e4m3fn scale for every 16 along the last axis. The tensor's
// own scale comes with its bytes, in QuantizedParts.
absl::StatusOr<QuantizedLayout> Nvfp4Layout(absl::Span<const int64_t> dims);

// Rows of blocks with no gaps, or a row-major tensor if `type` is a plain one.
// The dims are outermost first, the reverse of a GGUF file's, and the last is a
// multiple of the block's length. Unimplemented if Strake cannot read the type.
absl::StatusOr<QuantizedLayout> GgufLayout(GgufType type,
                                           absl::Span<const int64_t> dims);

}  // namespace strake

#endif  // STRAKE_TENSOR_QUANTIZED_FORMATS_H_
