#include "strake/tools/cli/image_command.h"

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ImageCommandTest : public testing::Test {
 protected:
  CommandResult Run(const std::vector<uint8_t>& frame, std::string_view flags,
                    std::string_view out = "out.bin") {
    std::vector<std::string> arguments = absl::StrSplit(flags, ' ');
    arguments.push_back(
        folder_.Write("in", std::string(frame.begin(), frame.end())));
    arguments.push_back(folder_.path() / out);
    return RunCommand(ImageCommand(), arguments);
  }

  template <typename T = uint8_t>
  std::vector<T> Made(const std::vector<uint8_t>& frame,
                      std::string_view flags) {
    const CommandResult result = Run(frame, flags);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    const std::string bytes = folder_.Read("out.bin");
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  TempDir folder_;
};

TEST_F(ImageCommandTest, GivesF32PlanesFromLimitedRangeBt601ByDefault) {
  EXPECT_THAT(Made<float>({40, 90, 250, 200}, "--format yuyv --size 2x1"),
              ElementsAre(143, 255, 0, 229, 0, 196));
}

TEST_F(ImageCommandTest, TakesTheMatrixAndTheRange) {
  EXPECT_THAT(Made({54, 255, 99},
                   "--format NV21 --size 1x1 --matrix bt709 "
                   "--full-range --dtype u8"),
              ElementsAre(254, 0, 0));
}

TEST_F(ImageCommandTest, CropsResizesNormalisesAndBlocks) {
  EXPECT_THAT(Made<int8_t>({1, 1, 1, 1, 9, 1, 0, 30, 240, 9},
                           "--format grey --size 4x2 --pitch 5 --crop 3x1+1+1 "
                           "--resize 2x1 --filter area --mean 10,20,30 "
                           "--std 2,5,10 --to nChw4c --dtype s8"),
              ElementsAre(0, -2, -2, 0, 80, 30, 14, 0));
}

TEST_F(ImageCommandTest, ReportsWhereTheLetterboxPutThePicture) {
  const CommandResult result =
      Run(std::vector<uint8_t>(63, 192),
          "--format rgb --size 7x3 --resize 6x6 --letterbox 114 --to nhwc "
          "--dtype u8",
          "out.npy");
  EXPECT_THAT(result.out,
              HasSubstr("picture 6x3, scale 0.857143,1, offset 0,1"));
  const std::string file = folder_.Read("out.npy");
  EXPECT_THAT(file, HasSubstr("(1, 6, 6, 3)"));
  EXPECT_TRUE(file.ends_with("\n" + std::string(18, 114) +
                             std::string(54, '\xC0') + std::string(36, 114)));
}

TEST_F(ImageCommandTest, TheLastRowNeedsNoGapButNoOtherSizeWillDo) {
  for (const int size : {0, 9, 10, 12, 13}) {
    const CommandResult result =
        Run(std::vector<uint8_t>(size), "--format nv12 --size 2x2 --pitch 4");
    const bool fits = size == 10 || size == 12;
    EXPECT_EQ(result.exit_code, fits ? 0 : 1) << size;
    EXPECT_EQ(result.err.ends_with("with a pitch of 4 takes 12\n"), !fits);
  }
}

TEST_F(ImageCommandTest, NamesWhatIsWrongAndWritesNothing) {
  const struct {
    std::string flags;
    int exit_code;
    std::string message;
  } cases[] = {
      {"--crop 2x2", 2, "--crop is \"2x2\", expected WxH+X+Y"},
      {"--crop 2x2+1+0", 1, "not inside the frame of 2x2"},
      {"--crop 0x2+0+0", 1, "the crop of 0x2 at (0, 0) is empty"},
      {"--resize 64", 2, "--resize is \"64\", expected WxH"},
      {"--resize 0x4", 1, "width is 0"},
      {"--filter cubic", 2, "expected one of nearest, bilinear, area"},
      {"--matrix bt2020", 2, "expected one of bt601, bt709"},
      {"--letterbox 256", 2, "from 0 to 255"},
      {"--pitch 0", 2, "--pitch is \"0\""},
      {"--pitch 1", 1, "at least the 2 of a row"},
      {"--mean 1,2", 2, "--mean is \"1,2\""},
      {"--mean nan", 2, "--mean is \"nan\""},
      {"--std 1,0,1", 2, "--std is \"1,0,1\""},
  };
  for (const auto& [flags, exit_code, message] : cases) {
    const CommandResult result =
        Run({1, 2, 3, 4}, "--format grey --size 2x2 " + flags);
    EXPECT_EQ(result.exit_code, exit_code) << flags;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_THAT(Run({1}, "--format p010 --size 1x1").err,
              HasSubstr("one of nv12"));
  EXPECT_EQ(Run({1}, "--format grey --size 1x1", "out.png").exit_code, 2);
  EXPECT_THAT(folder_.List(), ElementsAre("in"));
}

}  // namespace
}  // namespace strake::cli
