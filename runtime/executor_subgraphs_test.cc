// Backends that claim several nodes as one kernel.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/backends/reference.h"
#include "strake/backends/subgraph.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;

using Claims = std::vector<SubgraphClaim>;
using Claimer = std::function<Claims(const Subgraph&)>;

// Runs what `claimer` claims, node by node, and no single operator.
class Interpreter final : public Device {
 public:
  explicit Interpreter(Claimer claimer)
      : Device({.backend = "whole", .claims_subgraphs = true}, HostMemory()),
        claimer_(std::move(claimer)) {}

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const override {
    return std::make_unique<OwnQueue>(*this);
  }

 private:
  using Bytes = std::vector<std::byte>;

  struct OwnKernel final : Kernel {
    OwnKernel(const Device& device, const KernelSpec& spec)
        : Kernel(device, spec, {}), part(*spec.op->subgraph) {
      for (const Subgraph::Value& value : part.values()) {
        Bytes& bytes = baked.emplace_back(value.layout.byte_size());
        if (value.constant) {
          bytes.assign(value.constant->begin(), value.constant->end());
        }
      }
    }

    Subgraph part;
    std::vector<Bytes> baked;
  };

  struct OwnQueue final : Queue {
    explicit OwnQueue(const Device& device) : Queue(device) {}

    absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>& kernel,
                                 absl::Span<const Argument> arguments,
                                 const LaunchOptions&) override {
      const Subgraph& part = static_cast<const OwnKernel&>(*kernel).part;
      std::vector<Bytes> bytes = static_cast<const OwnKernel&>(*kernel).baked;
      const Argument* next = arguments.data();
      for (int i = 0; i < std::ssize(bytes); ++i) {
        if (part.Maker(i) != Subgraph::kNone || part.values()[i].constant) {
          continue;
        }
        STRAKE_RETURN_IF_ERROR(next++->buffer().Download(bytes[i]));
      }
      for (const Subgraph::Node& node : part.nodes()) {
        std::vector<ReferenceInput> inputs;
        inputs.reserve(node.inputs.size());
        for (const int i : node.inputs) {
          inputs.push_back({part.values()[i].layout, bytes[i]});
        }
        const int output = node.outputs[0];
        STRAKE_RETURN_IF_ERROR(RunReference(
            node.op, inputs, {{part.values()[output].layout, bytes[output]}}));
        if (!part.values()[output].is_output) continue;
        STRAKE_RETURN_IF_ERROR(next++->buffer().Upload(bytes[output]));
      }
      return Event();
    }
  };

  absl::StatusOr<Claims> DoChooseClaims(const Subgraph& run) const override {
    return claimer_(run);
  }
  absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const override {
    if (op.subgraph == nullptr) return absl::UnimplementedError("parts only");
    STRAKE_RETURN_IF_ERROR(op.MakeRowMajor());
    return op;
  }
  absl::StatusOr<KernelBinary> DoCompile(const KernelSpec&) const override {
    return KernelBinary();
  }
  absl::StatusOr<std::shared_ptr<const Kernel>> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte>) const override {
    return std::make_shared<OwnKernel>(*this, spec);
  }

  Claimer claimer_;
};

PlanBackend Claiming(Claimer claimer,
                     std::shared_ptr<KernelCache> cache = nullptr) {
  return {std::make_shared<KernelProvider>(
      std::make_shared<Interpreter>(std::move(claimer)), std::move(cache))};
}

Claims Everything(const Subgraph& run) {
  Claims claims = {{.bakes_constants = true}};
  for (int node = 0; node < std::ssize(run.nodes()); ++node) {
    claims[0].nodes.push_back(node);
  }
  return claims;
}

PlanOptions BeforeCpu(PlanBackend first) {
  return {.backends = {std::move(first), OnBackends({"cpu"}).backends[0]}};
}

Tensor Pair() { return MakeTensor("f32[2]", {-1, 3}); }

// Relu(x * w) - x * w, where w is folded from `weight`.
Graph Diamond(double weight = 1) {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("half", MakeTensor("f32[]", {weight}))
      .AddNode(Op("Add"), {"half", "half"}, {"w"})
      .AddNode(Op("Mul"), {"x", "w"}, {"p"})
      .AddNode(Op("Relu"), {"p"}, {"r"})
      .AddNode(Op("Sub"), {"r", "p"}, {"y"})
      .AddOutput("y");
  return std::move(builder).Build().value();
}

Plan PlanDiamond(const Claims& claims) {
  return Plan::Prepare(
             Diamond(), {Pair()},
             BeforeCpu(Claiming([&](const Subgraph&) { return claims; })))
      .value();
}

