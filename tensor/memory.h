// Tensor memory: spaces, buffers, pools and cache coherence.
//
//   memory_space.h  What you implement for your hardware, and HostMemory().
//   buffer.h        Bytes in a space, and the scoped accesses to them.
//   memory_pool.h   Reuses the allocations of any space.

#ifndef STRAKE_TENSOR_MEMORY_H_
#define STRAKE_TENSOR_MEMORY_H_

#include "strake/tensor/buffer.h"        // IWYU pragma: export
#include "strake/tensor/memory_pool.h"   // IWYU pragma: export
#include "strake/tensor/memory_space.h"  // IWYU pragma: export

#endif  // STRAKE_TENSOR_MEMORY_H_
