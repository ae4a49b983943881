// Two positions share an offset when some steps along the digits, not all zero,
// add up to no movement. That is a bounded subset-sum problem, so it is
// searched depth first, largest stride first, trying only the steps that the
// smaller strides could still undo. In a layout whose digits nest, as nearly
// all do, there is no such step and the search is one pass.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "strake/tensor/internal/layout_digits.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

constexpr int kMaxSearchSteps = 100'000;

// Requires: divisor > 0.
int64_t FloorDiv(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

class CollisionSearch {
 public:
  explicit CollisionSearch(const Layout& layout)
      : digits_(layout_internal::DigitsByStride(layout)) {
    for (size_t i = digits_.size(); i-- > 0;) {
      const int64_t stride = digits_[i].stride = std::abs(digits_[i].stride);
      reach_[i] = reach_[i + 1] + (digits_[i].size - 1) * stride;
      divisor_[i] = std::gcd(divisor_[i + 1], stride);
    }
  }

  bool Run() {
    if (digits_.back().stride == 0) return true;
    // By symmetry, the first step that is not zero is positive.
    for (size_t first = 0; first < digits_.size(); ++first) {
      if (CanMove(0, first, /*min_steps=*/1)) return true;
    }
    return false;
  }

 private:
  // Whether digit `i`, taking at least `min_steps`, and those after it can move
  // by `distance` together. Also true when the search gives up.
  bool CanMove(int64_t distance, size_t i, int64_t min_steps) {
    if (distance % divisor_[i] != 0) return false;
    const int64_t stride = digits_[i].stride;
    const int64_t low =
        std::max(min_steps, -FloorDiv(reach_[i + 1] - distance, stride));
    const int64_t high = std::min(digits_[i].size - 1,
                                  FloorDiv(reach_[i + 1] + distance, stride));
    for (int64_t steps = low; steps <= high; ++steps) {
      const int64_t rest = distance - steps * stride;
      if (rest == 0 || --budget_ < 0) return true;
      if (CanMove(rest, i + 1, 1 - digits_[i + 1].size)) return true;
    }
    return false;
  }

  layout_internal::Digits digits_;
  // How far the digits from each one on can move, and in multiples of what.
  std::array<int64_t, kMaxRank + kMaxBlocks + 1> reach_{};
  std::array<int64_t, kMaxRank + kMaxBlocks + 1> divisor_{};
  int budget_ = kMaxSearchSteps;
};

}  // namespace

bool Layout::OverlapsItself() const {
  if (is_opaque() || is_dense()) return false;
  return padded_element_count() > element_span() ||
         CollisionSearch(*this).Run();
}

}  // namespace strake
