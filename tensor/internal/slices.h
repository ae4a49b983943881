// What all indexed copies share: where a layout's slices lie, and the steps
// that lists of indices ask for.

#ifndef STRAKE_TENSOR_INTERNAL_SLICES_H_
#define STRAKE_TENSOR_INTERNAL_SLICES_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy_indices.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {

// An axis that stands for none: the whole tensor is slice 0, and the only step.
inline constexpr int kNoAxis = -1;

// The slices of a layout along one axis. They have one layout, but four-bit
// ones may start in either half of a byte.
class Slices {
 public:
  // Of a slice's lowest element, counted from the whole layout's lowest byte.
  struct Place {
    int64_t byte;
    bool mid_byte;
  };

  // Requires: the layout is not opaque, and has the axis.
  Slices(const Layout& layout, int axis, bool starts_mid_byte);

  // The axis has size 1.
  const Layout& layout() const { return slice_; }

  // Of the whole layout.
  int64_t span_bytes() const { return span_bytes_; }

  // In elements, from slice 0.
  int64_t OffsetOf(int64_t index) const {
    int64_t offset = 0;
    for (const Layout::Block& block : blocks_) {
      // A division would be a tenth of the time that one token takes.
      const auto size = static_cast<uint64_t>(block.size);
      const int64_t blocks = (size & (size - 1)) == 0
                                 ? index >> std::countr_zero(size)
                                 : index / block.size;
      offset += (index - blocks * block.size) * block.stride;
      index = blocks;
    }
    return offset + index * stride_;
  }

  Place At(int64_t index) const {
    const int64_t bit = first_bit_ + OffsetOf(index) * bit_width_;
    return {bit >> 3, (bit & 7) != 0};
  }

  // An index whose slice starts in that half, if there is one.
  std::optional<int64_t> IndexStarting(bool mid_byte) const;

 private:
  Layout slice_;
  absl::InlinedVector<Layout::Block, 2> blocks_;  // Innermost first.
  int64_t size_ = 1;
  int64_t stride_ = 0;
  int64_t first_bit_ = 0;
  int64_t span_bytes_ = 0;
  int bit_width_;
};

// The rules of copy_indices.h for one pair of shapes.
class Steps {
 public:
  // The one step of a copy without indices.
  Steps() = default;

  static absl::StatusOr<Steps> Create(absl::Span<const int64_t> from_dims,
                                      absl::Span<const int64_t> to_dims,
                                      IndexedAxis axis);

  // Its number counts from the first axis, or is kNoAxis.
  const IndexedAxis& axis() const { return axis_; }

  // How many steps `indices` ask for, or -1 if they break a rule.
  int64_t Count(const CopyIndices& indices) const {
    if (indices.from.has_value() != axis_.from ||
        indices.to.has_value() != axis_.to) {
      return -1;
    }
    if (axis_.axis == kNoAxis) return 1;
    const int64_t count = (axis_.from ? indices.from : indices.to).size();
    return Fits(indices.from, count, from_size_) &&
                   Fits(indices.to, count, to_size_)
               ? count
               : -1;
  }

  // The rule that they break.
  absl::Status Refusal(const CopyIndices& indices) const;

 private:
  static bool Fits(const IndexList& list, int64_t count, int64_t size) {
    if (!list.has_value()) return count <= size;
    if (list.size() != count) return false;
    for (int64_t i = 0; i < count; ++i) {
      if (list[i] < -1 || list[i] >= size) return false;
    }
    return true;
  }

  IndexedAxis axis_ = {kNoAxis};
  int64_t from_size_ = 1;
  int64_t to_size_ = 1;
};

// Calls `step(from_index, to_index)` for each of the steps [begin, end) that is
// not skipped, until one fails.
template <typename Step>
absl::Status ForEachStep(const CopyIndices& indices, int64_t begin, int64_t end,
                         const Step& step) {
  for (int64_t i = begin; i < end; ++i) {
    const int64_t from = indices.from[i];
    const int64_t to = indices.to[i];
    if ((from | to) < 0) continue;
    if (absl::Status status = step(from, to); !status.ok()) return status;
  }
  return absl::OkStatus();
}

// Runs all steps by `run(begin, end, parallel_for)`. Those of a large gather
// are shared out, since no two write the same slice. Any others keep their
// order, and get the threads for each slice.
absl::Status ShareOutSteps(
    const CopyIndices& indices, int64_t count, const Layout& written_slice,
    ParallelFor* parallel_for,
    absl::FunctionRef<absl::Status(int64_t, int64_t, ParallelFor*)> run);

// A plan for one slice, for each way in which the two can start.
class SlicePlans {
 public:
  // `axis` is what the slices were cut along.
  static absl::StatusOr<SlicePlans> Create(const Slices& from, const Slices& to,
                                           int axis, CopyOptions options);

  const CopyPlan& For(Slices::Place from, Slices::Place to) const {
    return *plans_[from.mid_byte][to.mid_byte];
  }

 private:
  std::array<std::array<std::optional<CopyPlan>, 2>, 2> plans_;
};

// The error for a span of `size` bytes.
absl::Status TooShort(std::string_view what, size_t size, int64_t least);

// What a plan for one slice cannot see.
absl::Status CheckWholeLayouts(const Layout& from, const Layout& to);

}  // namespace strake::copy_internal

#endif  // STRAKE_TENSOR_INTERNAL_SLICES_H_
