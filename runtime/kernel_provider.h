// One device's kernels: from the registry if loaded, else from the disk cache,
// else from the backend's compiler.
//
//   KernelProvider provider(device, cache);
//   absl::StatusOr<std::shared_ptr<const Kernel>> conv =
//       provider.Get({.op = *device->ChooseLayouts(bound_conv)});

#ifndef STRAKE_RUNTIME_KERNEL_PROVIDER_H_
#define STRAKE_RUNTIME_KERNEL_PROVIDER_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/backends/backend.h"
#include "strake/platform/observer.h"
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

struct ProviderOptions {
  // The provider itself holds this many of the kernels last asked for, so that
  // a loop that drops its kernel each time does not load it each time.
  int64_t keep_recent = 0;

  // Sees compiles and hits of both caches.
  std::shared_ptr<Observer> observer;
};

// Thread-safe. Kernels may outlive it.
class KernelProvider {
 public:
  // Requires: `device` is not null. Without a cache nothing goes to disk.
  // Providers of any devices and backends may share one.
  explicit KernelProvider(std::shared_ptr<const Device> device,
                          std::shared_ptr<KernelCache> cache = nullptr,
                          ProviderOptions options = {});

  const std::shared_ptr<const Device>& device() const { return device_; }

  // The kernel stays loaded while you, a launch or `keep_recent` hold it.
  // Threads that ask for one kernel share one compile. A cached binary that the
  // backend refuses is compiled again and replaced, unless the failure may
  // pass: ResourceExhausted, Unavailable, DeadlineExceeded, Aborted and
  // Cancelled are returned, and the entry stays for the next call. Fails as
  // Device::BuildKernel() does, and never because of the cache.
  absl::StatusOr<std::shared_ptr<const Kernel>> Get(const KernelSpec& spec);

  // The bytes that name the kernel in the cache. They cover
  // the operator, its attributes, layouts and constants; the name, source and
  // options; the backend and its version, the device and its driver; and the
  // platform description, compile options and settings. They do not cover a
  // file that the source includes.
  std::string KeyOf(const KernelSpec& spec) const;

  ProviderCounters counters() const;

  // Why the cache last failed to keep a binary, such as a full disk; or OK.
  absl::Status last_store_error() const;

 private:
  // Threads on different processors count on different cache lines.
  struct alignas(64) Hits {
    std::atomic<int64_t> count = 0;
  };

  absl::StatusOr<std::shared_ptr<const Kernel>> LoadOrCompile(
      const KernelSpec& spec);
  void KeepRecent(const KernelRef& kernel);
  void Count(int64_t ProviderCounters::* counter);
  void CountHit(const KernelSpec& spec);

  std::shared_ptr<const Device> device_;
  std::shared_ptr<KernelCache> cache_;
  ProviderOptions options_;
  KernelRegistry registry_;
  std::array<Hits, 32> hits_;
  std::atomic<uint64_t> last_use_ = 0;

  // Guards the three below. A kernel that is loaded and kept needs none.
  mutable std::mutex mutex_;
  ProviderCounters counters_;  // But for the hits above.
  absl::Status last_store_error_;
  std::vector<KernelRef> recent_;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_KERNEL_PROVIDER_H_
