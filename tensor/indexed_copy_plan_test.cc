#include "strake/tensor/indexed_copy_plan.h"

#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/testing/float_tensors.h"

namespace strake::float_tensors {
namespace {

using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

constexpr IndexedAxis kGather = IndexedAxis::Gather(0);
constexpr IndexedAxis kScatter = IndexedAxis::Scatter(0);

auto Plan(std::string_view from, std::string_view to, IndexedAxis axis,
          const CopyOptions& options = {}) {
  return IndexedCopyPlan::Create(Of(from), Of(to), axis, options);
}

absl::Status RunOn(const IndexedCopyPlan& plan, const Floats& from, Floats& to,
                   const CopyIndices& indices, ParallelFor* threads = nullptr) {
  return plan.Run(std::as_bytes(std::span(from)),
                  std::as_writable_bytes(std::span(to)), indices, threads);
}

TEST(IndexedCopyPlanTest, MinusOneSkipsAndTheLaterWriteWins) {
  const IndexedCopyPlan plan = *Plan("f32[3]", "f32[4]", kScatter);
  Floats slots(4, 9);
  STRAKE_ASSERT_OK(RunOn(plan, {1, 2, 3}, slots, {.to = {2, -1, 0}}));
  EXPECT_THAT(slots, ElementsAre(3, 9, 1, 9));
  STRAKE_ASSERT_OK(RunOn(plan, {4, 5, 6}, slots, {.to = {3, 3}}));
  EXPECT_THAT(slots, ElementsAre(3, 9, 1, 5));
}

TEST(IndexedCopyPlanTest, A32BitIndexReachesPast2GiB) {
  const IndexedCopyPlan plan =
      *Plan("u8[1x2]", "u8[2050x2] strides:1048576,1", kScatter);
  const size_t size = plan.destination_bytes();
  void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  const std::span bytes(static_cast<std::byte*>(pages), size);
  const std::array<int32_t, 1> index = {2049};
  const std::array page = {std::byte{7}, std::byte{8}};
  STRAKE_EXPECT_OK(plan.Run(page, bytes, {.to = index}));
  EXPECT_EQ(bytes[2'148'532'224], std::byte{7});
  EXPECT_EQ(bytes[2'148'532'225], std::byte{8});
  munmap(pages, size);
}

TEST(IndexedCopyPlanTest, ABlockedAxisTakesSlots) {
  // Pages of two slots, each holding one head after the other.
  const IndexedCopyPlan plan = *Plan("f32[2x2]", "f32[5x2] Ab2a", kScatter);
  Floats cache(12, 9);
  STRAKE_ASSERT_OK(RunOn(plan, {1, 2, 3, 4}, cache, {.to = {4, 1}}));
  EXPECT_THAT(cache, ElementsAre(9, 3, 9, 4, 9, 9, 9, 9, 1, 9, 2, 9));
}

TEST(IndexedCopyPlanTest, ScalesAlongAnotherAxis) {
  CopyOptions options;
  options.source_scaling = {.scales = {1, 10}, .axis = 0};
  Floats to(4);
  STRAKE_ASSERT_OK(
      RunOn(*Plan("f32[2x3]", "f32[2x2]", IndexedAxis::Gather(-1), options),
            Iota(6), to, {.from = {2, 1}}));
  EXPECT_THAT(to, ElementsAre(2, 1, 50, 40));
  EXPECT_THAT(Plan("f32[2x3]", "f32[2x3]", kGather, options),
              StatusIs(kInvalidArgument, HasSubstr("the indexed one")));
}

TEST(IndexedCopyPlanTest, BadIndicesWriteNothing) {
  const IndexedCopyPlan scatter = *Plan("f32[2]", "f32[4]", kScatter);
  const IndexedCopyPlan both = *Plan("f32[2]", "f32[4]", IndexedAxis::Both(0));
  Floats slots(4, 9);
  const auto expect = [&](const IndexedCopyPlan& plan, const CopyIndices& given,
                          absl::StatusCode code, const char* reason) {
    EXPECT_THAT(RunOn(plan, {1, 2}, slots, given),
                StatusIs(code, HasSubstr(reason)));
  };
  expect(scatter, {.to = {0, 4}}, kOutOfRange, "destination index 1 is 4");
  expect(scatter, {.to = {0, -2}}, kOutOfRange, "is -2");
  expect(scatter, {.to = {std::numeric_limits<int64_t>::min()}}, kOutOfRange,
         "4 slices");
  expect(scatter, {.to = {0, 1, 2}}, kInvalidArgument, "3 indices");
  expect(scatter, {}, kInvalidArgument, "destination has no list");
  expect(scatter, {{0}, {0}}, kInvalidArgument, "source has a list");
  expect(both, {{0}, {0, 1}}, kInvalidArgument, "destination has 2");
  expect(both, {{0, 2}, {0, -1}}, kOutOfRange, "source index 1 is 2");
  EXPECT_THAT(RunOn(scatter, {1}, slots, {.to = {0}}),
              StatusIs(kInvalidArgument, HasSubstr("source has 4 bytes")));
  EXPECT_EQ(slots, Floats(4, 9));
}

TEST(IndexedCopyPlanTest, RefusesLayoutsThatDoNotSuit) {
  const auto expect = [](std::string_view from, std::string_view to,
                         IndexedAxis axis, const char* reason) {
    EXPECT_THAT(Plan(from, to, axis),
                StatusIs(kInvalidArgument, HasSubstr(reason)));
  };
  expect("f32[2x3]", "f32[5x4]", kGather, "axis 1");
  expect("f32[2x3]", "f32[5]", kGather, "rank 2");
  expect("f32[]", "f32[]", kGather, "does not exist");
  expect("f32[2]", "f32[2]", {}, "neither side");
  expect("f32[2]", "f32[2] strides:0", kScatter, "overlaps itself");
  expect("f32[2] opaque:npu:8:", "f32[2]", kGather, "opaque");
}

TEST(IndexedCopyPlanTest, TakesEmptyListsAxesAndSlices) {
  Floats none;
  const std::vector<int32_t> no_indices;
  Floats one = {9};
  STRAKE_EXPECT_OK(
      RunOn(*Plan("f32[1]", "f32[0]", kGather), one, none, {no_indices}));
  STRAKE_EXPECT_OK(RunOn(*Plan("f32[0]", "f32[1]", kGather), {}, one, {{-1}}));
  STRAKE_EXPECT_OK(
      RunOn(*Plan("f32[9x0]", "f32[2x0]", kGather), {}, none, {{8, 3}}));
  EXPECT_THAT(one, ElementsAre(9));
}

TEST(IndexedCopyPlanTest, ALargeGatherUsesThreadsAndNoHeap) {
  const IndexedCopyPlan plan = *Plan("f32[4x1024]", "f32[301x1024]", kGather);
  const Floats table = Iota(4096);
  std::vector<int32_t> ids(301);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = i * 7 % 4;
  Floats serial(301 * 1024);
  Floats parallel = serial;
  const int64_t before = CountHeap().allocations;
  const absl::Status status = RunOn(plan, table, serial, {ids});
  EXPECT_EQ(CountHeap().allocations, before);
  STRAKE_EXPECT_OK(status);
  ThreadPool threads(3);
  STRAKE_EXPECT_OK(RunOn(plan, table, parallel, {ids}, &threads));
  EXPECT_EQ(serial[1024], 3072);
  EXPECT_TRUE(parallel == serial);
}

}  // namespace
}  // namespace strake::float_tensors
