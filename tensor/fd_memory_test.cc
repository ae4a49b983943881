#include "strake/tensor/fd_memory.h"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"

namespace {

// The three calls below replace the C library's, to show one file as a USB
// camera's dma-buf, inside a sandbox that forbids the ioctl on any other.
struct Camera {
  ino_t inode = 0;
  int file_system = DMA_BUF_MAGIC;
  std::vector<uint64_t> syncs;
};
Camera* camera = nullptr;

bool IsCamera(int descriptor) {
  struct stat file = {};
  return camera != nullptr && fstat(descriptor, &file) == 0 &&
         file.st_ino == camera->inode;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" void* mmap(void* address, size_t size, int protection, int flags,
                      int descriptor, off_t offset) noexcept {
  return mmap64(address, size, protection, flags, descriptor,
                IsCamera(descriptor) ? 0 : offset);
}

extern "C" int fstatfs(int descriptor, struct statfs* system) noexcept {
  const auto result = syscall(SYS_fstatfs, descriptor, system);
  if (IsCamera(descriptor)) system->f_type = camera->file_system;
  return static_cast<int>(result);
}

// NOLINTNEXTLINE(google-runtime-int,modernize-avoid-variadic-functions)
extern "C" int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (request != DMA_BUF_IOCTL_SYNC) {
    return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
  }
  if (!IsCamera(descriptor)) {
    errno = EPERM;
    return -1;
  }
  camera->syncs.push_back(static_cast<dma_buf_sync*>(argument)->flags);
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int64_t kFileBytes = 10000;

std::string Text(const Buffer& buffer) {
  std::string text(buffer.byte_size(), '?');
  STRAKE_EXPECT_OK(buffer.Download(std::as_writable_bytes(std::span(text))));
  return text;
}

int LowestFreeDescriptor() {
  const int descriptor = dup(STDERR_FILENO);
  close(descriptor);
  return descriptor;
}

class FdMemoryTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(ftruncate(file_, kFileBytes), 0);
    ASSERT_EQ(pwrite(file_, "frame", 5, 5001), 5);
  }
  void TearDown() override { close(file_); }

  WrapOptions Counted() {
    return {.deleter = [this] { ++releases_; }};
  }

  // The ioctl fails with each of `errors` in turn, and then succeeds.
  Buffer WrapAsDmaBuf(std::deque<int> errors = {}) {
    return *WrapFileDescriptor(
        file_, {.sync_ioctl = [this, errors = std::move(errors)](
                                  int, uint64_t flags) mutable {
          syncs_.push_back(flags);
          if (errors.empty()) return 0;
          const int error = errors.front();
          errors.pop_front();
          return error;
        }});
  }

  int file_ = memfd_create("frame", MFD_ALLOW_SEALING);
  int releases_ = 0;
  std::vector<uint64_t> syncs_;
};

TEST_F(FdMemoryTest, SharesAnUnalignedPartOfTheFile) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Buffer buffer,
      WrapFileDescriptor(file_, {.byte_offset = 5001, .byte_size = 5}));
  EXPECT_EQ(Text(buffer), "frame");
  STRAKE_EXPECT_OK(buffer.Upload(std::array{std::byte{'l'}}, 1));
  std::string in_file(5, '?');
  ASSERT_EQ(pread(file_, in_file.data(), 5, 5001), 5);
  EXPECT_EQ(in_file, "flame");
}

TEST_F(FdMemoryTest, TakesTheRestOfTheFileAndLeavesItsPosition) {
  EXPECT_EQ(WrapFileDescriptor(file_)->byte_size(), kFileBytes);
  EXPECT_EQ(WrapFileDescriptor(file_, {.byte_offset = 9000})->byte_size(),
            1000);
  EXPECT_EQ(WrapFileDescriptor(file_, {.byte_offset = kFileBytes})->byte_size(),
            0);
  EXPECT_EQ(lseek(file_, 0, SEEK_CUR), 0);
}

TEST_F(FdMemoryTest, ReleasesOnceAfterLettingGoOfTheFile) {
  const int lowest_free = LowestFreeDescriptor();
  const int borrowed = dup(file_);
  const auto release = [&] {
    ++releases_;
    // The kernel refuses this seal while a writable mapping exists.
    EXPECT_EQ(fcntl(file_, F_ADD_SEALS, F_SEAL_WRITE), 0);
  };
  HostMapping mapping =
      *WrapFileDescriptor(borrowed, {.wrap = {.deleter = release}})
           ->Map(Access::kRead);
  close(borrowed);
  EXPECT_EQ(mapping.bytes()[5001], std::byte{'f'});
  EXPECT_EQ(releases_, 0);
  STRAKE_EXPECT_OK(mapping.Unmap());
  EXPECT_EQ(releases_, 1);
  EXPECT_EQ(fcntl(lowest_free + 1, F_GETFD), -1);
}

