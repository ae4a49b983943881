// A Buffer is an extent of an Allocation. This file checks the caller's ranges,
// moves them to the allocation's offsets, and calls the space outside its lock.

#include "strake/tensor/buffer.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/base/attributes.h"
#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/buffer_access.h"
#include "strake/tensor/internal/allocation.h"
#include "strake/tensor/internal/live_accesses.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

using memory_internal::AccessRecord;
using memory_internal::Allocation;
using memory_internal::kNoStripes;
using memory_internal::Side;

constinit const std::shared_ptr<MemorySpace> kNoSpace;

bool Holds(const Buffer& buffer, ByteRange range) {
  return range.offset >= 0 && range.size >= 0 &&
         range.size <= buffer.byte_size() - range.offset;
}

ABSL_ATTRIBUTE_COLD absl::Status Refusal(const Buffer& buffer,
                                         ByteRange range) {
  if (buffer.space() == nullptr) {
    return absl::FailedPreconditionError(
        "the buffer is default-constructed or has been moved from");
  }
  if (!Holds(buffer, range)) {
    return absl::OutOfRangeError(absl::StrCat(
        range.size, " bytes at offset ", range.offset,
        " lie outside a buffer of ", buffer.byte_size(), " bytes"));
  }
  return absl::PermissionDeniedError("the buffer is read-only");
}

ABSL_ATTRIBUTE_COLD absl::Status CannotMap(const MemorySpace& space) {
  return absl::FailedPreconditionError(
      absl::StrCat("the host cannot map memory space '", space.name(),
                   "'; upload, download or copy instead"));
}

inline absl::Status Check(const Buffer& buffer, ByteRange range,
                          Access access = Access::kRead) {
  if (buffer.space() == nullptr || !Holds(buffer, range) ||
      (Writes(access) && buffer.read_only())) {
    return Refusal(buffer, range);
  }
  return absl::OkStatus();
}

ByteRange InAllocation(const Buffer& buffer, ByteRange range) {
  return {buffer.handle_offset() + range.offset, range.size};
}

AccessRecord Record(const Buffer& buffer, Side side, Access access,
                    ByteRange range, QueuePosition position = {}) {
  return {.side = side,
          .writes = Writes(access),
          .extent = {buffer.handle_offset(), buffer.byte_size()},
          .range = InAllocation(buffer, range),
          .position = position};
}

// Runs an upload or download as a host access.
absl::Status AsHostAccess(const Buffer& buffer, Allocation& allocation,
                          Access access, ByteRange range,
                          absl::FunctionRef<absl::Status()> transfer) {
  STRAKE_ASSIGN_OR_RETURN(
      const int32_t ticket,
      allocation.Begin(Record(buffer, Side::kHost, access, range)));
  const absl::Cleanup end = [&] { allocation.End(ticket); };
  return transfer();
}

absl::Status Publish(const Buffer& buffer, Allocation* allocation, Side writer,
                     const SyncOptions& options) {
  const ByteRange range =
      options.range.value_or(ByteRange{0, buffer.byte_size()});
  STRAKE_RETURN_IF_ERROR(Check(buffer, range));
  if (range.empty()) return absl::OkStatus();
  return allocation->Publish(writer, InAllocation(buffer, range),
                             options.force);
}

// A read-only buffer takes these too: its owner may well write to it.
absl::Status DeclareWrite(const Buffer& buffer, Allocation* allocation,
                          Side writer, std::optional<ByteRange> part) {
  const ByteRange range = part.value_or(ByteRange{0, buffer.byte_size()});
  STRAKE_RETURN_IF_ERROR(Check(buffer, range));
  if (range.empty()) return absl::OkStatus();
  // The address of a local is no queue's id, so nothing orders this write.
  const QueuePosition nowhere = {reinterpret_cast<uintptr_t>(&range)};
  return allocation->DeclareWrite(
      Record(buffer, writer, Access::kWrite, range, nowhere));
}

}  // namespace

Buffer::Buffer(const Buffer& other)
    : Buffer(other.allocation_, other.extent_, other.read_only_) {
  if (allocation_ != nullptr) allocation_->AddReference();
}

void Buffer::Release() { allocation_->DropReference(); }

absl::StatusOr<Buffer> Buffer::SubBuffer(ByteRange range) const {
  STRAKE_RETURN_IF_ERROR(Check(*this, range));
  const int64_t line_bytes = space()->line_bytes();
  if ((range.offset & (line_bytes - 1)) != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("a sub-buffer starts at offset ", range.offset,
                     ", expected a multiple of the line size, ", line_bytes));
  }
  allocation_->AddReference();
  return Buffer(allocation_, InAllocation(*this, range), read_only_);
}

Buffer Buffer::AsReadOnly() const {
  Buffer buffer = *this;
  buffer.read_only_ = true;
  return buffer;
}

const std::shared_ptr<MemorySpace>& Buffer::space() const {
  return allocation_ == nullptr ? kNoSpace : allocation_->space();
}

MemoryHandle Buffer::handle() const {
  return allocation_ == nullptr ? nullptr : allocation_->handle();
}

