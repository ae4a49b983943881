// Compares ImagePlan with OpenCV, on noise, wherever their rules agree.
//
//   tools/bazel test --config=peers //benchmarks/peers:image_opencv_test

#include <cstddef>
#include <span>
#include <utility>

#include "opencv2/core.hpp"
#include "opencv2/imgproc.hpp"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using enum PixelFormat;

cv::Mat Noise(int width, int height, int channels, int low = 0, int end = 256) {
  cv::Mat noise(height, width, CV_8UC(channels));
  cv::RNG(width).fill(noise, cv::RNG::UNIFORM, low, end);
  return noise;
}

std::span<std::byte> BytesOf(const cv::Mat& image) {
  return {reinterpret_cast<std::byte*>(image.data),
          image.total() * image.elemSize()};
}

// The most grey levels by which a plan's result differs from `expected`.
double Distance(const FrameFormat& format, const cv::Mat& frame,
                const ImageOptions& options, const cv::Mat& expected) {
  const Layout to = *Layout::FromTag(
      DType::kU8, {1, expected.channels(), expected.rows, expected.cols},
      "nhwc");
  const cv::Mat found(expected.size(), expected.type());
  STRAKE_EXPECT_OK(ImagePlan::Create(format, to, options)
                       .value()
                       .Run(BytesOf(frame), BytesOf(found)));
  return cv::norm(found, expected, cv::NORM_INF);
}

// OpenCV raises a Y below 16 to 16 before its matrix.
TEST(ImageOpenCvTest, LimitedRangeBt601) {
  const std::pair<PixelFormat, int> formats[] = {
      {kNv12, cv::COLOR_YUV2RGB_NV12},
      {kNv21, cv::COLOR_YUV2RGB_NV21},
      {kI420, cv::COLOR_YUV2RGB_I420},
      {kYuyv, cv::COLOR_YUV2RGB_YUYV},
      {kUyvy, cv::COLOR_YUV2RGB_UYVY}};
  for (const auto& [pixels, code] : formats) {
    const bool is_packed = pixels == kYuyv || pixels == kUyvy;
    const cv::Mat frame =
        is_packed ? Noise(322, 240, 2, 16) : Noise(322, 360, 1, 16);
    cv::Mat expected;
    cv::cvtColor(frame, expected, code);
    EXPECT_LE(Distance({pixels, 322, 240}, frame, {}, expected), 1) << code;
  }
}

TEST(ImageOpenCvTest, ChannelOrdersAndGrey) {
  const struct {
    PixelFormat pixels;
    int bytes;
    ImageChannels channels;
    int code;
  } cases[] = {{kRgb, 3, ImageChannels::kBgr, cv::COLOR_RGB2BGR},
               {kBgr, 3, ImageChannels::kGrey, cv::COLOR_BGR2GRAY},
               {kRgba, 4, ImageChannels::kGrey, cv::COLOR_RGBA2GRAY},
               {kBgra, 4, ImageChannels::kRgb, cv::COLOR_BGRA2RGB},
               {kGrey, 1, ImageChannels::kRgb, cv::COLOR_GRAY2RGB}};
  for (const auto& [pixels, bytes, channels, code] : cases) {
    const cv::Mat frame = Noise(101, 77, bytes);
    cv::Mat expected;
    cv::cvtColor(frame, expected, code);
    EXPECT_LE(
        Distance({pixels, 101, 77}, frame, {.channels = channels}, expected),
        expected.channels() == 1 ? 1 : 0)
        << code;
  }
}

// The crop's sides are odd, so that no centre falls between two pixels.
TEST(ImageOpenCvTest, FiltersOnACrop) {
  const cv::Mat frame = Noise(640, 480, 3);
  const std::pair<ImageFilter, int> filters[] = {
      {ImageFilter::kNearest, cv::INTER_NEAREST_EXACT},
      {ImageFilter::kBilinear, cv::INTER_LINEAR},
      {ImageFilter::kArea, cv::INTER_AREA}};
  for (const auto& [filter, code] : filters) {
    for (const cv::Size size : {cv::Size(128, 64), {16, 8}, {1024, 512}}) {
      cv::Mat expected;
      cv::resize(frame({33, 7, 501, 333}), expected, size, 0, 0, code);
      EXPECT_LE(Distance({kRgb, 640, 480}, frame,
                         {.crop = PixelRect{33, 7, 501, 333}, .filter = filter},
                         expected),
                filter == ImageFilter::kNearest ? 0 : 1)
          << code << " to " << size;
    }
  }
}

// OpenCV clamps before it resizes, so these colours stay inside the RGB cube.
TEST(ImageOpenCvTest, ALetterboxedCameraFrame) {
  const cv::Mat frame = Noise(1920, 1620, 1, 92, 165);
  cv::Mat expected;
  cv::cvtColor(frame, expected, cv::COLOR_YUV2RGB_NV12);
  cv::resize(expected, expected, {608, 342});
  cv::copyMakeBorder(expected, expected, 133, 133, 0, 0, cv::BORDER_CONSTANT,
                     cv::Scalar::all(114));
  EXPECT_LE(Distance({kNv12, 1920, 1080}, frame,
                     {.fit = ImageFit::kLetterbox, .fill = {114}}, expected),
            2);
}

}  // namespace
}  // namespace strake
