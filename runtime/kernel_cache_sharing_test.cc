// The kernel cache among other processes and threads.

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/kernel_cache.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using ::testing::SizeIs;

// Versions differ in size and in every byte.
std::vector<std::byte> Binary(uint8_t version) {
  return std::vector<std::byte>(20000 + 100 * version, std::byte{version});
}

bool IsWhole(const std::vector<std::byte>& binary) {
  return !binary.empty() &&
         binary == Binary(std::to_integer<uint8_t>(binary[0]));
}

pid_t StartChild(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  EXPECT_GT(child, 0);
  return child;
}

bool Succeeds(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

class KernelCacheSharingTest : public ::testing::Test {
 protected:
  TempDir dir_;
  KernelCache cache_ = KernelCache::Open(dir_.path()).value();
};

TEST_F(KernelCacheSharingTest, EightProcessesBuildOneKey) {
  int gate[2];
  ASSERT_EQ(pipe(gate), 0);
  std::vector<pid_t> children(8);
  for (pid_t& child : children) {
    child = StartChild([&] {
      close(gate[1]);
      char byte = 0;
      if (read(gate[0], &byte, 1) != 0) return false;
      const absl::StatusOr<CachedBinary> built =
          cache_.GetOrBuild("conv", [] { return Binary(7); });
      return built.ok() && built->store_status.ok() &&
             built->binary == Binary(7);
    });
  }
  close(gate[0]);
  close(gate[1]);
  for (const pid_t child : children) EXPECT_TRUE(Succeeds(child));
  EXPECT_THAT(dir_.List(), SizeIs(1));
  EXPECT_TRUE(cache_.Find("conv").value() == Binary(7));
}

TEST_F(KernelCacheSharingTest, AKilledWriterLeavesTheOldEntryOrTheNew) {
  STRAKE_ASSERT_OK(cache_.Store("conv", Binary(0)));
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random(3);
  for (int round = 0; round < 60; ++round) {
    int started[2];
    ASSERT_EQ(pipe(started), 0);
    const pid_t child = StartChild([&] {
      close(started[1]);
      uint8_t version = 0;
      while (cache_.Store("conv", Binary(++version)).ok()) continue;
      return false;
    });
    ASSERT_GT(child, 0);
    close(started[1]);
    char byte = 0;
    EXPECT_EQ(read(started[0], &byte, 1), 0);
    close(started[0]);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 2000));
    kill(child, SIGKILL);
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_TRUE(WIFSIGNALED(status)) << "a store failed";

    STRAKE_ASSERT_OK_AND_ASSIGN(const auto binary, cache_.Find("conv"));
    ASSERT_TRUE(IsWhole(binary));
  }
}

TEST_F(KernelCacheSharingTest, ThreadsStoreFindAndEvictAtOnce) {
  constexpr int64_t kMaxBytes = 100'000;
  // Two objects on one folder meet as two processes do.
  KernelCache caches[] = {KernelCache::Open(dir_.path(), {kMaxBytes}).value(),
                          KernelCache::Open(dir_.path(), {kMaxBytes}).value()};
  std::vector<std::thread> threads(4);
  for (size_t seed = 0; seed < threads.size(); ++seed) {
    threads[seed] = std::thread([&, seed] {
      std::mt19937 random(seed);
      for (int step = 0; step < 100; ++step) {
        const uint8_t key = random() % 8;
        STRAKE_ASSERT_OK_AND_ASSIGN(
            const CachedBinary found,
            caches[seed % 2].GetOrBuild(std::to_string(key),
                                        [&] { return Binary(key); }));
        STRAKE_EXPECT_OK(found.store_status);
        EXPECT_TRUE(found.binary == Binary(key));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();

  uintmax_t total_bytes = 0;
  for (const std::string& name : dir_.List()) {
    total_bytes += fs::file_size(dir_.path() / name);
  }
  EXPECT_LE(total_bytes, uintmax_t{kMaxBytes});
}

}  // namespace
}  // namespace strake