TEST(SubgraphsTest, WhatABackendLeavesGoesElsewhere) {
  const std::pair<Claims, std::string> cases[] = {
      {{}, "Mul@cpu Relu@cpu Sub@cpu"},
      {{{{0, 1}}}, "Mul+Relu@whole Sub@cpu"},
      {{{{2, 1}, true}, {{0, 1}}}, "Mul@cpu Relu+Sub@whole"},
      {{{{0, 1, 2}, true}}, "Mul+Relu+Sub@whole"}};
  for (const auto& [claims, placement] : cases) {
    const Plan plan = PlanDiamond(claims);
    EXPECT_EQ(Placement(plan), placement);
    EXPECT_EQ(Show(RunOnce(plan, {Pair()}).value()), "f32[2] 2 0");
  }
}

TEST(SubgraphsTest, AClaimThatWouldMakeACycleIsRefused) {
  const Plan plan = PlanDiamond({{{0, 2}}});
  EXPECT_EQ(Placement(plan), "Mul@cpu Relu@cpu Sub@cpu");
  EXPECT_THAT(plan.refusals(),
              Contains(Field(&PlanRefusal::reason, HasSubstr("cycle"))));
}

TEST(SubgraphsTest, AClaimOfANodeThatIsNotThereIsTheBackendsFault) {
  const auto claimer = [](const Subgraph&) { return Claims{{{3}}}; };
  EXPECT_THAT(Plan::Prepare(Diamond(), {Pair()}, BeforeCpu(Claiming(claimer))),
              StatusIs(StatusCode::kInternal, HasSubstr("whole: a claim")));
}

TEST(SubgraphsTest, AnEarlierBackendKeepsItsOperators) {
  PlanOptions options = OnBackends({"sim"});
  options.backends.push_back(Claiming(Everything));
  EXPECT_EQ(Placement(Plan::Prepare(Diamond(), {Pair()}, options).value()),
            "Permute@builtin Mul@sim Relu@sim Permute@builtin Permute@builtin "
            "Sub@whole");
  options = BeforeCpu(Claiming(Everything));
  options.backends[0].allow_subgraphs = false;
  EXPECT_EQ(Placement(Plan::Prepare(Diamond(), {Pair()}, options).value()),
            "Mul@cpu Relu@cpu Sub@cpu");
}

TEST(SubgraphsTest, BothCachesTellConstantsApart) {
  const TempDir folder;
  const auto cache =
      std::make_shared<KernelCache>(KernelCache::Open(folder.path()).value());
  const PlanOptions options = BeforeCpu(Claiming(Everything, cache));
  const Plan kept = Plan::Prepare(Diamond(1), {Pair()}, options).value();
  EXPECT_EQ(Outcome(Diamond(2), {Pair()}, options), "f32[2] 4 0");
  EXPECT_EQ(Outcome(Diamond(1), {Pair()}, options), "f32[2] 2 0");
  EXPECT_EQ(options.backends[0].kernels->counters(),
            (ProviderCounters{.registry_hits = 1, .compiles = 2}));

  const PlanOptions later = BeforeCpu(Claiming(Everything, cache));
  EXPECT_EQ(Outcome(Diamond(2), {Pair()}, later), "f32[2] 4 0");
  EXPECT_EQ(Outcome(Diamond(3), {Pair()}, later), "f32[2] 6 0");
  EXPECT_EQ(later.backends[0].kernels->counters(),
            (ProviderCounters{.disk_hits = 1, .compiles = 1}));
}

TEST(SubgraphsTest, ControlFlowEndsARunAndHasRunsOfItsOwn) {
  GraphBuilder body;
  body.AddInput("i").AddInput("c").AddInput("a");
  body.AddNode(Op("Add"), {"a", "r"}, {"s"})
      .AddNode(Op("Mul"), {"s", "x"}, {"b"})
      .AddOutput("c")
      .AddOutput("b");
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("n", MakeTensor("s64[]", {2}))
      .AddNode(Op("Relu"), {"x"}, {"r"})
      .AddNode(Op("Add"), {"r", "x"}, {"start"})
      .AddNode(Op("Loop"), {"n", "", "start"}, {"last"},
               {.bodies = {std::move(body).BuildBody().value()}})
      .AddNode(Op("Sub"), {"last", "x"}, {"y"})
      .AddOutput("y");
  const Plan plan = Plan::Prepare(std::move(builder).Build().value(), {Pair()},
                                  {.backends = {Claiming(Everything)}})
                        .value();
  EXPECT_EQ(Placement(plan),
            "Relu+Add@whole Loop@builtin Add+Mul@whole Sub@whole");
  EXPECT_EQ(Show(RunOnce(plan, {Pair()}).value()), "f32[2] 0 87");
}

