#include "strake/tensor/indexed_quantized_copy_plan.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quantized_slices.h"
#include "strake/tensor/internal/slices.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {
namespace {

using copy_internal::QuantizedSlices;
using quant_internal::At;
using quant_internal::kParts;
using quant_internal::Part;

absl::Status CheckWholeBytes(std::string_view side,
                             const QuantizedSlices& slices) {
  for (const Part part : kParts) {
    if (!slices.part(part) || !slices.part(part)->IndexStarting(true)) continue;
    return absl::UnimplementedError(
        absl::StrCat("some slices of the ", side, "'s ", NameOf(part),
                     " start in the middle of a byte; use a BoundCopy"));
  }
  return absl::OkStatus();
}

absl::Status CheckSizes(std::string_view side, const QuantizedSlices& slices,
                        const QuantizedBytes& bytes) {
  for (const Part part : kParts) {
    if (!slices.part(part)) continue;
    const size_t size = At(bytes, part).bytes().size();
    const int64_t least = slices.part(part)->span_bytes();
    if (std::cmp_greater_equal(size, least)) continue;
    return copy_internal::TooShort(
        absl::StrCat("the span of the ", side, "'s ", NameOf(part)), size,
        least);
  }
  return absl::OkStatus();
}

QuantizedBytes SliceAt(const QuantizedSlices& slices, QuantizedBytes bytes,
                       int64_t index) {
  for (const Part part : kParts) {
    if (!slices.part(part)) continue;
    PartBytes& span = At(bytes, part);
    const std::span<const std::byte> rest = span.bytes().subspan(
        slices.part(part)->At(index / slices.Sharing(part)).byte);
    span = span.is_writable()
               ? PartBytes(std::span(const_cast<std::byte*>(rest.data()),
                                     rest.size()))
               : PartBytes(rest);
  }
  return bytes;
}

}  // namespace

struct IndexedQuantizedCopyPlan::State {
  copy_internal::Steps steps;
  QuantizedSlices from;
  QuantizedSlices to;
  QuantizedCopyPlan plan;
};

IndexedQuantizedCopyPlan::IndexedQuantizedCopyPlan(
    std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<IndexedQuantizedCopyPlan> IndexedQuantizedCopyPlan::Create(
    const QuantizedLayout& from, const QuantizedLayout& to, IndexedAxis axis,
    const QuantizedCopyOptions& options) {
  STRAKE_ASSIGN_OR_RETURN(
      const copy_internal::Steps steps,
      copy_internal::CheckQuantizedSteps(from, to, axis, options));
  QuantizedSlices source(from, steps.axis().axis);
  QuantizedSlices target(to, steps.axis().axis);
  STRAKE_ASSIGN_OR_RETURN(
      QuantizedCopyPlan plan,
      QuantizedCopyPlan::Create(source.layout(), target.layout(), options));
  STRAKE_RETURN_IF_ERROR(CheckWholeBytes("source", source));
  STRAKE_RETURN_IF_ERROR(CheckWholeBytes("destination", target));
  return IndexedQuantizedCopyPlan(std::make_shared<const State>(
      State{steps, std::move(source), std::move(target), std::move(plan)}));
}

absl::Status IndexedQuantizedCopyPlan::Run(const QuantizedBytes& from,
                                           const QuantizedBytes& to,
                                           const CopyIndices& indices,
                                           ParallelFor* parallel_for) const {
  const State& state = *state_;
  STRAKE_RETURN_IF_ERROR(CheckSizes("source", state.from, from));
  STRAKE_RETURN_IF_ERROR(CheckSizes("destination", state.to, to));
  const int64_t count = state.steps.Count(indices);
  if (count < 0) return state.steps.Refusal(indices);

  const auto run = [&](int64_t begin, int64_t end, ParallelFor* threads) {
    return copy_internal::ForEachStep(
        indices, begin, end, [&](int64_t from_index, int64_t to_index) {
          return state.plan.Run(SliceAt(state.from, from, from_index),
                                SliceAt(state.to, to, to_index), threads);
        });
  };
  return copy_internal::ShareOutSteps(indices, count, state.to.layout().codes,
                                      parallel_for, run);
}

}  // namespace strake
