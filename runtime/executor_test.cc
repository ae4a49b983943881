// Operators, inputs and limits, on the cpu backend.

#include "strake/runtime/executor.h"

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Tensor Matrix() { return MakeTensor("f32[2x3]", {0, 1, 2, 3, 4, 5}); }

Tensor List(const std::vector<double>& numbers) {
  return MakeTensor("s64[" + std::to_string(numbers.size()) + "]", numbers);
}

Op With(const std::string& op, const std::string& attribute, int64_t value) {
  return Op(op, {{attribute, value}});
}

Graph OneNode(const Op& op, const std::vector<Tensor>& operands,
              bool as_constants = false) {
  GraphBuilder builder;
  std::vector<std::string> names;
  for (const Tensor& operand : operands) {
    names.push_back("x" + std::to_string(names.size()));
    if (as_constants) {
      builder.AddConstant(names.back(), operand);
    } else {
      builder.AddInput(names.back());
    }
  }
  builder.AddNode(op, names, {"y"}).AddOutput("y");
  return std::move(builder).Build().value();
}

// Both when it runs and when it is folded.
std::string Apply(const Op& op, const std::vector<Tensor>& operands) {
  std::string outcome = Outcome(OneNode(op, operands), operands);
  EXPECT_EQ(Outcome(OneNode(op, operands, /*as_constants=*/true)), outcome);
  return outcome;
}

// The example in docs/models.md.
absl::StatusOr<Tensor> RunLayer(const std::shared_ptr<const Device>& device,
                                const Tensor& x, const Tensor& weights) {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("w", weights)
      .AddNode(Op("MatMul"), {"x", "w"}, {"product"})
      .AddNode(Op("Relu"), {"product"}, {"y"})
      .AddOutput("y");
  STRAKE_ASSIGN_OR_RETURN(const Graph graph, std::move(builder).Build());

  PlanOptions options;
  options.backends = {{.kernels = std::make_shared<KernelProvider>(device)}};
  STRAKE_ASSIGN_OR_RETURN(const Plan plan, Plan::Prepare(graph, {x}, options));

  STRAKE_ASSIGN_OR_RETURN(auto context, ExecutionContext::Create(plan));
  STRAKE_RETURN_IF_ERROR(context.Run({x}));
  return context.outputs()[0];
}

TEST(ExecutorTest, AnOutputOutlivesItsPlanAndBackend) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Tensor y,
      RunLayer(OnBackends({"cpu"}).backends[0].kernels->device(),
               MakeTensor("f32[1x2]", {-5, 1.5}), Matrix()));
  EXPECT_EQ(Show({&y, 1}), "f32[1x3] 4.5 1 0");
}

TEST(ExecutorTest, Reshapes) {
  EXPECT_EQ(Apply(Op("Reshape"), {Matrix(), List({0, -1, 1})}),
            "f32[2x3x1] 0 1 2 3 4 5");
  EXPECT_EQ(Apply(With("Reshape", "allowzero", 1),
                  {MakeTensor("f32[3x0]", {}), List({0, 7})}),
            "f32[0x7]");
  EXPECT_EQ(Apply(With("Flatten", "axis", 2), {Matrix()}),
            "f32[6x1] 0 1 2 3 4 5");
  EXPECT_EQ(Apply(Op("Unsqueeze"), {Matrix(), List({-1, 0})}),
            "f32[1x2x3x1] 0 1 2 3 4 5");
  EXPECT_EQ(Apply(Op("Squeeze"), {MakeTensor("u8[1x2x1]", {4, 5})}),
            "u8[2] 4 5");
  EXPECT_THAT(Apply(Op("Reshape"), {Matrix(), List({-1, -1})}),
              HasSubstr("cannot reshape"));
  EXPECT_THAT(Apply(Op("Reshape"), {Matrix(), List({2, 3, 0})}),
              HasSubstr("copies dim 2"));
  EXPECT_THAT(Apply(Op("Squeeze"), {Matrix(), List({1})}),
              HasSubstr("axis 1 has size 3"));
  EXPECT_THAT(Apply(Op("Unsqueeze"), {Matrix(), List({0, -4})}),
              HasSubstr("listed twice"));
}

