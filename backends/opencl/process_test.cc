// What depends on a fresh process. A driver reads its environment once, so only
// the children of this program ever load one.

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "strake/backends/backend.h"
#include "strake/backends/loader.h"
#include "strake/backends/op.h"
#include "strake/platform/dtype.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/status_macros.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

using ::testing::HasSubstr;
using Environment = std::map<std::string, std::string>;

constexpr char kPlugin[] = "backends/opencl/libstrake_opencl.so";

// Runs `child` in a process of its own, with PoCL's cache off.
void ExpectChildSays(const std::function<absl::StatusOr<std::string>()>& child,
                     const std::string& expected,
                     Environment environment = {}) {
  const TempDir driver_files;
  environment["POCL_KERNEL_CACHE"] = "0";
  environment["POCL_CACHE_DIR"] = driver_files.path();
  const auto run = [&] {
    for (const auto& [name, value] : environment) {
      setenv(name.c_str(), value.c_str(), /*overwrite=*/1);
    }
    const absl::StatusOr<std::string> text = child();
    std::cerr << (text.ok() ? *text : text.status().ToString());
    std::_Exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), HasSubstr(expected));
}

absl::StatusOr<std::shared_ptr<Device>> OpenDevice() {
  STRAKE_ASSIGN_OR_RETURN(const auto backend,
                          BackendLoader().LoadFile(kPlugin));
  return backend->devices()[0];
}

// Runs `op` with every input full of twos, and gives the last result.
absl::StatusOr<float> RunOnTwos(const std::shared_ptr<const Kernel>& kernel) {
  const Device& device = kernel->device();
  const BoundOp& op = *kernel->op();
  std::vector<float> values(op.inputs[0].element_count(), 2);
  const Tensor x = *Tensor::Allocate(device.memory(), op.inputs[0]);
  const Tensor y = *Tensor::Allocate(device.memory(), op.outputs[0]);
  STRAKE_RETURN_IF_ERROR(x.buffer().Upload(std::as_bytes(std::span(values))));
  STRAKE_ASSIGN_OR_RETURN(const auto queue, device.CreateQueue());
  STRAKE_RETURN_IF_ERROR(
      queue->Run(kernel, {Argument::In(x), Argument::In(x), Argument::Out(y)}));
  STRAKE_RETURN_IF_ERROR(
      y.buffer().Download(std::as_writable_bytes(std::span(values))));
  return values.back();
}

KernelSpec OnSquares(const char* op_name, int size) {
  const Layout square = *Layout::RowMajor(DType::kF32, {size, size});
  return {.op = *BindOp(Op(op_name), {square, square})};
}

// Replaces the driver's part of a binary, and mends the plugin's checksum.
absl::Status SpoilForDriver(KernelCache& cache, const std::string& key) {
  STRAKE_ASSIGN_OR_RETURN(const std::vector<std::byte> bytes, cache.Find(key));
  const std::string packed(reinterpret_cast<const char*>(bytes.data()),
                           bytes.size());
  const size_t checksum = packed.find('\0') + 1;
  const size_t origin = packed.find('\0', checksum) + 1;
  const size_t binary = packed.find('\0', packed.find('\0', origin) + 1) + 1;
  const std::string body =
      packed.substr(origin, binary - origin) + std::string(4096, 'x');
  const std::string spoilt = packed.substr(0, checksum) +
                             FingerprintToHex(Fingerprint(body)) + '\0' + body;
  return cache.Store(key, std::as_bytes(std::span(spoilt)));
}

TEST(OpenClProcessTest, ASecondProcessCompilesNothing) {
  const TempDir folder;
  bool spoil = false;
  const auto child = [&]() -> absl::StatusOr<std::string> {
    STRAKE_ASSIGN_OR_RETURN(const auto device, OpenDevice());
    const auto cache =
        std::make_shared<KernelCache>(*KernelCache::Open(folder.path()));
    KernelProvider provider(device, cache);
    const std::vector<KernelSpec> specs = {OnSquares("Add", 3),
                                           OnSquares("Sub", 5)};
    if (spoil) {
      STRAKE_RETURN_IF_ERROR(SpoilForDriver(*cache, provider.KeyOf(specs[0])));
    }
    std::vector<float> results;
    for (const KernelSpec& spec : specs) {
      STRAKE_ASSIGN_OR_RETURN(const auto kernel, provider.Get(spec));
      STRAKE_ASSIGN_OR_RETURN(results.emplace_back(), RunOnTwos(kernel));
    }
    const ProviderCounters counters = provider.counters();
    return absl::StrCat("results ", absl::StrJoin(results, " "), ", compiled ",
                        counters.compiles, ", from disk ", counters.disk_hits,
                        ", rejected ", counters.rejected_binaries);
  };
  ExpectChildSays(child, "results 4 0, compiled 2, from disk 0, rejected 0");
  ExpectChildSays(child, "results 4 0, compiled 0, from disk 2, rejected 0");
  spoil = true;
  ExpectChildSays(child, "results 4 0, compiled 1, from disk 1, rejected 1");
}

TEST(OpenClProcessTest, TilesFitADeviceWithSmallGroups) {
  ExpectChildSays(
      []() -> absl::StatusOr<std::string> {
        STRAKE_ASSIGN_OR_RETURN(const auto device, OpenDevice());
        STRAKE_ASSIGN_OR_RETURN(const auto kernel,
                                device->BuildKernel(OnSquares("MatMul", 37)));
        STRAKE_ASSIGN_OR_RETURN(const float corner, RunOnTwos(kernel));
        return absl::StrCat("the corner is ", corner, ".");
      },
      "the corner is 148.", {{"POCL_MAX_WORK_GROUP_SIZE", "8"}});
}

}  // namespace
}  // namespace strake
