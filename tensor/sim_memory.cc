// A table of CachedMemory by device address, under one lock. A handle is the
// device address, so a stale one is found out and never names new memory.

#include "strake/tensor/sim_memory.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/internal/allocation.h"
#include "strake/tensor/internal/cached_memory.h"
#include "strake/tensor/memory_space.h"

namespace strake {
namespace {

using memory_internal::CachedMemory;

// No process on x86-64 or AArch64 can map this.
constexpr uint64_t kFirstAddress = 0x01F0'0000'0000'0000;

class Simulator final : public SimMemory {
 public:
  explicit Simulator(const SimMemoryOptions& options)
      : SimMemory(options.name, options.kind, options.line_bytes),
        options_(options),
        random_(options.seed) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t byte_size,
                                        int64_t alignment) override {
    STRAKE_RETURN_IF_ERROR(memory_internal::CheckSpace(this, alignment));
    STRAKE_ASSIGN_OR_RETURN(
        byte_size, memory_internal::RoundUpSize(byte_size, line_bytes()));
    alignment = std::max(alignment, line_bytes());

    const std::lock_guard lock(mutex_);
    if (byte_size > options_.capacity_bytes - stats_.live_bytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          stats_.live_bytes, " of its ", options_.capacity_bytes,
          " bytes are in use, which leaves no room for ", byte_size));
    }
    std::optional<CachedMemory> memory =
        CachedMemory::Create(byte_size, line_bytes(), alignment);
    if (!memory) return absl::ResourceExhaustedError("out of host memory");

