#include "strake/tensor/copy_nest.h"

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_matchers.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_nest_plan.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/testing/dma_space.h"
#include "strake/tensor/testing/random_layouts.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using enum absl::StatusCode;

auto Plan(std::string_view from, std::string_view to) {
  return PlanCopyNests(*Layout::Parse(from), *Layout::Parse(to));
}

TEST(CopyNestTest, AWindowIsOneLoopAroundItsRows) {
  EXPECT_THAT(Plan("f16[2x8x16]", "f16[2x8x16] strides:2048,256,1"),
              IsOkAndHolds(ElementsAre(CopyNest{0, 0, 32, {{16, 32, 512}}})));
}

TEST(CopyNestTest, PaddingIsAFill) {
  EXPECT_THAT(
      Plan("f32[5x3]", "f32[5x3] aB4b"),
      IsOkAndHolds(ElementsAre(CopyNest{0, 0, 12, {{5, 12, 16}}},
                               CopyNest{0, 12, 4, {{5, 0, 16}}, true})));
}

TEST(CopyNestTest, EqualOpaqueLayoutsAreOneRunAndEmptyOnesNone) {
  EXPECT_THAT(Plan("f16[3] opaque:npu:8:", "f16[3] opaque:npu:8:"),
              IsOkAndHolds(ElementsAre(CopyNest{0, 0, 8})));
  EXPECT_THAT(Plan("f32[0x3]", "f32[0x3]"), IsOkAndHolds(SizeIs(0)));
}

TEST(CopyNestTest, RefusesWhatNoEngineCanDo) {
  EXPECT_THAT(Plan("f32[4]", "f16[4]"),
              StatusIs(kInvalidArgument, HasSubstr("types differ")));
  EXPECT_THAT(Plan("f32[4]", "f32[5]"),
              StatusIs(kInvalidArgument, HasSubstr("dims differ")));
  EXPECT_THAT(Plan("f32[4]", "f32[4] strides:0"),
              StatusIs(kInvalidArgument, HasSubstr("overlaps")));
  EXPECT_THAT(Plan("f16[3] opaque:npu:8:", "f16[3]"),
              StatusIs(kInvalidArgument, HasSubstr("opaque")));
  EXPECT_THAT(Plan("u4[4x4]", "u4[4x4] ba"),
              StatusIs(kUnimplemented, HasSubstr("whole bytes")));
}

TEST(CopyNestTest, TheEngineGetsTheLongestLoops) {
  const std::vector<CopyNest> nests = *Plan("u8[2x50x3]", "u8[2x50x3] cba");
  EXPECT_THAT(CutCopyNests(nests, {.max_loops = 3}), IsOkAndHolds(SizeIs(1)));
  EXPECT_THAT(CutCopyNests(nests, {.max_loops = 2}), IsOkAndHolds(SizeIs(2)));
  EXPECT_THAT(CutCopyNests(nests, {.max_loops = 1}), IsOkAndHolds(SizeIs(6)));
  EXPECT_THAT(CutCopyNests(nests, {}), IsOkAndHolds(SizeIs(300)));
  EXPECT_THAT(CutCopyNests(nests, {}, /*max_nests=*/299),
              StatusIs(kResourceExhausted, HasSubstr("299")));
}

TEST(CopyNestTest, ALongRunBecomesALoopAndARest) {
  EXPECT_THAT(
      CutCopyNests({CopyNest{0, 8, 1000}},
                   {.max_loops = 1, .max_run_bytes = 255, .alignment = 8}),
      IsOkAndHolds(ElementsAre(CopyNest{0, 8, 248, {{4, 248, 248}}},
                               CopyNest{992, 1000, 8})));
}

TEST(CopyNestTest, NamesABadLimitOrNest) {
  EXPECT_THAT(CutCopyNests({CopyNest{0, 6, 8}}, {.alignment = 4}),
              StatusIs(kUnimplemented, HasSubstr("destination offset of 6")));
  EXPECT_THAT(CutCopyNests({}, {.max_run_bytes = 2, .alignment = 4}),
              StatusIs(kInvalidArgument, HasSubstr("max_run_bytes is 2")));
  EXPECT_THAT(CutCopyNests({CopyNest{0, 0, 8, {{-1, 8, 8}}}}, {}),
              StatusIs(kInvalidArgument, HasSubstr("-1")));
}

TEST(CopyNestTest, CutNestsKeepTheLimitsAndWriteOnceWhatAPlanWrites) {
  int checked = 0;
  for (uint64_t seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    RandomLayouts random(seed);
    const DimVector dims = random.Dims();
    const DType dtype = random.OneOf({DType::kU4, DType::kU8, DType::kS32});
    const Layout from = random.AnyLayout(dtype, dims, /*may_broadcast=*/true);
    const Layout to = random.AnyLayout(dtype, dims, /*may_broadcast=*/false);
    SCOPED_TRACE(from.ToString() + " to " + to.ToString());
    const auto nests = PlanCopyNests(from, to);
    if (dtype == DType::kU4 && absl::IsUnimplemented(nests.status())) continue;
    STRAKE_ASSERT_OK(nests);
    TransferLimits limits = AnyLimits(random);
    limits.alignment = dtype == DType::kS32 ? 4 : 1;
    STRAKE_ASSERT_OK_AND_ASSIGN(const std::vector<CopyNest> cut,
                                CutCopyNests(*nests, limits));

    const std::vector<std::byte> source = random.Noise(from.byte_size());
    std::vector<std::byte> expected = random.Noise(to.byte_size());
    std::vector<std::byte> actual = expected;
    STRAKE_ASSERT_OK(CopyPlan::Create(from, to)->Run(source, expected));
    int64_t bytes = 0;
    for (const CopyNest& nest : cut) {
      ASSERT_TRUE(IsWithin(nest, limits));
      bytes += nest.byte_count();
      STRAKE_ASSERT_OK(ForEachRun(nest, [&](int64_t f, int64_t t, int64_t n) {
        for (int64_t i = 0; i < n; ++i) {
          actual.at(t + i) = nest.fill ? std::byte{0} : source.at(f + i);
        }
        return absl::OkStatus();
      }));
    }
    EXPECT_TRUE(actual == expected);
    EXPECT_EQ(bytes * 8, to.padded_element_count() * BitWidth(dtype));
    ++checked;
  }
  EXPECT_GT(checked, 2000);
}

}  // namespace
}  // namespace strake
