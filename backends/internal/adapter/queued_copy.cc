// Elements of one type go straight from tensor to tensor. Any other upload or
// download goes through one staging tensor that is laid out as the device's.

#include "strake/backends/internal/adapter/queued_copy.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/plugin_abi.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/observer.h"
#include "strake/platform/parallel_for.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/copy_nest_plan.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake::adapter {
namespace {

// Beyond this the staging would be a second copy of something large, and Copy()
// hides the conversion by going piece by piece.
constexpr int64_t kMaxStagingBytes = int64_t{64} << 20;

// A bus moves less than a cache line far more slowly than the host gathers it.
constexpr int64_t kMinBusRunBytes = 64;

// As in Copy(): more nests than this must move that many bytes on average.
constexpr int64_t kFewNests = 1024;
constexpr int64_t kMinNestBytes = 64;

bool OnHost(const Tensor& tensor) {
  return tensor.buffer().space()->kind() == MemoryKind::kHost;
}

// Where byte_range() lies in the allocation.
ByteRange InHandle(const Tensor& tensor) {
  return {tensor.buffer().handle_offset() + tensor.byte_range().offset,
          tensor.byte_range().size};
}

std::span<std::byte> HostBytes(const Tensor& tensor) {
  const ByteRange range = InHandle(tensor);
  return {static_cast<std::byte*>(tensor.buffer().handle()) + range.offset,
          static_cast<size_t>(range.size)};
}

bool StartsOnAByte(const Tensor& tensor) {
  return BitWidth(tensor.dtype()) >= 8 || tensor.layout().is_opaque() ||
         tensor.starts_mid_byte() == (tensor.layout().min_offset() % 2 != 0);
}

bool PadsWithZeros(const Layout& layout, const CopyOptions& options) {
  return layout.is_opaque() || !layout.has_padding() ||
         FromDouble(layout.dtype(), options.padding_value) == 0;
}

// Whether its span is whole bytes, and all its own.
bool IsSolid(const Layout& layout) {
  return layout.is_opaque() ||
         (layout.is_dense() &&
          layout.element_span() * BitWidth(layout.dtype()) % 8 == 0);
}

class Planner {
 public:
  Planner(const Device& device, const DeviceEntries& entries)
      : device_(device), entries_(entries) {}

  bool IsOwn(const Tensor& tensor) const {
    return tensor.buffer().space() == device_.memory();
  }

  // `nests` count from each tensor's lowest byte. `from` may have no buffer.
  std::optional<QueuedCopy> Place(
      const Tensor& from, const Tensor& to,
      absl::StatusOr<std::vector<CopyNest>> nests) const {
    QueuedCopy copy = {from, to, {.from_device = entries_.handle}};
    StrakeTransfer& sides = copy.sides;
    int64_t from_shift = 0;
    int64_t to_shift = 0;
    if (!nests.ok() || !Reach(to, sides.to_device, sides.to, to_shift) ||
        (from.buffer().space() != nullptr &&
         !Reach(from, sides.from_device, sides.from, from_shift))) {
      return std::nullopt;
    }
    ShiftCopyNests(absl::MakeSpan(*nests), from_shift, to_shift);
    int64_t bytes = 0;
    for (const CopyNest& nest : *nests) bytes += nest.byte_count();
    nests = CutCopyNests(*nests, device_.memory()->transfer_limits(),
                         std::max(kFewNests, bytes / kMinNestBytes));
    if (!nests.ok()) return std::nullopt;
    copy.nests = *std::move(nests);
    return copy;
  }

  std::optional<QueuedCopy> Direct(const Tensor& from, const Tensor& to,
                                   const CopyOptions& options) const {
    if (from.dtype() != to.dtype() || options.source_scaling ||
        options.destination_scaling || !StartsOnAByte(from) ||
        !StartsOnAByte(to) || !PadsWithZeros(to.layout(), options)) {
      return std::nullopt;
    }
    if (from.buffer().space() == to.buffer().space() &&
        from.buffer().handle() == to.buffer().handle() &&
        InHandle(from).Overlaps(InHandle(to))) {
      return std::nullopt;
    }
    auto nests = PlanCopyNests(from.layout(), to.layout());
    const auto suits_the_bus = [&](const CopyNest& nest) {
      return nest.fill ? !OnHost(to)
                       : nest.run_bytes >= kMinBusRunBytes ||
                             nest.run_bytes == to.layout().byte_size();
    };
    if (nests.ok() && (OnHost(from) || OnHost(to)) &&
        !std::ranges::all_of(*nests, suits_the_bus)) {
      return std::nullopt;
    }
    return Place(from, to, std::move(nests));
  }

  std::optional<QueuedCopy> StagedUpload(const Tensor& from, const Tensor& to,
                                         const CopyOptions& options) const {
    if (!IsSolid(to.layout()) && !PadsWithZeros(to.layout(), options)) {
      return std::nullopt;
    }
    const std::optional<Tensor> staging = StagingFor(to);
    if (!staging) return std::nullopt;
    std::optional<QueuedCopy> copy = Whole(*staging, to);
    // A source that earlier work has yet to write is a conflict here.
    if (!copy || !Copy(from, *staging, options,
                       {.parallel_for = entries_.threads,
                        .observer = device_.info().observer.get()})
                      .ok()) {
      return std::nullopt;
    }
    return copy;
  }

