// find_N         Borrows a kernel by name and reads its handle.
// acquire_N      Takes an owning reference, reads the handle and drops it.
//                `unlocked` has no counts, and only finds it.
// acquire_hot    The same, with every thread on one name.
// acquire_churn  acquire_10000 on one thread, while a second loads and releases
//                other kernels without pause.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/lookup_cases.h"
#include "strake/runtime/kernel_registry.h"

namespace strake {
namespace {

constexpr size_t kBinaryBytes = 64;

// A name as compilers make them, of 40 to 120 bytes. Many share a long prefix,
// and only the end is sure to differ.
std::string KernelName(int index, std::mt19937& random) {
  constexpr std::string_view kOperators[] = {"conv2d_nchw", "matmul_nt",
                                             "layer_norm", "softmax_rows"};
  constexpr std::string_view kFused[] = {"_bias_add", "_relu", "_cast_f16",
                                         "_transpose", "_mul"};
  const size_t size = 40 + random() % 81;
  const std::string end = absl::StrCat("_kernel", index);
  std::string name = absl::StrCat("model_fused_", kOperators[random() % 4]);
  while (name.size() < size) name += kFused[random() % 5];
  name.resize(size - end.size());
  return name + end;
}

struct Workload {
  explicit Workload(int count) {
    // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must repeat.
    std::mt19937 random(2);
    for (int i = 0; i < count; ++i) names.push_back(KernelName(i, random));
    for (const uint32_t i : RandomOrder(count)) queries.emplace_back(names[i]);
  }

  // A kernel's handle is the address of its name.
  std::vector<std::string> names;
  std::vector<std::string_view> queries;
};

class StrakeKernels {
 public:
  void Add(std::string_view name, void* handle) {
    const absl::StatusOr<KernelRef> kernel = Load(name, handle);
    ABSL_CHECK_OK(kernel);
    ABSL_CHECK_OK(scope_.Take(*kernel));
  }

  void* Find(std::string_view name) const {
    const RegisteredKernel* kernel = scope_.Find(name);
    return kernel == nullptr ? nullptr : kernel->handle;
  }

  void* Acquire(std::string_view name) const {
    const KernelRef kernel = registry_.Find(name);
    return kernel ? kernel->handle : nullptr;
  }

  void LoadAndRelease(std::string_view name) {
    ABSL_CHECK_OK(Load(name, nullptr));
  }

 private:
  absl::StatusOr<KernelRef> Load(std::string_view name, void* handle) {
    return registry_.GetOrLoad(name, [&] {
      return LoadedKernel{handle, std::vector<std::byte>(kBinaryBytes)};
    });
  }

  KernelRegistry registry_{nullptr};
  KernelScope scope_{registry_};
};

// One lock round a map, with a use count that is adjusted by name.
class MutexKernels {
 public:
  void Add(std::string_view name, void* handle) {
    const std::lock_guard lock(mutex_);
    kernels_.emplace(name,
                     Kernel{handle, 1, std::vector<std::byte>(kBinaryBytes)});
  }

  void* Find(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? nullptr : found->second.handle;
  }

  void* Acquire(std::string_view name) {
    void* handle = Take(name);
    Drop(name);
    return handle;
  }

  void LoadAndRelease(std::string_view name) {
    Add(name, nullptr);
    Drop(name);
  }

 private:
  struct Kernel {
    void* handle;
    int64_t uses;
    std::vector<std::byte> binary;
  };

  // So that a lookup builds no std::string. It is not noexcept, which makes
  // libstdc++ keep each hash in its node.
  struct Hash {
    using is_transparent = void;
    size_t operator()(std::string_view name) const {
      return std::hash<std::string_view>()(name);
    }
  };

  void* Take(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto found = kernels_.find(name);
    if (found == kernels_.end()) return nullptr;
    ++found->second.uses;
    return found->second.handle;
  }

  void Drop(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto found = kernels_.find(name);
    if (found != kernels_.end() && --found->second.uses == 0) {
      kernels_.erase(found);
    }
  }

