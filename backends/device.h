// One device of a backend: its memory, its compiler and its queues. Part of
// backend.h.

#ifndef STRAKE_BACKENDS_DEVICE_H_
#define STRAKE_BACKENDS_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/kernel.h"
#include "strake/backends/queue.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/observer.h"
#include "strake/tensor/memory.h"

namespace strake {

class OpSet;

struct DeviceInfo {
  std::string backend;
  std::string backend_version;
  std::string name;
  std::string driver;

  // BackendOptions::fingerprint() of what the backend was created with.
  uint64_t options_fingerprint = 0;

  int64_t memory_bytes = 0;  // 0 if unknown.

  // Whether a launch may return before its work is done.
  bool asynchronous = false;

  // Whether Queue::StartCopy() may too. The limits of that DMA engine are
  // memory()->transfer_limits().
  bool asynchronous_copies = false;

  // The minor version of the ABI that a plugin was built for. Empty otherwise.
  std::optional<uint32_t> abi_minor;

  // Told of each launch and queued copy, once it is known to have ended.
  std::shared_ptr<Observer> observer;

  // Whether ChooseClaims() is worth asking.
  bool claims_subgraphs = false;
};

// Thread-safe, and always owned by a std::shared_ptr. It keeps its backend's
// library loaded, as do its memory, kernels, queues and events.
class Device : public std::enable_shared_from_this<Device> {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }

  // Where the arguments of its launches must lie. If this is of kind kHost, any
  // space of that kind will do.
  const std::shared_ptr<MemorySpace>& memory() const { return memory_; }

  // The host memory that copies to and from memory() reach fastest. Ordinary
  // memory, if the device has no other.
  std::shared_ptr<MemorySpace> pinned_memory() const {
    return memory_->staging_space();
  }

  // InvalidArgument, naming both spaces, unless `buffer` lies there.
  absl::Status CheckMemory(const Buffer& buffer) const;

  // `op` with the layouts that this device wants, given those that the inputs
  // have now and those that you would like for the outputs. Dims stay; a dtype
  // may change, such as f32 to f16, and it is for you to accept that or not.
  // Returns Unimplemented, with the reason, if the device does not run `op`,
  // and InvalidArgument if the operands break the operator's shape rules.
  absl::StatusOr<BoundOp> ChooseLayouts(const BoundOp& op) const;

  // The parts of `run` that the device would run as single kernels, the most
  // wanted first. They may overlap or make a cycle, which partition.h sorts
  // out. Returns Internal for a claim that is empty, or repeats or invents a
  // node.
  absl::StatusOr<std::vector<SubgraphClaim>> ChooseClaims(
      const Subgraph& run) const;

  // An operator must have layouts that ChooseLayouts() leaves as they are; if
  // not, these return Unimplemented and say which it wants. A compile error
  // carries the build log. Compile() returns Unimplemented if the backend takes
  // only ready-made binaries.
  absl::StatusOr<KernelBinary> Compile(const KernelSpec& spec) const;
  absl::StatusOr<std::shared_ptr<const Kernel>> LoadKernel(
      const KernelSpec& spec, std::vector<std::byte> binary) const;

  // Both in turn. KernelProvider does the same with caches.
  absl::StatusOr<std::shared_ptr<const Kernel>> BuildKernel(
      const KernelSpec& spec) const;

  virtual absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const = 0;

  // What this backend offers under a name that its own manual gives, or null.
  // Valid while the device lives.
  virtual const void* FindExtension(std::string_view name) const;

  // Adds the schemas of the device's own operators, but for names that `ops`
  // has already. They keep the backend loaded, and have no reference.
  virtual void AddSchemasTo(OpSet& /*ops*/) const {}

 protected:
  Device(DeviceInfo info, std::shared_ptr<MemorySpace> memory);

  // What a backend implements. The public methods have checked the shape rules
  // of known operators, and replaced other backends' opaque layouts with
  // row-major ones. An operator reaches the last two only in layouts that the
  // first has left as they are.
  virtual absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const = 0;
  virtual absl::StatusOr<KernelBinary> DoCompile(
      const KernelSpec& spec) const = 0;
  virtual absl::StatusOr<std::shared_ptr<const Kernel>> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte> binary) const = 0;

  // Optional, with DeviceInfo::claims_subgraphs.
  virtual absl::StatusOr<std::vector<SubgraphClaim>> DoChooseClaims(
      const Subgraph& run) const;

 private:
  absl::Status CheckSpec(const KernelSpec& spec) const;

  DeviceInfo info_;
  std::shared_ptr<MemorySpace> memory_;
};

}  // namespace strake

#endif  // STRAKE_BACKENDS_DEVICE_H_
