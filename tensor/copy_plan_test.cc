#include "strake/tensor/copy_plan.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/config.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/internal/copy/copy_checker.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using copy_internal::CheckCopy;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

Layout L(std::string_view text) { return Layout::Parse(text).value(); }

template <typename T>
std::vector<T> Iota(size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

// The destination's whole span, which starts out full of `initial`. Every SIMD
// target must agree.
template <typename To, typename From>
std::vector<To> Copied(const std::vector<From>& source, std::string_view from,
                       std::string_view to, CopyOptions options = {},
                       To initial = {}) {
  std::vector<To> first;
  for (const std::string_view target : CopyPlan::SimdTargets()) {
    options.simd_target = target;
    const CopyPlan plan = CopyPlan::Create(L(from), L(to), options).value();
    std::vector<To> result(plan.destination_bytes() / sizeof(To), initial);
    STRAKE_EXPECT_OK(plan.Run(std::as_bytes(std::span(source)),
                              std::as_writable_bytes(std::span(result))));
    if (first.empty()) first = result;
    EXPECT_EQ(result, first) << target;
  }
  return first;
}

using Floats = std::vector<float>;
using Bits = std::vector<uint32_t>;
using Bytes = std::vector<uint8_t>;

auto IsInvalid(const std::string& text) {
  return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(text));
}

// Runs the tasks backwards on the calling thread, and counts them.
class CountingParallelFor final : public ParallelFor {
 public:
  int concurrency() const override { return 4; }
  void Run(int64_t count, absl::FunctionRef<void(int64_t)> task) override {
    task_count_ += count;
    while (count-- > 0) task(count);
  }
  int64_t task_count() const { return task_count_; }

 private:
  int64_t task_count_ = 0;
};

TEST(CopyPlanTest, ReadsNegativeStrides) {
  EXPECT_THAT(Copied<int>(Iota<int>(12), "s32[3x4] strides:4,-1", "s32[3x4]"),
              ElementsAre(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8));
}

TEST(CopyPlanTest, Transposes) {
  EXPECT_THAT(Copied<int>(Iota<int>(6), "s32[3x2] strides:1,3", "s32[3x2]"),
              ElementsAre(0, 3, 1, 4, 2, 5));
}

TEST(CopyPlanTest, BroadcastsFromASourceButNotIntoADestination) {
  EXPECT_EQ(Copied<float>(Floats{1}, "f32[1000] strides:0", "f32[1000]"),
            Floats(1000, 1));
  EXPECT_THAT(CopyPlan::Create(L("f32[1000]"), L("f32[1000] strides:0")),
              IsInvalid("overlaps itself"));
}

TEST(CopyPlanTest, WritesPadding) {
  const auto padded = [](double value) {
    return Copied<float>(Floats{1, 2, 3}, "f32[1x3x1x1]",
                         "f32[1x3x1x1] nChw16c", {.padding_value = value},
                         kNaN);
  };
  EXPECT_THAT(padded(0),
              ElementsAre(1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(padded(7),
              ElementsAre(1, 2, 3, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7));
}

TEST(CopyPlanTest, NeverReadsPaddingAsData) {
  EXPECT_THAT(Copied<float>(Floats{1, 2, 3, kNaN}, "f32[3] A4a", "f32[3] A8a"),
              ElementsAre(1, 2, 3, 0, 0, 0, 0, 0));
}

TEST(CopyPlanTest, LeavesGapsAlone) {
  const std::vector<int> result = Copied<int>(
      Iota<int>(24), "s32[2x2x3x2]", "s32[2x2x3x2] strides:48,100,8,3", {}, -1);
  EXPECT_THAT((std::array{result[3], result[100], result[48], result[167]}),
              ElementsAre(1, 6, 12, 23));
  EXPECT_EQ(std::ranges::count(result, -1), 168 - 24);
}

TEST(CopyPlanTest, AnEmptyCopyTouchesNothing) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const CopyPlan plan,
      CopyPlan::Create(L("f32[0x3] strides:7,5"), L("s8[0x3] aB16b")));
  EXPECT_EQ(plan.source_bytes() + plan.destination_bytes(), 0);
  STRAKE_EXPECT_OK(plan.Run({}, {}));
}

