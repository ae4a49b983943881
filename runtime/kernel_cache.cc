// One file for each entry, written under a temporary name and then renamed. A
// reader therefore sees one whole version of it, and the checksum catches what
// a power cut or a failing disk does. That is why writes need no flush.

#include "strake/runtime/kernel_cache.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/internal/cache_entry.h"
#include "strake/runtime/internal/cache_folder.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using cache_internal::CacheFolder;
using cache_internal::DiskBytes;

constexpr int kMaxWriteAttempts = 8;

absl::Status CheckEntrySize(const fs::path& path, int64_t bytes,
                            int64_t max_bytes) {
  if (bytes <= max_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat(path.string(), ": the entry takes ", bytes,
                   " bytes, and the kernel cache's limit is ", max_bytes));
}

absl::StatusOr<std::vector<std::byte>> ReadBinary(const fs::path& path,
                                                  std::string_view key,
                                                  int64_t max_bytes) {
  STRAKE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  STRAKE_RETURN_IF_ERROR(CheckEntrySize(path, file.byte_size(), max_bytes));
  std::vector<std::byte> bytes(file.byte_size());
  STRAKE_RETURN_IF_ERROR(file.ReadAt(0, bytes));

  const absl::StatusOr<cache_internal::CacheEntry> entry =
      cache_internal::DecodeEntry(bytes);
  if (!entry.ok()) return WithContext(entry.status(), path.string());
  if (entry->key != key) {
    return absl::NotFoundError(
        absl::StrCat(path.string(), ": the entry is for another key"));
  }
  bytes.erase(bytes.begin(), bytes.end() - std::ssize(entry->binary));
  return bytes;
}

// Tries again if the temporary file vanishes: another store may evict it from a
// crowded folder, and people clear a cache by deleting its folder.
absl::Status WriteEntry(
    const fs::path& path,
    std::initializer_list<std::span<const std::byte>> pieces) {
  const fs::path folder = path.parent_path();
  for (int attempt = 1;; ++attempt) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) return absl::ErrnoToStatus(error.value(), folder.string());
    absl::Status status = WriteFileAtomically(
        path, pieces, {.durable = false, .follow_existing = false});
    if (!absl::IsNotFound(status) || attempt == kMaxWriteAttempts)
      return status;
  }
}

}  // namespace

absl::StatusOr<KernelCache> KernelCache::Open(
    const fs::path& folder, const KernelCacheOptions& options) {
  STRAKE_RETURN_IF_ERROR(WithContext(CheckPath(folder), "kernel cache"));
  if (options.max_bytes <= 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the kernel cache's max_bytes is ", options.max_bytes,
                     ", expected at least 1"));
  }
  std::error_code error;
  fs::path absolute = fs::absolute(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  return KernelCache(
      std::make_unique<CacheFolder>(std::move(absolute), options.max_bytes));
}

KernelCache::KernelCache(std::unique_ptr<CacheFolder> folder)
    : folder_(std::move(folder)) {}
KernelCache::KernelCache(KernelCache&& other) noexcept = default;
KernelCache& KernelCache::operator=(KernelCache&& other) noexcept = default;
KernelCache::~KernelCache() = default;

absl::StatusOr<std::vector<std::byte>> KernelCache::Find(
    std::string_view key) const {
  const fs::path path = folder_->EntryPath(key);
  absl::StatusOr<std::vector<std::byte>> binary =
      ReadBinary(path, key, folder_->max_bytes());
  if (!binary.ok()) return absl::NotFoundError(binary.status().message());
  CacheFolder::MarkUsed(path);
  return binary;
}

absl::Status KernelCache::Store(std::string_view key,
                                std::span<const std::byte> binary) {
  const fs::path path = folder_->EntryPath(key);
  const auto header = cache_internal::EncodeEntryHeader({key, binary});
  const int64_t bytes =
      std::ssize(header) + std::ssize(key) + std::ssize(binary);
  STRAKE_RETURN_IF_ERROR(CheckEntrySize(path, bytes, folder_->max_bytes()));

  const int64_t replaced_bytes = DiskBytes(path);
  STRAKE_RETURN_IF_ERROR(
      WriteEntry(path, {header, std::as_bytes(std::span(key)), binary}));
  CacheFolder::MarkUsed(path);
  const int64_t disk_bytes = DiskBytes(path);
  if (absl::Status fits =
          CheckEntrySize(path, disk_bytes, folder_->max_bytes());
      !fits.ok()) {
    std::error_code ignored;  // The next scan tries again.
    fs::remove(path, ignored);
    folder_->CountRemoved(replaced_bytes);
    return fits;
  }
  return folder_->MakeRoomFor(path, disk_bytes - replaced_bytes);
}

absl::Status KernelCache::Remove(std::string_view key) {
  const fs::path path = folder_->EntryPath(key);
  const int64_t disk_bytes = DiskBytes(path);
  std::error_code error;
  if (fs::remove(path, error)) folder_->CountRemoved(disk_bytes);
  if (error) return absl::ErrnoToStatus(error.value(), path.string());
  return absl::OkStatus();
}

absl::StatusOr<CachedBinary> KernelCache::GetOrBuild(
    std::string_view key,
    absl::FunctionRef<absl::StatusOr<std::vector<std::byte>>()> build) {
  if (absl::StatusOr<std::vector<std::byte>> found = Find(key); found.ok()) {
    return CachedBinary{.binary = *std::move(found), .from_cache = true};
  }
  CachedBinary built;
  STRAKE_ASSIGN_OR_RETURN(built.binary, build());
  built.store_status = Store(key, built.binary);
  return built;
}

}  // namespace strake
