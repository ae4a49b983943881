#include "strake/tensor/quantized_copy_plan.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_formats.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum DType;
using enum ScaleRule;

template <typename T>
std::span<std::byte> Of(std::vector<T>& values) {
  return std::as_writable_bytes(std::span(values));
}

QuantizedLayout Plain(const DimVector& dims, DType dtype = kF32) {
  return {*Layout::RowMajor(dtype, dims)};
}

auto Refuses(const char* reason,
             absl::StatusCode code = absl::StatusCode::kInvalidArgument) {
  return StatusIs(code, HasSubstr(reason));
}

template <typename Code, typename Shift = float>
struct Quantized {
  Quantized(std::vector<float> values, const QuantizedLayout& layout,
            ScaleRule rule, float tensor_scale = 1)
      : codes(values.size()),
        scales(layout.scales->element_count()),
        shifts(scales.size()) {
    STRAKE_EXPECT_OK(QuantizedCopyPlan::Create(Plain(layout.dims()), layout,
                                               {.scales = rule})
                         .value()
                         .Run({Of(values)}, {Of(codes), Of(scales), Of(shifts),
                                             Of(shifts), tensor_scale}));
  }

  std::vector<Code> codes;
  std::vector<float> scales;
  std::vector<Shift> shifts;
};

TEST(QuantizedCopyPlanTest, QuantizesEachRowByItsLargestMagnitude) {
  const Quantized<int8_t> rows({254, -3, 5, 0, 0, 0, NAN, -63.5, 1},
                               *GroupedLayout(kS8, {3, 3}, {1, 3}),
                               kLargestMagnitude);
  EXPECT_THAT(rows.scales, ElementsAre(2, 0, 0.5));
  EXPECT_THAT(rows.codes, ElementsAre(127, -2, 2, 0, 0, 0, 0, -127, 2));
}

// The first example of ONNX's DynamicQuantizeLinear.
TEST(QuantizedCopyPlanTest, MinMaxFindsZeroPointsAsOnnxDoes) {
  const Quantized<uint8_t, uint8_t> all(
      {0, 2, -3, -2.5, 1.34, 0.5},
      *GroupedLayout(kU8, {6}, {6}, {.zero_points = kU8}), kMinMax);
  EXPECT_THAT(all.scales, ElementsAre(5 / 255.0f));
  EXPECT_THAT(all.shifts, ElementsAre(153));
  EXPECT_THAT(all.codes, ElementsAre(153, 255, 0, 26, 221, 179));
}

TEST(QuantizedCopyPlanTest, MinMaxWithOffsetsNeedNotReachZero) {
  const Quantized<uint8_t> groups(
      {100, 610, 104, 7, 7}, *GroupedLayout(kU8, {5}, {3}, {.offsets = kF32}),
      kMinMax);
  EXPECT_THAT(groups.scales, ElementsAre(2, 0));
  EXPECT_THAT(groups.shifts, ElementsAre(100, 7));
  EXPECT_THAT(groups.codes, ElementsAre(0, 255, 2, 0, 0));
}

TEST(QuantizedCopyPlanTest, ComputedScalesAllowForTheTensorsOwn) {
  const QuantizedLayout layout = *GroupedLayout(kS8, {2}, {2});
  const Quantized<int8_t> powers({1000, -24}, layout, kPowerOfTwo, 0.5);
  EXPECT_THAT(powers.scales, ElementsAre(16));
  EXPECT_THAT(powers.codes, ElementsAre(125, -3));
  EXPECT_THAT(Quantized<int8_t>({508, 0}, layout, kLargestMagnitude, 8).scales,
              ElementsAre(0.5));
}

TEST(QuantizedCopyPlanTest, CodesFollowTheScaleAsItIsStored) {
  std::vector<float> values = {1e30f, 131008, 317.5, 6};
  std::vector<int8_t> codes(4);
  std::vector<uint16_t> scales(2);
  const auto plan = QuantizedCopyPlan::Create(
      Plain({4}), *GroupedLayout(kS8, {4}, {2}, {.scales = kF16}),
      {.scales = kLargestMagnitude});
  STRAKE_ASSERT_OK(plan->Run({Of(values)}, {Of(codes), Of(scales)}));
  EXPECT_THAT(scales, ElementsAre(0x7BFF, 0x4100));  // 65504 and 2.5.
  EXPECT_THAT(codes, ElementsAre(127, 2, 127, 2));
}

