#include "strake/tensor/image_plan.h"

#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/parallel_for.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum PixelFormat;
using Bytes = std::vector<uint8_t>;

auto IsInvalid(std::string_view text) {
  return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(text));
}

std::span<const std::byte> In(const Bytes& bytes) {
  return std::as_bytes(std::span(bytes));
}

template <typename T>
std::span<std::byte> Out(std::vector<T>& values) {
  return std::as_writable_bytes(std::span(values));
}

Layout Image(DType dtype, int64_t width, int64_t height,
             std::string_view tag = "nchw", int64_t channels = 3) {
  return Layout::FromTag(dtype, {1, channels, height, width}, tag).value();
}

template <typename T = uint8_t>
std::vector<T> Made(const FrameFormat& format, const Bytes& frame,
                    const Layout& to, const ImageOptions& options = {}) {
  std::vector<T> result(to.element_span());
  STRAKE_EXPECT_OK(ImagePlan::Create(format, to, options)
                       .value()
                       .Run(In(frame), Out(result)));
  return result;
}

Bytes ResizedRow(const Bytes& row, int64_t width, ImageFilter filter) {
  return Made({kGrey, std::ssize(row), 1}, row,
              Image(DType::kU8, width, 1, "nchw", 1),
              {.filter = filter, .channels = ImageChannels::kGrey});
}

ImagePlacement Placed(int64_t width, int64_t height, const Layout& to,
                      ImageOptions options = {}) {
  options.fit = ImageFit::kLetterbox;
  return ImagePlan::Create({kGrey, width, height}, to, options)
      .value()
      .placement();
}

class TaskCounter : public ParallelFor {
 public:
  int concurrency() const override { return 4; }
  void Run(int64_t task_count, absl::FunctionRef<void(int64_t)> task) override {
    tasks = task_count;
    RunTasks(nullptr, task_count, task);
  }

  int64_t tasks = 1;
};

int64_t TasksFor(const FrameFormat& format, const Layout& to,
                 const ImageOptions& options = {}) {
  const ImagePlan plan = ImagePlan::Create(format, to, options).value();
  Bytes result(plan.destination_bytes());
  TaskCounter counter;
  STRAKE_EXPECT_OK(
      plan.Run(In(Bytes(plan.frame_bytes())), Out(result), &counter));
  return counter.tasks;
}

TEST(ImagePlanTest, TwoPixelsShareTheirChromaAndAreClamped) {
  EXPECT_THAT(
      Made({kYuyv, 2, 1}, {40, 90, 250, 200}, Image(DType::kU8, 2, 1, "nhwc")),
      ElementsAre(143, 0, 0, 255, 229, 196));
}

TEST(ImagePlanTest, EachMatrixAndRangeTurnsItsOwnRedBack) {
  const auto rgb = [](ColorMatrix matrix, bool full_range, const Bytes& yuv) {
    return Made({kI420, 1, 1, {}, matrix, full_range}, yuv,
                Image(DType::kU8, 1, 1));
  };
  using enum ColorMatrix;
  EXPECT_THAT(rgb(kBt601, false, {81, 90, 240}), ElementsAre(254, 0, 0));
  EXPECT_THAT(rgb(kBt709, false, {63, 102, 240}), ElementsAre(255, 1, 0));
  EXPECT_THAT(rgb(kBt601, true, {76, 85, 255}), ElementsAre(254, 0, 0));
  EXPECT_THAT(rgb(kBt709, true, {54, 99, 255}), ElementsAre(254, 0, 0));
}

TEST(ImagePlanTest, NormalisesTheFillAndReportsTheOffsetThatItApplied) {
  ImageOptions options = {.fit = ImageFit::kLetterbox, .fill = {114}};
  options.copy.source_scaling = {.scales = {1 / 64.0F}, .offsets = {128}};
  const Layout to = Image(DType::kF32, 6, 6);
  const auto found = Made<float>({kRgb, 7, 3}, Bytes(63, 192), to, options);
  for (size_t i = 0; i < found.size(); ++i) {
    const size_t row = i / 6 % 6;
    EXPECT_EQ(found[i], row >= 1 && row <= 3 ? 1 : -0.21875F) << i;
  }
  const ImagePlacement placement = Placed(7, 3, to);
  EXPECT_EQ(placement.picture, (PixelRect{0, 1, 6, 3}));
  EXPECT_EQ(placement.scale_x(), 6.0 / 7);
  EXPECT_EQ(placement.scale_y(), 1);
}

