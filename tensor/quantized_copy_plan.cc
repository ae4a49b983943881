// Checks the arguments of a quantised copy. The work is in internal/quant:
// grid.h cuts the tensor into tiles, the copy engine makes each tile and its
// factors dense, and the kernels of kernels.h do the arithmetic.

#include "strake/tensor/quantized_copy_plan.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/quant/kernels.h"
#include "strake/tensor/internal/quant/parts.h"
#include "strake/tensor/internal/quant/pipeline.h"
#include "strake/tensor/internal/quant/repack.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {
namespace {

using quant_internal::At;
using quant_internal::kCodes;
using quant_internal::Kernels;
using quant_internal::kParts;
using quant_internal::LayoutOf;
using quant_internal::LimitsOf;
using quant_internal::Memory;
using quant_internal::Part;
using quant_internal::PartCopies;
using quant_internal::Pipeline;

template <typename... Words>
[[gnu::cold, gnu::noinline]] absl::Status Invalid(const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat(words...));
}

absl::Status CheckLayouts(const QuantizedLayout& from,
                          const QuantizedLayout& to, ScaleRule rule) {
  STRAKE_RETURN_IF_ERROR(WithContext(from.Validate(), "source"));
  STRAKE_RETURN_IF_ERROR(WithContext(to.Validate(), "destination"));
  if (from.codes.is_opaque() || to.codes.is_opaque()) {
    return Invalid(from.codes.is_opaque() ? "the source" : "the destination",
                   " has an opaque layout");
  }
  if (from.dims() != to.dims()) {
    return Invalid("the source has the dims (", FormatDims(from.dims()),
                   ") and the destination has (", FormatDims(to.dims()), ")");
  }
  for (const Part part : kParts) {
    const Layout* const layout = LayoutOf(to, part);
    if (layout == nullptr || (part != kCodes && rule == ScaleRule::kGiven))
      continue;
    if (!layout->is_dense() && layout->OverlapsItself()) {
      return Invalid("the destination's ", NameOf(part),
                     " overlap themselves: ", *layout);
    }
  }
  return absl::OkStatus();
}

// Whether values can be quantised to `to` by any rule but kRepack.
absl::Status CheckQuantizing(const QuantizedLayout& to, ScaleRule rule) {
  const DType codes = to.codes.dtype();
  if (to.blocks && !FindGgufType(*to.blocks)->can_write) {
    return absl::UnimplementedError(absl::StrCat(
        "Strake cannot write ", FindGgufType(*to.blocks)->name, " blocks"));
  }
  if (to.scales && IsInteger(codes) && BitWidth(codes) > 16) {
    return absl::UnimplementedError(absl::StrCat(
        "the destination's codes are ", codes, ", expected at most 16 bits"));
  }
  if (rule == ScaleRule::kGiven) return absl::OkStatus();
  if (!to.scales) {
    return Invalid(
        "the destination ", to.ToString(),
        to.blocks ? " finds its scales by ggml's rule" : " has no scales",
        ", so the rule must be kGiven");
  }
  if (!IsFloat(to.scales->dtype())) {
    return Invalid("the destination's scales are ", to.scales->dtype(),
                   ", expected floats to compute");
  }
  const bool has_shifts = to.zero_points || to.offsets;
  if (rule == ScaleRule::kMinMax) {
    if (has_shifts && IsInteger(codes)) return absl::OkStatus();
    return Invalid(
        "kMinMax needs integer codes with zero points or offsets, unlike ",
        to.ToString());
  }
  if (has_shifts)
    return Invalid("only kMinMax computes the destination's ",
                   to.offsets ? "offsets" : "zero points");
  if (to.base_zero_point >= LimitsOf(codes).largest) {
    return Invalid("the base zero point is ", to.base_zero_point,
                   ", which leaves ", codes, " no positive code");
  }
  return absl::OkStatus();
}

absl::StatusOr<const Kernels*> FindKernels(std::string_view target) {
  for (const Kernels& kernels : quant_internal::SupportedKernels()) {
    if (target.empty() || target == kernels.target) return &kernels;
  }
  return Invalid("the SIMD target is \"", target, "\", expected one of ",
                 absl::StrJoin(CopyPlan::SimdTargets(), ", "));
}

