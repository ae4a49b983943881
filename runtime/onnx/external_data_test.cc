#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/onnx/importer.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/runtime/testing/onnx_writer.h"

namespace strake::onnx_writer {
namespace {

namespace fs = std::filesystem;
using ::absl_testing::StatusIs;
using ::testing::HasSubstr;
using enum absl::StatusCode;

using Entries = std::map<std::string, std::string>;

std::string External(const Entries& entries, int64_t count = 2) {
  std::string tensor = TensorHeader(/*u8*/ 2, {count}) + Integers(14, {1});
  for (const auto& [key, value] : entries) {
    tensor += Bytes(13, Bytes(1, key) + Bytes(2, value));
  }
  return tensor;
}

class ExternalDataTest : public testing::Test {
 protected:
  ExternalDataTest() {
    fs::create_directories(folder_ / "sub");
    fs::create_directories(root_.path() / "model2");
    root_.Write("model/sub/w.bin", "\1\2\3\4");
    root_.Write("model2/w.bin", "\5\6");
  }

  absl::StatusOr<Graph> Read(const std::string& graph) const {
    return ReadOnnxModel(root_.Write("model/m.onnx", Model(graph)));
  }
  absl::StatusOr<Graph> Read(const Entries& entries, int64_t count = 2) const {
    return Read(Initializer("w", External(entries, count)) + Output("w"));
  }

  const TempDir root_;
  const fs::path folder_ = root_.path() / "model";
};

TEST_F(ExternalDataTest, ReadsTheBytesNamed) {
  EXPECT_EQ(Outcome(Read({{"location", "sub/w.bin"}, {"checksum", "0"}})),
            "u8[2] 1 2");
  EXPECT_EQ(Outcome(Read({{"location", "./sub/../sub/w.bin"},
                          {"offset", "2"},
                          {"length", "2"}})),
            "u8[2] 3 4");
  const auto tensor = ReadOnnxTensor(
      root_.Write("model/t.pb", External({{"location", "sub/w.bin"}})));
  STRAKE_ASSERT_OK(tensor);
  EXPECT_EQ(Show({&*tensor, 1}), "u8[2] 1 2");
}

TEST_F(ExternalDataTest, FollowsLinksThatStayInside) {
  fs::create_symlink("sub/w.bin", folder_ / "link");
  EXPECT_EQ(Outcome(Read({{"location", "link"}, {"offset", "1"}})),
            "u8[2] 2 3");
  fs::create_directory_symlink("model", root_.path() / "alias");
  EXPECT_EQ(Outcome(ReadOnnxModel(root_.path() / "alias/m.onnx")), "u8[2] 2 3");
}

TEST_F(ExternalDataTest, NeverLeavesTheFolder) {
  fs::create_symlink("../model2/w.bin", folder_ / "file");
  fs::create_directory_symlink("../model2", folder_ / "folder");
  for (const fs::path& location :
       {fs::path("../model2/w.bin"), fs::path("sub/../../model2/w.bin"),
        fs::path("../missing"), root_.path() / "model2/w.bin", fs::path("file"),
        fs::path("folder/w.bin")}) {
    EXPECT_THAT(Read(Entries{{"location", location.string()}}),
                StatusIs(kInvalidArgument, HasSubstr("outside the model's")))
        << location;
  }
}

TEST_F(ExternalDataTest, NamesWhatIsWrong) {
  const auto expect = [&](const Entries& entries, const char* reason,
                          int64_t count = 2) {
    EXPECT_THAT(Read(entries, count).status().message(), HasSubstr(reason));
  };
  const Entries::value_type file = {"location", "sub/w.bin"};
  expect({}, R"(tensor "w": its external data has the location "")");
  expect({{"location", std::string("sub/w.bin\0x", 11)}}, "expected a path");
  expect({{"location", "gone"}}, R"("gone": No such file)");
  expect({{"location", "sub"}}, "folder");
  expect({file, {"offset", "-1"}}, R"(offset "-1")");
  expect({file, {"length", "two"}}, R"(length "two")");
  expect({file, {"length", "3"}}, "3 bytes, expected 2");
  expect({file, {"offset", "9223372036854775807"}}, "has 4 bytes");
  expect({file}, "too few for 1000000000000", 1'000'000'000'000);
  EXPECT_THAT(
      Read(Initializer("w", External({file}) + Bytes(9, "ab")) + Output("w")),
      StatusIs(kInvalidArgument, HasSubstr("external data and its own")));
}

TEST_F(ExternalDataTest, TakesNoMoreMemoryThanTheFilesHold) {
  const std::string whole = External({{"location", "sub/w.bin"}}, 4);
  const std::string tied = Initializer("a", whole) + Initializer("b", whole) +
                           Output("a") + Output("b");
  EXPECT_EQ(Outcome(Read(tied)), "u8[4] 1 2 3 4; u8[4] 1 2 3 4");
  EXPECT_THAT(
      Read(tied + Initializer("c", External({{"location", "sub/w.bin"}}))),
      StatusIs(kInvalidArgument, HasSubstr("overlaps")));
}

}  // namespace
}  // namespace strake::onnx_writer
