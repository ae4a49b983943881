// tools/checks/numpy_files.py compares the same code with NumPy itself.

#include "strake/tensor/npy.h"

#include <cstddef>
#include <filesystem>
#include <locale>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using enum absl::StatusCode;

Layout Of(std::string_view text) { return Layout::Parse(text).value(); }

// Borrows `bytes`.
Tensor Over(std::string_view bytes, std::string_view layout) {
  return Tensor::Create(*Buffer::WrapHost(std::as_bytes(std::span(bytes))),
                        Of(layout))
      .value();
}

std::string BytesOf(const Tensor& tensor) {
  const HostMapping mapping = tensor.Map(Access::kRead).value();
  return {reinterpret_cast<const char*>(mapping.bytes().data()),
          mapping.bytes().size()};
}

std::string File(std::string_view dict, std::string_view data, char major = 1) {
  std::string file = "\x93NUMPY";
  file += {major, 0};
  for (int byte = 0; byte < (major == 1 ? 2 : 4); ++byte) {
    file += static_cast<char>(dict.size() >> (8 * byte));
  }
  return absl::StrCat(file, dict, data);
}

std::string Dict(std::string_view descr, std::string_view shape,
                 std::string_view fortran_order = "False") {
  return absl::StrCat("{'descr': '", descr,
                      "', 'fortran_order': ", fortran_order,
                      ", 'shape': ", shape, ", }");
}

class NpyTest : public testing::Test {
 protected:
  absl::StatusOr<Tensor> Read(std::string_view file,
                              const NpyReadOptions& options = {}) {
    return ReadNpy(dir_.Write("a.npy", file), options);
  }

  std::string Written(const Tensor& tensor) {
    STRAKE_EXPECT_OK(WriteNpy(dir_.path() / "a.npy", tensor));
    return dir_.Read("a.npy");
  }

  TempDir dir_;
};

TEST_F(NpyTest, MirrorsAnImage) {
  const std::filesystem::path path =
      dir_.Write("image.npy", File(Dict("|u1", "(2, 3)"), "abcdef"));
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor image, ReadNpy(path));
  STRAKE_ASSERT_OK(WriteNpy(path, *image.Reverse(/*axis=*/-1)));
  EXPECT_EQ(BytesOf(*ReadNpy(path)), "cbafed");
}

TEST_F(NpyTest, WritesTheBytesThatNumPyDoes) {
  std::string dict = Dict("<i2", "(3,)");
  dict.resize(117, ' ');
  EXPECT_EQ(Written(Over("aabbcc", "s16[3]")), File(dict + "\n", "aabbcc"));
}

TEST_F(NpyTest, ReadsEveryVersionAndByteOrder) {
  for (const char major : {'\1', '\2', '\3'}) {
    EXPECT_EQ(BytesOf(*Read(File(Dict("<f4", "(2,)"), "abcdefgh", major))),
              "abcdefgh");
    EXPECT_EQ(BytesOf(*Read(File(Dict(">f4", "(2,)"), "abcdefgh", major))),
              "dcbahgfe");
  }
}

TEST_F(NpyTest, KeepsFortranOrderBothWays) {
  const std::string dict = Dict("|u1", "(2, 3)", "True");
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(File(dict, "adbecf")));
  EXPECT_EQ(tensor.layout(), Of("u8[2x3] ba"));
  EXPECT_THAT(Written(tensor), AllOf(HasSubstr(dict), EndsWith("\nadbecf")));
}

TEST_F(NpyTest, ReadsHeadersOfOtherWriters) {
  for (const std::string_view dict : {
           R"({"shape":(1,2),"fortran_order":False,"descr":"u1"})",
           "{u'descr': u'B', u'fortran_order': False, u'shape': (1, 2)}",
           "{'descr': '<u1', 'fortran_order': False, 'shape': (1L, 2L), }\n",
           " { 'descr' : '=u1' ,\n'fortran_order' : False , 'shape' : ( 1 , 2 "
           ", "
           ") }\r\n",
       }) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(File(dict, "ab")));
    EXPECT_EQ(tensor.layout(), Of("u8[1x2]"));
  }
}

