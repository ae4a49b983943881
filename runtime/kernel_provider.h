// One device's kernels: from the registry if loaded, else from the disk cache,
// else from the backend's compiler.
//
//   KernelProvider provider(device, cache);
//   absl::StatusOr<std::shared_ptr<const Kernel>> conv =
//       provider.Get({.op = *device->ChooseLayouts(bound_conv)});

#ifndef STRAKE_RUNTIME_KERNEL_PROVIDER_H_
#define STRAKE_RUNTIME_KERNEL_PROVIDER_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_registry.h"

namespace strake {

// Totals since a provider was made.
struct ProviderCounters {
  int64_t registry_hits = 0;      // Kernels that were loaded, or being loaded.
  int64_t disk_hits = 0;          // Binaries from the cache that loaded.
  int64_t rejected_binaries = 0;  // Those that the backend refused.
  int64_t compiles = 0;           // Calls of the compiler, failed ones too.
  int64_t failed_stores = 0;      // Binaries that the cache could not keep.

  friend bool operator==(const ProviderCounters&,
                         const ProviderCounters&) = default;
};

// Thread-safe. Kernels may outlive it.
class KernelProvider {
 public:
  // Requires: `device` is not null. Without a cache nothing goes to disk.
  // Providers of any devices and backends may share one.
  explicit KernelProvider(std::shared_ptr<const Device> device,
                          std::shared_ptr<KernelCache> cache = nullptr);

  const std::shared_ptr<const Device>& device() const { return device_; }

  // The kernel stays loaded while you or a launch hold it, and no longer.
  // Threads that ask for one kernel share one compile. A cached binary that the
  // backend refuses is compiled again and replaced, unless the failure may
  // pass: ResourceExhausted, Unavailable, DeadlineExceeded, Aborted and
  // Cancelled are returned, and the entry stays for the next call. Fails as
  // Device::BuildKernel() does, and never because of the cache.
  absl::StatusOr<std::shared_ptr<const Kernel>> Get(const KernelSpec& spec);

  // The bytes that name the kernel in the registry and the cache. They cover
  // the operator, its attributes, layouts and constants; the name, source and
  // options; the backend and its version, the device and its driver; and the
  // platform description, compile options and settings. They do not cover a
  // file that the source includes.
  std::string KeyOf(const KernelSpec& spec) const;

  ProviderCounters counters() const;

  // Why the cache last failed to keep a binary, such as a full disk; or OK.
  absl::Status last_store_error() const;

 private:
  absl::StatusOr<std::shared_ptr<const Kernel>> LoadOrCompile(
      const std::string& key, const KernelSpec& spec);
  void Count(int64_t ProviderCounters::* counter);

  std::shared_ptr<const Device> device_;
  std::shared_ptr<KernelCache> cache_;
  KernelRegistry registry_;

  mutable std::mutex mutex_;  // Guards the two below.
  ProviderCounters counters_;
  absl::Status last_store_error_;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_KERNEL_PROVIDER_H_
