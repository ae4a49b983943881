// If and Loop.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "strake/backends/op.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::testing::HasSubstr;
using Names = std::vector<std::string>;

Tensor Real(double value) { return MakeTensor("f32[1]", {value}); }
Tensor Count(double value) { return MakeTensor("s64[]", {value}); }
Tensor Flag(bool value) { return MakeTensor("bool[]", {value ? 1.0 : 0.0}); }

GraphBuilder Taking(const Names& inputs, const Names& outputs) {
  GraphBuilder builder;
  for (const std::string& name : inputs) builder.AddInput(name);
  for (const std::string& name : outputs) builder.AddOutput(name);
  return builder;
}

Graph Body(GraphBuilder builder) {
  return std::move(builder).BuildBody().value();
}

absl::StatusOr<Graph> Build(GraphBuilder builder) {
  return std::move(builder).Build();
}

// Emits x, carries x + 1, and would stop once that reaches `limit`.
Graph CountingBody() {
  return Body(Taking({"i", "c", "x"}, {"go", "next", "x"})
                  .AddConstant("one", Real(1))
                  .AddNode(Op("Add"), {"x", "one"}, {"next"})
                  .AddNode(Op("Less"), {"next", "limit"}, {"go"}));
}

GraphBuilder Counting(const std::string& trips, const std::string& condition) {
  return Taking({"trips", "start"}, {"last", "all"})
      .AddConstant("limit", Real(2))
      .AddConstant("true", Flag(true))
      .AddNode(Op("Loop"), {trips, condition, "start"}, {"last", "all"},
               {.bodies = {CountingBody()}});
}

TEST(ControlTest, OnePlanTakesEitherBranch) {
  // Both branches and the node after them need x in sim's layout.
  const auto branch = [](const std::string& op) {
    return Body(Taking({}, {"r"}).AddNode(Op(op), {"x", "x"}, {"r"}));
  };
  const auto graph =
      Build(Taking({"c", "x"}, {"z"})
                .AddNode(Op("If"), {"c"}, {"y"},
                         {.bodies = {branch("Add"), branch("Mul")}})
                .AddNode(Op("Add"), {"y", "x"}, {"z"}));
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      Plan::Prepare(*graph, {Flag(true), Real(0)}, OnBackends({"sim"})));
  EXPECT_THAT(Placement(plan), HasSubstr("If@builtin Permute@builtin Add@sim"));
  EXPECT_EQ(Show(RunOnce(plan, {Flag(true), Real(5)}).value()), "f32[1] 15");
  EXPECT_EQ(Show(RunOnce(plan, {Flag(false), Real(5)}).value()), "f32[1] 30");
}

TEST(ControlTest, BranchesOfTwoShapesNeedAKnownCondition) {
  const NodeOptions branches = {
      .bodies = {Body(Taking({}, {"x"})),
                 Body(Taking({}, {"n"}).AddConstant("n", Count(7)))}};
  EXPECT_EQ(Outcome(Build(Taking({"c", "x"}, {"y"})
                              .AddNode(Op("If"), {"c"}, {"y"}, branches)),
                    {Flag(false), Real(1)}),
            "s64[] 7");
  EXPECT_THAT(Outcome(Build(Taking({"x"}, {"y"})
                                .AddNode(Op("Less"), {"x", "x"}, {"c"})
                                .AddNode(Op("If"), {"c"}, {"y"}, branches)),
                      {Real(1)}),
              HasSubstr("f32[1] or s64[], which only a run can tell"));
}

TEST(ControlTest, AKnownConditionLeavesOutABranchThatNoBackendTakes) {
  const auto branch = [](const std::string& op) {
    return Body(Taking({}, {"r"}).AddNode(Op(op), {"x", "x"}, {"r"}));
  };
  const auto outcome = [&](bool holds, bool as_input) {
    GraphBuilder builder = Taking({"x", as_input ? "c" : "unused"}, {"y"});
    if (!as_input) builder.AddConstant("c", Flag(holds));
    builder.AddNode(Op("If"), {"c"}, {"y"},
                    {.bodies = {branch("Add"), branch("Sub")}});
    return Outcome(Build(builder), {Real(3), Flag(holds)}, OnBackends({"sim"}));
  };
  for (const bool as_input : {false, true}) {
    EXPECT_EQ(outcome(true, as_input), "f32[1] 6");
    EXPECT_THAT(outcome(false, as_input), HasSubstr("no backend takes Sub"));
  }
}

