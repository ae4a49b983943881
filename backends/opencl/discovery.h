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

// The drivers with a fault that cannot be worked round without knowing them.
enum class Implementation {
  kOther,
  kOclgrind,  // It takes no locks.
  kRusticl,   // It aborts on a binary that is not its own.
};

struct DeviceProperties {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  std::string name;
  std::string driver;  // The platform and the driver, with their versions.
  Implementation implementation = Implementation::kOther;
  bool is_cpu = false;
  bool shares_host_memory = false;
  uint64_t memory_bytes = 0;
  uint64_t max_buffer_bytes = 0;
  uint64_t local_memory_bytes = 0;
  uint64_t max_constant_bytes = 0;  // Of a buffer for a __constant parameter.
  int64_t alignment_bytes = 0;      // Of buffers, and of sub-buffers' offsets.
  size_t max_group_size = 0;        // Of a one-dimensional group.

  // What the embedded profile may leave out.
  bool has_compiler = false;
  bool has_int64 = false;
  bool has_ieee_floats = false;  // Infinity, NaN and rounding to nearest.
};

// The usable devices of every platform, with CPUs last. A platform or device
// that is broken, unavailable or older than OpenCL 1.2 is passed over. If none
// is left, returns Unavailable with the reasons.
absl::StatusOr<std::vector<DeviceProperties>> FindDevices();

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_DISCOVERY_H_
