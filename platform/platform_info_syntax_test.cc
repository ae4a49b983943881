// One test or more for each row of the syntax table in docs/platform-format.md.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/testing/heap_counter.h"
#include "strake/platform/testing/status.h"

namespace strake {
namespace {

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using namespace std::string_view_literals;

constexpr std::string_view kHead = "[version]\nSoC_version=Demo\n";

// `body` starts on line 3.
absl::StatusOr<PlatformInfo> ParseBody(std::string_view body) {
  return PlatformInfo::Parse(absl::StrCat(kHead, body), "a.ini");
}

std::vector<std::string> Texts(const auto& problems) {
  std::vector<std::string> texts;
  texts.reserve(problems.size());
  for (const PlatformProblem& one : problems) texts.push_back(one.ToString());
  return texts;
}

std::vector<std::string> CheckBody(std::string_view body) {
  return Texts(PlatformInfo::Check(absl::StrCat(kHead, body), "a.ini"));
}

auto FailsWith(std::string_view start) {
  return StatusIs(absl::StatusCode::kInvalidArgument,
                  StartsWith(std::string(start)));
}

TEST(PlatformSyntaxTest, LayoutOfTheTextMeansNothing) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo clean,
                              ParseBody("[SoCInfo]\nai_core_cnt=4\n"));
  const std::string spaces(1 << 20, ' ');
  for (const std::string& text : std::vector<std::string>{
           "\n\n[version]\n \t\nSoC_version=Demo\n\n[SoCInfo]\nai_core_cnt=4\n",
           " [ version ]\n\tSoC_version = Demo \n[SoCInfo]\n ai_core_cnt\t= 4",
           "[version]\r\nSoC_version=Demo\r\n[SoCInfo]\r\nai_core_cnt=4\r\n",
           "[version]\rSoC_version=Demo\r[SoCInfo]\rai_core_cnt=4\r",
           "\uFEFF[version]\nSoC_version=Demo\n[SoCInfo]\nai_core_cnt=4",
           "\uFEFF# A\n[version]\nSoC_version=Demo\n[SoCInfo]\nai_core_cnt=4",
           "[version]\nSoC_version=Demo\u3000#\n[SoCInfo]\nai_core_cnt\u00A0=4",
           absl::StrCat(kHead, "[SoCInfo]\nai_core_cnt", spaces, "=4", spaces),
       }) {
    SCOPED_TRACE(text.substr(0, 80));
    STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo info,
                                PlatformInfo::Parse(text));
    EXPECT_EQ(info.ToText(), clean.ToText());
    EXPECT_EQ(info.spec().soc.ai_core_count, 4);
    EXPECT_THAT(info.warnings(), IsEmpty());
  }
}

TEST(PlatformSyntaxTest, CommentsStartALineOrFollowWhiteSpace) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      ParseBody("# a=1\n  ; b=2\n[X] ; 注释\nc=3 # x=y\nd=4\t;\ne=C#;5\nf= #\n"
                "g=#6\nh=a=b"));
  EXPECT_EQ(info.ToText(),
            absl::StrCat(kHead, "\n[X]\nc=3\nd=4\ne=C#;5\nf=\ng=#6\nh=a=b\n"));
}

TEST(PlatformSyntaxTest, LetterCaseOfNamesIsKeptForDisplayOnly) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      PlatformInfo::Parse("[VERSION]\nsoc_version=DEMO\n[socinfo]\nL2_Size=8"));
  EXPECT_EQ(info.spec().soc.l2_bytes, 8);
  EXPECT_EQ(info.GetText("SoCInfo", "l2_SIZE"), "8");
  EXPECT_EQ(info.name(), "DEMO");
  EXPECT_EQ(info.sections()[1].name, "socinfo");
  EXPECT_EQ(info.sections()[1].entries[0].key, "L2_Size");
  EXPECT_THAT(ParseBody("[SoCInfo]\nl2_size=8"), IsOkAndHolds(info));
}

TEST(PlatformSyntaxTest, AnEmptyValueIsNotStated) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      ParseBody("[SoCInfo]\nmemory_size=\nl2_size=0\nl2_size=\nai_cpu_cnt=\n"
                "ai_cpu_cnt=2\n[DtypeMKN]\nDefault=\n"));
  EXPECT_EQ(info.spec().soc.memory_bytes, std::nullopt);
  EXPECT_EQ(info.GetText("SoCInfo", "memory_size"), std::nullopt);
  EXPECT_EQ(info.spec().soc.l2_bytes, 0);
  EXPECT_EQ(info.spec().soc.ai_cpu_count, 2);
  EXPECT_EQ(info.GetText("SoCInfo", "ai_cpu_cnt"), "2");
  EXPECT_THAT(info.spec().matrix_blocks, IsEmpty());
  EXPECT_THAT(info.warnings(), IsEmpty());
}

