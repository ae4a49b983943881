// The path of a request, from loading a backend to running a plan, with each
// allocation failing in turn.

#include "strake/platform/testing/heap_failure.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/copy.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/sim_memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

TEST(CopyHeapFailureTest, LeavesBothTensorsUsable) {
  for (const MemoryKind kind : {MemoryKind::kShared, MemoryKind::kDevice}) {
    FailEachAllocation([kind](HeapTrial& trial) {
      const auto sim = *SimMemory::Create({.kind = kind});
      const Tensor x = MakeTensor("f32[2x2]", {1, 2, 3, 4});
      const Tensor y = *Tensor::Allocate(sim, *Layout::Parse("f16[2x2] ba"));
      const Tensor mirrored = *y.Reverse(1);
      const auto there_and_back = [&] {
        absl::Status status = Copy(x, y);
        if (status.ok()) status = Copy(y, mirrored);
        return status.ok() ? Copy(mirrored, x) : status;
      };
      trial.Run([&] { there_and_back().IgnoreError(); });
      EXPECT_EQ(sim->stats().live_allocations, 1);
      STRAKE_EXPECT_OK(there_and_back());
      EXPECT_EQ(Show({&x, 1}), "f32[2x2] 1 2 3 4");
    });
  }
}

class BackendHeapFailureTest : public testing::TestWithParam<std::string> {
 protected:
  static Graph Network() {
    GraphBuilder builder;
    builder.AddInput("x")
        .AddConstant("w", MakeTensor("f32[2x2]", {1, -1, 2, -2}))
        .AddNode(Op("MatMul"), {"x", "w"}, {"product"})
        .AddNode(Op("Relu"), {"product"}, {"y"})
        .AddOutput("y");
    return *std::move(builder).Build();
  }
  static constexpr char kAnswer[] = "f32[1x2] 11 0";

  // Keeps the library open, since the dynamic linker is not under test.
  const PlanOptions resident_ = OnBackends({GetParam()});
  const Graph graph_ = Network();
  const std::vector<Tensor> inputs_ = {MakeTensor("f32[1x2]", {3, 4})};
};

TEST_P(BackendHeapFailureTest, AGraphIsBuiltOrLeavesNothing) {
  FailEachAllocation([](HeapTrial& trial) { trial.Run([] { Network(); }); });
}

TEST_P(BackendHeapFailureTest, ALoadCanBeTriedAgain) {
  FailEachAllocation([&](HeapTrial& trial) {
    BackendLoader loader({.search_path = {kPluginFolder}});
    trial.Run([&] { loader.Load(GetParam()).IgnoreError(); });
    STRAKE_EXPECT_OK(loader.Load(GetParam()));
  });
}

TEST_P(BackendHeapFailureTest, APlanCanBePreparedAgain) {
  FailEachAllocation([&](HeapTrial& trial) {
    const PlanOptions options = OnBackends({GetParam()});
    trial.Run([&] { Plan::Prepare(graph_, inputs_, options).IgnoreError(); });
    EXPECT_EQ(Outcome(graph_, inputs_, options), kAnswer);
  });
}

TEST_P(BackendHeapFailureTest, AContextCanBeRunAgain) {
  FailEachAllocation([&](HeapTrial& trial) {
    const Plan plan = *Plan::Prepare(graph_, inputs_, OnBackends({GetParam()}));
    absl::StatusOr<ExecutionContext> context;
    trial.Run([&] {
      context = ExecutionContext::Create(plan);
      if (context.ok()) context->Run(inputs_).IgnoreError();
    });
    if (!context.ok()) context = ExecutionContext::Create(plan);
    STRAKE_ASSERT_OK(context);
    STRAKE_ASSERT_OK(context->Run(inputs_));
    EXPECT_EQ(Show(context->outputs()), kAnswer);
  });
}

TEST_P(BackendHeapFailureTest, ReleasingAContextAndItsBackendNeverAllocates) {
  absl::StatusOr<ExecutionContext> context = ExecutionContext::Create(
      *Plan::Prepare(graph_, inputs_, OnBackends({GetParam()})));
  STRAKE_ASSERT_OK(context->Run(inputs_));
  const absl::Status gone = absl::CancelledError();
  ExpectNoAllocation([&] { context = gone; });
}

TEST_P(BackendHeapFailureTest, QueuesEndWithWorkInFlight) {
  FailEachAllocation([&](HeapTrial& trial) {
    const auto device = OnBackends({GetParam()}).backends[0].kernels->device();
    const Layout layout = *Layout::Parse("f16[64]");
    absl::StatusOr<BoundOp> relu =
        device->ChooseLayouts(*BindOp(Op("Relu"), {layout}));
    if (!relu.ok()) relu = BindOp(Op("Relu"), {*layout.WithDType(DType::kF32)});
    const auto kernel = *device->BuildKernel({.op = *relu});
    const Tensor x = *Tensor::Allocate(device->memory(), relu->inputs[0]);
    const Tensor y = *Tensor::Allocate(device->memory(), relu->outputs[0]);
    trial.Run([&] {
      const auto first = device->CreateQueue();
      const auto second = device->CreateQueue();
      if (!first.ok() || !second.ok()) return;
      const auto event =
          (*first)->Launch(kernel, {Argument::In(x), Argument::Out(y)});
      if (!event.ok() || !(*second)->OrderAfter(*event).ok()) return;
      (*second)
          ->Launch(kernel, {Argument::In(y), Argument::Out(x)})
          .IgnoreError();
      (*second)->OrderAfter(*event).IgnoreError();
    });
    STRAKE_EXPECT_OK(x.Map(Access::kWrite));
    STRAKE_EXPECT_OK(y.Map(Access::kWrite));
  });
}

INSTANTIATE_TEST_SUITE_P(, BackendHeapFailureTest,
                         testing::Values("cpu", "sim"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace strake
