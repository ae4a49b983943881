#include "strake/platform/internal/file.h"

#include <sys/stat.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/testing/file_size_limit.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"

namespace strake {
namespace {

namespace fs = std::filesystem;
using ::absl::StatusCode;
using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::_;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(ReadFileTest, ReadsUpToTheLimitAndNoFurther) {
  const TempDir dir;
  const fs::path file = dir.Write("a", "four");
  EXPECT_THAT(ReadFile(file, 4), IsOkAndHolds("four"));
  EXPECT_THAT(ReadFile(file, 3), StatusIs(StatusCode::kResourceExhausted,
                                          HasSubstr("limit of 3 B")));
}

TEST(ReadFileTest, NamesWhatIsNoRegularFile) {
  const TempDir dir;
  const fs::path pipe = dir.path() / "pipe";
  EXPECT_THAT(ReadFile(pipe, 9),
              StatusIs(StatusCode::kNotFound, StartsWith(pipe.native())));
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THAT(ReadFile(pipe, 9), StatusIs(_, HasSubstr("is a pipe")));
  EXPECT_THAT(ReadFile(dir.path(), 9), StatusIs(_, HasSubstr("is a folder")));
  EXPECT_THAT(ReadFile(dir.Write("a", "").native() + '\0' + "b", 9),
              StatusIs(_, HasSubstr("NUL")));
  EXPECT_THAT(ReadFile("", 9), StatusIs(_, "the path is empty"));
}

TEST(InputFileTest, ReportsAnEarlyEnd) {
  const TempDir dir;
  STRAKE_ASSERT_OK_AND_ASSIGN(const InputFile file,
                              InputFile::Open(dir.Write("a", "four")));
  std::array<std::byte, 2> bytes;
  STRAKE_EXPECT_OK(file.ReadAt(2, bytes));
  EXPECT_EQ(bytes[1], std::byte{'r'});
  EXPECT_THAT(file.ReadAt(3, bytes), StatusIs(StatusCode::kDataLoss));
}

TEST(WriteFileTest, WritesThroughALinkAndKeepsPermissions) {
  const TempDir dir;
  const fs::path file = dir.Write("file", "old");
  fs::permissions(file, fs::perms{0606});
  fs::create_symlink("file", dir.path() / "link");
  STRAKE_ASSERT_OK(WriteFileAtomically(dir.path() / "link", "new"));
  EXPECT_EQ(dir.Read("file"), "new");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0606});

  STRAKE_ASSERT_OK(WriteFileAtomically(dir.path() / "link", "other",
                                       {.follow_existing = false}));
  EXPECT_EQ(dir.Read("file"), "new");
  EXPECT_THAT(dir.List(), ElementsAre("file", "link"));
}

TEST(WriteFileTest, AFailureLeavesTheOldFileAndNothingElse) {
  const TempDir dir;
  const fs::path file = dir.Write("file", "old");
  const absl::Status status = [&] {
    const ScopedFileSizeLimit limit(8);
    return WriteFileAtomically(file, std::string(9, 'x'));
  }();

  EXPECT_THAT(status, StatusIs(_, StartsWith(file.native())));
  EXPECT_EQ(dir.Read("file"), "old");
  EXPECT_THAT(dir.List(), ElementsAre("file"));
}

TEST(WriteFileTest, RefusesAFolderAndAMissingOne) {
  const TempDir dir;
  EXPECT_THAT(WriteFileAtomically(dir.path(), "x"),
              StatusIs(_, HasSubstr("is a folder")));
  EXPECT_THAT(WriteFileAtomically(dir.path() / "no/file", "x"),
              StatusIs(StatusCode::kNotFound, HasSubstr("no/file")));
}

TEST(FormatByteSizeTest, ChoosesTheUnitAfterRounding) {
  EXPECT_EQ(FormatByteSize(1023), "1023 B");
  EXPECT_EQ(FormatByteSize(1310720), "1.25 MiB");
  EXPECT_EQ(FormatByteSize((1 << 20) - 1), "1 MiB");
}

}  // namespace
}  // namespace strake
