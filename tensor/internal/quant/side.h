// One side of a quantised copy, with its axes in the order of a tile's buffers.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_SIDE_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_SIDE_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {

using AxisOrder = absl::InlinedVector<int, 6>;

// Outermost first. The values follow a plain side's memory, so that what has to
// be transposed is the narrow codes.
AxisOrder ChooseAxisOrder(const QuantizedLayout& from,
                          const QuantizedLayout& to);

struct Side {
  // Requires: `given` is valid and not empty, and any blocks stay on the last
  // axis.
  Side(const QuantizedLayout& given, const AxisOrder& order);

  int rank() const { return static_cast<int>(dims.size()); }

  // So many `values` along an axis take so many `elements` of a part.
  struct Ratio {
    int64_t values = 1;
    int64_t elements = 1;
  };
  Ratio RatioOf(Part part, int axis) const;

  // The elements of a part that a box of values takes.
  DimVector Extents(Part part, absl::Span<const int64_t> box) const;

  QuantizedLayout layout;
  DimVector dims;
  // No larger than the dims, and set even if the layout is plain or blocks.
  DimVector group;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_SIDE_H_