TEST(ExecutorTest, SlicesWrapAndClamp) {
  const auto slice = [](double start, double end, double step) {
    return Apply(Op("Slice"), {Matrix(), List({start}), List({end}), List({-1}),
                               List({step})});
  };
  constexpr double kHuge = std::numeric_limits<double>::max();  // Saturates.
  EXPECT_EQ(slice(1, kHuge, 1), "f32[2x2] 1 2 4 5");
  EXPECT_EQ(slice(kHuge, -kHuge, -2), "f32[2x2] 2 0 5 3");
  EXPECT_EQ(slice(-1, 0, -kHuge), "f32[2x1] 2 5");
  EXPECT_EQ(slice(-kHuge, kHuge, kHuge), "f32[2x1] 0 3");
  EXPECT_EQ(slice(2, 1, 1), "f32[2x0]");
  EXPECT_THAT(slice(0, 1, 0), HasSubstr("a step is 0"));
}

TEST(ExecutorTest, TransposesConcatenatesAndFills) {
  EXPECT_EQ(Apply(Op("Transpose"), {Matrix()}), "f32[3x2] 0 3 1 4 2 5");
  EXPECT_EQ(
      Apply(With("Concat", "axis", -1), {MakeTensor("f32[2x1]", {8, 9}),
                                         MakeTensor("f32[2x0]", {}), Matrix()}),
      "f32[2x4] 8 0 1 2 9 3 4 5");
  EXPECT_THAT(Apply(With("Concat", "axis", 0), {Matrix(), List({1})}),
              HasSubstr("input 1 is s64[1]"));
  EXPECT_EQ(Apply(Op("ConstantOfShape"), {List({2})}), "f32[2] 0 0");
  EXPECT_EQ(Apply(Op("ConstantOfShape"), {List({}), List({7})}), "s64[] 7");
}

TEST(ExecutorTest, QuantisesAsOnnxDoes) {
  const Tensor x = MakeTensor("f32[2x2]", {1, 3, -5, 1000});
  const Tensor two = MakeTensor("f32[]", {2});
  EXPECT_EQ(Apply(Op("QuantizeLinear"), {x, two}), "u8[2x2] 0 2 0 255");
  EXPECT_EQ(Apply(Op("QuantizeLinear"), {x, MakeTensor("f32[2]", {1, 2}),
                                         MakeTensor("s4[2]", {1, -1})}),
            "s4[2x2] 2 1 -4 7");
  EXPECT_EQ(
      Apply(With("DequantizeLinear", "axis", 0),
            {MakeTensor("u8[2x1]", {3, 200}), MakeTensor("f16[2]", {2, 0.5}),
             MakeTensor("u8[2]", {5, 100})}),
      "f16[2x1] -4 50");
  EXPECT_THAT(Apply(With("QuantizeLinear", "saturate", 0),
                    {x, two, MakeTensor("f8e5m2[]", {0})}),
              HasSubstr("saturate=0 is not supported"));
}

TEST(ExecutorTest, QuantisesInThePrecisionOfTheScale) {
  // 10000 / 3 is 3334 in f16.
  const auto quantize = [](const std::string& scale_type) {
    return Apply(Op("QuantizeLinear"),
                 {MakeTensor("f16[1]", {10000}), MakeTensor(scale_type, {3}),
                  MakeTensor("s16[]", {0})});
  };
  EXPECT_EQ(quantize("f32[]"), "s16[1] 3333");
  EXPECT_EQ(quantize("f16[]"), "s16[1] 3334");
}

TEST(ExecutorTest, AScaleOfZeroQuantisesToTheZeroPoint) {
  const Tensor x = MakeTensor("f32[2x2]", {0, 9, 1, -2});
  for (const char* scale_type : {"f32[2]", "f16[2]"}) {
    EXPECT_EQ(Apply(With("QuantizeLinear", "axis", 0),
                    {x, MakeTensor(scale_type, {0, 0.5}),
                     MakeTensor("s8[2]", {3, 0})}),
              "s8[2x2] 3 3 2 -4");
  }
}