TEST(ImagePlanTest, FiltersWorkBetweenPixelCentres) {
  using enum ImageFilter;
  EXPECT_THAT(ResizedRow({0, 100}, 4, kBilinear), ElementsAre(0, 25, 75, 100));
  EXPECT_THAT(ResizedRow({0, 40, 80, 120}, 2, kBilinear), ElementsAre(20, 100));
  EXPECT_THAT(ResizedRow({0, 40, 80, 120}, 2, kNearest), ElementsAre(40, 120));
  EXPECT_THAT(ResizedRow({0, 30, 240}, 1, kBilinear), ElementsAre(30));
  EXPECT_THAT(ResizedRow({0, 30, 240}, 1, kArea), ElementsAre(90));
  EXPECT_THAT(ResizedRow({0, 30, 240}, 2, kArea), ElementsAre(10, 170));
}

TEST(ImagePlanTest, EveryFilterKeepsAnImageOfTheSameSize) {
  Bytes row(256);
  std::iota(row.begin(), row.end(), 0);
  using enum ImageFilter;
  for (const ImageFilter filter : {kNearest, kBilinear, kArea}) {
    EXPECT_EQ(ResizedRow(row, 256, filter), row);
  }
}

TEST(ImagePlanTest, TheLongestRowAndColumnKeepTheirMean) {
  const Bytes frame(kMaxImageSide, 251);
  EXPECT_THAT(ResizedRow(frame, 1, ImageFilter::kArea), ElementsAre(251));
  EXPECT_THAT(Made({kGrey, 1, kMaxImageSide}, frame, Image(DType::kU8, 1, 1),
                   {.filter = ImageFilter::kArea}),
              Each(251));
}

TEST(ImagePlanTest, ALetterboxRoundsHalfUpAndKeepsOnePixel) {
  const Layout to = Image(DType::kU8, 10, 10);
  EXPECT_EQ(Placed(4, 1, to).picture, (PixelRect{0, 3, 10, 3}));
  EXPECT_EQ(Placed(1, 1000, to).picture, (PixelRect{4, 0, 1, 10}));
  EXPECT_EQ(Placed(2, 2, to, {.target = PixelRect{1, 2, 9, 4}}).picture,
            (PixelRect{3, 2, 4, 4}));
}

TEST(ImagePlanTest, MapsABoxBackAndCutsItAtTheCrop) {
  const ImagePlacement placement =
      Placed(2000, 1200, Image(DType::kU8, 640, 640),
             {.crop = PixelRect{50, 10, 1920, 1080}});
  EXPECT_EQ(placement.ToFrame({10, 150, 20.5, 160}),
            (ImageBox{80, 40, 111.5, 70}));
  EXPECT_EQ(placement.ToFrame({-5, 0, 700, 640}),
            (ImageBox{50, 10, 1970, 1090}));
}

TEST(ImagePlanTest, LaterPitchesFollowFromTheFirst) {
  const auto plan = [](PixelFormat pixels, int64_t pitch) {
    return ImagePlan::Create({pixels, 5, 3, {pitch}}, Image(DType::kU8, 1, 1))
        .value();
  };
  EXPECT_THAT(plan(kNv12, 0).frame().byte_pitches, ElementsAre(5, 6, 0));
  EXPECT_THAT(plan(kNv12, 9).frame().byte_pitches, ElementsAre(9, 9, 0));
  EXPECT_THAT(plan(kI420, -9).frame().byte_pitches, ElementsAre(-9, -5, -5));
  EXPECT_THAT(plan(kUyvy, 0).frame().byte_pitches, ElementsAre(12, 0, 0));
  const ImagePlan padded = plan(kI420, 9);
  EXPECT_THAT(padded.plane_bytes(), ElementsAre(23, 8, 8));
  EXPECT_EQ(padded.frame_bytes(), 27 + 10 + 8);
}

