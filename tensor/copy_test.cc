#include "strake/tensor/copy.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/testing/dma_space.h"
#include "strake/tensor/testing/float_tensors.h"
#include "strake/tensor/testing/intercepted_space.h"

namespace strake::float_tensors {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using enum absl::StatusCode;
using enum MemoryKind;

// From each kind of space to each. Two of one kind are the same space.
class CopySpacesTest
    : public testing::TestWithParam<std::tuple<MemoryKind, MemoryKind>> {
 protected:
  static Space Make(MemoryKind kind) {
    return kind == kHost ? HostMemory() : Sim(kind);
  }

  Floats Copied(std::string_view from, const Floats& values,
                std::string_view to) {
    const Tensor target = New(to_, to);
    STRAKE_EXPECT_OK(Copy(Holding(from_, from, values), target));
    return Stored(target);
  }

  const Space from_ = Make(std::get<0>(GetParam()));
  const Space to_ = std::get<1>(GetParam()) == from_->kind()
                        ? from_
                        : Make(std::get<1>(GetParam()));
};

INSTANTIATE_TEST_SUITE_P(
    EveryPair, CopySpacesTest,
    testing::Combine(testing::Values(kHost, kShared, kDevice),
                     testing::Values(kHost, kShared, kDevice)));

TEST_P(CopySpacesTest, FollowsTheSourcesStrides) {
  EXPECT_THAT(Copied("f32[3x4] strides:4,-1", Iota(12), "f32[3x4]"),
              ElementsAre(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8));
  EXPECT_THAT(Copied("f32[3x2] strides:1,3", Iota(6), "f32[3x2]"),
              ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_EQ(Copied("f32[1000] strides:0", {1}, "f32[1000]"), Floats(1000, 1));
  EXPECT_THAT(Copied("f32[]", {5}, "f32[]"), ElementsAre(5));
}

TEST_P(CopySpacesTest, LeavesGapsAlone) {
  const Tensor to =
      Holding(to_, "f32[2x2x3x2] strides:48,100,8,3", Floats(168, -1));
  STRAKE_ASSERT_OK(Copy(Holding(from_, "f32[2x2x3x2]", Iota(24)), to));
  Floats expected(168, -1);
  for (int i = 0; i < 24; ++i) {
    expected[i / 12 * 48 + i / 6 % 2 * 100 + i / 2 % 3 * 8 + i % 2 * 3] = i;
  }
  const Floats stored = Stored(to);
  EXPECT_EQ(stored, expected);
  EXPECT_THAT((Floats{stored[3], stored[100], stored[48], stored[167]}),
              ElementsAre(1, 6, 12, 23));
}

TEST_P(CopySpacesTest, ClearsThePaddingOfAReusedBlock) {
  MemoryPool pool = *MemoryPool::Create(to_);
  const Floats nans(16, std::numeric_limits<float>::quiet_NaN());
  STRAKE_ASSERT_OK(pool.Allocate(64)->Upload(std::as_bytes(std::span(nans))));
  const Tensor to = *Tensor::Allocate(pool, Of("f32[1x3x1x1] nChw16c"));
  ASSERT_EQ(pool.stats().hits, 1);

  STRAKE_ASSERT_OK(Copy(Holding(from_, "f32[1x3x1x1]", {1, 2, 3}), to));
  Floats expected = {1, 2, 3};
  expected.resize(16);
  EXPECT_EQ(Stored(to), expected);
}

TEST_P(CopySpacesTest, NeverCarriesTheSourcesPadding) {
  EXPECT_THAT(Copied("f32[3] A4a", {1, 2, 3, 9}, "f32[3] A4a"),
              ElementsAre(1, 2, 3, 0));
}

TEST_P(CopySpacesTest, MovesAnOpaqueLayoutOnlyToAnEqualOne) {
  constexpr std::string_view kOpaque = "f16[3] opaque:npu:8:";
  EXPECT_THAT(Copied(kOpaque, {1, 2}, kOpaque), ElementsAre(1, 2));
  EXPECT_THAT(Copy(New(from_, kOpaque), New(to_, "f16[3]")),
              StatusIs(kInvalidArgument, HasSubstr("opaque")));
}

TEST_P(CopySpacesTest, AConflictNamesItsSideAndWritesNothing) {
  for (const std::string_view layout : {"f32[2x2]", "f32[2x2] ba"}) {
    const Tensor from = Holding(from_, layout, Iota(4));
    const Tensor to = Holding(to_, "f32[2x2]", Floats(4, -1));
    DeviceAccess busy = *from.BeginDeviceAccess(Access::kWrite, {1});
    EXPECT_THAT(Copy(from, to),
                StatusIs(kFailedPrecondition, StartsWith("source: ")));
    busy = *to.BeginDeviceAccess(Access::kRead, {1});
    EXPECT_THAT(Copy(from, to),
                StatusIs(kFailedPrecondition, StartsWith("destination: ")));
    EXPECT_EQ(Stored(to), Floats(4, -1));
  }
}

TEST(CopyTest, AnOverlapReadsTheSourceFirst) {
  for (const Space& space :
       std::vector<Space>{HostMemory(), Sim(kShared), Sim(kDevice)}) {
    const Tensor row = Holding(space, "f32[10]", Iota(10, 1));
    STRAKE_ASSERT_OK(Copy(*row.Slice(0, 0, 9), *row.Slice(0, 1, 10)));
    EXPECT_THAT(Stored(row), ElementsAre(1, 1, 2, 3, 4, 5, 6, 7, 8, 9));

    const Tensor square = Holding(space, "f32[2x2]", {1, 2, 3, 4});
    STRAKE_ASSERT_OK(Copy(*square.Permute({1, 0}), square));
    STRAKE_ASSERT_OK(Copy(square, square));
    EXPECT_THAT(Stored(square), ElementsAre(1, 3, 2, 4));
  }
}

TEST(CopyTest, SeesAnOverlapBetweenTwoWrappersOfHostMemory) {
  Floats values = Iota(64);
  const auto wrap = [&] {
    return *Tensor::Create(
        *Buffer::WrapHost(std::as_writable_bytes(std::span(values))),
        Of("f32[64]"));
  };
  STRAKE_ASSERT_OK(Copy(*wrap().Reverse(0), wrap()));
  EXPECT_EQ(Floats(values.rbegin(), values.rend()), Iota(64));
}

TEST(CopyTest, CanCopySaysWhyNotAndTouchesNothing) {
  const auto sim = Sim(kShared);
  const Tensor row = New(sim, "f32[1000]");
  const auto expect_refusal = [](const Tensor& from, const Tensor& to,
                                 absl::StatusCode code, const char* reason) {
    EXPECT_THAT(CanCopy(from, to), StatusIs(code, HasSubstr(reason)));
    EXPECT_EQ(Copy(from, to), CanCopy(from, to));
  };
  expect_refusal(row, New(sim, "f32[1000] strides:0"), kInvalidArgument,
                 "overlap");
  expect_refusal(row, New(sim, "f32[999]"), kInvalidArgument, "999");
  expect_refusal(row, row.AsReadOnly(), kPermissionDenied, "read-only");
  expect_refusal(Tensor(), row, kInvalidArgument, "the source");
  expect_refusal(row, Tensor(), kInvalidArgument, "the destination");
  STRAKE_EXPECT_OK(CanCopy(row, New(Sim(kDevice), "s4[1000] A16a")));
  STRAKE_EXPECT_OK(Copy(New(sim, "f32[0x3]"), New(sim, "s8[0x3]")));
  EXPECT_EQ(sim->stats().host_accesses_begun, 0);
}

TEST(CopyTest, ManualModeReportsTheMissingInvalidate) {
  const Tensor from = *Tensor::Allocate(Sim(kShared), Of("f32[4]"),
                                        {.mode = CoherenceMode::kManual});
  const Tensor to = New(HostMemory(), "f32[4]");
  STRAKE_ASSERT_OK(from.buffer().DeclareDeviceWrite());
  EXPECT_THAT(Copy(from, to),
              StatusIs(kFailedPrecondition, HasSubstr("missing invalidate")));
  STRAKE_ASSERT_OK(from.buffer().Invalidate());
  STRAKE_EXPECT_OK(Copy(from, to));
}

TEST(CopyTest, EqualDenseLayoutsMoveInOneTransferEach) {
  const auto sim = Sim(kDevice);
  constexpr std::string_view kLayout = "f32[32x64] Ba16b";
  const Tensor host = Holding(HostMemory(), kLayout, Iota(2048));
  const Tensor first = New(sim, kLayout);
  const Tensor second = New(sim, kLayout);
  const Tensor back = New(HostMemory(), kLayout);
  const CopyResources tight = {.staging_bytes = 64};
  STRAKE_ASSERT_OK(Copy(host, first, {}, tight));
  STRAKE_ASSERT_OK(Copy(first, second, {}, tight));
  STRAKE_ASSERT_OK(Copy(second, back, {}, tight));
  EXPECT_EQ(Stored(back), Iota(2048));
  EXPECT_EQ(sim->stats().uploads, 1);
  EXPECT_EQ(sim->stats().device_copies, 1);
  EXPECT_EQ(sim->stats().downloads, 1);
}

TEST(CopyTest, ATransferMayPassWorkOnAnotherPartOfTheBuffer) {
  const Tensor batch = New(Sim(kDevice), "f32[2x2x2]");
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const DeviceAccess busy,
      batch.Slice(0, 0, 1)->BeginDeviceAccess(Access::kWrite, {1}));
  for (const std::string_view layout : {"f32[1x2x2]", "f32[1x2x2] acb"}) {
    const Tensor host = Holding(HostMemory(), layout, Iota(4));
    STRAKE_EXPECT_OK(Copy(host, *batch.Slice(0, 1, 2)));
    STRAKE_EXPECT_OK(Copy(*batch.Slice(0, 1, 2), host));
  }
}

TEST(CopyTest, DoesNotConflictWithItselfWhereADeviceClaimsTheWhole) {
  const auto space = std::make_shared<InterceptedSpace>(
      Sim(kDevice), [](Primitive, ByteRange) { return std::nullopt; },
      DeviceClaim::kAllocation);
  const Tensor row = Holding(space, "f32[6]", Iota(6));
  STRAKE_ASSERT_OK(Copy(*row.Slice(0, 0, 2), *row.Slice(0, 2, 4)));
  STRAKE_ASSERT_OK(Copy(*row.Slice(0, 0, 2)->Reverse(0), *row.Slice(0, 4, 6)));
  EXPECT_THAT(Stored(row), ElementsAre(0, 1, 0, 1, 1, 0));
}

TEST(CopyTest, StagingIsBoundedAndEachByteMovesOnce) {
  constexpr int64_t kStagingBytes = 128 << 10;
  int64_t moved_bytes = 0;
  const auto sim = Sim(kDevice);
  const auto counted = std::make_shared<InterceptedSpace>(
      sim, [&](Primitive primitive, ByteRange range) {
        if (primitive != Primitive::kAllocate) moved_bytes += range.size;
        return std::nullopt;
      });
  const Tensor from = New(counted, "u32[4x16x64x64]");
  const Tensor to = New(counted, "u32[4x16x64x64] nhwc");
  STRAKE_ASSERT_OK(Copy(from, to, {}, {.staging_bytes = kStagingBytes}));
  EXPECT_LE(sim->stats().largest_transfer_bytes, kStagingBytes / 2);
  EXPECT_EQ(moved_bytes, 2 * to.layout().byte_size());
}

TEST(CopyTest, AWindowMovesOnlyItsOwnBytes) {
  for (const int max_loops : {0, 2}) {
    const auto dma = std::make_shared<DmaSpace>(TransferLimits{max_loops});
    const Tensor window = *New(dma, "f16[256x1024]").Slice(1, 64, 128);
    const Tensor host = Holding(HostMemory(), "f32[256x64]", Floats(16384, 3));
    STRAKE_ASSERT_OK(Copy(host, window));
    EXPECT_EQ(dma->stats.uploaded_bytes, 256 * 64 * 2);
    EXPECT_EQ(dma->stats.downloaded_bytes, 0);
    EXPECT_EQ(dma->stats.nests, max_loops == 0 ? 256 : 1);
    STRAKE_ASSERT_OK(Copy(window, host));
    EXPECT_EQ(dma->stats.downloaded_bytes, 256 * 64 * 2);
    EXPECT_EQ(Stored(host), Floats(16384, 3));
  }
}

TEST(CopyTest, GapsTravelRatherThanThousandsOfTinyTransfers) {
  const auto transfers = [](int64_t rows, int64_t length, int max_loops) {
    const auto dma = std::make_shared<DmaSpace>(
        TransferLimits{.max_loops = max_loops, .max_count = 4});
    const Tensor to = *Tensor::Allocate(
        dma, *Layout::Strided(DType::kU8, {rows, length}, {length + 1, 1}));
    STRAKE_EXPECT_OK(Copy(*New(HostMemory(), "u8[]").Broadcast(to.dims()), to));
    return dma->stats.nests;
  };
  EXPECT_EQ(transfers(1024, 1, 0), 1024);
  EXPECT_EQ(transfers(1025, 1023, 0), 2);
  EXPECT_EQ(transfers(1025, 1024, 0), 1025);
  EXPECT_EQ(transfers(8000, 15, 1), 2);
  EXPECT_EQ(transfers(8000, 16, 1), 2000);
}

TEST(CopyTest, LayoutsOfOneTypeChangeOnTheDevice) {
  const auto dma = std::make_shared<DmaSpace>(TransferLimits{.max_loops = 2});
  const Tensor planes = Holding(dma, "f32[2x19x8x8]", Iota(2432));
  const Tensor tiled = Holding(dma, "f32[2x19x8x8] nChw16c", Floats(4096, -1));
  const Tensor expected = New(HostMemory(), "f32[2x19x8x8] nChw16c");
  STRAKE_ASSERT_OK(Copy(planes, expected));
  dma->stats = {};
  STRAKE_ASSERT_OK(Copy(planes, tiled));
  STRAKE_ASSERT_OK(Copy(*planes.Permute({0, 1, 3, 2}), planes));
  EXPECT_EQ(dma->stats.downloaded_bytes, 0);
  EXPECT_EQ(dma->stats.copied_bytes, 3 * planes.layout().byte_size());
  EXPECT_EQ(Stored(tiled), Stored(expected));
  EXPECT_EQ(Stored(planes)[1], 8);
}

TEST(CopyTest, LongRunsNeedNoStaging) {
  const auto dma = std::make_shared<DmaSpace>(TransferLimits{.max_loops = 1});
  dma->staging = nullptr;
  const Tensor host = Holding(HostMemory(), "f32[4x1024]", Iota(4096));
  const Tensor window = New(dma, "f32[4x1024] strides:2000,1");
  STRAKE_EXPECT_OK(Copy(host, window));
  STRAKE_EXPECT_OK(Copy(window, host));
  EXPECT_EQ(dma->stats.nests, 2);
  EXPECT_THAT(Copy(*host.Slice(1, 0, 1023), *window.Slice(1, 0, 1023)),
              StatusIs(kInvalidArgument, HasSubstr("space is null")));
}

TEST(CopyTest, ConvertsOnePieceWhileAnotherTravels) {
  const auto dma = std::make_shared<DmaSpace>(TransferLimits{}, true);
  const Tensor host = Holding(HostMemory(), "f32[1024x1024]", Iota(1 << 20));
  const Tensor device = New(dma, "s32[1024x1024]");
  const Tensor back = New(HostMemory(), "f32[1024x1024]");
  STRAKE_ASSERT_OK(Copy(host, device));
  STRAKE_ASSERT_OK(Copy(device, back));
  EXPECT_EQ(dma->stats.transfers, 16);
  EXPECT_EQ(dma->stats.overlapped, 14);
  EXPECT_TRUE(Stored(back) == Iota(1 << 20));
}

TEST(CopyTest, AFailedTransferLeavesNoneInFlight) {
  const auto dma = std::make_shared<DmaSpace>(TransferLimits{}, true);
  const Tensor from = New(dma, "f32[64]");
  const Tensor to = New(dma, "s32[64]");
  for (int failing = 0; failing < 8; ++failing) {
    dma->failing_transfer = dma->stats.transfers + failing;
    EXPECT_THAT(Copy(from, to, {}, {.staging_bytes = 256}),
                StatusIs(kInternal, HasSubstr("device lost")));
    EXPECT_EQ(dma->stats.in_flight, 0);
  }
}

// Such blocks merge into one that is as long as the axis.
TEST(CopyTest, StagingIsBoundedWhereBlocksFollowEachOther) {
  constexpr int64_t kStagingBytes = 4096;
  const auto sim = Sim(kDevice);
  const Tensor blocked = New(sim, "f32[10001] A16a");
  const Tensor back = New(HostMemory(), "f32[10001]");
  STRAKE_ASSERT_OK(Copy(Holding(HostMemory(), "f32[10001]", Iota(10001)),
                        blocked, {}, {.staging_bytes = kStagingBytes}));
  STRAKE_ASSERT_OK(Copy(blocked, back, {}, {.staging_bytes = kStagingBytes}));
  EXPECT_LE(sim->stats().largest_transfer_bytes, kStagingBytes);

  Floats expected = Iota(10001);
  EXPECT_EQ(Stored(back), expected);
  expected.resize(10016);
  EXPECT_EQ(Stored(blocked), expected);
}

TEST(CopyTest, StagedRunsThatShareAByteKeepBothHalves) {
  // Offsets 8 and 9 end one row and begin the next.
  const Tensor to = New(Sim(kDevice), "u4[2x2x3] strides:9,6,1");
  STRAKE_ASSERT_OK(Copy(Holding(HostMemory(), "f32[2x2x3]", Iota(12)), to, {},
                        {.staging_bytes = 16}));
  std::byte shared{};
  STRAKE_ASSERT_OK(to.buffer().Download({&shared, 1}, 4));
  EXPECT_EQ(shared, std::byte{0x65});
}

TEST(CopyTest, LargeCopiesUseTheCallersThreads) {
  struct Counting final : ParallelFor {
    int concurrency() const override { return 2; }
    void Run(int64_t count, absl::FunctionRef<void(int64_t)> task) override {
      ++runs;
      RunTasks(nullptr, count, task);
    }
    int runs = 0;
  };
  const Tensor from = Holding(HostMemory(), "f32[1024x1024]", Iota(1 << 20));
  for (const Space& space : std::vector<Space>{HostMemory(), Sim(kDevice)}) {
    Counting threads;
    STRAKE_ASSERT_OK(Copy(from, New(space, "f32[1024x1024] ba"), {},
                          {.parallel_for = &threads}));
    EXPECT_GT(threads.runs, 0);
  }
}

// Takes values through every primitive, and fails one call of one of them. The
// step that meets the failure is tried again.
class FaultyJourney {
 public:
  explicit FaultyJourney(int failing_call) : calls_until_fault_(failing_call) {}

