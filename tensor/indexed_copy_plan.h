// Copies the slices that a list of indices picks along one axis, converting and
// reordering them as CopyPlan does. Plan once, and give the indices to Run().
//
//   // Appends tokens to a paged cache.
//   auto plan = IndexedCopyPlan::Create(tokens_f32, cache_f16,
//                                       IndexedAxis::Scatter(0));
//   if (!plan.ok()) return plan.status();
//   return plan->Run(token_bytes, cache_bytes, {.to = slots});
//
// copy_indices.h has the rules. For quantised slices, see
// indexed_quantized_copy_plan.h, and for tensors, bound_copy.h.

#ifndef STRAKE_TENSOR_INDEXED_COPY_PLAN_H_
#define STRAKE_TENSOR_INDEXED_COPY_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_indices.h"  // IWYU pragma: export
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake {

// Immutable, so threads may share it. Copies of a plan are cheap and share
// their state. A plan that was moved from may only be assigned or destroyed.
class IndexedCopyPlan {
 public:
  // Returns what CopyPlan::Create() does for one slice, and InvalidArgument for
  // an axis that does not exist, that has no list, or that a scaling varies
  // along. Scales that go with their slices are those of a quantised layout.
  static absl::StatusOr<IndexedCopyPlan> Create(
      const Layout& from, const Layout& to, IndexedAxis axis,
      const CopyOptions& options = {});

  // The spans are those of the whole layouts, and all else that CopyPlan::Run()
  // says holds too. Also returns InvalidArgument, and writes nothing, if the
  // lists are not the planned ones or have the wrong length.
  //
  // Requires: no slice that is read shares a byte with one that is written.
  absl::Status Run(std::span<const std::byte> from, std::span<std::byte> to,
                   const CopyIndices& indices,
                   ParallelFor* parallel_for = nullptr) const;

  // The least sizes of Run()'s spans.
  int64_t source_bytes() const;
  int64_t destination_bytes() const;

 private:
  struct State;

  explicit IndexedCopyPlan(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_INDEXED_COPY_PLAN_H_
