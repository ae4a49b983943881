// safetensors, and mapping. tools/checks/weight_files.py compares both formats
// with their own libraries.

#include "strake/tensor/tensor_file.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/file_size_limit.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/internal/weights/test_files.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using weights_testing::Bytes;
using weights_testing::Counted;
using enum absl::StatusCode;

std::string Entry(std::string_view name, std::string_view type,
                  std::string_view shape, int64_t begin, int64_t end) {
  return absl::StrCat("\"", name, R"(":{"dtype":")", type, R"(","shape":[)",
                      shape, R"(],"data_offsets":[)", begin, ",", end, "]}");
}

std::string File(const std::vector<std::string>& entries,
                 std::string_view data) {
  return Counted("{" + absl::StrJoin(entries, ",") + "}").append(data);
}

std::string Content(const TensorFile& file, std::string_view name) {
  const Buffer buffer = file.MapBytes(name).value();
  std::string bytes(buffer.byte_size(), '\0');
  STRAKE_EXPECT_OK(buffer.Download(std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

Tensor Holding(std::string_view bytes, std::string_view layout,
               const std::shared_ptr<MemorySpace>& space = HostMemory()) {
  Tensor tensor =
      Tensor::Allocate(space, Layout::Parse(layout).value()).value();
  STRAKE_EXPECT_OK(tensor.buffer().Upload(std::as_bytes(std::span(bytes))));
  return tensor;
}

auto Named(std::string_view name) { return Field(&TensorInfo::name, name); }

class TensorFileTest : public testing::Test {
 protected:
  absl::StatusOr<TensorFile> Open(std::string_view content) {
    return TensorFile::Open(dir_.Write("file", content));
  }

  // How often this process has the test's files mapped.
  int Mappings() const {
    std::ifstream maps("/proc/self/maps");
    int count = 0;
    for (std::string line; std::getline(maps, line);) {
      count += line.find(dir_.path().filename()) != std::string::npos;
    }
    return count;
  }

  TempDir dir_;
  const fs::path out_ = dir_.path() / "out";
};

TEST_F(TensorFileTest, ListsTensorsInTheOrderOfTheirData) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const TensorFile file,
      Open(File(
          {Entry("a", "U8", "2,1", 2, 4), R"("__metadata__":{"k":"\u00e9"})",
           Entry("b", "BF16", "", 0, 2), Entry("none", "F32", "0,5", 4, 4),
           (R"("new":{"shape":[4],"later":[{"dtype":1}],)"
            R"("data_offsets":[4,7],"dtype":"F6_E2M3"})")},
          "wxyz123")));
  EXPECT_EQ(file.format(), "safetensors");
  EXPECT_THAT(file.tensors(),
              ElementsAre(Named("b"), Named("a"), Named("none"), Named("new")));
  EXPECT_THAT(file.GetMetadata<std::string>("k"), IsOkAndHolds("é"));
  EXPECT_EQ(file.Map("a")->layout().ToString(), "u8[2x1] ab");
  EXPECT_EQ(file.Map("b")->dtype(), DType::kBF16);
  EXPECT_EQ(Content(file, "a"), "yz");
  EXPECT_TRUE(file.Map("none")->layout().empty());
  EXPECT_THAT(file.Map("a")->Map(Access::kWrite), StatusIs(kPermissionDenied));
  EXPECT_THAT(file.Map("c"), StatusIs(kNotFound, HasSubstr("no tensor \"c\"")));

  EXPECT_EQ(Content(file, "new"), "123");
  EXPECT_THAT(file.Map("new"),
              StatusIs(kInvalidArgument, HasSubstr("f6_e2m3")));
}

TEST_F(TensorFileTest, AHeadersLengthMayLookLikeTheStartOfJson) {
  STRAKE_EXPECT_OK(Open(Counted("{}" + std::string('{' - 2, ' '))));
}

TEST_F(TensorFileTest, RefusesBadFilesByCause) {
  const std::string a = Entry("a", "U8", "2", 0, 2);
  const auto with = [](std::string_view fields) {
    return File({absl::StrCat("\"a\":{", fields, "}")}, "");
  };
  struct Case {
    std::string content;
    absl::StatusCode code;
    std::string_view cause;
  };
  for (const auto& [content, code, cause] : {
           Case{"", kDataLoss, "has 0 bytes"},
           {Bytes<uint64_t>(3) + "{}", kDataLoss, "takes 3 bytes, but only 2"},
           {Bytes(~uint64_t{0}) + "{}", kDataLoss, "18446744073709551615"},
           {"<!DOCTYPE html>\33[2J", kInvalidArgument, "html>\\x1b"},
           {"```json\n{}", kInvalidArgument, "begins with"},
           {"version https://git-lfs.github.com", kInvalidArgument, "Git LFS"},
           {Counted(""), kInvalidArgument, "bad JSON"},
           {Counted("[]"), kInvalidArgument, "is an array, expected an object"},
           {Counted("{} x"), kInvalidArgument, "bad JSON at its byte 4"},
           {Counted(std::string("{}\0x", 4)), kInvalidArgument, "a NUL"},
           {Counted("{\"\xff\":1}"), kInvalidArgument, "UTF-8"},
           {File({R"("__metadata__":{"k":1})"}, ""), kInvalidArgument,
            "\"k\" is 1, expected a string"},
           {File({R"("__metadata__":{"k":"","k":""})"}, ""), kInvalidArgument,
            "two metadata keys"},
           {File({a}, "1"), kDataLoss, "the data ends at 1"},
           {File({a}, "123"), kInvalidArgument, "1 bytes from offset 2"},
           {File({Entry("a", "U8", "2", 1, 3)}, "123"), kInvalidArgument,
            "1 bytes from offset 0"},
           {File({a, Entry("b", "U8", "2", 1, 3)}, "123"), kInvalidArgument,
            "\"a\" and \"b\" overlap"},
           {File({a, Entry("a", "U8", "2", 2, 4)}, "1234"), kInvalidArgument,
            "two tensors are named \"a\""},
           {File({Entry("a", "U8", "1", INT64_MAX - 1, INT64_MAX)}, "1"),
            kDataLoss, "the data ends at 1"},
           {File({Entry("a", "F32", "2", 0, 4)}, "1234"), kInvalidArgument,
            "f32[2] takes 8 bytes"},
           {File({Entry("a", "U8", "0", 2, 0)}, "12"), kInvalidArgument,
            "[2, 0]"},
           {File({Entry("a", "F4", "3", 0, 2)}, "12"), kInvalidArgument,
            "within a byte"},
           {File({Entry("a", "U8", "4294967296,4294967296", 0, 0)}, ""),
            kOutOfRange, "tensor \"a\""},
           {with(R"("dtype":"F33")"), kInvalidArgument, "is \"F33\""},
           {with(R"("dtype":"U8","dtype":"U8")"), kInvalidArgument,
            "only once"},
           {with(R"("shape":[],"shape":[])"), kInvalidArgument, "only once"},
           {with(R"("dtype":"U8","shape":[])"), kInvalidArgument,
            "no \"data_offsets\""},
           {with(R"("shape":[-1])"), kInvalidArgument, "an item is -1"},
           {with(R"("shape":[1.0])"), kInvalidArgument, "an item is 1.0"},
           {with(R"("shape":[[1]])"), kInvalidArgument, "an item is an array"},
           {with(R"("shape":3)"), kInvalidArgument, "is 3, expected an array"},
           {with(R"("data_offsets":[0,1,2])"), kInvalidArgument,
            "only a start"},
           {with(R"("shape":[1,1,1,1,1,1,1,1,1,1,1,1,1])"), kResourceExhausted,
            "13 dims, over the limit of 12"},
           {with("\"x\":" + std::string(100'000, '[')), kResourceExhausted,
            "levels of nesting"},
       }) {
    EXPECT_THAT(
        Open(content),
        StatusIs(code, AllOf(StartsWith((dir_.path() / "file").native()),
                             HasSubstr(cause))));
  }
}

TEST_F(TensorFileTest, RefusesALongHeaderWithoutReadingIt) {
  const fs::path path = dir_.Write("file", Bytes<uint64_t>(100'000'001));
  fs::resize_file(path, 200'000'000);
  EXPECT_THAT(TensorFile::Open(path),
              StatusIs(kResourceExhausted, HasSubstr("limit of 100000000")));
}

TEST_F(TensorFileTest, MapsOnlyWhatIsUsedOfAHugeFile) {
  constexpr int64_t kSize = int64_t{300} << 30;
  const std::string header =
      File({Entry("big", "U8", absl::StrCat(kSize), 0, kSize),
            Entry("a", "U8", "1", kSize, kSize + 1),
            Entry("b", "U8", "2", kSize + 1, kSize + 3)},
           "");
  const fs::path path = dir_.Write("file", header);
  fs::resize_file(path, header.size() + kSize);
  std::ofstream(path, std::ios::app) << "end";

  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file, TensorFile::Open(path));
  EXPECT_EQ(Mappings(), 0);
  {
    const absl::StatusOr<Tensor> neighbours[] = {file.Map("a"), file.Map("b")};
    EXPECT_EQ(Content(file, "b"), "nd");
    EXPECT_EQ(Mappings(), 1);
  }
  EXPECT_EQ(Mappings(), 0);
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor big, file.Map("big"));
  EXPECT_EQ((*big.Read<uint8_t>())(kSize - 1), 0);
}

TEST_F(TensorFileTest, ATensorOutlivesItsFile) {
  const Tensor tensor =
      *Open(File({Entry("a", "U8", "2", 0, 2)}, "xy"))->Map("a");
  fs::remove(dir_.path() / "file");
  EXPECT_THAT(tensor.Read<uint8_t>()->span(), ElementsAre('x', 'y'));
}

TEST_F(TensorFileTest, NoticesThatTheFileHasShrunk) {
  const TensorFile file = *Open(File({Entry("a", "U8", "2", 0, 2)}, "xy"));
  fs::resize_file(dir_.path() / "file", 8);
  EXPECT_THAT(file.Map("a"), StatusIs(kDataLoss, HasSubstr("shrunk")));
}

TEST_F(TensorFileTest, ThreadsMayMapAtOnce) {
  const TensorFile file = *Open(File({Entry("a", "U8", "2", 0, 2)}, "xy"));
  const auto map = [&file] {
    for (int i = 0; i < 200; ++i) EXPECT_EQ(Content(file, "a"), "xy");
  };
  std::thread other(map);
  map();
  other.join();
}

class ShardIndexTest : public TensorFileTest {
 protected:
  void SetUp() override {
    dir_.Write("m/1",
               File({Entry("a", "U8", "1", 0, 1), Entry("b", "U8", "1", 1, 2),
                     R"("__metadata__":{"format":"pt"})"},
                    "AB"));
    dir_.Write(
        "m/sub/2",
        File({Entry("b", "U8", "1", 0, 1), Entry("c", "U8", "1", 1, 2)}, "bc"));
  }

  absl::StatusOr<TensorFile> OpenIndex(std::string_view map) {
    return TensorFile::Open(dir_.Write(
        "m/index", absl::StrCat("\uFEFF\r\n{\"metadata\":{\"total_size\":3},"
                                "\"weight_map\":{",
                                map, "}}\r\n")));
  }
};

TEST_F(ShardIndexTest, TheIndexDecidesBetweenShardsAndNoTensorIsLost) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file,
                              OpenIndex(R"("a":"./1","b":"sub/2")"));
  EXPECT_THAT(file.paths(),
              ElementsAre(dir_.path() / "m/1", dir_.path() / "m/sub/2"));
  EXPECT_EQ(Content(file, "a") + Content(file, "b") + Content(file, "c"),
            "Abc");
  EXPECT_THAT(file.GetMetadata<int64_t>("total_size"), IsOkAndHolds(3));
  EXPECT_THAT(file.GetMetadata<std::string>("format"), IsOkAndHolds("pt"));
}

TEST_F(ShardIndexTest, RefusesBadIndexesByCause) {
  const fs::path outside = dir_.Write("outside", dir_.Read("m/1"));
  fs::create_symlink(outside, dir_.path() / "m/link");
  fs::create_symlink("..", dir_.path() / "m/up");
  for (const auto& [map, cause] : std::map<std::string, std::string_view>{
           {R"("a":"../outside")", "inside the index's folder"},
           {R"("a":"sub/../../outside")", "inside the index's folder"},
           {"\"a\":\"" + outside.native() + "\"", "inside the index's folder"},
           {R"("a":"1\u0000x")", "inside the index's folder"},
           {R"("a":"")", "inside the index's folder"},
           {R"("a":"link")", "outside the index's folder"},
           {R"("a":"up/outside")", "outside the index's folder"},
           {R"("a":1)", "expected a file's name"},
           {R"("a":"1","a":"1")", "only once"},
           {R"("a":"3")", "m/3: cannot open"},
           {R"("a":"index")", "m/index: the header takes"},
           {R"("c":"1")", "\"c\" is not in \"1\""},
           {R"("a":"1","c":"sub/2")", "\"b\" is in an earlier file too"},
       }) {
    EXPECT_THAT(OpenIndex(map).status().message(), HasSubstr(cause)) << map;
  }
  EXPECT_THAT(Open(R"({"model_type": "llama"})"),
              StatusIs(kInvalidArgument, HasSubstr("no \"weight_map\"")));
}

TEST_F(ShardIndexTest, FollowsTheLinksOfHuggingFacesCache) {
  dir_.Write("m/hash", R"({"weight_map":{"a":"model-1"}})");
  fs::create_directory(dir_.path() / "snapshot");
  fs::create_symlink("../m/hash", dir_.path() / "snapshot/index");
  fs::create_symlink("../m/1", dir_.path() / "snapshot/model-1");
  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file,
                              TensorFile::Open(dir_.path() / "snapshot/index"));
  EXPECT_EQ(Content(file, "a"), "A");
}

