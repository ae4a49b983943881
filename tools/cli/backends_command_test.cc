#include "strake/tools/cli/backends_command.h"

#include <filesystem>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::cli {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kStarter = "examples/plugin/libstrake_starter.so";

class BackendsCommandTest : public testing::Test {
 protected:
  CommandResult Run(std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.end(), {"--plugin-path", folder_.path()});
    return RunCommand(BackendsCommand(), arguments);
  }

  // Null if the backend is not listed.
  nlohmann::json Listed(const std::string& name) const {
    for (const auto& backend : nlohmann::json::parse(Run({"--json"}).out)) {
      if (backend["name"] == name) return backend;
    }
    return nullptr;
  }

  void InstallStarter(const std::string& file_name) const {
    std::filesystem::copy_file(kStarter, folder_.path() / file_name);
  }

  TempDir folder_;
};

TEST_F(BackendsCommandTest, ListsDevicesAndSaysWhyAPluginFailed) {
  InstallStarter("libstrake_starter.so");
  const std::string broken = folder_.Write("libstrake_broken.so", "text");
  const CommandResult result = Run();
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, StartsWith("builtin"));
  EXPECT_THAT(result.out, HasSubstr("broken failed to load\n  " + broken +
                                    ": not a shared library"));
  EXPECT_THAT(result.out,
              HasSubstr("starter 1.0 (" + folder_.path().string() +
                        "/libstrake_starter.so)\n  0: Starter accelerator; "
                        "driver none; device memory; synchronous\n"));
}

TEST_F(BackendsCommandTest, PrintsJson) {
  InstallStarter("libstrake_starter.so");
  nlohmann::json expected = nlohmann::json::parse(R"({
      "name": "starter", "version": "1.0", "error": null,
      "devices": [{"name": "Starter accelerator", "driver": "none",
                   "memory": "device", "memory_bytes": 0,
                   "asynchronous": false}]})");
  expected["file"] = (folder_.path() / "libstrake_starter.so").string();
  EXPECT_EQ(Listed("starter").dump(), expected.dump());
  EXPECT_TRUE(Listed("builtin").at("file").is_null());
}

TEST_F(BackendsCommandTest, ReportsAFileThatIsMisnamed) {
  InstallStarter("libstrake_mine.so");
  EXPECT_THAT(Listed("mine").at("error").dump(),
              HasSubstr("is called starter, expected mine"));
}

TEST_F(BackendsCommandTest, ReportsAPluginThatCrashesAndListsTheRest) {
  const std::string file = folder_.path() / "libstrake_crashes.so";
  std::filesystem::copy_file("backends/testing/libstrake_crashes.so", file);
  InstallStarter("libstrake_starter.so");
  EXPECT_EQ(Listed("crashes").at("error").get<std::string>(),
            file + ": crashed (Aborted) while starting");
  EXPECT_TRUE(Listed("starter").at("error").is_null());
}

TEST_F(BackendsCommandTest, DoesNotPassOffAFileAsBuiltin) {
  folder_.Write("libstrake_builtin.so", "text");
  EXPECT_THAT(Run().out, HasSubstr("builtin failed to load"));
}

TEST_F(BackendsCommandTest, KeepsAnOddFileNameAsText) {
  folder_.Write("libstrake_\"\x1b\xff.so", "");
  EXPECT_THAT(Run().out, HasSubstr("\"\\x1b\\xff failed to load"));
  EXPECT_FALSE(Listed("\"\x1b\xef\xbf\xbd").is_null());
}

TEST_F(BackendsCommandTest, RefusesAMissingFolderOrPlatform) {
  for (const char* flag : {"--plugin-path", "--platform"}) {
    const CommandResult result = Run({flag, "absent"});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.err, ContainsRegex("absent.*No such file"));
    EXPECT_EQ(result.out, "");
  }
}

}  // namespace
}  // namespace strake::cli
