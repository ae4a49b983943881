#include "strake/tensor/layout.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "strake/platform/dtype.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

constexpr int64_t kHuge = int64_t{1} << 40;

Layout Of(std::string_view text) { return Layout::Parse(text).value(); }

TEST(LayoutTest, DescribesABlockedImage) {
  const Layout image =
      *Layout::FromTag(DType::kF32, {1, 24, 56, 56}, "nChw16c");
  EXPECT_THAT(image.padded_dims(), ElementsAre(1, 32, 56, 56));
  EXPECT_EQ(image.byte_size(), 401408);
  EXPECT_THAT(image.Offset({0, 17, 0, 1}), IsOkAndHolds(50193));
  EXPECT_EQ(image.ToString(), "f32[1x24x56x56] aBcd16b");
  EXPECT_THAT(image.strides(), ElementsAre(100352, 50176, 896, 16));
  EXPECT_THAT(image.blocks(1), ElementsAre(Layout::Block{1, 16, 1}));
  EXPECT_TRUE(image.blocks(2).empty());
  EXPECT_TRUE(image.is_blocked() && image.has_padding() && image.is_dense());
  EXPECT_FALSE(image.is_strided() || image.is_contiguous());
}

TEST(LayoutTest, DefaultIsAnF32Scalar) {
  const Layout scalar;
  EXPECT_EQ(scalar, Of("f32[]"));
  EXPECT_EQ(scalar.element_count(), 1);
  EXPECT_EQ(scalar.byte_size(), 4);
  EXPECT_THAT(scalar.Offset({}), IsOkAndHolds(0));
}

TEST(LayoutTest, NegativeStridesReachBelowTheFirstElement) {
  const Layout mirrored = Of("s32[3x4] strides:4,-1");
  EXPECT_EQ(mirrored.min_offset(), -3);
  EXPECT_EQ(mirrored.element_span(), 12);
  EXPECT_THAT(mirrored.Offset({1, 3}), IsOkAndHolds(1));
  EXPECT_TRUE(mirrored.is_dense());
  EXPECT_FALSE(mirrored.is_contiguous());
}

TEST(LayoutTest, BroadcastIsNotContiguousAndOverlapsItself) {
  const Layout ones = Of("f32[1000] strides:0");
  EXPECT_EQ(ones.byte_size(), 4);
  EXPECT_FALSE(ones.is_contiguous());
  EXPECT_TRUE(ones.OverlapsItself());
}

TEST(LayoutTest, StrideOfASizeOneAxisDoesNotMatter) {
  for (const int64_t stride : {int64_t{1}, int64_t{0}, int64_t{4}, INT64_MIN}) {
    const Layout row = *Layout::Strided(DType::kF32, {1, 4}, {stride, 1});
    EXPECT_TRUE(row.is_contiguous());
    EXPECT_THAT(row.strides(), ElementsAre(4, 1));
    EXPECT_EQ(row, Of("f32[1x4]"));
    EXPECT_EQ(absl::HashOf(row), absl::HashOf(Of("f32[1x4]")));
  }
}

TEST(LayoutTest, SpanCountsGapsAndSharedOffsets) {
  EXPECT_EQ(Of("u8[2x3] strides:8,1").element_span(), 11);
  EXPECT_EQ(Of("u8[3x3] strides:1,1").element_span(), 5);
}

TEST(LayoutTest, EmptyLayoutsAreRowMajor) {
  const Layout empty = Of("f32[0x3] strides:7,5");
  EXPECT_TRUE(empty.empty() && empty.is_contiguous());
  EXPECT_FALSE(empty.OverlapsItself());
  EXPECT_EQ(empty.byte_size(), 0);
  EXPECT_EQ(empty, Of("f32[0x3] aB16b"));
  EXPECT_NE(empty, Of("f32[3x0]"));
  STRAKE_EXPECT_OK(Layout::FromTag(DType::kF64, {kHuge, kHuge, 0}, "cBa16b"));
  STRAKE_EXPECT_OK(Layout::RowMajor(DType::kF64, {0, kHuge, kHuge}));
}

