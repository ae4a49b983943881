// A tensor's elements, mapped for the host as type T. Tensor::Read(), Write()
// and ReadWrite() make one. It keeps the memory alive, also past its tensor.
// What it returns is valid only while it lives, so clang warns of
// `auto dangling = tensor.Write<float>()->span();`.

#ifndef STRAKE_TENSOR_ELEMENTS_H_
#define STRAKE_TENSOR_ELEMENTS_H_

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {

template <typename T>
class Elements {
 public:
  const Layout& layout() const ABSL_ATTRIBUTE_LIFETIME_BOUND { return layout_; }

  // One element, unchecked. Requires: one index for each axis, within its dim.
  template <std::integral... Index>
  T& operator()(Index... index) const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    int64_t offset = -layout_.min_offset();
    [[maybe_unused]] int axis = 0;
    ((offset += AxisOffset(axis++, static_cast<int64_t>(index))), ...);
    return span()[offset];
  }

  // One element, checked as by Layout::Offset(). FailedPrecondition once
  // unmapped.
  absl::StatusOr<T*> At(absl::Span<const int64_t> index) const
      ABSL_ATTRIBUTE_LIFETIME_BOUND {
    const absl::StatusOr<int64_t> offset = layout_.Offset(index);
    if (!offset.ok()) return offset.status();
    if (span().empty()) {
      return absl::FailedPreconditionError("the elements are no longer mapped");
    }
    return &span()[*offset - layout_.min_offset()];
  }

  // The layout's span in memory order, with its gaps and padding. For a
  // contiguous layout that is the elements in row-major order.
  std::span<T> span() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    if constexpr (std::is_const_v<T>) {
      return Cast(mapping_.bytes());
    } else {
      return Cast(mapping_.mutable_bytes());
    }
  }

  // As HostMapping::Unmap().
  absl::Status Unmap() { return mapping_.Unmap(); }

 private:
  friend class Tensor;

  Elements(HostMapping mapping, Layout layout)
      : mapping_(std::move(mapping)), layout_(std::move(layout)) {}

  template <typename Byte>
  static std::span<T> Cast(std::span<Byte> bytes) {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  int64_t AxisOffset(int axis, int64_t index) const {
    return layout_.is_blocked() ? layout_.AxisOffset(axis, index)
                                : index * layout_.strides()[axis];
  }

  HostMapping mapping_;
  Layout layout_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_ELEMENTS_H_
