#include "strake/tensor/internal/weights/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/checked_math.h"
#include "strake/platform/status_macros.h"
#include "strake/tensor/memory.h"

namespace strake::weights_internal {

absl::StatusOr<Buffer> MappedFile::Map(ByteRange range) {
  if (range.size == 0) return Buffer::WrapHost(std::span<const std::byte>());

  // Reading a page that the file has lost would end the process.
  const int64_t end = range.offset + range.size;
  struct stat now;
  if (fstat(file_.descriptor(), &now) != 0) {
    return absl::ErrnoToStatus(errno, "cannot map");
  }
  if (now.st_size < end) {
    return absl::DataLossError(absl::StrCat("the file has shrunk from ",
                                            file_.byte_size(), " to ",
                                            now.st_size, " bytes"));
  }

  const int64_t window_begin = range.offset / kWindowBytes * kWindowBytes;
  const int64_t window_end =
      std::min(CeilDiv(end, kWindowBytes) * kWindowBytes, file_.byte_size());
  STRAKE_ASSIGN_OR_RETURN(Window window, MapWindow(window_begin, window_end));
  const std::span<const std::byte> bytes(
      window.get() + (range.offset - window_begin), range.size);
  return Buffer::WrapHost(bytes, {.deleter = [window = std::move(window)] {}});
}

absl::StatusOr<MappedFile::Window> MappedFile::MapWindow(int64_t begin,
                                                         int64_t end) {
  const std::lock_guard lock(mutex_);
  Window::weak_type& known = windows_[{begin, end}];
  if (Window window = known.lock()) return window;

  const size_t size = end - begin;
  void* const start =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file_.descriptor(), begin);
  if (start == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map");
  Window window(static_cast<const std::byte*>(start),
                [start, size](const std::byte*) { munmap(start, size); });
  known = window;
  return window;
}

}  // namespace strake::weights_internal