using WriteSafetensorsTest = TensorFileTest;

TEST_F(WriteSafetensorsTest, PutsWideTypesFirstAndPadsTheHeader) {
  STRAKE_ASSERT_OK(WriteSafetensors(
      out_, {{"a", Holding("x", "u8[1]")}, {"b\"", Holding("1234", "f16[2]")}},
      {{"k", "\n"}}));
  EXPECT_EQ(dir_.Read("out"),
            Counted(absl::StrCat(R"({"__metadata__":{"k":"\n"},)",
                                 Entry("b\\\"", "F16", "2", 0, 4), ",",
                                 Entry("a", "U8", "1", 4, 5), "}  ")) +
                "1234x");
}

TEST_F(WriteSafetensorsTest, KeepsEveryTypeThatTheFormatHas) {
  std::map<std::string, Tensor> tensors;
  const std::string bytes(16, '\1');
  for (const DType dtype : kAllDTypes) {
    if (dtype == DType::kS4 || dtype == DType::kU4) continue;
    tensors[absl::StrCat(dtype)] =
        Holding(bytes, absl::StrCat(dtype, "[", 128 / BitWidth(dtype), "]"));
  }
  STRAKE_ASSERT_OK(WriteSafetensors(out_, tensors));
  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file, TensorFile::Open(out_));
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(file.Map(name)->layout(), tensor.layout());
    EXPECT_EQ(Content(file, name), bytes);
  }
}