TEST(LayoutTest, EqualityIgnoresSpelling) {
  EXPECT_EQ(Of("f32[1x16x5x5] nChw16c"), Of("f32[1x16x5x5] nhwc"));
  EXPECT_EQ(Of("f32[2x32x1x1] nChw16c"), Of("f32[2x32x1x1] nchw"));
  EXPECT_EQ(Of("f32[2x24x5x5] aBcd4b4b"), Of("f32[2x24x5x5] aBcd16b"));
  EXPECT_EQ(Of("f32[2x24x5x5] aBcd1b"), Of("f32[2x24x5x5]"));
  EXPECT_EQ(Of("f32[2x24] aB8b"), Of("f32[2x24]"));
  EXPECT_EQ(Of("f32[2x24] aB16b"), Of("f32[2x24] aB32b"));
}

TEST(LayoutTest, EqualityMindsDTypeAndPadding) {
  EXPECT_NE(Of("f32[4]"), Of("s32[4]"));
  EXPECT_NE(Of("f32[1x3x1x1] nChw16c"), Of("f32[1x3x1x1]"));
  EXPECT_NE(Of("f32[1x3x1x1] nChw16c"), Of("f32[1x3x1x1] nChw8c"));
  EXPECT_NE(Of("f32[1x3x2x2] nChw16c"), Of("f32[1x3x2x2] strides:64,1,32,16"));
}

TEST(LayoutTest, SizesEveryDType) {
  for (const DType dtype : kAllDTypes) {
    EXPECT_EQ(Layout::RowMajor(dtype, {2, 4})->byte_size(), BitWidth(dtype));
  }
  EXPECT_EQ(Of("s4[3x3]").byte_size(), 5);
}

