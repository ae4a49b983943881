#include "strake/tools/cli/command.h"

#include <cstdint>
#include <new>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "strake/platform/testing/status.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::cli {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CommandTest : public ::testing::Test {
 protected:
  Command Tool() {
    Command pack = {.name = "pack",
                    .summary = "Packs files.",
                    .example = "tool pack out a b",
                    .arguments = {{"OUT", "The archive.", &out_, kRequired},
                                  {"FILES", "What goes in.", &files_},
                                  {"--level N", "How hard to try.", &level_},
                                  {"--scale S", "A factor.", &scale_},
                                  {"--path DIR", "Where to look.", &paths_},
                                  {"--json", "Print JSON.", &json_}},
                    .run = [this](Console&) { return result_; }};
    return {.name = "tool", .subcommands = {pack}, .version = "tool 1.0"};
  }

  std::string out_;
  std::vector<std::string> files_;
  std::vector<std::string> paths_;
  std::optional<int64_t> level_;
  std::optional<double> scale_;
  bool json_ = false;
  absl::Status result_;
};

TEST_F(CommandTest, StoresEveryKindOfArgument) {
  const CommandResult result = RunCommand(
      Tool(), {"pack", "--path", "p,q", "out", "a b", "--level", "-010",
               "--scale=0.5", "--path", "[r]", "c", "--json"});
  EXPECT_EQ(result.exit_code, 0) << result.err;
  EXPECT_EQ(out_, "out");
  EXPECT_THAT(files_, ElementsAre("a b", "c"));
  EXPECT_THAT(paths_, ElementsAre("p,q", "[r]"));
  EXPECT_EQ(level_, -10);
  EXPECT_EQ(scale_, 0.5);
  EXPECT_TRUE(json_);
}

TEST_F(CommandTest, RunningOutOfMemoryIsAnErrorAndNoCrash) {
  const CommandResult result = RunCommand(
      {.name = "tool",
       .run = [](Console&) -> absl::Status { throw std::bad_alloc(); }},
      {});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.err, "tool: out of memory\n");
}

TEST_F(CommandTest, BadUsageExitsWithTwoAndNamesTheCause) {
  const struct {
    std::vector<std::string> arguments;
    std::string cause;
  } cases[] = {
      {{}, "expected one of: pack"},
      {{"pakc"}, "pakc"},
      {{"pack"}, "OUT"},
      {{"pack", "out", "--level", "3x"}, "3x"},
      {{"pack", "out", "--level", "1", "--level", "2"}, "--level"},
      {{"pack", "out", "--fast"}, "--fast"},
  };
  for (const auto& [arguments, cause] : cases) {
    const CommandResult result = RunCommand(Tool(), arguments);
    EXPECT_EQ(result.exit_code, 2) << cause;
    EXPECT_THAT(result.err, AllOf(HasSubstr(cause), HasSubstr("--help")));
  }
}

TEST_F(CommandTest, TheCommandChoosesBetweenFailureAndBadUsage) {
  result_ = absl::NotFoundError("a: no such file");
  const CommandResult failed = RunCommand(Tool(), {"pack", "out"});
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_EQ(failed.err, "tool: a: no such file\n");

  result_ = UsageError("no files");
  const CommandResult misused = RunCommand(Tool(), {"pack", "out"});
  EXPECT_EQ(misused.exit_code, 2);
  EXPECT_EQ(misused.err, "tool: no files\nSee `tool pack --help`.\n");
}

TEST_F(CommandTest, PrintsHelpWithAnExampleAndTheVersion) {
  const CommandResult help = RunCommand(Tool(), {"pack", "--help"});
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_THAT(help.out,
              AllOf(HasSubstr("--level N"), HasSubstr("tool pack out a b")));
  EXPECT_EQ(RunCommand(Tool(), {"--version"}).out, "tool 1.0\n");
}

TEST_F(CommandTest, NoControlCharacterReachesTheTerminal) {
  const auto print = [](Console& console) {
    console.out << "\x1b[2J\r卷积 \xc3" << '\xa9' << "\n\xc2" << "\x9b";
    console.err << "\a\n";
    return absl::InternalError("the plugin says\n  \x1b]0;\x9b");
  };
  const CommandResult result = RunCommand({.name = "tool", .run = print}, {});
  EXPECT_EQ(result.out, "\\x1b[2J\\r卷积 é\n\\u009b");
  EXPECT_EQ(result.err, "\\x07\ntool: the plugin says\n  \\x1b]0;\\x9b\n");
  EXPECT_THAT(RunCommand(Tool(), {"\x1b[H"}).err, HasSubstr("\\x1b[H"));
}

TEST_F(CommandTest, AFileNameStartsNoLineOfAnError) {
  result_ = absl::NotFoundError("a\nb: no such file");
  EXPECT_EQ(RunCommand(Tool(), {"pack", "a\nb", ""}).err,
            "tool: a\\nb: no such file\n");
}

TEST_F(CommandTest, FailsIfTheOutputCannotBeWritten) {
  std::ostream broken(nullptr);
  std::ostringstream err;
  Console console{broken, err};
  EXPECT_EQ(Execute(Tool(), {"pack", "out"}, console), 1);
  EXPECT_THAT(err.str(), HasSubstr("standard output"));
}

}  // namespace
}  // namespace strake::cli
