// Each named format, from bytes laid out by hand as its own documents say.

#include "strake/tensor/quantized_formats.h"

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/dtype.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/copy_plan.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/quantized_blocks.h"
#include "strake/tensor/quantized_copy_plan.h"
#include "strake/tensor/quantized_layout.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum DType;
using enum GgufType;
using Bytes = std::vector<uint8_t>;
using Floats = std::vector<float>;

template <typename T>
std::span<const std::byte> In(const std::vector<T>& values) {
  return std::as_bytes(std::span(values));
}

template <typename T>
std::vector<T> Padded(std::vector<T> values, size_t size, T filler = 0) {
  values.resize(size, filler);
  return values;
}

// Runs on every SIMD target, which must agree.
template <typename T>
std::vector<T> Copied(const QuantizedLayout& from, const QuantizedBytes& bytes,
                      const QuantizedLayout& to) {
  std::vector<std::vector<T>> results;
  for (const std::string_view target : CopyPlan::SimdTargets()) {
    std::vector<T>& result =
        results.emplace_back(to.codes.byte_size() / sizeof(T));
    const auto plan = QuantizedCopyPlan::Create(
        from, to, {.simd_target = std::string(target)});
    STRAKE_EXPECT_OK(
        plan.value().Run(bytes, {std::as_writable_bytes(std::span(result))}));
    EXPECT_EQ(
        std::memcmp(result.data(), results[0].data(), to.codes.byte_size()), 0)
        << target;
  }
  return results[0];
}

Floats Values(const QuantizedLayout& layout, const QuantizedBytes& bytes) {
  return Copied<float>(layout, bytes, {*Layout::RowMajor(kF32, layout.dims())});
}

Floats BlockValues(GgufType type, const Bytes& blocks) {
  const GgufTypeInfo& info = *FindGgufType(type);
  return Values(*GgufLayout(type, {std::ssize(blocks) / info.block_bytes *
                                   info.block_length}),
                {In(blocks)});
}

Bytes Blocks(GgufType type, const Floats& values) {
  const DimVector dims = {std::ssize(values)};
  return Copied<uint8_t>({*Layout::RowMajor(kF32, dims)}, {In(values)},
                         *GgufLayout(type, dims));
}

TEST(QuantizedFormatsTest, PowerOfTwoScalesReachTheEndsOfF32) {
  const Bytes ones(4 * 16, 0x22);
  const Floats values = Values(*Mxfp4Layout({4, 32}),
                               {In(ones), In(Bytes{0x00, 0x7F, 0xFE, 0xFF})});
  EXPECT_EQ(std::bit_cast<uint32_t>(values[0]), 0x00400000);
  EXPECT_EQ(std::bit_cast<uint32_t>(values[32]), 0x3F800000);
  EXPECT_EQ(std::bit_cast<uint32_t>(values[64]), 0x7F000000);
  EXPECT_TRUE(std::isnan(values[96]));
}

TEST(QuantizedFormatsTest, OcpMxfp4RoundsTiesToTheEvenCode) {
  const Floats values = {
      0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, std::nextafter(0.25f, 1.0f), 7};
  const QuantizedLayout layout = *Mxfp4Layout({9});
  std::vector<std::byte> codes(5);
  std::vector<std::byte> scales(1);
  const auto plan =
      QuantizedCopyPlan::Create({*Layout::RowMajor(kF32, {9})}, layout,
                                {.scales = ScaleRule::kPowerOfTwo});
  STRAKE_ASSERT_OK(plan->Run({In(values)}, {codes, scales}));
  EXPECT_EQ(scales[0], std::byte{127});
  EXPECT_THAT(Values(layout, {codes, scales}),
              ElementsAre(0, 1, 1, 2, 2, 4, 4, 0.5, 6));
}

TEST(QuantizedFormatsTest, MatMulNBitsPadsEachRowOfZeroPointsToAByte) {
  const PackedWeights weights = {
      .k = 48, .n = 2, .group_size = 16, .scales = kF32};
  const Bytes codes(48, 0x88);
  const Floats scales(6, 1);
  const Floats values =
      Values(*MatMulNBitsLayout(weights, kU4),
             {In(codes), In(scales), In(Bytes{0x21, 0x03, 0x54, 0x06})});
  for (int i = 0; i < 96; ++i) EXPECT_EQ(values[i], 7 - i / 16) << i;
  EXPECT_THAT(Values(*MatMulNBitsLayout(weights), {In(codes), In(scales)}),
              Each(0));
}

