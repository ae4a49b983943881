#include "strake/runtime/graph.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::Status Build(GraphBuilder builder) {
  return std::move(builder).Build().status();
}

auto IsInvalid(const std::string& text) {
  return StatusIs(StatusCode::kInvalidArgument, HasSubstr(text));
}

Graph Yielding(const std::string& name) {
  return std::move(GraphBuilder().AddOutput(name)).BuildBody().value();
}

TEST(GraphTest, SortsNodesByWhatTheyAndTheirBodiesUse) {
  GraphBuilder builder;
  builder
      .AddNode(Op("If"), {"x"}, {"c"},
               {.bodies = {Yielding("b"), Yielding("x")}})
      .AddNode(Op("Add"), {"a", "a"}, {"b"})
      .AddNode(Op("Relu"), {"x"}, {"a"})
      .AddInput("x");
  STRAKE_ASSERT_OK_AND_ASSIGN(const Graph graph, std::move(builder).Build());
  std::vector<std::string> order;
  for (const Graph::Node& node : graph.nodes()) order.push_back(node.name);
  EXPECT_THAT(order, ElementsAre("a", "b", "c"));
}

TEST(GraphTest, SortsALongChainThatIsGivenBackwards) {
  GraphBuilder builder;
  for (int i = 100'000; i > 0; --i) {
    builder.AddNode(Op("Relu"), {std::to_string(i - 1)}, {std::to_string(i)});
  }
  STRAKE_ASSERT_OK_AND_ASSIGN(const Graph graph,
                              std::move(builder.AddInput("0")).Build());
  EXPECT_EQ(graph.nodes().front().name, "1");
  EXPECT_EQ(graph.nodes().back().name, "100000");
}

TEST(GraphTest, RefusesBadNames) {
  EXPECT_THAT(Build(GraphBuilder()
                        .AddNode(Op("Add"), {"a", "b\n"}, {"c"})
                        .AddOutput("d")),
              IsInvalid(R"(never defined: "a", "b\n", "d")"));
  EXPECT_THAT(
      Build(GraphBuilder().AddInput("x").AddNode(Op("Relu"), {"x"}, {"x"})),
      IsInvalid("\"x\" is defined twice"));
  EXPECT_THAT(Build(GraphBuilder().AddConstant("w", Tensor())),
              IsInvalid("constant \"w\""));
}

TEST(GraphTest, RefusesCycles) {
  EXPECT_THAT(Build(GraphBuilder().AddNode(Op("Relu"), {"a"}, {"a"})),
              IsInvalid("cycle"));
  EXPECT_THAT(Build(GraphBuilder()
                        .AddInput("x")
                        .AddNode(Op("Relu"), {"b"}, {"a"})
                        .AddNode(Op("If"), {"x"}, {"b"},
                                 {.bodies = {Yielding("a"), Yielding("x")}})),
              IsInvalid("cycle"));
}

TEST(GraphTest, RefusesNodesOfTheWrongForm) {
  const auto build = [](Op op, std::vector<std::string> inputs,
                        std::vector<Graph> bodies = {}) {
    return Build(GraphBuilder().AddInput("x").AddNode(
        std::move(op), std::move(inputs), {"y"},
        {.bodies = std::move(bodies)}));
  };
  EXPECT_THAT(build(Op("Det"), {"x"}), StatusIs(StatusCode::kUnimplemented));
  EXPECT_THAT(build(Op("Reshape"), {"x"}), IsInvalid("count is 1, expected 2"));
  EXPECT_THAT(build(Op("Add"), {"", "x"}), IsInvalid("input 0 is required"));
  EXPECT_THAT(build(Op("Concat"), {"x", "", "x"}), IsInvalid("input 1 is"));
  EXPECT_THAT(build(Op("Flatten", {{"axis", 1.0}}), {"x"}),
              IsInvalid("axis is a real, expected an integer"));
  EXPECT_THAT(build(Op("Identity", {{"", int64_t{1}}}), {"x"}),
              IsInvalid("unknown attribute"));
  EXPECT_THAT(build(Op("If"), {"x"}, {Yielding("x")}), IsInvalid("body count"));
  EXPECT_THAT(build(Op("Loop"), {"x"}, {Yielding("x")}),
              IsInvalid("body's input count is 0, expected 2"));
}

TEST(GraphTest, LimitsNesting) {
  absl::StatusOr<Graph> graph = Yielding("x");
  int nesting = 0;
  for (; graph.ok() && nesting < 100; ++nesting) {
    GraphBuilder builder;
    builder.AddNode(Op("If"), {"x"}, {"y"},
                    {.bodies = {*graph, Yielding("x")}});
    graph = std::move(builder.AddOutput("y")).BuildBody();
  }
  EXPECT_EQ(nesting, kMaxGraphNesting + 1);
  EXPECT_THAT(graph, StatusIs(StatusCode::kResourceExhausted, HasSubstr("64")));
}

TEST(GraphTest, ChecksAnInputAgainstItsDeclaration) {
  GraphBuilder builder;
  builder.AddInput(
      "x", {DType::kF32, std::vector<DeclaredDim>{{.name = "N"}, {.size = 3}}});
  const Graph graph = std::move(builder).Build().value();
  STRAKE_EXPECT_OK(graph.CheckInput(0, {DType::kF32, {9, 3}}));
  EXPECT_THAT(graph.CheckInput(0, {DType::kF64, {9, 3}}),
              IsInvalid("\"x\" is f64[9x3], expected f32[N x 3]"));
  EXPECT_THAT(graph.CheckInput(0, {DType::kF32, {9, 4}}), IsInvalid("9x4"));
  EXPECT_THAT(graph.CheckInput(0, {DType::kF32, {9}}), IsInvalid("f32[9]"));
}

}  // namespace
}  // namespace strake