  std::mutex mutex_;
  std::unordered_map<std::string, Kernel, Hash, std::equal_to<>> kernels_;
};

class UnlockedKernels {
 public:
  void Add(std::string_view name, void* handle) {
    handles_.emplace(name, handle);
  }

  void* Find(std::string_view name) const {
    const auto found = handles_.find(name);
    return found == handles_.end() ? nullptr : found->second;
  }

  void* Acquire(std::string_view name) const { return Find(name); }

 private:
  absl::flat_hash_map<std::string, void*> handles_;
};

// A contender that holds the workload's kernels, and has been checked on all.
template <typename Kernels>
struct Fixture {
  explicit Fixture(int count) : workload(count) {
    for (std::string& name : workload.names) kernels.Add(name, &name);
    for (const std::string& name : workload.names) {
      correct &= kernels.Acquire(name) == &name;
      correct &= kernels.Find(name) == &name;
      correct &= kernels.Find(name + "x") == nullptr;
    }
  }

  template <typename LookUp>
  void Time(benchmark::State& state, LookUp look_up) {
    if (!correct) state.SkipWithError("a lookup gave the wrong handle");
    TimeQueries(state, workload.queries, look_up);
  }

  Workload workload;
  Kernels kernels;
  bool correct = true;
};

template <typename Kernels>
void TimeFind(benchmark::State& state, Fixture<Kernels>& fixture) {
  fixture.Time(
      state, [&](std::string_view name) { return fixture.kernels.Find(name); });
}

template <typename Kernels>
void TimeAcquire(benchmark::State& state, Fixture<Kernels>& fixture) {
  fixture.Time(state, [&](std::string_view name) {
    return fixture.kernels.Acquire(name);
  });
}

template <typename Kernels>
void TimeAcquireUnderChurn(benchmark::State& state, Fixture<Kernels>& fixture) {
  std::atomic<bool> stop = false;
  int64_t loads = 0;
  std::thread churn([&] {
    while (!stop) {
      fixture.kernels.LoadAndRelease(
          absl::StrCat("model_fused_conv2d_nchw_bias_add_passing", loads++));
    }
  });
  TimeAcquire(state, fixture);
  stop = true;
  churn.join();
  state.counters["loads"] = {static_cast<double>(loads),
                             benchmark::Counter::kIsRate};
}

template <typename Kernels>
void RegisterKernels(std::string_view contender) {
  using Timer = void (*)(benchmark::State&, Fixture<Kernels>&);
  const auto add = [&](std::string_view case_name, int threads, Timer timer,
                       const Lazy<Fixture<Kernels>>& fixture) {
    return RegisterContender(
        case_name, contender, threads,
        [=](benchmark::State& state) { timer(state, *fixture); });
  };

  std::vector<std::pair<int, Lazy<Fixture<Kernels>>>> sizes;
  for (const int count : {100, 10000, 100000}) sizes.emplace_back(count, count);
  for (const int threads : {1, 2}) {
    for (const auto& [count, fixture] : sizes) {
      add(absl::StrCat("find_", count), threads, TimeFind, fixture)
          ->Threads(threads);
    }
    for (const auto& [count, fixture] : sizes) {
      add(absl::StrCat("acquire_", count), threads, TimeAcquire, fixture)
          ->Threads(threads);
    }
  }
  if constexpr (requires { &Kernels::LoadAndRelease; }) {
    add("acquire_hot", 2, TimeAcquire, Lazy<Fixture<Kernels>>(1))->Threads(2);
    add("acquire_churn", 2, TimeAcquireUnderChurn,
        Lazy<Fixture<Kernels>>(10000));
  }
}

}  // namespace

void RegisterKernelCases() {
  RegisterKernels<StrakeKernels>("strake");
  RegisterKernels<UnlockedKernels>("unlocked");
  RegisterKernels<MutexKernels>("mutex");
}

}  // namespace strake
