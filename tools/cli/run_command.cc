#include "strake/tools/cli/run_command.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "strake/backends/ops/op_set.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/byte_size.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/internal/printable.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/trace_observer.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/internal/quoted.h"
#include "strake/runtime/onnx/importer.h"
#include "strake/tensor/internal/npy_header.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/npy.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/backend_flags.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/plan_report.h"
#include "strake/tools/cli/tensor_file.h"

namespace strake::cli {
namespace {

namespace fs = std::filesystem;

struct Flags {
  std::string model;
  std::vector<std::string> inputs;
  std::string output_dir;
  BackendFlags backends;
  std::optional<std::string> dot;
  std::optional<std::string> trace;
  std::optional<int64_t> memory_limit;
  std::optional<int64_t> trip_limit;
};

absl::StatusOr<Tensor> ReadInput(const fs::path& path,
                                 std::optional<DType> declared) {
  const std::string extension =
      absl::AsciiStrToLower(path.extension().string());
  if (extension == ".pb") return ReadOnnxTensor(path);
  if (extension != ".npy") {
    return absl::InvalidArgumentError(
        absl::StrCat(path.string(), ": expected a .npy or .pb file"));
  }
  const bool numpy_lacks_it = declared && npy_internal::NumPyLacks(*declared);
  return ReadNpy(path, {.dtype = numpy_lacks_it ? declared : std::nullopt});
}

absl::StatusOr<std::vector<Tensor>> ReadInputs(const Flags& flags,
                                               const Graph& graph) {
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < flags.inputs.size(); ++i) {
    const DeclaredType declared =
        i < graph.inputs().size() ? graph.inputs()[i].type : DeclaredType();
    STRAKE_ASSIGN_OR_RETURN(inputs.emplace_back(),
                            ReadInput(flags.inputs[i], declared.dtype));
    if (i < graph.inputs().size()) {
      STRAKE_RETURN_IF_ERROR(WithContext(
          graph.CheckInput(
              i, {inputs[i].dtype(),
                  {inputs[i].dims().begin(), inputs[i].dims().end()}}),
          flags.inputs[i]));
    }
  }
  return inputs;
}

void PrintSummary(const Plan& plan, const std::vector<PlanStep>& steps,
                  const ExecutionContext& context, std::ostream& out) {
  std::map<std::string, int> narrowed;
  for (const PlanStep& step : steps) {
    if (step.kind == StepKind::kOperator && step.narrowed_to_f16) {
      ++narrowed[step.backend];
    }
  }
  for (const auto& [backend, count] : narrowed) {
    out << backend << " computed " << count << " f32 operator"
        << (count == 1 ? "" : "s")
        << " in f16: about three digits, and nothing past 65504\n";
  }
  const PlanMemory& memory = plan.memory();
  out << "Reordered " << context.reordered_bytes() << " bytes\n"
      << "Activations take " << FormatByteSize(memory.activation_bytes) << " ("
      << FormatByteSize(memory.summed_activation_bytes) << " without reuse)\n";
}

absl::Status WriteOutputs(const Graph& graph,
                          const std::vector<Tensor>& outputs,
                          const fs::path& folder, std::ostream& out) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const fs::path path = folder / absl::StrCat("output_", i, ".npy");
    STRAKE_RETURN_IF_ERROR(WriteNpy(path, outputs[i]));
    out << "Wrote " << Printable(path.string()) << ": "
        << Quoted(graph.value_names()[graph.outputs()[i]]) << " "
        << outputs[i].dtype() << "[" << FormatDims(outputs[i].dims()) << "]\n"
        << StandInNote(path.string(), outputs[i], std::nullopt);
  }
  return absl::OkStatus();
}

