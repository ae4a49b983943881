// OpenCV as a contender. Each chain resizes before it does anything else to
// most pixels, and converts each plane straight into the input, with both
// scaling steps folded into one.

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "opencv2/core.hpp"
#include "opencv2/imgproc.hpp"
#include "strake/benchmarks/image_contenders.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/image_plan.h"

namespace strake {
namespace {

class Chains {
 public:
  explicit Chains(const ImageJob& job)
      : job_(job),
        picture_(job.plan.placement().picture),
        size_(picture_.width, picture_.height),
        frame_size_(job.plan.frame().width, job.plan.frame().height) {}

  void ResizeBgr() {
    cv::resize(cv::Mat(frame_size_, CV_8UC3, job_.frame.data()), bgr_, size_);
    Store();
  }

  void ResizeThenConvertNv12() {
    cv::resize(Luma(), luma_, size_);
    cv::resize(Chroma(), chroma_, size_ / 2);
    cv::cvtColorTwoPlane(luma_, chroma_, bgr_, cv::COLOR_YUV2BGR_NV12);
    Store();
  }

  void ConvertThenResizeNv12() {
    cv::cvtColorTwoPlane(Luma(), Chroma(), whole_, cv::COLOR_YUV2BGR_NV12);
    cv::resize(whole_, bgr_, size_);
    Store();
  }

 private:
  cv::Mat Luma() const { return {frame_size_, CV_8UC1, job_.frame.data()}; }
  cv::Mat Chroma() const {
    return {frame_size_ / 2, CV_8UC2, job_.frame.data() + frame_size_.area()};
  }

  void Store() {
    cv::split(bgr_, planes_.data());
    const ImageOptions& options = job_.plan.options();
    const SourceScaling& step = *options.copy.source_scaling;
    const bool quantises = options.copy.destination_scaling.has_value();
    const int depth = quantises ? CV_8S : CV_32F;
    const int height = job_.plan.destination().dims()[2];
    const int bottom = picture_.y + picture_.height;
    const cv::Mat input(3 * height, size_.width, depth, job_.to.data());
    for (int c = 0; c < 3; ++c) {
      const double scale =
          step.scales[c] /
          (quantises ? options.copy.destination_scaling->scales[0] : 1);
      const double shift = -step.offsets[c] * scale;
      const cv::Mat plane = input.rowRange(c * height, (c + 1) * height);
      const cv::Scalar fill = options.fill[0] * scale + shift;
      plane.rowRange(0, picture_.y).setTo(fill);
      planes_[2 - c].convertTo(plane.rowRange(picture_.y, bottom), depth, scale,
                               shift);
      plane.rowRange(bottom, height).setTo(fill);
    }
  }

  ImageJob job_;
  PixelRect picture_;
  cv::Size size_;
  cv::Size frame_size_;
  cv::Mat luma_, chroma_, whole_, bgr_;
  std::array<cv::Mat, 3> planes_;
};

}  // namespace

std::vector<ImageRunner> OpenCvChains(const ImageJob& job) {
  cv::setNumThreads(1);
  const auto chains = std::make_shared<Chains>(job);
  if (job.plan.frame().pixels == PixelFormat::kBgr) {
    return {std::bind_front(&Chains::ResizeBgr, chains)};
  }
  return {std::bind_front(&Chains::ResizeThenConvertNv12, chains),
          std::bind_front(&Chains::ConvertThenResizeNv12, chains)};
}

}  // namespace strake
