#ifndef STRAKE_BACKENDS_OPENCL_MEMORY_H_
#define STRAKE_BACKENDS_OPENCL_MEMORY_H_

#include <memory>

#include "strake/backends/opencl/context.h"
#include "strake/tensor/memory.h"

namespace strake::opencl {

// A device's buffers as a memory space, in which a handle is a cl_mem. `kind`
// is kShared to map them, or kDevice to upload and download.
std::shared_ptr<MemorySpace> CreateMemory(std::shared_ptr<Context> context,
                                          MemoryKind kind);

}  // namespace strake::opencl

#endif  // STRAKE_BACKENDS_OPENCL_MEMORY_H_