TEST_F(FdMemoryTest, ASealedFileMustBeWrappedReadOnly) {
  ASSERT_EQ(fcntl(file_, F_ADD_SEALS, F_SEAL_WRITE), 0);
  const int lowest_free = LowestFreeDescriptor();
  EXPECT_THAT(WrapFileDescriptor(file_, {.wrap = Counted()}),
              StatusIs(StatusCode::kPermissionDenied, HasSubstr("writing")));
  EXPECT_EQ(releases_, 1);
  EXPECT_EQ(LowestFreeDescriptor(), lowest_free);
}

TEST_F(FdMemoryTest, ReadOnlyTakesAReadOnlyDescriptor) {
  const int read_only =
      open(("/proc/self/fd/" + std::to_string(file_)).c_str(), O_RDONLY);
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Buffer buffer,
      WrapFileDescriptor(read_only, {.wrap = {.read_only = true}}));
  close(read_only);
  EXPECT_EQ(Text(buffer).substr(5001, 5), "frame");
  EXPECT_THAT(buffer.Map(Access::kWrite),
              StatusIs(StatusCode::kPermissionDenied));
}

TEST_F(FdMemoryTest, EachFailureReleasesOnce) {
  std::array<int, 2> pipe_ends = {};
  ASSERT_EQ(pipe(pipe_ends.data()), 0);
  const auto expect_failure = [&](int descriptor, FdOptions options,
                                  std::string_view reason) {
    options.wrap = Counted();
    EXPECT_THAT(
        WrapFileDescriptor(descriptor, std::move(options)).status().message(),
        HasSubstr(reason));
    EXPECT_EQ(std::exchange(releases_, 0), 1) << reason;
  };
  expect_failure(-1, {}, "descriptor -1");
  expect_failure(pipe_ends[0], {}, "size");
  expect_failure(file_, {.byte_offset = 1, .byte_size = kFileBytes}, "10000");
  expect_failure(file_, {.byte_offset = kFileBytes + 1}, "10001");
  expect_failure(file_, {.byte_offset = -1}, "-1");
  expect_failure(file_, {.byte_size = -1}, "-1");
  for (const int end : pipe_ends) close(end);
}

TEST_F(FdMemoryTest, ADeviceFileNeedsASize) {
  const int zero = open("/dev/zero", O_RDWR);
  EXPECT_THAT(WrapFileDescriptor(zero),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("byte_size")));
  EXPECT_EQ(Text(*WrapFileDescriptor(zero, {.byte_size = 3})),
            std::string(3, '\0'));
  close(zero);
}

TEST_F(FdMemoryTest, BracketsEveryHostAccess) {
  const Buffer buffer = WrapAsDmaBuf();
  HostMapping mapping = *buffer.Map(Access::kRead);
  EXPECT_THAT(syncs_, ElementsAre(DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ));
  STRAKE_EXPECT_OK(mapping.Unmap());
  STRAKE_EXPECT_OK(buffer.Map(Access::kWrite));
  STRAKE_EXPECT_OK(buffer.BeginDeviceAccess(Access::kReadWrite, {1}));
  EXPECT_THAT(syncs_, ElementsAre(DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ,
                                  DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ,
                                  DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW,
                                  DMA_BUF_SYNC_END | DMA_BUF_SYNC_RW));
}

TEST_F(FdMemoryTest, RetriesAnInterruptedSync) {
  STRAKE_EXPECT_OK(WrapAsDmaBuf({EINTR, EAGAIN}).Map(Access::kRead));
  EXPECT_EQ(syncs_.size(), 4);
}

TEST_F(FdMemoryTest, StopsAskingWhatIsNoDmaBuf) {
  for (const int unknown_ioctl : {ENOTTY, ENOSYS}) {
    syncs_.clear();
    STRAKE_EXPECT_OK(WrapAsDmaBuf({unknown_ioctl}).Map(Access::kRead));
    EXPECT_EQ(syncs_.size(), 1);
  }
}

TEST_F(FdMemoryTest, ReportsAFailedSync) {
  const auto failed = StatusIs(testing::_, HasSubstr("DMA_BUF_IOCTL_SYNC"));
  const Buffer buffer = WrapAsDmaBuf({EIO, 0, EIO});
  EXPECT_THAT(buffer.Map(Access::kWrite), failed);
  EXPECT_THAT(buffer.Map(Access::kWrite)->Unmap(), failed);
  EXPECT_EQ(syncs_.size(), 3);
}

TEST_F(FdMemoryTest, SendsNoIoctlToAnOrdinaryFile) {
  dma_buf_sync sync = {};
  ASSERT_EQ(ioctl(file_, DMA_BUF_IOCTL_SYNC, &sync), -1);
  ASSERT_EQ(errno, EPERM);
  STRAKE_EXPECT_OK(WrapFileDescriptor(file_)->Map(Access::kWrite));
}

constexpr uint64_t kStartRead = DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ;
constexpr uint64_t kEndRead = DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ;
constexpr uint64_t kStartWrite = DMA_BUF_SYNC_START | DMA_BUF_SYNC_RW;
constexpr uint64_t kEndWrite = DMA_BUF_SYNC_END | DMA_BUF_SYNC_RW;

