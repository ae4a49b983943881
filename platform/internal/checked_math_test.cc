#include "strake/platform/internal/checked_math.h"

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "gtest/gtest.h"

namespace strake {
namespace {

constexpr int64_t kMax = std::numeric_limits<int64_t>::max();

TEST(CheckedIntTest, IsExactUpToTheLimits) {
  EXPECT_EQ((CheckedInt(kMax / 2) * 2 + 1).value(), kMax);
  EXPECT_EQ((CheckedInt(-kMax) - 1).value(), -kMax - 1);
  EXPECT_EQ(CheckedInt(-kMax).Abs().value(), kMax);
  EXPECT_EQ(CheckedInt(17).RoundUpTo(16).value(), 32);
  EXPECT_EQ(CeilDiv(kMax, 2), kMax / 2 + 1);
}

TEST(CheckedIntTest, RemembersAnOverflow) {
  EXPECT_EQ((CheckedInt(kMax) + 1 - 1).value(), std::nullopt);
  EXPECT_EQ((CheckedInt(kMax) * 2 * 0).value(), std::nullopt);
  EXPECT_EQ(CheckedInt(uint64_t{1} << 63).value(), std::nullopt);
  EXPECT_EQ(CheckedInt(-kMax - 1).Abs().value(), std::nullopt);
  EXPECT_EQ(CheckedInt(kMax).RoundUpTo(2).value(), std::nullopt);
}

TEST(CheckedProductTest, AZeroFactorWinsOverHugeOnes) {
  EXPECT_EQ(CheckedProduct({}).value(), 1);
  EXPECT_EQ(CheckedProduct(std::array{kMax, kMax}).value(), std::nullopt);
  EXPECT_EQ(CheckedProduct(std::array<int64_t, 3>{kMax, kMax, 0}).value(), 0);
}

}  // namespace
}  // namespace strake
