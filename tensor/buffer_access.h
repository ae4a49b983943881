// The two scoped accesses to a Buffer, which creates them. Each can be moved to
// another thread, keeps the memory alive, and ends once: by hand or when it is
// destroyed.

#ifndef STRAKE_TENSOR_BUFFER_ACCESS_H_
#define STRAKE_TENSOR_BUFFER_ACCESS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "strake/tensor/access.h"

namespace strake {

namespace memory_internal {
class Allocation;
}  // namespace memory_internal

// A range of a buffer in the host's address space.
class HostMapping {
 public:
  HostMapping() = default;
  HostMapping(HostMapping&& other) noexcept { *this = std::move(other); }
  HostMapping& operator=(HostMapping&& other) noexcept;
  ~HostMapping() { Unmap().IgnoreError(); }

  // Empty once unmapped.
  std::span<const std::byte> bytes() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return bytes_;
  }

  // Also empty for Access::kRead.
  std::span<std::byte> mutable_bytes() const ABSL_ATTRIBUTE_LIFETIME_BOUND {
    return Writes(access_) ? bytes_ : std::span<std::byte>();
  }

  // Ends the access, even if the space reports an error, which only this call
  // can return. Later calls do nothing.
  absl::Status Unmap();

 private:
  friend class Buffer;

  memory_internal::Allocation* allocation_ = nullptr;
  std::span<std::byte> bytes_;
  int64_t allocation_offset_ = 0;
  int32_t ticket_ = 0;
  Access access_ = Access::kRead;
};

// A device's use of a buffer. Begin it before the work is submitted, and end it
// once the work has completed or failed.
class DeviceAccess {
 public:
  DeviceAccess() = default;
  DeviceAccess(DeviceAccess&& other) noexcept
      : allocation_(std::exchange(other.allocation_, nullptr)),
        ticket_(other.ticket_) {}
  DeviceAccess& operator=(DeviceAccess&& other) noexcept {
    if (this != &other) {
      End();
      allocation_ = std::exchange(other.allocation_, nullptr);
      ticket_ = other.ticket_;
    }
    return *this;
  }
  ~DeviceAccess() { End(); }

  // Later calls do nothing. This frees the memory if nothing else holds it.
  void End() {
    if (allocation_ != nullptr) EndLiveAccess();
  }

 private:
  friend class Buffer;

  DeviceAccess(memory_internal::Allocation* allocation, int32_t ticket)
      : allocation_(allocation), ticket_(ticket) {}
  void EndLiveAccess();

  memory_internal::Allocation* allocation_ = nullptr;
  int32_t ticket_ = 0;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_BUFFER_ACCESS_H_
