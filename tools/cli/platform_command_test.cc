#include "strake/tools/cli/platform_command.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::cli {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kTemplate[] = "examples/platform/Kestrel2.ini";

class PlatformCommandTest : public ::testing::Test {
 protected:
  // `body` starts on line 3.
  std::string Write(std::string_view file, std::string_view name,
                    std::string_view body = "") {
    return dir_.Write(
        file, absl::StrCat("[version]\nSoC_version=", name, "\n", body));
  }

  // What it prints has file names without their folder.
  CommandResult Platform(const std::vector<std::string>& arguments) {
    CommandResult result = RunCommand(PlatformCommand(), arguments);
    const std::string folder = dir_.path() / "";
    absl::StrReplaceAll({{folder, ""}}, &result.out);
    absl::StrReplaceAll({{folder, ""}}, &result.err);
    return result;
  }

  std::string CompactJson(const std::string& file) {
    std::string json = Platform({"show", file, "--json"}).out;
    std::erase_if(json, absl::ascii_isspace);
    return json;
  }

  TempDir dir_;
};

TEST_F(PlatformCommandTest, ShowGivesUnitsAndEscapesControlCharacters) {
  const std::string file = Write(
      "a.ini", "Wren",
      "[SoCInfo]\nl2_size=1572864\nmemory_size=\nmemory_type=1\n"
      "core_type_list=\"\"\n"
      "note=\x1B[2J\n[AICoreintrinsicDtypeMap]\n0=add|f16,,s8\n1=nop|\"\"");
  EXPECT_THAT(
      Platform({"show", file}),
      FieldsAre(0,
                AllOf(StartsWith("Wren, fingerprint "),
                      EndsWith("[SoCInfo]\n"
                               "  l2_size         1.5 MiB (1572864)\n"
                               "  memory_size     not stated\n"
                               "  memory_type     HBM\n"
                               "  core_type_list  no items\n"
                               "  note            \\x1b[2J\n"
                               "\n[AICoreintrinsicDtypeMap]\n"
                               "  add  f16, s8\n"
                               "  nop  no items\n")),
                StartsWith("a.ini:10: warning: add: dropped an empty item")));
}

TEST_F(PlatformCommandTest, JsonAndFileNamesHoldNoRawControlCharacter) {
  const std::string file = Write("a\n\x1b.ini", "é\x1b\x7f\u009b", "a=1\na=2");
  const CommandResult result = Platform({"show", file, "--json"});
  EXPECT_THAT(result.out, HasSubstr("\"name\": \"é\\u001b\\u007f\\u009b\""));
  EXPECT_THAT(result.err, StartsWith("a\\n\\x1b.ini:4: warning"));
}

TEST_F(PlatformCommandTest, JsonHasBothViews) {
  EXPECT_THAT(
      CompactJson(kTemplate),
      AllOf(
          HasSubstr(R"("name":"Kestrel2")"),
          HasSubstr(R"("Power":{"budget_watts":"35",)"),
          HasSubstr(R"("Intrinsic_barrier":[],"Intrinsic_mmad":["f16f16f16",)"),
          HasSubstr(R"("ddr_write_rate":"100/8")"),
          HasSubstr(R"("ddr_write_bytes_per_cycle":12.5)"),
          HasSubstr(R"("ai_cpu_count":0,"core_types":["AICore","VectorCore"])"),
          HasSubstr(R"("cube_core_count":null)"),
          Not(HasSubstr("cube_core_cnt")),
          HasSubstr(R"("memory_bytes":8589934592,"memory_type":"HBM")"),
          HasSubstr(R"("DT_INT8":{"k":32,"m":16,"n":16})")));
}

TEST_F(PlatformCommandTest, JsonKeepsAFilesTextAsText) {
  EXPECT_THAT(CompactJson(Write("a.ini", "\"\\\x01\u00B5",
                                "[a/b~]\nx.y=null\n[dtypemkn]\ndt_int8=1,2,3")),
              AllOf(HasSubstr(R"("intrinsics":{},"name":"\"\\\u0001µ")"),
                    HasSubstr(R"("a/b~":{"x.y":"null"})"),
                    HasSubstr(R"("matrix_blocks":{"DT_INT8":)")));
}

TEST_F(PlatformCommandTest, TheHostIsOneMorePlatform) {
  EXPECT_THAT(Platform({"show", "host"}),
              FieldsAre(0, ContainsRegex("cores +[1-9]"), ""));
  EXPECT_THAT(Platform({"diff", "host", "host"}),
              FieldsAre(0, "no differences\n", ""));
}

