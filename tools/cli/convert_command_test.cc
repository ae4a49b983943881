// tools/checks/numpy_files.py covers every dtype and order against NumPy.

#include "strake/tools/cli/convert_command.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::cli {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::std::string_view_literals::operator""sv;

class ConvertCommandTest : public testing::Test {
 protected:
  // The first two words are names in the test's folder.
  CommandResult Run(std::string_view words) {
    std::vector<std::string> arguments = absl::StrSplit(words, ' ');
    arguments[0] = dir_.path() / arguments[0];
    arguments[1] = dir_.path() / arguments[1];
    return RunCommand(ConvertCommand(), arguments);
  }

  // The content of OUT.
  std::string Converted(std::string_view words) {
    const CommandResult result = Run(words);
    EXPECT_EQ(result.exit_code, 0) << words << ": " << result.err;
    const std::vector<std::string_view> names = absl::StrSplit(words, ' ');
    return result.exit_code == 0 ? dir_.Read(names[1]) : "";
  }

  void SetUp() override {
    dir_.Write("in.bin", "abcdef");
    Converted("in.bin in.npy --from ab --dims 2x3 --from-dtype u8");
  }

  TempDir dir_;
};

TEST_F(ConvertCommandTest, WritesTheStoredShapeAndReadsItBack) {
  EXPECT_THAT(
      Converted("in.npy out.npy --to Ba2b"),
      AllOf(HasSubstr("(2, 2, 2)"), EndsWith(std::string("abdec\0f\0"sv))));
  EXPECT_EQ(Converted("out.npy back.bin --from Ba2b --dims 2x3"), "abcdef");
}

TEST_F(ConvertCommandTest, TheStoredShapeFollowsTheSpelling) {
  EXPECT_THAT(Converted("in.npy out.npy --to aB3b"), HasSubstr("(2, 1, 3)"));
  Converted("in.npy out.npy --to aB1b1b1b1b1b1b1b1b1b1b1b1b");
  EXPECT_EQ(Converted("out.npy back.bin --from ab --dims 6x1"), "abcdef");
}

TEST_F(ConvertCommandTest, GapsAreZeroAndStridesMayBeNegative) {
  EXPECT_EQ(Converted("in.npy out.bin --to strides:4,-1"), "cba\0fed"sv);
  EXPECT_THAT(Converted("in.npy out.npy --to strides:4,-1"), HasSubstr("(7,)"));
  EXPECT_EQ(Converted("out.npy back.bin --from strides:4,-1 --dims 2x3"),
            "abcdef");
}

TEST_F(ConvertCommandTest, APitchedFileMayEndWithItsGap) {
  EXPECT_EQ(
      Converted("in.bin out.bin --from strides:3,1 --dims 2x2 --from-dtype u8"),
      "abde");
}

TEST_F(ConvertCommandTest, QuantisesAndDequantises) {
  Converted("in.npy real.npy --dtype f32 --scale 0.5 --zero-point 100");
  EXPECT_EQ(Converted("real.npy out.bin --dtype s8 --scale 0.25"),
            "\xfa\xfc\xfe\0\2\4"sv);
  EXPECT_EQ(Converted("real.npy out.bin --dtype u8 --zero-point 1 --scale 0.5"),
            "\0\0\0\1\2\3"sv);
}

TEST_F(ConvertCommandTest, WarnsWhereScaleDoesTheSameBothWays) {
  EXPECT_EQ(Run("in.npy real.npy --dtype f32 --scale 2").err, "");
  EXPECT_EQ(Run("real.npy out.bin --dtype u8 --scale 2").err, "");
  EXPECT_THAT(Run("in.npy out.bin --dtype s8 --scale 2").err,
              HasSubstr("warning: --scale divides from u8 to s8"));
  EXPECT_THAT(Run("real.npy half.npy --dtype f16 --scale 0.5").err,
              AllOf(HasSubstr("warning: --scale multiplies from f32 to f16"),
                    HasSubstr("--to-scale")));
  EXPECT_EQ(Converted("half.npy out.bin --dtype u8"), "abcdef");
}

TEST_F(ConvertCommandTest, TheSidesScalesUndoEachOther) {
  dir_.Write("small.bin", "\1\2\3");
  Converted("small.bin real.npy --from a --dims 3 --from-dtype u8 --dtype f32");
  // 4, 8 and 12.
  EXPECT_THAT(Converted("real.npy f8.npy --dtype f8e4m3fn --to-scale 0.25"),
              EndsWith("\n\x48\x50\x54"));
  EXPECT_EQ(Converted("f8.npy back.npy --from-dtype f8e4m3fn --dtype f32 "
                      "--from-scale 0.25"),
            dir_.Read("real.npy"));
}

