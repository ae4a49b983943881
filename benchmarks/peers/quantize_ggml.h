#ifndef STRAKE_BENCHMARKS_PEERS_QUANTIZE_GGML_H_
#define STRAKE_BENCHMARKS_PEERS_QUANTIZE_GGML_H_

#include <cstddef>
#include <functional>
#include <span>

#include "strake/tensor/quantized_layout.h"

namespace strake {

// ggml's copy between rows of GGUF blocks and row-major f32, or from blocks to
// f16.
std::function<void()> PrepareGgml(const QuantizedLayout& from,
                                  const QuantizedLayout& to,
                                  std::span<const std::byte> source,
                                  std::span<std::byte> target);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_PEERS_QUANTIZE_GGML_H_
