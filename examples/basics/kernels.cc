// Puts the kernel registry and the disk cache in front of a driver. A second
// run with the same folder compiles nothing.
//
//   tools/bazel run //examples/basics:kernels -- /tmp/kernels

#include <cstddef>
#include <filesystem>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_registry.h"

namespace strake {
namespace {

// These four stand for your driver. Its binaries and modules are just names.

std::vector<std::byte> DriverCompile(std::string_view name) {
  std::cout << "compile " << name << "\n";
  const auto bytes = std::as_bytes(std::span(name));
  return {bytes.begin(), bytes.end()};
}

void* DriverLoad(std::span<const std::byte> binary) {
  auto* module = new std::string(reinterpret_cast<const char*>(binary.data()),
                                 binary.size());
  std::cout << "load " << *module << "\n";
  return module;
}

void DriverLaunch(void* module) {
  std::cout << "launch " << *static_cast<std::string*>(module) << "\n";
}

void DriverUnload(void* module) {
  std::cout << "unload\n";
  delete static_cast<std::string*>(module);
}

absl::Status Run(const std::filesystem::path& folder) {
  STRAKE_ASSIGN_OR_RETURN(KernelCache cache, KernelCache::Open(folder));
  KernelRegistry registry(DriverUnload);
  KernelScope model(registry);  // Its kernels are unloaded when it ends.

  for (const std::string_view name : {"conv", "relu", "conv"}) {
    const auto compile = [&] { return DriverCompile(name); };
    const auto load = [&]() -> absl::StatusOr<LoadedKernel> {
      STRAKE_ASSIGN_OR_RETURN(auto cached, cache.GetOrBuild(name, compile));
      return LoadedKernel{.handle = DriverLoad(cached.binary)};
    };
    STRAKE_ASSIGN_OR_RETURN(KernelRef kernel, registry.GetOrLoad(name, load));
    STRAKE_RETURN_IF_ERROR(model.Take(kernel));
  }
  DriverLaunch(model.Find("conv")->handle);
  return absl::OkStatus();
}

}  // namespace
}  // namespace strake

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: kernels FOLDER\n";
    return 2;
  }
  const absl::Status status = strake::Run(argv[1]);
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