// The largest code is 1 above the zero point, so a scale is its value rounded.
TEST(QuantizedCopyPlanTest, KernelsRoundAScaleAsItsTypeDoes) {
  for (const DType dtype :
       {kF16, kBF16, kF8E4M3FN, kF8E5M2, kF4E2M1, kF8E8M0}) {
    std::vector<float> values;
    for (ElementBits bits = 0;
         ToDouble(dtype, bits + 1) > ToDouble(dtype, bits) &&
         std::isfinite(ToDouble(dtype, bits + 1));
         ++bits) {
      const float tie = (ToDouble(dtype, bits) + ToDouble(dtype, bits + 1)) / 2;
      values.insert(values.end(), {std::nextafter(tie, 0.0f), tie,
                                   std::nextafter(tie, INFINITY)});
    }
    const DimVector dims = {std::ssize(values)};
    QuantizedLayout layout = *GroupedLayout(kS8, dims, {1}, {.scales = dtype});
    layout.base_zero_point = 126;
    std::vector<int8_t> codes(values.size());
    std::vector<std::byte> scales(layout.scales->byte_size());
    STRAKE_ASSERT_OK(QuantizedCopyPlan::Create(Plain(dims), layout,
                                               {.scales = kLargestMagnitude})
                         ->Run({Of(values)}, {Of(codes), scales}));
    for (int64_t i = 0; i < dims[0]; ++i) {
      ASSERT_EQ(LoadElement(dtype, scales.data(), i),
                FromDouble(dtype, values[i]))
          << dtype << " " << values[i];
    }
  }
}

TEST(QuantizedCopyPlanTest,
     GivenFactorsMayBeConstAndAScaleOfZeroGivesTheZeroPoint) {
  std::vector<float> values = {5, NAN, 5, 1000};
  std::vector<uint8_t> codes(4);
  const std::vector<float> scales = {0, 2};
  const std::vector<std::byte> zero_points = {std::byte{9}, std::byte{1}};
  const auto plan = QuantizedCopyPlan::Create(
      Plain({4}), *GroupedLayout(kU8, {4}, {2}, {.zero_points = kU8}));
  STRAKE_ASSERT_OK(
      plan->Run({Of(values)},
                {Of(codes), std::as_bytes(std::span(scales)), zero_points}));
  EXPECT_THAT(codes, ElementsAre(9, 9, 3, 255));
}

TEST(QuantizedCopyPlanTest, RepacksQ4IntoAKernelsLayoutAndBack) {
  const QuantizedLayout blocks = *GgufLayout(GgufType::kQ4_0, {8, 64});
  const QuantizedLayout packed = {
      .codes = *Layout::FromTag(kS4, {8, 64}, "AB8a8b"),
      .group = {1, 32},
      .scales = *Layout::FromTag(kF16, {8, 2}, "ba")};
  std::vector<uint8_t> given(16 * 18);
  for (size_t i = 0; i < given.size(); ++i) given[i] = i * 37 % 101;
  std::vector<uint8_t> codes(256);
  std::vector<uint8_t> scales(32);
  std::vector<uint8_t> back(given.size());
  STRAKE_ASSERT_OK(
      QuantizedCopyPlan::Create(blocks, packed, {.scales = kRepack})
          ->Run({Of(given)}, {Of(codes), Of(scales)}));
  EXPECT_EQ(codes[0], ((given[2] & 15) | (given[3] & 15) << 4) ^ 0x88);
  EXPECT_EQ(scales[2], given[36]);
  STRAKE_ASSERT_OK(
      QuantizedCopyPlan::Create(packed, blocks, {.scales = kRepack})
          ->Run({Of(codes), Of(scales)}, {Of(back)}));
  EXPECT_EQ(back, given);
}

