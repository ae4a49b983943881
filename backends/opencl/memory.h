#ifndef STRAKE_BACKENDS_OPENCL_MEMORY_H_
#define STRAKE_BACKENDS_OPENCL_MEMORY_H_

#include <memory>

#include "absl/status/status.h"
#include "strake/backends/opencl/context.h"
#include "strake/backends/sdk/plugin.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {

// A device's buffers as a memory space, in which a handle is a cl_mem. `kind`
// is kShared to map them, or kDevice to upload and download.
std::shared_ptr<MemorySpace> CreateMemory(std::shared_ptr<Context> context,
                                          MemoryKind kind);

// Host memory that the device's transfers need not copy first.
std::shared_ptr<MemorySpace> CreatePinnedMemory(
    std::shared_ptr<Context> context);

// InvalidArgument if a buffer argument is a cl_mem whose flags forbid a kernel
// that access. Drivers do not check, and the result is undefined.
absl::Status CheckKernelAccess(const sdk::Argument& argument);

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_MEMORY_H_