TEST(ExecutorTest, DequantisesS32WithAZeroPoint) {
  const Tensor two = MakeTensor("f32[]", {2});
  EXPECT_EQ(Apply(Op("DequantizeLinear"), {MakeTensor("s32[3]", {-30, 5, 100}),
                                           two, MakeTensor("s32[]", {5})}),
            "f32[3] -70 0 190");
  // f32 holds none of these large values, and s32 not the last difference.
  EXPECT_EQ(
      Apply(With("DequantizeLinear", "axis", 0),
            {MakeTensor("s32[2x2]", {1e9 + 2, 1e9 - 3, -2e9 + 4, 2e9 + 1}),
             MakeTensor("f32[2]", {2, 1}),
             MakeTensor("s32[2]", {1e9 + 1, -2e9 + 1})}),
      "f32[2x2] 2 -8 3 4e+09");
}

TEST(ExecutorTest, CastsToFourBitsByRounding) {
  EXPECT_EQ(Apply(With("Cast", "to", OnnxTypeNumber(DType::kS4)),
                  {MakeTensor("f32[6]", {2.5, 3.5, -2.5, 1.6, -0.9, 6.7})}),
            "s4[6] 2 4 -2 2 -1 7");
}

TEST(ExecutorTest, OfManyInputsOnlyThoseThatDecideAShapeAreFixed) {
  for (const int shape_index : {0, 63, 64, 129}) {
    GraphBuilder builder;
    std::vector<std::string> terms;
    for (int i = 0; i < 130; ++i) {
      const std::string name = i == shape_index ? "shape" : std::to_string(i);
      builder.AddInput(name);
      if (i != shape_index) terms.push_back(name);
    }
    builder.AddNode(Op("Sum"), terms, {"sum"})
        .AddNode(Op("Reshape"), {"sum", "shape"}, {"y"})
        .AddOutput("y");
    const auto inputs = [&](double term) {
      std::vector<Tensor> tensors(130, MakeTensor("f32[1]", {term}));
      tensors[shape_index] = List({1, 1});
      return tensors;
    };
    STRAKE_ASSERT_OK_AND_ASSIGN(
        const Plan plan, Plan::Prepare(std::move(builder).Build().value(),
                                       inputs(1), OnBackends({"cpu"})));
    EXPECT_EQ(Show(RunOnce(plan, inputs(1)).value()), "f32[1x1] 129");
    STRAKE_ASSERT_OK_AND_ASSIGN(const auto second, RunOnce(plan, inputs(2)));
    EXPECT_EQ(Show(second), "f32[1x1] 258");
  }
}

TEST(ExecutorTest, AnInputThatDecidesAShapeIsFixed) {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddInput("rows")
      .AddConstant("one", List({1}))
      .AddNode(Op("Add"), {"rows", "one"}, {"more"})
      .AddNode(With("Concat", "axis", 0), {"more", "one"}, {"shape"})
      .AddNode(Op("Reshape"), {"x", "shape"}, {"y"})
      .AddOutput("y");
  const Graph graph = std::move(builder).Build().value();
  const PlanOptions options = OnBackends({"cpu"});
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Plan plan, Plan::Prepare(graph, {Matrix(), List({5})}, options));
  const Tensor other = MakeTensor("f32[2x3]", {9, 9, 9, 8, 8, 8});
  EXPECT_EQ(Show(RunOnce(plan, {other, List({5})}).value()),
            "f32[6x1] 9 9 9 8 8 8");
  EXPECT_THAT(RunOnce(plan, {other, List({4})}),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("\"rows\": its values are part of the plan")));
  EXPECT_THAT(Plan::PrepareForTypes(
                  graph, {{DType::kF32, {2, 3}}, {DType::kS64, {1}}}, options),
              StatusIs(StatusCode::kUnimplemented, HasSubstr("must fold")));
}

