#include "strake/tensor/buffer_access.h"

#include <cstddef>
#include <iterator>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "strake/tensor/internal/allocation.h"

namespace strake {

HostMapping& HostMapping::operator=(HostMapping&& other) noexcept {
  if (this == &other) return *this;
  Unmap().IgnoreError();
  allocation_ = std::exchange(other.allocation_, nullptr);
  bytes_ = std::exchange(other.bytes_, {});
  allocation_offset_ = other.allocation_offset_;
  ticket_ = other.ticket_;
  access_ = other.access_;
  return *this;
}

absl::Status HostMapping::Unmap() {
  if (allocation_ == nullptr) return absl::OkStatus();
  memory_internal::Allocation& allocation =
      *std::exchange(allocation_, nullptr);
  const std::span<std::byte> bytes = std::exchange(bytes_, {});
  absl::Status status = allocation.space()->EndHostAccess(
      allocation.handle(), {allocation_offset_, std::ssize(bytes)}, access_,
      bytes.data());
  allocation.End(ticket_);
  return status;
}

void DeviceAccess::EndLiveAccess() {
  std::exchange(allocation_, nullptr)->End(ticket_);
}

}  // namespace strake
