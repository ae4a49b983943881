// One device's loaded kernels by name, reference-counted. It works with any
// driver: you supply the functions that load and unload.
//
//   KernelRegistry registry([](void* handle) { driver.Unload(handle); });
//
//   // While a model loads:
//   absl::StatusOr<KernelRef> conv = registry.GetOrLoad("conv_3x3", load_conv);
//   if (!conv.ok()) return conv.status();
//   KernelScope model(registry);
//   absl::Status taken = model.Take(*conv);
//
//   // While it runs, from any number of threads:
//   driver.Launch(model.Find("conv_3x3")->handle);
//
// A kernel stays loaded exactly as long as a KernelRef or a KernelScope holds
// it. The registry itself holds nothing, and both may outlive it. Letting go
// never allocates, and a call that std::bad_alloc ends unloads what it was
// given.

#ifndef STRAKE_RUNTIME_KERNEL_REGISTRY_H_
#define STRAKE_RUNTIME_KERNEL_REGISTRY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "strake/runtime/registered_kernel.h"  // IWYU pragma: export

namespace strake {
namespace registry_internal {
class KernelTable;
class PendingLoads;
}  // namespace registry_internal

// An owning reference to a kernel, or an empty one. As with std::shared_ptr,
// threads may use different references to one kernel at once.
class KernelRef {
 public:
  KernelRef() = default;
  KernelRef(const KernelRef& other);
  KernelRef(KernelRef&& other) noexcept
      : kernel_(std::exchange(other.kernel_, nullptr)) {}
  KernelRef& operator=(KernelRef other) noexcept {
    std::swap(kernel_, other.kernel_);
    return *this;
  }
  ~KernelRef() { Reset(); }

  // Makes this empty. The last reference to go unloads the kernel.
  void Reset();

  explicit operator bool() const { return kernel_ != nullptr; }
  const RegisteredKernel* get() const { return kernel_; }

  // Requires: this is not empty.
  const RegisteredKernel& operator*() const { return *kernel_; }
  const RegisteredKernel* operator->() const { return kernel_; }

 private:
  friend class KernelRegistry;
  friend class KernelScope;

  // Adopts a reference that has been counted already.
  explicit KernelRef(const RegisteredKernel* kernel) : kernel_(kernel) {}

  const RegisteredKernel* kernel_ = nullptr;
};

// Thread-safe. A name is any bytes, and is copied.
class KernelRegistry {
 public:
  // `unload` is called exactly once for each adopted handle, by the thread that
  // lets go of it and outside any lock, so it may use the registry. Calls may
  // overlap each other, and a new load of the same name. It must not throw, and
  // is kept until the registry, its scopes and its kernels have all gone. Pass
  // nullptr if handles need no unloading.
  explicit KernelRegistry(std::function<void(void* handle)> unload);

  KernelRegistry(const KernelRegistry&) = delete;
  KernelRegistry& operator=(const KernelRegistry&) = delete;
  ~KernelRegistry();

  // Adopts a kernel that you have loaded, and returns the first reference. If
  // the name is live with an equal binary, returns that kernel; with another
  // binary, returns AlreadyExists. In both cases the new handle is unloaded: it
  // is never yours after this call, so each call needs a load of its own.
  absl::StatusOr<KernelRef> Store(std::string_view name, LoadedKernel kernel);

  // Stores all the kernels in one step, and returns references in their order.
  // If one clashes with a live kernel or another of the batch, returns
  // AlreadyExists, stores none and unloads every handle of the batch.
  absl::StatusOr<std::vector<KernelRef>> StoreAll(
      std::vector<NamedKernel> kernels);

  // Empty unless the name is live. Neither allocates nor waits for a load.
  KernelRef Find(std::string_view name) const;

  // Finds the kernel, or calls `load` on this thread, outside any lock. Threads
  // that ask for the name meanwhile wait and share the result. An error is not
  // remembered, so the next call tries again. If the name is stored while
  // `load` runs, the stored kernel wins and the loaded handle is unloaded.
  //
  // `load` may ask for other kernels. A request that would wait for itself,
  // directly or through other threads' loads, returns FailedPrecondition. If
  // `load` throws, the exception passes through and the waiters get Aborted.
  absl::StatusOr<KernelRef> GetOrLoad(
      std::string_view name,
      absl::FunctionRef<absl::StatusOr<LoadedKernel>()> load);

  // How many references there are to the name, scopes' included, at some moment
  // during the call. 0 unless it is live. Not counted as a lookup.
  int64_t UseCount(std::string_view name) const;

  // The live kernels, sorted by name.
  std::vector<KernelInfo> List() const;

  KernelCounters counters() const;

 private:
  friend class KernelScope;

  std::shared_ptr<registry_internal::KernelTable> table_;
  std::unique_ptr<registry_internal::PendingLoads> pending_loads_;
};

// One model's references to kernels of one registry, counted by name. Those
// that remain are dropped with the scope. No scope can release another's.
//
// As with a standard container, any number of threads may call the const
// methods at once, and the others need the scope to themselves. Different
// scopes are independent. A scope that was moved from may only be assigned to
// or destroyed.
class KernelScope {
 public:
  // The most references that a scope holds to one kernel.
  static constexpr int64_t kMaxCount = (int64_t{1} << 31) - 1;

  explicit KernelScope(const KernelRegistry& registry);
  KernelScope(KernelScope&& other) noexcept;
  KernelScope& operator=(KernelScope&& other) noexcept;
  ~KernelScope();

  // Takes `count` more references. Returns NotFound if the name is not live,
  // InvalidArgument for a negative count or a `kernel` that is empty or of
  // another registry, and OutOfRange past kMaxCount. Errors change nothing.
  absl::Status Take(std::string_view name, int64_t count = 1);
  absl::Status Take(const KernelRef& kernel, int64_t count = 1);

  // Drops references. Returns FailedPrecondition if the scope holds fewer, and
  // InvalidArgument for a negative count. Errors change nothing, for any name.
  absl::Status Release(std::string_view name, int64_t count = 1);
  absl::Status ReleaseAll(const std::map<std::string, int64_t>& counts);

  // Borrows a kernel for as long as this scope holds it; null if it does not.
  // Takes no lock, allocates nothing and writes to no shared memory.
  const RegisteredKernel* Find(std::string_view name) const;

  // How many references this scope holds to the name.
  int64_t Count(std::string_view name) const;

  // This scope's kernels and its own counts, sorted by name.
  std::vector<KernelInfo> List() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace strake

#endif  // STRAKE_RUNTIME_KERNEL_REGISTRY_H_
