// `strake convert` on weight files and GGUF blocks.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/internal/weights/test_files.h"
#include "strake/tools/cli/convert_command.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::weights_testing {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class ConvertWeightsTest : public testing::Test {
 protected:
  // The first two words are names in the test's folder.
  cli::CommandResult Run(std::string_view words) {
    std::vector<std::string> arguments = absl::StrSplit(words, ' ');
    arguments[0] = dir_.path() / arguments[0];
    arguments[1] = dir_.path() / arguments[1];
    return cli::RunCommand(cli::ConvertCommand(), arguments);
  }

  // The content of OUT.
  std::string Converted(std::string_view words) {
    const cli::CommandResult result = Run(words);
    EXPECT_EQ(result.exit_code, 0) << words << ": " << result.err;
    const std::vector<std::string_view> names = absl::StrSplit(words, ' ');
    return result.exit_code == 0 ? dir_.Read(names[1]) : "";
  }

  void SetUp() override {
    dir_.Write("m.gguf",
               GgufBuilder()
                   .Key("general.file_type", kU32, Bytes(7))
                   .Key("name", kString, Counted("tiny"))
                   .Key("ids", kArray, Bytes(kU8, uint64_t{2}) + "\1\2")
                   .Add("q", {1, 32}, kGgmlQ8_0, block_)
                   .Add("f", {2}, kGgmlF32, Bytes(1.0F, -2.0F))
                   .Add("i", {2, 2}, kGgmlS8, "abcd")
                   .Build());
  }

  TempDir dir_;
  const std::string codes_ = "\x7f\1\2\3\xfd" + std::string(27, '\0');
  const std::string block_ = Bytes<uint16_t>(0x3C00) + codes_;
  const std::string values_ =
      Bytes(127.0F, 1.0F, 2.0F, 3.0F, -3.0F) + std::string(108, '\0');
};

TEST_F(ConvertWeightsTest, TakesOneTensor) {
  EXPECT_EQ(Converted("m.gguf out.bin --tensor i --to ba"), "acbd");
  EXPECT_EQ(Converted("m.gguf out.bin --tensor q --dtype f32"), values_);
  EXPECT_EQ(Converted("m.gguf out.bin --tensor q --dtype s8"), codes_);
  EXPECT_EQ(Converted("m.gguf out.bin --tensor q --dtype s32 --to-scale 0.5")
                .substr(0, 8),
            Bytes(254, 2));
  EXPECT_EQ(Converted("m.gguf out.bin --tensor q --quantize Q8_0"), block_);
}

TEST_F(ConvertWeightsTest, QuantisesAndReadsTheBlocksBack) {
  dir_.Write("in.bin",
             Bytes(127.0F, 0.5F, 1.5F, 2.5F, -2.5F) + std::string(108, '\0'));
  const std::string flags =
      " --from a --dims 32 --from-dtype f32 --quantize q8_0";
  EXPECT_EQ(Converted("in.bin q.bin" + flags), block_);
  EXPECT_THAT(Run("in.bin q.npy" + flags).out,
              EndsWith("q8_0[32], 34 bytes\n"));
  EXPECT_THAT(dir_.Read("q.npy"), AllOf(HasSubstr("(34,)"), EndsWith(block_)));
  Converted("in.bin q.safetensors" + flags);
  for (const std::string words : {"q.bin out.bin --from a --dims 32",
                                  "q.npy out.bin", "q.safetensors out.bin"}) {
    EXPECT_EQ(Converted(words + " --from-dtype q8_0 --dtype f32"), values_);
  }
}

TEST_F(ConvertWeightsTest, SafetensorsKeepsTypesAndStoredShapes) {
  Converted("m.gguf in.npy --tensor f");
  EXPECT_THAT(Converted("in.npy out.safetensors --dtype bf16"),
              HasSubstr(R"("in":{"dtype":"BF16","shape":[2])"));
  EXPECT_EQ(Converted("out.safetensors back.bin --dtype f32"),
            Bytes(1.0F, -2.0F));
  EXPECT_THAT(
      Converted("in.npy out.safetensors --tensor w --dtype f4e2m1 --to A4a"),
      HasSubstr(R"("w":{"dtype":"F4","shape":[1,4])"));
  EXPECT_EQ(
      Converted("out.safetensors back.bin --from A4a --dims 2 --dtype f32"),
      Bytes(1.0F, -2.0F));
}