TEST(ImagePlanTest, PlanesMayFollowEachOtherOrLieApart) {
  const FrameFormat format = {kI420, 3, 3, {5}};
  Bytes frame(26);
  for (size_t i = 0; i < frame.size(); ++i) frame[i] = 60 + 5 * i;
  const Layout to = Image(DType::kU8, 3, 3);
  Bytes apart(27);
  STRAKE_ASSERT_OK(ImagePlan::Create(format, to)
                       .value()
                       .Run({In(frame).first(13), In(frame).subspan(15, 5),
                             In(frame).subspan(21)},
                            Out(apart)));
  EXPECT_EQ(Made(format, frame, to), apart);
}

TEST(ImagePlanTest, RefusesShortSpansAndWritesNothing) {
  const ImagePlan plan =
      ImagePlan::Create({kNv12, 4, 4}, Image(DType::kU8, 2, 2)).value();
  const Bytes bytes(24);
  const auto frame = In(bytes);
  Bytes to(12, 7);
  EXPECT_THAT(plan.Run(frame.first(23), Out(to)),
              IsInvalid("the frame has 23 bytes, expected at least 24"));
  EXPECT_THAT(plan.Run({frame, frame.first(7)}, Out(to)),
              IsInvalid("plane 1 has 7 bytes, expected at least 8"));
  EXPECT_THAT(plan.Run({frame, frame, frame}, Out(to)),
              IsInvalid("3 parts, expected 1 or the 2 planes for nv12"));
  EXPECT_THAT(plan.Run(frame, Out(to).first(11)),
              IsInvalid("the destination has 11 bytes, expected at least 12"));
  EXPECT_THAT(to, Each(7));
}

TEST(ImagePlanTest, RefusesABadFrame) {
  const auto create = [](const FrameFormat& format) {
    return ImagePlan::Create(format, Image(DType::kU8, 2, 2));
  };
  EXPECT_THAT(create({kRgb, 0, 4}), IsInvalid("the frame is 0x4"));
  EXPECT_THAT(create({kRgb, 4, kMaxImageSide + 1}), IsInvalid("from 1 to"));
  EXPECT_THAT(create({kRgb, 4, 4, {11}}),
              IsInvalid("at least the 12 of a row"));
  EXPECT_THAT(create({kNv12, 5, 4, {5, -5}}), IsInvalid("plane 1 has a pitch"));
  EXPECT_THAT(create({kRgb, 4, 4, {12, 12}}), IsInvalid("no such plane"));
  EXPECT_THAT(create({kNv12, 4, 4, {int64_t{1} << 62}}),
              IsInvalid("overflows"));
  EXPECT_THAT(create({kNv12, 4, 1, {std::numeric_limits<int64_t>::min()}}),
              IsInvalid("overflows"));
  EXPECT_THAT(create({static_cast<PixelFormat>(99), 4, 4}),
              IsInvalid("no pixel format 99"));
}

TEST(ImagePlanTest, RefusesBadOptions) {
  const auto create = [](const ImageOptions& options) {
    return ImagePlan::Create({kRgb, 8, 6}, Image(DType::kU8, 2, 2), options);
  };
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  EXPECT_THAT(create({.crop = PixelRect{1, 1, 0, 2}}),
              IsInvalid("the crop of 0x2 at (1, 1) is empty"));
  for (const PixelRect crop : {PixelRect{1, 0, 8, 6}, PixelRect{0, -1, 2, 2},
                               PixelRect{kHuge, 0, kHuge, 1}}) {
    EXPECT_THAT(create({.crop = crop}),
                IsInvalid("not inside the frame of 8x6"));
  }
  EXPECT_THAT(create({.target = PixelRect{0, 1, 2, 2}}),
              IsInvalid("not inside the destination of 2x2"));
  EXPECT_THAT(create({.fill = {1, 2}}), IsInvalid("the fill has 2 values"));
  EXPECT_THAT(create({.filter = static_cast<ImageFilter>(3)}),
              IsInvalid("no filter 3"));
  EXPECT_THAT(create({.copy = {.source_scaling = {{{1, 2, 3}}}}}),
              IsInvalid("source scaling: 3 scales"));
  EXPECT_THAT(create({.copy = {.simd_target = "Z80"}}), IsInvalid("Z80"));
}

