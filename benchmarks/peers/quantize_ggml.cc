#include "strake/benchmarks/peers/quantize_ggml.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ggml-cpu.h"
#include "ggml.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {

std::function<void()> PrepareGgml(const QuantizedLayout& from,
                                  const QuantizedLayout& to,
                                  std::span<const std::byte> source,
                                  std::span<std::byte> target) {
  ggml_cpu_init();
  const int64_t rows = from.dims()[0];
  const int64_t length = from.dims()[1];
  if (to.blocks) {
    const ggml_from_float_t write =
        ggml_get_type_traits_cpu(static_cast<ggml_type>(*to.blocks))
            ->from_float;
    return [=] {
      write(reinterpret_cast<const float*>(source.data()), target.data(),
            rows * length);
    };
  }
  const ggml_to_float_t read =
      ggml_get_type_traits(static_cast<ggml_type>(*from.blocks))->to_float;
  if (to.codes.dtype() == DType::kF32) {
    return [=] {
      read(source.data(), reinterpret_cast<float*>(target.data()),
           rows * length);
    };
  }
  // A row at a time stays in the cache.
  return [=, row = std::vector<float>(length),
          row_bytes = from.codes.dims()[1]]() mutable {
    for (int64_t y = 0; y < rows; ++y) {
      read(source.data() + y * row_bytes, row.data(), length);
      ggml_cpu_fp32_to_fp16(
          row.data(),
          reinterpret_cast<ggml_fp16_t*>(target.data()) + y * length, length);
    }
  };
}

}  // namespace strake
