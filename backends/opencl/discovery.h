// Finds the installed OpenCL devices, and what each can do.

#ifndef STRAKE_BACKENDS_OPENCL_DISCOVERY_H_
#define STRAKE_BACKENDS_OPENCL_DISCOVERY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/opencl/driver.h"

namespace strake::opencl {

struct DeviceProperties {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  std::string name;
  std::string driver;  // The platform and the driver, with their versions.
  bool is_cpu = false;
  bool shares_host_memory = false;
  uint64_t memory_bytes = 0;
  uint64_t max_buffer_bytes = 0;
  uint64_t local_memory_bytes = 0;
  int64_t alignment_bytes = 0;  // Of buffers, and of sub-buffers' offsets.
  size_t max_group_size = 0;    // Of a one-dimensional group.
};

// The usable devices of every platform, with CPUs last. A platform or device
// that is broken, unavailable or older than OpenCL 1.2 is passed over. If none
// is left, returns Unavailable with the reasons.
absl::StatusOr<std::vector<DeviceProperties>> FindDevices();

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_DISCOVERY_H_