std::optional<uint64_t> Buffer::device_address() const {
  if (allocation_ == nullptr) return std::nullopt;
  std::optional<uint64_t> address = allocation_->device_address();
  if (address) *address += extent_.offset;
  return address;
}

absl::StatusOr<HostMapping> Buffer::Map(Access access, ByteRange range) const {
  return Map(access, range, kNoStripes);
}

absl::StatusOr<HostMapping> Buffer::Map(Access access, ByteRange range,
                                        const Stripes& stripes) const {
  STRAKE_RETURN_IF_ERROR(Check(*this, range, access));
  MemorySpace& memory = *allocation_->space();
  if (memory.kind() == MemoryKind::kDevice) return CannotMap(memory);
  if (range.empty()) return HostMapping();

  // Any other space may map by copying the range, gaps and all.
  const bool in_place = memory.kind() == MemoryKind::kHost;
  const ByteRange bytes = InAllocation(*this, range);
  STRAKE_ASSIGN_OR_RETURN(
      const int32_t ticket,
      allocation_->Begin(Record(*this, Side::kHost, access, range), {},
                         in_place ? stripes : kNoStripes));
  absl::Cleanup cancel = [this, ticket] { allocation_->Cancel(ticket); };
  STRAKE_ASSIGN_OR_RETURN(
      std::byte* const pointer,
      memory.BeginHostAccess(allocation_->handle(), bytes, access));
  std::move(cancel).Cancel();
  // A function of its own, so that the result is built in place and never
  // moved.
  return [&] {
    absl::StatusOr<HostMapping> mapping(std::in_place);
    mapping->allocation_ = allocation_;
    mapping->bytes_ = {pointer, static_cast<size_t>(bytes.size)};
    mapping->allocation_offset_ = bytes.offset;
    mapping->ticket_ = ticket;
    mapping->access_ = access;
    return mapping;
  }();
}

absl::Status Buffer::Upload(std::span<const std::byte> from,
                            int64_t byte_offset) const {
  const ByteRange range = {byte_offset, std::ssize(from)};
  STRAKE_RETURN_IF_ERROR(Check(*this, range, Access::kWrite));
  if (range.empty()) return absl::OkStatus();
  if (space()->kind() == MemoryKind::kDevice) {
    return AsHostAccess(*this, *allocation_, Access::kWrite, range, [&] {
      return space()->Upload(from, handle(), handle_offset() + byte_offset);
    });
  }
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, Map(Access::kWrite, range));
  std::memmove(mapping.mutable_bytes().data(), from.data(), from.size());
  return mapping.Unmap();
}

absl::Status Buffer::Download(std::span<std::byte> to,
                              int64_t byte_offset) const {
  const ByteRange range = {byte_offset, std::ssize(to)};
  STRAKE_RETURN_IF_ERROR(Check(*this, range));
  if (range.empty()) return absl::OkStatus();
  if (space()->kind() == MemoryKind::kDevice) {
    return AsHostAccess(*this, *allocation_, Access::kRead, range, [&] {
      return space()->Download(handle(), handle_offset() + byte_offset, to);
    });
  }
  STRAKE_ASSIGN_OR_RETURN(HostMapping mapping, Map(Access::kRead, range));
  std::memmove(to.data(), mapping.bytes().data(), to.size());
  return mapping.Unmap();
}

absl::StatusOr<DeviceAccess> Buffer::BeginDeviceAccess(
    Access access, ByteRange range, QueuePosition position,
    std::span<const QueuePosition> after) const {
  STRAKE_RETURN_IF_ERROR(Check(*this, range, access));
  if (range.empty()) return DeviceAccess();
  STRAKE_ASSIGN_OR_RETURN(
      const int32_t ticket,
      allocation_->Begin(Record(*this, Side::kDevice, access, range, position),
                         after));
  return DeviceAccess(allocation_, ticket);
}

Coherence Buffer::coherence() const {
  if (allocation_ == nullptr) return Coherence::kClean;
  if (!allocation_->Unpublished(Side::kHost, extent_).empty()) {
    return Coherence::kHostDirty;
  }
  return allocation_->Unpublished(Side::kDevice, extent_).empty()
             ? Coherence::kClean
             : Coherence::kDeviceWritten;
}

ByteRange Buffer::incoherent_range() const {
  if (allocation_ == nullptr) return {};
  for (const Side writer : {Side::kHost, Side::kDevice}) {
    const ByteRange lines = allocation_->Unpublished(writer, extent_);
    if (!lines.empty()) return {lines.offset - extent_.offset, lines.size};
  }
  return {};
}

absl::Status Buffer::WriteBack(const SyncOptions& options) const {
  return Publish(*this, allocation_, Side::kHost, options);
}

absl::Status Buffer::Invalidate(const SyncOptions& options) const {
  return Publish(*this, allocation_, Side::kDevice, options);
}

absl::Status Buffer::DeclareHostWrite(std::optional<ByteRange> range) const {
  return DeclareWrite(*this, allocation_, Side::kHost, range);
}

absl::Status Buffer::DeclareDeviceWrite(std::optional<ByteRange> range) const {
  return DeclareWrite(*this, allocation_, Side::kDevice, range);
}

}  // namespace strake
