#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/testing/intercepted_space.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

TEST(MemoryPoolTest, ReusesBlocksAndCountsThem) {
  const auto sim = *SimMemory::Create();
  MemoryPool pool = *MemoryPool::Create(sim, {.alignment = 256});
  Buffer first = *pool.Allocate(1000);
  const uint64_t address = *first.device_address();
  EXPECT_EQ(address % 256, 0);
  EXPECT_EQ(first.byte_size(), 1000);
  EXPECT_EQ(first.space(), sim);

  const Buffer second = *pool.Allocate(1000);
  first = Buffer();
  EXPECT_THAT(pool.stats(), FieldsAre(1024, 1024, 2048, 0, 2));
  EXPECT_EQ(pool.Allocate(900)->device_address(), address);
  EXPECT_THAT(pool.stats(), FieldsAre(1024, 1024, 2048, 1, 2));
  EXPECT_EQ(pool.Allocate(0)->byte_size(), 0);
}

TEST(MemoryPoolTest, ABlockInUseByADeviceIsNotReused) {
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  DeviceAccess access =
      *pool.Allocate(64)->BeginDeviceAccess(Access::kWrite, {1});
  EXPECT_EQ(pool.stats().used_bytes, 64);
  access.End();
  EXPECT_EQ(pool.stats().cached_bytes, 64);
  STRAKE_EXPECT_OK(pool.Allocate(64)->Map(Access::kWrite));
  EXPECT_THAT(pool.stats(), FieldsAre(0, 64, 64, 1, 1));
}

TEST(MemoryPoolTest, ABlockThatCannotBeWrittenBackIsNotReused) {
  const auto sim = *SimMemory::Create();
  MemoryPool pool = *MemoryPool::Create(std::make_shared<InterceptedSpace>(
      sim, [](Primitive primitive, ByteRange) -> std::optional<absl::Status> {
        if (primitive != Primitive::kWriteBack) return std::nullopt;
        return absl::InternalError("device lost");
      }));
  STRAKE_EXPECT_OK(pool.Allocate(64)->Map(Access::kWrite));
  EXPECT_THAT(pool.stats(), FieldsAre(0, 0, 64, 0, 1));
  EXPECT_EQ(sim->stats().live_allocations, 0);
  STRAKE_EXPECT_OK(pool.Allocate(64));
}

TEST(MemoryPoolTest, AWarmAllocationMakesNoHeapCall) {
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  STRAKE_ASSERT_OK(pool.Allocate(256));
  const int64_t before = CountHeap().allocations;
  bool ok = true;
  for (int i = 0; i < 100; ++i) {
    ok = ok && pool.Allocate(256)->Map(Access::kWrite).ok();
  }
  EXPECT_EQ(CountHeap().allocations, before);
  EXPECT_TRUE(ok);
  EXPECT_EQ(pool.stats().misses, 1);
}

TEST(MemoryPoolTest, ALimitOfThreeFramesHoldsThreeFrames) {
  constexpr int64_t kFrame = 640 * 480 * 3;
  MemoryPool pool =
      *MemoryPool::Create(HostMemory(), {.max_bytes = 3 * kFrame});
  std::vector<Buffer> frames(3);
  for (Buffer& frame : frames) {
    STRAKE_ASSERT_OK_AND_ASSIGN(frame, pool.Allocate(kFrame));
  }
  EXPECT_THAT(pool.Allocate(64),
              StatusIs(StatusCode::kResourceExhausted,
                       AllOf(HasSubstr("64 bytes"),
                             HasSubstr("2764800 bytes are in use"),
                             HasSubstr("limit is 2764800"))));
  frames.clear();
  STRAKE_EXPECT_OK(pool.Allocate(2 * kFrame));
  EXPECT_EQ(pool.stats().cached_bytes, 3 * kFrame);
}

TEST(MemoryPoolTest, GivesUpItsCacheWhenTheSpaceIsFull) {
  MemoryPool pool =
      *MemoryPool::Create(*SimMemory::Create({.capacity_bytes = 1024}));
  STRAKE_EXPECT_OK(pool.Allocate(512));
  STRAKE_EXPECT_OK(pool.Allocate(1024));
  EXPECT_THAT(pool.Allocate(2048),
              StatusIs(StatusCode::kResourceExhausted,
                       AllOf(HasSubstr("2048"), HasSubstr("1024"))));
  EXPECT_EQ(pool.stats().used_bytes, 0);
}

