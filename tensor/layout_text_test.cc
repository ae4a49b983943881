#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using TextPair = std::pair<std::string_view, std::string_view>;

TEST(LayoutTextTest, PrintsInCanonicalLetters) {
  for (const auto& [text, tag] : {
           TextPair{"f32[1x3x224x224] nchw", "abcd"},
           {"f32[1x3x224x224] nhwc", "acdb"},
           {"f32[1x3x224x224] NHWC", "acdb"},
           {"f32[1x3x224x224] nChw16c", "aBcd16b"},
           {"f32[2x3x4] nwc", "acb"},
           {"u8[3x4x5] HWC", "bca"},
           {"f32[2x20x4x5x6] nCdhw8c", "aBcde8b"},
           {"f32[2x3x4x5] hwio", "cdba"},
           {"f32[40x40x3x3] OIhw16i16o", "ABcd16b16a"},
           {"f32[40x40x3x3] OIhw4i16o4i", "ABcd4b16a4b"},
           {"f32[2x40x40x3x3] gOIhw16i16o", "aBCde16c16b"},
           {"f32[2x3x4x5x6x7] dhwigo", "defcab"},
           {"f32[2x3] strides:1,2", "ba"},
           {"f16[2x80x3x3] NC1HWC0", "aBcd16b"},
           {"s8[2x80x3x3] NC1HWC0", "aBcd32b"},
           {"s4[2x80x3x3] nc1hwc0", "aBcd64b"},
           {"f32[2x3]", "ab"},
           {"f32[]", ""},
           {"f32[] strides:", ""},
           {"u8[2x3] strides: 8, -1", "strides:8,-1"},
           {"u8[2x7] strides:100,8/4:1", "strides:100,8/4:1"},
           {" float32 [1, 3, 2, 2]\tnhwc\r\n", "acdb"},
           {"u8[2x2x2x2x2x2x2x2x2x2x2x3] lkjihgfedcba", "lkjihgfedcba"},
       }) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const Layout layout, Layout::Parse(text));
    EXPECT_EQ(layout.Tag(), tag) << text;
    EXPECT_THAT(Layout::Parse(absl::StrCat(layout)), IsOkAndHolds(layout));
  }
}

TEST(LayoutTextTest, FractalNzBlocksTheLastTwoAxes) {
  for (const auto& [shape, tag] : {
           TextPair{"f16[40x100]", "BA16a16b"},
           {"f32[3x40x100]", "aCB16b16c"},
           {"u8[2x3x40x100]", "abDC16c32d"},
           {"u4[40x100]", "BA16a64b"},
       }) {
    EXPECT_EQ(Layout::Parse(absl::StrCat(shape, " FRACTAL_NZ")).value(),
              Layout::Parse(absl::StrCat(shape, " ", tag)).value());
  }
}

TEST(LayoutTextTest, AnyOwnerSurvivesPrinting) {
  const Layout opaque = *Layout::Opaque(DType::kU8, {}, 0, " a:[b] é\n", "");
  EXPECT_THAT(Layout::Parse(opaque.ToString()), IsOkAndHolds(opaque));
}

TEST(LayoutTextTest, ErrorsNameTheFault) {
  for (const auto& [text, message] : {
           TextPair{"f32[2x3] abc", "has rank 3, but the dims have rank 2"},
           {"f32[2x3] nhwc", "tag 'nhwc': it has rank 4"},
           {"f32[2x3] aa", "each axis once"},
           {"f32[2x3] ac", "each axis once"},
           {"f32[2x3] aB", "'B' is a capital, but has no block"},
           {"f32[2x3] ab4b", "'b' has a block, but is no capital"},
           {"f32[2x3] aB0b", "axis 1: block size is 0"},
           {"f32[2x3] aB4", "found '4', expected a block"},
           {"f32[2x3] aB4c", "found '4c', expected a block"},
           {"f32[2x3] aB4bb", "found 'b', expected a block"},
           {"f32[2x3] aB99999999999999999999b", "expected a block"},
           {"f32[2] A2a2a2a2a2a2a2a2a2a2a2a2a2a", "at most 12"},
           {"f32[2] FRACTAL_NZ", "expected at least 2"},
           {"f32[2x3] NC1HWC0", "has rank 4"},
           {"f32[2x3] strides:1", "stride count is 1, expected 2"},
           {"f32[2x3] strides:1,", "found '', expected a 64-bit integer"},
           {"f32[2x3] strides:1,2/4", "expected a 64-bit integer"},
           {"f32[2x3] opaque:npu:4:f", "OWNER:BYTE_SIZE:HEX"},
           {"f32[2x-3]", "axis 1 is '-3'"},
           {"f33[2]", "f33"},
           {"f32 2x3", "expected a layout such as"},
           {"f32]2[", "expected a layout such as"},
       }) {
    EXPECT_THAT(
        Layout::Parse(text),
        StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(message)))
        << text;
  }
}

TEST(LayoutTextTest, ParsesDimsAsPeopleWriteThem) {
  for (const std::string_view text :
       {"0x16x3", "0X16X3", "0,16,3", " (0, 16, 3) ", "[0,16,3]", "0×16×3"}) {
    EXPECT_THAT(ParseDims(text), IsOkAndHolds(ElementsAre(0, 16, 3))) << text;
  }
  EXPECT_THAT(ParseDims("(3,)"), IsOkAndHolds(ElementsAre(3)));
  EXPECT_THAT(ParseDims("()"), IsOkAndHolds(IsEmpty()));
  for (const std::string_view text :
       {"x", "2x", "2xx3", "2 3", "2.5", "(2", "9223372036854775808"}) {
    EXPECT_THAT(ParseDims(text), StatusIs(absl::StatusCode::kInvalidArgument))
        << text;
  }
}

}  // namespace
}  // namespace strake
