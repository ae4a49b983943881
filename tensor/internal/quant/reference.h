// What quantised copies promise, one element at a time.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_REFERENCE_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_REFERENCE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {

// In row-major order.
std::vector<float> ReferenceValues(const QuantizedLayout& layout,
                                   const Memory& memory);

// Writes all that a plan would. Requires: the rule is not kRepack.
void ReferenceWrite(std::span<const float> values,
                    const QuantizedLayout& layout,
                    const QuantizedCopyOptions& options, const Memory& memory);

// Element `index` of one GGUF block, and a whole block from 32 values.
float ReferenceBlockValue(GgufType type, const std::byte* block, int index);
void ReferenceWriteBlock(GgufType type, std::span<const float> values,
                         std::byte* block);

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_REFERENCE_H_
