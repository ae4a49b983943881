// For tests: random frames, and what a plan should make of them, worked out one
// pixel at a time in f64. It shares no code with the plan.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_IMAGE_CHECKER_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_IMAGE_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "strake/platform/parallel_for.h"
#include "strake/tensor/image_plan.h"
#include "strake/tensor/layout.h"

namespace strake::image_internal {

// What image_plan.h promises, in grey levels.
inline constexpr double kTolerance = 0.75;

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  // Both ends included. The same with every standard library.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(engine_() % (high - low + 1));
  }
  bool OneIn(int64_t count) { return Between(1, count) == 1; }

 private:
  std::mt19937_64 engine_;
};

// Planes of noise with many extreme values, which lie against pages that cannot
// be read: all after them, or all before.
class TestFrame {
 public:
  // Requires: the pitch of each plane is given.
  TestFrame(const FrameFormat& format, Dice& dice);
  TestFrame(const TestFrame&) = delete;
  TestFrame& operator=(const TestFrame&) = delete;
  ~TestFrame();

  const FrameFormat& format() const { return format_; }
  const std::vector<std::span<const std::byte>>& planes() const {
    return planes_;
  }

 private:
  FrameFormat format_;
  std::vector<std::span<std::byte>> mappings_;
  std::vector<std::span<const std::byte>> planes_;
};

// Any pixel format, matrix and range, with tight, padded or negative pitches.
FrameFormat RandomFormat(int64_t width, int64_t height, Dice& dice);

// Any crop, filter, target, fit, fill and channels.
ImageOptions RandomOptions(const FrameFormat& format, int64_t width,
                           int64_t height, Dice& dice);

// Any type and order, with gaps, reversed axes or blocks. Sets the scaling
// steps and the padding value in `options`.
Layout RandomDestination(int64_t width, int64_t height, ImageOptions& options,
                         Dice& dice);

// u8 planes, one for each channel.
Layout PixelLayout(int64_t width, int64_t height, const ImageOptions& options);

// Runs a plan for PixelLayout(), or aborts.
std::vector<std::byte> PlannedPixels(const TestFrame& frame, int64_t width,
                                     int64_t height,
                                     const ImageOptions& options,
                                     ParallelFor* parallel_for = nullptr);

// The largest distance of such pixels from the result in real numbers.
double LargestError(const TestFrame& frame, int64_t width, int64_t height,
                    const ImageOptions& options,
                    std::span<const std::byte> pixels);

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_IMAGE_CHECKER_H_
