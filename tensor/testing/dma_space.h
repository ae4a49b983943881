// Device memory behind a DMA engine that holds its users to their promises.

#ifndef STRAKE_TENSOR_TESTING_DMA_SPACE_H_
#define STRAKE_TENSOR_TESTING_DMA_SPACE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/memory_space.h"
#include "strake/tensor/testing/random_layouts.h"

namespace strake {

inline bool IsWithin(const CopyNest& nest, const TransferLimits& limits) {
  const auto is_aligned = [&](int64_t n) { return n % limits.alignment == 0; };
  bool ok = std::ssize(nest.loops) <= limits.max_loops && nest.run_bytes > 0 &&
            nest.run_bytes <= limits.max_run_bytes &&
            is_aligned(nest.run_bytes) && is_aligned(nest.from_offset) &&
            is_aligned(nest.to_offset);
  for (const auto side : {&CopyLoop::from_stride, &CopyLoop::to_stride}) {
    if (nest.fill && side == &CopyLoop::from_stride) continue;
    CopyLoop inner = {nest.run_bytes, 1, 1};
    for (size_t i = nest.loops.size(); ok && i-- > 0; inner = nest.loops[i]) {
      const int64_t stride = nest.loops[i].*side;
      ok = nest.loops[i].count <= limits.max_count && stride >= 0 &&
           stride <= limits.max_stride && is_aligned(stride) &&
           (!limits.pitched ||
            (stride % inner.*side == 0 && stride >= inner.count * inner.*side));
    }
  }
  return ok;
}

inline TransferLimits AnyLimits(RandomLayouts& random) {
  constexpr int64_t kNone = TransferLimits::kNone;
  return {.max_loops = static_cast<int>(random.Below(4)),
          .max_count = random.OneOf<int64_t>({1, 2, 5, kNone, kNone}),
          .max_run_bytes = random.OneOf<int64_t>({4, 14, kNone}),
          .max_stride = random.OneOf<int64_t>({0, 40, kNone, kNone}),
          .alignment = random.OneOf<int64_t>({1, 1, 4}),
          .pitched = random.Below(3) == 0};
}

// If it overlaps the host, a transfer happens only when it is waited for, so a
// missing or late wait gives wrong bytes. Not thread-safe.
class DmaSpace final : public MemorySpace {
 public:
  struct Stats {
    int64_t uploaded_bytes = 0;
    int64_t downloaded_bytes = 0;
    int64_t copied_bytes = 0;
    int64_t nests = 0;
    int64_t transfers = 0;
    int64_t in_flight = 0;
    // Transfers that started while another was in flight.
    int64_t overlapped = 0;
  };

  explicit DmaSpace(const TransferLimits& limits, bool overlaps_host = false)
      : MemorySpace("dma", MemoryKind::kDevice, /*line_bytes=*/1),
        limits_(limits),
        overlaps_host_(overlaps_host) {}

  Stats stats;
  int64_t failing_transfer = -1;  // Its wait returns an error.
  std::shared_ptr<MemorySpace> staging = HostMemory();

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t /*alignment*/) override {
    return new std::byte[byte_size]();
  }
  void Free(MemoryHandle handle, int64_t /*byte_size*/) override {
    delete[] At(handle, 0);
  }

  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t offset) override {
    return Move(from.data(), At(to, offset), from.size(), stats.uploaded_bytes);
  }
  absl::Status Download(MemoryHandle from, int64_t offset,
                        std::span<std::byte> to) override {
    return Move(At(from, offset), to.data(), to.size(), stats.downloaded_bytes);
  }
  absl::Status CopyOnDevice(MemoryHandle from, ByteRange range, MemoryHandle to,
                            int64_t offset) override {
    return Move(At(from, range.offset), At(to, offset), range.size,
                stats.copied_bytes);
  }

  TransferLimits transfer_limits() const override { return limits_; }
  bool transfers_overlap_host() const override { return overlaps_host_; }
  std::shared_ptr<MemorySpace> staging_space() override { return staging; }

  absl::StatusOr<TransferWait> StartTransfer(const Transfer& given) override {
    for (const CopyNest& nest : given.nests) {
      if (!IsWithin(nest, limits_)) return absl::InternalError("a bad nest");
    }
    stats.nests += std::ssize(given.nests);
    const bool fails = stats.transfers++ == failing_transfer;
    if (!overlaps_host_) return MemorySpace::StartTransfer(given);
    if (stats.in_flight++ > 0) ++stats.overlapped;
    return [this, given, fails] {
      --stats.in_flight;
      return fails ? absl::InternalError("device lost")
                   : MemorySpace::StartTransfer(given).status();
    };
  }

 private:
  static std::byte* At(MemoryHandle handle, int64_t offset) {
    return static_cast<std::byte*>(handle) + offset;
  }
  static absl::Status Move(const std::byte* from, std::byte* to, size_t size,
                           int64_t& total) {
    std::memcpy(to, from, size);
    total += static_cast<int64_t>(size);
    return absl::OkStatus();
  }

  TransferLimits limits_;
  bool overlaps_host_;
};

}  // namespace strake

#endif  // STRAKE_TENSOR_TESTING_DMA_SPACE_H_
