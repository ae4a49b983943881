#include "strake/platform/internal/printable.h"

#include <string_view>

#include "strake/platform/testing/status.h"

namespace strake {
namespace {

TEST(PrintableTest, KeepsTextInAnyScript) {
  constexpr std::string_view kText =
      "a \\ \"~ \u00A0é卷积\u0800\uD7FF\U00010000\U0010FFFF";
  EXPECT_EQ(Printable(kText), kText);
}

TEST(PrintableTest, EscapesBothRangesOfControls) {
  EXPECT_EQ(Printable({"\0\t\n\r\x1b[2J\x1f", 9}), R"(\x00\t\n\r\x1b[2J\x1f)");
  EXPECT_EQ(Printable("\x7f\u0080\u009b\u009f"),
            "\\u007f\\u0080\\u009b\\u009f");
}

TEST(PrintableTest, EscapesBytesThatAreNoUtf8) {
  EXPECT_EQ(Printable("\x9b|\xc0\x9b|\xe0\x82\x9b|\xed\xa0\x80|\xe4\xb8"),
            R"(\x9b|\xc0\x9b|\xe0\x82\x9b|\xed\xa0\x80|\xe4\xb8)");
  EXPECT_EQ(Printable("\xf4\x90\x80\x80\xe4\x1bé"),
            R"(\xf4\x90\x80\x80\xe4\x1bé)");
}

}  // namespace
}  // namespace strake
