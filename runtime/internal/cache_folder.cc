// Only a scan of the folder sees what other processes have stored, but a scan
// after every store would make filling a large cache quadratic. So a scan keeps
// its list, oldest first, and later stores evict from that. A full cache then
// gives up as much as it takes in, however many processes write to it. The next
// scan comes after a share of the entries' number in stores, which bounds the
// average cost, or after a share of the limit in growth, which bounds how far
// writers that each saw the same room can overfill it.

#include "strake/runtime/internal/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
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

// A folder with fewer files is scanned at every store.
constexpr int64_t kFewFiles = 128;
constexpr int64_t kFilesPerStore = 8;
constexpr int64_t kGrowthsPerLimit = 32;
constexpr std::chrono::minutes kMaxScanAge{1};

// The folder's own list of names takes blocks too. File systems seldom shrink
// it, so one that was once huge counts only up to this share of the limit.
constexpr int64_t kLimitPerListing = 8;
constexpr int64_t kEmptyListingBytes = 4096;

// A writer that has not touched its temporary file for this long is dead. If it
// was only stopped, its store fails and says so.
constexpr std::chrono::minutes kAbandonedAfter{10};

// Some file systems count a new file's blocks only later.
int64_t DiskBytesOf(const struct stat& file) {
  return std::max<int64_t>(file.st_size, file.st_blocks * 512);
}

int64_t ListingBytes(const fs::path& folder, int64_t max_bytes) {
  struct stat info = {};
  if (stat(folder.c_str(), &info) != 0) return 0;
  const int64_t bytes = info.st_blocks * 512;
  return bytes <= kEmptyListingBytes
             ? 0
             : std::min(bytes, max_bytes / kLimitPerListing);
}

std::pair<int64_t, int64_t> LastUse(const struct stat& file) {
  const timespec time = ModificationTime(file);
  return {time.tv_sec, time.tv_nsec};
}

bool IsEntryName(std::string_view name) {
  return absl::ConsumeSuffix(&name, kEntrySuffix) &&
         name.size() == kFingerprintDigits &&
         std::all_of(name.begin(), name.end(), absl::ascii_isxdigit);
}

// Other parts of Strake name their temporary files alike, so this also checks
// that what has been written is the start of an entry.
bool IsUnfinishedEntry(const fs::path& temporary) {
  const absl::StatusOr<InputFile> file = InputFile::Open(temporary);
  if (!file.ok()) return false;
  std::string start(std::min(file->byte_size(), std::ssize(kEntryMagic)), '\0');
  return file->ReadAt(0, std::as_writable_bytes(std::span(start))).ok() &&
         kEntryMagic.starts_with(start);
}

bool IsAbandoned(const struct stat& temporary) {
  using Clock = std::chrono::system_clock;
  return LastUse(temporary).first <=
         Clock::to_time_t(Clock::now() - kAbandonedAfter);
}

struct CloseListing {
  void operator()(DIR* listing) const { closedir(listing); }
};

}  // namespace

int64_t DiskBytes(const fs::path& file) {
  struct stat info = {};
  if (lstat(file.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return 0;
  return DiskBytesOf(info);
}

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
                                      int64_t added_bytes) {
  const std::lock_guard lock(mutex_);
  total_bytes_ += added_bytes;
  room_bytes_ = max_bytes_ - ListingBytes(path_, max_bytes_);
  if (stores_until_scan_-- > 0 &&
      std::chrono::steady_clock::now() < scan_after_ &&
      Evict(entry.filename(), /*just_scanned=*/false).ok() &&
      total_bytes_ <= std::min(room_bytes_, scan_above_bytes_)) {
    return absl::OkStatus();
  }
  STRAKE_RETURN_IF_ERROR(Scan());
  const absl::Status status = Evict(entry.filename(), /*just_scanned=*/true);
  if (total_bytes_ <= room_bytes_) return absl::OkStatus();
  return WithContext(status, "cannot bring the kernel cache within its limit");
}

void CacheFolder::CountRemoved(int64_t disk_bytes) {
  const std::lock_guard lock(mutex_);
  total_bytes_ -= disk_bytes;
}

absl::Status CacheFolder::Scan() {
  stores_until_scan_ = 0;
  total_bytes_ = 0;
  victims_ = std::vector<File>();
  const std::unique_ptr<DIR, CloseListing> listing(opendir(path_.c_str()));
  if (listing == nullptr) return absl::ErrnoToStatus(errno, path_.string());
  const int folder = dirfd(listing.get());

  std::vector<File> temporaries;
  errno = 0;
  for (const dirent* item; (item = readdir(listing.get())) != nullptr;
       errno = 0) {
    const std::string_view name = item->d_name;
    const bool is_entry = IsEntryName(name);
    if (!is_entry && !name.starts_with(kTemporaryFilePrefix)) continue;
    // Another process may have just deleted it.
    struct stat file = {};
    if (fstatat(folder, item->d_name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(file.st_mode)) {
      continue;
    }
    if (!is_entry &&
        (!IsUnfinishedEntry(path_ / name) ||
         (IsAbandoned(file) && unlinkat(folder, item->d_name, 0) == 0))) {
      continue;
    }
    total_bytes_ += DiskBytesOf(file);
    (is_entry ? victims_ : temporaries)
        .push_back({std::string(name), DiskBytesOf(file), LastUse(file)});
  }
  if (errno != 0) return absl::ErrnoToStatus(errno, path_.string());

  for (std::vector<File>* files : {&victims_, &temporaries}) {
    std::sort(files->begin(), files->end(), [](const File& a, const File& b) {
      return std::tie(a.last_use, a.name) > std::tie(b.last_use, b.name);
    });
  }
  // A recent temporary file may have a live writer. So those go after all the
  // entries, and the newest never.
  if (!temporaries.empty()) {
    victims_.insert(victims_.begin(), temporaries.begin() + 1,
                    temporaries.end());
  }
  recent_temporaries_ = std::max<size_t>(temporaries.size(), 1) - 1;

  const int64_t count = std::ssize(victims_);
  stores_until_scan_ = count < kFewFiles ? 0 : count / kFilesPerStore;
  const int64_t growth_bytes = max_bytes_ / kGrowthsPerLimit;
  scan_above_bytes_ =
      std::min(total_bytes_, max_bytes_ - growth_bytes) + growth_bytes;
  scan_after_ = std::chrono::steady_clock::now() + kMaxScanAge;
  return absl::OkStatus();
}

absl::Status CacheFolder::Evict(const fs::path& spared, bool just_scanned) {
  absl::Status failure;
  // Entries that are newer than the list come before its temporary files.
  const size_t kept = just_scanned ? 0 : recent_temporaries_;
  for (; total_bytes_ > room_bytes_ && victims_.size() > kept;
       victims_.pop_back()) {
    const File& victim = victims_.back();
    if (victim.name == spared.native()) continue;
    const fs::path path = path_ / victim.name;
    // Skips one that has been used since the scan, and one that another process
    // has evicted for a store of its own.
    if (struct stat now = {};
        !just_scanned &&
        (lstat(path.c_str(), &now) != 0 || LastUse(now) != victim.last_use)) {
      continue;
    }
    if (unlink(path.c_str()) == 0 || (just_scanned && errno == ENOENT)) {
      total_bytes_ -= victim.disk_bytes;
    } else if (errno != ENOENT) {
      failure.Update(absl::ErrnoToStatus(errno, path.string()));
    }
  }
  return failure;
}

}  // namespace strake::cache_internal
