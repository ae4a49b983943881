// Only a scan of the folder sees what other processes have stored, but a scan
// after every store would make filling a large cache quadratic. So a scan that
// finds N entries covers the next N / kEntriesPerSlack stores, as long as they
// fit the room that it found; and if it has to evict, it takes that many
// entries more to make the room. A small folder is scanned every time.

#include "strake/runtime/internal/cache_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/internal/system.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/cache_entry.h"

namespace strake::cache_internal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntrySuffix = ".strake-kernel";
constexpr size_t kFingerprintDigits = 16;
constexpr int64_t kEntriesPerSlack = 128;

// A writer that has not touched its temporary file for this long is dead. If it
// was only stopped, its store fails and says so.
constexpr std::chrono::minutes kAbandonedAfter{10};

struct EntryFile {
  std::string name;
  int64_t bytes;
  timespec last_use;
};

bool UsedEarlier(const EntryFile& a, const EntryFile& b) {
  return std::tie(a.last_use.tv_sec, a.last_use.tv_nsec, a.name) <
         std::tie(b.last_use.tv_sec, b.last_use.tv_nsec, b.name);
}

bool IsEntryName(std::string_view name) {
  return absl::ConsumeSuffix(&name, kEntrySuffix) &&
         name.size() == kFingerprintDigits &&
         std::all_of(name.begin(), name.end(), absl::ascii_isxdigit);
}

// Other parts of Strake name their temporary files alike, so this also checks
// that what has been written is the start of an entry.
bool IsAbandonedEntry(const fs::path& temporary) {
  std::error_code error;
  const fs::file_time_type written = fs::last_write_time(temporary, error);
  if (error || written > fs::file_time_type::clock::now() - kAbandonedAfter) {
    return false;
  }
  const absl::StatusOr<InputFile> file = InputFile::Open(temporary);
  if (!file.ok()) return false;
  std::string start(std::min(file->byte_size(), std::ssize(kEntryMagic)), '\0');
  return file->ReadAt(0, std::as_writable_bytes(std::span(start))).ok() &&
         kEntryMagic.starts_with(start);
}

// Lists the entries, and deletes abandoned ones on the way.
absl::StatusOr<std::vector<EntryFile>> Sweep(const fs::path& folder) {
  std::vector<EntryFile> entries;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    std::string name = it->path().filename();
    const bool is_entry = IsEntryName(name);
    if (!is_entry && !name.starts_with(kTemporaryFilePrefix)) continue;
    // Another process may have just deleted it.
    struct stat file = {};
    if (lstat(it->path().c_str(), &file) != 0 || !S_ISREG(file.st_mode)) {
      continue;
    }
    if (is_entry) {
      entries.push_back(
          {std::move(name), file.st_size, ModificationTime(file)});
    } else if (IsAbandonedEntry(it->path())) {
      std::error_code ignored;  // The next scan tries again.
      fs::remove(it->path(), ignored);
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  return entries;
}

}  // namespace

CacheFolder::CacheFolder(fs::path path, int64_t max_bytes)
    : path_(std::move(path)), max_bytes_(max_bytes) {}

fs::path CacheFolder::EntryPath(std::string_view key) const {
  return path_ / absl::StrCat(FingerprintToHex(Fingerprint(key)), kEntrySuffix);
}

void CacheFolder::MarkUsed(const fs::path& entry) {
  // The file system's own clock ticks too seldom to order quick uses.
  std::error_code error;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), error);
  // Only its owner may choose a file's time, but any writer may touch it.
  if (error) utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
}

absl::Status CacheFolder::MakeRoomFor(const fs::path& entry,
                                      int64_t entry_bytes) {
  const std::lock_guard lock(mutex_);
  if (stores_until_scan_ > 0 && entry_bytes <= bytes_until_scan_) {
    --stores_until_scan_;
    bytes_until_scan_ -= entry_bytes;
    return absl::OkStatus();
  }
  stores_until_scan_ = 0;
  return ScanAndEvict(entry.filename());
}

absl::Status CacheFolder::ScanAndEvict(const fs::path& spared) {
  STRAKE_ASSIGN_OR_RETURN(std::vector<EntryFile> entries, Sweep(path_));
  int64_t total_bytes = 0;
  for (const EntryFile& entry : entries) total_bytes += entry.bytes;
  const int64_t slack = std::ssize(entries) / kEntriesPerSlack;

  absl::Status failure;
  if (total_bytes > max_bytes_) {
    std::sort(entries.begin(), entries.end(), UsedEarlier);
    int64_t extra_evictions = slack;
    for (const EntryFile& entry : entries) {
      if (entry.name == spared.native()) continue;
      if (total_bytes <= max_bytes_ && extra_evictions-- == 0) break;
      const fs::path file = path_ / entry.name;
      std::error_code error;
      fs::remove(file, error);
      if (error) {
        failure.Update(absl::ErrnoToStatus(error.value(), file.string()));
      } else {
        total_bytes -= entry.bytes;
      }
    }
  }
  stores_until_scan_ = slack;
  bytes_until_scan_ = max_bytes_ - total_bytes;
  if (total_bytes <= max_bytes_) return absl::OkStatus();
  return WithContext(failure, "cannot bring the kernel cache within its limit");
}

}  // namespace strake::cache_internal
