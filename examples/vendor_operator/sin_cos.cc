// Adds an operator with two outputs to a graph, and prints the sine and the
// cosine of 0.5.
//
//   tools/bazel run //examples/vendor_operator:sin_cos

#include <cmath>
#include <cstddef>
#include <iostream>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "strake/backends/op.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

void SinCos(const ReferenceProblem<double>& problem) {
  for (size_t i = 0; i < problem.inputs[0].size(); ++i) {
    problem.outputs[0][i] = std::sin(problem.inputs[0][i]);
    problem.outputs[1][i] = std::cos(problem.inputs[0][i]);
  }
}

absl::Status Run(float angle) {
  OpSet ops;
  STRAKE_RETURN_IF_ERROR(ops.Add({
      .name = "com.acme.SinCos",
      .max_outputs = 2,
      .dtypes = DTypeRule::Floats(),
      .infer = [](const Op&, auto in) { return OpSchema::Types(2, in[0]); },
      .reals = SinCos,
  }));
  GraphBuilder builder(ops);  // Or ReadOnnxModel(path, ops).
  builder.AddInput("x").AddNode(Op("com.acme.SinCos"), {"x"}, {"sin", "cos"});
  builder.AddOutput("sin").AddOutput("cos");
  STRAKE_ASSIGN_OR_RETURN(Graph graph, std::move(builder).Build());

  STRAKE_ASSIGN_OR_RETURN(Layout scalar, Layout::RowMajor(DType::kF32, {}));
  STRAKE_ASSIGN_OR_RETURN(Tensor x, Tensor::Allocate(HostMemory(), scalar));
  STRAKE_RETURN_IF_ERROR(
      x.buffer().Upload(std::as_bytes(std::span(&angle, 1))));
  // With no backend that takes it, the reference runs.
  STRAKE_ASSIGN_OR_RETURN(Plan plan, Plan::Prepare(graph, {x}, {}));
  STRAKE_ASSIGN_OR_RETURN(auto context, ExecutionContext::Create(plan));
  STRAKE_RETURN_IF_ERROR(context.Run({x}));
  for (const Tensor& output : context.outputs()) {
    STRAKE_ASSIGN_OR_RETURN(auto value, output.Read<float>());
    std::cout << value.span()[0] << '\n';
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main() {
  const absl::Status status = strake::Run(0.5F);
  if (!status.ok()) std::cerr << "sin_cos: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
