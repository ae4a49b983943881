#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::HasSubstr;

auto Conflict(const char* text = "") {
  return StatusIs(absl::StatusCode::kFailedPrecondition,
                  AllOf(HasSubstr("conflicts"), HasSubstr(text)));
}

class ConflictTest : public testing::TestWithParam<MemoryKind> {
 protected:
  Buffer buffer_ = GetParam() == MemoryKind::kHost
                       ? *Buffer::Allocate(HostMemory(), 256)
                       : *Buffer::Allocate(*SimMemory::Create(), 256);
};

INSTANTIATE_TEST_SUITE_P(Spaces, ConflictTest,
                         testing::Values(MemoryKind::kHost,
                                         MemoryKind::kShared));

TEST_P(ConflictTest, HostAccessesConflictWhereAWriteOverlaps) {
  HostMapping write = *buffer_.Map(Access::kWrite, {0, 10});
  EXPECT_THAT(buffer_.Map(Access::kRead, {9, 2}),
              Conflict("host write of bytes [0, 10)"));
  STRAKE_EXPECT_OK(buffer_.Map(Access::kWrite, {10, 10}));
  STRAKE_EXPECT_OK(write.Unmap());

  const HostMapping read = *buffer_.Map(Access::kRead);
  STRAKE_EXPECT_OK(buffer_.Map(Access::kRead));
  EXPECT_THAT(buffer_.Map(Access::kWrite, {9, 2}), Conflict("unmap"));
}

TEST_P(ConflictTest, HostAndDeviceConflictAcrossABuffer) {
  {
    const auto device = buffer_.BeginDeviceAccess(Access::kWrite, {0, 8}, {3});
    EXPECT_THAT(buffer_.Map(Access::kRead), Conflict("on queue 3"));
    EXPECT_THAT(buffer_.Map(Access::kRead, {128, 8}), Conflict("sub-buffers"));
    EXPECT_THAT(buffer_.DeclareDeviceWrite(), Conflict());
  }
  const HostMapping host = *buffer_.Map(Access::kRead);
  STRAKE_EXPECT_OK(buffer_.BeginDeviceAccess(Access::kRead, {0}));
  EXPECT_THAT(buffer_.BeginDeviceAccess(Access::kWrite, {0}), Conflict());
}

TEST_P(ConflictTest, SubBuffersConflictOnlyWhereTheyOverlap) {
  const auto device =
      buffer_.SubBuffer({64, 64})->BeginDeviceAccess(Access::kWrite, {1});
  STRAKE_EXPECT_OK(buffer_.SubBuffer({0, 64})->Map(Access::kWrite));
  STRAKE_EXPECT_OK(buffer_.SubBuffer({128, 64})->Map(Access::kWrite));
  EXPECT_THAT(buffer_.SubBuffer({0, 65})->Map(Access::kRead), Conflict());
  EXPECT_THAT(buffer_.Map(Access::kRead), Conflict());
}

TEST_P(ConflictTest, OneQueueNeverConflictsWithItself) {
  std::vector<DeviceAccess> in_flight;
  for (const Access access : {Access::kRead, Access::kWrite, Access::kRead,
                              Access::kReadWrite, Access::kWrite}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(in_flight.emplace_back(),
                                buffer_.BeginDeviceAccess(access, {1}));
  }
  in_flight.pop_back();
  EXPECT_THAT(buffer_.BeginDeviceAccess(Access::kRead, {2}), Conflict());
  in_flight.clear();
  STRAKE_EXPECT_OK(buffer_.BeginDeviceAccess(Access::kWrite, {2}));
}

TEST_P(ConflictTest, AWaitOrdersOnlyTheWorkBeforeItsEvent) {
  const QueuePosition first = {.queue = 1, .sequence = 5};
  const QueuePosition second = {.queue = 1, .sequence = 6};
  const auto low = buffer_.BeginDeviceAccess(Access::kWrite, {0, 64}, first);
  const auto high = buffer_.BeginDeviceAccess(Access::kWrite, {64, 64}, second);
  const auto read = [&](ByteRange range, QueuePosition awaited) {
    return buffer_.BeginDeviceAccess(Access::kRead, range, {2}, {&awaited, 1});
  };
  STRAKE_EXPECT_OK(read({0, 64}, first));
  STRAKE_EXPECT_OK(read({0, 128}, second));
  STRAKE_EXPECT_OK(read({128, 8}, {}));
  EXPECT_THAT(read({0, 128}, first), Conflict("[64, 128) on queue 1"));
  EXPECT_THAT(read({0, 64}, {.queue = 9, .sequence = 9}), Conflict("wait"));

  // The wait orders queue 2 after queue 1, and not the other way.
  const auto reading = read({0, 64}, first);
  EXPECT_THAT(buffer_.BeginDeviceAccess(Access::kWrite, {1, 7}),
              Conflict("on queue 2"));
}

TEST_P(ConflictTest, ADeviceAccessAllocatesNothing) {
  const int64_t before = CountHeap().allocations;
  bool ok = true;
  for (uint64_t i = 0; i < 100; ++i) {
    const Buffer part = *buffer_.SubBuffer({64, 64});
    const auto read = part.BeginDeviceAccess(Access::kRead, {1, i});
    const auto write = part.BeginDeviceAccess(Access::kWrite, {1, i});
    ok = ok && read.ok() && write.ok();
  }
  EXPECT_EQ(CountHeap().allocations, before);
  EXPECT_TRUE(ok);
}

TEST_P(ConflictTest, ThreadsShareAConstantAndWriteTheirOwnParts) {
  constexpr int kThreads = 4;
  const Buffer constant = *Buffer::Allocate(buffer_.space(), 1);
  STRAKE_ASSERT_OK(constant.Upload(std::array{std::byte{42}}));

  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([=, part = *buffer_.SubBuffer({t * 64, 64})] {
      const QueuePosition queue = {static_cast<uint64_t>(t)};
      for (int i = 0; i < 500; ++i) {
        const auto device = constant.BeginDeviceAccess(Access::kRead, queue);
        STRAKE_ASSERT_OK(device);
        STRAKE_ASSERT_OK_AND_ASSIGN(HostMapping in,
                                    constant.Map(Access::kRead));
        ASSERT_EQ(in.bytes()[0], std::byte{42});
        STRAKE_ASSERT_OK(part.Upload(in.bytes()));
        STRAKE_ASSERT_OK(part.BeginDeviceAccess(Access::kReadWrite, queue));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(LifetimeTest, WhicheverThreadIsLastFreesTheMemory) {
  std::atomic<int> deleted = 0;
  int memory = 0;
  for (int i = 1; i <= 200; ++i) {
    Buffer buffer = *Buffer::Wrap(HostMemory(), &memory, sizeof(memory),
                                  {.deleter = [&] { ++deleted; }});
    std::thread completion(
        [access = *buffer.BeginDeviceAccess(Access::kWrite, {1})]() mutable {
          access.End();
        });
    buffer = Buffer();
    completion.join();
    ASSERT_EQ(deleted, i);
  }
}

}  // namespace
}  // namespace strake
