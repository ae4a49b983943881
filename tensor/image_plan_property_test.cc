// The pixels are compared with a reference in f64. What the other types and
// layouts hold must then be a plain copy of those pixels, bit for bit.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/internal/image/image_checker.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {
namespace {

// Runs the last task first, so that one which relies on another shows.
class Backwards : public ParallelFor {
 public:
  int concurrency() const override { return 7; }
  void Run(int64_t task_count, absl::FunctionRef<void(int64_t)> task) override {
    while (task_count > 0) task(--task_count);
  }
};

struct Sizes {
  int64_t frame_width, frame_height, width, height;
};

void CheckPixels(const TestFrame& frame, const Sizes& sizes,
                 ImageOptions options) {
  const auto pixels = PlannedPixels(frame, sizes.width, sizes.height, options);
  ASSERT_LE(LargestError(frame, sizes.width, sizes.height, options, pixels),
            kTolerance);
  Backwards backwards;
  for (const std::string_view target : CopyPlan::SimdTargets()) {
    options.copy.simd_target = target;
    ASSERT_TRUE(pixels == PlannedPixels(frame, sizes.width, sizes.height,
                                        options, &backwards))
        << target;
  }
}

void CheckRandomPixels(const Sizes& sizes, Dice& dice) {
  const TestFrame frame(
      RandomFormat(sizes.frame_width, sizes.frame_height, dice), dice);
  CheckPixels(frame, sizes,
              RandomOptions(frame.format(), sizes.width, sizes.height, dice));
}

void CheckDestination(const TestFrame& frame, const Layout& to,
                      const ImageOptions& options, ParallelFor* parallel_for) {
  SCOPED_TRACE(to.ToString());
  ImageOptions unscaled = options;
  unscaled.copy = {};
  const auto pixels = PlannedPixels(frame, to.dims().back(),
                                    to.dims()[to.rank() - 2], unscaled);
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const CopyPlan copy,
      CopyPlan::Create(*Layout::RowMajor(DType::kU8, to.dims()), to,
                       options.copy));
  STRAKE_ASSERT_OK_AND_ASSIGN(const ImagePlan plan,
                              ImagePlan::Create(frame.format(), to, options));
  ASSERT_EQ(plan.destination_bytes(), copy.destination_bytes());
  std::vector<std::byte> expected(plan.destination_bytes() + 64,
                                  std::byte{0x5A});
  std::vector<std::byte> found = expected;
  STRAKE_ASSERT_OK(copy.Run(pixels, expected));
  STRAKE_ASSERT_OK(plan.Run(frame.planes(), found, parallel_for));
  ASSERT_TRUE(found == expected);
}

TEST(ImagePlanPropertyTest, SmallImagesMatchTheReferenceOnEveryTarget) {
  for (int seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto side = [&](int64_t most) {
      return dice.Between(1, dice.OneIn(4) ? 4 : most);
    };
    CheckRandomPixels({side(150), side(20), side(80), side(20)}, dice);
  }
}

TEST(ImagePlanPropertyTest, ImagesOfManyTilesMatchTheReference) {
  for (int seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    CheckRandomPixels({dice.Between(200, 2500), dice.Between(10, 60),
                       dice.Between(500, 2500), dice.Between(10, 60)},
                      dice);
  }
}

TEST(ImagePlanPropertyTest, ExtremeScalesMatchTheReferenceWithEveryFilter) {
  constexpr Sizes kCases[] = {{1, 1, 1, 1},      {1, 1, 1100, 9},
                              {3, 3, 70001, 1},  {2, 3, 1, 70001},
                              {70001, 2, 3, 2},  {2, 70001, 2, 3},
                              {301, 299, 1, 1},  {70001, 1, 69999, 1},
                              {9001, 3, 33, 50}, {17, 999, 999, 17}};
  Dice dice(0);
  for (const Sizes& sizes : kCases) {
    for (const ImageFilter filter :
         {ImageFilter::kNearest, ImageFilter::kBilinear, ImageFilter::kArea}) {
      SCOPED_TRACE(testing::Message()
                   << "case " << &sizes - kCases << ", filter "
                   << static_cast<int>(filter));
      const TestFrame frame(
          RandomFormat(sizes.frame_width, sizes.frame_height, dice), dice);
      CheckPixels(frame, sizes, {.filter = filter});
    }
  }
}

TEST(ImagePlanPropertyTest, AnyDestinationGetsWhatACopyOfThePixelsGives) {
  ThreadPool pool(3);
  for (int seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    constexpr std::array<std::array<int64_t, 2>, 4> kLargest = {
        {{9, 9}, {40, 200}, {200, 60}, {2200, 12}}};
    const auto [most_columns, most_rows] = kLargest[seed % kLargest.size()];
    const int64_t width = dice.Between(1, most_columns);
    const int64_t height = dice.Between(1, most_rows);
    const TestFrame frame(
        RandomFormat(dice.Between(1, 40), dice.Between(1, 40), dice), dice);
    ImageOptions options = RandomOptions(frame.format(), width, height, dice);
    const Layout to = RandomDestination(width, height, options, dice);
    options.copy.destination_starts_mid_byte =
        BitWidth(to.dtype()) == 4 && dice.OneIn(2);
    CheckDestination(frame, to, options, &pool);
  }
}

TEST(ImagePlanPropertyTest, NamedLayoutsGetWhatACopyOfThePixelsGives) {
  ThreadPool pool(3);
  Dice dice(0);
  const TestFrame frame(RandomFormat(161, 91, dice), dice);
  ImageOptions options = {.fit = ImageFit::kLetterbox, .fill = {114}};
  options.copy = {.source_scaling = {{{0.1F, 0.2F, 0.3F}, {120}, 1}},
                  .padding_value = 1};
  for (const DType dtype : {DType::kS4, DType::kS8, DType::kF16}) {
    for (const char* tag : {"nchw", "nhwc", "abdc", "NC1HWC0", "nChw4c",
                            "FRACTAL_NZ", "abcD1100d"}) {
      STRAKE_ASSERT_OK_AND_ASSIGN(
          const Layout to, Layout::FromTag(dtype, {1, 3, 201, 270}, tag));
      CheckDestination(frame, to, options, &pool);
    }
  }
}

}  // namespace
}  // namespace strake::image_internal
