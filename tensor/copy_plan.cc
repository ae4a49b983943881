// Checks the arguments of a copy. The engine is in internal/copy: nest.h
// reduces the layouts to loops, tiling.h cuts those into tiles, and route.h
// takes each tile through the kernels that stages.h chose. See docs/copy.md.

#include "strake/tensor/copy_plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/program.h"
#include "strake/tensor/internal/copy/tiling.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using copy_internal::Conversion;
using copy_internal::Kernels;
using copy_internal::LayoutPair;
using copy_internal::Reach;

template <typename... Parts>
[[gnu::cold, gnu::noinline]] absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status CheckLayouts(const Layout& from, const Layout& to) {
  if (from.is_opaque() || to.is_opaque()) {
    return Invalid(from.is_opaque() ? "the source" : "the destination",
                   " has an opaque layout, which only its owner \"",
                   (from.is_opaque() ? from : to).opaque_owner(),
                   "\" can reorder");
  }
  if (from.rank() != to.rank()) {
    return Invalid("the source has rank ", from.rank(), " (dims ",
                   FormatDims(from.dims()), ") and the destination has rank ",
                   to.rank(), " (dims ", FormatDims(to.dims()), ")");
  }
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (from.dims()[axis] == to.dims()[axis]) continue;
    return Invalid("axis ", axis, ": the source has size ", from.dims()[axis],
                   " and the destination has size ", to.dims()[axis]);
  }
  if (!to.is_dense() && to.OverlapsItself()) {
    return Invalid("the destination overlaps itself: ", to.ToString());
  }
  return absl::OkStatus();
}

// The axis along which a scaling step's two lists vary, or -1.
absl::StatusOr<int> FactorAxis(std::string_view step, const Layout& layout,
                               int axis, size_t scale_count,
                               std::string_view other_name,
                               size_t other_count) {
  if (scale_count == 1 && other_count == 1) return -1;
  if (axis < -layout.rank() || axis >= layout.rank()) {
    return Invalid(step, ": axis ", axis, " does not exist at rank ",
                   layout.rank());
  }
  if (axis < 0) axis += layout.rank();
  const int64_t size = layout.dims()[axis];
  for (const auto& [name, count] :
       {std::pair<std::string_view, int64_t>("scales", scale_count),
        std::pair<std::string_view, int64_t>(other_name, other_count)}) {
    if (count == 1 || count == size) continue;
    return Invalid(step, ": ", count, " ", name, ", expected 1 or the ", size,
                   " of axis ", axis);
  }
  return axis;
}

absl::StatusOr<int> CheckScaling(const SourceScaling& step,
                                 const Layout& from) {
  constexpr std::string_view kStep = "source scaling";
  for (const std::vector<float>* list : {&step.scales, &step.offsets}) {
    for (const float value : *list) {
      if (std::isfinite(value)) continue;
      return Invalid(kStep, list == &step.scales ? ": a scale" : ": an offset",
                     " is ", value, ", expected a finite number");
    }
  }
  return FactorAxis(kStep, from, step.axis, step.scales.size(), "offsets",
                    step.offsets.size());
}

absl::StatusOr<int> CheckScaling(const DestinationScaling& step,
                                 const Layout& to) {
  constexpr std::string_view kStep = "destination scaling";
  for (const float scale : step.scales) {
    if (std::isfinite(scale)) continue;
    return Invalid(kStep, ": a scale is ", scale, ", expected a finite number");
  }
  const DType dtype = to.dtype();
  for (const int32_t point : step.zero_points) {
    if (point == 0) continue;
    if (!IsInteger(dtype)) {
      return Invalid(kStep, ": a zero point is ", point, ", expected 0 for ",
                     dtype);
    }
    if (ToInt64(dtype, FromInt64(dtype, point)) != point) {
      return Invalid(kStep, ": a zero point is ", point,
                     ", outside the range of ", dtype);
    }
  }
  return FactorAxis(kStep, to, step.axis, step.scales.size(), "zero points",
                    step.zero_points.size());
}

// Those of factors that vary along `axis`, which may be -1 for none.
DimVector StridesAlong(int axis, int rank) {
  if (axis < 0) return {};
  DimVector strides(rank, 0);
  strides[axis] = 1;
  return strides;
}

// By their bits, since subtracting -0 changes the sign of a zero.
template <typename T>
bool IsAllZero(const std::vector<T>& values) {
  return std::ranges::all_of(
      values, [](T value) { return std::bit_cast<uint32_t>(value) == 0; });
}

template <typename T>
copy_internal::Operand<T> Keep(const std::vector<T>& values,
                               std::vector<T>& kept) {
  kept = values;
  return {kept.data(), kept.size() == 1 ? 0 : 1};
}

// Where element (0, 0, ...) lies in the span.
absl::StatusOr<int64_t> Origin(std::string_view side, const Layout& layout,
                               bool starts_mid_byte) {
  if (starts_mid_byte && BitWidth(layout.dtype()) != 4) {
    return Invalid("the ", side, " starts mid-byte, but ", layout.dtype(),
                   " is not a four-bit type");
  }
  return (starts_mid_byte ? 1 : 0) - layout.min_offset();
}

