// What stays on a device, what crosses to it, and what an observer sees of
// that.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/testing/recording_observer.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;

// Conv, Reshape and MatMul.
Graph Classifier() {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("w", MakeTensor("f32[2x1x1x1]", {1, 2}))
      .AddConstant("shape", MakeTensor("s64[2]", {1, 4}))
      .AddConstant("m", MakeTensor("f32[4x2]", {1, 0, 0, 1, 10, 0, 0, 10}))
      .AddNode(Op("Conv"), {"x", "w"}, {"c"})
      .AddNode(Op("Reshape"), {"c", "shape"}, {"r"})
      .AddNode(Op("MatMul"), {"r", "m"}, {"y"})
      .AddOutput("y");
  return std::move(builder).Build().value();
}

Tensor Image() { return MakeTensor("f32[1x1x1x2]", {1, 3}); }
constexpr const char* kScores = "f32[1x2] 21 63";

Tensor CopyTo(const std::shared_ptr<MemorySpace>& memory, const Tensor& from,
              const std::string& layout) {
  Tensor to = Tensor::Allocate(memory, *Layout::Parse(layout)).value();
  STRAKE_EXPECT_OK(Copy(from, to));
  return to;
}

std::string ShowScores(const Tensor& scores) {
  return Show(std::vector{CopyTo(HostMemory(), scores, "f32[1x2]")});
}

// On memory that the host maps, and on memory that it cannot.
class DevicesTest : public ::testing::TestWithParam<std::string> {
 protected:
  PlanOptions options_ =
      OnBackends({"sim"}, {.settings = {{"memory", GetParam()}}});
  std::shared_ptr<MemorySpace> memory_ =
      options_.backends[0].kernels->device()->memory();
};

TEST_P(DevicesTest, AReshapeNeitherDownloadsNorWidens) {
  const Plan plan = Plan::Prepare(Classifier(), {Image()}, options_).value();
  const std::string middle = "Conv@sim Reorder@sim Reorder@sim MatMul@sim";
  EXPECT_EQ(Placement(plan),
            GetParam() == "auto"
                ? "Permute@builtin " + middle + " Permute@builtin"
                : "Permute@builtin Upload@sim " + middle +
                      " Download@sim Permute@builtin");
  for (const PlanStep& step : plan.DescribeSteps()) {
    if (step.backend == "sim" && step.kind != StepKind::kPermute) {
      EXPECT_EQ(step.layout->dtype(), DType::kF16) << step.op;
    }
  }
  ExecutionContext context = ExecutionContext::Create(plan).value();
  for (int run = 0; run < 2; ++run) {
    STRAKE_ASSERT_OK(context.Run({Image()}));
    EXPECT_EQ(Show(context.outputs()), kScores);
    // Two pixels of 16 channels, and one tile of 16x16.
    EXPECT_THAT(context.traffic(), ElementsAre(DeviceTraffic{0, 64, 512}));
  }
}

TEST_P(DevicesTest, TheCallersDeviceTensorsNeverMeetTheHost) {
  const Tensor x = CopyTo(memory_, Image(), "f32[1x1x1x2]");
  const Tensor y =
      Tensor::Allocate(memory_, *Layout::Parse("f32[1x2]")).value();
  options_.outputs = {{memory_}};
  const Plan plan = Plan::Prepare(Classifier(), {x}, options_).value();
  ExecutionContext context = ExecutionContext::Create(plan).value();
  STRAKE_ASSERT_OK(context.Run({x}, {.outputs = {y}}));
  EXPECT_THAT(context.traffic(), ElementsAre(DeviceTraffic{0, 0, 0}));
  EXPECT_EQ(ShowScores(y), kScores);
  EXPECT_EQ(context.outputs()[0].buffer().space(), memory_);

  // Tensors from anywhere else will still do.
  const Tensor on_host = MakeTensor("f32[1x2]", {0, 0});
  STRAKE_ASSERT_OK(context.Run({Image()}, {.outputs = {on_host}}));
  EXPECT_THAT(context.traffic(), ElementsAre(DeviceTraffic{0, 8, 8}));
  EXPECT_EQ(ShowScores(on_host), kScores);
  EXPECT_THAT(context.Run({x}, {.outputs = {x}}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("output 0")));
  EXPECT_THAT(context.Run({x}, {.outputs = {y, y}}),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("count is 2")));
}

