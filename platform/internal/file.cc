// A write goes to a new file in the target's folder, which rename(2) then puts
// in place in one step.

#include "strake/platform/internal/file.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

absl::Status SystemError(std::string_view path, std::string_view action) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat(path, ": cannot ", action));
}

absl::Status RequireRegularFile(std::string_view path, mode_t mode) {
  if (S_ISREG(mode)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      path, ": is ", S_ISDIR(mode) ? "a folder" : "a pipe, socket or device",
      ", expected a regular file"));
}

// Where a chain of symbolic links ends, whether or not a file is there.
absl::StatusOr<fs::path> FollowLinks(const fs::path& path) {
  constexpr int kMaxLinks = 40;  // As in Linux.
  fs::path target = path;
  for (int i = 0; i < kMaxLinks; ++i) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  errno = ELOOP;
  return SystemError(path.native(), "write");
}

absl::Status WriteAll(std::string_view path, int descriptor,
                      std::span<const std::byte> rest) {
  while (!rest.empty()) {
    const ssize_t written = write(descriptor, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return SystemError(path, "write");
    if (written > 0) rest = rest.subspan(written);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckPath(const fs::path& path) {
  if (path.empty()) return absl::InvalidArgumentError("the path is empty");
  if (path.native().find('\0') == std::string::npos) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(path.c_str(), ": the path goes on past a NUL byte"));
}

InputFile::InputFile(std::string path, int descriptor)
    : path_(std::move(path)), descriptor_(descriptor) {}

InputFile::InputFile(InputFile&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      byte_size_(other.byte_size_) {}

InputFile::~InputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::StatusOr<InputFile> InputFile::Open(const fs::path& path) {
  STRAKE_RETURN_IF_ERROR(CheckPath(path));
  // Opening a pipe would otherwise wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return SystemError(path.native(), "open");
  InputFile file(path.native(), descriptor);
  struct stat info;
  if (fstat(descriptor, &info) != 0) return SystemError(path.native(), "open");
  STRAKE_RETURN_IF_ERROR(RequireRegularFile(path.native(), info.st_mode));
  file.byte_size_ = info.st_size;
  return file;
}

absl::Status InputFile::ReadAt(int64_t byte_offset,
                               std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(descriptor_, bytes.data(), bytes.size(), byte_offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(path_, "read");
    if (count == 0) {
      return absl::DataLossError(absl::StrCat(path_, ": ends before byte ",
                                              byte_offset, ", expected ",
                                              bytes.size(), " more"));
    }
    byte_offset += count;
    bytes = bytes.subspan(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const fs::path& path, int64_t max_bytes) {
  STRAKE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  if (file.byte_size() > max_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat(path.native(), ": has ", file.byte_size(),
                     " bytes, over the limit of ", FormatByteSize(max_bytes)));
  }
  std::string content(file.byte_size(), '\0');
  STRAKE_RETURN_IF_ERROR(
      file.ReadAt(0, std::as_writable_bytes(std::span(content))));
  return content;
}

absl::Status StreamFileAtomically(
    const fs::path& path, absl::FunctionRef<absl::Status(AppendBytes)> write,
    const WriteOptions& options) {
  STRAKE_RETURN_IF_ERROR(CheckPath(path));
  const std::string& name = path.native();
  fs::path target = path;
  std::optional<mode_t> permissions;
  if (options.follow_existing) {
    if (struct stat info; stat(path.c_str(), &info) == 0) {
      STRAKE_RETURN_IF_ERROR(RequireRegularFile(name, info.st_mode));
      permissions = info.st_mode & 0777;
    }
    STRAKE_ASSIGN_OR_RETURN(target, FollowLinks(path));
  }

  // Not mkstemp, whose files ignore the umask and so cannot be shared.
  uint64_t suffix = 0;
  if (getentropy(&suffix, sizeof suffix) != 0) {
    return SystemError(name, "write");
  }
  const fs::path temporary =
      target.parent_path() /
      absl::StrCat(kTemporaryFilePrefix, absl::Hex(suffix, absl::kZeroPad16));
  const int descriptor =
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
           permissions.value_or(0666));
  if (descriptor < 0) return SystemError(name, "write");
  absl::Cleanup remove_temporary = [&] { unlink(temporary.c_str()); };
  absl::Cleanup close_temporary = [&] { close(descriptor); };
  // Undoes the umask. A file system without permissions may refuse.
  if (permissions) fchmod(descriptor, *permissions);

  STRAKE_RETURN_IF_ERROR(write([&](std::span<const std::byte> bytes) {
    return WriteAll(name, descriptor, bytes);
  }));
  if (options.durable && fsync(descriptor) != 0) {
    return SystemError(name, "write");
  }
  std::move(close_temporary).Cancel();
  if (close(descriptor) != 0 ||
      std::rename(temporary.c_str(), target.c_str()) != 0) {
    return SystemError(name, "write");
  }
  std::move(remove_temporary).Cancel();
  return absl::OkStatus();
}

absl::Status WriteFileAtomically(
    const fs::path& path,
    std::initializer_list<std::span<const std::byte>> pieces,
    const WriteOptions& options) {
  const auto write = [pieces](AppendBytes append) {
    for (const std::span<const std::byte> piece : pieces) {
      STRAKE_RETURN_IF_ERROR(append(piece));
    }
    return absl::OkStatus();
  };
  return StreamFileAtomically(path, write, options);
}

absl::Status WriteFileAtomically(const fs::path& path, std::string_view text,
                                 const WriteOptions& options) {
  return WriteFileAtomically(path, {std::as_bytes(std::span(text))}, options);
}

}  // namespace strake
