// What the engine offers beyond CopyPlan: factors that are strided over any
// axes, and given only when it runs.

#include "strake/tensor/internal/copy/program.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "strake/platform/dtype.h"
#include "strake/platform/number.h"
#include "strake/tensor/internal/copy/converter.h"
#include "strake/tensor/internal/copy/kernels.h"
#include "strake/tensor/internal/copy/nest.h"
#include "strake/tensor/internal/copy/tiling.h"
#include "strake/tensor/layout.h"

namespace strake::copy_internal {
namespace {

// Rows, groups, and the elements of a group, which share their factors.
void CheckGroups(const Kernels& kernels, const DimVector& dims,
                 const char* tag) {
  const Layout from = *Layout::RowMajor(DType::kS4, dims);
  const Layout to = *Layout::FromTag(DType::kU8, dims, tag);
  const DimVector by_row = {dims[1], 1, 0};
  const DimVector by_group = {1, dims[0], 0};
  const Program program(kernels, {from, to, {}, by_row, by_group},
                        {.from = DType::kS4,
                         .to = DType::kU8,
                         .has_source_step = true,
                         .has_destination_step = true,
                         .has_zero_points = true},
                        0, Reach::kCoreCache);
  std::vector<std::byte> codes(from.byte_size());
  for (size_t i = 0; i < codes.size(); ++i)
    codes[i] = static_cast<std::byte>(i * 37);

  const int64_t groups = dims[0] * dims[1];
  for (const float unit : {0.5f, 1.7f}) {
    // Each group's scale lies beside its offset.
    std::vector<float> pairs(2 * groups);
    std::vector<float> divisors(groups);
    for (int64_t i = 0; i < groups; ++i) {
      pairs[2 * i] = unit * static_cast<float>(1 + i % 11);
      pairs[2 * i + 1] = static_cast<float>(i % 3);
      divisors[i] = static_cast<float>(i % 5);
    }
    const int32_t zero_point = 128;
    std::vector<std::byte> result(to.byte_size());
    program.Run({codes.data(),
                 result.data(),
                 {.source_scales = {&pairs[0], 2},
                  .source_offsets = {&pairs[1], 2},
                  .destination_scales = {divisors.data(), 1},
                  .zero_points = {&zero_point, 0}}},
                nullptr);
    for (int64_t i = 0; i < from.element_count(); ++i) {
      const int64_t group = i / dims[2];
      const auto [y, x] = std::pair(group / dims[1], group % dims[1]);
      const float value =
          Dequantize(DType::kS4, LoadElement(DType::kS4, codes.data(), i),
                     pairs[2 * group], pairs[2 * group + 1]);
      const int64_t place = to.AxisOffset(0, y) + to.AxisOffset(1, x) +
                            to.AxisOffset(2, i % dims[2]);
      ASSERT_EQ(
          LoadElement(DType::kU8, result.data(), place),
          Quantize(DType::kU8, value, divisors[y + x * dims[0]], zero_point))
          << "element " << i << " of " << to.ToString() << "\n"
          << program.Describe();
    }
  }
}

TEST(ProgramTest, TakesStridedFactorsAnewAtEachRun) {
  for (const Kernels& kernels : SupportedKernels()) {
    for (const int64_t group : {3, 4, 32, 600}) {
      for (const char* tag : {"abc", "cba", "bac"})
        CheckGroups(kernels, {19, 6, group}, tag);
    }
  }
}

}  // namespace
}  // namespace strake::copy_internal