TEST_F(PlatformCommandTest, BadInputPrintsOnlyAnError) {
  const std::string bad = Write("a.ini", "Wren", "[SoCInfo]\nl2_size=32KB");
  const auto refused =
      FieldsAre(1, "", HasSubstr("a.ini:4: l2_size: found '32KB'"));
  EXPECT_THAT(Platform({"show", bad, "--json"}), refused);
  EXPECT_THAT(Platform({"diff", kTemplate, bad}), refused);
  for (const char* command : {"show", "list", "check"}) {
    EXPECT_THAT(Platform({command, dir_.path() / "absent"}),
                FieldsAre(1, "", ContainsRegex("absent: .*No such file")));
    EXPECT_EQ(Platform({command}).exit_code, 2);
  }
}

TEST_F(PlatformCommandTest, AFolderWithoutDescriptionsIsAnError) {
  dir_.Write("LICENSE", "");
  for (const char* command : {"list", "check"}) {
    EXPECT_THAT(Platform({command, dir_.path()}),
                FieldsAre(1, "", HasSubstr("has no .ini file")));
  }
}

TEST_F(PlatformCommandTest, ListShowsTheGoodFilesAndReportsTheBad) {
  Write("1.ini", "Wren",
        "Short_SoC_version=Bird\n[SoCInfo]\nai_core_cnt=0\nl2_size=2048");
  Write("2.ini", "Finch");
  constexpr char kTable[] =
      "Name   Family  AI cores  Vector cores  L2     Memory  File\n"
      "Finch  -       -         -             -      -       2.ini\n"
      "Wren   Bird    0         -             2 KiB  -       1.ini\n";
  EXPECT_THAT(Platform({"list", dir_.path()}), FieldsAre(0, kTable, ""));
  Write("3.ini", "Crow", "oops");
  EXPECT_THAT(Platform({"list", dir_.path()}),
              FieldsAre(1, kTable, StartsWith("3.ini:3: found 'oops'")));
}

TEST_F(PlatformCommandTest, CheckReportsEveryProblemOfAFolder) {
  Write("1.ini", "Wren", "[SoCInfo]\nl2_size=1MB\noops\nl2_szie=1");
  Write("2.ini", "Finch");
  Write("3.ini", "FINCH");
  EXPECT_THAT(
      Platform({"check", dir_.path()}),
      FieldsAre(1, "",
                AllOf(StartsWith("1.ini:4: l2_size: found '1MB'"),
                      HasSubstr("\n1.ini:5: found 'oops'"),
                      HasSubstr("did you mean l2_size?"),
                      HasSubstr("\n2.ini and 3.ini each describe"),
                      EndsWith("checked 3 files: 3 errors, 1 warning\n"))));
}

TEST_F(PlatformCommandTest, AWarningFailsOnlyAStrictCheck) {
  const std::string file = Write("a.ini", "Wren", "[SoCInfo]\nai_core_cnts=1");
  EXPECT_THAT(Platform({"check", file, kTemplate}),
              FieldsAre(0, "checked 2 files: 0 errors, 1 warning\n",
                        HasSubstr("did you mean ai_core_cnt?")));
  EXPECT_EQ(Platform({"check", file, "--strict"}).exit_code, 1);
  EXPECT_EQ(Platform({"check", kTemplate, "--strict"}).exit_code, 0);
}

TEST_F(PlatformCommandTest, DiffGroupsChangesBySection) {
  const std::string a =
      Write("a.ini", "Wren",
            "[SoCInfo]\nl2_size=1048576\nai_cpu_cnt=2\n"
            "[AICoreintrinsicDtypeMap]\n0=add|f16,s8\n1=mul|f16,f32");
  const std::string b =
      Write("b.ini", "WREN",
            "[AICoreintrinsicDtypeMap]\n0=mul|f32,f16\n1=add|f32,f16\n"
            "[socinfo]\nl2_size=1048577\nl2_type=0");
  EXPECT_THAT(Platform({"diff", a, b}),
              FieldsAre(0,
                        "a.ini -> b.ini\n"
                        "\n[SoCInfo]\n"
                        "  l2_size     1 MiB (1048576) -> 1 MiB (1048577)\n"
                        "  ai_cpu_cnt  2 -> not stated\n"
                        "  l2_type     not stated -> cache\n"
                        "\n[AICoreintrinsicDtypeMap]\n"
                        "  add  -s8 +f32\n",
                        ""));
  EXPECT_EQ(Platform({"diff", a, b, "--exit-code"}).exit_code, 1);
  EXPECT_EQ(Platform({"diff", a, a, "--exit-code"}).exit_code, 0);
}

}  // namespace
}  // namespace strake::cli
