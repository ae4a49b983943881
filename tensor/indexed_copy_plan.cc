// One plan serves every slice, since they differ only in where they start.

#include "strake/tensor/indexed_copy_plan.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/layout.h"

namespace strake {

using copy_internal::SlicePlans;
using copy_internal::Slices;
using copy_internal::Steps;

struct IndexedCopyPlan::State {
  Steps steps;
  Slices from;
  Slices to;
  SlicePlans plans;
};

IndexedCopyPlan::IndexedCopyPlan(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<IndexedCopyPlan> IndexedCopyPlan::Create(
    const Layout& from, const Layout& to, IndexedAxis axis,
    const CopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(copy_internal::CheckWholeLayouts(from, to));
  STRAKE_ASSIGN_OR_RETURN(const Steps steps,
                          Steps::Create(from.dims(), to.dims(), axis));
  axis = steps.axis();
  Slices source(from, axis.axis, options.source_starts_mid_byte);
  Slices target(to, axis.axis, options.destination_starts_mid_byte);
  STRAKE_ASSIGN_OR_RETURN(
      SlicePlans plans, SlicePlans::Create(source, target, axis.axis, options));
  return IndexedCopyPlan(std::make_shared<const State>(
      State{steps, std::move(source), std::move(target), std::move(plans)}));
}

absl::Status IndexedCopyPlan::Run(std::span<const std::byte> from,
                                  std::span<std::byte> to,
                                  const CopyIndices& indices,
                                  ParallelFor* parallel_for) const {
  const State& state = *state_;
  if (std::ssize(from) < source_bytes()) {
    return copy_internal::TooShort("the source", from.size(), source_bytes());
  }
  if (std::ssize(to) < destination_bytes()) {
    return copy_internal::TooShort("the destination", to.size(),
                                   destination_bytes());
  }
  const int64_t count = state.steps.Count(indices);
  if (count < 0) return state.steps.Refusal(indices);

  const auto run = [&](int64_t begin, int64_t end, ParallelFor* threads) {
    return copy_internal::ForEachStep(
        indices, begin, end, [&](int64_t from_index, int64_t to_index) {
          const Slices::Place source = state.from.At(from_index);
          const Slices::Place target = state.to.At(to_index);
          return state.plans.For(source, target)
              .Run(from.subspan(source.byte), to.subspan(target.byte), threads);
        });
  };
  if (parallel_for == nullptr) return run(0, count, nullptr);
  return copy_internal::ShareOutSteps(indices, count, state.to.layout(),
                                      parallel_for, run);
}

int64_t IndexedCopyPlan::source_bytes() const {
  return state_->from.span_bytes();
}

int64_t IndexedCopyPlan::destination_bytes() const {
  return state_->to.span_bytes();
}

}  // namespace strake
