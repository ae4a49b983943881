// Nests that have been cut for one memory space, ready to start many times.

#ifndef STRAKE_TENSOR_INTERNAL_PLANNED_TRANSFER_H_
#define STRAKE_TENSOR_INTERNAL_PLANNED_TRANSFER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/tensor/copy_nest.h"
#include "strake/tensor/memory_space.h"

namespace strake::memory_internal {

// What a nest's offsets count from on one side.
struct TransferBase {
  static TransferBase OnHost(const std::byte* address) {
    return {const_cast<std::byte*>(address), 0};
  }

  MemoryHandle handle = nullptr;
  int64_t offset = 0;
};

class PlannedTransfer {
 public:
  enum class Pieces : uint8_t {
    kAny,
    // ResourceExhausted if they are so many and so small that it is better to
    // move more bytes, or to go through the host.
    kWorthwhile,
  };

  // Moves nothing.
  PlannedTransfer() = default;

  // `space` must outlive the result.
  static absl::StatusOr<PlannedTransfer> Create(MemorySpace& space,
                                                Transfer::Kind kind,
                                                std::vector<CopyNest> nests,
                                                Pieces pieces);

  // Neither allocates. Requires: each Start() is followed by a Wait() before
  // this object changes. Waiting for nothing is fine.
  absl::Status Start(TransferBase from, TransferBase to);
  absl::Status Wait();

  absl::Status Run(TransferBase from, TransferBase to) {
    absl::Status status = Start(from, to);
    return status.ok() ? Wait() : status;
  }

 private:
  MemorySpace* space_ = nullptr;
  Transfer::Kind kind_ = Transfer::Kind::kUpload;
  std::vector<CopyNest> nests_;
  int64_t alignment_ = 0;  // 0 if the nests do not suit the engine.
  // What has been added to the nests' offsets.
  int64_t from_offset_ = 0;
  int64_t to_offset_ = 0;
  TransferWait wait_;
};

}  // namespace strake::memory_internal

#endif  // STRAKE_TENSOR_INTERNAL_PLANNED_TRANSFER_H_
