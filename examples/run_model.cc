// Runs an ONNX model on some inputs, one after the other, with one plan.
//
//   tools/bazel run //examples:run_model -- PLUGIN MODEL.onnx INPUT.npy...
//
// PLUGIN is a backend's library, such as libstrake_cpu.so. The model has one
// input, and its first output is f32 scores.

#include <algorithm>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "strake/backends/loader.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/onnx/importer.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

absl::Status Classify(const std::string& plugin, const std::string& model,
                      const std::vector<std::string>& files) {
  STRAKE_ASSIGN_OR_RETURN(auto backend, BackendLoader().LoadFile(plugin));
  PlanOptions options;
  options.backends = {
      {std::make_shared<KernelProvider>(backend->devices()[0])}};

  STRAKE_ASSIGN_OR_RETURN(Graph graph, ReadOnnxModel(model));
  STRAKE_ASSIGN_OR_RETURN(Tensor example, ReadNpy(files[0]));
  STRAKE_ASSIGN_OR_RETURN(Plan plan, Plan::Prepare(graph, {example}, options));
  STRAKE_ASSIGN_OR_RETURN(auto context, ExecutionContext::Create(plan));

  for (const std::string& file : files) {
    STRAKE_ASSIGN_OR_RETURN(Tensor input, ReadNpy(file));
    STRAKE_RETURN_IF_ERROR(context.Run({input}));
    STRAKE_ASSIGN_OR_RETURN(auto scores, context.outputs()[0].Read<float>());
    const auto best = std::ranges::max_element(scores.span());
    std::cout << "class " << best - scores.span().begin() << '\n';
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  if (argc < 4) {
    std::cerr << "usage: run_model PLUGIN MODEL.onnx INPUT.npy...\n";
    return 2;
  }
  const absl::Status status =
      strake::Classify(argv[1], argv[2], {argv + 3, argv + argc});
  if (!status.ok()) std::cerr << "run_model: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