TEST(ExecutorTest, RefusesAShapeThatComesFromData) {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddNode(With("Cast", "to", OnnxTypeNumber(DType::kS64)), {"x"},
               {"shape"})
      .AddNode(Op("ConstantOfShape"), {"shape"}, {"y"})
      .AddOutput("y");
  EXPECT_THAT(Outcome(std::move(builder).Build(), {MakeTensor("f32[1]", {2})}),
              AllOf(StartsWith("UNIMPLEMENTED"),
                    HasSubstr("node \"y\": ConstantOfShape: shape")));
}

TEST(ExecutorTest, ListsAllThatItRefuses) {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddInput("volume")
      .AddConstant("one", MakeTensor("f32[]", {1}))
      .AddConstant(
          "inf", MakeTensor("f32[]", {std::numeric_limits<double>::infinity()}))
      .AddConstant("zero", MakeTensor("f8e5m2[]", {0}))
      .AddNode(Op("GlobalAveragePool"), {"volume"}, {"pooled"})
      .AddNode(Op("Relu"), {"pooled"}, {"rectified"})
      .AddNode(Op("Gemm"), {"x", "x"}, {"square"})
      .AddNode(Op("Gemm"), {"square", "x"}, {"cube"})
      .AddNode(With("QuantizeLinear", "saturate", 0), {"cube", "one", "zero"},
               {"small"})
      .AddNode(Op("DequantizeLinear"), {"small", "inf"}, {"y"})
      .AddOutput("rectified")
      .AddOutput("y");
  EXPECT_EQ(Outcome(std::move(builder).Build(),
                    {MakeTensor("s32[1x1]", {1}),
                     MakeTensor("f32[1x1x1x1x1x1]", {1})}),
            R"(UNIMPLEMENTED: it needs what is not supported:
  node "y": DequantizeLinear: a scale that is not finite is not supported
  node "square": Gemm: input 0 is s32, expected f16, bf16, f32 or f64
  node "pooled": GlobalAveragePool: input 0 is f32[1x1x1x1x1x1], expected at most 3 spatial axes
  node "small": QuantizeLinear: saturate=0 is not supported)");
  EXPECT_THAT(Apply(Op("Add"), {Matrix(), List({1})}),
              StartsWith("INVALID_ARGUMENT"));
}

TEST(ExecutorTest, ADescriptionGrowsOnlyWithTheSteps) {
  constexpr int kParts = 100;
  const Op concat = With("Concat", "axis", 0);
  const std::string head(1023, 'n');
  GraphBuilder builder;
  builder.AddInput("x")
      .AddNode(concat, std::vector<std::string>(kParts, "x"), {"row"},
               {.name = head + "é and more"})
      .AddNode(concat, std::vector<std::string>(kParts, "row"), {"y"})
      .AddOutput("y");
  const Tensor x = MakeTensor("f32[1]", {7});
  const Plan plan =
      Plan::Prepare(std::move(builder).Build().value(), {x}, {}).value();
  const std::vector<PlanStep> steps = plan.DescribeSteps();
  EXPECT_EQ(steps[1].name, head + "...");
  int64_t edges = 0;
  for (const PlanStep& step : steps) edges += std::ssize(step.sources);
  EXPECT_LT(edges, 5 * kParts);
  EXPECT_EQ(NumbersOf(RunOnce(plan, {x}).value()[0]),
            std::vector<double>(kParts * kParts, 7));
}

TEST(ExecutorTest, ChecksTheInputsOfEachRun) {
  const Plan plan = Plan::Prepare(OneNode(Op("Relu"), {Matrix()}), {Matrix()},
                                  OnBackends({"cpu"}))
                        .value();
  ExecutionContext context = ExecutionContext::Create(plan).value();
  const Tensor strided =
      MakeTensor("f32[3x2]", {1, 2, -3, 4, 5, 6}).Permute({1, 0}).value();
  STRAKE_ASSERT_OK(context.Run({strided}));
  EXPECT_EQ(Show(context.outputs()), "f32[2x3] 1 0 5 2 4 6");
  EXPECT_THAT(context.Run({List({1})}),
              StatusIs(StatusCode::kInvalidArgument,
                       HasSubstr("s64[1], but the plan is for f32[2x3]")));
  EXPECT_TRUE(context.outputs().empty());
  EXPECT_THAT(context.Run({}), StatusIs(StatusCode::kInvalidArgument));
}

