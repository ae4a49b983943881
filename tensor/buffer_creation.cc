// The ways to make a Buffer, and to give its memory back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/buffer.h"
#include "strake/tensor/internal/allocation.h"
#include "strake/tensor/internal/live_accesses.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

using memory_internal::Allocation;
using memory_internal::Side;

class OwnedAllocation final : public Allocation {
 public:
  OwnedAllocation(std::shared_ptr<MemorySpace> space, MemoryHandle handle,
                  int64_t byte_size, CoherenceMode mode)
      : Allocation(std::move(space), handle, byte_size, mode) {}

 private:
  void Dispose() override {
    if (byte_size() > 0) {
      Recycle().IgnoreError();
      space()->Free(handle(), byte_size());
    }
    delete this;
  }
};

class WrappedAllocation final : public Allocation {
 public:
  WrappedAllocation(std::shared_ptr<MemorySpace> space, MemoryHandle handle,
                    int64_t byte_size, WrapOptions& options)
      : Allocation(std::move(space), handle, byte_size, options.mode,
                   options.device_address),
        deleter_(std::move(options.deleter)) {}

 private:
  void Dispose() override {
    for (const Side writer : {Side::kHost, Side::kDevice}) {
      Publish(writer, {0, byte_size()}, /*force=*/false).IgnoreError();
    }
    if (deleter_) deleter_();
    delete this;
  }

  absl::AnyInvocable<void()> deleter_;
};

absl::Status CheckWrappable(const MemorySpace* space, int64_t byte_size) {
  STRAKE_RETURN_IF_ERROR(memory_internal::CheckSpace(space));
  if (byte_size < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("size is ", byte_size, " bytes, expected at least 0"));
  }
  if (space->kind() == MemoryKind::kShared &&
      byte_size % space->line_bytes() != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("size is ", byte_size, " bytes, expected whole lines of ",
                     space->line_bytes(), " in '", space->name(), "'"));
  }
  return absl::OkStatus();
}

absl::Status CheckStart(const Buffer& buffer) {
  if (buffer.byte_size() == 0) return absl::OkStatus();
  const MemorySpace& space = *buffer.space();
  if (space.kind() == MemoryKind::kHost && buffer.handle() == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the pointer is null, expected ", buffer.byte_size(), " bytes"));
  }
  const uint64_t address = buffer.device_address().value_or(0);
  if (space.kind() == MemoryKind::kShared &&
      address % space.line_bytes() != 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("device address is 0x", absl::Hex(address),
                     ", expected the start of a line of ", space.line_bytes(),
                     " bytes in '", space.name(), "'"));
  }
  return absl::OkStatus();
}

// Runs the deleter, as a failed creation must.
absl::Status Abandon(WrapOptions& options, absl::Status error) {
  if (options.deleter) options.deleter();
  return error;
}

}  // namespace

absl::StatusOr<Buffer> Buffer::Allocate(std::shared_ptr<MemorySpace> space,
                                        int64_t byte_size,
                                        const AllocateOptions& options) {
  STRAKE_RETURN_IF_ERROR(
      memory_internal::CheckSpace(space.get(), options.alignment));
  const int64_t line_bytes = space->line_bytes();
  STRAKE_ASSIGN_OR_RETURN(const int64_t whole_lines,
                          memory_internal::RoundUpSize(byte_size, line_bytes));
  MemoryHandle handle = nullptr;
  if (whole_lines > 0) {
    STRAKE_ASSIGN_OR_RETURN(
        handle,
        memory_internal::AllocateIn(*space, whole_lines,
                                    std::max(options.alignment, line_bytes)));
  }
  return Buffer(
      new OwnedAllocation(std::move(space), handle, whole_lines, options.mode),
      {0, byte_size}, /*read_only=*/false);
}

absl::StatusOr<Buffer> Buffer::Wrap(std::shared_ptr<MemorySpace> space,
                                    MemoryHandle handle, int64_t byte_size,
                                    WrapOptions options) {
  if (absl::Status status = CheckWrappable(space.get(), byte_size);
      !status.ok()) {
    return Abandon(options, std::move(status));
  }
  // From here on the buffer runs the deleter.
  Buffer buffer(
      new WrappedAllocation(std::move(space), handle, byte_size, options),
      {0, byte_size}, options.read_only);
  STRAKE_RETURN_IF_ERROR(CheckStart(buffer));
  if (options.coherence == Coherence::kHostDirty) {
    STRAKE_RETURN_IF_ERROR(buffer.DeclareHostWrite());
  } else if (options.coherence == Coherence::kDeviceWritten) {
    STRAKE_RETURN_IF_ERROR(buffer.DeclareDeviceWrite());
  }
  return buffer;
}

absl::StatusOr<Buffer> Buffer::WrapHost(std::span<std::byte> bytes,
                                        WrapOptions options) {
  return Wrap(HostMemory(), bytes.data(), std::ssize(bytes),
              std::move(options));
}

absl::StatusOr<Buffer> Buffer::Import(std::shared_ptr<MemorySpace> space,
                                      const ExternalMemory& memory,
                                      WrapOptions options) {
  const int64_t byte_size = memory.byte_size;
  options.read_only |= memory.read_only;
  if (absl::Status status = CheckWrappable(space.get(), byte_size);
      !status.ok()) {
    return Abandon(options, std::move(status));
  }
  if (byte_size == 0) {
    return Wrap(std::move(space), nullptr, 0, std::move(options));
  }
  if (space->kind() == MemoryKind::kHost &&
      memory.type == ExternalMemory::Type::kHostPointer) {
    return Wrap(std::move(space), memory.pointer, byte_size,
                std::move(options));
  }

  ExternalMemory offered = memory;
  offered.read_only = options.read_only;
  const absl::StatusOr<MemoryHandle> handle = space->Import(offered);
  if (!handle.ok()) return Abandon(options, handle.status());
  options.deleter = [space = space.get(), handle = *handle, byte_size,
                     release = std::move(options.deleter)]() mutable {
    space->Free(handle, byte_size);
    if (release) release();
  };
  return Wrap(std::move(space), *handle, byte_size, std::move(options));
}

}  // namespace strake
