// Which samples of the frame make each column or row of the picture. Positions
// are exact fractions, so no size lets them drift.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_SAMPLING_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_SAMPLING_H_

#include <algorithm>
#include <cstdint>

namespace strake::image_internal {

inline constexpr int64_t kWholeWeight = 1 << 15;

// One sample, or two neighbours.
struct Taps {
  int64_t first;
  int64_t second;         // The same as `first` exactly if its weight is 0.
  int64_t second_weight;  // Below kWholeWeight.
};

// The samples from `first` to `last`, whose weights add up to 1.
struct Cover {
  int32_t first;
  int32_t last;
  float first_weight;
  float middle_weight;  // Of each between the two.
  float last_weight;    // 0 if there is only one.
};

// The crop's `length` pixels from `begin` on become `count` results. Pixel p
// has sample p >> shift.
struct AxisScale {
  int64_t begin;
  int64_t length;
  int64_t count;
  int shift;

  Taps Nearest(int64_t i) const {
    const int64_t sample =
        (begin + (2 * i + 1) * length / (2 * count)) >> shift;
    return {sample, sample, 0};
  }

  Taps Bilinear(int64_t i) const {
    // From the first pixel's centre, in steps of 1 / (2 * count), and then of
    // 1 / kWholeWeight.
    const int64_t exact = std::clamp<int64_t>((2 * i + 1) * length - count, 0,
                                              (length - 1) * 2 * count);
    const int64_t rounded = (exact * kWholeWeight + count) / (2 * count);
    const int64_t pixel = begin + rounded / kWholeWeight;
    const int64_t weight = rounded % kWholeWeight;
    const int64_t first = pixel >> shift;
    const int64_t second = (pixel + (weight == 0 ? 0 : 1)) >> shift;
    return {first, second, first == second ? 0 : weight};
  }

  Cover Area(int64_t i) const {
    // In steps of 1 / count.
    const int64_t low = begin * count + i * length;
    const int64_t high = low + length;
    const int64_t sample = count << shift;
    const int64_t first = low / sample;
    const int64_t last = (high - 1) / sample;
    const auto share = [this](int64_t part) {
      return static_cast<float>(part) / static_cast<float>(length);
    };
    return {static_cast<int32_t>(first), static_cast<int32_t>(last),
            share(std::min(high, (first + 1) * sample) - low), share(sample),
            first == last ? 0 : share(high - last * sample)};
  }
};

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_SAMPLING_H_
