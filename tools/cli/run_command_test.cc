#include "strake/tools/cli/run_command.h"

#include <set>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/runtime/testing/onnx_writer.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/testing/run_command.h"

namespace strake::onnx_writer {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Not;

class RunCommandTest : public ::testing::Test {
 protected:
  RunCommandTest() {
    WriteModel("product");
    STRAKE_EXPECT_OK(WriteNpy(Path("a.npy"), MakeTensor("f32[1x2]", {1, 2})));
    folder_.Write("b.pb", TensorHeader(kFloat, {2, 1}) + Floats(4, {3, 4}));
  }

  void WriteModel(const std::string& node_name) {
    folder_.Write(
        "m.onnx",
        Model(Input("a", kFloat, {"N", "2"}) + Input("b", kFloat, {"2", "1"}) +
              Node("MatMul", {"a", "b"}, {"c"}, Bytes(3, node_name)) +
              Node("Sub", {"c", "a"}, {"d"}) + Output("d") + Output("c")));
  }

  std::string Path(const std::string& name) const {
    return folder_.path() / name;
  }

  cli::CommandResult Run(std::vector<std::string> flags,
                         const std::string& second_input = "b.pb") {
    flags.insert(
        flags.begin(),
        {Path("m.onnx"), Path("a.npy"), Path(second_input), "--output-dir",
         Path("out/new"), "--plugin-path", std::string(kPluginFolder)});
    return cli::RunCommand(cli::RunModelCommand(), flags);
  }

  TempDir folder_;
};

TEST_F(RunCommandTest, WritesTheOutputsAndSaysWhatRanWhere) {
  const cli::CommandResult result = Run({"--backends", "sim"});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(
      result.out,
      AllOf(ContainsRegex("MatMul +sim +f16.* product\n"),
            ContainsRegex("Sub +cpu +f32"),
            HasSubstr("sim computed 1 f32 operator in f16"),
            HasSubstr("Moved 1024 bytes to sim and 512 bytes from it\n"),
            ContainsRegex("Reordered [1-9][0-9]* bytes")));
  const std::vector<Tensor> outputs = {
      ReadNpy(Path("out/new/output_0.npy")).value(),
      ReadNpy(Path("out/new/output_1.npy")).value()};
  EXPECT_EQ(Show(outputs), "f32[1x2] 10 9; f32[1x1] 11");
  EXPECT_THAT(Run({}).out, AllOf(ContainsRegex("MatMul +cpu"),
                                 HasSubstr("Reordered 0 bytes")));
}

TEST_F(RunCommandTest, WarnsOfANamedBackendThatGetsNoOperator) {
  EXPECT_EQ(Run({"--backends", "sim,cpu"}).err, "");
  EXPECT_THAT(Run({"--backends", "cpu,sim"}).err,
              AllOf(HasSubstr("warning: sim got no operator\n"),
                    HasSubstr("name it earlier in --backends")));
  folder_.Write("m.onnx", Model(Input("a", kFloat, {"1", "2"}) +
                                Input("b", kFloat, {"2", "1"}) +
                                Node("Sub", {"a", "b"}, {"c"}) + Output("c")));
  const cli::CommandResult result = Run({"--backends", "sim"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("sim got no operator\n  Sub: "),
                    Not(HasSubstr("--allow-f16")), Not(HasSubstr("cpu got"))));
}

TEST_F(RunCommandTest, AnF16BackendNeedsTheFlagAndThenKeepsItsTensors) {
  STRAKE_ASSERT_OK(
      WriteNpy(Path("a.npy"), MakeTensor("f32[1x1x2x2]", {1, -2, 3, 4})));
  STRAKE_ASSERT_OK(
      WriteNpy(Path("w.npy"), MakeTensor("f32[2x1x1x1]", {1, -1})));
  folder_.Write("m.onnx", Model(Input("a", kFloat, {"1", "1", "2", "2"}) +
                                Input("w", kFloat, {"2", "1", "1", "1"}) +
                                Node("Conv", {"a", "w"}, {"c"}) +
                                Node("Relu", {"c"}, {"r"}) +
                                Node("Flatten", {"r"}, {"f"}) +
                                Node("Add", {"f", "f"}, {"y"}) + Output("y")));
  std::vector<std::string> flags = {"--backends", "npu", "--plugin-path",
                                    "examples/npu"};
  EXPECT_THAT(Run(flags, "w.npy").err,
              AllOf(HasSubstr("npu got no operator"),
                    HasSubstr("Conv: it offers f16 for f32"),
                    HasSubstr("Pass --allow-f16")));
  flags.emplace_back("--allow-f16");
  const cli::CommandResult result = Run(flags, "w.npy");
  EXPECT_EQ(result.err, "");
  // Each way, only the inputs' and the output's own tiles.
  EXPECT_THAT(
      result.out,
      AllOf(ContainsRegex("Conv\\+Relu +npu +f16.* c, r\nPermute +npu +f16"),
            HasSubstr("Moved 192 bytes to npu and 512 bytes from it")));
  EXPECT_EQ(Show(std::vector{ReadNpy(Path("out/new/output_0.npy")).value()}),
            "f32[1x8] 2 0 6 8 0 4 0 0");
  flags.emplace_back("--no-subgraphs");
  EXPECT_THAT(Run(flags, "w.npy").out, ContainsRegex("\nRelu +npu"));
}

TEST_F(RunCommandTest, GivesABackendItsOptionsAndDevice) {
  const auto on_sim = [&](const std::string& flag, const std::string& value) {
    return Run({"--backends", "sim", flag, value});
  };
  EXPECT_THAT(on_sim("--option", "sim.failing_op=MatMul").err,
              HasSubstr("simulated fault in MatMul"));
  EXPECT_THAT(on_sim("--option", "cpu.colour=a.b=c").err, HasSubstr("colour"));
  EXPECT_THAT(on_sim("--option", "npu.a=1").err,
              HasSubstr("\"npu\", which --backends does not name"));
  for (const char* bad : {"sim", "sim.a", "sim.=1", "a=1.5"}) {
    EXPECT_THAT(on_sim("--option", bad).err, HasSubstr("BACKEND.KEY=VALUE"));
  }
  EXPECT_EQ(on_sim("--device", "sim=0").exit_code, 0);
  EXPECT_THAT(on_sim("--device", "sim=9").err,
              HasSubstr("sim has no device 9: its last is 0"));
  for (const char* bad : {"sim", "sim=-1", "sim=x", "1"}) {
    EXPECT_THAT(on_sim("--device", bad).err, HasSubstr("expected BACKEND=N"));
  }
}

TEST_F(RunCommandTest, SaysWhenAnOutputHoldsAStandInType) {
  constexpr int kBFloat16 = 16;
  folder_.Write(
      "m.onnx",
      Model(Input("a", kFloat, {"1", "2"}) + Input("b", kFloat, {"2", "1"}) +
            Node("Cast", {"a"}, {"c"}, Attribute("to", kBFloat16)) +
            Output("c")));
  EXPECT_THAT(Run({}).out, HasSubstr("reads it back with --from-dtype bf16\n"));
}

TEST_F(RunCommandTest, NamesStayText) {
  WriteModel("\"];\\N&lt;\n\x1bé\xff\u009b");
  const cli::CommandResult result =
      Run({"--dot", Path("plan.dot"), "--trace", Path("trace.json")});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr("\\n\\x1bé\\xff\\u009b"));
  EXPECT_THAT(folder_.Read("plan.dot"),
              AllOf(HasSubstr(R"(label="MatMul on cpu\n\"];\\N&amp;lt;  é)"
                              "\uFFFD\u009b\\n"),
                    HasSubstr("step2 -> step3;")));
  const auto trace = nlohmann::json::parse(folder_.Read("trace.json"));
  const auto& event = trace["traceEvents"][2];
  EXPECT_EQ(event["name"], "\"];\\N&lt;\n\x1bé\uFFFD\u009b");
  EXPECT_EQ(event["ph"], "X");
  EXPECT_GT(event["ts"], 0);
}