  // The primitive that failed, if the journey had that many calls.
  std::optional<Primitive> Run() {
    Travel();
    for (const auto& sim : {shared_, device_}) {
      const SimMemoryStats stats = sim->stats();
      EXPECT_EQ(stats.live_allocations, 0);
      EXPECT_EQ(stats.host_accesses_begun, stats.host_accesses_ended);
    }
    EXPECT_EQ(errors_, failed_ ? 1 : 0);
    return failed_;
  }

 private:
  Space Faulty(const Space& inner) {
    return std::make_shared<InterceptedSpace>(
        inner,
        [this](Primitive primitive, ByteRange) -> std::optional<absl::Status> {
          if (calls_until_fault_-- != 0) return std::nullopt;
          failed_ = primitive;
          return absl::InternalError("device lost");
        });
  }

  void Retry(absl::FunctionRef<absl::Status()> step) {
    const absl::Status status = step();
    if (status.ok()) return;
    ++errors_;
    EXPECT_THAT(status, StatusIs(kInternal, HasSubstr("device lost")));
    STRAKE_EXPECT_OK(step());
  }

  void Travel() {
    MemoryPool shared = *MemoryPool::Create(Faulty(shared_));
    const Space device = Faulty(device_);
    Tensor tensor = Holding(HostMemory(), "f32[6x8]", Iota(48));
    const auto move_to = [&](auto& home, std::string_view layout) {
      Tensor next;
      Retry([&] {
        const absl::StatusOr<Tensor> made = Tensor::Allocate(home, Of(layout));
        next = made.value_or(Tensor());
        return made.status();
      });
      Retry([&] { return Copy(tensor, next, {}, {.staging_bytes = 128}); });
      Retry(
          [&] { return next.BeginDeviceAccess(Access::kWrite, {1}).status(); });
      tensor = next;
    };
    move_to(shared, "f32[6x8] ba");
    move_to(device, "f32[6x8] ba");
    move_to(device, "f32[6x8] ba");
    move_to(device, "f32[6x8] strides:20,2");
    move_to(shared, "f32[6x8] Ab4a");
    move_to(device, "f32[6x8]");
    move_to(shared, "f32[6x8]");

    const Tensor home = New(HostMemory(), "f32[6x8]");
    Retry([&] { return Copy(tensor, home); });
    EXPECT_EQ(Stored(home), Iota(48));
  }

  const std::shared_ptr<SimMemory> shared_ = Sim(kShared);
  const std::shared_ptr<SimMemory> device_ = Sim(kDevice);
  int calls_until_fault_;
  std::optional<Primitive> failed_;
  int errors_ = 0;
};

TEST(CopyTest, EachFailingPrimitiveIsReportedAndTheNextAttemptWorks) {
  std::set<Primitive> tried;
  for (int call = 0; !HasFailure(); ++call) {
    SCOPED_TRACE(call);
    const std::optional<Primitive> failed = FaultyJourney(call).Run();
    if (!failed) break;
    tried.insert(*failed);
  }
  EXPECT_EQ(tried.size(), static_cast<size_t>(Primitive::kCopyOnDevice) + 1);
}

}  // namespace
}  // namespace strake::float_tensors
