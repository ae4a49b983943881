// A view is the same memory under other dims and strides, from another start.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

// A layout that is being put together from the axes of another.
class ViewLayout {
 public:
  ViewLayout(const Layout& source, absl::Span<const int64_t> view_dims)
      : dims(view_dims.begin(), view_dims.end()),
        strides(view_dims.size(), 0),
        source_(source) {}

  // Starts as a copy of `source`.
  explicit ViewLayout(const Layout& source)
      : ViewLayout(source, source.dims()) {
    for (int axis = 0; axis < source.rank(); ++axis) TakeAxis(axis, axis);
  }

  // Gives `axis` the stride and blocks of the source's `source_axis`.
  void TakeAxis(int axis, int source_axis) {
    strides[axis] = source_.strides()[source_axis];
    for (const Layout::Block& block : source_.blocks(source_axis)) {
      blocks_.push_back({axis, block.size, block.stride});
    }
  }

  // Requires: the axis has one.
  Layout::Block& OutermostBlock(int axis) {
    return *std::find_if(
        blocks_.begin(), blocks_.end(),
        [axis](const Layout::Block& block) { return block.axis == axis; });
  }

  absl::StatusOr<Layout> Build() const {
    return Layout::Blocked(source_.dtype(), dims, strides, blocks_);
  }

  DimVector dims;
  DimVector strides;

 private:
  const Layout& source_;
  absl::InlinedVector<Layout::Block, 3> blocks_;
};

absl::StatusOr<LayoutView> Shifted(const ViewLayout& view, int64_t offset) {
  STRAKE_ASSIGN_OR_RETURN(Layout layout, view.Build());
  return LayoutView{std::move(layout), offset};
}

absl::Status CheckViewable(const Layout& layout) {
  if (!layout.is_opaque()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("an opaque layout has no views; have '",
                   layout.opaque_owner(), "' reorder it first"));
}

absl::StatusOr<int> ResolveAxis(const Layout& layout, int axis) {
  if (axis < -layout.rank() || axis >= layout.rank()) {
    return absl::OutOfRangeError(
        absl::StrCat("axis ", axis, " does not exist in rank ", layout.rank()));
  }
  return axis < 0 ? axis + layout.rank() : axis;
}

absl::Status BlockedAxisError(const Layout& layout, int axis, int64_t size,
                              std::string_view limit) {
  return absl::InvalidArgumentError(absl::StrCat("axis ", axis, " of ", layout,
                                                 " has blocks of ", size,
                                                 ", so it ", limit));
}

// Replaces a -1, and checks the element count.
absl::StatusOr<DimVector> ResolveDims(const Layout& layout,
                                      absl::Span<const int64_t> wanted) {
  DimVector dims(wanted.begin(), wanted.end());
  auto* const open = std::find(dims.begin(), dims.end(), -1);
  if (open != dims.end()) {
    *open = 1;
    const int64_t others = CheckedProduct(dims).value().value_or(0);
    *open = others > 0 ? layout.element_count() / others : -1;
  }
  if (std::any_of(dims.begin(), dims.end(), [](int64_t n) { return n < 0; }) ||
      CheckedProduct(dims).value() != layout.element_count()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot reshape the ", layout.element_count(), " elements of ", layout,
        " to (", absl::StrJoin(wanted, ", "), ")"));
  }
  return dims;
}

// Works from the last axis to the first. Each run of evenly spaced old axes
// must be cut into whole new ones. Requires: the element counts are equal, and
// not 0.
std::optional<ViewLayout> Regroup(const Layout& layout, const DimVector& dims) {
  ViewLayout view(layout, dims);
  int axis = static_cast<int>(dims.size()) - 1;
  for (int old = layout.rank() - 1; old >= 0;) {
    int64_t run = layout.dims()[old];
    if (layout.block_size(old) > 1) {
      while (axis >= 0 && dims[axis] == 1 && run != 1) --axis;
      if (axis < 0 || dims[axis] != run) return std::nullopt;
      view.TakeAxis(axis--, old--);
      continue;
    }
    const int64_t stride = layout.strides()[old--];
    if (run == 1) continue;
    for (; old >= 0 && layout.block_size(old) == 1; --old) {
      const int64_t dim = layout.dims()[old];
      if (dim != 1 && layout.strides()[old] != stride * run) break;
      run *= dim;
    }
    int64_t covered = 1;
    for (; covered < run; covered *= dims[axis--]) {
      view.strides[axis] = stride * covered;
    }
    if (covered != run) return std::nullopt;
  }
  return view;
}

}  // namespace

