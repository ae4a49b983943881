// The arguments of a launch. Part of backend.h.

#ifndef STRAKE_BACKENDS_ARGUMENT_H_
#define STRAKE_BACKENDS_ARGUMENT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <type_traits>

#include "absl/base/attributes.h"
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {

// A view, like std::string_view: the tensor, buffer or bytes that it names must
// stay where they are until Launch() has returned, and no longer.
class Argument {
 public:
  enum class Kind : uint8_t { kBuffer, kScalar, kLocal };

  // Memory that the kernel reads, writes, or both.
  static Argument In(const Tensor& tensor ABSL_ATTRIBUTE_LIFETIME_BOUND) {
    return {tensor, Access::kRead};
  }
  static Argument Out(const Tensor& tensor ABSL_ATTRIBUTE_LIFETIME_BOUND) {
    return {tensor, Access::kWrite};
  }
  static Argument InOut(const Tensor& tensor ABSL_ATTRIBUTE_LIFETIME_BOUND) {
    return {tensor, Access::kReadWrite};
  }

  // The rest are for users' kernels. A buffer arrives as u8[byte_size].
  static Argument In(const Buffer& buffer ABSL_ATTRIBUTE_LIFETIME_BOUND) {
    return {buffer, Access::kRead};
  }
  static Argument Out(const Buffer& buffer ABSL_ATTRIBUTE_LIFETIME_BOUND) {
    return {buffer, Access::kWrite};
  }
  static Argument InOut(const Buffer& buffer ABSL_ATTRIBUTE_LIFETIME_BOUND) {
    return {buffer, Access::kReadWrite};
  }

  // A number, which is copied.
  template <typename T>
    requires std::is_arithmetic_v<T>
  static Argument Scalar(T value) {
    Argument argument(Kind::kScalar, sizeof(T));
    argument.dtype_ = kDTypeOf<T>;
    std::memcpy(argument.number_.data(), &value, sizeof(T));
    return argument;
  }

  // A struct, a vector or a number that C++ has no type for, passed by value.
  static Argument Bytes(std::span<const std::byte> bytes,
                        std::optional<DType> dtype = std::nullopt) {
    Argument argument(Kind::kScalar, bytes.size());
    argument.dtype_ = dtype;
    argument.bytes_ = bytes.data();
    return argument;
  }

  // Memory that the items of one work group share, as OpenCL's `__local`.
  static Argument Local(size_t byte_size) { return {Kind::kLocal, byte_size}; }

  Kind kind() const { return kind_; }

  // For kBuffer. The tensor is null if a plain buffer was given.
  const Tensor* tensor() const { return tensor_; }
  const Buffer& buffer() const { return *buffer_; }
  Access access() const { return access_; }
  ByteRange byte_range() const {
    return tensor_ != nullptr ? tensor_->byte_range()
                              : ByteRange{0, buffer_->byte_size()};
  }

  // For kScalar; the size also for kLocal.
  const std::byte* value() const {
    return bytes_ != nullptr ? bytes_ : number_.data();
  }
  size_t value_size() const { return value_size_; }
  std::optional<DType> dtype() const { return dtype_; }

 private:
  Argument(const Tensor& tensor, Access access)
      : access_(access), tensor_(&tensor), buffer_(&tensor.buffer()) {}
  Argument(const Buffer& buffer, Access access)
      : access_(access), buffer_(&buffer) {}
  Argument(Kind kind, size_t value_size)
      : kind_(kind), value_size_(value_size) {}

  Kind kind_ = Kind::kBuffer;
  Access access_ = Access::kRead;
  std::optional<DType> dtype_;
  const Tensor* tensor_ = nullptr;
  const Buffer* buffer_ = nullptr;
  const std::byte* bytes_ = nullptr;
  size_t value_size_ = 0;
  alignas(8) std::array<std::byte, 8> number_{};
};

struct LaunchOptions {
  // For a user's kernel: the work items along each axis, and those of one
  // group. Without a group size the backend chooses.
  DimVector work_size;
  DimVector group_size;

  // At least the kernel's scratch_bytes of the device's memory. Launches on one
  // queue may share it.
  const Buffer* scratch = nullptr;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_ARGUMENT_H_