  std::optional<QueuedCopy> StagedDownload(const Tensor& from, const Tensor& to,
                                           CopyOptions options) const {
    std::optional<Tensor> staging = StagingFor(from);
    if (!staging) return std::nullopt;
    options.source_starts_mid_byte = false;
    options.destination_starts_mid_byte = !StartsOnAByte(to);
    absl::StatusOr<CopyPlan> plan =
        CopyPlan::Create(staging->layout(), to.layout(), options);
    std::optional<QueuedCopy> copy = Whole(from, *staging);
    if (!copy || !plan.ok()) return std::nullopt;
    copy->conversion = {*std::move(plan), *std::move(staging), to};
    return copy;
  }

 private:
  // A side as StrakeTransfer has it. False if the engine cannot get there.
  bool Reach(const Tensor& tensor, void*& device, void*& handle,
             int64_t& shift) const {
    if (OnHost(tensor)) {
      device = nullptr;
      handle = HostBytes(tensor).data();
      return true;
    }
    device = entries_.handle;
    handle = tensor.buffer().handle();
    shift = InHandle(tensor).offset;
    if (IsOwn(tensor)) return true;
    for (const Sibling& sibling : *entries_.siblings) {
      if (sibling.memory.lock() != tensor.buffer().space()) continue;
      device = sibling.handle;
      return entries_.HasPeerAbility(device, STRAKE_PEER_COPY);
    }
    return false;
  }

  std::optional<Tensor> StagingFor(const Tensor& tensor) const {
    absl::StatusOr<Layout> layout =
        IsSolid(tensor.layout())
            ? tensor.layout()
            : Layout::RowMajor(tensor.dtype(), tensor.dims());
    if (!StartsOnAByte(tensor) || !layout.ok() ||
        layout->byte_size() > kMaxStagingBytes) {
      return std::nullopt;
    }
    absl::StatusOr<Tensor> staging =
        Tensor::Allocate(device_.pinned_memory(), *std::move(layout));
    if (!staging.ok()) return std::nullopt;
    return *std::move(staging);
  }

  // Between a tensor and its staging, padding included.
  std::optional<QueuedCopy> Whole(const Tensor& from, const Tensor& to) const {
    if (from.layout() != to.layout() || !IsSolid(to.layout())) {
      return Place(from, to, PlanCopyNests(from.layout(), to.layout()));
    }
    return Place(from, to,
                 std::vector<CopyNest>{{.run_bytes = to.layout().byte_size()}});
  }

  const Device& device_;
  const DeviceEntries& entries_;
};

}  // namespace

absl::Status Conversion::Run(ParallelFor* threads) const {
  return plan.Run(HostBytes(staging), HostBytes(to), threads);
}

bool Conversion::Touches(const Tensor& tensor) const {
  const auto addresses = [](const Tensor& side) {
    const std::span<std::byte> bytes = HostBytes(side);
    return ByteRange{reinterpret_cast<intptr_t>(bytes.data()),
                     std::ssize(bytes)};
  };
  return tensor.buffer().space() != nullptr && OnHost(tensor) &&
         addresses(tensor).Overlaps(addresses(to));
}

std::optional<QueuedCopy> QueuedCopy::Plan(const Device& device,
                                           const DeviceEntries& entries,
                                           const Tensor& from, const Tensor& to,
                                           const CopyOptions& options) {
  const Planner planner(device, entries);
  if (!planner.IsOwn(from) && !planner.IsOwn(to)) return std::nullopt;
  if (auto copy = planner.Direct(from, to, options)) return copy;
  if (!planner.IsOwn(from)) return planner.StagedUpload(from, to, options);
  if (OnHost(to)) return planner.StagedDownload(from, to, options);
  return std::nullopt;
}

std::optional<QueuedCopy> QueuedCopy::PlanZeros(const Device& device,
                                                const DeviceEntries& entries,
                                                const Tensor& to) {
  const Planner planner(device, entries);
  if (!planner.IsOwn(to) || !StartsOnAByte(to)) return std::nullopt;
  absl::StatusOr<std::vector<CopyNest>> nests =
      IsSolid(to.layout())
          ? std::vector<CopyNest>{{.run_bytes = to.layout().byte_size()}}
          : PlanCopyNests(to.layout(), to.layout());
  if (!nests.ok()) return std::nullopt;
  for (CopyNest& nest : *nests) {
    nest.fill = true;
    nest.from_offset = 0;
    for (CopyLoop& loop : nest.loops) loop.from_stride = 0;
  }
  return planner.Place(Tensor(), to, std::move(nests));
}

Activity QueuedCopy::activity() const {
  if (sides.from_device == nullptr) return Activity::kUpload;
  return sides.to_device == nullptr ? Activity::kDownload
                                    : Activity::kDeviceCopy;
}

}  // namespace strake::adapter
