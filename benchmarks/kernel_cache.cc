// Stores into a kernel cache that is full of small entries, beside writing the
// same bytes to a file (`write`). Each store has to evict, and the time
// includes the scans of the folder that fall due. `disk_per_limit` is what the
// folder takes of the disk afterwards, over the cache's limit.
//
//   store_N  Store N KiB in a cache of 100,000 entries of 300 bytes.
//
// It works in the temporary folder. Where deleting a file waits for the disk,
// as under ext4's `discard`, that wait is most of the time.
//
//   TMPDIR=/dev/shm tools/bazel run //benchmarks:kernel_cache

#include "strake/runtime/kernel_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

constexpr int kEntries = 100'000;
constexpr size_t kSmallBytes = 300;

int64_t FolderDiskBytes(const fs::path& folder) {
  const auto of = [](const fs::path& path) -> int64_t {
    struct stat info = {};
    return stat(path.c_str(), &info) == 0 ? info.st_blocks * 512 : 0;
  };
  int64_t bytes = of(folder);
  for (const auto& file : fs::directory_iterator(folder)) bytes += of(file);
  return bytes;
}

class FullCache {
 public:
  explicit FullCache(const fs::path& folder) : folder_(folder) {
    cache_ = KernelCache::Open(folder).value();
    for (int i = 0; i < kEntries; ++i) {
      filled_ &= Store(std::vector<std::byte>(kSmallBytes));
    }
    limit_ = FolderDiskBytes(folder);
    cache_ = KernelCache::Open(folder, {.max_bytes = limit_}).value();
  }

  void Time(benchmark::State& state, const std::vector<std::byte>& binary) {
    bool ok = filled_;
    for ([[maybe_unused]] auto iteration : state) ok &= Store(binary);
    if (!ok) state.SkipWithError("a store failed");
    state.counters["disk_per_limit"] =
        static_cast<double>(FolderDiskBytes(folder_)) /
        static_cast<double>(limit_);
  }

 private:
  bool Store(const std::vector<std::byte>& binary) {
    return cache_->Store(absl::StrCat("kernel ", stores_++), binary).ok();
  }

  fs::path folder_;
  std::optional<KernelCache> cache_;
  int64_t limit_ = 0;
  int64_t stores_ = 0;
  bool filled_ = true;
};

void TimeWrites(benchmark::State& state, const fs::path& folder, size_t bytes) {
  const std::string content(bytes, 'x');
  fs::create_directories(folder);
  int64_t count = 0;
  for ([[maybe_unused]] auto iteration : state) {
    std::ofstream(folder / absl::StrCat(count++)) << content;
  }
  fs::remove_all(folder);
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() /
      absl::StrCat("strake-cache-benchmark-", getpid());
  std::optional<strake::FullCache> cache;
  // Fixed counts, so that most of the small entries outlast the run.
  for (const size_t kib : {1, 1024}) {
    const std::string name = absl::StrCat("store_", kib);
    const int count = kib == 1 ? 5000 : 20;
    strake::RegisterContender(name, "strake", 1, [&, kib](auto& state) {
      if (!cache) cache.emplace(folder / "cache");
      cache->Time(state, std::vector<std::byte>(kib << 10));
    })->Iterations(count);
    strake::RegisterContender(name, "write", 1, [&, kib](auto& state) {
      strake::TimeWrites(state, folder / "plain", kib << 10);
    })->Iterations(count);
  }
  const int exit_code = strake::RunComparison(argc, argv);
  std::filesystem::remove_all(folder);
  return exit_code;
}
