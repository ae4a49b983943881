#ifndef STRAKE_BACKENDS_OPENCL_CONTEXT_H_
#define STRAKE_BACKENDS_OPENCL_CONTEXT_H_

#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/backends/opencl/discovery.h"
#include "strake/backends/opencl/driver.h"

namespace strake::opencl {

// One device and its cl_context. The context is made on first use, since it
// takes memory on the device and most programs use only one of those listed.
// Thread-safe.
class Context {
 public:
  explicit Context(DeviceProperties device) : device_(std::move(device)) {}

  const DeviceProperties& device() const { return device_; }

  // Valid while this object lives. After a failure the next call tries again.
  absl::StatusOr<cl_context> Open();

  // For maps, transfers and copies, so that they wait behind no launch.
  // Requires: Open() has succeeded.
  cl_command_queue memory_queue() const { return memory_queue_.get(); }

 private:
  const DeviceProperties device_;
  std::mutex mutex_;  // Held to open.
  OwnedContext context_;
  OwnedQueue memory_queue_;
};

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_CONTEXT_H_