TEST_F(NpyTest, ReadsTheFirstOfSeveralArrays) {
  const std::string file =
      File(Dict(">u2", "(2,)"), "abcd") + File(Dict("|u1", "(1,)"), "e");
  STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor, Read(file));
  EXPECT_EQ(BytesOf(tensor), "badc");
  EXPECT_EQ(tensor.buffer().byte_size(), 4);
}

TEST_F(NpyTest, EveryDTypeAndRankSurvives) {
  const std::string bytes(64, '\1');
  for (const DType dtype : kAllDTypes) {
    for (const std::string_view dims :
         {"[2x4]", "[0x2]", "[1x1x1x1x1x1x1x1x1x1x1x2]", "[]"}) {
      if (BitWidth(dtype) == 4 && dims == "[]") continue;
      const Tensor tensor = Over(bytes, absl::StrCat(dtype, dims));
      STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor read,
                                  Read(Written(tensor), {.dtype = dtype}));
      EXPECT_EQ(read.layout(), tensor.layout());
      EXPECT_EQ(BytesOf(read), BytesOf(tensor));
    }
  }
}

TEST_F(NpyTest, StoresTypesThatNumPyLacksAsUnsigned) {
  EXPECT_THAT(Written(Over("abcd", "bf16[2]")), HasSubstr(Dict("<u2", "(2,)")));
  EXPECT_THAT(Written(Over("ab", "f8e5m2[2]")), HasSubstr(Dict("|u1", "(2,)")));
  EXPECT_THAT(Written(Over("abcd", "s4[2x4]")),
              HasSubstr(Dict("|u1", "(2, 2)")));
  // The spare half of the last byte is not the tensor's.
  EXPECT_THAT(Written(Over("\x21\xf3", "u4[1x3]")),
              AllOf(HasSubstr(Dict("|u1", "(2,)")), EndsWith("\n\x21\x03")));
}

TEST_F(NpyTest, ReadsUntypedItemsOnlyAsAGivenType) {
  const std::string file = File(Dict("<V2", "(2,)"), "abcd");
  EXPECT_THAT(Read(file), StatusIs(kInvalidArgument, HasSubstr("untyped")));
  EXPECT_EQ(Read(file, {.dtype = DType::kBF16})->layout(), Of("bf16[2]"));
  EXPECT_THAT(Read(file, {.dtype = DType::kF32}),
              StatusIs(kInvalidArgument, HasSubstr("16 bits, but f32 has 32")));
  EXPECT_THAT(Read(File(Dict("<f2", "(1,)"), "ab"), {.dtype = DType::kBF16}),
              StatusIs(kInvalidArgument, HasSubstr("holds f16")));
}

TEST_F(NpyTest, ReadsNumPysLettersAndNamesOfTypes) {
  for (const auto& [descr, dtype] :
       std::vector<std::pair<std::string_view, std::string_view>>{
           {"?", "bool"},
           {"b", "s8"},
           {"B", "u8"},
           {"|b1", "bool"},
           {"<f", "f32"},
           {"float32", "f32"},
           {"float", "f64"},
           {"=e", "f16"},
           {"i04", "s32"},
           {"<q", "s64"},
           {"u8", "u64"},
           {"uint8", "u8"},
           {"ushort", "u16"},
           {"bfloat16", "bf16"},
           {"float8_e5m2", "f8e5m2"}}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                                Read(File(Dict(descr, "(1,)"), "abcdefgh")));
    EXPECT_EQ(tensor.layout(), Of(absl::StrCat(dtype, "[1]"))) << descr;
  }
  EXPECT_EQ(BytesOf(*Read(File(Dict(">f", "(1,)"), "abcd"))), "dcba");
  for (const std::string_view descr : {"f32", "s8", "S8", "U8", "bf16", "g"}) {
    EXPECT_THAT(Read(File(Dict(descr, "()"), "abcdefgh")),
                StatusIs(kUnimplemented, HasSubstr(descr)));
  }
}

