// The terms of an indexed copy, which moves the slices that lists of indices
// pick along one axis. Step i copies one slice: from index `from[i]`, or i if
// the source has no list, to index `to[i]`, or i.
//
// - There are as many steps as indices, so two lists have the same length. A
//   side without a list has at least that many slices. The other axes agree.
// - An index of -1 skips its step. Any other index outside the axis is
//   OutOfRange, and then nothing is written.
// - Of two writes to one slice, the later wins.
// - The axis may be blocked. That is how to describe pages: an index is then a
//   slot, and the layout finds its page. Padding along the axis is not written.

#ifndef STRAKE_TENSOR_COPY_INDICES_H_
#define STRAKE_TENSOR_COPY_INDICES_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>

#include "absl/base/attributes.h"

namespace strake {

// Borrows a list of int32_t or int64_t, as a span does.
class IndexList {
 public:
  // No list, which differs from an empty one.
  IndexList() = default;

  template <typename List>
    requires std::convertible_to<const List&, std::span<const int32_t>>
  IndexList(const List& list ABSL_ATTRIBUTE_LIFETIME_BOUND)  // NOLINT: a span.
      : data_(std::data(list)), size_(std::ssize(list)), index_bytes_(4) {}

  template <typename List>
    requires std::convertible_to<const List&, std::span<const int64_t>>
  IndexList(const List& list ABSL_ATTRIBUTE_LIFETIME_BOUND)  // NOLINT: a span.
      : data_(std::data(list)), size_(std::ssize(list)), index_bytes_(8) {}

  IndexList(std::initializer_list<int64_t> list ABSL_ATTRIBUTE_LIFETIME_BOUND)
      : IndexList(std::span(list.begin(), list.size())) {}

  bool has_value() const { return index_bytes_ != 0; }
  int64_t size() const { return size_; }

  // Without a list, `step` itself.
  int64_t operator[](int64_t step) const {
    if (index_bytes_ == sizeof(int32_t)) {
      return static_cast<const int32_t*>(data_)[step];
    }
    return has_value() ? static_cast<const int64_t*>(data_)[step] : step;
  }

 private:
  const void* data_ = nullptr;
  int64_t size_ = 0;
  int index_bytes_ = 0;
};

// For arguments: {.from = token_ids}, {.to = {slot}}.
struct CopyIndices {
  IndexList from;
  IndexList to;
};

// Which axis the indices run along, and which sides have a list.
struct IndexedAxis {
  static constexpr IndexedAxis Gather(int axis) { return {axis, true, false}; }
  static constexpr IndexedAxis Scatter(int axis) { return {axis, false, true}; }
  static constexpr IndexedAxis Both(int axis) { return {axis, true, true}; }
  static IndexedAxis Of(int axis, const CopyIndices& indices) {
    return {axis, indices.from.has_value(), indices.to.has_value()};
  }

  int axis = 0;  // A negative one counts from the last.
  bool from = false;
  bool to = false;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_COPY_INDICES_H_
