// A descriptor from a camera, codec or driver, as a buffer.
//
//   Buffer frame = *WrapFileDescriptor(
//       descriptor, {.wrap = {.deleter = [=] { Requeue(index); },
//                             .read_only = true}});
//
// Host accesses to a dma-buf are bracketed with DMA_BUF_IOCTL_SYNC, so the
// kernel keeps the caches right. That call does not wait for the producer: wrap
// a frame once it is complete. It covers the whole dma-buf, so all live
// mappings share one bracket, across wraps too. While one of them writes, no
// other part can pass between the host and a device: that is
// FailedPrecondition.
//
// A memfd or a file gets no such call. Linux only.

#ifndef STRAKE_TENSOR_FD_MEMORY_H_
#define STRAKE_TENSOR_FD_MEMORY_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/status/statusor.h"
#include "strake/tensor/memory.h"

namespace strake {

struct FdOptions {
  // The part that becomes the buffer; by default, all. It needs no alignment.
  int64_t byte_offset = 0;
  std::optional<int64_t> byte_size;

  // The deleter is the release callback: it runs exactly once, when nothing
  // uses the memory any more or creation has failed.
  WrapOptions wrap;

  // Stands in for ioctl(descriptor, DMA_BUF_IOCTL_SYNC, {flags}) in tests.
  // Returns 0, or an errno value. With it, a file counts as a dma-buf.
  std::function<int(int descriptor, uint64_t flags)> sync_ioctl;
};

// Maps the memory, in a kShared space of its own. The descriptor stays yours,
// and you may close it at once. The file must not shrink while it is in use.
//
// Returns OutOfRange, with the sizes, if the descriptor is too short, and the
// system's reason if it cannot be mapped.
absl::StatusOr<Buffer> WrapFileDescriptor(int descriptor,
                                          FdOptions options = {});

}  // namespace strake

#endif  // STRAKE_TENSOR_FD_MEMORY_H_