TEST_P(DevicesTest, APortInTheDevicesOwnLayoutNeedsNoConversion) {
  GraphBuilder builder;
  builder.AddInput("x").AddNode(Op("MatMul"), {"x", "x"}, {"y"}).AddOutput("y");
  const std::string tiled = "f16[2x2] BA16a16b";
  options_.inputs = options_.outputs = {{memory_, *Layout::Parse(tiled)}};
  const Plan plan = Plan::PrepareForTypes(std::move(builder).Build().value(),
                                          {{DType::kF32, {2, 2}}}, options_)
                        .value();
  EXPECT_EQ(Placement(plan), "MatMul@sim");
  ExecutionContext context = ExecutionContext::Create(plan).value();
  STRAKE_ASSERT_OK(context.Run(
      {CopyTo(memory_, MakeTensor("f32[2x2]", {1, 1, 0, 1}), tiled)}));
  STRAKE_ASSERT_OK(context.Run(context.outputs()));
  EXPECT_THAT(context.traffic(), ElementsAre(DeviceTraffic{0, 0, 0}));
  EXPECT_EQ(
      Show(std::vector{CopyTo(HostMemory(), context.outputs()[0], "f32[2x2]")}),
      "f32[2x2] 1 4 0 1");
}

TEST_P(DevicesTest, RefusesAPortThatDoesNotFit) {
  const auto error_with = [&](std::vector<PlanPort> ports) {
    options_.outputs = std::move(ports);
    return Outcome(Classifier(), {Image()}, options_);
  };
  EXPECT_THAT(error_with({{}, {}}), HasSubstr("2 output ports"));
  for (const char* layout : {"f32[2x1]", "s8[1x2]"}) {
    EXPECT_THAT(error_with({{memory_, *Layout::Parse(layout)}}),
                HasSubstr("expected a writable f32[1x2]"));
  }
  EXPECT_THAT(
      error_with(
          {{OnBackends({"sim"}).backends[0].kernels->device()->memory()}}),
      HasSubstr("expected the memory of the host or a backend"));
}

// The device is slow, so a step that fails to wait meets a live access.
TEST_P(DevicesTest, TheHostAndADeviceShareBuffersSafely) {
  GraphBuilder builder;
  builder.AddInput("0");
  for (int i = 0; i < 6; ++i) {
    const std::string x = std::to_string(i);
    builder.AddNode(Op("Add"), {x, x}, {x + "twice"})
        .AddNode(Op("Sub"), {x, "0"}, {x + "less"})
        .AddNode(Op("Sub"), {x + "twice", x + "less"}, {std::to_string(i + 1)});
  }
  const BackendOptions slow = {
      .settings = {{"memory", GetParam()}, {"launch_us", "500"}}};
  EXPECT_EQ(
      Outcome(std::move(builder.AddOutput("6")).Build(),
              {MakeTensor("f32[2]", {1, 2})}, OnBackends({"sim", "cpu"}, slow)),
      "f32[2] 7 14");
}

TEST_P(DevicesTest, AnObserverSeesEachStepWithTheDevicesTimes) {
  const auto observer = std::make_shared<RecordingObserver>();
  options_.observer = observer;
  const Plan plan = Plan::Prepare(Classifier(), {Image()}, options_).value();
  EXPECT_THAT(observer->Take(), Each(StartsWith("copy")));  // The weights.
  STRAKE_ASSERT_OK(RunOnce(plan, {Image()}).status());
  EXPECT_THAT(observer->Take(),
              IsSupersetOf({"step x", "copy 8", "step c queued",
                            "step r queued", "step y queued", "step y"}));
}

INSTANTIATE_TEST_SUITE_P(Sim, DevicesTest,
                         ::testing::Values("auto", "transfer"));

}  // namespace
}  // namespace strake