TEST_F(WriteSafetensorsTest, TakesAnyLayoutAndSpace) {
  const auto device = *SimMemory::Create({.kind = MemoryKind::kDevice});
  STRAKE_ASSERT_OK(WriteSafetensors(
      out_, {{"columns", Holding("adbecf", "u8[2x3] ba")},
             {"device", Holding("abc", "u8[3]", device)},
             {"empty", Holding("", "f32[2x0]")},
             {"nibbles", *Holding("\x21\x43", "f4e2m1[4]").Slice(0, 1, 3)}}));
  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file, TensorFile::Open(out_));
  EXPECT_EQ(Content(file, "columns"), "abcdef");
  EXPECT_EQ(Content(file, "device"), "abc");
  EXPECT_EQ(Content(file, "nibbles"), "\x32");

  STRAKE_ASSERT_OK(WriteSafetensors(out_, {{"same", *file.Map("columns")}}));
  EXPECT_EQ(Content(*TensorFile::Open(out_), "same"), "abcdef");
  STRAKE_ASSERT_OK(WriteSafetensors(out_, {}));
  EXPECT_EQ(dir_.Read("out"), Counted("{}      "));
}

TEST_F(WriteSafetensorsTest, HoldsOneTensorAtATime) {
  MemoryPool pool = *MemoryPool::Create(HostMemory(), {.max_bytes = 1024});
  const std::vector<TensorDeclaration> declarations = {
      {"a", DType::kU8, {1024}}, {"b", DType::kF32, {256}}};
  std::vector<size_t> order;
  STRAKE_EXPECT_OK(WriteSafetensors(out_, declarations, [&](size_t index) {
    order.push_back(index);
    const auto& [name, dtype, dims] = declarations[index];
    return Tensor::Allocate(pool, *Layout::RowMajor(dtype, dims));
  }));
  EXPECT_THAT(order, ElementsAre(1, 0));
}

