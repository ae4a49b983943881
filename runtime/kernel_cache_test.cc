#include "strake/runtime/kernel_cache.h"

#include <sys/stat.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "strake/platform/testing/heap_failure.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/internal/cache_entry.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using ::absl::StatusCode;
using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::SizeIs;

std::vector<std::byte> Bytes(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

// What format version 1 writes for the key "conv 3x3" and the binary "code".
// Caches in the field hold such files, so these two never change.
constexpr std::string_view kGoldenName = "9af89d6fe4e5e79b.strake-kernel";
std::string GoldenEntry() {
  std::string entry;
  EXPECT_TRUE(
      absl::HexStringToBytes("535452414b454b43"
                             "0100000000000000"
                             "1c4fe2cb1611dde1"
                             "0800000000000000"
                             "0400000000000000"
                             "636f6e7620337833"
                             "636f6465",
                             &entry));
  return entry;
}

class KernelCacheTest : public ::testing::Test {
 protected:
  static std::vector<std::byte> Filler() { return Bytes(std::string(59, 'x')); }

  KernelCache Limited(int64_t max_bytes) {
    return KernelCache::Open(dir_.path(), {.max_bytes = max_bytes}).value();
  }

  // Of a file of a few bytes.
  static int64_t BlockBytes() {
    const TempDir probe;
    return DiskBytes(probe.Write("probe", "x"));
  }
  static int64_t DiskBytes(const fs::path& path) {
    struct stat info = {};
    EXPECT_EQ(stat(path.c_str(), &info), 0);
    return info.st_blocks * 512;
  }
  int64_t FileDiskBytes() {
    int64_t bytes = 0;
    for (const auto& name : dir_.List()) bytes += DiskBytes(dir_.path() / name);
    return bytes;
  }

  // The one-letter keys that are present. This uses them, in order.
  std::string Present() {
    std::string keys;
    for (const char key : std::string_view("abcdef")) {
      if (cache_.Find({&key, 1}).ok()) keys += key;
    }
    return keys;
  }

  void Age(std::string_view name) {
    fs::last_write_time(dir_.path() / name, fs::file_time_type::clock::now() -
                                                std::chrono::hours(1));
  }

  TempDir dir_;
  KernelCache cache_ = KernelCache::Open(dir_.path()).value();
};

TEST_F(KernelCacheTest, BuildsOnceForAllWhoOpenTheFolder) {
  const fs::path folder = dir_.path() / "not" / "there yet";
  const auto compile = [] { return Bytes("code"); };
  for (const bool second_run : {false, true}) {
    absl::StatusOr<KernelCache> cache =
        KernelCache::Open(folder, {.max_bytes = 64 << 20});
    STRAKE_ASSERT_OK(cache);
    absl::StatusOr<CachedBinary> conv = cache->GetOrBuild("conv 3x3", compile);
    STRAKE_ASSERT_OK(conv);
    STRAKE_EXPECT_OK(conv->store_status);
    EXPECT_EQ(conv->binary, Bytes("code"));
    EXPECT_EQ(conv->from_cache, second_run);
  }
}

TEST_F(KernelCacheTest, WritesTheGoldenEntry) {
  STRAKE_ASSERT_OK(cache_.Store("conv 3x3", Bytes("code")));
  ASSERT_THAT(dir_.List(), ElementsAre(kGoldenName));
  EXPECT_EQ(dir_.Read(kGoldenName), GoldenEntry());
}

TEST_F(KernelCacheTest, ReadsTheGoldenEntry) {
  dir_.Write(kGoldenName, GoldenEntry());
  EXPECT_THAT(cache_.Find("conv 3x3"), IsOkAndHolds(Bytes("code")));
}

TEST(CacheEntryTest, RefusesEveryFlippedBitAndEveryOtherLength) {
  const std::vector<std::byte> golden = Bytes(GoldenEntry());
  STRAKE_ASSERT_OK(cache_internal::DecodeEntry(golden));
  for (size_t bit = 0; bit < golden.size() * 8; ++bit) {
    std::vector<std::byte> damaged = golden;
    damaged[bit / 8] ^= std::byte{1} << (bit % 8);
    EXPECT_FALSE(cache_internal::DecodeEntry(damaged).ok()) << bit;
  }
  for (size_t size = 0; size < 2 * golden.size(); ++size) {
    std::vector<std::byte> resized = golden;
    resized.resize(size);
    EXPECT_EQ(cache_internal::DecodeEntry(resized).ok(), resized == golden);
  }
}

TEST_F(KernelCacheTest, ABadEntryIsAMissAndIsRebuilt) {
  const std::string golden = GoldenEntry();
  const auto changed = [&](size_t offset, std::string_view bytes) {
    return std::string(golden).replace(offset, bytes.size(), bytes);
  };
  STRAKE_ASSERT_OK(cache_.Store("conv 4x4", Bytes("other")));
  const struct {
    std::string content;
    std::string reason;
  } cases[] = {
      {"", "has 0 bytes"},
      {golden.substr(0, 51), "expected 8 of key and 4 of binary"},
      {changed(51, "a"), "checksum"},
      {changed(8, "\2"), "format version 2"},
      {changed(0, "\177ELF"), "not a kernel cache entry"},
      // Sizes whose sum wraps round to the right one.
      {changed(24, std::string(8, '\xff') + "\x0d"), "18446744073709551615"},
      {dir_.Read(dir_.List().at(0)), "another key"},
  };
  for (const auto& [content, reason] : cases) {
    dir_.Write(kGoldenName, content);
    EXPECT_THAT(cache_.Find("conv 3x3"),
                StatusIs(StatusCode::kNotFound, HasSubstr(reason)));
    EXPECT_FALSE(cache_.GetOrBuild("conv 3x3", [] { return Bytes("code"); })
                     .value()
                     .from_cache);
    EXPECT_EQ(dir_.Read(kGoldenName), golden);
  }
}

TEST_F(KernelCacheTest, APipeOrALinkInAnEntrysPlaceIsAMissAndIsReplaced) {
  const fs::path entry = dir_.path() / kGoldenName;
  ASSERT_EQ(mkfifo(entry.c_str(), 0600), 0);
  EXPECT_THAT(cache_.Find("conv 3x3"), StatusIs(StatusCode::kNotFound));
  STRAKE_EXPECT_OK(cache_.Store("conv 3x3", Bytes("code")));

  fs::remove(entry);
  fs::create_symlink(dir_.Write("notes.txt", "mine"), entry);
  EXPECT_THAT(cache_.Find("conv 3x3"), StatusIs(StatusCode::kNotFound));
  STRAKE_EXPECT_OK(cache_.Store("conv 3x3", Bytes("code")));
  EXPECT_EQ(dir_.Read("notes.txt"), "mine");
}

TEST_F(KernelCacheTest, AKeyIsNeverAPath) {
  STRAKE_ASSERT_OK_AND_ASSIGN(KernelCache cache,
                              KernelCache::Open(dir_.path() / "cache"));
  const std::vector<std::string> keys = {"",
                                         "../escaped",
                                         dir_.path() / "absolute",
                                         "a/b",
                                         std::string("a\0b", 3),
                                         "a",
                                         "A",
                                         std::string(100000, 'k')};
  for (const std::string& key : keys) {
    STRAKE_ASSERT_OK(cache.Store(key, Bytes(key)));
  }
  for (const std::string& key : keys) {
    EXPECT_THAT(cache.Find(key), IsOkAndHolds(Bytes(key)));
  }
  EXPECT_THAT(dir_.List(), ElementsAre("cache"));
}

TEST_F(KernelCacheTest, ReplacesAndRemovesAnEntry) {
  STRAKE_ASSERT_OK(cache_.Store("a", Bytes("rejected")));
  STRAKE_ASSERT_OK(cache_.Store("a", Bytes("good")));
  EXPECT_THAT(cache_.Find("a"), IsOkAndHolds(Bytes("good")));
  STRAKE_EXPECT_OK(cache_.Remove("a"));
  STRAKE_EXPECT_OK(cache_.Remove("a"));
  EXPECT_THAT(dir_.List(), IsEmpty());
}

TEST_F(KernelCacheTest, StoresNothingForAFailedBuild) {
  EXPECT_THAT(cache_.GetOrBuild("a", [] { return absl::InternalError("bad"); }),
              StatusIs(StatusCode::kInternal, "bad"));
  EXPECT_THAT(dir_.List(), IsEmpty());
}

TEST_F(KernelCacheTest, EvictsTheOldestUseFirst) {
  KernelCache cache = Limited(3 * BlockBytes());
  for (const char* key : {"a", "b", "c"}) {
    STRAKE_ASSERT_OK(cache.Store(key, Filler()));
  }
  STRAKE_ASSERT_OK(cache.Find("a"));
  STRAKE_ASSERT_OK(cache.Store("d", Filler()));
  EXPECT_EQ(Present(), "acd");

  // What others store counts too.
  STRAKE_ASSERT_OK(cache_.Store("e", Filler()));
  STRAKE_ASSERT_OK(cache.Store("f", Filler()));
  EXPECT_EQ(Present(), "def");
}

TEST_F(KernelCacheTest, KeepsANewEntryAmongOthersFromTheFuture) {
  STRAKE_ASSERT_OK(cache_.Store("a", Filler()));
  fs::last_write_time(dir_.path() / dir_.List().at(0),
                      fs::file_time_type::clock::now() + std::chrono::hours(9));
  STRAKE_ASSERT_OK(Limited(BlockBytes()).Store("b", Filler()));
  EXPECT_EQ(Present(), "b");
}

TEST_F(KernelCacheTest, ALargeFolderStaysWithinItsLimitOnTheDisk) {
  const int64_t limit = 300 * BlockBytes();
  KernelCache cache = Limited(limit);
  for (int i = 0; i < 400; ++i) {
    const std::vector<std::byte> binary(i % 50 == 49 ? 9 * BlockBytes() : 1);
    STRAKE_ASSERT_OK(cache.Store(std::to_string(i), binary));
    STRAKE_ASSERT_OK(cache.Find("0"));  // A use between scans counts.
    if (i < 260) continue;
    ASSERT_LE(FileDiskBytes() + DiskBytes(dir_.path()), limit);
    ASSERT_GE(FileDiskBytes(), limit * 9 / 10);
  }
  EXPECT_FALSE(cache.Find("100").ok());
  EXPECT_TRUE(cache.Find("200").ok());

  const std::vector<std::string> files = dir_.List();
  for (int i = 0; i < 10; ++i) STRAKE_ASSERT_OK(cache.Store("0", {}));
  EXPECT_EQ(dir_.List(), files);
}

TEST_F(KernelCacheTest, WritersThatShareAFullFolderDoNotGrowIt) {
  const int64_t limit = 200 * BlockBytes();
  KernelCache caches[] = {Limited(limit), Limited(limit), Limited(limit)};
  for (int i = 0; i < 450; ++i) {
    STRAKE_ASSERT_OK(caches[i % 3].Store(std::to_string(i), {}));
    if (i > 150) {
      ASSERT_LE(FileDiskBytes(), i < 300 ? limit + 2 * limit / 32 : limit);
    }
  }
}

TEST_F(KernelCacheTest, KilledWritersFilesCount) {
  KernelCache cache = Limited(3 * BlockBytes());
  STRAKE_ASSERT_OK(cache.Store("a", Filler()));
  STRAKE_ASSERT_OK(cache.Store("b", Filler()));
  dir_.Write(".strake-tmp-0", GoldenEntry());
  STRAKE_ASSERT_OK(cache.Store("c", Filler()));
  EXPECT_EQ(Present(), "bc");

  for (const char* name : {".strake-tmp-1", ".strake-tmp-2", ".strake-tmp-3"}) {
    dir_.Write(name, GoldenEntry());
  }
  STRAKE_ASSERT_OK(cache.Store("d", Filler()));
  EXPECT_EQ(Present(), "d");
  EXPECT_EQ(FileDiskBytes(), 3 * BlockBytes());
}

TEST_F(KernelCacheTest, AnEntryOverTheLimitIsReportedAndEvictsNothing) {
  // The second limit holds the entry's bytes, but not its blocks.
  for (const int64_t limit : {BlockBytes(), 2 * BlockBytes() - 1}) {
    KernelCache cache = Limited(limit);
    STRAKE_ASSERT_OK(cache.Store("a", {}));
    const std::vector<std::byte> large(BlockBytes());
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const CachedBinary built,
        cache.GetOrBuild("b", [&] { return std::vector(large); }));
    EXPECT_EQ(built.binary, large);
    EXPECT_THAT(built.store_status,
                StatusIs(StatusCode::kResourceExhausted,
                         HasSubstr("limit is " + std::to_string(limit))));
    EXPECT_EQ(Present(), "a");
  }
}

