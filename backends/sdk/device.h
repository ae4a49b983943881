// The classes that a plugin implements. Part of plugin.h.

#ifndef STRAKE_BACKENDS_SDK_DEVICE_H_
#define STRAKE_BACKENDS_SDK_DEVICE_H_

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/kernel.h"      // IWYU pragma: export
#include "strake/backends/ops/op_set.h"  // IWYU pragma: export
#include "strake/backends/queue.h"
#include "strake/backends/subgraph.h"  // IWYU pragma: export
#include "strake/platform/dtype.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"  // IWYU pragma: export

namespace strake::sdk {

class Device;

class Event {
 public:
  virtual ~Event() = default;

  // True once the launch has succeeded, false if it has not ended in time, or
  // its failure. No timeout means for ever; any other is safe to add to a
  // clock.
  virtual absl::StatusOr<bool> Wait(
      std::optional<std::chrono::nanoseconds> timeout) = 0;

  // Optional. Called only once the launch has succeeded.
  virtual absl::StatusOr<EventTimes> Times();

  // Optional: the driver's own object.
  virtual void* native_handle() { return nullptr; }
};

// The devices whose buffers a copy names, where they are not the queue's.
struct Peers {
  Device* from = nullptr;
  Device* to = nullptr;
};

class Queue {
 public:
  virtual ~Queue() = default;

  // Makes later work wait for `event`, without blocking and without keeping a
  // reference to it. It is this device's, unless WaitsFor() has said more.
  virtual absl::Status OrderAfter(Event& event) = 0;

  // Called only if the device has an `engine`, with nests within its limits
  // that are valid during the call. Returns null if the work is done.
  virtual absl::StatusOr<std::unique_ptr<Event>> StartTransfer(
      const Transfer& transfer, const Peers& peers);

  // Optional: the driver's own object.
  virtual void* native_handle() { return nullptr; }
};

// One argument of a launch. The host has checked that a buffer lies within its
// allocation, and that an operator's are what it was loaded for.
struct Argument {
  using Kind = strake::Argument::Kind;

  // Where a buffer's lowest-addressed byte is, on a device with host memory.
  std::byte* host_bytes() const {
    return static_cast<std::byte*>(buffer) + bytes.offset;
  }

  Kind kind = Kind::kBuffer;

  // For kBuffer. The handle may be null if the layout is empty.
  Access access = Access::kRead;
  MemoryHandle buffer = nullptr;
  const Layout* layout = nullptr;
  ByteRange bytes;          // What the layout spans.
  int64_t byte_offset = 0;  // Of element (0, ..., 0).

  // For kScalar; the size also for kLocal.
  const void* value = nullptr;
  size_t value_size = 0;
  std::optional<DType> dtype;
};

// Valid during Kernel::Start() only. An operator's layouts live as its kernel.
struct Launch {
  Queue* queue = nullptr;  // One of this device's, or null if it has none.
  absl::Span<const Argument> arguments;
  Argument scratch;  // With no layout. Empty unless the kernel asked for some.
  absl::Span<const int64_t> work_size;
  absl::Span<const int64_t> group_size;  // Empty if the choice is yours.
};

class Kernel {
 public:
  explicit Kernel(KernelTraits traits = {}) : traits_(std::move(traits)) {}
  virtual ~Kernel() = default;

  const KernelTraits& traits() const { return traits_; }

  // Returns null if the work is done. Threads may call it at once.
  virtual absl::StatusOr<std::unique_ptr<Event>> Start(
      const Launch& launch) = 0;

 private:
  KernelTraits traits_;
};

class Device {
 public:
  struct Traits {
    std::string name;
    std::string driver;
    int64_t memory_bytes = 0;

    // Null for host memory. A kShared space is mapped, and a kDevice one
    // transferred. The flags say which optional primitives it has.
    std::shared_ptr<MemorySpace> memory;
    bool memory_is_incoherent = false;  // WriteBack() and Invalidate().
    bool memory_has_addresses = false;  // DeviceAddress().
    bool memory_copies = false;         // CopyOnDevice().

    // The limits of a DMA engine, if there is one. Its transfers go to the
    // queues or, without those, to the memory's StartTransfer().
    std::optional<TransferLimits> engine;

    // A kHost space that transfers reach faster than other host memory.
    std::shared_ptr<MemorySpace> pinned_memory;

    bool has_queues = false;
    bool claims_subgraphs = false;  // ChooseClaims().

    // For a driver that is not thread-safe: held during each entry on this
    // device, waits included, and while the device is destroyed.
    std::mutex* driver_mutex = nullptr;

    // False for a driver with threads of its own. In a child of fork(), each
    // entry on this device then fails, or releases nothing.
    bool survives_fork = true;
  };

  explicit Device(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Device() = default;

  const Traits& traits() const { return traits_; }

  // Replaces the layouts in `operation` with those wanted, or returns
  // Unimplemented with the reason. The shape rules have been checked, if the
  // operator has any.
  virtual absl::Status ChooseLayouts(BoundOp& operation) = 0;

  // The parts of a run of nodes that it would run as single kernels, the most
  // wanted first. Each comes back to the methods around this as a kSubgraphOp.
  virtual std::vector<SubgraphClaim> ChooseClaims(const Subgraph& /*run*/) {
    return {};
  }

  // By default, an empty binary for an operator, and Unimplemented otherwise.
  virtual absl::StatusOr<KernelBinary> Compile(const KernelSpec& spec);

  // `binary` may be anything, and stays where it is while the kernel lives.
  virtual absl::StatusOr<std::unique_ptr<Kernel>> LoadKernel(
      const KernelSpec& spec, std::string_view binary) = 0;

  // Called only if `has_queues`. By default, a WorkQueue on the memory.
  virtual absl::StatusOr<std::unique_ptr<Queue>> CreateQueue();

  // Whether its queues take the events of another device of this instance, and
  // its engine reaches that one's memory. By default, no.
  virtual bool WaitsFor(const Device& /*other*/) const { return false; }
  virtual bool CopiesWith(const Device& /*other*/) const { return false; }

  virtual const void* FindExtension(std::string_view name);

  // Of its own operators, so that models may hold them. Asked once. The host
  // gets their counts, attributes and checks, and so needs `infer`; `lower` and
  // the reference stay here.
  virtual std::vector<OpSchema> Schemas() { return {}; }

 protected:
  // For the LoadKernel() of a device that keeps the default Compile(): refuses
  // a user's kernel, and a binary that is not empty.
  absl::Status CheckDefaultBinary(const KernelSpec& spec,
                                  std::string_view binary);

 private:
  Traits traits_;
};

using Devices = std::vector<std::unique_ptr<Device>>;

// A binary that is text, or other bytes in a string, for the disk cache.
KernelBinary CacheableBinary(std::string_view bytes);

// Unimplemented: "Gemm is none of Add, Conv".
absl::Status UnknownOperator(std::string_view name,
                             absl::Span<const std::string_view> known);

// The row of a backend's table of operators whose `name` is this, or else
// UnknownOperator().
template <typename Row, size_t kCount>
absl::StatusOr<const Row*> FindOperator(const Row (&table)[kCount],
                                        std::string_view name) {
  std::array<std::string_view, kCount> known;
  for (size_t i = 0; i < kCount; ++i) {
    if (table[i].name == name) return &table[i];
    known[i] = table[i].name;
  }
  return UnknownOperator(name, known);
}

}  // namespace strake::sdk

#endif  // STRAKE_BACKENDS_SDK_DEVICE_H_