// The first `written` parts must be writable.
absl::Status CheckBytes(std::string_view side, const QuantizedLayout& layout,
                        const QuantizedBytes& given, int written,
                        Memory& memory) {
  for (const Part part : kParts) {
    const Layout* const present = LayoutOf(layout, part);
    if (present == nullptr) continue;
    const std::span<const std::byte> bytes = At(given, part).bytes();
    if (std::ssize(bytes) < present->byte_size()) {
      return Invalid(side, ": the ", NameOf(part), " have ", bytes.size(),
                     " bytes, expected at least ", present->byte_size());
    }
    if (part < written && !At(given, part).is_writable() && !present->empty()) {
      return Invalid(side, ": the ", NameOf(part),
                     " are const, but are to be written");
    }
    At(memory, part) = {const_cast<std::byte*>(bytes.data()), bytes.size()};
  }
  memory.tensor_scale = given.tensor_scale;
  if (given.tensor_scale == 1) return absl::OkStatus();
  if (!layout.scales || layout.offsets) {
    return Invalid(side, ": the tensor scale is ", given.tensor_scale,
                   ", expected 1 for ", layout.ToString());
  }
  if (given.tensor_scale > 0 && std::isfinite(given.tensor_scale))
    return absl::OkStatus();
  return Invalid(side, ": the tensor scale is ", given.tensor_scale,
                 ", expected a positive, finite number");
}

}  // namespace

// An empty tensor has neither of the two ways.
struct QuantizedCopyPlan::State {
  QuantizedLayout from;
  QuantizedLayout to;
  ScaleRule rule;
  std::optional<PartCopies> copies;
  std::unique_ptr<const Pipeline> pipeline;
};

QuantizedCopyPlan::QuantizedCopyPlan(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<QuantizedCopyPlan> QuantizedCopyPlan::Create(
    const QuantizedLayout& from, const QuantizedLayout& to,
    const QuantizedCopyOptions& options) {
  const bool repacks = options.scales == ScaleRule::kRepack;
  STRAKE_RETURN_IF_ERROR(CheckLayouts(from, to, options.scales));
  STRAKE_RETURN_IF_ERROR(repacks ? quant_internal::CheckRepack(from, to)
                                 : CheckQuantizing(to, options.scales));
  if (const CopyCacheSizes& caches = options.cache_sizes;
      caches.core_bytes < 0 || caches.shared_bytes < 0) {
    return Invalid("a cache size is ",
                   std::min(caches.core_bytes, caches.shared_bytes),
                   ", expected at least 0");
  }
  STRAKE_ASSIGN_OR_RETURN(const Kernels* kernels,
                          FindKernels(options.simd_target));
  auto state = std::make_shared<State>(State{from, to, options.scales});
  if (to.codes.empty()) return QuantizedCopyPlan(std::move(state));
  if (repacks ? PartCopies::CanCopy(from, to)
              : from.is_plain() && to.is_plain()) {
    STRAKE_ASSIGN_OR_RETURN(state->copies,
                            PartCopies::Create(from, to, options));
  } else {
    STRAKE_ASSIGN_OR_RETURN(state->pipeline,
                            Pipeline::Create(*kernels, from, to, options));
  }
  return QuantizedCopyPlan(std::move(state));
}

absl::Status QuantizedCopyPlan::Run(const QuantizedBytes& from,
                                    const QuantizedBytes& to,
                                    ParallelFor* parallel_for) const {
  const State& state = *state_;
  Memory source;
  Memory target;
  STRAKE_RETURN_IF_ERROR(CheckBytes("source", state.from, from, 0, source));
  STRAKE_RETURN_IF_ERROR(CheckBytes(
      "destination", state.to, to,
      state.rule == ScaleRule::kGiven ? 1 : std::ssize(kParts), target));
  if (state.rule == ScaleRule::kRepack &&
      from.tensor_scale != to.tensor_scale) {
    return Invalid("the tensor scales are ", from.tensor_scale, " and ",
                   to.tensor_scale, ", expected the same in a repack");
  }
  if (state.copies) state.copies->Run(source, target, parallel_for);
  if (state.pipeline != nullptr)
    state.pipeline->Run(source, target, parallel_for);
  return absl::OkStatus();
}

const QuantizedLayout& QuantizedCopyPlan::source() const {
  return state_->from;
}
const QuantizedLayout& QuantizedCopyPlan::destination() const {
  return state_->to;
}

std::string QuantizedCopyPlan::Describe() const {
  if (state_->copies) return state_->copies->Describe();
  return state_->pipeline != nullptr ? state_->pipeline->Describe()
                                     : "nothing to copy\n";
}

}  // namespace strake