TEST_F(NpyTest, Int8AndUntypedItemsHoldOneFourBitValueEach) {
  // 1, -2, 3, 7, as ml_dtypes saves its int4 and as int8.
  for (const std::string& file :
       {File(Dict("<V1", "(2, 2)"), "\1\x0e\3\7"),
        File(Dict("int4", "(2, 2)"), "\1\x0e\3\7"),
        File(Dict("|i1", "(2, 2)"), "\1\xfe\3\7"),
        File(Dict("|i1", "(2, 2)", "True"), "\1\3\xfe\7")}) {
    STRAKE_ASSERT_OK_AND_ASSIGN(const Tensor tensor,
                                Read(file, {.dtype = DType::kS4}));
    EXPECT_EQ(tensor.layout(), Of("s4[2x2]"));
    EXPECT_EQ(BytesOf(tensor), "\xe1\x73");
  }
  EXPECT_EQ(BytesOf(*Read(File(Dict("|i1", "(3,)"), "\1\x0f\x08"),
                          {.dtype = DType::kU4})),
            "\xf1\x08");
}

TEST_F(NpyTest, RefusesAnItemThatIsNoFourBitValue) {
  const auto read = [&](std::string_view descr, char item, DType dtype) {
    return Read(File(Dict(descr, "(2,)"), std::string{1, item}), {dtype});
  };
  EXPECT_THAT(read("|i1", 8, DType::kS4),
              StatusIs(kInvalidArgument, HasSubstr("item 1 is 8")));
  EXPECT_THAT(read("|i1", '\xff', DType::kU4),
              StatusIs(kInvalidArgument, HasSubstr("item 1 is -1")));
  EXPECT_THAT(read("|V1", 16, DType::kU4),
              StatusIs(kInvalidArgument, HasSubstr("saved as uint8")));
  EXPECT_THAT(read("int4", 1, DType::kS8),
              StatusIs(kInvalidArgument, HasSubstr("holds s4")));
}

TEST_F(NpyTest, FourBitPairsStayTogetherInFortranOrder) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Tensor tensor,
      Read(File(Dict("|u1", "(2, 2)", "True"), "acbd"), {.dtype = DType::kU4}));
  EXPECT_EQ(tensor.layout(), Of("u4[2x4]"));
  EXPECT_EQ(BytesOf(tensor), "abcd");
}

TEST_F(NpyTest, WritesTheLogicalArrayOfAnyLayoutAndSpace) {
  EXPECT_THAT(Written(Over("abc.def.", "u8[2x3] aB4b")), EndsWith("\nabcdef"));
  EXPECT_THAT(Written(Over("a", "u8[3] strides:0")), EndsWith("\naaa"));
  const Tensor on_device = *Tensor::Allocate(
      *SimMemory::Create({.kind = MemoryKind::kDevice}), Of("u8[2]"));
  STRAKE_ASSERT_OK(Copy(Over("ab", "u8[2]"), on_device));
  EXPECT_THAT(Written(on_device), EndsWith("\nab"));
}

TEST_F(NpyTest, AFailedWriteLeavesNoFile) {
  const std::filesystem::path path = dir_.path() / "a.npy";
  for (const Tensor& tensor : {Over("ab", "u8[2] opaque:npu:2:"), Tensor()}) {
    EXPECT_THAT(WriteNpy(path, tensor),
                StatusIs(kInvalidArgument, StartsWith(path.native())));
  }
  EXPECT_THAT(dir_.List(), IsEmpty());
}