TEST(QuantizedCopyPlanTest, RefusesARepackThatCouldLoseSomething) {
  const auto repack = [](const QuantizedLayout& from,
                         const QuantizedLayout& to) {
    return QuantizedCopyPlan::Create(from, to, {.scales = kRepack}).status();
  };
  const QuantizedLayout q4k = *GgufLayout(GgufType::kQ4_K, {256});
  STRAKE_EXPECT_OK(
      repack(q4k, *GroupedLayout(kU4, {256}, {32}, {.offsets = kF32})));
  EXPECT_THAT(repack(q4k, *GroupedLayout(kU4, {256}, {32},
                                         {.scales = kF16, .offsets = kF32})),
              Refuses("f16 does not hold all the scales"));
  EXPECT_THAT(repack(q4k, *GroupedLayout(kS4, {256}, {32}, {.offsets = kF32})),
              Refuses("s4 does not hold all the codes"));
  EXPECT_THAT(repack(q4k, *GroupedLayout(kU4, {256}, {32})),
              Refuses("only one has offsets"));
  EXPECT_THAT(repack(q4k, *GroupedLayout(kU4, {256}, {64})),
              Refuses("groups are 32 and 64"));
  EXPECT_THAT(repack(q4k, Plain({256})), Refuses("both must be quantised"));
  const PackedWeights weights = {.k = 256, .n = 8};
  STRAKE_EXPECT_OK(
      repack(*AwqLayout(weights), *MatMulNBitsLayout(weights, kU4)));
  EXPECT_THAT(repack(*GptqLayout(weights, GptqVersion::k1),
                     *MatMulNBitsLayout(weights, kU4)),
              Refuses("u4 does not hold all the zero points with 1 added"));
}

TEST(QuantizedCopyPlanTest, RefusesLayoutsAndRulesThatDoNotFit) {
  const QuantizedLayout plain = Plain({4, 64});
  const QuantizedLayout good = *GroupedLayout(kS8, {4, 64}, {1, 32});
  const auto create = [&](const QuantizedLayout& to, ScaleRule rule = kGiven) {
    return QuantizedCopyPlan::Create(plain, to, {.scales = rule}).status();
  };
  EXPECT_THAT(create(Plain({4, 32})), Refuses("the destination has (4x32)"));
  EXPECT_THAT(
      create({good.codes, {1, 16}, good.scales}),
      Refuses("destination: the scales have the dims (4x2), expected (4x4)"));
  EXPECT_THAT(create({good.codes, {1, 32}}), Refuses("there are no scales"));
  EXPECT_THAT(
      create({good.codes, {1, 32}, good.scales, good.scales, good.scales}),
      Refuses("both zero points and offsets"));
  EXPECT_THAT(create({.codes = good.codes, .blocks = GgufType::kQ8_0}),
              Refuses("expected u8"));
  EXPECT_THAT(
      create({.codes = Plain({4, 64}, kU8).codes, .blocks = GgufType::kQ8_0}),
      Refuses("whole q8_0 blocks of 34"));
  const QuantizedLayout shared = {
      good.codes, {1, 32}, *Layout::Strided(kF32, {4, 2}, {0, 1})};
  STRAKE_EXPECT_OK(create(shared));
  EXPECT_THAT(create(shared, kLargestMagnitude),
              Refuses("scales overlap themselves"));
  EXPECT_THAT(create(plain, kLargestMagnitude), Refuses("has no scales"));
  EXPECT_THAT(create(good, kMinMax), Refuses("with zero points or offsets"));
  EXPECT_THAT(
      create(*GroupedLayout(kS8, {4, 64}, {1, 32}, {.zero_points = kS8}),
             kPowerOfTwo),
      Refuses("only kMinMax"));
  EXPECT_THAT(create(*GroupedLayout(kS8, {4, 64}, {1, 32}, {.scales = kU8}),
                     kPowerOfTwo),
              Refuses("expected floats"));
  EXPECT_THAT(create(*GgufLayout(GgufType::kQ5_0, {4, 64})),
              Refuses("cannot write q5_0", absl::StatusCode::kUnimplemented));
  EXPECT_THAT(create(*GroupedLayout(kS32, {4, 64}, {1, 32})),
              Refuses("at most 16 bits", absl::StatusCode::kUnimplemented));
  EXPECT_THAT(QuantizedCopyPlan::Create(good, plain, {.simd_target = "MMX"}),
              Refuses("\"MMX\""));
  EXPECT_THAT(QuantizedCopyPlan::Create(good, plain, {.cache_sizes = {-1, 0}}),
              Refuses("cache size is -1"));
}

