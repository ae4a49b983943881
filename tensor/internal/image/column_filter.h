// Resizes one group of components to the columns of one strip.

#ifndef STRAKE_TENSOR_INTERNAL_IMAGE_COLUMN_FILTER_H_
#define STRAKE_TENSOR_INTERNAL_IMAGE_COLUMN_FILTER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "strake/tensor/internal/image/frame.h"
#include "strake/tensor/internal/image/kernels.h"
#include "strake/tensor/internal/image/recipe.h"
#include "strake/tensor/internal/image/sampling.h"

namespace strake::image_internal {

class ColumnFilter {
 public:
  // `columns` are the picture's own, from 1 to kMaxStripWidth of them.
  ColumnFilter(const Recipe& recipe, const Group& group, Range columns);

  // Each writes a row for every component. The first is for the filters of two
  // taps, and prefetches `ahead` bytes on. The second is for the area filter.
  void Interpolate(const uint8_t* row, int64_t ahead, ComponentRow* to) const;
  void Average(const Cover& rows, const PlaneRows& plane,
               ComponentRow* to) const {
    kernels_.average(group_, covers_, rows, plane, to);
  }

 private:
  struct alignas(64) CacheLine {
    std::array<uint8_t, 64> bytes;
  };

  // Turns the taps into a ShuffleTable whose windows stay inside the row.
  void PlanShuffles(int64_t row_bytes);

  Kernels kernels_;
  Group group_;
  std::vector<Cover> covers_;
  std::vector<ColumnTap> taps_;  // Empty if there are shuffles.
  int64_t block_count_ = 0;
  int64_t window_count_ = 0;
  std::vector<int32_t> window_starts_;
  std::vector<CacheLine> vectors_;
};

}  // namespace strake::image_internal

#endif  // STRAKE_TENSOR_INTERNAL_IMAGE_COLUMN_FILTER_H_
