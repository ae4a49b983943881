// A descriptor from a camera, codec or driver, as a buffer.
//
//   Buffer frame = *WrapFileDescriptor(
//       descriptor, {.wrap = {.deleter = [=] { Requeue(index); },
//                             .read_only = true}});
//
// Every host access to a dma-buf is bracketed with DMA_BUF_IOCTL_SYNC, so the
// kernel keeps the caches right. That call does not wait for the producer: wrap
// a frame once it is complete. A memfd or a file needs no such call. Linux
// only.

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
  // Returns 0, or an errno value.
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
