// The executor on whole graphs.
//
//   resnet50_BACKEND  A warm run, with cpu taking what BACKEND does not.
//                     Contender `unfused` may claim no subgraphs.
//   prepare_N         Building and preparing a chain of N operators.
//   run_N             A warm run of that chain, on four elements.
//
// ResNet-50 has these counters: `activations`, their share of their summed
// size; `reordered` bytes; `prepare_s`; and on onednn `outside`, the share of
// the time that is not spent computing in oneDNN.

#include "strake/runtime/executor.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/onednn/call_times.h"
#include "strake/backends/op.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/resnet50.h"
#include "strake/platform/host_info.h"
#include "strake/platform/platform_info.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/thread_pool.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// `tolerance` is a share of the largest expected value.
absl::Status CheckClose(const Tensor& found, const Tensor& expected,
                        float tolerance) {
  STRAKE_ASSIGN_OR_RETURN(const auto a, found.Read<float>());
  STRAKE_ASSIGN_OR_RETURN(const auto b, expected.Read<float>());
  float largest = 0;
  for (const float value : b.span())
    largest = std::max(largest, std::abs(value));
  for (size_t i = 0; i < b.span().size(); ++i) {
    if (!(std::abs(a.span()[i] - b.span()[i]) < tolerance * largest)) {
      return absl::InternalError(absl::StrCat(
          "element ", i, " is ", a.span()[i], ", expected ", b.span()[i]));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<PlanOptions> OptionsFor(const std::string& backend,
                                       int threads) {
  PlanOptions options = {.parallel_for = std::make_shared<ThreadPool>(threads)};
  BackendLoader loader({.search_path = cli::PluginSearchPath(),
                        .parallel_for = options.parallel_for});
  for (const std::string& name : {backend, std::string("cpu")}) {
    BackendOptions settings;
    if (name == "cpu") {
      STRAKE_ASSIGN_OR_RETURN(settings.platform,
                              PlatformInfo::Parse(DetectHost().ToText()));
    }
    STRAKE_ASSIGN_OR_RETURN(const auto loaded, loader.Load(name, settings));
    options.backends.push_back(
        {std::make_shared<KernelProvider>(loaded->devices()[0]),
         /*allow_f16=*/name == "sim"});
  }
  return options;
}

// Prepares each backend's plan once, for all repetitions.
class ResNetCases {
 public:
  explicit ResNetCases(int threads) : threads_(threads) {}

  absl::Status Time(benchmark::State& state, const std::string& backend,
                    bool fused) {
    STRAKE_ASSIGN_OR_RETURN(Prepared* const cpu, Get("cpu", true));
    STRAKE_ASSIGN_OR_RETURN(Prepared* const own, Get(backend, fused));
    const auto* times = static_cast<const onednn::CallTimes*>(
        own->device->FindExtension(onednn::kCallTimesExtension));
    STRAKE_RETURN_IF_ERROR(CheckClose(own->context.outputs()[0],
                                      cpu->context.outputs()[0],
                                      backend == "sim" ? 1e-2F : 1e-4F));
    const int64_t inside_before = times != nullptr ? +times->compute_ns : 0;
    const Clock::time_point start = Clock::now();
    for (auto _ : state) STRAKE_RETURN_IF_ERROR(own->context.Run(image_));
    if (times != nullptr) {
      state.counters["outside"] =
          1 - 1e-9 * (times->compute_ns - inside_before) / SecondsSince(start);
    }
    state.counters["activations"] =
        static_cast<double>(own->memory.activation_bytes) /
        own->memory.summed_activation_bytes;
    state.counters["reordered"] = own->context.reordered_bytes();
    state.counters["prepare_s"] = own->prepare_seconds;
    return absl::OkStatus();
  }

 private:
  struct Prepared {
    std::shared_ptr<const Device> device;
    PlanMemory memory;
    double prepare_seconds;
    ExecutionContext context;  // It has run once.
  };

  absl::StatusOr<Prepared*> Get(const std::string& backend, bool fused) {
    const std::pair key(backend, fused);
    if (prepared_.contains(key)) return &prepared_.at(key);
    if (!graph_) {
      std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
      graph_ = MakeResNet50();
      image_ = {RandomTensor({1, 3, 224, 224}, -2, 2, random)};
    }
    STRAKE_ASSIGN_OR_RETURN(PlanOptions options, OptionsFor(backend, threads_));
    options.backends[0].allow_subgraphs = fused;
    const Clock::time_point start = Clock::now();
    STRAKE_ASSIGN_OR_RETURN(const Plan plan,
                            Plan::Prepare(*graph_, image_, options));
    const double seconds = SecondsSince(start);
    STRAKE_ASSIGN_OR_RETURN(ExecutionContext context,
                            ExecutionContext::Create(plan));
    STRAKE_RETURN_IF_ERROR(context.Run(image_));
    Prepared prepared = {options.backends[0].kernels->device(), plan.memory(),
                         seconds, std::move(context)};
    return &prepared_.emplace(key, std::move(prepared)).first->second;
  }

  int threads_;
  std::optional<Graph> graph_;
  std::vector<Tensor> image_;
  std::map<std::pair<std::string, bool>, Prepared> prepared_;
};

// Relu and an Add of the input, in turn.
absl::StatusOr<Plan> PrepareChain(int length, const Tensor& input,
                                  const PlanOptions& options) {
  GraphBuilder builder;
  builder.AddInput("0").AddOutput(absl::StrCat(length));
  for (int i = 0; i < length; ++i) {
    std::vector<std::string> inputs = {absl::StrCat(i)};
    if (i % 2 == 1) inputs.emplace_back("0");
    builder.AddNode(Op(i % 2 == 1 ? "Add" : "Relu"), std::move(inputs),
                    {absl::StrCat(i + 1)});
  }
  STRAKE_ASSIGN_OR_RETURN(const Graph graph, std::move(builder).Build());
  return Plan::Prepare(graph, {input}, options);
}

enum class Phase { kPrepare, kRun };

absl::Status TimeChain(benchmark::State& state, int length, Phase phase) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  const Tensor ones = RandomTensor({4}, 1, 1, random);
  const int sum = length / 2 + 1;
  STRAKE_ASSIGN_OR_RETURN(const PlanOptions options, OptionsFor("cpu", 1));
  STRAKE_ASSIGN_OR_RETURN(const Plan plan, PrepareChain(length, ones, options));
  STRAKE_ASSIGN_OR_RETURN(ExecutionContext context,
                          ExecutionContext::Create(plan));
  STRAKE_RETURN_IF_ERROR(context.Run({ones}));
  STRAKE_RETURN_IF_ERROR(CheckClose(
      context.outputs()[0], RandomTensor({4}, sum, sum, random), 1e-6F));
  for (auto _ : state) {
    STRAKE_RETURN_IF_ERROR(phase == Phase::kRun
                               ? context.Run({ones})
                               : PrepareChain(length, ones, options).status());
  }
  return absl::OkStatus();
}

void Register(std::string_view name, int threads,
              std::function<absl::Status(benchmark::State&)> time,
              std::string_view contender = "strake") {
  RegisterContender(name, contender, threads,
                    [time = std::move(time)](benchmark::State& state) {
                      const absl::Status status = time(state);
                      if (!status.ok()) state.SkipWithError(status.ToString());
                    })
      ->Unit(benchmark::kMillisecond);
}

int Main(int argc, char** argv) {
  const int threads = DetectHost().core_count;
  ResNetCases resnet(threads);
  const BackendLoader loader({.search_path = cli::PluginSearchPath()});
  for (const InstalledPlugin& plugin : loader.FindInstalled()) {
    Register("resnet50_" + plugin.name, threads,
             [&resnet, plugin](benchmark::State& state) {
               return resnet.Time(state, plugin.name, /*fused=*/true);
             });
    if (plugin.name != "onednn") continue;
    Register(
        "resnet50_onednn", threads,
        [&resnet](benchmark::State& state) {
          return resnet.Time(state, "onednn", /*fused=*/false);
        },
        "unfused");
  }
  for (const int length : {10'000, 100'000}) {
    Register(absl::StrCat("prepare_", length), 1, [=](benchmark::State& state) {
      return TimeChain(state, length, Phase::kPrepare);
    });
  }
  Register("run_10000", 1, [](benchmark::State& state) {
    return TimeChain(state, 10'000, Phase::kRun);
  });
  return RunComparison(argc, argv);
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) { return strake::Main(argc, argv); }