// Two products of one dequantised input, with a scale for each column.
Graph QuantizedProducts() {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("s", MakeTensor("f32[]", {0.5}))
      .AddConstant("z", MakeTensor("s8[]", {1}))
      .AddConstant("codes", MakeTensor("s8[2x2]", {1, 100, 3, -4}))
      .AddConstant("columns", MakeTensor("f32[2]", {1, 2}))
      .AddNode(Op("DequantizeLinear"), {"x", "s", "z"}, {"a"})
      .AddNode(Op("DequantizeLinear"), {"codes", "columns"}, {"w"})
      .AddNode(Op("MatMul"), {"a", "w"}, {"p"})
      .AddNode(Op("QuantizeLinear"), {"p", "s", "z"}, {"y"})
      .AddNode(Op("MatMul"), {"a", "a"}, {"square"})
      .AddNode(Op("QuantizeLinear"), {"square", "s", "z"}, {"y2"})
      .AddOutput("y")
      .AddOutput("y2");
  return std::move(builder).Build().value();
}

TEST(SubgraphsTest, SimMultipliesCodesWhereItsChipCan) {
  const Tensor x = MakeTensor("s8[2x2]", {3, 5, 1, -3});
  const std::string right = Outcome(QuantizedProducts(), {x});
  EXPECT_EQ(right, "s8[2x2] 15 127 -11 33; s8[2x2] 3 -3 1 9");
  for (const std::string types : {"f16", "f16,s8"}) {
    const Plan plan =
        Plan::Prepare(
            QuantizedProducts(), {x},
            OnBackends({"sim"}, {.settings = {{"matrix_types", types}}}))
            .value();
    int fused = 0;
    for (const PlanStep& step : plan.DescribeSteps()) {
      fused += step.op == "DequantizeLinear+MatMul+QuantizeLinear" ? 1 : 0;
    }
    EXPECT_EQ(fused, types == "f16" ? 0 : 2);
    EXPECT_EQ(Show(RunOnce(plan, {x}).value()), right);
  }
}

TEST(SubgraphsTest, SimConvolvesCodesWithABiasAndPadding) {
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("s", MakeTensor("f32[]", {0.5}))
      .AddConstant("z", MakeTensor("u8[]", {10}))
      .AddConstant("codes", MakeTensor("s8[2x1x1x1]", {3, -2}))
      .AddConstant("channels", MakeTensor("f32[2]", {1, 4}))
      .AddConstant("bias", MakeTensor("f32[2]", {1, 2}))
      .AddNode(Op("DequantizeLinear"), {"x", "s", "z"}, {"a"})
      .AddNode(Op("DequantizeLinear", {{"axis", 0}}), {"codes", "channels"},
               {"w"})
      .AddNode(Op("Conv", {{"pads", Op::Ints{0, 0, 0, 1}}}), {"a", "w", "bias"},
               {"c"})
      .AddNode(Op("QuantizeLinear"), {"c", "s", "z"}, {"y"})
      .AddOutput("y");
  const Tensor x = MakeTensor("u8[1x1x1x2]", {8, 20});
  const Plan plan =
      Plan::Prepare(
          std::move(builder).Build().value(), {x},
          OnBackends({"sim"}, {.settings = {{"matrix_types", "s8,u8"}}}))
          .value();
  EXPECT_EQ(Placement(plan),
            "Permute@builtin DequantizeLinear+Conv+QuantizeLinear@sim "
            "Permute@builtin");
  EXPECT_EQ(Show(RunOnce(plan, {x}).value()), "u8[1x2x1x3] 6 42 12 30 0 14");
}

TEST(SubgraphsTest, OneDnnFusesAResidualBlockAndKeepsItsNaNs) {
  if (!IsInstalled("onednn")) GTEST_SKIP() << "onednn is not built";
  const auto block = [](double variance) {
    GraphBuilder builder;
    builder.AddInput("x")
        .AddConstant("w", MakeTensor("f32[1x1x1x1]", {3}))
        .AddConstant("one", MakeTensor("f32[1]", {1}))
        .AddConstant("variance", MakeTensor("f32[1]", {variance}))
        .AddNode(Op("Conv"), {"x", "w"}, {"c"})
        .AddNode(Op("BatchNormalization", {{"epsilon", 0.0}}),
                 {"c", "one", "one", "one", "variance"}, {"n"})
        .AddNode(Op("Add"), {"x", "n"}, {"s"})
        .AddNode(Op("Relu"), {"s"}, {"y"})
        .AddOutput("y");
    return std::move(builder).Build().value();
  };
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Tensor x =
      MakeTensor("f32[1x1x1x5]", {2, -2, std::nan(""), kInfinity, -kInfinity});
  const Plan plan =
      Plan::Prepare(block(4), {x}, OnBackends({"onednn"})).value();
  EXPECT_EQ(Placement(plan), "Conv+BatchNormalization+Add+Relu@onednn");
  EXPECT_EQ(Show(RunOnce(plan, {x}).value()), "f32[1x1x1x5] 5.5 0 nan inf 0");
  // A factor that is not finite cannot be folded.
  EXPECT_THAT(
      Placement(Plan::Prepare(block(0), {x}, OnBackends({"onednn"})).value()),
      HasSubstr("Conv@onednn BatchNormalization@onednn"));
}

}  // namespace
}  // namespace strake
