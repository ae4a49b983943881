#include "strake/tools/cli/tensors_command.h"

#include <limits>
#include <string>

#include "absl/strings/str_replace.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/internal/weights/test_files.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::weights_testing {
namespace {

class TensorsCommandTest : public testing::Test {
 protected:
  TempDir dir_;
  const std::string path_ = dir_.Write(
      "m.gguf",
      GgufBuilder()
          .Key("ids", kArray, Bytes(kU8, uint64_t{7}) + "\1\2\3\4\5\6\7")
          .Key("nan", kF32, Bytes(std::numeric_limits<float>::quiet_NaN()))
          .Key("text", kString, Counted("\"\n\33[2J\xff"))
          .Add("a\nb", {2, 32}, kGgmlQ8_0, std::string(68, '\0'))
          .Add("new", {}, 99, "1234")
          .Build());
};

TEST_F(TensorsCommandTest, GivesEachThingOneLine) {
  EXPECT_EQ(cli::RunCommand(cli::TensorsCommand(), {path_}).out,
            R"(gguf: 2 tensors, 72 B

Metadata
  ids = [1, 2, 3, 4, 5, 6, ...] (7 items)
  nan = nan
  text = ""\n\x1b[2J\xff"

Tensors
  a\nb  q8_0     2x32                   68 B
  new   type_99  scalar                  4 B  (bytes only)
)");
}

TEST_F(TensorsCommandTest, JsonHasEveryValue) {
  EXPECT_EQ(absl::StrReplaceAll(
                cli::RunCommand(cli::TensorsCommand(), {path_, "--json"}).out,
                {{path_, "PATH"}, {"\uFFFD", "?"}}),
            R"({
  "format": "gguf",
  "metadata": {
    "ids": [1, 2, 3, 4, 5, 6, 7],
    "nan": null,
    "text": "\"\n\u001b[2J?"
  },
  "tensors": [
    {"name": "a\nb", "type": "q8_0", "dims": [2, 32], "decodable": true, "file": "PATH", "byte_offset": 192, "byte_size": 68},
    {"name": "new", "type": "type_99", "dims": [], "decodable": false, "file": "PATH", "byte_offset": 288, "byte_size": 4}
  ]
}
)");
}

TEST_F(TensorsCommandTest, ABadFileFailsWithItsCause) {
  const cli::CommandResult result = cli::RunCommand(
      cli::TensorsCommand(), {dir_.Write("old.gguf", "GGUF" + Bytes(1))});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, testing::HasSubstr("old.gguf: is GGUF version 1"));
}

}  // namespace
}  // namespace strake::weights_testing
