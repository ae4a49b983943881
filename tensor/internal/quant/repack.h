// Moves a quantised tensor without dequantising it: one plain copy for each
// part.

#ifndef STRAKE_TENSOR_INTERNAL_QUANT_REPACK_H_
#define STRAKE_TENSOR_INTERNAL_QUANT_REPACK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/quantized_copy_options.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::quant_internal {

// OK if `to` has room for whatever `from` holds, or else InvalidArgument.
// Requires: both are valid, and have the same dims.
absl::Status CheckRepack(const QuantizedLayout& from,
                         const QuantizedLayout& to);

class PartCopies {
 public:
  // Whether layouts can say where each code and factor lies. Blocks with packed
  // scales or split codes have to be unpacked instead.
  static bool CanCopy(const QuantizedLayout& from, const QuantizedLayout& to);

  // Requires: CanCopy(), and CheckRepack() is OK unless both sides are plain.
  static absl::StatusOr<PartCopies> Create(const QuantizedLayout& from,
                                           const QuantizedLayout& to,
                                           const QuantizedCopyOptions& options);

  void Run(const Memory& from, const Memory& to,
           ParallelFor* parallel_for) const;

  std::string Describe() const;

  // Where a part begins, which for blocks is within their bytes.
  struct Place {
    Part part;
    int64_t byte_offset = 0;
  };

 private:
  struct Step {
    CopyPlan plan;
    std::optional<Place> from;  // Or a zero, repeated.
    Place to;
  };

  std::vector<Step> steps_;
};

}  // namespace strake::quant_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANT_REPACK_H_
