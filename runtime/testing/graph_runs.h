// For tests that run graphs. They need "//:plugins" in their `data`.

#ifndef STRAKE_RUNTIME_TESTING_GRAPH_RUNS_H_
#define STRAKE_RUNTIME_TESTING_GRAPH_RUNS_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/platform/number.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"

namespace strake {

inline constexpr std::string_view kPluginFolder = "lib/strake";

// MakeTensor("f32[2x2]", {1, 2, 3, 4}).
inline Tensor MakeTensor(std::string_view type,
                         const std::vector<double>& numbers) {
  Tensor tensor =
      Tensor::Allocate(HostMemory(), Layout::Parse(type).value()).value();
  ABSL_CHECK_EQ(tensor.layout().element_count(), std::ssize(numbers));
  const HostMapping mapping = tensor.Map(Access::kWrite).value();
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    StoreElement(tensor.dtype(), mapping.mutable_bytes().data(), i,
                 FromDouble(tensor.dtype(), numbers[i]));
  }
  return tensor;
}

inline std::vector<double> NumbersOf(const Tensor& tensor) {
  ABSL_CHECK(tensor.layout().is_contiguous());
  const HostMapping mapping = tensor.Map(Access::kRead).value();
  std::vector<double> numbers(tensor.layout().element_count());
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = ToDouble(
        tensor.dtype(), LoadElement(tensor.dtype(), mapping.bytes().data(), i));
  }
  return numbers;
}

// "f32[2] 1 2; s64[] 7".
inline std::string Show(std::span<const Tensor> tensors) {
  return absl::StrJoin(tensors, "; ", [](std::string* out, const Tensor& each) {
    absl::StrAppend(out, each.dtype(), "[", FormatDims(each.dims()), "]");
    for (const double number : NumbersOf(each)) {
      absl::StrAppend(out, " ", number);
    }
  });
}

inline bool IsInstalled(std::string_view backend) {
  const BackendLoader loader({.search_path = {kPluginFolder}});
  return std::ranges::count(loader.FindInstalled(), backend,
                            &InstalledPlugin::name) > 0;
}

// As `strake run` does, it lets sim compute in f16.
inline PlanOptions OnBackends(const std::vector<std::string>& names,
                              const BackendOptions& options = {}) {
  BackendLoader loader({.search_path = {kPluginFolder}});
  PlanOptions plan_options;
  for (const std::string& name : names) {
    const auto backend =
        loader.Load(name, name == names[0] ? options : BackendOptions());
    plan_options.backends.push_back(
        {std::make_shared<KernelProvider>(backend.value()->devices()[0]),
         /*allow_f16=*/name == "sim"});
  }
  return plan_options;
}

inline absl::StatusOr<std::vector<Tensor>> RunOnce(
    const Plan& plan, const std::vector<Tensor>& inputs) {
  STRAKE_ASSIGN_OR_RETURN(ExecutionContext context,
                          ExecutionContext::Create(plan));
  STRAKE_RETURN_IF_ERROR(context.Run(inputs));
  return context.outputs();
}

// Show() of the outputs, or else the error's code and message.
inline std::string Outcome(const absl::StatusOr<Graph>& graph,
                           const std::vector<Tensor>& inputs = {},
                           const PlanOptions& options = OnBackends({"cpu"})) {
  if (!graph.ok()) return graph.status().ToString();
  const absl::StatusOr<Plan> plan = Plan::Prepare(*graph, inputs, options);
  if (!plan.ok()) return plan.status().ToString();
  const auto outputs = RunOnce(*plan, inputs);
  return outputs.ok() ? Show(*outputs) : outputs.status().ToString();
}

// "Permute@builtin Conv@sim", for the steps that run on a backend.
inline std::string Placement(const Plan& plan) {
  std::vector<std::string> parts;
  for (const PlanStep& step : plan.DescribeSteps()) {
    if (!step.backend.empty())
      parts.push_back(absl::StrCat(step.op, "@", step.backend));
  }
  return absl::StrJoin(parts, " ");
}

}  // namespace strake

#endif  // STRAKE_RUNTIME_TESTING_GRAPH_RUNS_H_
