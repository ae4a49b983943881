#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/internal/weights/json.h"
#include "strake/tensor/internal/weights/test_files.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/quantized_tensor.h"
#include "strake/tensor/tensor.h"
#include "strake/tensor/tensor_file.h"

namespace strake::weights_testing {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

std::string Array(uint32_t type, uint64_t count, std::string_view items = "") {
  return Bytes(type, count).append(items);
}

class GgufTest : public testing::Test {
 protected:
  absl::StatusOr<TensorFile> Open(std::string_view content) {
    return TensorFile::Open(dir_.Write("file", content));
  }

  TempDir dir_;
};

TEST_F(GgufTest, ReadsEveryTypeOfMetadata) {
  const std::string longer_than_the_buffer(200'000, 'x');
  GgufBuilder gguf = {.version = 2};
  gguf.Key("a", kU8, "\xff")
      .Key("b", kS8, "\xff")
      .Key("c", kU16, Bytes<uint16_t>(65535))
      .Key("d", kS16, Bytes<int16_t>(-2))
      .Key("e", kU32, Bytes(~0U))
      .Key("f", kS32, Bytes(-3))
      .Key("long", kString, Counted(longer_than_the_buffer))
      .Key("g", kU64, Bytes(~uint64_t{0}))
      .Key("h", kS64, Bytes<int64_t>(-4))
      .Key("i", kF32, Bytes(1e-5F))
      .Key("j", kF64, Bytes(2.0))
      .Key("k", kBool, "\1")
      .Key("l", kArray, Array(kString, 2, Counted("é") + Counted("")))
      .Key("m", kArray, Array(kArray, 2, Array(kU8, 1, "\7") + Array(kF32, 0)));
  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file, Open(gguf.Header()));
  std::string values;
  for (const auto& [key, value] : file.metadata()) {
    if (key != "long") values += weights_internal::ToJson(value) + " ";
  }
  EXPECT_EQ(values,
            "255 -1 65535 -2 4294967295 -3 18446744073709551615 -4 1e-05 2.0 "
            "true [\"é\", \"\"] [[7], []] ");

  EXPECT_THAT(file.GetMetadata<std::string>("long"),
              IsOkAndHolds(longer_than_the_buffer));
  EXPECT_THAT(file.GetMetadata<double>("a"), IsOkAndHolds(255));
  EXPECT_THAT(file.GetMetadata<bool>("k", false), IsOkAndHolds(true));
  EXPECT_THAT(file.GetMetadata<std::vector<std::string>>("l"),
              IsOkAndHolds(ElementsAre("é", "")));
  EXPECT_THAT(file.GetMetadata<int64_t>("z", 9), IsOkAndHolds(9));
  EXPECT_THAT(file.GetMetadata<int64_t>("z"), StatusIs(kNotFound));
  EXPECT_THAT(file.GetMetadata<int64_t>("g", 9), StatusIs(kInvalidArgument));
  EXPECT_THAT(file.GetMetadata<int64_t>("j"),
              StatusIs(kInvalidArgument, HasSubstr("\"j\": is 2.0, expected")));
  EXPECT_THAT(file.GetMetadata<std::vector<double>>("l"),
              StatusIs(kInvalidArgument, HasSubstr("item 0: is \"é\"")));
}

TEST_F(GgufTest, MapsPlainTensorsAndBlocks) {
  GgufBuilder gguf = {.alignment = 64};
  gguf.Key("general.alignment", kU32, Bytes(64))
      .Add("plain", {3, 1}, kGgmlS32, Bytes(1, 2, 3))
      .Add("blocks", {1, 32}, kGgmlQ4_0,
           Bytes<uint16_t>(0x3800) + "\xF0" + std::string(15, '\x88'));
  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file, Open(gguf.Build()));
  EXPECT_EQ(file.format(), "gguf");
  EXPECT_EQ(file.Find("plain")->type, "s32");
  EXPECT_THAT(file.MapQuantized("plain")->dims(), ElementsAre(3, 1));
  EXPECT_THAT(file.Map("plain")->Read<int32_t>()->span(), ElementsAre(1, 2, 3));

