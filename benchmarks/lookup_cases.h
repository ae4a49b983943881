// What the cases of the lookup benchmark share.

#ifndef STRAKE_BENCHMARKS_LOOKUP_CASES_H_
#define STRAKE_BENCHMARKS_LOOKUP_CASES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "benchmark/benchmark.h"

namespace strake {

void RegisterKernelCases();
void RegisterLayoutCases();
void RegisterProviderCases();

// Indices below `count`, drawn at random from a fixed seed. There are a power
// of two of them, too many for a branch predictor to learn.
std::vector<uint32_t> RandomOrder(int count);

// A T of `count` entries that is built when a case first runs, so that filtered
// runs start quickly. Copies share it.
template <typename T>
class Lazy {
 public:
  explicit Lazy(int count) : count_(count) {}

  T& operator*() const {
    std::call_once(shared_->once,
                   [&] { shared_->value = std::make_unique<T>(count_); });
    return *shared_->value;
  }

 private:
  struct Shared {
    std::once_flag once;
    std::unique_ptr<T> value;
  };

  int count_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

// Times `look_up` on one query after another. Each thread starts at its own
// place. Requires: the number of queries is a power of two.
template <typename Query, typename LookUp>
void TimeQueries(benchmark::State& state, const std::vector<Query>& queries,
                 LookUp look_up) {
  const Query* const first = queries.data();
  const size_t mask = queries.size() - 1;
  size_t next = state.thread_index() * queries.size() / state.threads();
  for ([[maybe_unused]] auto iteration : state) {
    auto result = look_up(first[next++ & mask]);
    benchmark::DoNotOptimize(result);
  }
}

}  // namespace strake

#endif  // STRAKE_BENCHMARKS_LOOKUP_CASES_H_