class DmaBufTest : public FdMemoryTest {
 protected:
  DmaBufTest() {
    struct stat file = {};
    EXPECT_EQ(fstat(file_, &file), 0);
    camera_.inode = file.st_ino;
    camera = &camera_;
  }
  ~DmaBufTest() override { camera = nullptr; }

  Buffer Plane(int64_t byte_offset) const {
    return *WrapFileDescriptor(file_,
                               {.byte_offset = byte_offset, .byte_size = 5});
  }

  // Those since the last call.
  std::vector<uint64_t> Syncs() { return std::exchange(camera_.syncs, {}); }

  Camera camera_;
};

TEST_F(DmaBufTest, ALaterPlaneIsFoundThoughMmapIgnoresItsOffset) {
  for (const int file_system : {DMA_BUF_MAGIC, ANON_INODE_FS_MAGIC}) {
    camera_.file_system = file_system;
    EXPECT_EQ(Text(Plane(5001)), "frame");
    EXPECT_THAT(Syncs(), ElementsAre(kStartRead, kEndRead));
  }
}

TEST_F(DmaBufTest, LiveMappingsShareOneBracket) {
  const Buffer buffer = Plane(0);
  for (const Access access : {Access::kRead, Access::kWrite}) {
    HostMapping first = *buffer.Map(access, {0, 2});
    HostMapping second = *buffer.Map(access, {2, 2});
    STRAKE_EXPECT_OK(first.Unmap());
    EXPECT_THAT(Syncs(),
                ElementsAre(Writes(access) ? kStartWrite : kStartRead));
    STRAKE_EXPECT_OK(second.Unmap());
    EXPECT_THAT(Syncs(), ElementsAre(Writes(access) ? kEndWrite : kEndRead));
  }
}

TEST_F(DmaBufTest, AWriteBesideAReaderIsFlushedWhenItEnds) {
  const Buffer buffer = Plane(0);
  const HostMapping reader = *buffer.Map(Access::kRead, {0, 2});
  HostMapping writer = *buffer.Map(Access::kWrite, {2, 2});
  EXPECT_THAT(Syncs(), ElementsAre(kStartRead, kEndRead, kStartWrite));
  STRAKE_EXPECT_OK(writer.Unmap());
  EXPECT_THAT(Syncs(), ElementsAre(kEndWrite, kStartRead));
}

TEST_F(DmaBufTest, AnotherWrapStartsAgainOnlyIfNobodyWrites) {
  {
    const HostMapping writer = *Plane(0).Map(Access::kWrite);
    EXPECT_EQ(Text(Plane(5001)), "frame");
    EXPECT_THAT(Syncs(), ElementsAre(kStartWrite));
  }
  const HostMapping reader = *Plane(0).Map(Access::kRead);
  EXPECT_THAT(Syncs(), ElementsAre(kEndWrite, kStartRead));
  EXPECT_EQ(Text(Plane(5001)), "frame");
  EXPECT_THAT(Syncs(), ElementsAre(kEndRead, kStartRead));
}

TEST_F(DmaBufTest, ADevicesWriteIsSeenBesideALiveReader) {
  const Buffer whole = Plane(0);
  const HostMapping reader = *whole.SubBuffer({0, 2})->Map(Access::kRead);
  const Buffer result = *whole.SubBuffer({2, 2});
  STRAKE_ASSERT_OK(result.BeginDeviceAccess(Access::kWrite, {1}));
  STRAKE_ASSERT_OK(result.Map(Access::kRead));
  EXPECT_THAT(Syncs(), ElementsAre(kStartRead, kEndRead, kStartRead));
}

TEST_F(DmaBufTest, NoPartChangesSidesWhileAnotherIsBeingWritten) {
  const auto refused =
      StatusIs(StatusCode::kFailedPrecondition, HasSubstr("unmap first"));
  const Buffer flushed = Plane(100);
  const Buffer unflushed = Plane(200);
  const Buffer result = Plane(300);
  STRAKE_ASSERT_OK(flushed.Map(Access::kWrite));
  HostMapping writer = *Plane(0).Map(Access::kWrite);
  Syncs();

  STRAKE_EXPECT_OK(flushed.BeginDeviceAccess(Access::kRead, {1}));
  STRAKE_ASSERT_OK(unflushed.Map(Access::kWrite));
  EXPECT_THAT(unflushed.BeginDeviceAccess(Access::kRead, {1}), refused);
  STRAKE_ASSERT_OK(result.BeginDeviceAccess(Access::kWrite, {1}));
  EXPECT_THAT(result.Map(Access::kRead), refused);
  EXPECT_THAT(Syncs(), IsEmpty());

  STRAKE_ASSERT_OK(writer.Unmap());
  STRAKE_EXPECT_OK(unflushed.BeginDeviceAccess(Access::kRead, {1}));
  STRAKE_EXPECT_OK(result.Map(Access::kRead));
}

}  // namespace
}  // namespace strake