  EXPECT_THAT(file.Map("blocks"),
              StatusIs(kInvalidArgument, HasSubstr("q4_0")));
  STRAKE_ASSERT_OK_AND_ASSIGN(const QuantizedTensor blocks,
                              file.MapQuantized("blocks"));
  const Tensor values =
      *Tensor::Allocate(HostMemory(), *Layout::RowMajor(DType::kF32, {1, 32}));
  STRAKE_ASSERT_OK(Copy(blocks, values));
  std::vector<float> expected(32);
  expected[0] = -4;
  expected[16] = 3.5;
  EXPECT_THAT(values.Read<float>()->span(),
              testing::ElementsAreArray(expected));
}

TEST_F(GgufTest, ListsTypesThatItCannotDecode) {
  GgufBuilder gguf;
  gguf.Add("new", {7}, 99, "1234")
      .Add("known", {32}, kGgmlIq4Nl, std::string(18, 'x'))
      .Add("last", {7}, 99, "12345");
  STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file, Open(gguf.Build()));
  std::string found;
  for (const TensorInfo& tensor : file.tensors()) {
    absl::StrAppend(&found, tensor.type, ":",
                    file.MapBytes(tensor.name)->byte_size(), " ");
    EXPECT_THAT(file.MapQuantized(tensor.name),
                StatusIs(kUnimplemented, HasSubstr(tensor.type)));
  }
  EXPECT_EQ(found, "type_99:32 iq4_nl:18 type_99:5 ");
}

TEST_F(GgufTest, RefusesAFileThatIsCutAnywhere) {
  const std::string whole =
      GgufBuilder()
          .Key("k", kArray, Array(kString, 1, Counted("v")))
          .Add("t", {2}, kGgmlS8, "xy")
          .Build();
  STRAKE_EXPECT_OK(Open(whole));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(Open(whole.substr(0, size)), StatusIs(kDataLoss)) << size;
  }
}

TEST_F(GgufTest, RefusesBadFilesByCause) {
  using G = GgufBuilder;
  constexpr uint64_t kHuge = uint64_t{1} << 62;
  std::string nested = Array(kU8, 0);
  for (int i = 0; i < 16; ++i) nested = Array(kArray, 1, nested);
  const G one = G().Add("a", {40}, kGgmlS8, std::string(40, 'x'));
  struct Case {
    GgufBuilder gguf;
    absl::StatusCode code;
    std::string_view cause;
  };
  for (const auto& [gguf, code, cause] : {
           Case{{.version = 1}, kUnimplemented, "version 1"},
           {{.version = 4}, kUnimplemented, "version 4"},
           {{.version = 3 << 24}, kUnimplemented, "big-endian"},
           {{.tensor_count = kHuge}, kDataLoss, "4611686018427387904 tensors"},
           {{.key_count = ~uint64_t{0}}, kDataLoss, "metadata keys do not fit"},
           {G().Key("k", kString, Bytes(kHuge)), kDataLoss, "metadata \"k\": "},
           {G().Key("k", kArray, Array(kU64, kHuge)), kDataLoss, "array items"},
           {G().Key("k", kArray, nested), kResourceExhausted, "17 levels"},
           {G().Key("k", 13, "x"), kInvalidArgument, "value type is 13"},
           {G().Key("k", kBool, "\2"), kInvalidArgument, "a bool is 2"},
           {G().Key("k", kU8, "1").Key("k", kU8, "1"), kInvalidArgument,
            "two metadata keys"},
           {G().Key("general.alignment", kU32, Bytes(0)), kInvalidArgument,
            "alignment is 0"},
           {G().Key("general.alignment", kU32, Bytes(24)), kInvalidArgument,
            "power of two"},
           {G().Key("general.alignment", kString, Counted("32")),
            kInvalidArgument, "is \"32\""},
           {G().Record("a", std::vector<uint64_t>(13, 1), kGgmlS8, 0),
            kResourceExhausted, "13 dims"},
           {G().Record("a", {2 * kHuge}, kGgmlS8, 0), kOutOfRange, "a dim is"},
           {G().Record("a", {kHuge, 32}, kGgmlQ8_0, 0), kOutOfRange, "\"a\""},
           {G().Record("a", {1}, kGgmlS8, ~uint64_t{31}), kOutOfRange,
            "offset"},
           {G().Record("a", {32, 48}, kGgmlQ4_0, 0), kInvalidArgument,
            "a row has 48 elements"},
           {G().Record("a", {1}, 99, 0), kDataLoss, "the data ends at 0"},
           {G(one).Record("b", {1}, kGgmlS8, kHuge), kDataLoss, "\"b\" takes"},
           {G(one).Record("b", {1}, kGgmlS8, 4), kInvalidArgument,
            "multiple of 32"},
           {G(one).Record("b", {1}, kGgmlS8, 32), kInvalidArgument, "overlap"},
           {G(one).Record("b", {1}, 99, 0), kInvalidArgument, "overlap"},
           {G(one).Add("a", {1}, kGgmlS8, "x"), kInvalidArgument,
            "two tensors"},
       }) {
    EXPECT_THAT(Open(gguf.Build()), StatusIs(code, HasSubstr(cause)));
  }
}