absl::StatusOr<const Kernels*> FindKernels(std::string_view target) {
  for (const Kernels& kernels : copy_internal::SupportedKernels()) {
    if (target.empty() || target == kernels.target) return &kernels;
  }
  return Invalid("the SIMD target is \"", target, "\", expected one of ",
                 absl::StrJoin(CopyPlan::SimdTargets(), ", "));
}

absl::StatusOr<Reach> ReachOf(const Layout& from, const Layout& to,
                              const CopyCacheSizes& caches) {
  if (caches.core_bytes < 0 || caches.shared_bytes < 0) {
    return Invalid("a cache size is ",
                   std::min(caches.core_bytes, caches.shared_bytes),
                   ", expected at least 0");
  }
  // Gaps do not count, and a broadcast element counts once.
  const auto touched_bytes = [](const Layout& layout) {
    return std::min(layout.padded_element_count(), layout.element_span()) *
           BitWidth(layout.dtype()) / 8;
  };
  const int64_t bytes = touched_bytes(from) + touched_bytes(to);
  if (bytes > caches.shared_bytes) return Reach::kMemory;
  return bytes > caches.core_bytes ? Reach::kSharedCache : Reach::kCoreCache;
}

}  // namespace

// The program reads its factors when it runs, so the plan keeps the options'
// own.
struct CopyPlan::State {
  State(const Kernels& kernels, const LayoutPair& layouts,
        const Conversion& conversion, const CopyOptions& options, Reach reach)
      : program(kernels, layouts, conversion, options.padding_value, reach) {
    if (const auto& step = options.source_scaling) {
      factors.source_scales = Keep(step->scales, source_scales);
      if (!IsAllZero(step->offsets))
        factors.source_offsets = Keep(step->offsets, source_offsets);
    }
    if (const auto& step = options.destination_scaling) {
      factors.destination_scales = Keep(step->scales, destination_scales);
      if (conversion.has_zero_points)
        factors.zero_points = Keep(step->zero_points, zero_points);
    }
  }

  copy_internal::Program program;
  copy_internal::Factors factors;
  std::vector<float> source_scales;
  std::vector<float> source_offsets;
  std::vector<float> destination_scales;
  std::vector<int32_t> zero_points;
};

CopyPlan::CopyPlan(std::shared_ptr<const State> state)
    : state_(std::move(state)) {}

absl::StatusOr<CopyPlan> CopyPlan::Create(const Layout& from, const Layout& to,
                                          const CopyOptions& options) {
  STRAKE_RETURN_IF_ERROR(CheckLayouts(from, to));
  LayoutPair layouts = {from, to};
  STRAKE_ASSIGN_OR_RETURN(
      layouts.origin.from,
      Origin("source", from, options.source_starts_mid_byte));
  STRAKE_ASSIGN_OR_RETURN(
      layouts.origin.to,
      Origin("destination", to, options.destination_starts_mid_byte));

  Conversion conversion = {from.dtype(), to.dtype()};
  DimVector source_strides;
  DimVector destination_strides;
  if (const auto& step = options.source_scaling) {
    STRAKE_ASSIGN_OR_RETURN(const int axis, CheckScaling(*step, from));
    layouts.source_factor_strides = source_strides =
        StridesAlong(axis, to.rank());
    conversion.has_source_step = true;
  }
  if (const auto& step = options.destination_scaling) {
    STRAKE_ASSIGN_OR_RETURN(const int axis, CheckScaling(*step, to));
    layouts.destination_factor_strides = destination_strides =
        StridesAlong(axis, to.rank());
    conversion.has_destination_step = true;
    conversion.has_zero_points = !IsAllZero(step->zero_points);
  }

  STRAKE_ASSIGN_OR_RETURN(const Kernels* kernels,
                          FindKernels(options.simd_target));
  STRAKE_ASSIGN_OR_RETURN(const Reach reach,
                          ReachOf(from, to, options.cache_sizes));
  return CopyPlan(std::make_shared<const State>(*kernels, layouts, conversion,
                                                options, reach));
}

absl::Status CopyPlan::Run(std::span<const std::byte> from,
                           std::span<std::byte> to,
                           ParallelFor* parallel_for) const {
  const copy_internal::Program& program = state_->program;
  if (std::ssize(from) < program.source_bytes()) {
    return Invalid("the source has ", from.size(), " bytes, expected at least ",
                   source_bytes());
  }
  if (std::ssize(to) < program.destination_bytes()) {
    return Invalid("the destination has ", to.size(),
                   " bytes, expected at least ", destination_bytes());
  }
  program.Run({from.data(), to.data(), state_->factors}, parallel_for);
  return absl::OkStatus();
}

int64_t CopyPlan::source_bytes() const {
  return state_->program.source_bytes();
}

int64_t CopyPlan::destination_bytes() const {
  return state_->program.destination_bytes();
}

std::string_view CopyPlan::simd_target() const {
  return state_->program.kernels().target;
}

std::string CopyPlan::Describe() const { return state_->program.Describe(); }

std::vector<std::string_view> CopyPlan::SimdTargets() {
  std::vector<std::string_view> targets;
  for (const Kernels& kernels : copy_internal::SupportedKernels()) {
    targets.push_back(kernels.target);
  }
  return targets;
}

}  // namespace strake