TEST(QuantizedFormatsTest, MatMulNBitsPadsRowsToWholeGroups) {
  Bytes codes(32, 0x88);
  codes[16] = 0x9A;
  const Floats values = Values(
      *MatMulNBitsLayout({.k = 17, .n = 2, .group_size = 16, .scales = kF32}),
      {In(codes), In(Floats{1, 1, 3, 1})});
  Floats wanted(34);
  wanted[17] = 6;
  wanted[18] = 3;
  EXPECT_EQ(values, wanted);
}

// Weights with 32 inputs in two groups and 16 outputs, and their words.
struct Linear {
  static uint32_t Code(int k, int n) { return (k * 7 + n * 3 + k / 8) % 16; }
  static uint32_t Zero(int group, int n) { return 1 + (group * 5 + n) % 15; }

  Linear() {
    for (int i = 0; i < 32; ++i) scales[i] = i + 1;
    for (int n = 0; n < 16; ++n) {
      for (int k = 0; k < 32; ++k) {
        values.push_back((static_cast<float>(Code(k, n)) - Zero(k / 16, n)) *
                         scales[k / 16 * 16 + n]);
      }
    }
  }

  PackedWeights shape = {.k = 32, .n = 16, .group_size = 16, .scales = kF32};
  std::vector<uint32_t> qweight = std::vector<uint32_t>(64);
  std::vector<uint32_t> qzeros = std::vector<uint32_t>(4);
  Floats scales = Floats(32);
  Floats values;
};

TEST(QuantizedFormatsTest, GptqPacksEightInputsInAWord) {
  for (const GptqVersion version : {GptqVersion::k1, GptqVersion::k2}) {
    Linear linear;
    for (int n = 0; n < 16; ++n) {
      for (int k = 0; k < 32; ++k) {
        linear.qweight[k / 8 * 16 + n] |= Linear::Code(k, n) << (k % 8 * 4);
        const uint32_t zero =
            Linear::Zero(k / 16, n) - (version == GptqVersion::k1 ? 1 : 0);
        linear.qzeros[k / 16 * 2 + n / 8] |= zero << (n % 8 * 4);
      }
    }
    EXPECT_EQ(
        Values(*GptqLayout(linear.shape, version),
               {In(linear.qweight), In(linear.scales), In(linear.qzeros)}),
        linear.values);
  }
}

TEST(QuantizedFormatsTest, AwqInterleavesEightOutputsInAWord) {
  constexpr int kColumns[] = {0, 2, 4, 6, 1, 3, 5, 7};
  Linear linear;
  for (int k = 0; k < 32; ++k) {
    for (int i = 0; i < 16; ++i) {
      const int n = i / 8 * 8 + kColumns[i % 8];
      linear.qweight[k * 2 + i / 8] |= Linear::Code(k, n) << (i % 8 * 4);
      linear.qzeros[k / 16 * 2 + i / 8] |= Linear::Zero(k / 16, n)
                                           << (i % 8 * 4);
    }
  }
  EXPECT_EQ(Values(*AwqLayout(linear.shape),
                   {In(linear.qweight), In(linear.scales), In(linear.qzeros)}),
            linear.values);
}

TEST(QuantizedFormatsTest, OnnxBlocksMayEndEarlyOnAnyAxis) {
  const QuantizedLayout layout =
      *OnnxBlockedLayout(kU8, {3, 2}, -2, 2, {.zero_points = kU8});
  EXPECT_THAT(Values(layout, {In(Bytes{1, 2, 3, 4, 5, 6}),
                              In(Floats{1, 2, 3, 4}), In(Bytes{0, 1, 2, 3})}),
              ElementsAre(1, 2, 3, 6, 9, 12));
}

TEST(QuantizedFormatsTest, Nvfp4HasSubnormalScalesAndOneForTheTensor) {
  const Floats values =
      Values(*Nvfp4Layout({3, 2}), {.codes = In(Bytes(3, 0x97)),
                                    .scales = In(Bytes{0x01, 0x07, 0x08}),
                                    .tensor_scale = 256});
  EXPECT_THAT(values, ElementsAre(3, -0.25, 21, -1.75, 24, -2));
}

