// An open file whose ranges become read-only buffers. Thread-safe.
//
// One mapping of the whole file would keep every page that was ever read
// resident, and one for each range would run into the system's limit on
// mappings: a model can have 100,000 tensors. So neighbouring ranges share a
// window, which is mapped while one of them is in use.

#ifndef STRAKE_TENSOR_INTERNAL_WEIGHTS_MAPPED_FILE_H_
#define STRAKE_TENSOR_INTERNAL_WEIGHTS_MAPPED_FILE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"
#include "strake/platform/internal/file.h"
#include "strake/tensor/memory.h"

namespace strake::weights_internal {

class MappedFile {
 public:
  // Windows start and end on multiples of this. A range that crosses one has a
  // window of its own, so 1 TiB takes at most half of Linux's 65,530 mappings.
  static constexpr int64_t kWindowBytes = int64_t{64} << 20;

  explicit MappedFile(InputFile file) : file_(std::move(file)) {}

  // The buffer may outlive this object. Returns DataLoss if the file has shrunk
  // and no longer holds `range`. Errors do not name the file.
  absl::StatusOr<Buffer> Map(ByteRange range);

 private:
  using Window = std::shared_ptr<const std::byte>;

  absl::StatusOr<Window> MapWindow(int64_t begin, int64_t end);

  const InputFile file_;
  std::mutex mutex_;
  std::map<std::pair<int64_t, int64_t>, Window::weak_type> windows_;
};

}  // namespace strake::weights_internal

#endif  // STRAKE_TENSOR_INTERNAL_WEIGHTS_MAPPED_FILE_H_
