// A registry handle is a heap-allocated pointer to a Kernel. What Get() returns
// points to that Kernel but owns a reference in the registry, so launches count
// as holders too.

#include "strake/runtime/kernel_provider.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_registry.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using SharedKernel = std::shared_ptr<const Kernel>;

// The length keeps text that looks like a field from passing for one.
void AppendField(std::string& key, std::string_view name,
                 std::string_view value) {
  absl::StrAppend(&key, name, ":", value.size(), ":", value, "\n");
}

// Whether a load failed for the device's present state, and not for the binary.
bool IsPassing(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsUnavailable(status) ||
         absl::IsDeadlineExceeded(status) || absl::IsAborted(status) ||
         absl::IsCancelled(status);
}

}  // namespace

KernelProvider::KernelProvider(std::shared_ptr<const Device> device,
                               std::shared_ptr<KernelCache> cache)
    : device_(std::move(device)),
      cache_(std::move(cache)),
      registry_(
          [](void* handle) { delete static_cast<SharedKernel*>(handle); }) {}

std::string KernelProvider::KeyOf(const KernelSpec& spec) const {
  const DeviceInfo& info = device_->info();
  std::string key;
  AppendField(key, "backend", info.backend);
  AppendField(key, "version", info.backend_version);
  AppendField(key, "device", info.name);
  AppendField(key, "driver", info.driver);
  AppendField(key, "created_with", FingerprintToHex(info.options_fingerprint));
  if (spec.op) {
    const BoundOp& bound = *spec.op;
    AppendField(key, "op", bound.op.name());
    AppendField(key, "attributes", FingerprintToHex(bound.op.fingerprint()));
    for (const Layout& input : bound.inputs) {
      AppendField(key, "input", input.Serialize());
    }
    for (const Layout& output : bound.outputs) {
      AppendField(key, "output", output.Serialize());
    }
    for (const size_t input : bound.constant_inputs) {
      AppendField(key, "constant", absl::StrCat(input));
    }
  }
  AppendField(key, "name", spec.name);
  AppendField(key, "options", spec.options);
  AppendField(key, "source", spec.source);
  return key;
}

absl::StatusOr<SharedKernel> KernelProvider::Get(const KernelSpec& spec) {
  const std::string key = KeyOf(spec);
  bool loaded_here = false;
  STRAKE_ASSIGN_OR_RETURN(
      KernelRef reference,
      registry_.GetOrLoad(key, [&]() -> absl::StatusOr<LoadedKernel> {
        loaded_here = true;
        STRAKE_ASSIGN_OR_RETURN(SharedKernel kernel, LoadOrCompile(key, spec));
        return LoadedKernel{.handle = new SharedKernel(std::move(kernel))};
      }));
  if (!loaded_here) Count(&ProviderCounters::registry_hits);
  const Kernel* kernel = static_cast<SharedKernel*>(reference->handle)->get();
  return SharedKernel(std::make_shared<KernelRef>(std::move(reference)),
                      kernel);
}

absl::StatusOr<SharedKernel> KernelProvider::LoadOrCompile(
    const std::string& key, const KernelSpec& spec) {
  if (cache_ != nullptr) {
    if (absl::StatusOr<std::vector<std::byte>> binary = cache_->Find(key);
        binary.ok()) {
      absl::StatusOr<SharedKernel> kernel =
          device_->LoadKernel(spec, *std::move(binary));
      if (IsPassing(kernel.status())) return kernel;
      Count(kernel.ok() ? &ProviderCounters::disk_hits
                        : &ProviderCounters::rejected_binaries);
      if (kernel.ok()) return kernel;
      // The entry stays until a binary that loads replaces it.
    }
  }

  Count(&ProviderCounters::compiles);
  STRAKE_ASSIGN_OR_RETURN(KernelBinary binary, device_->Compile(spec));
  if (cache_ == nullptr || !binary.cacheable) {
    return device_->LoadKernel(spec, std::move(binary.bytes));
  }
  // Only a binary that has loaded is worth keeping.
  STRAKE_ASSIGN_OR_RETURN(SharedKernel kernel,
                          device_->LoadKernel(spec, binary.bytes));
  if (absl::Status stored = cache_->Store(key, binary.bytes); !stored.ok()) {
    const std::lock_guard lock(mutex_);
    ++counters_.failed_stores;
    last_store_error_ = std::move(stored);
  }
  return kernel;
}

void KernelProvider::Count(int64_t ProviderCounters::* counter) {
  const std::lock_guard lock(mutex_);
  ++(counters_.*counter);
}

ProviderCounters KernelProvider::counters() const {
  const std::lock_guard lock(mutex_);
  return counters_;
}

absl::Status KernelProvider::last_store_error() const {
  const std::lock_guard lock(mutex_);
  return last_store_error_;
}

}  // namespace strake
