// OpenCV as a contender: the one call that does a case, or that and convertTo.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "opencv2/core.hpp"
#include "opencv2/imgproc.hpp"
#include "strake/benchmarks/copy_contenders.h"
#include "strake/benchmarks/peers/image_copy.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"

namespace strake {
namespace {

using enum ImageCopy::Kind;

std::optional<int> DepthOf(DType dtype) {
  using enum DType;
  constexpr std::pair<DType, int> kDepths[] = {
      {kBool, CV_Bool}, {kS8, CV_8S},   {kU8, CV_8U},     {kS16, CV_16S},
      {kU16, CV_16U},   {kS32, CV_32S}, {kU32, CV_32U},   {kS64, CV_64S},
      {kU64, CV_64U},   {kF16, CV_16F}, {kBF16, CV_16BF}, {kF32, CV_32F},
      {kF64, CV_64F}};
  for (const auto& [ours, depth] : kDepths) {
    if (ours == dtype) return depth;
  }
  return std::nullopt;
}

class PictureCopier {
 public:
  PictureCopier(const ImageCopy& copy, int from_depth, int to_depth,
                double factor)
      : copy_(copy),
        from_depth_(from_depth),
        to_depth_(to_depth),
        factor_(factor) {}

  void Run(std::byte* from, std::byte* to) {
    if (copy_.kind == kSplit) return Split(from, to);
    const bool turns = copy_.kind == kTranspose || copy_.kind == kRotateLeft;
    const cv::Size size(copy_.width, copy_.height);
    const cv::Mat source =
        copy_.kind == kMerge
            ? cv::Mat(copy_.channels, copy_.width, from_depth_, from,
                      copy_.from_pitch)
            : cv::Mat(
                  turns ? cv::Size(size.height, size.width) : size,
                  CV_MAKETYPE(from_depth_,
                              copy_.kind == kDropAlpha ? 4 : copy_.channels),
                  from, copy_.from_pitch);
    cv::Mat result(size, CV_MAKETYPE(to_depth_, copy_.channels), to,
                   copy_.height == 1 ? 0 : copy_.to_pitch);
    if (!Converts()) return Move(source, result);
    if (copy_.kind == kCopy)
      return source.convertTo(result, to_depth_, factor_);
    // The move is cheaper in the narrower type.
    if (CV_ELEM_SIZE(to_depth_) < CV_ELEM_SIZE(from_depth_)) {
      source.convertTo(between_, to_depth_, factor_);
      Move(between_, result);
    } else {
      Move(source, between_);
      between_.convertTo(result, to_depth_, factor_);
    }
  }

 private:
  bool Converts() const { return from_depth_ != to_depth_ || factor_ != 1; }

  void Move(const cv::Mat& from, cv::Mat& to) const {
    switch (copy_.kind) {
      case kCopy:
        return from.copyTo(to);
      case kTranspose:
        return cv::transpose(from, to);
      case kSwapChannels:
        return cv::cvtColor(from, to, cv::COLOR_BGR2RGB);
      case kDropAlpha:
        return cv::cvtColor(from, to, cv::COLOR_RGBA2RGB);
      case kMirror:
        return cv::flip(from, to, 1);
      case kRotateLeft:
        return cv::rotate(from, to, cv::ROTATE_90_COUNTERCLOCKWISE);
      case kMerge: {
        cv::Mat planes[4];
        for (int c = 0; c < from.rows; ++c) planes[c] = from.row(c);
        return cv::merge(planes, from.rows, to);
      }
      case kSplit: {
        cv::Mat planes[4];
        for (int c = 0; c < to.rows; ++c) planes[c] = to.row(c);
        return cv::split(from, planes);
      }
    }
  }

  void Split(std::byte* from, std::byte* to) {
    const cv::Mat pixels(1, copy_.width, CV_MAKETYPE(from_depth_, copy_.height),
                         from);
    cv::Mat planes(copy_.height, copy_.width, to_depth_, to, copy_.to_pitch);
    if (!Converts()) return Move(pixels, planes);
    between_.create(copy_.height, kChainedPixels, from_depth_);
    for (int x = 0; x < copy_.width; x += kChainedPixels) {
      const cv::Range range(x, std::min(x + kChainedPixels, copy_.width));
      cv::Mat part = between_.colRange(0, range.size());
      Move(pixels.colRange(range), part);
      part.convertTo(planes.colRange(range), to_depth_, factor_);
    }
  }

  ImageCopy copy_;
  int from_depth_;
  int to_depth_;
  double factor_;
  cv::Mat between_;
};

}  // namespace

absl::StatusOr<CopyRunner> PrepareOpenCv(const CopyJob& job) {
  STRAKE_ASSIGN_OR_RETURN(const ImageCopy copy, AsImageCopy(job.what));
  const std::optional<int> from = DepthOf(job.what.from.dtype());
  const std::optional<int> to = DepthOf(job.what.to.dtype());
  if (!from || !to) return absl::UnimplementedError("no such type");
  const double scale = job.what.scale.value_or(1);
  const auto copier = std::make_shared<PictureCopier>(
      copy, *from, *to, IsInteger(job.what.to.dtype()) ? 1 / scale : scale);
  cv::setNumThreads(job.threads);
  CopyRunner run = [job, copier, pictures = copy.pictures] {
    for (const ImageCopy::Start& start : pictures) {
      copier->Run(&job.from[start.from], &job.to[start.to]);
    }
  };
  try {
    run();
  } catch (const cv::Exception&) {
    return absl::UnimplementedError("no function for these types");
  }
  return run;
}

}  // namespace strake
