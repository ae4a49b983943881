// provide_N  Asks a KernelProvider for one of N loaded convolutions, and drops
//            it. `mutex` builds the kernel's key, and finds it under one lock.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "benchmark/benchmark.h"
#include "strake/backends/backend.h"
#include "strake/backends/op.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/lookup_cases.h"
#include "strake/platform/dtype.h"
#include "strake/runtime/kernel_provider.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/memory.h"

namespace strake {
namespace {

using SharedKernel = std::shared_ptr<const Kernel>;

// Loads any kernel, and runs none.
class IdleDevice final : public Device {
 public:
  IdleDevice() : Device({.backend = "idle", .name = "idle"}, HostMemory()) {}

  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue() const override {
    return absl::UnimplementedError("it runs nothing");
  }

 private:
  struct IdleKernel : Kernel {
    IdleKernel(const Device& device, const KernelSpec& spec)
        : Kernel(device, spec, {}) {}
  };

  absl::StatusOr<BoundOp> DoChooseLayouts(BoundOp op) const override {
    return op;
  }
  absl::StatusOr<KernelBinary> DoCompile(const KernelSpec&) const override {
    return KernelBinary();
  }
  absl::StatusOr<SharedKernel> DoLoadKernel(
      const KernelSpec& spec, std::vector<std::byte>) const override {
    return std::make_shared<IdleKernel>(*this, spec);
  }
};

KernelSpec Convolution(int64_t channels) {
  const Op conv("Conv",
                {{"pads", Op::Ints{1, 1, 1, 1}}, {"strides", Op::Ints{2, 2}}});
  return {BindOp(conv,
                 {Layout::RowMajor(DType::kF32, {1, channels, 56, 56}).value(),
                  Layout::RowMajor(DType::kF32, {64, channels, 3, 3}).value()})
              .value()};
}

struct Fixture {
  explicit Fixture(int count) : queries(RandomOrder(count)) {
    for (int i = 0; i < count; ++i) {
      const KernelSpec& spec = specs.emplace_back(Convolution(1 + i));
      by_key[provider.KeyOf(spec)] = provider.Get(spec).value();
    }
  }

  KernelProvider provider{std::make_shared<IdleDevice>()};
  std::vector<KernelSpec> specs;
  std::vector<uint32_t> queries;
  std::mutex mutex;
  std::unordered_map<std::string, SharedKernel> by_key;
};

void TimeProvider(benchmark::State& state, Fixture& fixture) {
  TimeQueries(state, fixture.queries, [&](uint32_t i) {
    return fixture.provider.Get(fixture.specs[i])->get();
  });
  if (fixture.provider.counters().compiles != std::ssize(fixture.specs)) {
    state.SkipWithError("the provider was not warm");
  }
}

void TimeMutex(benchmark::State& state, Fixture& fixture) {
  TimeQueries(state, fixture.queries, [&](uint32_t i) {
    const std::string key = fixture.provider.KeyOf(fixture.specs[i]);
    const std::lock_guard lock(fixture.mutex);
    return fixture.by_key.at(key);
  });
}

}  // namespace

void RegisterProviderCases() {
  const Lazy<Fixture> fixture(100);
  for (const int threads : {1, 2}) {
    RegisterContender("provide_100", "strake", threads, [=](auto& state) {
      TimeProvider(state, *fixture);
    })->Threads(threads);
    RegisterContender("provide_100", "mutex", threads, [=](auto& state) {
      TimeMutex(state, *fixture);
    })->Threads(threads);
  }
}

}  // namespace strake