TEST(QuantizedFormatsTest, Fp8BlocksArePartialAtTheEdges) {
  EXPECT_EQ(Values(*Fp8BlockLayout({130, 1}),
                   {In(Bytes(130, 0x38)), In(Floats{2, 3})}),
            Padded(Floats(128, 2), 130, 3.0f));
}

TEST(GgufBlocksTest, NibblesPairAnElementWithTheOne16Later) {
  Floats wanted(32);
  wanted[0] = 2;
  wanted[16] = -12;
  EXPECT_EQ(BlockValues(kMxfp4, Padded<uint8_t>({0x80, 0xF2}, 17)), wanted);
  wanted[0] = -4;
  wanted[16] = 3.5;
  EXPECT_EQ(BlockValues(kQ4_0, Padded<uint8_t>({0x00, 0x38, 0xF0}, 18, 0x88)),
            wanted);
}

TEST(GgufBlocksTest, Mxfp4ReadsItsLargestExponentAsANumber) {
  EXPECT_EQ(BlockValues(kMxfp4, Padded<uint8_t>({0xFF, 0x01}, 17)),
            Padded<float>({0x1p127f}, 32));
}

TEST(GgufBlocksTest, Q4KHasSixBitScalesAndMinima) {
  const Floats values = BlockValues(
      kQ4_K, Padded<uint8_t>({0x00, 0x3C, 0x00, 0x38, 0x41, 0x02, 0x83, 0xC4,
                              0x05, 0x46, 0x87, 0xC8, 0x19, 0x2A, 0x3B, 0x4C},
                             144, 0x21));
  const Floats runs = {-1.5, 1, -0.5, 4, 24.5, 11, 25.5, 94};
  for (int i = 0; i < 256; ++i) EXPECT_EQ(values[i], runs[i / 32]) << i;
}

TEST(GgufBlocksTest, Q8RoundsTiesAwayFromZero) {
  EXPECT_EQ(Blocks(kQ8_0, Padded<float>({127, 0.5, 1.5, 2.5, -2.5}, 32)),
            Padded<uint8_t>({0x00, 0x3C, 127, 1, 2, 3, 0xFD}, 34));
  EXPECT_EQ(Blocks(kQ8_0, Floats(32)), Bytes(34));
}

TEST(GgufBlocksTest, Q4TakesItsSignFromTheFirstLargestValue) {
  EXPECT_EQ(Blocks(kQ4_0, Padded<float>({8, -8}, 32)),
            Padded<uint8_t>({0x00, 0xBC, 0x80, 0x8F}, 18, 0x88));
  EXPECT_EQ(Blocks(kQ4_0, Padded<float>({-8, 8}, 32)),
            Padded<uint8_t>({0x00, 0x3C, 0x80, 0x8F}, 18, 0x88));
  EXPECT_EQ(Blocks(kQ4_0, Floats(32)), Padded<uint8_t>({0x00, 0x80}, 18, 0x88));
}

TEST(GgufBlocksTest, Mxfp4RoundsTiesTowardZeroAndHasNoNegativeZero) {
  EXPECT_EQ(Blocks(kMxfp4, Padded<float>({6, 0.75, 3.5, -0.25, -5}, 32)),
            Padded<uint8_t>({127, 7, 1, 5, 0, 14}, 17));
  EXPECT_EQ(Blocks(kMxfp4, Floats(32)), Bytes(17));
  // In f32, the logarithm of this is 10.
  EXPECT_EQ(Blocks(kMxfp4, Padded<float>({0x1.fffffep9f}, 32)),
            Padded<uint8_t>({135, 6}, 17));
}

TEST(GgufBlocksTest, NaNIsWrittenAsZero) {
  for (const GgufType type : {kQ8_0, kQ4_0, kMxfp4}) {
    EXPECT_EQ(Blocks(type, Padded<float>({NAN, 3, -1}, 32)),
              Blocks(type, Padded<float>({0, 3, -1}, 32)));
  }
}