TEST(MemoryPoolTest, GrowingRequestsLeaveNoTrail) {
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  constexpr int64_t kLargest = 1 << 18;
  for (int64_t size = 64; size <= kLargest; size += 64) {
    STRAKE_ASSERT_OK(pool.Allocate(size));
  }
  EXPECT_LT(pool.stats().cached_bytes, 8 * kLargest);
}

TEST(MemoryPoolTest, TrimsTheLargestFirst) {
  const auto sim = *SimMemory::Create();
  MemoryPool pool = *MemoryPool::Create(sim);
  const Buffer used = *pool.Allocate(64);
  for (const int size : {128, 4096, 512}) STRAKE_ASSERT_OK(pool.Allocate(size));
  pool.Trim(1000);
  EXPECT_EQ(sim->stats().live_bytes, 64 + 128 + 512);
  pool.Trim();
  EXPECT_EQ(sim->stats().live_bytes, 64);
}

TEST(MemoryPoolTest, TellsCloseSizesApart) {
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  std::vector<Buffer> held;
  for (const int64_t size : {1088, 1216, 1024, 1216, 1088, 1024}) {
    held.push_back(*pool.Allocate(size));
  }
  held.clear();
  pool.Trim(pool.stats().cached_bytes - 1);
  EXPECT_EQ(pool.stats().cached_bytes, 2 * 1024 + 2 * 1088 + 1216);

  for (const int64_t best_fit : {1024, 1024, 1088, 1088, 1216}) {
    const int64_t used_before = pool.stats().used_bytes;
    held.push_back(*pool.Allocate(1024));
    EXPECT_EQ(pool.stats().used_bytes - used_before, best_fit);
  }
  EXPECT_EQ(pool.stats().hits, 5);
}

TEST(MemoryPoolTest, BuffersOutliveThePool) {
  const auto sim = *SimMemory::Create();
  MemoryPool pool = *MemoryPool::Create(sim, {.mode = CoherenceMode::kManual});
  Buffer buffer = *pool.Allocate(64);
  STRAKE_ASSERT_OK(pool.Allocate(128));
  pool = *MemoryPool::Create(HostMemory());
  EXPECT_EQ(sim->stats().live_bytes, 64);
  STRAKE_EXPECT_OK(buffer.Map(Access::kWrite));
  EXPECT_THAT(buffer.BeginDeviceAccess(Access::kRead, {1}),
              StatusIs(StatusCode::kFailedPrecondition));
  buffer = Buffer();
  EXPECT_EQ(sim->stats().live_bytes, 0);
  EXPECT_EQ(sim.use_count(), 1);
}

TEST(MemoryPoolTest, RefusesBadArguments) {
  const auto invalid = StatusIs(StatusCode::kInvalidArgument);
  EXPECT_THAT(MemoryPool::Create(nullptr), invalid);
  EXPECT_THAT(MemoryPool::Create(HostMemory(), {.alignment = 0}), invalid);
  EXPECT_THAT(MemoryPool::Create(HostMemory(), {.max_bytes = -1}), invalid);
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  EXPECT_THAT(pool.Allocate(-1), invalid);
  EXPECT_THAT(pool.Allocate(std::numeric_limits<int64_t>::max()),
              StatusIs(StatusCode::kResourceExhausted));
}

TEST(MemoryPoolTest, ThreadsNeverShareABlockOrPassTheLimit) {
  constexpr int64_t kLimit = 8192;
  const auto sim = *SimMemory::Create({.capacity_bytes = kLimit});
  MemoryPool pool = *MemoryPool::Create(sim, {.max_bytes = kLimit});
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&pool, t] {
      std::mt19937 random(t);
      for (int i = 0; i < 2000; ++i) {
        STRAKE_ASSERT_OK_AND_ASSIGN(const Buffer buffer,
                                    pool.Allocate(1 + random() % 2048));
        STRAKE_ASSERT_OK(buffer.Map(Access::kWrite));
        if (i % 100 == 0) pool.Trim(1024);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(pool.stats().used_bytes, 0);
  EXPECT_EQ(pool.stats().hits + pool.stats().misses, 8000);
  EXPECT_EQ(pool.stats().cached_bytes, sim->stats().live_bytes);
}

}  // namespace
}  // namespace strake
