// Launches OpenCL C of your own, with buffers, scalars and local memory.
//
//   tools/bazel run //examples:custom_kernel
//   tools/bazel run //examples:custom_kernel -- --cache /tmp/kernels

#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/memory.h"
#include "strake/tools/cli/command.h"
#include "strake/tools/cli/plugin_path.h"

namespace strake {
namespace {

// Each work group sums one row, and scales the sum.
constexpr char kSource[] = R"(
__kernel void sum_rows(__global const float* matrix, __global float* sums,
                       int columns, float scale, __local float* partial) {
  const int row = get_group_id(0);
  const int item = get_local_id(0);
  float sum = 0;
  for (int i = item; i < columns; i += GROUP) sum += matrix[row * columns + i];
  partial[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item == 0) {
    for (int i = 1; i < GROUP; ++i) sum += partial[i];
    sums[row] = scale * sum;
  }
})";

constexpr int32_t kRows = 4;
constexpr int32_t kColumns = 100;
constexpr int32_t kGroup = 16;

absl::Status PrintRowMeans(const std::optional<std::string>& cache_folder,
                           std::ostream& out) {
  BackendLoader loader({.search_path = cli::PluginSearchPath()});
  STRAKE_ASSIGN_OR_RETURN(const auto backend, loader.Load("opencl"));
  const std::shared_ptr<Device> device = backend->devices()[0];
  out << "device: " << device->info().name << "\n";

  std::shared_ptr<KernelCache> cache;
  if (cache_folder) {
    STRAKE_ASSIGN_OR_RETURN(KernelCache opened,
                            KernelCache::Open(*cache_folder));
    cache = std::make_shared<KernelCache>(std::move(opened));
  }

  // The provider compiles only what it finds neither loaded nor on disk.
  KernelProvider kernels(device, cache);
  const KernelSpec spec = {.name = "sum_rows",
                           .source = kSource,
                           .options = absl::StrCat("-D GROUP=", kGroup)};
  STRAKE_ASSIGN_OR_RETURN(const auto kernel, kernels.Get(spec));
  out << "compiles: " << kernels.counters().compiles
      << ", disk hits: " << kernels.counters().disk_hits << "\n";

  // Upload() and Download() work whether the memory is mapped or transferred.
  std::vector<float> values(kRows * kColumns);
  std::iota(values.begin(), values.end(), 0.0F);
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer matrix,
      Buffer::Allocate(device->memory(), values.size() * sizeof(float)));
  STRAKE_ASSIGN_OR_RETURN(
      const Buffer sums,
      Buffer::Allocate(device->memory(), kRows * sizeof(float)));
  STRAKE_RETURN_IF_ERROR(matrix.Upload(std::as_bytes(std::span(values))));

  STRAKE_ASSIGN_OR_RETURN(const auto queue, device->CreateQueue());
  const Argument arguments[] = {
      Argument::In(matrix),
      Argument::Out(sums),
      Argument::Scalar(kColumns),
      Argument::Scalar(1.0F / kColumns),
      Argument::Local(kGroup * sizeof(float)),
  };
  const LaunchOptions work = {.work_size = {kRows * kGroup},
                              .group_size = {kGroup}};
  STRAKE_ASSIGN_OR_RETURN(const Event done,
                          queue->Launch(kernel, arguments, work));
  STRAKE_RETURN_IF_ERROR(done.Wait());

  std::vector<float> means(kRows);
  STRAKE_RETURN_IF_ERROR(
      sums.Download(std::as_writable_bytes(std::span(means))));
  out << "row means: " << absl::StrJoin(means, " ") << "\n";
  return kernels.last_store_error();
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  std::optional<std::string> cache_folder;
  return strake::cli::Main(
      {.name = "custom_kernel",
       .summary = "Averages the rows of a matrix with a kernel in OpenCL C.",
       .example = "custom_kernel --cache /tmp/kernels",
       .arguments = {{"--cache DIR", "Keeps the binary for the next run.",
                      &cache_folder}},
       .run =
           [&](strake::cli::Console& console) {
             return strake::PrintRowMeans(cache_folder, console.out);
           }},
      argc, argv);
}
