// A memory space that passes its calls on to another, unless a test steps in.

#ifndef STRAKE_TENSOR_TESTING_INTERCEPTED_SPACE_H_
#define STRAKE_TENSOR_TESTING_INTERCEPTED_SPACE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/memory_space.h"

namespace strake {

enum class Primitive : uint8_t {
  kAllocate,
  kBeginHostAccess,
  kEndHostAccess,
  kWriteBack,
  kInvalidate,
  kUpload,
  kDownload,
  kCopyOnDevice,
};

class InterceptedSpace final : public MemorySpace {
 public:
  // A status takes the place of the call, except that a host access still ends.
  // It must be an error where the call has a result.
  using Interceptor =
      std::function<std::optional<absl::Status>(Primitive, ByteRange)>;

  InterceptedSpace(std::shared_ptr<MemorySpace> inner, Interceptor intercept,
                   DeviceClaim claim = DeviceClaim::kRange)
      : MemorySpace(inner->name(), inner->kind(), inner->line_bytes(), claim),
        inner_(std::move(inner)),
        intercept_(std::move(intercept)) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    if (auto s = intercept_(Primitive::kAllocate, {0, byte_size})) return *s;
    return inner_->Allocate(byte_size, alignment);
  }

  void Free(MemoryHandle handle, int64_t byte_size) override {
    inner_->Free(handle, byte_size);
  }

  std::optional<uint64_t> DeviceAddress(MemoryHandle handle) override {
    return inner_->DeviceAddress(handle);
  }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    if (auto s = intercept_(Primitive::kBeginHostAccess, range)) return *s;
    return inner_->BeginHostAccess(handle, range, access);
  }

  absl::Status EndHostAccess(MemoryHandle handle, ByteRange range,
                             Access access, std::byte* pointer) override {
    return intercept_(Primitive::kEndHostAccess, range)
        .value_or(inner_->EndHostAccess(handle, range, access, pointer));
  }

  absl::Status WriteBack(MemoryHandle handle, ByteRange lines) override {
    if (auto s = intercept_(Primitive::kWriteBack, lines)) return *s;
    return inner_->WriteBack(handle, lines);
  }

  absl::Status Invalidate(MemoryHandle handle, ByteRange lines) override {
    if (auto s = intercept_(Primitive::kInvalidate, lines)) return *s;
    return inner_->Invalidate(handle, lines);
  }

  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t to_offset) override {
    const ByteRange range = {to_offset, std::ssize(from)};
    if (auto s = intercept_(Primitive::kUpload, range)) return *s;
    return inner_->Upload(from, to, to_offset);
  }

  absl::Status Download(MemoryHandle from, int64_t from_offset,
                        std::span<std::byte> to) override {
    const ByteRange range = {from_offset, std::ssize(to)};
    if (auto s = intercept_(Primitive::kDownload, range)) return *s;
    return inner_->Download(from, from_offset, to);
  }

  absl::Status CopyOnDevice(MemoryHandle from, ByteRange from_range,
                            MemoryHandle to, int64_t to_offset) override {
    if (auto s = intercept_(Primitive::kCopyOnDevice, from_range)) return *s;
    return inner_->CopyOnDevice(from, from_range, to, to_offset);
  }

 private:
  std::shared_ptr<MemorySpace> inner_;
  Interceptor intercept_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_TESTING_INTERCEPTED_SPACE_H_