TEST(QuantizedCopyPlanTest, RefusesBadSpansAndWritesNothing) {
  const auto plan =
      QuantizedCopyPlan::Create(Plain({64}), *GroupedLayout(kS8, {64}, {32}),
                                {.scales = kLargestMagnitude});
  std::vector<float> values(64, 1);
  std::vector<int8_t> codes(64, 5);
  std::vector<std::byte> scales(8);
  EXPECT_THAT(
      plan->Run({Of(values).first(255)}, {Of(codes), scales}),
      Refuses("source: the codes have 255 bytes, expected at least 256"));
  EXPECT_THAT(plan->Run({Of(values)}, {Of(codes)}),
              Refuses("destination: the scales have 0 bytes"));
  EXPECT_THAT(plan->Run({Of(values)}, {Of(codes), std::as_const(scales)}),
              Refuses("scales are const"));
  EXPECT_THAT(
      plan->Run({Of(values)},
                {.codes = Of(codes), .scales = scales, .tensor_scale = 0}),
      Refuses("positive, finite"));
  EXPECT_THAT(
      plan->Run({.codes = Of(values), .tensor_scale = 2}, {Of(codes), scales}),
      Refuses("expected 1"));
  EXPECT_THAT(codes, Each(5));
}

TEST(QuantizedCopyPlanTest, APlanDoesNotGrowWithItsGroups) {
  const auto allocations = [](int64_t size) {
    const QuantizedLayout from =
        *GptqLayout({.k = size, .n = size}, GptqVersion::k1);
    const QuantizedLayout to = *GroupedLayout(kS8, {size, size}, {1, 32});
    const int64_t before = CountHeap().allocations;
    STRAKE_EXPECT_OK(
        QuantizedCopyPlan::Create(from, to, {.scales = kLargestMagnitude}));
    return CountHeap().allocations - before;
  };
  EXPECT_EQ(allocations(1 << 26), allocations(1 << 12));
}

class CountingParallelFor : public ParallelFor {
 public:
  int concurrency() const override { return 4; }
  void Run(int64_t task_count, absl::FunctionRef<void(int64_t)> task) override {
    tasks += task_count;
    for (int64_t i = 0; i < task_count; ++i) task(i);
  }

  int64_t tasks = 0;
};

TEST(QuantizedCopyPlanTest, SplitsLargeCopiesAndNeverAllocates) {
  std::vector<float> values(256 * 1000);
  std::vector<int8_t> codes(values.size());
  std::vector<float> scales(8192);
  for (const DimVector& group : {DimVector{1, 32}, DimVector{256, 1000}}) {
    for (const int64_t rows : {2, 256}) {
      const auto plan = QuantizedCopyPlan::Create(
          Plain({rows, 1000}), *GroupedLayout(kS4, {rows, 1000}, group),
          {.scales = kLargestMagnitude});
      CountingParallelFor threads;
      const int64_t before = CountHeap().allocations;
      const absl::Status status =
          plan->Run({Of(values)}, {Of(codes), Of(scales)}, &threads);
      EXPECT_EQ(CountHeap().allocations, before);
      STRAKE_EXPECT_OK(status);
      EXPECT_EQ(threads.tasks >= 4, rows == 256);
    }
  }
}

TEST(QuantizedCopyPlanTest, CommonCopiesNeedNoBuffers) {
  const DimVector dims = {4096, 4096};
  EXPECT_THAT(
      QuantizedCopyPlan::Create(*GroupedLayout(kS8, dims, {1, 32}), Plain(dims))
          ->Describe(),
      HasSubstr("read in place, decode s8 to f32, write in place"));
  EXPECT_THAT(
      QuantizedCopyPlan::Create(Plain(dims), *GroupedLayout(kS4, dims, {1, 32}),
                                {.scales = kLargestMagnitude})
          ->Describe(),
      HasSubstr(
          "read in place, measure in batches, encode to s4, write in place"));
}

}  // namespace
}  // namespace strake