TEST_F(ConvertCommandTest, EachSideTakesListsAlongItsOwnAxis) {
  // The rows become 1, 3, 5 and -2, -6, -10.
  const std::string words =
      "in.npy out.bin --dtype s8 --from-offset 96.5,99.5 --from-scale 2,-4 "
      "--from-axis 0";
  EXPECT_EQ(Converted(words), "\1\3\5\xfe\xfa\xf6");
  EXPECT_EQ(Converted(words + " --to-scale 1,3,5 --to-zero-point -1,10,20 "
                              "--to-axis -1"),
            "\0\x0b\x15\xfd\x08\x12"sv);
}

TEST_F(ConvertCommandTest, FillsPaddingWithTheGivenValue) {
  EXPECT_EQ(Converted("in.npy out.bin --to aB4b --padding-value 46"),
            "abc.def.");
}

TEST_F(ConvertCommandTest, TheNameOfOutChoosesItsFormat) {
  EXPECT_EQ(Converted("in.npy out.NPY"), dir_.Read("in.npy"));
  for (const std::string name : {"out", "out.u8", "out.nchw", "o.npz.bin"}) {
    EXPECT_EQ(Converted("in.npy " + name), "abcdef");
  }
}

TEST_F(ConvertCommandTest, AStandInTypeComesWithTheFlagsThatReadItBack) {
  dir_.Write("small.bin", "\1\2\3\4\5\6");
  for (const std::string form :
       {"--dims 2x3 --dtype bf16", "--dims 2x3 --dtype f8e5m2 --to ba",
        "--dims 3x2 --dtype s4", "--dims 2x3 --dtype u4"}) {
    const std::string out =
        Run("small.bin out.npy --from ab --from-dtype u8 " + form).out;
    ASSERT_THAT(out, HasSubstr("NumPy has no")) << form;
    std::string flags = out.substr(out.find("--from-dtype"));
    flags.pop_back();
    EXPECT_EQ(Converted("out.npy back.bin --dtype u8 " + flags),
              dir_.Read("small.bin"));
    EXPECT_THAT(Run("out.npy back.bin " + flags).out,
                AllOf(HasSubstr("[" + form.substr(7, 3) + "]"),
                      Not(HasSubstr("NumPy"))));
  }
  EXPECT_THAT(Run("in.npy out.npy --dtype f16").out, Not(HasSubstr("NumPy")));
}

TEST_F(ConvertCommandTest, Int8HoldsOneFourBitValueUnlessTheDimsSayTwo) {
  dir_.Write("four.bin", "\1\xfe\3\7");
  Converted("four.bin four.npy --from a --dims 4 --from-dtype s8");
  const std::string words = "four.npy out.bin --from-dtype s4 --dtype s8";
  EXPECT_EQ(Converted(words), "\1\xfe\3\7");
  EXPECT_EQ(Converted(words + " --from ba --dims 2x2"), "\1\3\xfe\7");
  EXPECT_EQ(Converted(words + " --from a --dims 8"), "\1\0\xfe\xff\3\0\7\0"sv);
  EXPECT_THAT(Run(words + " --from a --dims 6").err,
              HasSubstr("packed in pairs: the data has 2 bytes"));
}

TEST_F(ConvertCommandTest, WarnsOfUint8ThatSeemsToHoldOneFourBitValueEach) {
  dir_.Write("low.bin", "\1\x0f");
  Converted("low.bin low.npy --from a --dims 2 --from-dtype u8");
  EXPECT_THAT(Run("low.npy out.bin --from-dtype u4").err,
              HasSubstr("save it as int8"));
  EXPECT_EQ(Run("in.npy out.bin --from-dtype u4").err, "");
}

TEST_F(ConvertCommandTest, PacksFourBitTypesWithAZeroSpareHalf) {
  dir_.Write("three.bin", "\1\2\3");
  EXPECT_EQ(Converted("three.bin out.bin --from a --dims 3 --from-dtype u8 "
                      "--dtype u4"),
            "\x21\x03");
  EXPECT_EQ(Converted("out.bin back.bin --from a --dims 3 --from-dtype u4 "
                      "--dtype u8"),
            "\1\2\3");
}