absl::StatusOr<LayoutView> Layout::Slice(int axis, int64_t begin, int64_t end,
                                         int64_t step) const {
  STRAKE_RETURN_IF_ERROR(CheckViewable(*this));
  STRAKE_ASSIGN_OR_RETURN(axis, ResolveAxis(*this, axis));
  const int64_t dim = dims()[axis];
  if (begin < 0 || begin > end || end > dim) {
    return absl::OutOfRangeError(
        absl::StrCat("axis ", axis, ": slice is [", begin, ", ", end,
                     "), expected within [0, ", dim, ")"));
  }
  if (step < 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("axis ", axis, ": step is ", step,
                     ", expected at least 1; Reverse() goes backwards"));
  }
  ViewLayout view(*this);
  view.dims[axis] = CeilDiv(end - begin, step);
  if (empty() || begin == end) return Shifted(view, 0);

  // A cut inside a block would turn the neighbouring elements into padding.
  const int64_t grain = layout_internal::CutGrain(*this, axis);
  if (grain > 1 &&
      (step != 1 || begin % grain != 0 || (end % grain != 0 && end != dim))) {
    return BlockedAxisError(*this, axis, grain,
                            "can be cut only between blocks, with step 1");
  }
  if (layout_internal::IsOneBlock(*this, axis)) {
    // A view of the axis's end keeps the padding. Any other just steps along.
    Layout::Block& block = view.OutermostBlock(axis);
    view.strides[axis] = block.stride;
    block.size = end == dim && step == 1 ? block.size - begin / grain : 1;
  }
  if (view.dims[axis] > 1) view.strides[axis] *= step;
  return Shifted(view, AxisOffset(axis, begin));
}

absl::StatusOr<LayoutView> Layout::Reverse(int axis) const {
  STRAKE_RETURN_IF_ERROR(CheckViewable(*this));
  STRAKE_ASSIGN_OR_RETURN(axis, ResolveAxis(*this, axis));
  if (empty() || dims()[axis] == 1) return LayoutView{*this};
  if (const int64_t size = block_size(axis); size > 1) {
    return BlockedAxisError(*this, axis, size, "cannot be reversed");
  }
  ViewLayout view(*this);
  view.strides[axis] = -view.strides[axis];
  return Shifted(view, AxisOffset(axis, dims()[axis] - 1));
}

absl::StatusOr<Layout> Layout::Permute(absl::Span<const int> order) const {
  STRAKE_RETURN_IF_ERROR(CheckViewable(*this));
  const auto refusal = [&] {
    return absl::InvalidArgumentError(
        absl::StrCat("the order is (", absl::StrJoin(order, ", "),
                     "), expected each of ", rank(), " axes once"));
  };
  if (order.size() != dims().size()) return refusal();
  ViewLayout view(*this, dims());
  uint32_t seen = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    STRAKE_ASSIGN_OR_RETURN(const int old, ResolveAxis(*this, order[axis]));
    if ((seen >> old & 1) != 0) return refusal();
    seen |= 1U << old;
    view.dims[axis] = dims()[old];
    view.TakeAxis(axis, old);
  }
  return view.Build();
}

absl::StatusOr<Layout> Layout::Reshape(absl::Span<const int64_t> dims) const {
  STRAKE_RETURN_IF_ERROR(CheckViewable(*this));
  STRAKE_ASSIGN_OR_RETURN(const DimVector resolved, ResolveDims(*this, dims));
  // Regroup() might move a block from one axis of size 1 to another.
  if (this->dims() == resolved) return *this;
  if (empty()) return RowMajor(dtype(), resolved);
  const std::optional<ViewLayout> view = Regroup(*this, resolved);
  if (!view) {
    return absl::InvalidArgumentError(
        absl::StrCat("no view of ", *this, " has dims ", FormatDims(resolved),
                     "; copy it to row-major first"));
  }
  return view->Build();
}

absl::StatusOr<Layout> Layout::Broadcast(absl::Span<const int64_t> dims) const {
  STRAKE_RETURN_IF_ERROR(CheckViewable(*this));
  const auto refusal = [&] {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot broadcast ", *this, " to (", absl::StrJoin(dims, ", "), ")"));
  };
  const int added = static_cast<int>(dims.size()) - rank();
  if (added < 0) return refusal();
  ViewLayout view(*this, dims);
  for (int old = 0; old < rank(); ++old) {
    if (this->dims()[old] == dims[added + old]) {
      view.TakeAxis(added + old, old);
    } else if (this->dims()[old] != 1) {
      return refusal();
    }
  }
  return view.Build();
}

}  // namespace strake