TEST(ControlTest, AScanOutputTakesItsLengthAtRunTime) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      Plan::Prepare(*Build(Counting("trips", "")), {Count(1), Real(0)},
                    OnBackends({"sim", "cpu"})));
  ExecutionContext context = ExecutionContext::Create(plan).value();
  // Without a condition on the node, that of the body is ignored.
  STRAKE_ASSERT_OK(context.Run({Count(3), Real(0)}));
  EXPECT_EQ(Show(context.outputs()), "f32[1] 3; f32[3x1] 0 1 2");
  STRAKE_ASSERT_OK(context.Run({Count(-1), Real(5)}));
  EXPECT_EQ(Show(context.outputs()), "f32[1] 5; f32[0x1]");
}

TEST(ControlTest, ALoopEndsOnItsConditionOrItsCount) {
  EXPECT_EQ(Outcome(Build(Counting("", "true")), {Count(0), Real(-1)}),
            "f32[1] 2; f32[3x1] -1 0 1");
  EXPECT_EQ(Outcome(Build(Counting("trips", "true")), {Count(1), Real(-1)}),
            "f32[1] 0; f32[1x1] -1");
}

TEST(ControlTest, AScanOutputThatIsUsedNeedsAKnownLength) {
  const auto summing = [](const std::string& condition) {
    return Outcome(Build(Counting("trips", condition)
                             .AddNode(Op("ReduceSum"), {"all"}, {"sum"})
                             .AddOutput("sum")),
                   {Count(3), Real(0)});
  };
  EXPECT_EQ(summing(""), "f32[1] 3; f32[3x1] 0 1 2; f32[1x1] 3");
  EXPECT_THAT(summing("true"), HasSubstr("length only a run can tell"));
}

TEST(ControlTest, ABodyMaySwapWhatItCarries) {
  const Graph swap = Body(Taking({"i", "c", "a", "b"}, {"c", "b", "a"}));
  EXPECT_EQ(Outcome(Build(Taking({"n", "p", "q"}, {"r", "s"})
                              .AddNode(Op("Loop"), {"n", "", "p", "q"},
                                       {"r", "s"}, {.bodies = {swap}})),
                    {Count(3), Real(1), Real(2)}),
            "f32[1] 2; f32[1] 1");
}

TEST(ControlTest, ACapturedValueLastsForEveryTripOfNestedLoops) {
  // The Relu is its last reader, and could work in place.
  const Graph inner = Body(Taking({"j", "d", "b"}, {"d", "more"})
                               .AddNode(Op("Relu"), {"twice"}, {"step"})
                               .AddNode(Op("Add"), {"step", "b"}, {"sum"})
                               .AddNode(Op("Relu"), {"sum"}, {"more"}));
  const Graph outer = Body(
      Taking({"i", "c", "a"}, {"c", "next"})
          .AddNode(Op("Loop"), {"i", "", "a"}, {"next"}, {.bodies = {inner}}));
  EXPECT_EQ(Outcome(Build(Taking({"n", "x"}, {"y"})
                              .AddNode(Op("Add"), {"x", "x"}, {"twice"})
                              .AddNode(Op("Loop"), {"n", "", "x"}, {"y"},
                                       {.bodies = {outer}})),
                    {Count(4), Real(1)}),
            "f32[1] 13");  // 1 + 2 * (0 + 1 + 2 + 3).
}

TEST(ControlTest, ALoopWhoseShapesGrowIsUnrolled) {
  const Graph append = Body(Taking({"i", "c", "list"}, {"c", "longer", "i"})
                                .AddNode(Op("Concat", {{"axis", int64_t{0}}}),
                                         {"list", "x"}, {"longer"}));
  const auto graph = Build(Taking({"n", "x"}, {"y", "trips"})
                               .AddNode(Op("Loop"), {"n", "", "x"},
                                        {"y", "trips"}, {.bodies = {append}}));
  EXPECT_EQ(Outcome(graph, {Count(3), Real(1)}),
            "f32[4] 1 1 1 1; s64[3] 0 1 2");
  PlanOptions options;
  options.unroll_limit = 50;
  EXPECT_THAT(Outcome(graph, {Count(1e9), Real(1)}, options),
              HasSubstr("limit of 50 operators"));
  options.trip_limit = 2;
  EXPECT_THAT(Outcome(graph, {Count(3), Real(1)}, options),
              HasSubstr("limit of 2 trips"));
}

