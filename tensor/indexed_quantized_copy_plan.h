// An IndexedCopyPlan whose sides may be quantised. Scales, zero points and
// offsets go with their slices.
//
//   // Looks up rows of a GGUF embedding table.
//   auto plan = IndexedQuantizedCopyPlan::Create(q4_k_table, {f32_rows},
//                                                IndexedAxis::Gather(0));
//   if (!plan.ok()) return plan.status();
//   return plan->Run({table_bytes}, {row_bytes}, {.from = token_ids});

#ifndef STRAKE_TENSOR_INDEXED_QUANTIZED_COPY_PLAN_H_
#define STRAKE_TENSOR_INDEXED_QUANTIZED_COPY_PLAN_H_

#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_indices.h"  // IWYU pragma: export
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {

// Immutable, so threads may share it. Copies of a plan are cheap and share
// their state. A plan that was moved from may only be assigned or destroyed.
class IndexedQuantizedCopyPlan {
 public:
  // Returns what QuantizedCopyPlan::Create() does for one slice. Also returns
  // InvalidArgument for an axis that does not exist, that has no list, that
  // GGUF blocks run along, or along which slices share a scale that is to be
  // written; and Unimplemented if the slice of a four-bit part starts mid-byte,
  // which only BoundCopy takes.
  static absl::StatusOr<IndexedQuantizedCopyPlan> Create(
      const QuantizedLayout& from, const QuantizedLayout& to, IndexedAxis axis,
      const QuantizedCopyOptions& options = {});

  // As IndexedCopyPlan::Run(), with the parts of QuantizedCopyPlan::Run().
  absl::Status Run(const QuantizedBytes& from, const QuantizedBytes& to,
                   const CopyIndices& indices,
                   ParallelFor* parallel_for = nullptr) const;

 private:
  struct State;

  explicit IndexedQuantizedCopyPlan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_INDEXED_QUANTIZED_COPY_PLAN_H_
