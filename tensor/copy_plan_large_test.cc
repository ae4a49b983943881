// Counts and offsets that do not fit 32 bits.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/thread_pool.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/internal/copy/copy_checker.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using copy_internal::GuardedBytes;

// The source's rows overlap, so that only the destination takes 2 GiB.
TEST(CopyPlanLargeTest, CopiesMoreThanTwoToThe31Elements) {
  constexpr int64_t kSide = 5800;
  constexpr int64_t kDepth = 64;
  constexpr int64_t kPitch = 2 * kSide + 1;
  const Layout from =
      *Layout::Strided(DType::kU8, {kSide, kSide, kDepth}, {1, 1, kPitch});
  const Layout to = *Layout::RowMajor(DType::kU8, from.dims());
  ASSERT_EQ(to.element_count(), 2'152'960'000);
  STRAKE_ASSERT_OK_AND_ASSIGN(const CopyPlan plan, CopyPlan::Create(from, to));

  std::vector<std::byte> source(plan.source_bytes());
  for (size_t i = 0; i < source.size(); ++i) {
    source[i] = static_cast<std::byte>(1 + i % 251);
  }
  const GuardedBytes result(plan.destination_bytes(), GuardedBytes::End::kBack);
  ThreadPool pool(2);
  STRAKE_ASSERT_OK(plan.Run(source, result.bytes(), &pool));

  // Element (i, j, k) depends only on i + j and k.
  std::vector<std::byte> wanted((2 * kSide - 1) * kDepth);
  for (size_t i = 0; i < wanted.size(); ++i) {
    wanted[i] = source[i / kDepth + i % kDepth * kPitch];
  }
  for (int64_t i = 0; i < kSide; ++i) {
    ASSERT_EQ(std::memcmp(&result.bytes()[i * kSide * kDepth],
                          &wanted[i * kDepth], kSide * kDepth),
              0)
        << "at index " << i;
  }
}

TEST(CopyPlanLargeTest, TakesStridesOfMoreThanFourGiBOnBothSides) {
  constexpr int64_t kStride = (int64_t{1} << 30) + 8;
  const Layout dense = *Layout::RowMajor(DType::kS32, {2, 3});
  const Layout sparse = *Layout::Strided(DType::kF32, {2, 3}, {-kStride, 1});
  const GuardedBytes middle(sparse.byte_size(), GuardedBytes::End::kBack);
  const std::array<int32_t, 6> values = {1, 2, 3, 4, 5, 6};
  std::array<int32_t, 6> result = {};
  STRAKE_ASSERT_OK(CopyPlan::Create(dense, sparse)
                       ->Run(std::as_bytes(std::span(values)), middle.bytes()));
  float first = 0;
  std::memcpy(&first, &middle.bytes()[kStride * sizeof(float)], sizeof(first));
  EXPECT_EQ(first, 1);
  STRAKE_ASSERT_OK(
      CopyPlan::Create(sparse, dense)
          ->Run(middle.bytes(), std::as_writable_bytes(std::span(result))));
  EXPECT_EQ(result, values);
}

// No machine could run these, but planning must neither overflow nor take long.
TEST(CopyPlanLargeTest, PlansTheLargestLayoutsThatExist) {
  for (const DType from : kAllDTypes) {
    for (const DType to : kAllDTypes) {
      const int64_t most = std::numeric_limits<int64_t>::max() / BitWidth(to);
      for (const DimVector& dims : {DimVector{1, most}, DimVector{most / 3, 3},
                                    DimVector{int64_t{1} << 30, most >> 30}}) {
        const int64_t step = dims[0] < most / 3 ? 1 : 0;
        const Layout source = *Layout::Strided(from, dims, {step, 0});
        const Layout destination = *Layout::RowMajor(to, dims);
        STRAKE_ASSERT_OK_AND_ASSIGN(const CopyPlan plan,
                                    CopyPlan::Create(source, destination));
        EXPECT_EQ(plan.source_bytes(), source.byte_size());
        EXPECT_EQ(plan.destination_bytes(), destination.byte_size());
      }
    }
  }
}

}  // namespace
}  // namespace strake