TEST(CopyPlanTest, KeepsTheOtherHalfOfAByte) {
  EXPECT_THAT(Copied<uint8_t>(Bytes{0x21}, "u4[2]", "u4[2]",
                              {.destination_starts_mid_byte = true}, 0xFF),
              ElementsAre(0x1F, 0xF2));
}

TEST(CopyPlanTest, CopiesBetweenBlocksThatNeverLineUp) {
  const Layout from = L("f32[40x40x40] ABC3a3b3c");
  const Layout to = L("s8[40x40x40] CBA7c7b7a");
  EXPECT_THAT(CopyPlan::Create(from, to)->Describe(),
              HasSubstr("one element at a time"));
  STRAKE_EXPECT_OK(CheckCopy(
      {from,
       to,
       {.source_scaling = SourceScaling{.scales = Iota<float>(40), .axis = 1},
        .padding_value = 9}}));
}

TEST(CopyPlanTest, NormalisesAnImage) {
  const Bytes pixels = {10, 20, 30, 14, 28, 46};
  Floats planes(6);
  const Layout from = *Layout::FromTag(DType::kU8, {1, 3, 1, 2}, "nhwc");
  const Layout to = *Layout::FromTag(DType::kF32, {1, 3, 1, 2}, "nchw");
  CopyOptions options;
  options.source_scaling = {
      .scales = {0.5f, 0.25f, 0.125f}, .offsets = {10, 20, 30}, .axis = 1};
  const absl::StatusOr<CopyPlan> plan = CopyPlan::Create(from, to, options);
  STRAKE_ASSERT_OK(plan);
  STRAKE_ASSERT_OK(plan->Run(std::as_bytes(std::span(pixels)),
                             std::as_writable_bytes(std::span(planes))));
  EXPECT_THAT(planes, ElementsAre(0, 2, 0, 2, 0, 2));
}

TEST(CopyPlanTest, TakesACameraFrameToAnAcceleratorsInput) {
  const CopyOptions options = {
      .source_scaling =
          SourceScaling{
              .scales = {0.5f, 0.25f, 2}, .offsets = {10, 20, 30}, .axis = 1},
      .destination_scaling =
          DestinationScaling{.scales = {2}, .zero_points = {-3}}};
  EXPECT_THAT(Copied<int8_t>(Bytes{14, 36, 35, 99, 10, 20, 255},
                             "u8[1x3x2x1] strides:0,1,4,3",
                             "s8[1x3x2x1] aBcd4b", options, 55),
              ElementsAre(-2, -1, 2, 0, -3, -3, 127, 0));
  for (const char* from :
       {"u8[1x3x37x211] strides:0,1,640,3", "u8[1x3x37x211] strides:0,1,848,4",
        "u8[1x3x37x211] strides:0,-1,640,3"}) {
    for (const char* to : {"s8[1x3x37x211] NC1HWC0", "s8[1x3x37x211] nchw",
                           "s8[1x3x37x211] nhwc", "s16[1x3x37x211] nChw4c"}) {
      STRAKE_EXPECT_OK(CheckCopy({L(from), L(to), options}));
    }
  }
}

TEST(CopyPlanNumbersTest, RoundsToNearestEven) {
  EXPECT_THAT(Copied<int8_t>(Floats{0.5, 1.5, 2.5, -2.5}, "f32[4]", "s8[4]"),
              ElementsAre(0, 2, 2, -2));
  EXPECT_THAT(Copied<uint16_t>(Bits{0x3E89CCD5, 0x3F808000, 0x3F818000},
                               "f32[3]", "bf16[3]"),
              ElementsAre(0x3E8A, 0x3F80, 0x3F82));
  EXPECT_THAT(Copied<uint16_t>(Bits{0x33000000, 0x33000001, 0x38000000},
                               "f32[3]", "f16[3]"),
              ElementsAre(0x0000, 0x0001, 0x0200));
}

TEST(CopyPlanNumbersTest, Saturates) {
  EXPECT_THAT(Copied<int8_t>(Floats{kInfinity, -kInfinity, 3e9, -129, kNaN},
                             "f32[5]", "s8[5]"),
              ElementsAre(127, -128, 127, -128, 0));
}

