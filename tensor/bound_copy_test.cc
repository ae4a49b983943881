#include "strake/tensor/bound_copy.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/observer.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/dma_space.h"
#include "strake/tensor/testing/float_tensors.h"

namespace strake::float_tensors {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using enum absl::StatusCode;
using enum MemoryKind;

constexpr IndexedAxis kScatter = IndexedAxis::Scatter(0);

std::vector<Space> EachSpace() {
  return {HostMemory(), Sim(kShared), Sim(kDevice)};
}

TEST(BoundCopyTest, EachRunReadsWhatIsThereNow) {
  for (const Space& space : EachSpace()) {
    const Tensor from = Holding(HostMemory(), "f32[2x2]", {1, 2, 3, 4});
    const Tensor to = New(space, "f32[2x2] ba");
    BoundCopy copy = *BoundCopy::Create(from, to);
    STRAKE_ASSERT_OK(copy.Run());
    EXPECT_THAT(Stored(to), ElementsAre(1, 3, 2, 4));
    from.Write<float>().value()(0, 1) = 7;
    STRAKE_ASSERT_OK(copy.Run());
    EXPECT_THAT(Stored(to), ElementsAre(1, 3, 7, 4));
    EXPECT_THAT(copy.Run({.to = {0}}),
                StatusIs(kInvalidArgument, HasSubstr("without one")));
  }
}

TEST(BoundCopyTest, ScattersInEverySpace) {
  for (const Space& space : EachSpace()) {
    const Tensor slots = Holding(space, "f32[4]", Floats(4, 9));
    const Tensor values = Holding(HostMemory(), "f32[3]", {1, 2, 3});
    STRAKE_ASSERT_OK(IndexedCopy(values, slots, 0, {.to = {2, -1, 0}}));
    EXPECT_THAT(IndexedCopy(values, slots, 0, {.to = {1, 4}}),
                StatusIs(kOutOfRange));
    EXPECT_THAT(Stored(slots), ElementsAre(3, 9, 1, 9));
  }
}

TEST(BoundCopyTest, RefusesWhatCopyDoes) {
  const Tensor row = New(HostMemory(), "f32[4]");
  EXPECT_THAT(BoundCopy::Create(row, row.AsReadOnly(), kScatter),
              StatusIs(kPermissionDenied));
  EXPECT_THAT(BoundCopy::Create(Tensor(), row, kScatter),
              StatusIs(kInvalidArgument, HasSubstr("the source")));
  EXPECT_THAT(BoundCopy::Create(row, New(HostMemory(), "f32[5]")),
              StatusIs(kInvalidArgument, HasSubstr("axis 0")));
  STRAKE_EXPECT_OK(IndexedCopy(New(Sim(kDevice), "f32[0]"), row, 0, {{-1}}));
}

TEST(BoundCopyTest, MovesAnOpaqueLayoutToAnEqualOne) {
  const Tensor to = New(Sim(kDevice), "f16[3] opaque:npu:8:");
  STRAKE_ASSERT_OK(
      BoundCopy::Create(Holding(HostMemory(), "f16[3] opaque:npu:8:", {1, 2}),
                        to)
          ->Run());
  EXPECT_THAT(Stored(to), ElementsAre(1, 2));
}

TEST(BoundCopyTest, OnlyTheSliceWrittenNeedsAWriteBack) {
  const auto sim = Sim(kShared);
  const Tensor cache = New(sim, "f32[100x16]");
  const Tensor tokens = Holding(HostMemory(), "f32[2x16]", Iota(32));
  STRAKE_ASSERT_OK(IndexedCopy(tokens, cache, 0, {.to = {-1, 3}}));
  const DeviceAccess read = *cache.BeginDeviceAccess(Access::kRead, {1});
  EXPECT_EQ(sim->stats().written_back_bytes, 64);
  const std::span<std::byte> seen =
      *sim->DeviceBytes(*cache.buffer().device_address() + 3 * 64, 4);
  EXPECT_EQ(ToFloat(DType::kF32, LoadElement(DType::kF32, seen.data(), 0)), 16);
}

TEST(BoundCopyTest, AConflictInAnySliceWritesNothing) {
  for (const Space& space : EachSpace()) {
    const Tensor cache = Holding(space, "f32[4x16]", Floats(64, 9));
    BoundCopy append = *BoundCopy::Create(
        Holding(HostMemory(), "f32[2x16]", Iota(32)), cache, kScatter);
    const Tensor slot = *cache.Slice(0, 2, 3);
    HostMapping mapped;
    DeviceAccess busy;
    if (space->kind() == kDevice) {
      busy = *slot.BeginDeviceAccess(Access::kRead, {1});
    } else {
      mapped = *slot.Map(Access::kRead);
    }
    EXPECT_THAT(append.Run({.to = {0, 2}}),
                StatusIs(kFailedPrecondition, StartsWith("destination: ")));
    EXPECT_EQ(Stored(cache), Floats(64, 9));
    STRAKE_EXPECT_OK(append.Run({.to = {1, 3}}));
  }
}

TEST(BoundCopyTest, ThreadsAppendToDifferentSlotsOfOnePage) {
  const Tensor cache = New(HostMemory(), "f32[8x4x8] AbC4a8c");
  const auto work = [&](int64_t slot) {
    BoundCopy append = *BoundCopy::Create(
        Holding(HostMemory(), "f32[2x4x8]", Floats(64, slot)), cache, kScatter);
    for (int i = 0; i < 2000; ++i) {
      STRAKE_ASSERT_OK(append.Run({.to = {slot, slot + 4}}));
    }
  };
  std::thread other(work, 1);
  work(2);
  other.join();
  EXPECT_EQ(cache.Read<float>().value()(5, 3, 7), 1);
  EXPECT_EQ(cache.Read<float>().value()(6, 0, 0), 2);
}

TEST(BoundCopyTest, SlicesOfOneTensorAreAllReadFirst) {
  for (const Space& space : EachSpace()) {
    const Tensor pages = Holding(space, "f32[4]", {1, 2, 3, 4});
    BoundCopy copy = *BoundCopy::Create(pages, pages, IndexedAxis::Both(0));
    STRAKE_ASSERT_OK(copy.Run({.from = {0, 1, -1}, .to = {1, 0, 3}}));
    EXPECT_THAT(Stored(pages), ElementsAre(2, 1, 3, 4));
    STRAKE_ASSERT_OK(BoundCopy::Create(*pages.Reverse(0), pages)->Run());
    EXPECT_THAT(Stored(pages), ElementsAre(4, 3, 1, 2));
  }
}

TEST(BoundCopyTest, RunsAllocateNothing) {
  for (const Space& space : std::vector<Space>{
           HostMemory(), std::make_shared<DmaSpace>(TransferLimits{2})}) {
    const Tensor tokens = Holding(HostMemory(), "f32[2x4x8]", Iota(64));
    const Tensor cache = New(space, "f16[64x4x8] AbC16a8c");
    BoundCopy append = *BoundCopy::Create(tokens, cache, kScatter);
    BoundCopy read = *BoundCopy::Create(cache, tokens, IndexedAxis::Gather(0),
                                        {}, {.staging_bytes = 16});
    BoundCopy whole = *BoundCopy::Create(cache, New(space, "f16[64x4x8]"));
    absl::Status status;
    const int64_t before = CountHeap().allocations;
    status.Update(append.Run({.to = {17}}));
    status.Update(append.Run({.to = {3, 40}}));
    status.Update(read.Run({.from = {17, 40}}));
    status.Update(whole.Run());
    EXPECT_EQ(CountHeap().allocations, before);
    STRAKE_EXPECT_OK(status);
    EXPECT_EQ(Stored(tokens), Iota(64));
  }
}

TEST(BoundCopyTest, AnObserverSeesEachCopyOnce) {
  struct Log final : Observer {
    void Observe(const Observation& what) override {
      lines.push_back(absl::StrCat(what.place, " ", what.bytes, " ",
                                   what.detail.substr(0, 26)));
    }
    std::vector<std::string> lines;
  } log;
  const Tensor rows = Holding(HostMemory(), "f32[4x2]", Iota(8));
  STRAKE_ASSERT_OK(Copy(rows, rows, {}, {.observer = &log}));
  STRAKE_ASSERT_OK(IndexedCopy(rows, New(Sim(kDevice), "f16[9x2]"), 0,
                               {.to = {1, -1, 5}}, {}, {.observer = &log}));
  EXPECT_THAT(log.lines, ElementsAre("host 32 f32[4x2] ab -> f32[4x2] ab",
                                     "sim 8 f32[4x2] ab -> f16[9x2] ab"));
}

TEST(BoundCopyTest, ALargeGatherUsesThreads) {
  ThreadPool threads(3);
  const Tensor rows = New(HostMemory(), "f32[300x1024]");
  STRAKE_ASSERT_OK(IndexedCopy(Holding(HostMemory(), "f32[2x1024]", Iota(2048)),
                               rows, 0, {std::vector<int32_t>(300, 1)}, {},
                               {.parallel_for = &threads}));
  const Floats stored = Stored(rows);
  for (int row = 0; row < 300; ++row) ASSERT_EQ(stored[row * 1024 + 5], 1029);
}

}  // namespace
}  // namespace strake::float_tensors
