// The forms of operators that ONNX's node tests leave out: old opsets, empty
// tensors, integers, and operands that only a run can tell.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/onnx/importer.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/runtime/testing/onnx_writer.h"
#include "strake/tensor/tensor.h"

namespace strake::onnx_writer {
namespace {

using ::testing::HasSubstr;
using Ints = Op::Ints;

Tensor List(const std::string& dtype, const std::vector<double>& numbers) {
  return MakeTensor(dtype + "[" + std::to_string(numbers.size()) + "]",
                    numbers);
}
Tensor F32(const std::vector<double>& numbers) { return List("f32", numbers); }
Tensor S32(const std::vector<double>& numbers) { return List("s32", numbers); }
Tensor S64(const std::vector<double>& numbers) { return List("s64", numbers); }

// The outcome of one node, which is the same on inputs as on constants.
std::string Of(const Op& op, const std::vector<Tensor>& operands,
               size_t output_count = 1) {
  static const PlanOptions options = OnBackends({"cpu"});
  const auto outcome = [&](bool folds) {
    GraphBuilder builder;
    std::vector<std::string> inputs;
    for (const Tensor& operand : operands) {
      inputs.push_back("x" + std::to_string(inputs.size()));
      folds ? builder.AddConstant(inputs.back(), operand)
            : builder.AddInput(inputs.back());
    }
    std::vector<std::string> outputs;
    while (outputs.size() < output_count) {
      outputs.push_back("y" + std::to_string(outputs.size()));
      builder.AddOutput(outputs.back());
    }
    builder.AddNode(op, inputs, outputs);
    return Outcome(std::move(builder).Build(),
                   folds ? std::vector<Tensor>() : operands, options);
  };
  std::string result = outcome(false);
  EXPECT_EQ(outcome(true), result);
  return result;
}

TEST(OperatorsTest, IntegersTruncateAndNeverTrap) {
  constexpr double kLowest = -2147483648.0;
  EXPECT_EQ(Of(Op("Div"), {S32({7, -7, 7, 0}), S32({2, 2, 0, 0})}),
            "s32[4] 3 -3 0 0");
  EXPECT_EQ(Of(Op("Div"), {S32({kLowest}), S32({-1})}),
            Of(Op("Abs"), {S32({kLowest})}));
  EXPECT_EQ(Of(Op("Pow"), {S32({3, -2, 2, -1}), S64({4, 3, -1, -3})}),
            "s32[4] 81 -8 0 -1");
  EXPECT_EQ(Of(Op("Pow"), {S32({3, 8}), F32({0.5})}), "s32[2] 1 2");
  EXPECT_EQ(Of(Op("ReduceMean"), {S32({-1, -2, -2})}), "s32[1] -1");
}

TEST(OperatorsTest, ANanWins) {
  const Tensor x = F32({1, NAN, 3, NAN});
  EXPECT_EQ(Of(Op("Min"), {F32({2}), x}), "f32[4] 1 nan 2 nan");
  EXPECT_EQ(Of(Op("Clip", {{"min", 2.0}, {"max", 2.5}}), {x}),
            "f32[4] 2 nan 2.5 nan");
  EXPECT_EQ(Of(Op("ReduceMax"), {x}), "f32[1] nan");
  EXPECT_EQ(Of(Op("ArgMax"), {x}), "s64[1] 1");
  EXPECT_EQ(Of(Op("ArgMax", {{"select_last_index", 1}}), {x}), "s64[1] 3");
}

TEST(OperatorsTest, EmptyTensors) {
  const Tensor none = MakeTensor("f32[2x0]", {});
  const Op::Attributes along = {{"axes", Ints{-1}}, {"keepdims", 0}};
  EXPECT_EQ(Of(Op("ReduceMax", along), {none}), "f32[2] -inf -inf");
  EXPECT_EQ(Of(Op("Pad"), {none, S64({0, 1, 0, 0})}), "f32[2x1] 0 0");
  EXPECT_EQ(Of(Op("Tile"), {none, S64({2, 3})}), "f32[4x0]");
  EXPECT_EQ(Of(Op("Tile"), {F32({1}), S64({0})}), "f32[0]");
  EXPECT_EQ(Of(Op("Gather"), {F32({1}), S64({})}), "f32[0]");
  EXPECT_EQ(Of(Op("Gather"), {none, S64({1, 1, 0})}), "f32[3x0]");
  EXPECT_EQ(Of(Op("Split"), {F32({1}), S64({0, 1})}, 2), "f32[0]; f32[1] 1");
  EXPECT_THAT(Of(Op("ArgMax", {{"axis", 1}}), {none}), HasSubstr("is empty"));
  EXPECT_THAT(Of(Op("Pad", {{"mode", "edge"}}), {none, S64({0, 1, 0, 0})}),
              HasSubstr("no elements to pad with"));
}

TEST(OperatorsTest, PadsMayBeLongerThanTheInputOrNegative) {
  const auto pad = [](const char* mode, double before, double after) {
    return Of(Op("Pad", {{"mode", mode}}),
              {S32({1, 2, 3}), S64({before, after})});
  };
  EXPECT_EQ(pad("reflect", 7, 3), "s32[13] 2 3 2 1 2 3 2 1 2 3 2 1 2");
  EXPECT_EQ(pad("wrap", 4, 8), "s32[15] 3 1 2 3 1 2 3 1 2 3 1 2 3 1 2");
  EXPECT_EQ(pad("edge", -1, 2), "s32[4] 2 3 3 3");
  EXPECT_EQ(pad("reflect", 2, -2), "s32[3] 1 1 1");
  EXPECT_THAT(pad("constant", -2, -2), HasSubstr("cut more than its 3"));
  EXPECT_THAT(pad("mirror", 0, 0), HasSubstr("expected one of constant, edge"));
}

TEST(OperatorsTest, BadShapesAreNamed) {
  const Tensor x = F32({1, 2, 3});
  EXPECT_THAT(Of(Op("Split"), {x}, 2), HasSubstr("2 that add up to 3"));
  EXPECT_THAT(Of(Op("Expand"), {x, S64({2})}), HasSubstr("3 meets 2"));
  EXPECT_THAT(Of(Op("Tile"), {x, S64({0x1p62})}), HasSubstr("overflows"));
  EXPECT_THAT(Of(Op("Gather"), {x, S64({-4})}),
              HasSubstr("index -4 is outside"));
  EXPECT_THAT(Of(Op("Where"), {x, x, x}), HasSubstr("expected bool and two"));
  EXPECT_THAT(Of(Op("Resize", {{"scales", Op::Reals{NAN}}}), {x}),
              HasSubstr("a scale is nan"));
}

TEST(OperatorsTest, GatherReadsItsIndicesInEachRun) {
  GraphBuilder builder;
  builder.AddConstant("table", MakeTensor("f16[3x2]", {1, 2, 3, 4, 5, 6}))
      .AddInput("ids")
      .AddNode(Op("Gather"), {"table", "ids"}, {"rows"})
      .AddOutput("rows");
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      Plan::Prepare(*std::move(builder).Build(), {S32({0, 0})}, {}));
  EXPECT_EQ(Show(*RunOnce(plan, {S32({-1, 1})})), "f16[2x2] 5 6 3 4");
  EXPECT_THAT(RunOnce(plan, {S32({0, 3})}).status().message(),
              HasSubstr("index 3 is outside an axis of 3"));
}

TEST(OperatorsTest, ShapeComputationsFold) {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("last", S64({-1}))
      .AddConstant("two", S64({2}))
      .AddNode(Op("Shape"), {"x"}, {"dims"})
      .AddNode(Op("Gather"), {"dims", "last"}, {"width"})
      .AddNode(Op("Div"), {"width", "two"}, {"half"})
      .AddNode(Op("Concat", {{"axis", 0}}), {"last", "half"}, {"shape"})
      .AddNode(Op("Reshape"), {"x", "shape"}, {"y"})
      .AddOutput("y");
  EXPECT_EQ(Outcome(std::move(builder).Build(), {F32({1, 2, 3, 4})}, {}),
            "f32[2x2] 1 2 3 4");
}

TEST(OperatorsTest, QuantizesInBlocks) {
  const Op::Attributes blocks = {{"axis", -1}, {"block_size", 2}};
  const Tensor zeros = List("s4", {0, 1, -2});
  const Tensor codes = List("s4", {2, -8, 1, 3, 7});
  EXPECT_EQ(
      Of(Op("DequantizeLinear", blocks), {codes, F32({0.5, 2, 1}), zeros}),
      "f32[5] 1 -4 0 4 9");
  for (const char* dtype : {"f32", "f16"}) {
    EXPECT_EQ(
        Of(Op("QuantizeLinear", blocks),
           {List(dtype, {1.25, -9, 1, 3, 9}), List(dtype, {0.5, 2, 1}), zeros}),
        Show({&codes, 1}));
  }
  EXPECT_THAT(Of(Op("DequantizeLinear", blocks), {codes, F32({1, 1})}),
              HasSubstr("the scale is f32[2], expected the dims 3"));
}

std::string InOpset(int64_t opset, const std::string& nodes) {
  return Outcome(
      ParseOnnxModel(Model(
          Input("x", kFloat, {"1", "2", "2"}) + nodes + Output("y"), opset)),
      {MakeTensor("f32[1x2x2]", {1, 2, 3, 4})});
}

TEST(OperatorsTest, TakesTheFormsOfOldOpsets) {
  const auto scales = [](float last) {
    return Initializer("s",
                       TensorHeader(kFloat, {3}) + Floats(4, {1, 1, last}));
  };
  EXPECT_EQ(InOpset(10, scales(1.5) + Node("Resize", {"x", "s"}, {"y"})),
            "f32[1x2x3] 1 1 2 3 3 4");
  EXPECT_EQ(InOpset(9, scales(2) + Node("Upsample", {"x", "s"}, {"y"},
                                        Attribute("mode", Bytes(4, "linear")))),
            "f32[1x2x4] 1 1.5 2 2 3 3.5 4 4");
  EXPECT_EQ(InOpset(7, Node("Upsample", {"x"}, {"y"},
                            Attribute("scales", Floats(7, {1, 1, 2})))),
            "f32[1x2x4] 1 1 2 2 3 3 4 4");
  EXPECT_EQ(
      InOpset(9, Node("Pad", {"x"}, {"y"},
                      Attribute("pads", Integers(8, {0, 0, 1, 0, -1, 0})))),
      "f32[1x1x3] 0 1 2");
  EXPECT_EQ(InOpset(9, Node("Split", {"x"}, {"", "y", ""},
                            Attribute("axis", -1) +
                                Attribute("split", Integers(8, {1, 1, 0})))),
            "f32[1x2x1] 2 4");
  EXPECT_EQ(InOpset(1, Node("GlobalMaxPool", {"x"}, {"y"})), "f32[1x2x1] 2 4");
  EXPECT_THAT(InOpset(6, Node("PRelu", {"x", "x"}, {"y"})),
              HasSubstr("opset 6, expected 7 to"));
  EXPECT_EQ(InOpset(9, Node("Dropout", {"x"}, {"", "y"})),
            "f32[1x2x2] 1 1 1 1");
  EXPECT_EQ(InOpset(10, Node("Dropout", {"x"}, {"", "y"})),
            "bool[1x2x2] 1 1 1 1");
  EXPECT_THAT(InOpset(12, Node("LogSoftmax", {"x"}, {"y"})),
              HasSubstr(" -0.44019"));
  EXPECT_THAT(InOpset(13, Node("LogSoftmax", {"x"}, {"y"})),
              HasSubstr(" -0.31326"));
}

}  // namespace
}  // namespace strake::onnx_writer