TEST(CopyPlanNumbersTest, RoundsBeforeAddingTheZeroPoint) {
  EXPECT_THAT(Copied<uint8_t>(Floats{-127, 128, 0.5}, "f32[3]", "u8[3]",
                              {.destination_scaling =
                                   DestinationScaling{.zero_points = {127}}}),
              ElementsAre(0, 255, 127));
}

TEST(CopyPlanNumbersTest, AScaleOfZeroQuantisesToTheZeroPoint) {
  const Floats values = {0, 0, 1, -2};
  const std::vector<int8_t> codes = Copied<int8_t>(
      values, "f32[2x2]", "s8[2x2]",
      {.destination_scaling = DestinationScaling{.scales = {0, 0.5f}}});
  EXPECT_THAT(codes, ElementsAre(0, 0, 2, -4));
  EXPECT_EQ(
      Copied<float>(codes, "s8[2x2]", "f32[2x2]",
                    {.source_scaling = SourceScaling{.scales = {0, 0.5f}}}),
      values);
  EXPECT_THAT(Copied<uint8_t>(
                  Floats{0, -3, kInfinity, kNaN}, "f32[4]", "u8[4]",
                  {.destination_scaling =
                       DestinationScaling{.scales = {0}, .zero_points = {9}}}),
              Each(9));
}

TEST(CopyPlanNumbersTest, DequantisesWithoutWrapping) {
  EXPECT_THAT(
      Copied<float>(Bytes{127}, "s8[1]", "f32[1]",
                    {.source_scaling = SourceScaling{.offsets = {-128}}}),
      ElementsAre(255));
}

TEST(CopyPlanNumbersTest, CountsANegativeAxisFromTheLast) {
  EXPECT_THAT(
      Copied<int8_t>(Floats(4, 8), "f32[2x2]", "s8[2x2]",
                     {.destination_scaling =
                          DestinationScaling{.scales = {1, 2}, .axis = -1}}),
      ElementsAre(8, 4, 8, 4));
}

TEST(CopyPlanErrorTest, RejectsLayoutsThatDoNotMatch) {
  EXPECT_THAT(CopyPlan::Create(L("f32[2x5]"), L("f32[2x6]")),
              IsInvalid("axis 1"));
  EXPECT_THAT(CopyPlan::Create(L("f32[2x5]"), L("f32[10]")), IsInvalid("rank"));
  EXPECT_THAT(CopyPlan::Create(*Layout::Opaque(DType::kF32, {2}, 8, "npu", ""),
                               L("f32[2]")),
              IsInvalid("\"npu\""));
}

TEST(CopyPlanErrorTest, RejectsBadOptions) {
  const auto create = [](const char* to, const CopyOptions& options) {
    return CopyPlan::Create(L("f32[2x3]"), L(to), options).status();
  };
  const auto scale = [&](const SourceScaling& step) {
    return create("f32[2x3]", {.source_scaling = step});
  };
  const auto quantize = [&](const char* to, const DestinationScaling& step) {
    return create(to, {.destination_scaling = step});
  };
  EXPECT_THAT(scale({.scales = {1, 2, 3}}), IsInvalid("3 scales"));
  EXPECT_THAT(scale({.scales = {}}), IsInvalid("0 scales"));
  EXPECT_THAT(scale({.scales = {1, 2}, .axis = -3}), IsInvalid("axis -3"));
  EXPECT_THAT(scale({.offsets = {kNaN}}), IsInvalid("an offset is nan"));
  EXPECT_THAT(quantize("s8[2x3]", {.scales = {kInfinity}}),
              IsInvalid("a scale is inf"));
  EXPECT_THAT(quantize("s8[2x3]", {.zero_points = {128}}),
              IsInvalid("range of s8"));
  EXPECT_THAT(quantize("f16[2x3]", {.zero_points = {1}}),
              IsInvalid("expected 0 for f16"));
  EXPECT_THAT(create("s4[2x3]", {.source_starts_mid_byte = true}),
              IsInvalid("not a four-bit type"));
  EXPECT_THAT(create("f32[2x3]", {.cache_sizes = {.core_bytes = -1}}),
              IsInvalid("cache size is -1"));
  EXPECT_THAT(create("f32[2x3]", {.simd_target = "MMX"}),
              IsInvalid(std::string(CopyPlan::SimdTargets()[0])));
}