TEST(PlatformSyntaxTest, UnknownSectionsAndKeysAreKept) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      ParseBody("Arch=7\n[New]\nl2_size=32KB\n[DtypeMKN]\nnote=x"));
  EXPECT_EQ(info.GetText("version", "Arch"), "7");
  EXPECT_EQ(info.GetText("New", "l2_size"), "32KB");
  EXPECT_EQ(info.GetText("DtypeMKN", "note"), "x");
  EXPECT_THAT(info.warnings(), IsEmpty());
}

TEST(PlatformSyntaxTest, RepeatedSectionsMerge) {
  STRAKE_ASSERT_OK_AND_ASSIGN(const PlatformInfo info,
                              ParseBody("[A]\nx=1\n[B]\n[a]\ny=2"));
  EXPECT_EQ(info.ToText(), absl::StrCat(kHead, "\n[A]\nx=1\ny=2\n\n[B]\n"));
}

TEST(PlatformSyntaxTest, AnEqualRepeatIsSilent) {
  EXPECT_THAT(CheckBody("soc_version=DEMO\n[SoCInfo]\nl2_size=8\nL2_SIZE=08\n"
                        "x=1,2\nx=1, 2\n[AICoreintrinsicDtypeMap]\n0=add|a,b\n"
                        "0=mul|a\n1=ADD | b, a"),
              IsEmpty());
}

TEST(PlatformSyntaxTest, TheFirstOfTwoValuesWinsInBothViews) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      ParseBody("[VectorCoreSpec]\nvector_reg_width=8\nvector_reg_size=9\n"
                "[AICoreintrinsicDtypeMap]\n0=add|a\n1=add|b\n"
                "[DtypeMKN]\nDT_FLOAT=1,2,3\nDT_FLOAT32=4,5,6"));
  EXPECT_EQ(info.spec().vector_core.vector_register_bytes, 8);
  EXPECT_EQ(info.GetText("VectorCoreSpec", "vector_reg_size"), "8");
  EXPECT_EQ(info.GetText("AICoreintrinsicDtypeMap", "add"), "a");
  EXPECT_EQ(info.GetText("DtypeMKN", "DT_FLOAT32"), "1,2,3");
  EXPECT_THAT(Texts(info.warnings()),
              ElementsAre("a.ini:5: warning: vector_reg_size: '9' on line 5 "
                          "differs from '8' on line 4; the first is used",
                          HasSubstr("add: 'b' on line 8 differs from 'a' on "
                                    "line 7"),
                          HasSubstr("line 10")));
}

TEST(PlatformSyntaxTest, MalformedLinesAreErrors) {
  EXPECT_THAT(ParseBody("\r\n\r\ncores 4"),
              FailsWith("a.ini:5: found 'cores 4', expected key=value"));
  EXPECT_THAT(ParseBody("[SoCInfo"),
              FailsWith("a.ini:3: found '[SoCInfo', expected ']'"));
  for (const char* line :
       {"[", "[ ]", "[A] b", "[A]]", "=4", "a: 4", "a #=4"}) {
    EXPECT_THAT(ParseBody(line), FailsWith("a.ini:3: found '")) << line;
  }
  EXPECT_THAT(PlatformInfo::Parse(absl::StrCat("\nx=1\n", kHead), "a.ini"),
              FailsWith("a.ini:2: x: found an entry above the first section"));
}

TEST(PlatformSyntaxTest, OnlyTheNameIsRequired) {
  STRAKE_EXPECT_OK(ParseBody(""));
  EXPECT_THAT(PlatformInfo::Parse("", "a.ini"),
              FailsWith("a.ini:1: SoC_version: found no value"));
  EXPECT_THAT(PlatformInfo::Parse("#\n[version]\na=1", "a.ini"),
              FailsWith("a.ini:2: SoC_version"));
  EXPECT_THAT(PlatformInfo::Parse("[version]\na=1\nSoC_version=\nb=2", "a.ini"),
              FailsWith("a.ini:3: SoC_version"));
}

