// The kernel cache on a failing disk. Each step of a store fails in turn: the
// folder, the open, every byte of the write, the close and the rename.

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/file_size_limit.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/kernel_cache.h"

namespace {
bool close_fails = false;
}  // namespace

// A network file system reports a full disk only on closing. The linker sends
// this program's calls of close() here.
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
extern "C" int __real_close(int descriptor);
extern "C" int __wrap_close(int descriptor) {
  const int result = __real_close(descriptor);
  if (!close_fails) return result;
  errno = ENOSPC;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace strake {
namespace {

namespace fs = std::filesystem;

using ::absl_testing::IsOkAndHolds;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// While it lives, this thread obeys permissions even if it is the superuser's.
class ScopedOrdinaryUser {
 public:
  ScopedOrdinaryUser() {
    EXPECT_EQ(syscall(SYS_capget, &header_, before_), 0);
    __user_cap_data_struct none[2] = {before_[0], before_[1]};
    none[0].effective = none[1].effective = 0;
    EXPECT_EQ(syscall(SYS_capset, &header_, none), 0);
  }
  ScopedOrdinaryUser(const ScopedOrdinaryUser&) = delete;
  ScopedOrdinaryUser& operator=(const ScopedOrdinaryUser&) = delete;
  ~ScopedOrdinaryUser() { syscall(SYS_capset, &header_, before_); }

 private:
  __user_cap_header_struct header_ = {.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct before_[2] = {};
};

class KernelCacheDiskTest : public ::testing::Test {
 protected:
  // Of adding an entry and of replacing one.
  struct Attempts {
    absl::StatusOr<CachedBinary> added;
    absl::Status replaced;
  };

  void SetUp() override {
    STRAKE_ASSERT_OK(cache_.Store("old", old_));
    files_ = dir_.List();
  }

  Attempts Attempt() {
    return {cache_.GetOrBuild("new", [&] { return new_; }),
            cache_.Store("old", new_)};
  }

  auto NamesPathAnd(const std::string& cause) const {
    return AllOf(StartsWith(dir_.path().string()), HasSubstr(cause));
  }

  // Call when the disk works again.
  void ExpectHarmless(const Attempts& attempts, const std::string& cause) {
    STRAKE_ASSERT_OK(attempts.added);
    EXPECT_EQ(attempts.added->binary, new_);
    EXPECT_THAT(attempts.added->store_status.message(), NamesPathAnd(cause));
    EXPECT_THAT(attempts.replaced.message(), NamesPathAnd(cause));
    EXPECT_EQ(dir_.List(), files_);
    EXPECT_THAT(cache_.Find("old"), IsOkAndHolds(old_));
  }

  const std::vector<std::byte> old_{20, std::byte{1}};
  const std::vector<std::byte> new_{20, std::byte{2}};
  TempDir dir_;
  KernelCache cache_ = KernelCache::Open(dir_.path()).value();
  std::vector<std::string> files_;
};

TEST_F(KernelCacheDiskTest, TheFolderCannotBeMade) {
  cache_ = KernelCache::Open(dir_.path() / files_[0] / "cache").value();
  const Attempts attempts = Attempt();
  cache_ = KernelCache::Open(dir_.path()).value();
  ExpectHarmless(attempts, "Not a directory");
}

TEST_F(KernelCacheDiskTest, AReadOnlyFolderStillServesHits) {
  fs::permissions(dir_.path(), fs::perms::owner_read | fs::perms::owner_exec);
  {
    const ScopedOrdinaryUser user;
    EXPECT_TRUE(absl::IsPermissionDenied(cache_.Remove("old")));
    ExpectHarmless(Attempt(), "Permission denied");
  }
  fs::permissions(dir_.path(), fs::perms::owner_all);
}

TEST_F(KernelCacheDiskTest, FindingAnotherUsersEntryCountsAsAUse) {
  const fs::path entry = dir_.path() / files_[0];
  const auto long_ago = fs::last_write_time(entry) - std::chrono::hours(1);
  fs::last_write_time(entry, long_ago);
  fs::permissions(entry, fs::perms{0666});
  if (chown(entry.c_str(), geteuid() + 1, getegid()) != 0) {
    GTEST_SKIP() << "only the superuser can give a file away";
  }
  const ScopedOrdinaryUser user;
  STRAKE_ASSERT_OK(cache_.Find("old"));
  EXPECT_TRUE(fs::last_write_time(entry) > long_ago + std::chrono::minutes(30));
}

TEST_F(KernelCacheDiskTest, TheDiskFillsAtAnyByte) {
  const auto attempt_with_room = [&](rlim_t bytes) {
    const ScopedFileSizeLimit limit(bytes);
    return Attempt();
  };
  const rlim_t entry_bytes = fs::file_size(dir_.path() / files_[0]);
  for (rlim_t bytes = 0; bytes < entry_bytes; ++bytes) {
    SCOPED_TRACE(bytes);
    ExpectHarmless(attempt_with_room(bytes), "File too large");
  }
  STRAKE_EXPECT_OK(attempt_with_room(entry_bytes).replaced);
  EXPECT_THAT(cache_.Find("new"), IsOkAndHolds(new_));
}

TEST_F(KernelCacheDiskTest, TheFileCannotBeClosed) {
  close_fails = true;
  const Attempts attempts = Attempt();
  close_fails = false;
  ExpectHarmless(attempts, "No space left");
}

TEST_F(KernelCacheDiskTest, TheFileCannotTakeItsName) {
  fs::remove(dir_.path() / files_[0]);
  dir_.Write(files_[0] + "/notes.txt", "mine");
  EXPECT_THAT(cache_.Store("old", new_).message(),
              NamesPathAnd("Is a directory"));
  EXPECT_EQ(dir_.List(), files_);
  EXPECT_EQ(dir_.Read(files_[0] + "/notes.txt"), "mine");
}

}  // namespace
}  // namespace strake
