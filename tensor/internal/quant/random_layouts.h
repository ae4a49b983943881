// Random quantised copies, and their data, for the property tests.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_RANDOM_LAYOUTS_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_RANDOM_LAYOUTS_H_

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "strake/platform/dtype.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {

struct RandomCopy {
  QuantizedLayout from;
  QuantizedLayout to;
  QuantizedCopyOptions options;
  float from_scale = 1;
  float to_scale = 1;

  std::string ToString() const;
};

class RandomLayouts {
 public:
  explicit RandomLayouts(uint64_t seed) : engine_(seed) {}

  bool OneIn(int count) { return Below(count) == 0; }

  // A valid copy of at most about `elements`, with a quantised side.
  RandomCopy Copy(int64_t elements);

  // Two sides with the same groups, whose types may or may not suit a repack.
  RandomCopy Repack();

  // Ordinary numbers, mixed with ties, zeros and at times any bits at all.
  void Fill(const QuantizedLayout& layout, const Memory& memory);

 private:
  int64_t Below(int64_t count) {
    return static_cast<int64_t>(engine_() % count);
  }

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }

  DimVector Dims(int64_t elements, int64_t last_grain);
  DimVector Group(const DimVector& dims);
  // In any order, with blocks, gaps and reversed axes.
  Layout Arranged(DType dtype, const DimVector& dims, bool keeps_rows = false);
  QuantizedLayout Blocks(GgufType type, DimVector dims);
  QuantizedLayout Grouped(const DimVector& dims, const DimVector& group,
                          ScaleRule rule);

  std::mt19937_64 engine_;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_RANDOM_LAYOUTS_H_
