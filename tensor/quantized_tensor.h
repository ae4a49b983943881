// A quantised tensor in any memory space, and copies to and from one.
//
//   QuantizedTensor weights = *QuantizedTensor::Create(
//       *GptqLayout({.k = k, .n = n}, GptqVersion::k1),
//       {.codes = qweight, .scales = scales, .zero_points = qzeros});
//   absl::Status status = Copy(weights, device_f16);

#ifndef STRAKE_TENSOR_QUANTIZED_TENSOR_H_
#define STRAKE_TENSOR_QUANTIZED_TENSOR_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"
#include "strake/tensor/tensor.h"

namespace strake {

// A shared reference, as a Tensor is. Its parts may be in different spaces.
class QuantizedTensor {
 public:
  // A placeholder to assign to.
  QuantizedTensor() = default;

  // A plain tensor, so that either side of Copy() may be one.
  QuantizedTensor(Tensor plain);  // NOLINT(google-explicit-constructor)

  // Each tensor has its part's layout; or it is contiguous and holds just that
  // part's bytes, in the part's type or an integer one, as a file's s32 holds
  // eight codes. Returns what Validate()
  // does, or InvalidArgument for a part that is missing or does not fit.
  static absl::StatusOr<QuantizedTensor> Create(QuantizedLayout layout,
                                                QuantizedParts<Tensor> parts);

  // A buffer for each part, with unspecified content.
  static absl::StatusOr<QuantizedTensor> Allocate(
      const std::shared_ptr<MemorySpace>& space, QuantizedLayout layout,
      float tensor_scale = 1);

  const QuantizedLayout& layout() const { return layout_; }
  DimVector dims() const { return layout_.dims(); }

  // Each has the layout that layout() gives it.
  const QuantizedParts<Tensor>& parts() const { return parts_; }

  // A view, as Tensor::Slice() makes. Also returns InvalidArgument for a cut
  // that would leave groups, or GGUF blocks, out of step.
  absl::StatusOr<QuantizedTensor> Slice(int axis, int64_t begin,
                                        int64_t end) const;

 private:
  QuantizedLayout layout_;
  QuantizedParts<Tensor> parts_;
};

// Does what QuantizedCopyPlan does, and keeps every part coherent as Copy() in
// copy.h does, whose errors it shares. Parts that the host cannot map go
// through staging, in pieces of whole groups. The two sides may overlap.
absl::Status Copy(const QuantizedTensor& from, const QuantizedTensor& to,
                  const QuantizedCopyOptions& options = {},
                  const CopyResources& resources = {});

}  // namespace strake

#endif  // STRAKE_TENSOR_QUANTIZED_TENSOR_H_
