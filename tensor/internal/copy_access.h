// The accesses that a copy makes. Their errors say which side they are about.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_ACCESS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_ACCESS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

template <typename T>
absl::StatusOr<T> NameTheSide(absl::StatusOr<T> result, Access access) {
  if (result.ok()) return result;
  return WithContext(result.status(),
                     Writes(access) ? "destination" : "source");
}

inline absl::StatusOr<HostMapping> MapSide(const Tensor& tensor,
                                           Access access) {
  return NameTheSide(tensor.Map(access), access);
}

// Transfers count as device work that no other queue is ordered with. Its id is
// its address, so it must outlive its accesses.
class PrivateQueue {
 public:
  absl::StatusOr<DeviceAccess> Begin(const Tensor& tensor, Access access) {
    const QueuePosition position = {reinterpret_cast<uintptr_t>(this)};
    return NameTheSide(tensor.BeginDeviceAccess(access, position), access);
  }
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_ACCESS_H_
