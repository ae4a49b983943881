// Serves requests of changing shapes from several threads, reloads the plugin
// every few seconds, checks each answer, and shows whether memory levels off.
// Each backend gets a process of its own.
//
//   tools/bazel run //benchmarks:soak [-- SECONDS [BACKEND...]]
//
// The defaults are 600 seconds on each of cpu, sim, onednn and opencl. The exit
// code is 1 if an answer was wrong or resident memory was still rising. The
// heap in use tells a leak from free space that malloc keeps.

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/resident_memory.h"
#include "strake/platform/thread_pool.h"
#include "strake/runtime/executor.h"
#include "strake/runtime/graph.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"
#include "strake/tensor/tensor.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kWorkers = 3;
constexpr int kReloads = 120;
constexpr int64_t kChannels = 8;

// The last quarter of the run may pass the highest before it by this much. What
// malloc keeps goes up and down, so a rise from a dip is no growth.
constexpr double kAllowedGrowth = 0.02;
constexpr double kAllowedGrowthMib = 1;

absl::StatusOr<Tensor> Filled(MemoryPool& pool, const DimVector& dims,
                              float value) {
  STRAKE_ASSIGN_OR_RETURN(Layout layout, Layout::RowMajor(DType::kF32, dims));
  STRAKE_ASSIGN_OR_RETURN(Tensor tensor,
                          Tensor::Allocate(pool, std::move(layout)));
  STRAKE_ASSIGN_OR_RETURN(const auto elements, tensor.Write<float>());
  std::ranges::fill(elements.span(), value);
  return tensor;
}

// For an image that is all x > 0, the largest output is (9 * kChannels + 1) *
// x.
absl::StatusOr<Graph> Network(MemoryPool& pool) {
  STRAKE_ASSIGN_OR_RETURN(Tensor weights,
                          Filled(pool, {kChannels, kChannels, 3, 3}, 1));
  GraphBuilder builder;
  builder.AddInput("x")
      .AddConstant("w", std::move(weights))
      .AddNode(Op("Conv", {{"pads", Op::Ints{1, 1, 1, 1}}}), {"x", "w"}, {"a"})
      .AddNode(Op("Relu"), {"a"}, {"b"})
      .AddNode(Op("Add"), {"b", "x"}, {"c"})
      .AddNode(Op("MaxPool", {{"kernel_shape", Op::Ints{2, 2}}}), {"c"}, {"y"})
      .AddOutput("y");
  return std::move(builder).Build();
}

// One of 65,536 shapes, so that new ones keep coming and a cache with no bound
// would show.
absl::Status Serve(const Graph& graph, const PlanOptions& options,
                   MemoryPool& pool, std::mt19937& random) {
  const auto from = [&](int64_t least, int64_t count) -> int64_t {
    return least + random() % count;
  };
  const auto x = static_cast<float>(from(1, 9));
  const DimVector dims = {from(1, 4), kChannels, from(4, 128), from(4, 128)};
  STRAKE_ASSIGN_OR_RETURN(const Tensor image, Filled(pool, dims, x));
  STRAKE_ASSIGN_OR_RETURN(const Plan plan,
                          Plan::Prepare(graph, {image}, options));
  STRAKE_ASSIGN_OR_RETURN(ExecutionContext context,
                          ExecutionContext::Create(plan));
  STRAKE_RETURN_IF_ERROR(context.Run({image}));
  STRAKE_ASSIGN_OR_RETURN(const auto y, context.outputs()[0].Read<float>());
  const float largest = std::ranges::max(y.span());
  if (largest == (9 * kChannels + 1) * x) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("wrong answer for ", FormatDims(dims),
                                          " of ", x, ": ", largest));
}

// Loads the backend, serves on new threads until `end`, and unloads it.
absl::Status ServeUntil(Clock::time_point end, const std::string& backend,
                        const Graph& graph, MemoryPool& pool,
                        std::atomic<int64_t>& requests) {
  PlanOptions options = {.parallel_for = std::make_shared<ThreadPool>(2)};
  BackendLoader loader({.search_path = cli::PluginSearchPath(),
                        .parallel_for = options.parallel_for});
  STRAKE_ASSIGN_OR_RETURN(const auto loaded, loader.Load(backend));
  options.backends.push_back(
      {std::make_shared<KernelProvider>(loaded->devices()[0], nullptr,
                                        ProviderOptions{.keep_recent = 64}),
       /*allow_f16=*/true});

  std::vector<absl::Status> results(kWorkers);
  std::vector<std::thread> workers;
  workers.reserve(kWorkers);
  for (absl::Status& result : results) {
    workers.emplace_back([&] {
      do {
        std::mt19937 random(requests++);
        result = Serve(graph, options, pool, random);
      } while (result.ok() && Clock::now() < end);
    });
  }
  for (std::thread& worker : workers) worker.join();
  for (const absl::Status& result : results) STRAKE_RETURN_IF_ERROR(result);
  return absl::OkStatus();
}

double Mib(int64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

absl::Status Soak(const std::string& backend, Clock::duration duration) {
  STRAKE_ASSIGN_OR_RETURN(MemoryPool pool, MemoryPool::Create(HostMemory()));
  STRAKE_ASSIGN_OR_RETURN(const Graph graph, Network(pool));
  std::atomic<int64_t> requests = 0;
  const Clock::time_point start = Clock::now();
  double earlier_mib = 0;
  double mib = 0;
  for (int quarter = 1; quarter <= 4; ++quarter) {
    std::vector<double> samples;
    do {
      STRAKE_RETURN_IF_ERROR(ServeUntil(Clock::now() + duration / kReloads,
                                        backend, graph, pool, requests));
      samples.push_back(Mib(ResidentBytes()));
    } while (Clock::now() < start + duration * quarter / 4);
    earlier_mib = std::max(earlier_mib, mib);
    mib = Median(samples);
    const struct mallinfo2 heap = mallinfo2();
    absl::PrintF(
        "%-7s quarter %d: %3d loads, %7d requests so far, %6.1f MiB resident, "
        "%5.1f MiB of heap in use\n",
        backend, quarter, samples.size(), requests.load(), mib,
        Mib(heap.uordblks + heap.hblkhd));
    std::fflush(stdout);
  }
  if (mib - earlier_mib <= std::max(kAllowedGrowth * mib, kAllowedGrowthMib)) {
    return absl::OkStatus();
  }
  return absl::InternalError("resident memory is still rising");
}

bool SoakInChild(const std::string& backend, Clock::duration duration) {
  const pid_t child = fork();
  if (child == 0) {
    const absl::Status result = Soak(backend, duration);
    absl::PrintF("%-7s %s\n", backend,
                 result.ok() ? "level" : result.message());
    std::fflush(stdout);
    _exit(result.ok() ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  int seconds = 600;
  if (argc > 1 && (!absl::SimpleAtoi(argv[1], &seconds) || seconds < 1)) {
    absl::FPrintF(stderr, "usage: soak [SECONDS [BACKEND...]]\n");
    return 2;
  }
  std::vector<std::string> backends = {"cpu", "sim", "onednn", "opencl"};
  if (argc > 2) backends.assign(argv + 2, argv + argc);
  bool level = true;
  for (const std::string& backend : backends) {
    level &= strake::SoakInChild(backend, std::chrono::seconds(seconds));
  }
  return level ? 0 : 1;
}