TEST(ExecutorTest, OutputsMayBeTheNextInputs) {
  GraphBuilder builder;
  builder.AddInput("a")
      .AddInput("b")
      .AddNode(Op("Add"), {"a", "b"}, {"sum"})
      .AddOutput("sum")
      .AddOutput("a");
  const std::vector<Tensor> first = {List({1}), List({1})};
  const Plan plan = Plan::Prepare(std::move(builder).Build().value(), first,
                                  OnBackends({"cpu"}))
                        .value();
  ExecutionContext context = ExecutionContext::Create(plan).value();
  STRAKE_ASSERT_OK(context.Run(first));
  for (int i = 0; i < 4; ++i) STRAKE_ASSERT_OK(context.Run(context.outputs()));
  EXPECT_EQ(Show(context.outputs()), "s64[1] 13; s64[1] 8");
}

TEST(ExecutorTest, ALongChainReusesItsBuffers) {
  constexpr int kLength = 20'000;
  GraphBuilder builder;
  builder.AddInput("0").AddOutput(std::to_string(kLength));
  for (int i = 0; i < kLength; ++i) {
    builder.AddNode(Op("Add"), {std::to_string(i), "0"},
                    {std::to_string(i + 1)});
  }
  const Tensor one = MakeTensor("f32[1]", {1});
  const Graph graph = std::move(builder).Build().value();
  const Plan plan = Plan::Prepare(graph, {one}, OnBackends({"cpu"})).value();
  EXPECT_EQ(plan.memory().summed_activation_bytes, 4 * (kLength + 1));
  EXPECT_LE(plan.memory().activation_bytes, 4 * 4);
  EXPECT_EQ(Show(RunOnce(plan, {one}).value()), "f32[1] 20001");
}

TEST(ExecutorTest, LimitsWhatAModelAllocates) {
  const Tensor huge = List({1e6, 1e6});
  EXPECT_THAT(Outcome(OneNode(Op("ConstantOfShape"), {huge}), {huge}),
              HasSubstr("past the memory limit of 8 GiB"));
  // Both sizes round to the same text.
  const Tensor barely = List({2147484672.0});
  EXPECT_THAT(Outcome(OneNode(Op("ConstantOfShape"), {barely}), {barely}),
              HasSubstr("limit of 8 GiB by 4"));
  EXPECT_THAT(Apply(Op("ConstantOfShape"), {List(std::vector<double>(13, 1))}),
              HasSubstr("at most 12 integers"));
  EXPECT_THAT(Apply(Op("ConstantOfShape"), {List({1e12, 1e12})}),
              HasSubstr("OUT_OF_RANGE"));

  PlanOptions options = OnBackends({"cpu"});
  const Graph relu = OneNode(Op("Relu"), {Matrix()});
  options.byte_limit = 48;  // The input and the output.
  EXPECT_EQ(Outcome(relu, {Matrix()}, options), "f32[2x3] 0 1 2 3 4 5");
  options.byte_limit = 47;
  EXPECT_THAT(Outcome(relu, {Matrix()}, options),
              HasSubstr("RESOURCE_EXHAUSTED"));

  const Graph folded = OneNode(Op("Relu"), {Matrix()}, /*as_constants=*/true);
  options.byte_limit = 24 + 96;  // The result, and the reference's copies.
  EXPECT_EQ(Outcome(folded, {}, options), "f32[2x3] 0 1 2 3 4 5");
  options.byte_limit = 24 + 95;
  EXPECT_THAT(Outcome(folded, {}, options), HasSubstr("RESOURCE_EXHAUSTED"));
}

}  // namespace
}  // namespace strake
