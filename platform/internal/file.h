// Reading a file, and writing one whole or not at all. Every error begins with
// the path, and has the code that matches the system's reason.

#ifndef STRAKE_PLATFORM_INTERNAL_FILE_H_
#define STRAKE_PLATFORM_INTERNAL_FILE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace strake {

// Returns InvalidArgument for an empty path, and for one with a NUL byte, at
// which the system would silently end it. The functions below check this.
absl::Status CheckPath(const std::filesystem::path& path);

// An open regular file, for readers that check a claimed size before they
// allocate.
class InputFile {
 public:
  // Refuses folders, pipes and devices, and never blocks on one.
  static absl::StatusOr<InputFile> Open(const std::filesystem::path& path);

  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&&) = delete;
  ~InputFile();

  // As it was on opening.
  int64_t byte_size() const { return byte_size_; }

  int descriptor() const { return descriptor_; }

  // Fills `bytes`. Returns DataLoss if the file ends first.
  absl::Status ReadAt(int64_t byte_offset, std::span<std::byte> bytes) const;

 private:
  InputFile(std::string path, int descriptor);

  std::string path_;
  int descriptor_;
  int64_t byte_size_ = 0;
};

// The whole of a regular file. Returns ResourceExhausted, without reading, if
// it is larger than `max_bytes`.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path,
                                     int64_t max_bytes);

// A writer that is killed leaves a file named this plus a random suffix, in the
// folder of its target.
inline constexpr std::string_view kTemporaryFilePrefix = ".strake-tmp-";

struct WriteOptions {
  // Flush to the disk before the file takes its name, so that it is also whole
  // after a power cut. Checksummed files that can be rebuilt need not.
  bool durable = true;

  // Treat the path as one that a user typed: write through a symbolic link, and
  // keep the permissions of a file that is replaced.
  bool follow_existing = true;
};

// Writes `pieces`, one after another, as the new content of `path`. Readers see
// the old file or the new one, and a failure leaves the old one and nothing
// else. The folder must exist.
absl::Status WriteFileAtomically(
    const std::filesystem::path& path,
    std::initializer_list<std::span<const std::byte>> pieces,
    const WriteOptions& options = {});
absl::Status WriteFileAtomically(const std::filesystem::path& path,
                                 std::string_view text,
                                 const WriteOptions& options = {});

// The same for content that is made piece by piece. An error from `write` is
// returned as it is.
using AppendBytes = absl::FunctionRef<absl::Status(std::span<const std::byte>)>;
absl::Status StreamFileAtomically(
    const std::filesystem::path& path,
    absl::FunctionRef<absl::Status(AppendBytes)> write,
    const WriteOptions& options = {});

}  // namespace strake

#endif  // STRAKE_PLATFORM_INTERNAL_FILE_H_