TEST(CopyPlanErrorTest, WritesNothingIfASpanIsShort) {
  const CopyPlan plan = *CopyPlan::Create(L("u8[4]"), L("u8[4]"));
  const std::vector<std::byte> from(4, std::byte{1});
  std::vector<std::byte> to(4);
  EXPECT_THAT(plan.Run(std::span(from).first(3), to),
              IsInvalid("source has 3 bytes"));
  EXPECT_THAT(plan.Run(from, std::span(to).first(3)),
              IsInvalid("destination has 3 bytes"));
  EXPECT_THAT(to, Each(std::byte{0}));
}

TEST(CopyPlanTest, ChoosesTheBestTargetThatTheMachineRuns) {
  const CopyPlan plan = *CopyPlan::Create(L("f32[4]"), L("f32[4]"));
  EXPECT_EQ(plan.simd_target(), CopyPlan::SimdTargets().front());
#if defined(__x86_64__)
  const bool has_avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("fma") && __builtin_cpu_supports("aes");
  const bool has_avx512 = __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512vl");
  EXPECT_EQ(plan.simd_target(), has_avx512 ? "AVX3"
                                : has_avx2 ? "AVX2"
                                           : "SSE2");
#elif defined(__aarch64__)
  EXPECT_THAT(plan.simd_target(), ::testing::StartsWith("NEON"));
#endif
}

TEST(CopyPlanTest, DescribesTheKernelsThatItChose) {
  const auto describe = [](const char* from, const char* to) {
    return CopyPlan::Create(L(from), L(to))->Describe();
  };
  EXPECT_THAT(describe("f32[2x3x4x5]", "f32[2x3x4x5]"),
              HasSubstr("copy: runs\n  tile: 120 (4 -> 4)\n"));
  EXPECT_THAT(describe("f32[1x40x9x9]", "f32[1x40x9x9] nhwc"),
              HasSubstr("copy: transpose\n"));
  EXPECT_THAT(describe("u8[1x3x9x9] nhwc", "f32[1x3x9x9]"),
              HasSubstr("copy: deinterleave, then convert\n"));
}

TEST(CopyPlanTest, SaysWhenAStageIsScalar) {
  const auto describe = [](const char* from, const char* to,
                           const CopyOptions& options = {}) {
    return CopyPlan::Create(L(from), L(to), options)->Describe();
  };
  EXPECT_THAT(describe("f32[99]", "f32[99] strides:2"),
              HasSubstr("strided (scalar)"));
  EXPECT_THAT(describe("u4[99] strides:3", "u8[99]"),
              HasSubstr("unpack (scalar)"));
  EXPECT_THAT(describe("u8[99]", "u4[99] strides:3"),
              HasSubstr("pack (scalar)"));
  EXPECT_THAT(
      describe("f32[99]", "s32[99]",
               {.destination_scaling = DestinationScaling{.zero_points = {1}}}),
      HasSubstr("convert (scalar)"));
}

TEST(CopyPlanTest, SplitsOnlyLargeCopies) {
  CountingParallelFor tasks;
  STRAKE_EXPECT_OK(CheckCopy({.from = L("f32[70x90]"),
                              .to = L("f32[70x90] ba"),
                              .parallel_for = &tasks}));
  EXPECT_EQ(tasks.task_count(), 0);
  STRAKE_EXPECT_OK(CheckCopy({.from = L("f32[300x400]"),
                              .to = L("f32[300x400] ba"),
                              .parallel_for = &tasks}));
  EXPECT_GE(tasks.task_count(), tasks.concurrency());
}

TEST(CopyPlanTest, ThreadsNeverShareAByte) {
  CountingParallelFor tasks;
  STRAKE_EXPECT_OK(CheckCopy({.from = L("f32[301x401]"),
                              .to = L("s4[301x401] ba"),
                              .parallel_for = &tasks}));
  EXPECT_EQ(tasks.task_count(), 0);
  STRAKE_EXPECT_OK(CheckCopy({.from = L("f32[302x401]"),
                              .to = L("s4[302x401] ba"),
                              .parallel_for = &tasks}));
  EXPECT_GT(tasks.task_count(), 0);
}

