#include "strake/tensor/observed_memory.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/observer.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

class ObservedSpace final : public MemorySpace {
 public:
  ObservedSpace(std::shared_ptr<MemorySpace> inner,
                std::shared_ptr<Observer> observer)
      : MemorySpace(inner->name(), inner->kind(), inner->line_bytes(),
                    inner->device_claim()),
        inner_(std::move(inner)),
        observer_(std::move(observer)) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    return Observed(observer_.get(), About(Activity::kAllocate, byte_size),
                    [&] { return inner_->Allocate(byte_size, alignment); });
  }

  absl::StatusOr<MemoryHandle> Import(const ExternalMemory& memory) override {
    return Observed(observer_.get(),
                    About(Activity::kAllocate, memory.byte_size, "import"),
                    [&] { return inner_->Import(memory); });
  }

  void Free(MemoryHandle handle, int64_t byte_size) override {
    Observed(observer_.get(), About(Activity::kFree, byte_size), [&] {
      inner_->Free(handle, byte_size);
      return absl::OkStatus();
    }).IgnoreError();
  }

  absl::Status WriteBack(MemoryHandle handle, ByteRange lines) override {
    return Observed(observer_.get(), About(Activity::kWriteBack, lines.size),
                    [&] { return inner_->WriteBack(handle, lines); });
  }

  absl::Status Invalidate(MemoryHandle handle, ByteRange lines) override {
    return Observed(observer_.get(), About(Activity::kInvalidate, lines.size),
                    [&] { return inner_->Invalidate(handle, lines); });
  }

  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t to_offset) override {
    return Observed(observer_.get(), About(Activity::kUpload, std::ssize(from)),
                    [&] { return inner_->Upload(from, to, to_offset); });
  }

  absl::Status Download(MemoryHandle from, int64_t from_offset,
                        std::span<std::byte> to) override {
    return Observed(observer_.get(), About(Activity::kDownload, std::ssize(to)),
                    [&] { return inner_->Download(from, from_offset, to); });
  }

  absl::Status CopyOnDevice(MemoryHandle from, ByteRange from_range,
                            MemoryHandle to, int64_t to_offset) override {
    return Observed(
        observer_.get(), About(Activity::kDeviceCopy, from_range.size),
        [&] { return inner_->CopyOnDevice(from, from_range, to, to_offset); });
  }

  // Its end is known only when it is waited for.
  absl::StatusOr<TransferWait> StartTransfer(
      const Transfer& transfer) override {
    constexpr std::array kActivities = {Activity::kUpload, Activity::kDownload,
                                        Activity::kDeviceCopy};
    Observation what =
        About(kActivities[static_cast<size_t>(transfer.kind)], 0);
    for (const CopyNest& nest : transfer.nests) what.bytes += nest.byte_count();
    what.start = Observation::Clock::now();

    // Made first, so that nothing can fail while the transfer is in flight.
    auto inner_wait = std::make_unique<TransferWait>();
    TransferWait& slot = *inner_wait;
    TransferWait wait = [this, what, inner = std::move(inner_wait)]() mutable {
      what.queue = reinterpret_cast<uintptr_t>(this);
      return Report(what, (*inner)());
    };
    absl::StatusOr<TransferWait> started = inner_->StartTransfer(transfer);
    if (!started.ok() || *started == nullptr) {
      Report(what, started.status()).IgnoreError();
      return started;
    }
    slot = *std::move(started);
    return wait;
  }

  std::shared_ptr<MemorySpace> staging_space() override {
    return ObserveMemory(inner_->staging_space(), observer_);
  }

  // These are not reported.

  TransferLimits transfer_limits() const override {
    return inner_->transfer_limits();
  }
  bool transfers_overlap_host() const override {
    return inner_->transfers_overlap_host();
  }
  bool Discard(MemoryHandle handle, ByteRange range) override {
    return inner_->Discard(handle, range);
  }
  std::optional<uint64_t> DeviceAddress(MemoryHandle handle) override {
    return inner_->DeviceAddress(handle);
  }
  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    return inner_->BeginHostAccess(handle, range, access);
  }
  absl::Status EndHostAccess(MemoryHandle handle, ByteRange range,
                             Access access, std::byte* pointer) override {
    return inner_->EndHostAccess(handle, range, access, pointer);
  }

 private:
  Observation About(Activity activity, int64_t bytes,
                    std::string_view detail = {}) const {
    return {.activity = activity,
            .place = name(),
            .detail = detail,
            .bytes = bytes};
  }

  absl::Status Report(Observation what, absl::Status outcome) const {
    what.end = Observation::Clock::now();
    what.failed = !outcome.ok();
    observer_->Observe(what);
    return outcome;
  }

  const std::shared_ptr<MemorySpace> inner_;
  const std::shared_ptr<Observer> observer_;
};

}  // namespace

std::shared_ptr<MemorySpace> ObserveMemory(std::shared_ptr<MemorySpace> space,
                                           std::shared_ptr<Observer> observer) {
  if (space == nullptr || observer == nullptr) return space;
  return std::make_shared<ObservedSpace>(std::move(space), std::move(observer));
}

}  // namespace strake
