// A registry handle is a Held. What Get() returns points to its Kernel but owns
// a reference in the registry, so launches count as holders too.
//
// A key is long and slow to build, so only the disk cache gets it. The registry
// knows a kernel by a short hash of its spec, and a hit is checked against the
// spec itself. Of two specs with one hash, the later goes under its key.

#include "strake/runtime/kernel_provider.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/platform/fingerprint.h"
#include "strake/platform/internal/system.h"
#include "strake/platform/observer.h"
#include "strake/platform/status_macros.h"
#include "strake/runtime/kernel_cache.h"
#include "strake/runtime/kernel_registry.h"
#include "strake/tensor/layout.h"

namespace strake {
namespace {

using SharedKernel = std::shared_ptr<const Kernel>;

struct Held {
  KernelSpec spec;
  SharedKernel kernel;
  std::atomic<bool> is_recent = false;
  std::atomic<uint64_t> last_use = 0;
};

Held& HeldBy(const KernelRef& kernel) {
  return *static_cast<Held*>(kernel->handle);
}

bool IsSame(const KernelSpec& a, const KernelSpec& b) {
  return a.op == b.op && a.name == b.name && a.options == b.options &&
         a.source == b.source;
}

// Of 32 bytes, the least that the registry hashes on its fast path.
std::array<uint64_t, 4> HashSpec(const KernelSpec& spec) {
  if (!spec.op) return {absl::HashOf(spec.name, spec.options, spec.source)};
  const BoundOp& bound = *spec.op;
  return {absl::HashOf(spec.name, spec.options, spec.source),
          absl::HashOf(bound.op.name(), bound.op.attributes()),
          absl::HashOf(bound.inputs, bound.constant_inputs),
          absl::HashOf(bound.outputs)};
}

Observation About(Activity activity, const Device& device,
                  const KernelSpec& spec, std::string_view detail = {}) {
  return {.activity = activity,
          .place = device.info().backend,
          .name = spec.kernel_name(),
          .detail = detail};
}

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
                               std::shared_ptr<KernelCache> cache,
                               ProviderOptions options)
    : device_(std::move(device)),
      cache_(std::move(cache)),
      options_(std::move(options)),
      registry_([](void* handle) { delete static_cast<Held*>(handle); }) {}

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
  bool loaded_here = false;
  const auto load = [&]() -> absl::StatusOr<LoadedKernel> {
    loaded_here = true;
    STRAKE_ASSIGN_OR_RETURN(SharedKernel kernel, LoadOrCompile(spec));
    return LoadedKernel{.handle = new Held{spec, std::move(kernel)}};
  };
  const std::array<uint64_t, 4> hash = HashSpec(spec);
  STRAKE_ASSIGN_OR_RETURN(
      KernelRef reference,
      registry_.GetOrLoad(
          {reinterpret_cast<const char*>(hash.data()), sizeof(hash)}, load));
  if (!IsSame(HeldBy(reference).spec, spec)) {
    STRAKE_ASSIGN_OR_RETURN(reference, registry_.GetOrLoad(KeyOf(spec), load));
  }
  if (!loaded_here) CountHit(spec);
  if (options_.keep_recent > 0) KeepRecent(reference);
  const Kernel* kernel = HeldBy(reference).kernel.get();
  return SharedKernel(std::make_shared<KernelRef>(std::move(reference)),
                      kernel);
}

void KernelProvider::CountHit(const KernelSpec& spec) {
  hits_[ConcurrencySlot() % hits_.size()].count.fetch_add(
      1, std::memory_order_relaxed);
  if (options_.observer == nullptr) return;
  Observation hit = About(Activity::kRegistryHit, *device_, spec);
  hit.start = hit.end = Observation::Clock::now();
  options_.observer->Observe(hit);
}

void KernelProvider::KeepRecent(const KernelRef& kernel) {
  Held& held = HeldBy(kernel);
  // Threads that keep asking for one kernel write nothing.
  if (held.is_recent && held.last_use == last_use_) return;
  held.last_use.store(++last_use_, std::memory_order_relaxed);
  if (held.is_recent) return;

  KernelRef dropped;  // Outlasts the lock, since it may unload.
  const std::lock_guard lock(mutex_);
  if (held.is_recent) return;
  if (std::ssize(recent_) < options_.keep_recent) {
    recent_.push_back(kernel);
  } else {
    KernelRef& oldest =
        *std::min_element(recent_.begin(), recent_.end(),
                          [](const KernelRef& a, const KernelRef& b) {
                            return HeldBy(a).last_use < HeldBy(b).last_use;
                          });
    HeldBy(oldest).is_recent = false;
    dropped = std::exchange(oldest, kernel);
  }
  held.is_recent = true;
}

absl::StatusOr<SharedKernel> KernelProvider::LoadOrCompile(
    const KernelSpec& spec) {
  Observer* const observer = options_.observer.get();
  const std::string detail =
      observer != nullptr && spec.op ? spec.op->ToString() : "";
  const std::string key = cache_ != nullptr ? KeyOf(spec) : "";
  if (cache_ != nullptr) {
    if (absl::StatusOr<std::vector<std::byte>> binary = cache_->Find(key);
        binary.ok()) {
      Observation hit = About(Activity::kDiskHit, *device_, spec, detail);
      hit.bytes = std::ssize(*binary);
      absl::StatusOr<SharedKernel> kernel = Observed(observer, hit, [&] {
        return device_->LoadKernel(spec, *std::move(binary));
      });
      if (IsPassing(kernel.status())) return kernel;
      Count(kernel.ok() ? &ProviderCounters::disk_hits
                        : &ProviderCounters::rejected_binaries);
      if (kernel.ok()) return kernel;
      // The entry stays until a binary that loads replaces it.
    }
  }

  Count(&ProviderCounters::compiles);
  STRAKE_ASSIGN_OR_RETURN(
      KernelBinary binary,
      Observed(observer, About(Activity::kCompile, *device_, spec, detail),
               [&] { return device_->Compile(spec); }));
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
  ProviderCounters counters = counters_;
  for (const Hits& hits : hits_) counters.registry_hits += hits.count;
  return counters;
}

absl::Status KernelProvider::last_store_error() const {
  const std::lock_guard lock(mutex_);
  return last_store_error_;
}

}  // namespace strake
