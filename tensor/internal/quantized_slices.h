// Where the parts of a quantised layout's slices lie.

#ifndef STRAKE_TENSOR_INTERNAL_QUANTIZED_SLICES_H_
#define STRAKE_TENSOR_INTERNAL_QUANTIZED_SLICES_H_

#include <array>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::copy_internal {

using quant_internal::kCodes;
using quant_internal::kParts;
using quant_internal::Part;

inline bool WritesPart(const QuantizedCopyOptions& options, Part part) {
  return part == kCodes || options.scales != ScaleRule::kGiven;
}

class QuantizedSlices {
 public:
  // Requires: CheckQuantizedSteps() is OK.
  QuantizedSlices(const QuantizedLayout& layout, int axis);

  // The axis has size 1.
  const QuantizedLayout& layout() const { return slice_; }

  const std::optional<Slices>& part(Part part) const { return parts_[part]; }

  // How many slices of the values share one of the part.
  int64_t Sharing(Part part) const { return part == kCodes ? 1 : group_; }

 private:
  QuantizedLayout slice_;
  std::array<std::optional<Slices>, kParts.size()> parts_;
  int64_t group_ = 1;
};

// The steps of an indexed copy, after all that a plan for one slice cannot see.
absl::StatusOr<Steps> CheckQuantizedSteps(const QuantizedLayout& from,
                                          const QuantizedLayout& to,
                                          IndexedAxis axis,
                                          const QuantizedCopyOptions& options);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_QUANTIZED_SLICES_H_
