#include "strake/tensor/internal/slices.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {
namespace {

// Less than this is written sooner than another thread wakes.
constexpr int64_t kMinTaskBytes = 256 << 10;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status CheckScaling(const char* step, int step_axis, size_t value_count,
                          int axis, int rank) {
  if (axis == kNoAxis || value_count <= 1 ||
      (step_axis != axis && step_axis != axis - rank)) {
    return absl::OkStatus();
  }
  return Invalid(step, " scaling varies along axis ", axis,
                 ", which is the indexed one; use a quantised layout");
}

}  // namespace

Slices::Slices(const Layout& layout, int axis, bool starts_mid_byte)
    : slice_(layout), bit_width_(BitWidth(layout.dtype())) {
  if (axis != kNoAxis) {
    size_ = layout.dims()[axis];
    stride_ = layout.strides()[axis];
    blocks_.assign(layout.blocks(axis).rbegin(), layout.blocks(axis).rend());
    DimVector dims(layout.dims().begin(), layout.dims().end());
    dims[axis] = 1;
    std::vector<Layout::Block> others;
    for (const Layout::Block& block : layout.blocks()) {
      if (block.axis != axis) others.push_back(block);
    }
    // Only the slice of an empty axis can be too large, and it is never used.
    slice_ = Layout::Blocked(layout.dtype(), dims, layout.strides(), others)
                 .value_or(layout);
  }
  if (layout.empty()) {
    stride_ = 0;
    return;
  }
  span_bytes_ = CeilDiv(
      layout.element_span() * bit_width_ + (starts_mid_byte ? 4 : 0), 8);
  first_bit_ = (slice_.min_offset() - layout.min_offset()) * bit_width_ +
               (starts_mid_byte ? 4 : 0);
}

std::optional<int64_t> Slices::IndexStarting(bool mid_byte) const {
  if (At(0).mid_byte == mid_byte) return 0;
  // The half changes only where a digit with an odd stride first steps.
  int64_t index = 1;
  for (size_t digit = 0; index < size_; index *= blocks_[digit++].size) {
    if (At(index).mid_byte == mid_byte) return index;
    if (digit == blocks_.size()) break;
  }
  return std::nullopt;
}

absl::StatusOr<Steps> Steps::Create(absl::Span<const int64_t> from_dims,
                                    absl::Span<const int64_t> to_dims,
                                    IndexedAxis axis) {
  const int rank = static_cast<int>(to_dims.size());
  if (from_dims.size() != to_dims.size()) {
    return Invalid("the source has rank ", from_dims.size(),
                   " and the destination has rank ", rank);
  }
  if (axis.axis < -rank || axis.axis >= rank) {
    return Invalid("the indexed axis ", axis.axis, " does not exist at rank ",
                   rank);
  }
  if (!axis.from && !axis.to) {
    return Invalid("neither side of the indexed copy has a list of indices");
  }
  if (axis.axis < 0) axis.axis += rank;
  Steps steps;
  steps.axis_ = axis;
  steps.from_size_ = from_dims[axis.axis];
  steps.to_size_ = to_dims[axis.axis];
  return steps;
}

absl::Status Steps::Refusal(const CopyIndices& indices) const {
  const auto sides = {
      std::tuple("source", indices.from, axis_.from, from_size_),
      std::tuple("destination", indices.to, axis_.to, to_size_)};
  for (const auto& [side, list, is_planned, size] : sides) {
    if (list.has_value() == is_planned) continue;
    return Invalid("the ", side, " has ", is_planned ? "no" : "a",
                   " list of indices, but the copy was planned ",
                   is_planned ? "with" : "without", " one");
  }
  if (axis_.from && axis_.to && indices.from.size() != indices.to.size()) {
    return Invalid("the source has ", indices.from.size(),
                   " indices and the destination has ", indices.to.size());
  }
  const int64_t count = std::max(indices.from.size(), indices.to.size());
  for (const auto& [side, list, is_planned, size] : sides) {
    if (!is_planned && count > size) {
      return Invalid("there are ", count, " indices, but axis ", axis_.axis,
                     " of the ", side, " has size ", size);
    }
    for (int64_t i = 0; i < list.size(); ++i) {
      if (list[i] >= -1 && list[i] < size) continue;
      return absl::OutOfRangeError(absl::StrCat(
          side, " index ", i, " is ", list[i], ", expected -1 or one of the ",
          size, " slices of axis ", axis_.axis));
    }
  }
  return absl::OkStatus();
}

absl::Status ShareOutSteps(
    const CopyIndices& indices, int64_t count, const Layout& written_slice,
    ParallelFor* parallel_for,
    absl::FunctionRef<absl::Status(int64_t, int64_t, ParallelFor*)> run) {
  const int bits = BitWidth(written_slice.dtype());
  const int64_t tasks =
      indices.to.has_value() || bits < 8  // Two slices may share a byte.
          ? 1
          : std::min({int64_t{ConcurrencyOf(parallel_for)}, count,
                      written_slice.element_count() * count * (bits / 8) /
                          kMinTaskBytes});
  if (tasks <= 1) return run(0, count, parallel_for);
  std::mutex mutex;
  absl::Status result;
  RunTasks(parallel_for, tasks, [&](int64_t task) {
    const absl::Status status =
        run(count * task / tasks, count * (task + 1) / tasks,
            tasks == count ? parallel_for : nullptr);
    if (status.ok()) return;
    const std::lock_guard lock(mutex);
    result.Update(status);
  });
  return result;
}

absl::StatusOr<SlicePlans> SlicePlans::Create(const Slices& from,
                                              const Slices& to, int axis,
                                              CopyOptions options) {
  const int rank = to.layout().rank();
  if (const auto& step = options.source_scaling) {
    STRAKE_RETURN_IF_ERROR(CheckScaling(
        "source", step->axis,
        std::max(step->scales.size(), step->offsets.size()), axis, rank));
  }
  if (const auto& step = options.destination_scaling) {
    STRAKE_RETURN_IF_ERROR(CheckScaling(
        "destination", step->axis,
        std::max(step->scales.size(), step->zero_points.size()), axis, rank));
  }
  SlicePlans result;
  for (const bool from_mid : {false, true}) {
    for (const bool to_mid : {false, true}) {
      if (!from.IndexStarting(from_mid) || !to.IndexStarting(to_mid)) continue;
      options.source_starts_mid_byte = from_mid;
      options.destination_starts_mid_byte = to_mid;
      STRAKE_ASSIGN_OR_RETURN(
          result.plans_[from_mid][to_mid],
          CopyPlan::Create(from.layout(), to.layout(), options));
    }
  }
  return result;
}

absl::Status TooShort(std::string_view what, size_t size, int64_t least) {
  return Invalid(what, " has ", size, " bytes, expected at least ", least);
}

absl::Status CheckWholeLayouts(const Layout& from, const Layout& to) {
  if (from.is_opaque() || to.is_opaque()) {
    return Invalid(from.is_opaque() ? "the source" : "the destination",
                   " has an opaque layout, which has no slices");
  }
  if (!to.is_dense() && to.OverlapsItself()) {
    return Invalid("the destination overlaps itself: ", to);
  }
  return absl::OkStatus();
}

}  // namespace strake::copy_internal
