#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/onnx/importer.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/runtime/testing/onnx_writer.h"

namespace strake::onnx_writer {
namespace {

using ::testing::HasSubstr;

// x + up, and x - down.
OpSchema Spread() {
  return {
      .name = "com.acme.Spread",
      .max_outputs = 3,
      .attributes = {{"down", AttributeRule::kInt, AttributeRule::kRequired},
                     {"up", AttributeRule::kInt, AttributeRule::kRequired}},
      .infer = [](const Op&,
                  auto inputs) { return OpSchema::Types(2, inputs[0]); },
      .reals =
          [](const ReferenceProblem<double>& problem) {
            for (size_t i = 0; i < problem.inputs[0].size(); ++i) {
              const double x = problem.inputs[0][i];
              problem.outputs[0][i] = x + *problem.op.Find<int64_t>("up");
              problem.outputs[1][i] = x - *problem.op.Find<int64_t>("down");
            }
          }};
}

class VendorOperatorsTest : public testing::Test {
 protected:
  std::string Run(const OpSchema& schema, const std::string& graph) {
    OpSet ops;
    STRAKE_EXPECT_OK(ops.Add(schema));
    return Outcome(ParseOnnxModel(Model(input_ + graph), ops),
                   {MakeTensor("f32[2]", {1, 2})});
  }

  const std::string input_ = Input("x", kFloat, {"2"});
  const std::string acme_ =
      Bytes(7, "com.acme") + Attribute("up", 10) + Attribute("down", 1);
  const std::string both_ =
      Node("Spread", {"x"}, {"a", "b"}, acme_) + Output("a") + Output("b");
};

TEST_F(VendorOperatorsTest, TheReferenceRunsWhatNoBackendTakes) {
  EXPECT_EQ(Run(Spread(), both_ + Node("Mul", {"a", "b"}, {"y"}) + Output("y")),
            "f32[2] 11 12; f32[2] 0 1; f32[2] 0 12");
  EXPECT_EQ(Run(Spread(), Node("Spread", {"x"}, {"a"}, acme_) + Output("a")),
            "f32[2] 11 12");
}

TEST_F(VendorOperatorsTest, FoldsInABody) {
  const std::string branch =
      Bytes(6, Initializer("c", TensorHeader(kFloat, {}) + Floats(4, {5})) +
                   Node("Spread", {"c"}, {"", "b"}, acme_) + Output("b"));
  EXPECT_EQ(
      Run(Spread(), Initializer("yes", TensorHeader(9, {}) + Integers(5, {1})) +
                        Node("If", {"yes"}, {"y"},
                             Attribute("then_branch", branch) +
                                 Attribute("else_branch", branch)) +
                        Output("y")),
      "f32[] 4");
}

TEST_F(VendorOperatorsTest, MayBeMadeOfOthers) {
  OpSchema schema = Spread();
  schema.infer = nullptr;
  schema.lower = [](NodePlanner& node) {
    return NodePlanner::Values{*node.Compute(Op("Neg"), node.inputs()),
                               node.input(0)};
  };
  EXPECT_EQ(Run(schema, both_), "f32[2] -1 -2; f32[2] 1 2");
}

TEST_F(VendorOperatorsTest, NeedsNoOpsetOfOnnx) {
  OpSet ops;
  STRAKE_ASSERT_OK(ops.Add(Spread()));
  const std::string opset = Bytes(8, Bytes(1, "com.acme") + Integers(2, {1}));
  STRAKE_EXPECT_OK(ParseOnnxModel(Bytes(7, input_ + both_) + opset, ops));
  EXPECT_THAT(
      ParseOnnxModel(Bytes(7, input_ + Node("Relu", {"x"}, {"y"})) + opset)
          .status()
          .message(),
      HasSubstr("no opset"));
}

TEST_F(VendorOperatorsTest, APluginGivesTheSchemaAndTheKernel) {
  OpSet ops;
  // The schema outlives these.
  OnBackends({"sim"}).backends[0].kernels->device()->AddSchemasTo(ops);
  const auto top = [&](int64_t k, const char* backend) {
    const std::string graph =
        Input("x", kFloat, {"2", "3"}) +
        Node("TopK", {"x"}, {"a", "i"}, Bytes(7, "sim") + Attribute("k", k)) +
        Node("Neg", {"a"}, {"y"}) + Output("y") + Output("i");
    return Outcome(ParseOnnxModel(Model(graph), ops),
                   {MakeTensor("f32[2x3]", {1, 3, 2, 5, 4, 5})},
                   OnBackends({backend, "cpu"}));
  };
  EXPECT_EQ(top(2, "sim"), "f32[2x2] -3 -2 -5 -5; s64[2x2] 1 2 0 2");
  EXPECT_THAT(top(4, "sim"), HasSubstr("sim.TopK: k is 4, expected 1 to"));
  EXPECT_THAT(top(2, "cpu"), HasSubstr("no backend takes sim.TopK"));
}

TEST_F(VendorOperatorsTest, NamesWhatIsWrong) {
  EXPECT_THAT(ParseOnnxModel(Model(input_ + both_)).status().message(),
              HasSubstr("operator com.acme.Spread"));
  EXPECT_THAT(Run(Spread(), Node("Spread", {"x"}, {"a", "b", "c"}, acme_)),
              HasSubstr("the output count is 3, expected at most 2"));
  EXPECT_THAT(Run(Spread(), Node("Spread", {"x"}, {"a"}, Bytes(7, "com.acme"))),
              HasSubstr("attribute down is required"));
  OpSchema schema = Spread();
  schema.reals = nullptr;
  EXPECT_THAT(Run(schema, both_),
              HasSubstr("no backend takes com.acme.Spread"));
}

}  // namespace
}  // namespace strake::onnx_writer