TEST_F(KernelCacheTest, AFailedAllocationLeavesItWorking) {
  FailEachAllocation([&](HeapTrial& trial) {
    KernelCache cache = Limited(2 * BlockBytes());
    STRAKE_ASSERT_OK(cache.Store("a", Filler()));
    STRAKE_ASSERT_OK(cache.Store("b", Filler()));
    trial.Run([&] {
      cache.GetOrBuild("c", [] { return Filler(); }).IgnoreError();
      cache.Find("c").IgnoreError();
    });
    STRAKE_ASSERT_OK(cache.Store("d", Filler()));
    STRAKE_ASSERT_OK(cache.Store("e", Filler()));
    EXPECT_EQ(Present(), "de");
    EXPECT_THAT(dir_.List(), SizeIs(2));
  });
}

TEST_F(KernelCacheTest, DeletesOnlyItsOwnFiles) {
  std::vector<std::string> others = {
      "notes.txt", "my.strake-kernel", "0123456789abcdef",
      "0123456789abcdef.strake-kernel.bak", ".strake-tmp-of-a-converter"};
  for (const std::string& name : others) {
    dir_.Write(name, std::string(1000, 'x'));
    Age(name);
  }
  dir_.Write(others.emplace_back(".strake-tmp-in-progress"), GoldenEntry());
  fs::create_directory(dir_.path() /
                       others.emplace_back("0000000000000000.strake-kernel"));
  fs::create_symlink(
      "notes.txt",
      dir_.path() / others.emplace_back("1111111111111111.strake-kernel"));
  dir_.Write(".strake-tmp-abandoned", GoldenEntry());
  Age(".strake-tmp-abandoned");

  KernelCache cache = Limited(BlockBytes());
  STRAKE_ASSERT_OK(cache.Store("a", Filler()));
  STRAKE_ASSERT_OK(cache.Store("b", Filler()));
  EXPECT_EQ(Present(), "b");
  EXPECT_THAT(dir_.List(), IsSupersetOf(others));
  EXPECT_THAT(dir_.List(), SizeIs(others.size() + 1));
}

TEST_F(KernelCacheTest, CarriesOnAfterItsFolderIsDeleted) {
  STRAKE_ASSERT_OK(cache_.Store("a", Filler()));
  fs::remove_all(dir_.path());
  STRAKE_EXPECT_OK(cache_.Remove("a"));
  STRAKE_EXPECT_OK(cache_.Store("b", Filler()));
  EXPECT_EQ(Present(), "b");
}

TEST_F(KernelCacheTest, RefusesBadArguments) {
  EXPECT_THAT(KernelCache::Open(""), StatusIs(StatusCode::kInvalidArgument));
  // Cut at the NUL, every entry's path would name the user's own file.
  EXPECT_THAT(KernelCache::Open(dir_.Write("mine", "").native() + '\0'),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("NUL")));
  EXPECT_THAT(KernelCache::Open(dir_.path(), {.max_bytes = 0}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("max_bytes")));
  EXPECT_THAT(KernelCache::Open(dir_.Write("file", "")).value().Store("a", {}),
              StatusIs(StatusCode::kFailedPrecondition, HasSubstr("/file")));
}

}  // namespace
}  // namespace strake