TEST_F(GgufTest, ALargeFileDoesNotLiftTheLimits) {
  using G = GgufBuilder;
  for (const G& gguf : {G{.tensor_count = (1 << 20) + 1}, G{.key_count = 65537},
                        G().Key("k", kArray, Array(kU8, (1 << 22) + 1)),
                        G().Key("k", kString, Bytes<uint64_t>(100'000'000))}) {
    const std::filesystem::path path = dir_.Write("file", gguf.Header());
    std::filesystem::resize_file(path, 1 << 30);
    EXPECT_THAT(TensorFile::Open(path),
                StatusIs(kResourceExhausted, HasSubstr("over the limit")));
  }
}

class SplitGgufTest : public GgufTest {
 protected:
  static GgufBuilder Part(uint16_t number, uint16_t count = 2,
                          int tensors = 2) {
    return GgufBuilder()
        .Key("split.no", kU16, Bytes(number))
        .Key("split.count", kU16, Bytes(count))
        .Key("split.tensors.count", kS32, Bytes(tensors));
  }

  const std::filesystem::path first_ = dir_.Write(
      "m-00001-of-00002.gguf",
      Part(0).Key("k", kU8, "\7").Add("a", {1}, kGgmlS8, "A").Build());
  const std::filesystem::path second_ = dir_.path() / "m-00002-of-00002.gguf";
};

TEST_F(SplitGgufTest, AnyPartOpensTheModel) {
  dir_.Write(second_.filename().native(),
             Part(1).Add("b", {1}, kGgmlS8, "B").Build());
  for (const std::filesystem::path& path : {first_, second_}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const TensorFile file, TensorFile::Open(path));
    EXPECT_THAT(file.paths(), ElementsAre(first_, second_));
    EXPECT_THAT(file.GetMetadata<int64_t>("k"), IsOkAndHolds(7));
    EXPECT_THAT(file.Map("a")->Read<int8_t>()->span(), ElementsAre('A'));
    EXPECT_THAT(file.Map("b")->Read<int8_t>()->span(), ElementsAre('B'));
  }
}

TEST_F(SplitGgufTest, AMergedModelIsWhole) {
  STRAKE_EXPECT_OK(Open(Part(0, /*count=*/0).Build()));
}

TEST_F(SplitGgufTest, RefusesPartsThatDoNotBelongTogether) {
  EXPECT_THAT(TensorFile::Open(first_),
              StatusIs(kNotFound, HasSubstr("m-00002-of-00002.gguf")));
  const auto with_second = [this](const GgufBuilder& part) {
    dir_.Write(second_.filename().native(), part.Build());
    return std::string(TensorFile::Open(first_).status().message());
  };
  EXPECT_THAT(with_second(Part(0)), HasSubstr("is part 1 of 2"));
  EXPECT_THAT(with_second(Part(1, 3)), HasSubstr("is part 2 of 3"));
  EXPECT_THAT(with_second(Part(2)), HasSubstr("split.no is 2"));
  EXPECT_THAT(with_second({}), HasSubstr("is a whole model"));
  EXPECT_THAT(with_second(Part(1)), HasSubstr("the parts hold 1 tensors"));
  EXPECT_THAT(with_second(Part(1).Add("a", {1}, kGgmlS8, "B")),
              HasSubstr("in an earlier file too"));
  EXPECT_THAT(Open(Part(0).Build()).status().message(),
              HasSubstr("its name needs -00001-of-00002"));
  EXPECT_THAT(Open(Part(0, 4097).Build()), StatusIs(kResourceExhausted));
}

}  // namespace
}  // namespace strake::weights_testing