    // The unused line after each allocation catches overruns.
    const uint64_t address = (next_address_ + alignment - 1) & -alignment;
    next_address_ = address + byte_size + line_bytes();
    allocations_.emplace(address, *std::move(memory));
    ++stats_.live_allocations;
    stats_.live_bytes += byte_size;
    return std::bit_cast<MemoryHandle>(address);
  }

  void Free(MemoryHandle handle, int64_t /*byte_size*/) override {
    const std::lock_guard lock(mutex_);
    const auto found = allocations_.find(std::bit_cast<uint64_t>(handle));
    if (found == allocations_.end()) return;
    --stats_.live_allocations;
    stats_.live_bytes -= found->second.byte_size();
    allocations_.erase(found);
  }

  std::optional<uint64_t> DeviceAddress(MemoryHandle handle) override {
    const std::lock_guard lock(mutex_);
    const auto address = std::bit_cast<uint64_t>(handle);
    if (!allocations_.contains(address)) return std::nullopt;
    return address;
  }

  absl::StatusOr<std::byte*> BeginHostAccess(MemoryHandle handle,
                                             ByteRange range,
                                             Access access) override {
    if (kind() != MemoryKind::kShared) {
      return MemorySpace::BeginHostAccess(handle, range, access);
    }
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * memory, Find(handle, range));
    ++stats_.host_accesses_begun;
    return memory->Map(range, access);
  }

  absl::Status EndHostAccess(MemoryHandle handle, ByteRange range,
                             Access /*access*/,
                             std::byte* /*pointer*/) override {
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * memory, Find(handle, range));
    if (!memory->Unmap(range)) {
      return absl::FailedPreconditionError(
          absl::StrCat("no host access to ", range.size, " bytes at offset ",
                       range.offset, " has begun"));
    }
    ++stats_.host_accesses_ended;
    return absl::OkStatus();
  }

  absl::Status WriteBack(MemoryHandle handle, ByteRange lines) override {
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * memory, Find(handle, lines));
    memory->WriteBack(lines);
    ++stats_.write_backs;
    stats_.written_back_bytes += lines.size;
    return absl::OkStatus();
  }

  absl::Status Invalidate(MemoryHandle handle, ByteRange lines) override {
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * memory, Find(handle, lines));
    memory->Invalidate(lines);
    ++stats_.invalidates;
    stats_.invalidated_bytes += lines.size;
    return absl::OkStatus();
  }

  // Transfers are the device's work, so they go past the host's cache.
  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t to_offset) override {
    const ByteRange range = {to_offset, std::ssize(from)};
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * memory, Find(to, range));
    std::copy(from.begin(), from.end(), memory->DeviceBytes(range).begin());
    CountTransfer(stats_.uploads, range.size);
    return absl::OkStatus();
  }

  absl::Status Download(MemoryHandle from, int64_t from_offset,
                        std::span<std::byte> to) override {
    const ByteRange range = {from_offset, std::ssize(to)};
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * memory, Find(from, range));
    std::copy_n(memory->DeviceBytes(range).begin(), range.size, to.begin());
    CountTransfer(stats_.downloads, range.size);
    return absl::OkStatus();
  }

  absl::Status CopyOnDevice(MemoryHandle from, ByteRange from_range,
                            MemoryHandle to, int64_t to_offset) override {
    if (!options_.copies_on_device) {
      return MemorySpace::CopyOnDevice(from, from_range, to, to_offset);
    }
    const ByteRange to_range = {to_offset, from_range.size};
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * source, Find(from, from_range));
    STRAKE_ASSIGN_OR_RETURN(CachedMemory * target, Find(to, to_range));
    if (from == to && from_range.Overlaps(to_range)) {
      return absl::InvalidArgumentError("the ranges of a device copy overlap");
    }
    std::copy_n(source->DeviceBytes(from_range).begin(), from_range.size,
                target->DeviceBytes(to_range).begin());
    ++stats_.device_copies;
    return absl::OkStatus();
  }

  absl::StatusOr<std::span<std::byte>> DeviceBytes(uint64_t device_address,
                                                   int64_t byte_size) override {
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(const Place at, Locate(device_address, byte_size));
    return at.memory->DeviceBytes(at.range);
  }

  absl::Status Evict(uint64_t device_address, int64_t byte_size) override {
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(const Place at, Locate(device_address, byte_size));
    at.memory->Evict(at.range);
    return absl::OkStatus();
  }

  absl::Status Prefetch(uint64_t device_address, int64_t byte_size) override {
    const std::lock_guard lock(mutex_);
    STRAKE_ASSIGN_OR_RETURN(const Place at, Locate(device_address, byte_size));
    at.memory->Prefetch(at.range);
    return absl::OkStatus();
  }

  void Disturb() override {
    const std::lock_guard lock(mutex_);
    for (auto& [address, memory] : allocations_) {
      for (ByteRange line = {0, line_bytes()}; line.offset < memory.byte_size();
           line.offset += line.size) {
        const uint64_t choice = random_() % 4;
        if (choice == 0) memory.Evict(line);
        if (choice == 1) memory.Prefetch(line);
      }
    }
  }

  SimMemoryStats stats() const override {
    const std::lock_guard lock(mutex_);
    return stats_;
  }

 private:
  struct Place {
    CachedMemory* memory;
    ByteRange range;
  };

  absl::StatusOr<CachedMemory*> Find(MemoryHandle handle, ByteRange range) {
    const auto found = allocations_.find(std::bit_cast<uint64_t>(handle));
    if (found == allocations_.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", name(), "' has no allocation with this handle"));
    }
    const int64_t size = found->second.byte_size();
    if (range.offset < 0 || range.size < 0 ||
        range.size > size - range.offset) {
      return absl::OutOfRangeError(
          absl::StrCat(range.size, " bytes at offset ", range.offset,
                       " lie outside an allocation of ", size, " bytes"));
    }
    return &found->second;
  }

  absl::StatusOr<Place> Locate(uint64_t address, int64_t byte_size) {
    const auto next = allocations_.upper_bound(address);
    if (next != allocations_.begin() && byte_size >= 0) {
      auto& [start, memory] = *std::prev(next);
      const auto offset = static_cast<int64_t>(address - start);
      if (offset >= 0 && byte_size <= memory.byte_size() - offset) {
        return Place{&memory, {offset, byte_size}};
      }
    }
    return absl::OutOfRangeError(
        absl::StrCat("no allocation of '", name(), "' holds ", byte_size,
                     " bytes at device address 0x", absl::Hex(address)));
  }

  void CountTransfer(int64_t& counter, int64_t byte_size) {
    ++counter;
    stats_.largest_transfer_bytes =
        std::max(stats_.largest_transfer_bytes, byte_size);
  }

  const SimMemoryOptions options_;

  mutable std::mutex mutex_;
  std::mt19937_64 random_;
  uint64_t next_address_ = kFirstAddress;
  std::map<uint64_t, CachedMemory> allocations_;
  SimMemoryStats stats_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<SimMemory>> SimMemory::Create(
    const SimMemoryOptions& options) {
  if (options.kind == MemoryKind::kHost) {
    return absl::InvalidArgumentError(
        "simulated memory is kShared or kDevice, not kHost");
  }
  if (options.capacity_bytes < 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "capacity_bytes is ", options.capacity_bytes, ", expected at least 0"));
  }
  auto simulator = std::make_shared<Simulator>(options);
  STRAKE_RETURN_IF_ERROR(memory_internal::CheckSpace(simulator.get()));
  return simulator;
}

}  // namespace strake