TEST(PlatformSyntaxTest, TheFirstErrorIsTheCauseOfAMissingName) {
  EXPECT_THAT(PlatformInfo::Parse("[version]\nSoC_version: Demo", "a.ini"),
              FailsWith("a.ini:2: found 'SoC_version: Demo', expected key="));
  EXPECT_THAT(PlatformInfo::Parse("[version]\nSoC_version=D\xE9mo", "a.ini"),
              FailsWith("a.ini:2: found the byte 0xE9"));
}

TEST(PlatformSyntaxTest, OnlyUtf8IsText) {
  STRAKE_EXPECT_OK(ParseBody("a=\u00B5\u0800\uD7FF\uFFFD\U00010000\U0010FFFF"));
  EXPECT_THAT(ParseBody("a=1 # \xB5s"),
              FailsWith("a.ini:3: found the byte 0xB5 in column 7, expected "
                        "UTF-8"));
  for (const char* bytes : {"\xC0\x80", "\xE0\x80\x80", "\xED\xA0\x80",
                            "\xF4\x90\x80\x80", "\xE4\xB8", "\xFF"}) {
    EXPECT_THAT(ParseBody(absl::StrCat("a=", bytes)),
                FailsWith("a.ini:3: found the byte"));
  }
  EXPECT_THAT(Texts(PlatformInfo::Check("\xFF\xFE[\0v\0\n\0a\0"sv, "a.ini")),
              ElementsAre(StartsWith("a.ini:1: found a NUL byte")));
  EXPECT_THAT(PlatformInfo::Parse("[a]\rb=1\r\0"sv, "a.ini"),
              FailsWith("a.ini:3: found a NUL byte"));
  EXPECT_THAT(CheckBody("[SoCInfo]\n[Z\xE4hler]\nai_cpu_cnt=many"),
              ElementsAre(StartsWith("a.ini:4: found the byte 0xE4"),
                          HasSubstr("it belongs in [SoCInfo]")));
}

TEST(PlatformSyntaxTest, ATypedValueMustParseWholeAndFit) {
  struct Case {
    std::string_view section, key;
    std::vector<std::string_view> values;
  };
  for (const auto& [section, key, values] : std::vector<Case>{
           {"SoCInfo",
            "l2_size",
            {"32KB", "-1", "1,5", "1.5", "0x1G", "1 2", "1e3", "4/2",
             "9223372036854775808"}},
           {"SoCInfo", "ai_core_cnt", {"4294967296", "four", "\"4\""}},
           {"SoCInfo", "memory_type", {"2", "HBM"}},
           {"CPUCache", "AICPUSyncBySW", {"2", "true"}},
           {"version", "Compiler_aicpu_support_os", {"1", "ture"}},
           {"AICoreMemoryRates",
            "ddr_rate",
            {"1,5", "-1", "+-1", "nan", "inf", "1e999", "0x1p3", "1/0", "0/0",
             "1/", "/2", "1/2/3", "1e300/1e-300"}},
           {"DtypeMKN", "DT_INT2", {"16,16", "1,2,3,4", "1,,2,3", "1,0,1"}},
       }) {
    for (const std::string_view value : values) {
      EXPECT_THAT(ParseBody(absl::StrCat("[", section, "]\n", key, "=", value)),
                  FailsWith(absl::StrCat("a.ini:4: ", key, ": found '", value,
                                         "', expected ")));
    }
  }
  STRAKE_EXPECT_OK(ParseBody(
      "[SoCInfo]\nai_core_cnt=4294967295\nl2_size=9223372036854775807"));
  EXPECT_THAT(ParseBody("[SoCInfo]\nl2_size=1\nl2_size=x"),
              FailsWith("a.ini:5: l2_size"));
}

TEST(PlatformSyntaxTest, ARateMayBeAQuotient) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      ParseBody("[AICoreMemoryRates]\nddr_rate=100/8\nl2_rate=1.5 / 3"));
  EXPECT_EQ(info.spec().ai_core.rates.ddr_bytes_per_cycle, 12.5);
  EXPECT_EQ(info.spec().ai_core.rates.l2_bytes_per_cycle, 0.5);
  EXPECT_THAT(info.GetReal("AICoreMemoryRates", "ddr_rate"),
              IsOkAndHolds(12.5));
}

