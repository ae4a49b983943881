#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/loader.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/runtime/onnx/importer.h"
#include "strake/tools/fuzz/targets.h"

namespace strake::fuzz {
namespace {

constexpr int64_t kByteLimit = 1 << 16;

absl::StatusOr<Tensor> Zeros(const DeclaredType& type) {
  DimVector dims;
  for (const DeclaredDim& dim :
       type.dims.value_or(std::vector<DeclaredDim>())) {
    dims.push_back(dim.size.value_or(2));
  }
  STRAKE_ASSIGN_OR_RETURN(
      const Layout layout,
      Layout::RowMajor(type.dtype.value_or(DType::kF32), dims));
  if (layout.byte_size() > kByteLimit) return absl::ResourceExhaustedError("");
  STRAKE_ASSIGN_OR_RETURN(Tensor zeros, Tensor::Allocate(HostMemory(), layout));
  STRAKE_RETURN_IF_ERROR(
      zeros.buffer().Upload(std::vector<std::byte>(layout.byte_size())));
  return zeros;
}

// Most of a model's numbers mean nothing until it is prepared and run.
absl::Status RunOnCpu(std::string_view model) {
  STRAKE_ASSIGN_OR_RETURN(const Graph graph, ParseOnnxModel(model));
  std::vector<Tensor> inputs;
  for (const Graph::Input& input : graph.inputs()) {
    STRAKE_ASSIGN_OR_RETURN(inputs.emplace_back(), Zeros(input.type));
  }
  const auto cpu = BackendLoader().LoadLinked(strake_plugin_entry).value();
  STRAKE_ASSIGN_OR_RETURN(
      const Plan plan,
      Plan::Prepare(
          graph, inputs,
          {.backends = {{std::make_shared<KernelProvider>(cpu->devices()[0])}},
           .byte_limit = kByteLimit,
           .trip_limit = 20,
           .unroll_limit = 200}));
  plan.DescribeSteps();
  STRAKE_ASSIGN_OR_RETURN(ExecutionContext context,
                          ExecutionContext::Create(plan));
  return context.Run(inputs);
}

}  // namespace

bool Onnx(std::string_view input) {
  const bool is_tensor = ParseOnnxTensor(input).ok();
  return RunOnCpu(input).ok() || is_tensor;
}

}  // namespace strake::fuzz
