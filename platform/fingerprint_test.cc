#include "strake/platform/fingerprint.h"

#include "gtest/gtest.h"

namespace strake {
namespace {

TEST(FingerprintTest, IsXxh3) {
  EXPECT_EQ(FingerprintToHex(Fingerprint("")), "2d06800538d394c2");
  EXPECT_EQ(FingerprintToHex(Fingerprint("abc")), "78af5f94892f3950");
}

TEST(FingerprintTest, FieldsHashAsTheyAlwaysHave) {
  EXPECT_EQ(
      FingerprintToHex(Fingerprinter().AddText("conv").AddInteger(-3).Finish()),
      "580839c9c6c9c42d");
}

TEST(FingerprintTest, OrderAndBoundariesOfFieldsCount) {
  const auto of = [](const char* first, const char* second) {
    return Fingerprinter().AddText(first).AddText(second).Finish();
  };
  EXPECT_NE(of("ab", "c"), of("a", "bc"));
  EXPECT_NE(of("a", "b"), of("b", "a"));
  EXPECT_NE(of("a", ""), of("", "a"));
  EXPECT_NE(of("a", ""), Fingerprinter().AddText("a").Finish());
}

TEST(FingerprintTest, HexKeepsLeadingZeros) {
  EXPECT_EQ(FingerprintToHex(0xAB), "00000000000000ab");
}

}  // namespace
}  // namespace strake