TEST(LayoutTest, CountsPast32Bits) {
  const Layout large = Of("f32[5800x5800x64]");
  EXPECT_EQ(large.element_count(), 2'152'960'000);
  EXPECT_THAT(large.Offset({5799, 5799, 63}), IsOkAndHolds(2'152'959'999));
}

TEST(LayoutTest, RefusesSizesThatOverflow) {
  for (const std::string_view text : {
           "u8[4294967296x4294967296]",
           "f64[2305843009213693952]",
           "u8[4294967296x4294967296] strides:0,0",
           "u8[2] strides:-9223372036854775808",
           "u8[3] strides:4611686018427387904",
           "f32[2x2] strides:144115188075855872,-144115188075855872",
           "u8[3] A4294967296a4294967296a",
           "u8[3x3] AB4294967296a4294967296b",
           "u8[9223372036854775807] strides:0/2:0",
           "u8[1] opaque:npu:9223372036854775807:",
       }) {
    EXPECT_THAT(Layout::Parse(text),
                StatusIs(kOutOfRange, HasSubstr("overflows")))
        << text;
  }
}

TEST(LayoutTest, RefusesBadParts) {
  EXPECT_THAT(Layout::RowMajor(DType::kF32, {2, -1}),
              StatusIs(kInvalidArgument, HasSubstr("axis 1: dim is -1")));
  EXPECT_THAT(Layout::RowMajor(DType::kF32, DimVector(13, 1)),
              StatusIs(kInvalidArgument, HasSubstr("at most 12")));
  EXPECT_THAT(Layout::Strided(DType::kF32, {2, 2}, {1}),
              StatusIs(kInvalidArgument, HasSubstr("stride count is 1")));
  EXPECT_THAT(Layout::Blocked(DType::kF32, {2}, {1}, {{1, 4, 1}}),
              StatusIs(kInvalidArgument, HasSubstr("on axis 1")));
  EXPECT_THAT(Layout::Blocked(DType::kF32, {2}, {1}, {{0, 0, 1}}),
              StatusIs(kInvalidArgument, HasSubstr("block size is 0")));
}

TEST(LayoutTest, TakesTwelveAxesAndBlocksAndNoMore) {
  const std::string text =
      "u8[3x3x3x3x3x3x3x3x3x3x3x3] ABCDEFGHIJKL2l2k2j2i2h2g2f2e2d2c2b2a";
  const Layout largest = Of(text);
  EXPECT_EQ(largest.blocks().size(), kMaxBlocks);
  EXPECT_EQ(largest.byte_size(), 1 << 24);
  EXPECT_THAT(Layout::Parse(largest.ToString()), IsOkAndHolds(largest));
  EXPECT_THAT(Layout::Deserialize(largest.Serialize()), IsOkAndHolds(largest));

  EXPECT_THAT(Layout::Parse(text + "2b"),
              StatusIs(kInvalidArgument,
                       HasSubstr("block count is 13, expected at most 12")));
  EXPECT_THAT(
      Layout::FromTag(DType::kU8, DimVector(13, 1), "abcdefghijklm"),
      StatusIs(kInvalidArgument, HasSubstr("rank is 13, expected at most 12")));
}

TEST(LayoutTest, OffsetChecksTheIndex) {
  const Layout layout = Of("f32[2x3] aB4b");
  EXPECT_THAT(layout.Offset({0, 3}),
              StatusIs(kOutOfRange, HasSubstr("axis 1")));
  EXPECT_THAT(layout.Offset({-1, 0}), StatusIs(kOutOfRange));
  EXPECT_THAT(layout.Offset({0}), StatusIs(kInvalidArgument));
}

TEST(LayoutTest, InterleavedStridesNeedNotOverlap) {
  EXPECT_FALSE(Of("u8[3x2] strides:2,3").OverlapsItself());
  EXPECT_TRUE(Of("u8[4x3] strides:2,3").OverlapsItself());
  EXPECT_FALSE(Of("u8[1000000000x2] strides:2,3").OverlapsItself());
  EXPECT_FALSE(Of("u8[2x2x3x2] strides:48,100,8,3").OverlapsItself());
}

TEST(LayoutTest, WithDTypeKeepsTheOffsets) {
  EXPECT_THAT(Of("f32[2x3] aB4b").WithDType(DType::kU4),
              IsOkAndHolds(Of("u4[2x3] aB4b")));
}

TEST(LayoutTest, OpaqueLayoutsKeepTheirParts) {
  const std::string_view data("\0\xff", 2);
  const Layout opaque = *Layout::Opaque(DType::kF16, {2, 3}, 64, "npu", data);
  EXPECT_TRUE(opaque.is_opaque());
  EXPECT_FALSE(opaque.is_strided() || opaque.is_dense() ||
               opaque.OverlapsItself());
  EXPECT_EQ(opaque.element_count(), 6);
  EXPECT_EQ(opaque.byte_size(), 64);
  EXPECT_EQ(opaque.opaque_owner(), "npu");
  EXPECT_EQ(opaque.opaque_data(), data);
  EXPECT_EQ(opaque, Of("f16[2x3] opaque:npu:64:00ff"));
  EXPECT_NE(opaque, Of("f16[2x3] opaque:gpu:64:00ff"));
  EXPECT_NE(opaque, Of("f16[2x3] opaque:npu:65:00ff"));
  EXPECT_NE(opaque, Of("f16[2x3] opaque:npu:64:00"));
  EXPECT_THAT(opaque.Offset({0, 0}),
              StatusIs(kInvalidArgument, HasSubstr("npu")));
  EXPECT_THAT(opaque.WithDType(DType::kF32), StatusIs(kInvalidArgument));
  EXPECT_THAT(Layout::Opaque(DType::kF16, {2}, 4, "", ""),
              StatusIs(kInvalidArgument, HasSubstr("owner")));
  EXPECT_THAT(Layout::Opaque(DType::kF16, {2}, -1, "npu", ""),
              StatusIs(kInvalidArgument, HasSubstr("byte size")));
}

TEST(LayoutTest, UsualLayoutsUseNoHeap) {
  const int64_t before = CountHeap().allocations;
  const absl::StatusOr<Layout> layout =
      Layout::Blocked(DType::kF32, {2, 20, 20, 3, 3, 3},
                      {1 << 20, 1 << 18, 1 << 16, 4096, 1024, 256},
                      {{2, 4, 64}, {1, 16, 4}, {2, 4, 1}});
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
  const Layout copy = *layout;
  const bool overlaps = copy.OverlapsItself();
  EXPECT_EQ(CountHeap().allocations, before);
  EXPECT_FALSE(overlaps);
}

struct Golden {
  std::string_view text;
  std::string_view hex;
  uint64_t fingerprint;
};

// Caches on users' disks hold these values. They never change.
constexpr Golden kGoldens[] = {
    {"f32[]", "534c590110000000", 0xac44d6927e15000c},
    {"s8[1x4] strides:0,-1",
     "534c590104020000"
     "01000000000000000400000000000000"
     "0400000000000000ffffffffffffffff",
     0x69b5502e1d9e1662},
    {"u4[0x3] ba",
     "534c590103020000"
     "00000000000000000300000000000000"
     "03000000000000000100000000000000",
     0x3792af80e88c6f33},
    {"f16[3x5] Ab4a",
     "534c59010e020100"
     "03000000000000000500000000000000"
     "14000000000000000400000000000000"
     "000000000000000004000000000000000100000000000000",
     0xb71e3a76545b8d7b},
    {"bf16[2] opaque:npu:64:00ff",
     "534c59010f010001"
     "0200000000000000"
     "400000000000000003000000000000000200000000000000"
     "6e707500ff",
     0x462996d01c724750},
};

std::string FromHex(std::string_view hex) {
  std::string bytes;
  EXPECT_TRUE(absl::HexStringToBytes(hex, &bytes));
  return bytes;
}

TEST(LayoutTest, SerialisedFormAndFingerprintAreFrozen) {
  for (const Golden& golden : kGoldens) {
    const Layout layout = Of(golden.text);
    EXPECT_EQ(absl::BytesToHexString(layout.Serialize()), golden.hex);
    EXPECT_EQ(layout.fingerprint(), golden.fingerprint) << golden.text;
    EXPECT_EQ(layout.fingerprint(), Fingerprint(layout.Serialize()));
  }
}

// A later format must keep this test: it reads bytes, not Serialize()'s output.
TEST(LayoutTest, ReadsWhatVersion1Wrote) {
  for (const Golden& golden : kGoldens) {
    EXPECT_THAT(Layout::Deserialize(FromHex(golden.hex)),
                IsOkAndHolds(Of(golden.text)));
  }
}

TEST(LayoutTest, DeserializeBelievesNoClaimedSize) {
  for (const std::string_view hex : {
           "534c590110ff0000",  // 255 axes.
           "534c59011000ff00",  // 255 blocks.
           "534c590110000001"   // An owner's name of 2^62 bytes.
           "000000000000000000000000000000400000000000000000",
           "534c590110000001"  // Data of -1 bytes.
           "00000000000000000100000000000000ffffffffffffffff61",
       }) {
    EXPECT_THAT(Layout::Deserialize(FromHex(hex)),
                StatusIs(kDataLoss, HasSubstr("cut short")));
  }
}

TEST(LayoutTest, DeserializeRefusesWrongLengths) {
  for (const Golden& golden : kGoldens) {
    const std::string bytes = Of(golden.text).Serialize();
    for (size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_THAT(Layout::Deserialize(bytes.substr(0, size)),
                  StatusIs(kDataLoss, HasSubstr("cut short")));
    }
    EXPECT_THAT(Layout::Deserialize(bytes + '\0'), StatusIs(kDataLoss));
  }
}

TEST(LayoutTest, DamagedBytesNeverReadAsTheOriginal) {
  for (const Golden& golden : kGoldens) {
    const Layout original = Of(golden.text);
    for (size_t bit = 0; bit < 4 * golden.hex.size(); ++bit) {
      std::string bytes = original.Serialize();
      bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
      const absl::StatusOr<Layout> read = Layout::Deserialize(bytes);
      EXPECT_TRUE(!read.ok() || *read != original) << golden.text << bit;
    }
  }
}

TEST(LayoutTest, DeserializeNamesALaterVersion) {
  std::string bytes = Layout().Serialize();
  bytes[3] = 2;
  EXPECT_THAT(Layout::Deserialize(bytes),
              StatusIs(kUnimplemented, HasSubstr("version 2")));
}

}  // namespace
}  // namespace strake