TEST(ImagePlanTest, RefusesABadDestination) {
  const auto create = [](std::string_view text) {
    return ImagePlan::Create({kRgb, 8, 6}, Layout::Parse(text).value());
  };
  for (const char* text : {"u8[1x4x4x3]", "u8[2x3x4x4]", "u8[4x4]", "u8[]"}) {
    EXPECT_THAT(create(text), IsInvalid("expected 1x3xHxW or 3xHxW"));
  }
  EXPECT_THAT(create("u8[3x0x4]"), IsInvalid("height is 0"));
  EXPECT_THAT(create("u8[3x4x5000000]"), IsInvalid("width is 5000000"));
  EXPECT_THAT(create("u8[3x4x4] strides:0,4,1"), IsInvalid("overlaps itself"));
  EXPECT_THAT(
      ImagePlan::Create({kRgb, 8, 6},
                        *Layout::Opaque(DType::kU8, {3, 4, 4}, 48, "npu", "")),
      IsInvalid("opaque"));
}

TEST(ImagePlanTest, ParsesTheNamesOfFormats) {
  EXPECT_THAT(ParsePixelFormat("NV21"), IsOkAndHolds(kNv21));
  EXPECT_THAT(ParsePixelFormat("p010"), IsInvalid("one of nv12, nv21, i420"));
}

TEST(ImagePlanTest, KeepsAFewRowsOfMemoryAndRunsWithoutAllocating) {
  const Layout to = Image(DType::kF32, 608, 608);
  const Bytes frame(1920 * 1080 * 3 / 2);
  Bytes result(to.byte_size());
  TaskCounter pool;  // Real threads may allocate as they start.
  for (const ImageFilter filter :
       {ImageFilter::kBilinear, ImageFilter::kArea}) {
    const HeapCounts before = CountHeap();
    const auto plan =
        ImagePlan::Create({kNv12, 1920, 1080}, to,
                          {.filter = filter, .fit = ImageFit::kLetterbox});
    const HeapCounts planned = CountHeap();
    const absl::Status status = plan.value().Run(In(frame), Out(result), &pool);
    EXPECT_EQ(CountHeap().allocations, planned.allocations);
    STRAKE_EXPECT_OK(status);
    EXPECT_LT(planned.live_bytes - before.live_bytes, 8 * to.byte_size() / 608);
  }
}

TEST(ImagePlanTest, SplitsOnlyWhatIsWorthIt) {
  const FrameFormat format = {kGrey, 1000, 1000};
  EXPECT_EQ(TasksFor(format, Image(DType::kU8, 100, 100)), 1);
  EXPECT_EQ(TasksFor(format, Image(DType::kU8, 300, 300)), 4);
  EXPECT_EQ(
      TasksFor(format, Image(DType::kU8, 8, 8), {.filter = ImageFilter::kArea}),
      4);
}

TEST(ImagePlanTest, NeverSplitsRowsThatShareAByte) {
  const FrameFormat format = {kGrey, 10, 10};
  EXPECT_EQ(TasksFor(format, Image(DType::kS4, 300, 301)), 4);
  EXPECT_EQ(TasksFor(format, Image(DType::kS4, 301, 301, "nChw4c")), 4);
  EXPECT_EQ(TasksFor(format, Image(DType::kS4, 301, 300)), 1);
  EXPECT_EQ(TasksFor(format, Image(DType::kS4, 300, 300, "abdc")), 1);
  EXPECT_EQ(TasksFor(format, Image(DType::kS4, 300, 300),
                     {.copy = {.destination_starts_mid_byte = true}}),
            1);
}

}  // namespace
}  // namespace strake