TEST(ControlTest, TheUnrollLimitCountsWideNodesAndScanOutputs) {
  const auto three_trips = [](int parts, int scans) {
    Names appended(parts, "x");
    appended[0] = "list";
    Names results = {"c", "longer"};
    results.insert(results.end(), scans, "i");
    Names outputs(1 + scans);
    outputs[0] = "y";
    const Graph body = Body(Taking({"i", "c", "list"}, results)
                                .AddNode(Op("Concat", {{"axis", int64_t{0}}}),
                                         appended, {"longer"}));
    PlanOptions options;
    options.unroll_limit = 50;
    return Outcome(Build(Taking({"n", "x"}, {"y"})
                             .AddNode(Op("Loop"), {"n", "", "x"}, outputs,
                                      {.bodies = {body}})),
                   {Count(3), Real(1)}, options);
  };
  EXPECT_EQ(three_trips(2, 1), "f32[4] 1 1 1 1");
  EXPECT_THAT(three_trips(30, 1), HasSubstr("limit of 50 operators"));
  EXPECT_THAT(three_trips(2, 30), HasSubstr("limit of 50 operators"));
}

TEST(ControlTest, LimitsTripsAndWhatTheyEmit) {
  const auto graph = Build(Counting("trips", ""));
  PlanOptions options = OnBackends({"cpu"});
  options.trip_limit = 2;
  EXPECT_EQ(Outcome(graph, {Count(2), Real(0)}, options),
            "f32[1] 2; f32[2x1] 0 1");
  EXPECT_THAT(Outcome(graph, {Count(3), Real(0)}, options),
              HasSubstr("limit of 2 trips"));
  options.trip_limit = 1'000'000;
  options.byte_limit = 4096;
  EXPECT_THAT(Outcome(graph, {Count(1e6), Real(0)}, options),
              HasSubstr("memory limit of 4 KiB"));
}

TEST(ControlTest, RefusesAtOnceALoopThatIsBoundToPassTheLimit) {
  constexpr const char* kAtOnce =
      "cannot end within the limit of 1000000 trips";
  const auto looping = [](const std::string& count,
                          const std::string& condition, GraphBuilder body) {
    return Build(Taking({"n", "go", "x"}, {"y"})
                     .AddConstant("true", Flag(true))
                     .AddConstant("thousand", Count(1000))
                     .AddNode(Op("Loop"), {count, condition, "x"}, {"y"},
                              {.bodies = {Body(std::move(body))}}));
  };
  const std::vector<Tensor> many = {Count(1'000'001), Flag(true), Real(7)};
  const GraphBuilder idle = Taking({"i", "c", "a"}, {"c", "a"});
  EXPECT_THAT(Outcome(looping("n", "", idle), many), HasSubstr(kAtOnce));
  EXPECT_THAT(Outcome(looping("n", "go", idle), many), HasSubstr(kAtOnce));
  EXPECT_THAT(
      Outcome(looping("", "go", Taking({"i", "c", "a"}, {"true", "a"})), many),
      HasSubstr(kAtOnce));
  const GraphBuilder outer = Taking({"j", "d", "b"}, {"d", "e"})
                                 .AddNode(Op("Loop"), {"thousand", "", "b"},
                                          {"e"}, {.bodies = {Body(idle)}});
  EXPECT_THAT(Outcome(looping("thousand", "", outer), many),
              HasSubstr(kAtOnce));

  // These stop early, or never begin.
  EXPECT_EQ(Outcome(Build(Counting("trips", "true")), {Count(1e18), Real(0)}),
            "f32[1] 2; f32[2x1] 0 1");
  EXPECT_EQ(Outcome(looping("n", "go", idle), {many[0], Flag(false), many[2]}),
            "f32[1] 7");
}

TEST(ControlTest, TheLimitStopsALoopThatMightHaveEnded) {
  PlanOptions options = OnBackends({"cpu"});
  options.trip_limit = 2;
  EXPECT_THAT(
      Outcome(Build(Counting("", "true")), {Count(0), Real(-1)}, options),
      HasSubstr("have not ended within the limit of 2 trips"));
}

}  // namespace
}  // namespace strake
