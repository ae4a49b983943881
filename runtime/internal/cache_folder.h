// The files of a kernel cache: what they are called, and which must go.
//
// The folder is the only state that processes share. There is no index and no
// lock file, so there is nothing for a killed process to leave wrong. A file's
// modification time is its last use.

#ifndef STRAKE_RUNTIME_INTERNAL_CACHE_FOLDER_H_
#define STRAKE_RUNTIME_INTERNAL_CACHE_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string_view>

#include "absl/status/status.h"

namespace strake::cache_internal {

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

  // Call after writing `entry`. Deletes the other entries that were used
  // longest ago until the folder is within its limit, and the temporary files
  // of writers that died. Returns an error if it is left over the limit.
  absl::Status MakeRoomFor(const std::filesystem::path& entry,
                           int64_t entry_bytes);

 private:
  absl::Status ScanAndEvict(const std::filesystem::path& spared);

  const std::filesystem::path path_;
  const int64_t max_bytes_;

  // How far the last scan lets this object write without another.
  std::mutex mutex_;
  int64_t stores_until_scan_ = 0;
  int64_t bytes_until_scan_ = 0;
};

}  // namespace strake::cache_internal

#endif  // STRAKE_RUNTIME_INTERNAL_CACHE_FOLDER_H_
