#include "strake/tensor/memory_space.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/system.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/copy_nest.h"

namespace strake {
namespace {

absl::Status Lacks(const MemorySpace& space, std::string_view ability) {
  return absl::UnimplementedError(
      absl::StrCat("memory space '", space.name(), "' cannot ", ability));
}

absl::Status UploadZeros(MemorySpace& space, MemoryHandle to, ByteRange range) {
  static constexpr std::array<std::byte, 16 << 10> kZeros = {};
  for (int64_t at = range.offset; at < range.end(); at += kZeros.size()) {
    const size_t size = std::min<size_t>(kZeros.size(), range.end() - at);
    STRAKE_RETURN_IF_ERROR(space.Upload({kZeros.data(), size}, to, at));
  }
  return absl::OkStatus();
}

absl::Status MoveRun(MemorySpace& space, const Transfer& transfer, int64_t from,
                     int64_t to, int64_t size) {
  const auto on_host = [size](MemoryHandle address, int64_t offset) {
    return std::span(static_cast<std::byte*>(address) + offset, size);
  };
  if (transfer.kind == Transfer::Kind::kUpload) {
    return space.Upload(on_host(transfer.from, from), transfer.to, to);
  }
  if (transfer.kind == Transfer::Kind::kDownload) {
    return space.Download(transfer.from, from, on_host(transfer.to, to));
  }
  return space.CopyOnDevice(transfer.from, {from, size}, transfer.to, to);
}

// The first touch of a large block costs a fault for each page, which takes far
// longer than filling it. Many systems give huge pages only on request.
constexpr int64_t kMinHugePageBlockBytes = 4 << 20;  // Holds a whole one.

class HeapSpace final : public MemorySpace {
 public:
  HeapSpace() : MemorySpace("host", MemoryKind::kHost, /*line_bytes=*/64) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, byte_size) != 0) {
      return absl::ResourceExhaustedError("out of host memory");
    }
    if (byte_size >= kMinHugePageBlockBytes) AdviseHugePages(memory, byte_size);
    return memory;
  }

  void Free(MemoryHandle handle, int64_t /*byte_size*/) override {
    std::free(handle);
  }

  bool Discard(MemoryHandle handle, ByteRange range) override {
    return DiscardPages(static_cast<std::byte*>(handle) + range.offset,
                        range.size);
  }
};

}  // namespace

MemorySpace::MemorySpace(std::string name, MemoryKind kind, int64_t line_bytes,
                         DeviceClaim device_claim)
    : name_(std::move(name)),
      kind_(kind),
      line_bytes_(line_bytes),
      device_claim_(device_claim) {}

bool MemorySpace::Discard(MemoryHandle /*handle*/, ByteRange /*range*/) {
  return false;
}

absl::StatusOr<MemoryHandle> MemorySpace::Import(
    const ExternalMemory& /*memory*/) {
  return Lacks(*this, "import this memory");
}

std::optional<uint64_t> MemorySpace::DeviceAddress(MemoryHandle /*handle*/) {
  return std::nullopt;
}

absl::StatusOr<std::byte*> MemorySpace::BeginHostAccess(MemoryHandle handle,
                                                        ByteRange range,
                                                        Access /*access*/) {
  if (kind_ != MemoryKind::kHost) return Lacks(*this, "be mapped");
  return static_cast<std::byte*>(handle) + range.offset;
}

absl::Status MemorySpace::EndHostAccess(MemoryHandle /*handle*/,
                                        ByteRange /*range*/, Access /*access*/,
                                        std::byte* /*pointer*/) {
  return absl::OkStatus();
}

absl::Status MemorySpace::WriteBack(MemoryHandle /*handle*/,
                                    ByteRange /*lines*/) {
  return absl::OkStatus();
}

absl::Status MemorySpace::Invalidate(MemoryHandle /*handle*/,
                                     ByteRange /*lines*/) {
  return absl::OkStatus();
}

absl::Status MemorySpace::Upload(std::span<const std::byte> /*from*/,
                                 MemoryHandle /*to*/, int64_t /*to_offset*/) {
  return Lacks(*this, "upload");
}

absl::Status MemorySpace::Download(MemoryHandle /*from*/,
                                   int64_t /*from_offset*/,
                                   std::span<std::byte> /*to*/) {
  return Lacks(*this, "download");
}

absl::Status MemorySpace::CopyOnDevice(MemoryHandle /*from*/,
                                       ByteRange /*from_range*/,
                                       MemoryHandle /*to*/,
                                       int64_t /*to_offset*/) {
  return Lacks(*this, "copy on the device");
}

TransferLimits MemorySpace::transfer_limits() const { return {}; }

absl::StatusOr<TransferWait> MemorySpace::StartTransfer(
    const Transfer& transfer) {
  for (const CopyNest& nest : transfer.nests) {
    STRAKE_RETURN_IF_ERROR(
        ForEachRun(nest, [&](int64_t from, int64_t to, int64_t size) {
          return nest.fill ? UploadZeros(*this, transfer.to, {to, size})
                           : MoveRun(*this, transfer, from, to, size);
        }));
  }
  return TransferWait();
}

bool MemorySpace::transfers_overlap_host() const { return false; }

std::shared_ptr<MemorySpace> MemorySpace::staging_space() {
  return HostMemory();
}

std::shared_ptr<MemorySpace> HostMemory() {
  return std::make_shared<HeapSpace>();
}

}  // namespace strake
