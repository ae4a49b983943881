#include "strake/platform/number.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "gtest/gtest.h"
#include "strake/platform/dtype.h"

namespace strake {
namespace {

using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

int64_t Rounded(DType to, double value) {
  return ToInt64(to, FromDouble(to, value));
}

TEST(NumberTest, RoundsToTheNearestEvenInteger) {
  EXPECT_EQ(Rounded(kS8, 0.5), 0);
  EXPECT_EQ(Rounded(kS8, 1.5), 2);
  EXPECT_EQ(Rounded(kS8, 2.5), 2);
  EXPECT_EQ(Rounded(kS8, -2.5), -2);
  EXPECT_EQ(Rounded(kS64, 0x1p51 + 1.5), (int64_t{1} << 51) + 2);
}

TEST(NumberTest, SaturatesIntegers) {
  EXPECT_EQ(Rounded(kS8, kInfinity), 127);
  EXPECT_EQ(Rounded(kS8, -kInfinity), -128);
  EXPECT_EQ(Rounded(kS8, 3e9), 127);
  EXPECT_EQ(Rounded(kS4, -9), -8);
  EXPECT_EQ(Rounded(kU4, 16), 15);
  EXPECT_EQ(Rounded(kU32, -1), 0);
  EXPECT_EQ(Rounded(kS32, kNaN), 0);
  EXPECT_EQ(Rounded(kS64, 0x1p63), INT64_MAX);
  EXPECT_EQ(Rounded(kS64, -1e300), INT64_MIN);
  EXPECT_EQ(FromDouble(kU64, 0x1p63), uint64_t{1} << 63);
  EXPECT_EQ(FromDouble(kU64, 0x1p64), UINT64_MAX);
  EXPECT_EQ(ToInt64(kU64, UINT64_MAX), INT64_MAX);
  EXPECT_EQ(FromInt64(kU64, INT64_MIN), 0u);
  EXPECT_EQ(FromInt64(kS16, INT64_MIN), 0x8000u);
}

TEST(NumberTest, AnythingButZeroIsTrue) {
  EXPECT_EQ(FromDouble(kBool, -0.0), 0u);
  EXPECT_EQ(FromDouble(kBool, 1e-320), 1u);
  EXPECT_EQ(FromDouble(kBool, kNaN), 1u);
  EXPECT_EQ(FromInt64(kBool, 256), 1u);
  EXPECT_EQ(ToInt64(kBool, 0xFE), 1);
}

TEST(NumberTest, KnowsTheSmallFloatFormats) {
  EXPECT_EQ(ToDouble(kF16, 0x7BFF), 65504);
  EXPECT_EQ(ToDouble(kF16, 0x8001), -0x1p-24);
  EXPECT_EQ(ToDouble(kF16, 0xFC00), -kInfinity);
  EXPECT_EQ(ToDouble(kF8E4M3FN, 0x7E), 448);
  EXPECT_EQ(ToDouble(kF8E4M3FN, 0x01), 0x1p-9);
  EXPECT_TRUE(std::isnan(ToDouble(kF8E4M3FN, 0xFF)));
  for (uint32_t bits = 0; bits <= 0x7F80; ++bits) {
    ASSERT_EQ(ToFloat(kBF16, bits), std::bit_cast<float>(bits << 16));
  }
  for (uint32_t bits = 0; bits <= 0x7C; ++bits) {
    ASSERT_EQ(ToDouble(kF8E5M2, bits), ToDouble(kF16, bits << 8));
  }
}

TEST(NumberTest, RoundsEveryMidpointOfASmallFloatToEven) {
  constexpr std::array<std::pair<DType, ElementBits>, 4> kLargest = {
      {{kF8E4M3FN, 0x7E}, {kF8E5M2, 0x7B}, {kF16, 0x7BFF}, {kBF16, 0x7F7F}}};
  for (const auto& [dtype, largest] : kLargest) {
    const ElementBits sign = ElementBits{1} << (BitWidth(dtype) - 1);
    for (ElementBits low = 0; low < largest; ++low) {
      const double value = ToDouble(dtype, low);
      const double middle = (value + ToDouble(dtype, low + 1)) / 2;
      ASSERT_EQ(FromDouble(dtype, -value), sign | low);
      ASSERT_EQ(FromDouble(dtype, middle), low + low % 2);
      ASSERT_EQ(FromDouble(dtype, std::nextafter(middle, 0)), low);
      ASSERT_EQ(FromDouble(dtype, std::nextafter(middle, kInfinity)), low + 1);
    }
    EXPECT_TRUE(std::isnan(ToDouble(dtype, FromDouble(dtype, kNaN))));
    EXPECT_EQ(FromDouble(dtype, 1e-320), 0u);
  }
}

TEST(NumberTest, OnlyEightBitFloatsSaturate) {
  EXPECT_EQ(FromDouble(kF16, 65519.9), 0x7BFFu);
  EXPECT_EQ(FromDouble(kF16, 65520), 0x7C00u);
  EXPECT_EQ(FromDouble(kBF16, -1e39), 0xFF80u);
  EXPECT_EQ(FromDouble(kF32, 1e39), 0x7F800000u);
  EXPECT_EQ(FromDouble(kF8E4M3FN, 480), 0x7Eu);
  EXPECT_EQ(FromDouble(kF8E4M3FN, -kInfinity), 0xFEu);
  EXPECT_EQ(Convert(kF16, 0x7C00, kF8E5M2), 0x7Bu);
}

TEST(NumberTest, FourBitFloatsRoundToEvenAndSaturate) {
  const auto rounded = [](double value) {
    return ToDouble(kF4E2M1, FromDouble(kF4E2M1, value));
  };
  for (const auto& [value, expected] : std::to_array<std::pair<double, double>>(
           {{0.25, 0},
            {0.75, 1},
            {1.25, 1},
            {1.75, 2},
            {2.5, 2},
            {3.5, 4},
            {5, 4},
            {std::nextafter(0.25f, 1.f), 0.5},
            {1.5, 1.5},
            {3, 3},
            {7, 6},
            {kInfinity, 6}})) {
    EXPECT_EQ(rounded(value), expected) << value;
    EXPECT_EQ(rounded(-value), -expected) << value;
  }
  EXPECT_EQ(rounded(kNaN), 6);
  EXPECT_EQ(rounded(-kNaN), 6);
}

TEST(NumberTest, E8M0HoldsPowersOfTwo) {
  EXPECT_EQ(Convert(kF8E8M0, 0x00, kF32), 0x00400000u);
  EXPECT_EQ(Convert(kF8E8M0, 0x7F, kF32), 0x3F800000u);
  EXPECT_EQ(Convert(kF8E8M0, 0xFE, kF32), 0x7F000000u);
  EXPECT_TRUE(std::isnan(ToDouble(kF8E8M0, 0xFF)));
  for (ElementBits low = 0; low < 0xFE; ++low) {
    const double middle = 1.5 * ToDouble(kF8E8M0, low);
    ASSERT_EQ(FromDouble(kF8E8M0, std::nextafter(middle, 0)), low);
    ASSERT_EQ(FromDouble(kF8E8M0, middle), low + 1);
  }
  EXPECT_EQ(FromDouble(kF8E8M0, 0), 0u);
  EXPECT_EQ(FromDouble(kF8E8M0, 1e-320), 0u);
  EXPECT_EQ(FromInt64(kF8E8M0, -1), 0x7Fu);
  EXPECT_EQ(FromDouble(kF8E8M0, -kInfinity), 0xFEu);
  EXPECT_EQ(FromDouble(kF8E8M0, -kNaN), 0xFFu);
}

TEST(NumberTest, RoundsWideIntegersOnce) {
  // Just above a midpoint, by less than a double can hold.
  constexpr int64_t kBase = int64_t{1} << 60;
  EXPECT_EQ(ToDouble(kBF16, FromInt64(kBF16, kBase + (kBase >> 8) + 1)),
            0x1p60 + 0x1p53);
  EXPECT_EQ(ToFloat(kS64, kBase + (kBase >> 24) + 1), 0x1p60f + 0x1p37f);
}

TEST(NumberTest, ScalesInF32) {
  EXPECT_EQ(Dequantize(kS8, 127, 1, -128), 255);
  EXPECT_EQ(Quantize(kU8, 0.5f, 1, 127), 127u);
  EXPECT_EQ(Quantize(kU8, 400, 2, 127), 255u);
  EXPECT_EQ(Quantize(kU8, static_cast<float>(kNaN), 1, 127), 0u);
  EXPECT_EQ(Quantize(kS32, 0x1p25f, 1, 1), (1u << 25) + 1);
  EXPECT_EQ(Quantize(kF64, 1, 3, 0), std::bit_cast<uint64_t>(double{1.f / 3}));
}

TEST(NumberTest, AScaleOfZeroQuantisesToTheZeroPoint) {
  for (const double value : {0.0, -3.0, kInfinity, kNaN}) {
    EXPECT_EQ(Quantize(kU8, static_cast<float>(value), 0, 9), 9u);
    EXPECT_EQ(Quantize(kF16, static_cast<float>(value), -0.f, 0), 0u);
  }
}

TEST(NumberTest, PacksFourBitElementsLowHalfFirst) {
  std::array<std::byte, 2> bytes = {std::byte{0x21}, std::byte{0x43}};
  EXPECT_EQ(LoadElement(kU4, bytes.data(), 2), 3u);
  EXPECT_EQ(LoadElement(kU4, &bytes[1], -1), 2u);
  StoreElement(kS4, bytes.data(), 1, FromInt64(kS4, -1));
  StoreElement(kS4, bytes.data(), 2, 7);
  EXPECT_EQ(LoadElement(kU16, bytes.data(), 0), 0x47F1u);
}

}  // namespace
}  // namespace strake
