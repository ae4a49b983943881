#ifndef STRAKE_BACKENDS_INTERNAL_ADAPTER_LAUNCHER_H_
#define STRAKE_BACKENDS_INTERNAL_ADAPTER_LAUNCHER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "strake/backends/argument.h"
#include "strake/backends/device.h"
#include "strake/backends/internal/adapter/plugin_device.h"
#include "strake/backends/kernel.h"
#include "strake/backends/plugin_abi.h"
#include "strake/tensor/memory.h"

namespace strake::adapter {

// Turns arguments into a call of the plugin's launch. It belongs to one queue,
// under whose lock it is used, and keeps its storage from one launch to the
// next.
class Launcher {
 public:
  // `queue` is the plugin's handle, or null.
  Launcher(const Device& device, const DeviceEntries& entries, void* queue);

  // Checks where the buffers lie, declares their accesses at `position`, and
  // calls the plugin. Requires: Queue::Launch() has checked the rest, and
  // accesses() is empty.
  absl::Status Launch(const Kernel& kernel,
                      absl::Span<const Argument> arguments,
                      const LaunchOptions& options, QueuePosition position,
                      std::span<const QueuePosition> after, void*& event);

  // Those that Launch() began, also if it failed, for the caller to take or
  // end.
  std::vector<DeviceAccess>& accesses() { return accesses_; }

 private:
  struct Slot {
    StrakeArgument argument;
    StrakeLayout layout;
    int64_t byte_size;  // The one dim of a plain buffer.
  };

  void Grow(size_t slot_count);
  absl::Status DescribeBuffer(const Argument& argument, Slot& slot) const;
  absl::Status BindBuffer(const Argument& argument, Slot& slot,
                          QueuePosition position,
                          std::span<const QueuePosition> after);

  const Device& device_;
  const DeviceEntries& entries_;
  void* queue_;
  const MemorySpace* memory_;
  bool uses_host_memory_;
  std::vector<Slot> slots_;
  std::vector<const StrakeArgument*> pointers_;  // To the slots' arguments.
  std::vector<DeviceAccess> accesses_;
};

}  // namespace strake::adapter

#endif  // STRAKE_BACKENDS_INTERNAL_ADAPTER_LAUNCHER_H_