// The fingerprints are those of what ggml 0.12.0 makes of the same input.
TEST(GgufBlocksTest, ReadsAndWritesAsGgmlDoes) {
  uint32_t state = 1;
  const auto next = [&] { return (state = state * 1664525 + 1013904223) >> 8; };
  struct Known {
    GgufType type;
    uint64_t fingerprint;
  };
  for (const Known& known : std::vector<Known>{{kQ4_0, 0x2785CF2CF73E1F03},
                                               {kQ4_1, 0xD35B9EF9CC0159FD},
                                               {kQ5_0, 0x3AE13E78B592B981},
                                               {kQ5_1, 0x851777A4C95CBFE8},
                                               {kQ8_0, 0x8573DA80A013D403},
                                               {kQ2_K, 0xC6267B7D12E20694},
                                               {kQ3_K, 0x8375E3AE749E6A87},
                                               {kQ4_K, 0x719A995B9DAA614F},
                                               {kQ5_K, 0x12D078B45D1B1ED3},
                                               {kQ6_K, 0xC24E635FA4D44192},
                                               {kMxfp4, 0x6709635952B5D539}}) {
    Bytes blocks(64 * FindGgufType(known.type)->block_bytes);
    // No byte is the top of an infinite or NaN f16.
    for (uint8_t& byte : blocks) byte = next() >> 16;
    for (uint8_t& byte : blocks) byte ^= (byte & 0x7C) == 0x7C ? 0x40 : 0;
    EXPECT_EQ(Fingerprint(In(BlockValues(known.type, blocks))),
              known.fingerprint)
        << FindGgufType(known.type)->name;
  }
  for (const Known& known : std::vector<Known>{{kQ8_0, 0x1D2192C9AA479B4F},
                                               {kQ4_0, 0x8CD4EFE1E60A42CC},
                                               {kMxfp4, 0x2EB03377A60D2AEF}}) {
    Floats values(8192);
    for (int i = 0; i < 8192; ++i) {
      const int whole = i < 4096 ? static_cast<int>(next()) - (1 << 23)
                                 : static_cast<int>(next() % 61) - 30;
      values[i] = std::ldexp(static_cast<float>(whole), i / 32 % 40 - 35);
    }
    EXPECT_EQ(Fingerprint(In(Blocks(known.type, values))), known.fingerprint)
        << FindGgufType(known.type)->name;
  }
}

TEST(GgufBlocksTest, KnowsTheSizesOfTypesThatItCannotRead) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const GgufType type, ParseGgufType("IQ4_XS"));
  EXPECT_EQ(FindGgufType(23)->type, type);
  EXPECT_EQ(FindGgufType(type)->block_bytes, 136);
  EXPECT_THAT(GgufLayout(type, {256}),
              StatusIs(absl::StatusCode::kUnimplemented, HasSubstr("iq4_xs")));
  EXPECT_EQ(FindGgufType(4), nullptr);
  EXPECT_THAT(GgufLayout(GgufType{4}, {256}),
              StatusIs(absl::StatusCode::kUnimplemented, HasSubstr("type 4")));
  EXPECT_EQ(*GgufLayout(*ParseGgufType("bf16"), {2, 3}),
            QuantizedLayout{*Layout::RowMajor(kBF16, {2, 3})});
}

TEST(QuantizedFormatsTest, RefusesSizesThatAFormatCannotHave) {
  const auto refuses = [](const char* reason) {
    return StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(reason));
  };
  EXPECT_THAT(GgufLayout(kQ4_K, {2, 288}), refuses("multiple of 256 for q4_k"));
  EXPECT_THAT(GgufLayout(kQ4_0, {}), refuses("multiple of 32"));
  EXPECT_THAT(ParseGgufType("q4"), refuses("q4_0"));
  EXPECT_THAT(GroupedLayout(kS8, {4, 4}, {1, 0}),
              refuses("the group is (1x0)"));
  EXPECT_THAT(GroupedLayout(kS8, {4, 4}, {4}), refuses("each of 2 axes"));
  EXPECT_THAT(OnnxBlockedLayout(kS8, {4, 4}, 2, 2), refuses("axis 2"));
  EXPECT_THAT(GptqLayout({.k = 12, .n = 8}, GptqVersion::k2),
              refuses("k is 12"));
  EXPECT_THAT(AwqLayout({.k = 8, .n = 12}), refuses("n is 12"));
  EXPECT_THAT(MatMulNBitsLayout({.k = 8, .n = 8}, kS32),
              refuses("zero points are s32"));
  EXPECT_THAT(MatMulNBitsLayout({.k = 8, .n = 8, .codes = kS4}),
              refuses("codes are s4"));
  EXPECT_THAT(Fp8BlockLayout({128}), refuses("rank is 1"));
}

}  // namespace
}  // namespace strake