TEST(PlatformSyntaxTest, IntrinsicsAreListsOfWords) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      ParseBody("[CUBECoreintrinsicDtypeMap]\n0=a|\"\"\n0=b | x ,,y\n1=\n"));
  EXPECT_EQ(info.GetText("CUBECoreintrinsicDtypeMap", "a"), "");
  EXPECT_EQ(info.GetText("CUBECoreintrinsicDtypeMap", "b"), "x,y");
  EXPECT_EQ(info.GetText("CUBECoreintrinsicDtypeMap", "0"), std::nullopt);
  EXPECT_THAT(Texts(info.warnings()),
              ElementsAre(StartsWith("a.ini:5: warning: b: dropped an empty")));
  for (const char* entry : {"7=add", "7= |f16"}) {
    EXPECT_THAT(ParseBody(absl::StrCat("[AICoreintrinsicDtypeMap]\n", entry)),
                FailsWith("a.ini:4: 7: found '"));
  }
}

TEST(PlatformSyntaxTest, QuotesInAKnownValueAreKeptWithAWarning) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const PlatformInfo info,
      ParseBody("Short_SoC_version='D'\nnote=\"x\"\n[AICoreintrinsicDtypeMap]\n"
                "0=\"add|f16\"\n1=mul|\"f16,s8\"\n2=nop|\"\""));
  EXPECT_EQ(info.spec().version.family, "'D'");
  EXPECT_THAT(Texts(info.warnings()),
              ElementsAre("a.ini:3: warning: Short_SoC_version: found ''D'', "
                          "expected no quotes; they are kept as text",
                          StartsWith("a.ini:6: warning: 0: found '\"add"),
                          StartsWith("a.ini:7: warning: mul: found '\"f16")));
}

TEST(PlatformSyntaxTest, TwoQuotesAreAnEmptyListAndNoEmptyText) {
  EXPECT_THAT(CheckBody("AIC_version=\"\"\n[SoCInfo]\ncore_type_list=\"\""),
              ElementsAre(StartsWith("a.ini:3: warning: AIC_version: found")));
}

TEST(PlatformSyntaxTest, AnItemThatNoQueryCanMatchGetsAWarning) {
  for (const char* item :
       {"f32 s8", "f32\ts8", "f32;s8", "f32|s8", "f32\uFF0Cs8", "'s8'"}) {
    EXPECT_THAT(
        CheckBody(absl::StrCat("[AICoreintrinsicDtypeMap]\n0=add|f16,", item,
                               "\n[SoCInfo]\ncore_type_list=", item)),
        ElementsAre(StartsWith("a.ini:4: warning: add: found '"),
                    StartsWith("a.ini:6: warning: core_type_list: found '")))
        << item;
  }
}

TEST(PlatformSyntaxTest, RefusesTextPastTheLimit) {
  std::string text(kHead);
  text.resize(PlatformInfo::kMaxTextBytes, ' ');
  STRAKE_EXPECT_OK(PlatformInfo::Parse(text));
  text += ' ';
  EXPECT_THAT(
      PlatformInfo::Parse(text),
      StatusIs(absl::StatusCode::kResourceExhausted, HasSubstr("16 MiB")));
  EXPECT_THAT(Texts(PlatformInfo::Check(text)),
              ElementsAre(HasSubstr("16 MiB")));
}

TEST(PlatformCheckTest, ReportsEveryProblemOnceAndInOrder) {
  constexpr std::string_view kBody =
      "[SoCInfo\nai_core_count=4\nl2_size=1MB\nub_size=1\noops\n[AICoreSpce]\n"
      "[AICoreSpec]\nbt_size=1\nub_szie=1\n[DtypeMKN]\nDefualt=1,1,1\n"
      "DT_FLOAT32=1,1,1\n";
  EXPECT_THAT(CheckBody(kBody),
              ElementsAre(StartsWith("a.ini:3: found '[SoCInfo'"),
                          "a.ini:4: warning: ai_core_count: unknown key in "
                          "[SoCInfo]; did you mean ai_core_cnt?",
                          StartsWith("a.ini:5: l2_size: found '1MB'"),
                          HasSubstr("in [AICoreSpec] or [VectorCoreSpec]"),
                          StartsWith("a.ini:7: found 'oops'"),
                          HasSubstr("did you mean [AICoreSpec]?"),
                          HasSubstr("did you mean ub_size?"),
                          HasSubstr("did you mean Default?")));
  EXPECT_THAT(ParseBody(kBody).status().message(),
              HasSubstr("(and 2 more errors)"));
}