absl::Status RunModel(const Flags& flags, Console& console) {
  if (flags.output_dir.empty()) return UsageError("--output-dir is empty");
  if (flags.memory_limit.value_or(0) < 0 || flags.trip_limit.value_or(0) < 0) {
    return UsageError("a limit is negative");
  }
  const auto trace = flags.trace ? std::make_shared<TraceObserver>() : nullptr;
  STRAKE_ASSIGN_OR_RETURN(PlanOptions options, flags.backends.Load(trace));
  OpSet ops;
  for (const PlanBackend& backend : options.backends) {
    backend.kernels->device()->AddSchemasTo(ops);
  }
  STRAKE_ASSIGN_OR_RETURN(const Graph graph, ReadOnnxModel(flags.model, ops));
  STRAKE_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                          ReadInputs(flags, graph));
  options.byte_limit = flags.memory_limit.value_or(options.byte_limit);
  options.trip_limit = flags.trip_limit.value_or(options.trip_limit);
  const absl::StatusOr<Plan> plan = Plan::Prepare(graph, inputs, options);
  STRAKE_RETURN_IF_ERROR(WithContext(plan.status(), flags.model));
  console.err << flags.backends.WarnOfIdleBackends(*plan);
  absl::StatusOr<ExecutionContext> context = ExecutionContext::Create(*plan);
  STRAKE_RETURN_IF_ERROR(WithContext(context.status(), flags.model));

  const auto start = std::chrono::steady_clock::now();
  STRAKE_RETURN_IF_ERROR(WithContext(context->Run(inputs), flags.model));
  const std::chrono::duration<double, std::milli> time =
      std::chrono::steady_clock::now() - start;

  const std::vector<PlanStep> steps = plan->DescribeSteps();
  console.out << FormatPlanTable(steps);
  PrintSummary(*plan, steps, *context, console.out);
  for (const DeviceTraffic& traffic : context->traffic()) {
    console.out
        << "Moved " << traffic.bytes_to_device << " bytes to "
        << options.backends[traffic.backend].kernels->device()->info().backend
        << " and " << traffic.bytes_from_device << " bytes from it\n";
  }
  console.out << absl::StrFormat("Ran in %.2f ms\n", time.count());
  STRAKE_RETURN_IF_ERROR(
      WriteOutputs(graph, context->outputs(), flags.output_dir, console.out));
  if (flags.dot) {
    STRAKE_RETURN_IF_ERROR(
        WriteFileAtomically(*flags.dot, FormatPlanDot(steps)));
  }
  if (!flags.trace) return absl::OkStatus();
  if (trace->dropped_count() > 0) {
    console.err << "The trace lacks the last " << trace->dropped_count()
                << " events\n";
  }
  return trace->Write(*flags.trace);
}

}  // namespace

Command RunModelCommand() {
  auto flags = std::make_shared<Flags>();
  const PlanOptions defaults;
  Command command = {
      .name = "run",
      .summary = "Runs an ONNX model, and tells where each operator ran.",
      .example =
          "strake run mnist.onnx digit.npy --output-dir out "
          "--backends sim --dot plan.dot",
      .arguments =
          {
              {"MODEL", "An ONNX file.", &flags->model, kRequired},
              {"INPUT", ".npy or .pb files, in the model's order.",
               &flags->inputs},
              {"--output-dir DIR", "Gets output_0.npy, output_1.npy, ...",
               &flags->output_dir, kRequired},
              {"--dot FILE", "Draw the plan, for Graphviz.", &flags->dot},
              {"--trace FILE",
               "Record compiles, steps and transfers, for Perfetto.",
               &flags->trace},
              {"--memory-limit BYTES",
               absl::StrCat("The most that the model may allocate. Default: ",
                            FormatByteSize(defaults.byte_limit), "."),
               &flags->memory_limit},
              {"--trip-limit N",
               absl::StrCat("The most trips of all loops together. Default: ",
                            defaults.trip_limit, "."),
               &flags->trip_limit},
          },
      .run = [flags](Console& console) { return RunModel(*flags, console); }};
  for (Argument& argument : flags->backends.Arguments()) {
    command.arguments.push_back(std::move(argument));
  }
  return command;
}

}  // namespace strake::cli
