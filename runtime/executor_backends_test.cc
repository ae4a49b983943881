// Placement, conversions between backends, and what a warm run costs.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/status.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/testing/graph_runs.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::absl::StatusCode;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::HasSubstr;

// The heap, as any kind of memory.
class CountingMemory final : public MemorySpace {
 public:
  explicit CountingMemory(MemoryKind kind) : MemorySpace("counted", kind, 64) {}

  absl::StatusOr<MemoryHandle> Allocate(int64_t size, int64_t align) override {
    ++allocations;
    return heap_->Allocate(size, align);
  }
  void Free(MemoryHandle handle, int64_t size) override {
    heap_->Free(handle, size);
  }
  absl::Status Upload(std::span<const std::byte> from, MemoryHandle to,
                      int64_t offset) override {
    std::copy(from.begin(), from.end(), static_cast<std::byte*>(to) + offset);
    return absl::OkStatus();
  }
  absl::Status Download(MemoryHandle from, int64_t offset,
                        std::span<std::byte> to) override {
    std::copy_n(static_cast<std::byte*>(from) + offset, to.size(), to.begin());
    return absl::OkStatus();
  }

  int allocations = 0;

 private:
  std::shared_ptr<MemorySpace> heap_ = HostMemory();
};

// Has Mul, in an opaque layout that stores f32 elements backwards, in memory
// that the host cannot map.
class BackwardsDevice final : public Device {
 public:
  explicit BackwardsDevice(std::shared_ptr<MemorySpace> memory)
      : Device({.backend = "backwards"}, std::move(memory)) {}

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const override {
    return std::make_unique<OwnQueue>(*this);
  }

 private:
  struct OwnKernel final : Kernel {
    OwnKernel(const Device& device, const KernelSpec& spec)
        : Kernel(device, spec, {}) {}
  };

  struct OwnQueue final : Queue {
    explicit OwnQueue(const Device& device) : Queue(device) {}

    absl::StatusOr<Event> Submit(const std::shared_ptr<const Kernel>&,
                                 absl::Span<const Argument> arguments,
                                 const LaunchOptions&) override {
      const Tensor& output = *arguments.back().tensor();
      std::vector<float> product(output.layout().element_count(), 1);
      for (const Argument& input : arguments.first(arguments.size() - 1)) {
        std::vector<float> factor(product.size());
        STRAKE_RETURN_IF_ERROR(
            input.buffer().Download(std::as_writable_bytes(std::span(factor))));
        if (input.tensor()->layout().is_opaque() !=
            output.layout().is_opaque()) {
          std::reverse(factor.begin(), factor.end());
        }
        for (size_t i = 0; i < factor.size(); ++i) product[i] *= factor[i];
      }
      STRAKE_RETURN_IF_ERROR(
          output.buffer().Upload(std::as_bytes(std::span(product))));
      return Event();
    }
  };

  absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const override {
    const bool is_reorder = op.op.name() == "Reorder";
    if (!is_reorder && op.op.name() != "Mul") {
      return absl::UnimplementedError("only Mul");
    }
    for (std::vector<Layout>* side : {&op.inputs, &op.outputs}) {
      for (Layout& layout : *side) {
        if (layout.is_opaque()) continue;
        layout = *Layout::RowMajor(layout.dtype(), layout.dims());
        if (is_reorder) continue;
        layout = *Layout::Opaque(layout.dtype(), layout.dims(),
                                 layout.byte_size(), "backwards", "");
      }
    }
    return op;
  }
  absl::StatusOr<KernelBinary> DoCompile(const KernelSpec&) const override {
    return KernelBinary();
  }
  absl::StatusOr<std::shared_ptr<const Kernel>> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte>) const override {
    return std::make_shared<OwnKernel>(*this, spec);
  }
};

PlanOptions BackwardsThenCpu(std::shared_ptr<MemorySpace> memory) {
  PlanOptions options = OnBackends({"cpu"});
  options.backends.insert(
      options.backends.begin(),
      {std::make_shared<KernelProvider>(
          std::make_shared<BackwardsDevice>(std::move(memory)))});
  return options;
}

Tensor Square() { return MakeTensor("f32[2x2]", {1, 2, 3, 4}); }

// Each operator takes the last result and a constant.
Graph Chain(const std::vector<std::string>& ops) {
  GraphBuilder builder;
  builder.AddInput("0").AddConstant("w", Square());
  for (size_t i = 0; i < ops.size(); ++i) {
    builder.AddNode(Op(ops[i]), {std::to_string(i), "w"},
                    {std::to_string(i + 1)});
  }
  return std::move(builder.AddOutput(std::to_string(ops.size())))
      .Build()
      .value();
}

TEST(BackendsTest, ConvertsOnlyWhereBackendsMeet) {
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Plan plan, Plan::Prepare(Chain({"Add", "Mul", "Sub", "Sub"}),
                                     {Square()}, OnBackends({"sim", "cpu"})));
  EXPECT_EQ(Placement(plan),
            "Permute@builtin Add@sim Mul@sim Permute@builtin Sub@cpu Sub@cpu");
  EXPECT_EQ(Show(RunOnce(plan, {Square()}).value()), "f32[2x2] 0 4 12 24");
}

