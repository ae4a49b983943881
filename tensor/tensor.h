// A buffer and a layout, checked against each other.
//
//   Tensor image = *Tensor::Allocate(space, layout);
//   Tensor top = *image.Slice(/*axis=*/2, /*begin=*/0, /*end=*/112);
//   {
//     Elements<float> pixels = *top.Write<float>();
//     pixels(0, 2, 10, 20) = 1;
//   }
//
// Like Buffer, a Tensor is a shared reference: copies and views name the same
// memory and keep it alive, const protects only the reference, and threads may
// share one. An access covers byte_range() and follows the rules in buffer.h.
// In kHost memory a mapping does not claim the gaps, so leave those alone.

#ifndef STRAKE_TENSOR_TENSOR_H_
#define STRAKE_TENSOR_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/elements.h"  // IWYU pragma: export
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {

class Tensor {
 public:
  // A placeholder to assign to. It has no buffer, so accesses and views return
  // an error; the same goes for a tensor that has been moved from.
  Tensor() = default;

  // `byte_offset` is where element (0, ..., 0) lies in the buffer. Returns
  // OutOfRange, with both ranges, unless the buffer holds the whole layout.
  static absl::StatusOr<Tensor> Create(Buffer buffer, Layout layout,
                                       int64_t byte_offset = 0);

  // A buffer of just the layout's size, with unspecified content.
  static absl::StatusOr<Tensor> Allocate(std::shared_ptr<MemorySpace> space,
                                         Layout layout,
                                         const AllocateOptions& options = {});
  static absl::StatusOr<Tensor> Allocate(MemoryPool& pool, Layout layout);

  const Buffer& buffer() const ABSL_ATTRIBUTE_LIFETIME_BOUND { return buffer_; }
  const Layout& layout() const ABSL_ATTRIBUTE_LIFETIME_BOUND { return layout_; }
  DType dtype() const { return layout_.dtype(); }
  absl::Span<const int64_t> dims() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return layout_.dims();
  }

  // Where element (0, ..., 0) lies in the buffer. Only a four-bit element can
  // be the high half of that byte.
  int64_t byte_offset() const { return bit_offset_ / 8; }
  bool starts_mid_byte() const { return bit_offset_ % 8 != 0; }

  // The part of the buffer from the lowest element to the highest.
  ByteRange byte_range() const { return byte_range_; }

  // Views, with the rules and errors of Layout's. None copies or touches the
  // memory.
  absl::StatusOr<Tensor> Slice(int axis, int64_t begin, int64_t end,
                               int64_t step = 1) const;
  absl::StatusOr<Tensor> Reverse(int axis) const;
  absl::StatusOr<Tensor> Permute(absl::Span<const int> order) const;
  absl::StatusOr<Tensor> Reshape(absl::Span<const int64_t> dims) const;
  absl::StatusOr<Tensor> Broadcast(absl::Span<const int64_t> dims) const;

  // This buffer under any `layout` of the same dtype, starting `element_shift`
  // elements further on. OutOfRange unless the buffer holds it.
  absl::StatusOr<Tensor> View(absl::StatusOr<Layout> layout,
                              int64_t element_shift = 0) const;

  // byte_range() as a row of u8, whatever the layout: gaps and padding too.
  absl::StatusOr<Tensor> AsBytes() const;

  // The same elements, refusing writes through the result.
  Tensor AsReadOnly() const;

  // Maps byte_range(), which is the span that CopyPlan::Run() takes.
  absl::StatusOr<HostMapping> Map(Access access) const;

  absl::StatusOr<DeviceAccess> BeginDeviceAccess(
      Access access, QueuePosition position,
      std::span<const QueuePosition> after = {}) const {
    return buffer_.BeginDeviceAccess(access, byte_range_, position, after);
  }

  // Typed mappings. Beyond Map()'s errors they return InvalidArgument if T is
  // not the dtype, the layout is opaque, or the memory is not aligned for T.
  // For a dtype that C++ lacks, name it and any type of its size:
  // Read<uint16_t>(DType::kF16). Four-bit elements have no address.
  template <typename T>
  absl::StatusOr<Elements<const T>> Read(DType dtype = kDTypeOf<T>) const {
    return MapElements<const T>(Access::kRead, dtype);
  }
  template <typename T>
  absl::StatusOr<Elements<T>> Write(DType dtype = kDTypeOf<T>) const {
    return MapElements<T>(Access::kWrite, dtype);
  }
  template <typename T>
  absl::StatusOr<Elements<T>> ReadWrite(DType dtype = kDTypeOf<T>) const {
    return MapElements<T>(Access::kReadWrite, dtype);
  }

 private:
  static absl::StatusOr<Tensor> AtBitOffset(Buffer buffer, Layout layout,
                                            int64_t bit_offset);

  absl::StatusOr<Tensor> Apply(absl::StatusOr<LayoutView> view) const;

  absl::StatusOr<HostMapping> MapAs(Access access, DType dtype, size_t size,
                                    size_t alignment) const;

  template <typename T>
  absl::StatusOr<Elements<T>> MapElements(Access access, DType dtype) const {
    static_assert(std::is_trivially_copyable_v<T>);
    absl::StatusOr<HostMapping> mapping =
        MapAs(access, dtype, sizeof(T), alignof(T));
    if (!mapping.ok()) return std::move(mapping).status();
    return Elements<T>(*std::move(mapping), layout_);
  }

  Buffer buffer_;
  Layout layout_;
  int64_t bit_offset_ = 0;
  ByteRange byte_range_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_TENSOR_H_