TEST_F(NpyTest, IgnoresAGlobalLocaleThatGroupsDigits) {
  struct Grouping : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
  };
  const std::string bytes(size_t{2621} * 401, 'a');
  const std::locale previous =
      std::locale::global(std::locale(std::locale(), new Grouping));
  const absl::StatusOr<Tensor> read =
      Read(Written(Over(bytes, "u8[2621x401]")));
  std::locale::global(previous);
  STRAKE_ASSERT_OK(read);
  EXPECT_THAT(read->dims(), ElementsAre(2621, 401));
}

TEST_F(NpyTest, RefusesWithTheReason) {
  struct Case {
    std::string file;
    absl::StatusCode code;
    std::string_view reason;
  };
  const std::vector<Case> cases = {
      {"", kInvalidArgument, "not a .npy file"},
      {"PK\3\4", kInvalidArgument, ".npz"},
      {File(Dict("|u1", "()"), "a", 4), kUnimplemented, "version is 4.0"},
      {File(std::string((1 << 20) + 1, ' '), "", 2), kInvalidArgument, "1 MiB"},
      {File(Dict("<c8", "()"), ""), kUnimplemented, "complex"},
      {File(Dict("<f16", "()"), ""), kUnimplemented, "extended-precision"},
      {File(Dict("<U3", "()"), ""), kUnimplemented, "text"},
      {File(Dict("<M8[s]", "()"), ""), kUnimplemented, "dates"},
      {File(Dict("|O", "()"), ""), kUnimplemented, "pickled"},
      {File(Dict("", "()"), ""), kUnimplemented, "unknown type"},
      {File("{'descr': [('a', '<f4')]}", ""), kUnimplemented, "structured"},
      {File(Dict("|u1", "(3,)"), "ab"), kDataLoss, "has 2 bytes of data"},
      {File(Dict("<f8", "(1099511627776,)"), ""), kDataLoss, "8796093022208"},
      {File(Dict("<f8", "(4294967296, 4294967296)"), ""), kDataLoss, "2^63"},
      {File(Dict("|u1", "(-1,)"), ""), kInvalidArgument, "expected a dim"},
      {File(Dict("|u1", "(1 1)"), "a"), kInvalidArgument, "expected a comma"},
      {File(Dict("|u1", "(1,1,1,1,1,1,1,1,1,1,1,1,1)"), "a"), kInvalidArgument,
       "rank is 13, expected at most 12"},
      {File(Dict("|u1", "()", "1"), "a"), kInvalidArgument, "True or False"},
      {File(Dict("|u1", "()") + "x", "a"), kInvalidArgument, "its end"},
      {File("{'shape': ()}", ""), kInvalidArgument, "lacks the key \"descr\""},
      {File("{'shape': (), 'shape': ()}", ""), kInvalidArgument, "repeats"},
      {File("{'\x1b': 1}", ""), kInvalidArgument, "unknown key \"\\x1b\""},
  };
  for (const auto& [file, code, reason] : cases) {
    EXPECT_THAT(Read(file),
                StatusIs(code, AllOf(StartsWith(dir_.path().native()),
                                     HasSubstr(reason))));
  }
}

TEST_F(NpyTest, ReadsUpToTheLimits) {
  std::string dict = Dict("|u1", "(1,1,1,1,1,1,1,1,1,1,1,2)");
  dict.resize(1 << 20, ' ');
  EXPECT_EQ(BytesOf(Read(File(dict, "ab", 2)).value()), "ab");
}

TEST_F(NpyTest, RefusesEveryTruncation) {
  const std::string dict = Dict("<u2", "(1, 2)");
  const std::string file = File(dict, "abcd");
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_FALSE(Read(file.substr(0, size)).ok()) << size;
  }
  for (size_t size = 0; size < dict.size(); ++size) {
    EXPECT_THAT(Read(File(dict.substr(0, size), "abcd")),
                StatusIs(kInvalidArgument));
  }
}

}  // namespace
}  // namespace strake