TEST_F(RunCommandTest, ATraceHasEveryPartsEvents) {
  ASSERT_EQ(Run({"--backends", "sim", "--option", "sim.memory=transfer",
                 "--trace", Path("trace.json")})
                .exit_code,
            0);
  const auto trace = nlohmann::json::parse(folder_.Read("trace.json"));
  std::set<std::string> categories;
  for (const auto& event : trace["traceEvents"]) {
    categories.insert(event.value("cat", ""));
  }
  EXPECT_THAT(categories, IsSupersetOf({"compile", "step", "launch", "copy",
                                        "upload", "download"}));
}

TEST_F(RunCommandTest, ADrawingHoldsNothingThatSvgForbids) {
  WriteModel("<\uFFFE\uFFFF>");
  ASSERT_EQ(Run({"--dot", Path("plan.dot")}).exit_code, 0);
  EXPECT_THAT(folder_.Read("plan.dot"), HasSubstr("<\uFFFD\uFFFD>"));
}

TEST_F(RunCommandTest, BadInputNamesItsCauseAndWritesNothing) {
  const auto error_of = [](const cli::CommandResult& result) {
    EXPECT_EQ(result.exit_code, 1);
    return result.err;
  };
  EXPECT_THAT(error_of(Run({}, "a.npy")),
              HasSubstr("a.npy: input \"b\" is f32[1x2], expected f32[2x1]"));
  EXPECT_THAT(error_of(Run({}, "b.txt")), HasSubstr("b.txt: expected a .npy"));
  EXPECT_THAT(error_of(Run({"--backends", "npu"})), HasSubstr("npu"));
  EXPECT_THAT(error_of(Run({"--memory-limit", "10"})),
              HasSubstr("memory limit"));
  EXPECT_EQ(Run({"--trip-limit", "-1"}).exit_code, 2);
  folder_.Write("m.onnx", Model(Node("Det", {"a"}, {"b"})));
  EXPECT_THAT(error_of(Run({})), AllOf(HasSubstr("m.onnx"), HasSubstr("Det")));
  EXPECT_THAT(folder_.List(), Not(Contains("out")));
}

}  // namespace
}  // namespace strake::onnx_writer
