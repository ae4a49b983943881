// The files of a kernel cache: what they are called, and which must go.
//
// The folder is the only state that processes share. There is no index and no
// lock file, so there is nothing for a killed process to leave wrong. A file's
// modification time is its last use.

#ifndef STRAKE_RUNTIME_INTERNAL_CACHE_FOLDER_H_
#define STRAKE_RUNTIME_INTERNAL_CACHE_FOLDER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace strake::cache_internal {

// What a regular file takes of the disk, in whole blocks; otherwise 0.
int64_t DiskBytes(const std::filesystem::path& file);

// Thread-safe.
class CacheFolder {
 public:
  CacheFolder(std::filesystem::path path, int64_t max_bytes);

  const std::filesystem::path& path() const { return path_; }
  int64_t max_bytes() const { return max_bytes_; }

  // Keys with one fingerprint share a file, and take turns in it.
  std::filesystem::path EntryPath(std::string_view key) const;

  // Does nothing if the file is read-only.
  static void MarkUsed(const std::filesystem::path& entry);

  // Call after writing `entry`, with the change in its DiskBytes().
  // Deletes the other entries that were used longest ago until the folder is
  // within its limit, and the temporary files of writers that died. Returns an
  // error if one that had to go could not be deleted.
  absl::Status MakeRoomFor(const std::filesystem::path& entry,
                           int64_t added_bytes);

  // Call after deleting an entry.
  void CountRemoved(int64_t disk_bytes);

 private:
  struct File {
    std::string name;
    int64_t disk_bytes;
    std::pair<int64_t, int64_t> last_use;  // Seconds and nanoseconds.
  };

  absl::Status Scan();
  absl::Status Evict(const std::filesystem::path& spared, bool just_scanned);

  const std::filesystem::path path_;
  const int64_t max_bytes_;

  std::mutex mutex_;  // Guards the rest.

  int64_t room_bytes_ = 0;  // The limit, less what the folder itself takes.

  // What the last scan found, with this object's changes since.
  int64_t total_bytes_ = 0;
  std::vector<File> victims_;      // The next to go is last.
  size_t recent_temporaries_ = 0;  // They are the first of those.

  // Passing any of these calls for another scan.
  int64_t stores_until_scan_ = 0;
  int64_t scan_above_bytes_ = 0;
  std::chrono::steady_clock::time_point scan_after_;
};

}  // namespace strake::cache_internal

#endif  // STRAKE_RUNTIME_INTERNAL_CACHE_FOLDER_H_
