#include "strake/tensor/internal/quantized_slices.h"

#include <algorithm>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"

namespace strake::copy_internal {

using quant_internal::LayoutOf;

QuantizedSlices::QuantizedSlices(const QuantizedLayout& layout, int axis)
    : slice_(layout) {
  if (axis != kNoAxis && layout.scales) {
    group_ = layout.group[axis];
    slice_.group[axis] = 1;
  }
  for (const Part part : kParts) {
    const Layout* const whole = LayoutOf(layout, part);
    if (whole == nullptr) continue;
    parts_[part].emplace(*whole, axis, /*starts_mid_byte=*/false);
    *LayoutOf(slice_, part) = parts_[part]->layout();
  }
}

absl::StatusOr<Steps> CheckQuantizedSteps(const QuantizedLayout& from,
                                          const QuantizedLayout& to,
                                          IndexedAxis axis,
                                          const QuantizedCopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(WithContext(from.Validate(), "source"));
  STRAKE_RETURN_IF_ERROR(WithContext(to.Validate(), "destination"));
  for (const Part part : kParts) {
    const Layout* const written = LayoutOf(to, part);
    if (written == nullptr || !WritesPart(options, part)) continue;
    STRAKE_RETURN_IF_ERROR(CheckWholeLayouts(from.codes, *written));
  }
  const DimVector dims = to.dims();
  STRAKE_ASSIGN_OR_RETURN(Steps steps, Steps::Create(from.dims(), dims, axis));
  const int along = steps.axis().axis;
  if ((from.blocks || to.blocks) && along == to.codes.rank() - 1) {
    return absl::InvalidArgumentError(
        "the indexed axis is the last, along which GGUF blocks run");
  }
  if (to.scales && WritesPart(options, quant_internal::kScales) &&
      std::min(to.group[along], dims[along]) > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("the destination's groups span ", to.group[along],
                     " slices of the indexed axis, expected 1 since its scales "
                     "are written"));
  }
  return steps;
}

}  // namespace strake::copy_internal
