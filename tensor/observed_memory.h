// Shows what a memory space is asked to do.
//
//   std::shared_ptr<MemorySpace> space = ObserveMemory(HostMemory(), observer);
//   MemoryPool pool = *MemoryPool::Create(space);

#ifndef STRAKE_TENSOR_OBSERVED_MEMORY_H_
#define STRAKE_TENSOR_OBSERVED_MEMORY_H_

#include <memory>

#include "strake/platform/observer.h"
#include "strake/tensor/memory_space.h"

namespace strake {

// A space that passes every call on to `space`, and reports its allocations,
// imports, frees, transfers, write-backs and invalidates. It keeps both alive.
// Use it in place of `space`: Strake takes the two for different memories.
// Returns `space` itself if either argument is null.
std::shared_ptr<MemorySpace> ObserveMemory(std::shared_ptr<MemorySpace> space,
                                           std::shared_ptr<Observer> observer);

}  // namespace strake

#endif  // STRAKE_TENSOR_OBSERVED_MEMORY_H_
