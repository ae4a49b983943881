// Runs a graph across backends. Prepare it once, into a plan; each thread then
// runs the plan with a context of its own.
//
//   PlanOptions options;
//   options.backends = {{std::make_shared<KernelProvider>(device)}};
//   Plan plan = *Plan::Prepare(graph, inputs, options);
//
//   ExecutionContext context = *ExecutionContext::Create(plan);
//   absl::Status status = context.Run(inputs);
//   const Tensor& scores = context.outputs()[0];
//
// A plan is for fixed input types, and knows the shape of every value. The one
// exception is a Loop's scan output that is an output of the graph.

#ifndef STRAKE_RUNTIME_EXECUTOR_H_
#define STRAKE_RUNTIME_EXECUTOR_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "strake/backends/op.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/plan_options.h"  // IWYU pragma: export
#include "strake/runtime/plan_step.h"     // IWYU pragma: export
#include "strake/tensor/tensor.h"

namespace strake {

namespace plan_internal {
struct Program;
}  // namespace plan_internal

// Immutable, so threads may share it. Copies are cheap. It keeps its kernels
// and constants alive, and needs the graph no longer.
class Plan {
 public:
  // Only the types and memory spaces of `examples` matter, but for an input
  // that decides a shape, an axis, a slice or a quantisation scale. Its values
  // become part of the plan, and each run must give the same.
  //
  // Returns InvalidArgument if the inputs or shapes do not fit; Unimplemented,
  // listing them all, for operators that no backend takes, and for a shape that
  // only a run could tell; ResourceExhausted past a limit of `options`; or a
  // backend's error.
  static absl::StatusOr<Plan> Prepare(const Graph& graph,
                                      absl::Span<const Tensor> examples,
                                      const PlanOptions& options);

  // The same, for a graph that needs no input's values.
  static absl::StatusOr<Plan> PrepareForTypes(
      const Graph& graph, absl::Span<const TensorType> input_types,
      const PlanOptions& options);

  // In the order in which they run. Built anew on each call.
  std::vector<PlanStep> DescribeSteps() const;

  const PlanMemory& memory() const;

  // Each different one once, sorted.
  std::vector<PlanRefusal> refusals() const;

 private:
  friend class ExecutionContext;

  explicit Plan(std::shared_ptr<const plan_internal::Program> program);

  std::shared_ptr<const plan_internal::Program> program_;
};

struct StepTiming {
  size_t step;  // An index into Plan::DescribeSteps().
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

struct RunOptions {
  // Called as each step ends, but for those that cost nothing. With it, every
  // launch is waited for, so that its time is its own.
  std::function<void(const StepTiming&)> on_step;

  // Empty, or a tensor of yours for each output, to get a copy of it. One in
  // the memory and dtype of its port is filled without the host.
  absl::Span<const Tensor> outputs;
};

// The buffers and queues for one run at a time. It keeps its plan alive.
class ExecutionContext {
 public:
  // Returns ResourceExhausted if a memory space is full.
  static absl::StatusOr<ExecutionContext> Create(const Plan& plan);

  ExecutionContext(ExecutionContext&&) noexcept;
  ExecutionContext& operator=(ExecutionContext&&) noexcept;
  ~ExecutionContext();

  // `inputs` may be in any memory space and any layout but an opaque one, and
  // may be outputs of the last run. They have the graph's dtypes or their
  // ports'. If shapes are fixed, a run after the first allocates nothing from
  // any memory space, except to stage a tensor of yours that is not where its
  // port is.
  //
  // Returns InvalidArgument for inputs that the plan was not prepared for,
  // ResourceExhausted past a limit, or a backend's error. Nothing is running on
  // return, and the context can be used again.
  absl::Status Run(absl::Span<const Tensor> inputs,
                   const RunOptions& options = {});

  // Row-major on the host, or as their ports say, in memory that the next run
  // overwrites. Empty unless the last run succeeded.
  const std::vector<Tensor>& outputs() const;

  // What the last run's Permute and Reorder steps wrote.
  int64_t reordered_bytes() const;

  // The last run's, for each device that has memory of its own.
  std::vector<DeviceTraffic> traffic() const;

 private:
  class Runner;

  explicit ExecutionContext(std::unique_ptr<Runner> runner);

  std::unique_ptr<Runner> runner_;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_EXECUTOR_H_
