#include "strake/tools/cli/conformance_command.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::cli {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kFaulty = "backends/testing/faulty/libstrake_faulty.so";

CommandResult Conformance(const std::vector<std::string>& arguments) {
  return RunCommand(ConformanceCommand(), arguments);
}

// On one device, and only the checks named.
CommandResult WithFault(const std::string& fault,
                        const std::vector<std::string>& checks,
                        const std::string& timeout = "60") {
  std::vector<std::string> arguments = {kFaulty, "--option=fault=" + fault,
                                        "--device=0", "--timeout", timeout};
  for (const std::string& check : checks) {
    arguments.push_back("--check=" + check);
  }
  return Conformance(arguments);
}

TEST(ConformanceCommandTest, SoundPluginPasses) {
  const CommandResult result = WithFault("", {});
  EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
  EXPECT_THAT(result.out, AllOf(HasSubstr("pass  lifetimes/unload\n"),
                                HasSubstr("skip  operators/Conv: "),
                                HasSubstr(" passed, 0 failed, ")));
}

TEST(ConformanceCommandTest, WrongResultFailsANamedCheck) {
  const CommandResult result = WithFault("drops_last_product", {"operators"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("FAIL  operators/Mul: "),
                                HasSubstr("4 passed, 1 failed, "),
                                Not(HasSubstr("memory/"))));
  EXPECT_THAT(result.err, HasSubstr("faulty.so failed operators/Mul\n"));
}

TEST(ConformanceCommandTest, CrashFailsItsCheckAndTheRestStillRun) {
  const CommandResult result =
      WithFault("crashes_in_mul", {"operators/Mul", "operators/Relu"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("FAIL  operators/Mul: crashed (Aborted) while "
                              "running Mul(f32[2x19x7x9]"),
                    HasSubstr("pass  operators/Relu")));
}

TEST(ConformanceCommandTest, ExitWithSuccessIsStillAFailure) {
  const CommandResult result = WithFault("exits_in_mul", {"operators/Mul"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out,
              HasSubstr("FAIL  operators/Mul: exited with status 0"));
}

TEST(ConformanceCommandTest, HangFailsItsCheckAndEndsTheRun) {
  const CommandResult result =
      WithFault("hangs_in_mul", {"operators/Mul", "operators/Relu"}, "3");
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(
      result.out,
      AllOf(HasSubstr("FAIL  operators/Mul: hung for 3s while "),
            HasSubstr("skip  operators/Relu: not run, since operators/Mul")));
}

TEST(ConformanceCommandTest, CrashAtUnloadFailsThatCheckAlone) {
  for (const char* fault : {"crashes_in_destroy", "leaves_thread_destructor"}) {
    const CommandResult result =
        WithFault(fault, {"lifetimes/unload", "operators/Add"});
    EXPECT_THAT(result.err, HasSubstr("failed lifetimes/unload\n")) << fault;
  }
}

TEST(ConformanceCommandTest, SaysWhyAPluginDoesNotStart) {
  EXPECT_THAT(WithFault("create_fails", {}).err,
              AllOf(HasSubstr(kFaulty), HasSubstr("no card in the slot")));
  EXPECT_EQ(WithFault("crashes_in_create", {}).out,
            "FAIL  backend/start: crashed (Aborted) while starting the "
            "backend\n");
  const CommandResult missing = Conformance({"absent.so"});
  EXPECT_EQ(missing.exit_code, 1);
  EXPECT_THAT(missing.err, HasSubstr("absent.so does not start"));
}

TEST(ConformanceCommandTest, PluginsOwnOutputStaysOutOfTheReport) {
  testing::internal::CaptureStdout();
  const CommandResult result = WithFault("chatters", {"backend"});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(result.exit_code, 0);
}

TEST(ConformanceCommandTest, TakesANameAndAPlatform) {
  const CommandResult result = Conformance(
      {"faulty", "--plugin-path", "backends/testing/faulty", "--platform",
       "examples/platform/Kestrel2.ini", "--check", "backend/start"});
  EXPECT_THAT(result.out, HasSubstr("faulty 1 on Kestrel2")) << result.err;
  EXPECT_EQ(Conformance({kFaulty, "--platform", "absent.ini"}).exit_code, 1);
}

TEST(ConformanceCommandTest, TakesTheBuiltinBackend) {
  const CommandResult result = Conformance({"builtin"});
  EXPECT_EQ(result.exit_code, 0) << result.out;
  EXPECT_THAT(
      result.out,
      AllOf(HasSubstr("pass  backend/start: builtin"),
            testing::EndsWith(
                "most checks were skipped, so this run shows little\n")));
}

TEST(ConformanceCommandTest, CatchesAPluginThatIgnoresOptions) {
  EXPECT_THAT(WithFault("ignores_options", {"arguments/option"}).out,
              HasSubstr("FAIL  arguments/option"));
}

TEST(ConformanceCommandTest, TakesAUsersKernel) {
  const TempDir folder;
  const auto passes = [&](const char* flag, const char* content,
                          const char* options) {
    return Conformance({kFaulty, "--check=kernels", flag,
                        folder.Write("kernel", content), options})
               .exit_code == 0;
  };
  constexpr const char* kSource = "__kernel void scale()";
  EXPECT_TRUE(
      passes("--kernel-source", kSource, "--kernel-options=-D MULTIPLY"));
  EXPECT_FALSE(passes("--kernel-source", kSource, "--kernel-options=-O2"));
  EXPECT_TRUE(passes("--kernel-binary", "scale", "--device=0"));
  EXPECT_FALSE(passes("--kernel-binary", "junk", "--device=0"));
}

TEST(ConformanceCommandTest, APluginCannotSteerTheTerminal) {
  const CommandResult result = WithFault("shouts", {});
  EXPECT_THAT(result.out + result.err,
              AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\x1b")),
                    Not(HasSubstr("\npass"))));
}

TEST(ConformanceCommandTest, BadUsageExitsWithTwo) {
  EXPECT_EQ(Conformance({}).exit_code, 2);
  for (const char* flag :
       {"--check=memo", "--option=fault", "--device=-1", "--timeout=0",
        "--timeout=nan", "--kernel-options=-O2"}) {
    EXPECT_EQ(Conformance({kFaulty, flag}).exit_code, 2) << flag;
  }
}

}  // namespace
}  // namespace strake::cli
