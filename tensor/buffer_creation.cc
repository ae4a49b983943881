// The ways to make a Buffer, and to give its memory back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/buffer.h"
#include "strake/tensor/internal/allocation.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

using memory_internal::Allocation;

class OwnedAllocation final : public Allocation {
 public:
  OwnedAllocation(std::shared_ptr<MemorySpace> space, CoherenceMode mode)
      : Allocation(std::move(space), mode) {}

  absl::Status Allocate(int64_t byte_size, int64_t alignment) {
    STRAKE_ASSIGN_OR_RETURN(
        const MemoryHandle handle,
        memory_internal::AllocateIn(*space(), byte_size, alignment));
    Place(handle, {0, byte_size}, space()->DeviceAddress(handle));
    return absl::OkStatus();
  }

 private:
  void Dispose() override {
    if (!bytes().empty()) {
      Recycle();
      space()->Free(handle(), bytes().size);
    }
    delete this;
  }
};

class WrappedAllocation final : public Allocation {
 public:
  // Takes the deleter out of `options`.
  WrappedAllocation(std::shared_ptr<MemorySpace> space, WrapOptions& options)
      : Allocation(std::move(space), options.mode),
        deleter_(std::exchange(options.deleter, nullptr)) {}

  // Asks the space for a missing device address.
  void Hold(MemoryHandle handle, int64_t byte_size,
            std::optional<uint64_t> device_address) {
    if (!device_address && byte_size > 0) {
      device_address = space()->DeviceAddress(handle);
    }
    Place(handle, {0, byte_size}, device_address);
  }

 private:
  void Dispose() override {
    PublishAll();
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

// Runs the deleter if a creation ends, in whatever way, without passing it on.
auto GuardDeleter(WrapOptions& options) {
  return absl::Cleanup([&options] {
    if (options.deleter) options.deleter();
  });
}

// Unlike a move, sure to leave no deleter behind.
WrapOptions PassOn(WrapOptions& options) { return std::exchange(options, {}); }

}  // namespace

absl::StatusOr<Buffer> Buffer::Allocate(std::shared_ptr<MemorySpace> space,
                                        int64_t byte_size,
                                        const AllocateOptions& options) {
  STRAKE_RETURN_IF_ERROR(
      memory_internal::CheckSpace(space.get(), options.alignment));
  const int64_t line_bytes = space->line_bytes();
  STRAKE_ASSIGN_OR_RETURN(const int64_t whole_lines,
                          memory_internal::RoundUpSize(byte_size, line_bytes));
  auto* allocation = new OwnedAllocation(std::move(space), options.mode);
  Buffer buffer(allocation, {0, byte_size}, /*read_only=*/false);
  if (whole_lines > 0) {
    STRAKE_RETURN_IF_ERROR(allocation->Allocate(
        whole_lines, std::max(options.alignment, line_bytes)));
  }
  return buffer;
}

absl::StatusOr<Buffer> Buffer::Wrap(std::shared_ptr<MemorySpace> space,
                                    MemoryHandle handle, int64_t byte_size,
                                    WrapOptions options) {
  const auto guard = GuardDeleter(options);
  STRAKE_RETURN_IF_ERROR(CheckWrappable(space.get(), byte_size));
  auto* allocation = new WrappedAllocation(std::move(space), options);
  Buffer buffer(allocation, {0, byte_size}, options.read_only);
  allocation->Hold(handle, byte_size, options.device_address);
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
  const auto guard = GuardDeleter(options);
  std::shared_ptr<MemorySpace> space = HostMemory();
  return Wrap(std::move(space), bytes.data(), std::ssize(bytes),
              PassOn(options));
}

absl::StatusOr<Buffer> Buffer::Import(std::shared_ptr<MemorySpace> space,
                                      const ExternalMemory& memory,
                                      WrapOptions options) {
  const auto guard = GuardDeleter(options);
  const int64_t byte_size = memory.byte_size;
  options.read_only |= memory.read_only;
  STRAKE_RETURN_IF_ERROR(CheckWrappable(space.get(), byte_size));
  if (byte_size == 0) {
    return Wrap(std::move(space), nullptr, 0, PassOn(options));
  }
  if (space->kind() == MemoryKind::kHost &&
      memory.type == ExternalMemory::Type::kHostPointer) {
    return Wrap(std::move(space), memory.pointer, byte_size, PassOn(options));
  }

  // Made first, so that nothing can fail between the import and its deleter.
  struct Imported {
    MemorySpace* space;
    MemoryHandle handle;
    int64_t byte_size;
    absl::AnyInvocable<void()> release;
  };
  auto imported = std::make_unique<Imported>();
  Imported& record = *imported;
  absl::AnyInvocable<void()> deleter = [imported = std::move(imported)] {
    imported->space->Free(imported->handle, imported->byte_size);
    if (imported->release) imported->release();
  };
  ExternalMemory offered = memory;
  offered.read_only = options.read_only;
  STRAKE_ASSIGN_OR_RETURN(const MemoryHandle handle, space->Import(offered));
  record = {space.get(), handle, byte_size,
            std::exchange(options.deleter, std::move(deleter))};
  return Wrap(std::move(space), handle, byte_size, PassOn(options));
}

}  // namespace strake
