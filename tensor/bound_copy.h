// A copy that is planned once for two tensors, and run many times. It may take
// indices when it runs, as a paged cache or an embedding table needs.
//
//   // key is f32[1x8x128], and cache is f16[SLOTSx8x128], in any two spaces.
//   auto append = BoundCopy::Create(key, cache, IndexedAxis::Scatter(0));
//   if (!append.ok()) return append.status();
//   return append->Run({.to = {slot}});
//
// copy_indices.h has the rules for indices.

#ifndef STRAKE_TENSOR_BOUND_COPY_H_
#define STRAKE_TENSOR_BOUND_COPY_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_indices.h"  // IWYU pragma: export
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"

namespace strake {

namespace copy_internal {
class Mover;
}  // namespace copy_internal

// Keeps both tensors and its staging alive, but holds no access between runs.
// One thread at a time may run it. A copy that was moved from may only be
// assigned or destroyed.
class BoundCopy {
 public:
  // Return what CanCopy() does, or with an axis IndexedCopyPlan::Create(); and
  // ResourceExhausted if there is no memory for staging. What `resources`
  // points to must outlive the result.
  static absl::StatusOr<BoundCopy> Create(const Tensor& from, const Tensor& to,
                                          const CopyOptions& options = {},
                                          const CopyResources& resources = {});
  static absl::StatusOr<BoundCopy> Create(const Tensor& from, const Tensor& to,
                                          IndexedAxis axis,
                                          const CopyOptions& options = {},
                                          const CopyResources& resources = {});

  // Either side may be quantised, and its scales go with their slices. Return
  // what QuantizedCopyPlan::Create() does, or with an axis
  // IndexedQuantizedCopyPlan::Create(); and InvalidArgument if the two sides
  // overlap. A part that the host cannot map is staged a whole slice at a time.
  static absl::StatusOr<BoundCopy> Create(
      const QuantizedTensor& from, const QuantizedTensor& to,
      const QuantizedCopyOptions& options = {},
      const CopyResources& resources = {});
  static absl::StatusOr<BoundCopy> Create(
      const QuantizedTensor& from, const QuantizedTensor& to, IndexedAxis axis,
      const QuantizedCopyOptions& options = {},
      const CopyResources& resources = {});

  BoundCopy(BoundCopy&&) noexcept;
  BoundCopy& operator=(BoundCopy&&) noexcept;
  ~BoundCopy();

  // Does what Copy() does, with its errors. On a side with a list it accesses
  // only the slices named, so threads may work on different slices of one
  // tensor. Bad indices, and a conflict with an access that was live at the
  // start, are found before anything is written.
  //
  // It neither plans nor allocates, except the first time that a space declines
  // to copy on its device, or that overlapping tensors get this many indices.
  absl::Status Run(const CopyIndices& indices = {});

 private:
  explicit BoundCopy(std::unique_ptr<copy_internal::Mover> mover);

  std::unique_ptr<copy_internal::Mover> mover_;
};

// An indexed copy that is bound, run once and dropped.
//
//   absl::Status status = IndexedCopy(table, rows, /*axis=*/0, {.from = ids});
absl::Status IndexedCopy(const Tensor& from, const Tensor& to, int axis,
                         const CopyIndices& indices,
                         const CopyOptions& options = {},
                         const CopyResources& resources = {});
absl::Status IndexedCopy(const QuantizedTensor& from, const QuantizedTensor& to,
                         int axis, const CopyIndices& indices,
                         const QuantizedCopyOptions& options = {},
                         const CopyResources& resources = {});

}  // namespace strake

#endif  // STRAKE_TENSOR_BOUND_COPY_H_