TEST(PlatformCheckTest, WarnsOfAFieldThatIsStatedOnlyInTheWrongSection) {
  EXPECT_THAT(CheckBody("[Cores]\nai_core_cnt=4\nub_size=8\ncores=2\n[Cost]\n"
                        "[VectorCoreSpec]\nub_size=16"),
              ElementsAre("a.ini:4: warning: ai_core_cnt: known key in the "
                          "unknown section [Cores]; it belongs in [SoCInfo]"));
}

TEST(PlatformCheckTest, TellsAMakersOwnNamesFromSlips) {
  EXPECT_THAT(
      CheckBody("[Memory]\nmemory_size=1\nl2_size=1\n[GPUCache]\nways=2\n"
                "[SoCInfo]\nl3_size=1\ncores=2"),
      IsEmpty());
  EXPECT_THAT(CheckBody("[SocInfos]\nmemory_size=1\n[SoCInfo]\ncore_cont=2"),
              ElementsAre(HasSubstr("did you mean [SoCInfo]?"),
                          HasSubstr("did you mean core_count?")));
}

TEST(PlatformCheckTest, WarnsOfAnIntrinsicThatItsOtherSpellingHides) {
  EXPECT_THAT(CheckBody("[AICoreintrinsicDtypeMap]\n0=a|x\n1=Intrinsic_a|y\n"
                        "2=b|x\n3=Intrinsic_b|x"),
              ElementsAre("a.ini:4: warning: a: differs from Intrinsic_a on "
                          "line 5, which is used"));
}

TEST(PlatformCheckTest, BuildsNoMessagePastTheCap) {
  const auto allocations = [](std::string_view line, int count) {
    std::string text = absl::StrCat(kHead, "[SoCInfo]\nl2_size=1\n");
    for (int i = 0; i < count; ++i) text += line;
    const int64_t before = CountHeap().allocations;
    EXPECT_EQ(PlatformInfo::Check(text).size(), 1001);
    return CountHeap().allocations - before;
  };
  for (const std::string_view line : {"x\n", "l2_size=x\n", "l2_size=2\n"}) {
    EXPECT_LT(allocations(line, 20000), allocations(line, 2000) + 100) << line;
  }
}

TEST(PlatformCheckTest, WarnsOfAMatrixBlockThatNoTypeWillUse) {
  EXPECT_THAT(CheckBody("[DtypeMKN]\nINT8=1,2,3\nDT_HALF=1,2,3\nDT_F16=1,2,3"),
              ElementsAre(StartsWith("a.ini:4: warning: INT8: unknown key"),
                          HasSubstr("DT_HALF: unknown key in [DtypeMKN]; no "
                                    "type will use it")));
}

TEST(PlatformCheckTest, MessagesStayFewShortAndPrintable) {
  std::string body = "\x1B[2J" + std::string(5000, 'x');
  for (int i = 0; i < 2000; ++i) body += "\nx";
  const std::vector<std::string> problems = CheckBody(body);
  ASSERT_EQ(problems.size(), 1001);
  EXPECT_THAT(problems.front(), StartsWith("a.ini:3: found '\\x1b[2Jxx"));
  EXPECT_LT(problems.front().size(), 200);
  EXPECT_THAT(problems.back(), HasSubstr("more than 1000 errors"));
  EXPECT_THAT(ParseBody(body).status().message(),
              HasSubstr("(and at least 1000 more errors)"));
}

TEST(PlatformSyntaxTest, WhateverParsesIsWrittenBackUnchanged) {
  constexpr std::string_view kPieces[] = {"\n[AICoreintrinsicDtypeMap]\n0=",
                                          "\n[SoCInfo]\ncore_type_list=",
                                          "\n[",
                                          "]\n",
                                          "\nk=",
                                          "\n",
                                          "=",
                                          "|",
                                          ",",
                                          "\"\"",
                                          "#",
                                          ";",
                                          " ",
                                          "\u00A0",
                                          "\uFEFF",
                                          "a",
                                          "A"};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string body;
    for (size_t n = random() % 9; n > 0; --n) {
      body += kPieces[random() % std::size(kPieces)];
    }
    const absl::StatusOr<PlatformInfo> info = ParseBody(body);
    if (!info.ok()) continue;
    ++accepted;
    const absl::StatusOr<PlatformInfo> again =
        PlatformInfo::Parse(info->ToText());
    ASSERT_TRUE(again == info && again->ToText() == info->ToText()) << body;
  }
  EXPECT_GT(accepted, 2000);
}

}  // namespace
}  // namespace strake
