// Compiled kernels on disk, by key, in a folder that threads and processes may
// share.
//
//   absl::StatusOr<KernelCache> cache = KernelCache::Open(folder);
//   if (!cache.ok()) return cache.status();
//   absl::StatusOr<CachedBinary> conv = cache->GetOrBuild(key, compile_conv);
//   if (!conv.ok()) return conv.status();  // The compiler's error.
//   if (!conv->store_status.ok()) Warn(conv->store_status);  // A full disk.
//   driver.Load(conv->binary);
//
// A key is any bytes, and must cover everything that changes the binary. It is
// never used as a path. Checksums catch damage, not forgery: whoever can write
// to the folder chooses the code that you load.

#ifndef STRAKE_RUNTIME_KERNEL_CACHE_H_
#define STRAKE_RUNTIME_KERNEL_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace strake {
namespace cache_internal {
class CacheFolder;
}  // namespace cache_internal

struct KernelCacheOptions {
  // The limit on what the cache takes of the disk: whole blocks, of entries and
  // of unfinished ones. A store that passes it deletes the entries that were
  // used longest ago, and never a file that is not the cache's.
  int64_t max_bytes = int64_t{1} << 30;
};

struct CachedBinary {
  std::vector<std::byte> binary;

  // False if the binary was built by this call.
  bool from_cache = false;

  // Why a binary that was built could not be kept. It is usable all the same.
  absl::Status store_status;
};

// Thread-safe. No call waits for another process, and a process may be killed
// at any point without harm to the rest.
class KernelCache {
 public:
  // Writes nothing: the folder is created when a store needs it, so a read-only
  // cache can be opened. A relative path is resolved now. Returns
  // InvalidArgument for a path that is empty or has a NUL byte, or a limit that
  // is not positive.
  static absl::StatusOr<KernelCache> Open(
      const std::filesystem::path& folder,
      const KernelCacheOptions& options = {});

  // A cache that was moved from may only be assigned to or destroyed.
  KernelCache(KernelCache&& other) noexcept;
  KernelCache& operator=(KernelCache&& other) noexcept;
  ~KernelCache();

  // The binary stored under `key`, which counts as a use of it. The only error
  // is NotFound, whose message says whether the entry is absent, unreadable,
  // damaged, of another format version or for another key.
  absl::StatusOr<std::vector<std::byte>> Find(std::string_view key) const;

  // Adds the entry or replaces it, atomically. Returns ResourceExhausted if it
  // alone is over the limit, and the system's error if the disk is full or
  // read-only. If older entries cannot be evicted, that is an error too, and
  // the new one stays.
  absl::Status Store(std::string_view key, std::span<const std::byte> binary);

  // Deletes the entry, if there is one: for a binary that the driver rejects.
  absl::Status Remove(std::string_view key);

  // Finds the binary, or builds and stores it. Fails only if `build` does.
  // Callers that miss at the same time each build; put a KernelRegistry in
  // front to build once in a process.
  absl::StatusOr<CachedBinary> GetOrBuild(
      std::string_view key,
      absl::FunctionRef<absl::StatusOr<std::vector<std::byte>>()> build);

 private:
  explicit KernelCache(std::unique_ptr<cache_internal::CacheFolder> folder);

  std::unique_ptr<cache_internal::CacheFolder> folder_;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_KERNEL_CACHE_H_