TEST(CopyPlanTest, RunsWithoutAllocating) {
  const CopyPlan plan =
      *CopyPlan::Create(L("u8[2x19x90x90] nhwc"), L("f16[2x19x90x90] nChw8c"),
                        {.source_scaling = SourceScaling{.scales = {0.5f}}});
  std::vector<std::byte> from(plan.source_bytes());
  std::vector<std::byte> to(plan.destination_bytes());
  CountingParallelFor tasks;  // Real threads may allocate as they start.
  const int64_t before = CountHeap().allocations;
  const absl::Status status = plan.Run(from, to, &tasks);
  EXPECT_EQ(CountHeap().allocations, before);
  EXPECT_GT(tasks.task_count(), 0);
  STRAKE_EXPECT_OK(status);
}

TEST(CopyPlanTest, ThreadsMayShareAPlan) {
  const CopyPlan plan = *CopyPlan::Create(L("u8[64x4]"), L("s32[64x4] ba"));
  const Bytes from = Iota<uint8_t>(256);
  std::array<std::array<int32_t, 256>, 8> results = {};
  ThreadPool pool(4);
  pool.Run(results.size(), [&](int64_t i) {
    STRAKE_EXPECT_OK(plan.Run(std::as_bytes(std::span(from)),
                              std::as_writable_bytes(std::span(results[i]))));
  });
  for (const auto& result : results) EXPECT_EQ(result[3 * 64 + 5], 5 * 4 + 3);
}

// How far below its caller's frame `work` writes.
int64_t StackBytesOf(absl::FunctionRef<void()> work) {
  struct Call {
    absl::FunctionRef<void()> work;
    copy_internal::GuardedBytes stack;
    int64_t depth = 0;
  } call = {work, {1 << 20, copy_internal::GuardedBytes::End::kFront}};
  const auto run = [](void* argument) -> void* {
    Call& call = *static_cast<Call*>(argument);
    call.work();
    const std::byte* lowest = call.stack.bytes().data();
    while (*lowest == std::byte{0}) ++lowest;
    call.depth = static_cast<std::byte*>(__builtin_frame_address(0)) - lowest;
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, call.stack.bytes().data(),
                        call.stack.bytes().size());
  pthread_t thread;
  if (pthread_create(&thread, &attributes, run, &call) == 0)
    pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return call.depth;
}

// The deepest ways: short lines that are gathered or joined, between wide
// types, with a NaN or a huge value that sends them through f32.
TEST(CopyPlanTest, RunsInUnder64KiBOfStack) {
#if !defined(NDEBUG) || defined(ABSL_HAVE_ADDRESS_SANITIZER) || \
    defined(ABSL_HAVE_THREAD_SANITIZER)
  GTEST_SKIP() << "frames are larger in this build";
#endif
  int64_t deepest = 0;
  for (const auto& [from, to] :
       {std::pair("f64[520x70x3] strides:0,-3,1", "f8e4m3fn[520x70x3] cba"),
        {"s64[8x520x3] strides:1,0,0", "s4[8x520x3]"},
        {"f64[8x520x3]", "s16[8x520x3]"},
        {"f64[8x5x3]", "u8[8x5x3] cba"}}) {
    const CopyOptions options = {
        .source_scaling = SourceScaling{.scales = {1, 2, 3}, .axis = 2},
        .destination_scaling = DestinationScaling{.scales = {3}}};
    const CopyPlan plan = CopyPlan::Create(L(from), L(to), options).value();
    const std::vector<std::byte> source(plan.source_bytes(), std::byte{0x7F});
    std::vector<std::byte> result(plan.destination_bytes());
    const auto run = [&] { STRAKE_EXPECT_OK(plan.Run(source, result)); };
    run();  // The dynamic linker takes stack on a first call.
    deepest = std::max(deepest, StackBytesOf(run));
  }
  EXPECT_GT(deepest, 32 << 10);
  EXPECT_LT(deepest, 64 << 10);
}

TEST(CopyPlanTest, CopiesInAForkedChildWithTheParentsPool) {
  auto pool = std::make_unique<ThreadPool>(3);
  const copy_internal::CopyCheck check = {.from = L("f32[300x400]"),
                                          .to = L("f32[300x400] ba"),
                                          .parallel_for = pool.get()};
  STRAKE_ASSERT_OK(CheckCopy(check));
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);  // Turns a hang into a failure.
    const bool right = CheckCopy(check).ok();
    pool.reset();
    _exit(right ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace strake