TEST_F(ConvertWeightsTest, ConvertsAWholeFile) {
  EXPECT_THAT(Run("m.gguf m.safetensors --dtype f32").out,
              HasSubstr("3 tensors; integers and bools, in 1 of them, keep"));
  const std::string whole = dir_.Read("m.safetensors");
  EXPECT_THAT(whole, AllOf(HasSubstr(R"({"ids":"[1, 2]","name":"tiny"})"),
                           Not(HasSubstr("file_type")),
                           EndsWith(values_ + Bytes(1.0F, -2.0F) + "abcd")));
  Converted("m.safetensors m.safetensors --dtype f16");
  EXPECT_EQ(Converted("m.safetensors m.safetensors --dtype f32"), whole);
  dir_.Write("index.json", R"({"weight_map":{"q":"m.safetensors"}})");
  EXPECT_EQ(Converted("index.json joined.safetensors"), whole);
}

TEST_F(ConvertWeightsTest, TheFlagsOfARawFileOverrideItsName) {
  dir_.Write("raw.gguf", "xy");
  EXPECT_EQ(Converted("raw.gguf out.bin --from a --dims 2 --from-dtype u8"),
            "xy");
}

TEST_F(ConvertWeightsTest, FailuresNameTheCauseAndWriteNothing) {
  dir_.Write("iq.gguf",
             GgufBuilder().Add("t", {32}, kGgmlIq4Nl, block_).Build());
  dir_.Write("index.json", R"({"weight_map":{"q":"m.safetensors"}})");
  const std::string model = Converted("m.gguf m.safetensors --dtype f32");
  const std::vector<std::string> files = dir_.List();
  struct Case {
    std::string_view words;
    int exit_code;
    std::string_view cause;
  };
  for (const auto& [words, exit_code, cause] : {
           Case{"m.gguf out.npy", 2, "has 3 tensors"},
           {"m.gguf out.safetensors --to ba", 2, "no flag but --dtype"},
           {"m.gguf out.npy --tensor x", 1, "no tensor \"x\""},
           {"m.gguf out.npy --tensor q", 2, "q8_0[1x32], and needs --dtype"},
           {"m.gguf out.safetensors", 2, "\"q\": is q8_0, and needs --dtype"},
           {"m.gguf out.npy --tensor q --from-dtype u8", 2, "GGUF blocks"},
           {"m.gguf out.bin --tensor f --quantize q4_0", 1, "32"},
           {"m.gguf out.bin --tensor q --quantize q4_k", 2, "q4_0 q8_0 mxfp4"},
           {"m.gguf out.bin --tensor q --quantize q4_0 --to ba", 2, "no --to"},
           {"m.gguf out.gguf --tensor q --quantize q4_0", 2,
            "promises a format"},
           {"m.gguf out.safetensors --tensor i --dtype s4", 1, "has no s4"},
           {"iq.gguf out.npy --dtype f32", 1, "iq4_nl, which Strake cannot"},
           {"iq.gguf out.safetensors --dtype f32", 1, "iq4_nl"},
           {"in.npy out.npy --tensor q", 2, "needs a weight file"},
           {"m.safetensors m.safetensors --tensor q", 1, "would be lost"},
           {"index.json m.safetensors", 1, "would be lost"},
       }) {
    const cli::CommandResult result = Run(words);
    EXPECT_EQ(result.exit_code, exit_code) << words;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_EQ(dir_.List(), files);
  }
  EXPECT_EQ(dir_.Read("m.safetensors"), model);
}

}  // namespace
}  // namespace strake::weights_testing