TEST_F(WriteSafetensorsTest, AFailureNamesItsCauseAndLeavesTheOldFile) {
  dir_.Write("out", "old");
  const Tensor byte = Holding("x", "u8[1]");
  const auto write = [&](const std::vector<TensorDeclaration>& declarations,
                         const absl::StatusOr<Tensor>& tensor) {
    return WriteSafetensors(out_, declarations, [&](size_t) { return tensor; });
  };
  const TensorDeclaration a = {"a", DType::kU8, {1}};
  for (const auto& [status, cause] : {
           std::pair(write({a, a}, byte), "\"a\": the name is taken"),
           {write({{"__metadata__", DType::kU8}}, byte), "the name is taken"},
           {write({{"\xff", DType::kU8}}, byte), "not UTF-8"},
           {WriteSafetensors(out_, {}, {{"k", "\xc3"}}), "not UTF-8"},
           {write({{"a", DType::kS4, {2}}}, byte), "safetensors has no s4"},
           {write({{"a", DType::kF4E2M1, {3}}}, byte), "within a byte"},
           {write({{"a", DType::kU8, {-1}}}, byte), "-1"},
           {write({{"a", DType::kU8, {2}}}, byte), "was declared u8[2]"},
           {write({a}, absl::AbortedError("mine")), "mine"},
           {WriteSafetensors(out_, {{"a", Tensor()}}), "moved from"},
       }) {
    EXPECT_THAT(status.message(), HasSubstr(cause));
  }
  absl::Status on_a_full_disk;
  {
    const ScopedFileSizeLimit limit(64);
    on_a_full_disk = write({a}, byte);
  }
  EXPECT_THAT(on_a_full_disk.message(), HasSubstr("out: cannot write"));
  EXPECT_THAT(dir_.List(), ElementsAre("out"));
  EXPECT_EQ(dir_.Read("out"), "old");
}

}  // namespace
}  // namespace strake
