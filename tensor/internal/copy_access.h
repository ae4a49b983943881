// The accesses that a copy makes, and the rules about its two tensors that all
// routes share. Errors say which side they are about.

#ifndef STRAKE_TENSOR_INTERNAL_COPY_ACCESS_H_
#define STRAKE_TENSOR_INTERNAL_COPY_ACCESS_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::memory_internal {

inline MemorySpace& SpaceOf(const Tensor& tensor) {
  return *tensor.buffer().space();
}

inline bool IsMappable(const Tensor& tensor) {
  return SpaceOf(tensor).kind() != MemoryKind::kDevice;
}

// Where byte_range() starts in the allocation.
inline int64_t OffsetInHandle(const Tensor& tensor) {
  return tensor.buffer().handle_offset() + tensor.byte_range().offset;
}

// Whether the tensor's lowest element is the high half of a byte.
bool SpanStartsMidByte(const Tensor& tensor);

// A plan with the `starts_mid_byte` options of the tensors.
absl::StatusOr<CopyPlan> PlanFor(const Tensor& from, const Tensor& to,
                                 const CopyOptions& options);

// Whether the layouts are opaque and equal, so that only bytes move.
inline bool IsOpaqueCopy(const Tensor& from, const Tensor& to,
                         const CopyOptions& options) {
  return to.layout().is_opaque() && from.layout() == to.layout() &&
         !options.source_scaling && !options.destination_scaling;
}

// Those of the elements and padding, without gaps.
int64_t WrittenBytes(const Layout& layout);

// Both have a buffer, and `to` may be written.
absl::Status CheckTensors(const Tensor& from, const Tensor& to);

// The overlaps that show without mapping. They include all that would make the
// two accesses conflict.
bool VisiblyOverlap(const Tensor& from, const Tensor& to);

// Where to hold the source while an overlapping copy runs: on its device, if
// the copy can stay there, and otherwise on the host.
std::shared_ptr<MemorySpace> SpaceForTemporary(const Tensor& from,
                                               const Tensor& to);
absl::StatusOr<Tensor> AllocateTemporary(const Tensor& from, const Tensor& to);

// `status` with "source: " or "destination: " before its message.
absl::Status NameTheSide(const absl::Status& status, Access access);

inline absl::StatusOr<HostMapping> MapSide(const Tensor& tensor,
                                           Access access) {
  absl::StatusOr<HostMapping> mapping = tensor.Map(access);
  if (!mapping.ok()) mapping = NameTheSide(mapping.status(), access);
  return mapping;
}

// An access to a view, which can be made again and again: to the view itself,
// or to its like `shift` bytes further on in the buffer.
class SideAccess {
 public:
  SideAccess() = default;
  SideAccess(const Tensor& view, Access access);

  absl::StatusOr<HostMapping> Map(int64_t shift = 0) const {
    absl::StatusOr<HostMapping> mapping =
        buffer_.Map(access_, RangeAt(shift), stripes_);
    if (!mapping.ok()) mapping = NameTheSide(mapping.status(), access_);
    return mapping;
  }

  // Transfers count as device work that no other queue is ordered with. `owner`
  // names their queue, so it must outlive the access.
  absl::StatusOr<DeviceAccess> BeginTransfer(const void* owner,
                                             int64_t shift = 0) const;

  // Begins and ends whichever of the two the memory allows.
  absl::Status Try(int64_t shift = 0) const;

 private:
  ByteRange RangeAt(int64_t shift) const {
    return {range_.offset + shift, range_.size};
  }

  Buffer buffer_;
  ByteRange range_;
  Stripes stripes_ = {};
  Access access_ = Access::kRead;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_COPY_ACCESS_H_