TEST_F(ConvertCommandTest, ConvertsAFileInPlace) {
  EXPECT_THAT(Converted("in.npy in.npy --to ba"), EndsWith("\nadbecf"));
}

TEST_F(ConvertCommandTest, ReadsBackFourBitsThatRunBackwards) {
  dir_.Write("four.bin", "\x21\x43");
  EXPECT_EQ(Converted("four.bin out.bin --from a --dims 4 --from-dtype u4 "
                      "--to strides:-1"),
            "\x34\x12");
  EXPECT_EQ(
      Converted("out.bin back.bin --from strides:-1 --dims 4 --from-dtype u4"),
      "\x21\x43");
}

TEST_F(ConvertCommandTest, FurtherArraysAreReportedAndNeverOverwritten) {
  const std::string both = dir_.Read("in.npy") + dir_.Read("in.npy");
  dir_.Write("two.npy", both);
  const CommandResult first = Run("two.npy out.bin");
  EXPECT_EQ(first.exit_code, 0);
  EXPECT_THAT(first.err, HasSubstr("134 bytes after its first array"));
  EXPECT_EQ(dir_.Read("out.bin"), "abcdef");

  const CommandResult in_place = Run("two.npy ./two.npy --to ba");
  EXPECT_EQ(in_place.exit_code, 1);
  EXPECT_THAT(in_place.err, HasSubstr("would be lost"));
  EXPECT_EQ(dir_.Read("two.npy"), both);
}

TEST_F(ConvertCommandTest, FailuresNameTheCauseAndWriteNothing) {
  struct Case {
    std::string_view words;
    int exit_code;
    std::string_view cause;
  };
  for (const auto& [words, exit_code, cause] : {
           Case{"absent.npy out.npy", 1, "absent.npy"},
           {"in.npy absent/out.npy", 1, "absent/out.npy"},
           {"in.npy out.npy --to nhwc", 1, "in.npy: tag 'nhwc'"},
           {"in.npy out.npy --to strides:0,1", 1, "overlap"},
           {"in.npy out.npy --to opaque:npu:6:", 1, "opaque"},
           {"in.npy out.npy --from opaque:npu:6: --dims 2x3 --to opaque:npu:6:",
            1, "opaque"},
           {"in.npy out.npy --dtype f33", 1, "f33"},
           {"in.npy out.npy --from-dtype bf16", 1, "in.npy: the array's items"},
           {"in.npy out.npy --from a --dims 7", 1, "in.npy: the data has 6"},
           {"in.bin out.npy --from a --dims 5 --from-dtype u8", 1,
            "in.bin: the data has 6 bytes, but u8[5] a takes 5"},
           {"in.npy out.npy --scale 0", 1, "--scale is 0"},
           {"in.npy out.npy --scale 1e39", 1, "--scale"},
           {"in.npy out.npy --zero-point 256", 1, "256"},
           {"in.npy out.npy --zero-point 4294967296", 1, "--zero-point"},
           {"in.npy out.npy --dtype bool --scale 2", 2, "bool"},
           {"in.npy out.npy --scale 2 --to-scale 2", 2, "name a side"},
           {"in.npy out.npy --to-scale 1,2", 2, "needs --to-axis"},
           {"in.npy out.npy --from-axis 1", 2, "needs --from-scale"},
           {"in.npy out.npy --from-scale 1,2 --from-axis 1", 1, "scale"},
           {"in.npy out.npy --to-scale 1,2 --to-axis 4294967296", 2, "axis is"},
           {"in.npy out.npy --from-offset 1,,2", 2, "--from-offset has \"\""},
           {"in.npy out.npy --to-scale 1e-60", 2, "range of f32"},
           {"in.npy out.npy --to-zero-point 0.5", 2, "32-bit integer"},
           {"in.npy out.npy --padding-value 256", 1, "u8 cannot hold"},
           {"in.npy out.npz", 2, "out.npz: the name promises a format"},
           {"in.npy out.PB", 2, "promises a format"},
           {"in.npy out.npy.gz", 2, "promises a format"},
           {"in.npy out.npy --from ab", 2, "--dims"},
           {"in.bin out.npy", 2, "--from-dtype"},
       }) {
    const CommandResult result = Run(words);
    EXPECT_EQ(result.exit_code, exit_code) << words;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_THAT(dir_.List(), ElementsAre("in.bin", "in.npy"));
  }
}

}  // namespace
}  // namespace strake::cli