TEST(BackendsTest, AChainStaysInItsOpaqueLayout) {
  const Graph graph = Chain({"Mul", "Mul", "Add"});
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      Plan::Prepare(graph, {Square()},
                    BackwardsThenCpu(std::make_shared<CountingMemory>(
                        MemoryKind::kDevice))));
  EXPECT_EQ(Placement(plan),
            "Permute@builtin Reorder@backwards Mul@backwards Mul@backwards "
            "Reorder@backwards Permute@builtin Add@cpu");
  // One constant, uploaded and reordered once for both its readers.
  EXPECT_EQ(plan.memory().constant_bytes, 2 * 16);
  ExecutionContext context = ExecutionContext::Create(plan).value();
  STRAKE_ASSERT_OK(context.Run({Square()}));
  EXPECT_EQ(Show(context.outputs()), "f32[2x2] 2 10 30 68");
  EXPECT_EQ(context.reordered_bytes(), 4 * 16);
}

TEST(BackendsTest, F16NeedsPermission) {
  PlanOptions options = OnBackends({"sim", "cpu"});
  const Graph graph = Chain({"MatMul"});
  const Tensor x = MakeTensor("f32[1x2]", {2049, 0});
  EXPECT_EQ(Outcome(graph, {x}, options), "f32[1x2] 2048 4096");
  options.backends[0].allow_f16 = false;
  EXPECT_EQ(Outcome(graph, {x}, options), "f32[1x2] 2049 4098");
  const PlanRefusal refusal = {0, "MatMul",
                               "it offers f16 for f32, which is not allowed",
                               /*needs_f16=*/true};
  EXPECT_EQ(Plan::Prepare(graph, {x}, options)->refusals(),
            std::vector{refusal});
}

TEST(BackendsTest, ListsEveryOperatorThatNoBackendTakes) {
  EXPECT_THAT(Plan::Prepare(Chain({"Sub", "Add", "Gemm"}), {Square()},
                            OnBackends({"sim"})),
              StatusIs(StatusCode::kUnimplemented,
                       AllOf(HasSubstr("Sub on f32 (sim: "),
                             HasSubstr("Gemm on f32 (sim: "))));
}

TEST(BackendsTest, AFaultOnTheDeviceFailsEachRun) {
  const Plan plan =
      Plan::Prepare(Chain({"Mul", "Add"}), {Square()},
                    OnBackends({"sim"}, {.settings = {{"failing_op", "Mul"}}}))
          .value();
  ExecutionContext context = ExecutionContext::Create(plan).value();
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(context.Run({Square()}),
                StatusIs(StatusCode::kInternal, HasSubstr("simulated fault")));
  }
}

TEST(BackendsTest, AWarmRunAllocatesNothingAndLooksUpNoKernel) {
  GraphBuilder body;
  body.AddInput("i").AddInput("c").AddInput("a");
  body.AddNode(Op("Transpose"), {"a"}, {"t"})
      .AddNode(Op("Mul"), {"t", "x"}, {"b"})
      .AddOutput("c")
      .AddOutput("b")
      .AddOutput("a");
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("n", MakeTensor("s64[]", {3}))
      .AddNode(Op("Loop"), {"n", "", "x"}, {"last", "all"},
               {.bodies = {std::move(body).BuildBody().value()}})
      .AddNode(Op("ReduceSum"), {"all"}, {"sum"})
      .AddOutput("sum");
  const auto host = std::make_shared<CountingMemory>(MemoryKind::kHost);
  const auto device = std::make_shared<CountingMemory>(MemoryKind::kDevice);
  PlanOptions options = BackwardsThenCpu(device);
  options.host_memory = host;
  const Plan plan =
      Plan::Prepare(std::move(builder).Build().value(), {Square()}, options)
          .value();
  ExecutionContext context = ExecutionContext::Create(plan).value();
  STRAKE_ASSERT_OK(context.Run({Square()}));

  const ProviderCounters lookups = options.backends[0].kernels->counters();
  EXPECT_GT(std::exchange(host->allocations, 0), 0);
  EXPECT_GT(std::exchange(device->allocations, 0), 0);
  STRAKE_ASSERT_OK(context.Run({Square()}));
  EXPECT_EQ(Show(context.outputs()), "f32[1x1x1] 134");
  EXPECT_EQ(host->allocations + device->allocations, 0);
  EXPECT_EQ(options.backends[0].kernels->counters(), lookups);
}

TEST(BackendsTest, ThreadsShareAPlan) {
  const Plan plan = Plan::Prepare(Chain({"Add", "Sub", "Mul"}), {Square()},
                                  OnBackends({"sim", "cpu"}))
                        .value();
  std::vector<std::thread> threads;
  for (const double own : {1, 2, 3, 4}) {
    threads.emplace_back([&plan, own] {
      ExecutionContext context = ExecutionContext::Create(plan).value();
      for (int run = 0; run < 50; ++run) {
        STRAKE_ASSERT_OK(
            context.Run({MakeTensor("f32[2x2]", {own, 0, 0, own})}));
        EXPECT_EQ(NumbersOf(context.outputs()[0]),
                  (std::vector<double>{own, 0, 0, 4 * own}));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
}  // namespace strake
