#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/resident_memory.h"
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
  EXPECT_LE(pool.stats().cached_bytes, 3 * kFrame);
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
  EXPECT_LE(pool.stats().cached_bytes, kLargest * 5 / 4);
}

TEST(MemoryPoolTest, SplitsAndMergesBlocks) {
  const auto sim = *SimMemory::Create();
  MemoryPool pool = *MemoryPool::Create(sim);
  const uint64_t start = *pool.Allocate(8192)->device_address();
  std::vector<Buffer> parts(8);
  for (int i = 0; i < 8; ++i) {
    parts[i] = *pool.Allocate(1024);
    EXPECT_EQ(parts[i].device_address(), start + i * 1024);
    EXPECT_EQ(parts[i].handle_offset(), i * 1024);
  }
  // Neighbours have their own conflicts and coherence.
  STRAKE_ASSERT_OK(parts[1].Map(Access::kWrite));
  {
    const auto device = parts[0].BeginDeviceAccess(Access::kWrite, {1});
    STRAKE_EXPECT_OK(parts[1].Map(Access::kWrite));
  }
  EXPECT_EQ(parts[1].incoherent_range(), (ByteRange{0, 1024}));
  for (const int i : {1, 7, 3, 2, 0, 5, 6, 4}) parts[i] = Buffer();
  EXPECT_EQ(sim->stats().written_back_bytes, 1024);
  EXPECT_EQ(pool.Allocate(8192)->device_address(), start);
  EXPECT_THAT(pool.stats(), FieldsAre(0, 8192, 8192, 9, 1));
}

TEST(MemoryPoolTest, AHostBlocksHandleIsItsAddress) {
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  STRAKE_ASSERT_OK(pool.Allocate(8192));
  const Buffer first = *pool.Allocate(1024);
  const Buffer second = *pool.Allocate(1024);
  EXPECT_EQ(second.Map(Access::kRead)->bytes().data(), second.handle());
  EXPECT_EQ(second.handle(), static_cast<std::byte*>(first.handle()) + 1024);
}

TEST(MemoryPoolTest, KeepsBlocksWholeWhereItMust) {
  const auto claiming = std::make_shared<InterceptedSpace>(
      *SimMemory::Create(), [](Primitive, ByteRange) { return std::nullopt; },
      DeviceClaim::kAllocation);
  MemoryPool pools[] = {
      *MemoryPool::Create(claiming),
      *MemoryPool::Create(HostMemory(), {.split_blocks = false})};
  for (MemoryPool& pool : pools) {
    for (const int size : {8192, 1024, 7000, 1024}) {
      STRAKE_ASSERT_OK(pool.Allocate(size));
    }
    EXPECT_THAT(pool.stats(), FieldsAre(0, 8192 + 1024, 8192, 2, 2));
  }
}

TEST(MemoryPoolTest, StaleSmallBlocksDoNotStarveAFullPool) {
  for (const bool split_blocks : {true, false}) {
    MemoryPool pool = *MemoryPool::Create(
        HostMemory(), {.max_bytes = 1 << 20, .split_blocks = split_blocks});
    std::vector<Buffer> small(1024);
    for (Buffer& buffer : small) buffer = *pool.Allocate(1024);
    small.clear();
    for (int i = 0; i < 100; ++i) {
      STRAKE_ASSERT_OK(pool.Allocate((i % 2 == 0 ? 96 : 160) << 10));
    }
    EXPECT_EQ(pool.stats().misses, 1024 + 2);
  }
}

TEST(MemoryPoolTest, ASmallBufferDoesNotPinAHostPoolAtItsLimit) {
  MemoryPool pool = *MemoryPool::Create(HostMemory(), {.max_bytes = 1 << 20});
  STRAKE_ASSERT_OK(pool.Allocate(600 << 10));
  const Buffer small = *pool.Allocate(64);
  STRAKE_EXPECT_OK(pool.Allocate(700 << 10));
}

TEST(MemoryPoolTest, MixedSizesStayWithinTheBudgetAndKeepTheirBytes) {
  for (const int live_count : {4, 24, 200}) {
    MemoryPool pool = *MemoryPool::Create(HostMemory());
    std::mt19937 random(live_count);
    std::vector<std::pair<Buffer, std::byte>> live(live_count);
    for (int step = 0; step < 3000; ++step) {
      auto& [buffer, mark] = live[random() % live_count];
      const auto ends = [](const HostMapping& mapping) {
        return std::pair(&mapping.mutable_bytes().front(),
                         &mapping.mutable_bytes().back());
      };
      if (buffer.byte_size() > 0) {
        const auto [first, last] = ends(*buffer.Map(Access::kReadWrite));
        ASSERT_TRUE(*first == mark && *last == mark);
      }
      buffer = Buffer();
      const int64_t least = 64 << random() % 14;
      buffer = *pool.Allocate(least + random() % least);
      const auto [first, last] = ends(*buffer.Map(Access::kWrite));
      *first = *last = mark = static_cast<std::byte>(step | 1);

      // Parts of less than a page cannot be discarded.
      const PoolStats now = pool.stats();
      ASSERT_LE(now.used_bytes + now.cached_bytes,
                now.peak_used_bytes * 5 / 4 + 8192);
    }
    EXPECT_LT(pool.stats().misses, 300 + live_count);
  }
}

TEST(MemoryPoolTest, TrimGivesPagesBackToTheSystem) {
  constexpr int64_t kBytes = 4 << 20;
  MemoryPool pool = *MemoryPool::Create(HostMemory());
  std::vector<Buffer> buffers(8);
  for (Buffer& buffer : buffers) {
    buffer = *pool.Allocate(kBytes);
    std::memset(buffer.handle(), 1, kBytes);
  }
  buffers.clear();
  const Buffer survivor = *pool.Allocate(64);
  const int64_t before = ResidentBytes();
  pool.Trim();
  EXPECT_EQ(pool.stats().cached_bytes, 0);
  EXPECT_EQ(survivor.Map(Access::kRead)->bytes().back(), std::byte{1});
  // A sanitizer's own records of the memory would count.
  if (HeapCanFail()) {
    EXPECT_GT(before - ResidentBytes(), 7 * kBytes + kBytes / 2);
  }
}

TEST(MemoryPoolTest, TrimsTheLargestFirst) {
  const auto sim = *SimMemory::Create();
  MemoryPool pool = *MemoryPool::Create(sim);
  const Buffer used = *pool.Allocate(64);
  {
    const std::vector<Buffer> cached = {
        *pool.Allocate(128), *pool.Allocate(4096), *pool.Allocate(512)};
  }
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
