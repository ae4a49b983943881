// The ways to make a network's input that the image benchmark times.

#ifndef STRAKE_BENCHMARKS_IMAGE_CONTENDERS_H_
#define STRAKE_BENCHMARKS_IMAGE_CONTENDERS_H_

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "strake/tensor/image_plan.h"

namespace strake {

// An NV12 or BGR frame without gaps, letterboxed between rows of fill into RGB
// planes that are normalised for each channel, and perhaps quantised.
struct ImageJob {
  const ImagePlan& plan;  // Says all of that.
  std::span<std::byte> frame;
  std::span<std::byte> to;
};

// Does the job once, with buffers that it has kept.
using ImageRunner = std::function<void()>;

// Each chain of a library's calls that may be its fastest.
std::vector<ImageRunner> OpenCvChains(const ImageJob& job);
std::vector<ImageRunner> LibyuvChains(const ImageJob& job);

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_IMAGE_CONTENDERS_H_
