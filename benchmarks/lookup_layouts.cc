// intern_N        The id of a strided layout that is known already.
// intern_blocked  The same among 1000 blocked layouts.
// resolve_N       The layout of an id.
// fill            Interns 2^20 new layouts, the default limit. The counters
// give
//                 the resident bytes for each, and the slowest insertion.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "strake/benchmarks/comparison.h"
#include "strake/benchmarks/lookup_cases.h"
#include "strake/platform/dtype.h"
#include "strake/platform/internal/system.h"
#include "strake/platform/testing/resident_memory.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/layout_manager.h"

namespace strake {
namespace {

// Activations of a convolutional network, in two orders. All differ.
Layout ActivationLayout(int index) {
  const int64_t side = 7 << (index / 2 % 5);
  const int64_t channels = int64_t{8} * (1 + index / 10 % 64);
  const int64_t batch = 1 + index / 640;
  return Layout::FromTag(DType::kF32, {batch, channels, side, side},
                         index % 2 == 0 ? "nchw" : "nhwc")
      .value();
}

// Weights of the same network. All differ.
Layout WeightLayout(int index) {
  const int64_t outputs = int64_t{16} * (2 + index % 32);
  const int64_t inputs = int64_t{16} * (2 + index / 32);
  return Layout::FromTag(DType::kF32, {outputs, inputs, 3, 3}, "OIhw16i16o")
      .value();
}

class StrakeLayouts {
 public:
  uint64_t Intern(const Layout& layout) {
    const absl::StatusOr<LayoutId> id = manager_.Intern(layout);
    return id.ok() ? id->ToInteger() : 0;
  }

  const Layout* Resolve(uint64_t id) const {
    return manager_.Resolve(LayoutId::FromInteger(id));
  }

 private:
  LayoutManager manager_;
};

// One lock round a vector, which is scanned by dims and strides.
class MutexLayouts {
 public:
  uint64_t Intern(const Layout& layout) {
    const auto dims = layout.dims();
    const auto strides = layout.strides();
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < layouts_.size(); ++i) {
      if (layouts_[i].dims() == dims && layouts_[i].strides() == strides) {
        return i;
      }
    }
    layouts_.push_back(layout);
    return layouts_.size() - 1;
  }

  // Spared the copy that would keep the result valid as the vector grows.
  const Layout* Resolve(uint64_t id) {
    const std::lock_guard lock(mutex_);
    return id < layouts_.size() ? &layouts_[id] : nullptr;
  }

 private:
  std::mutex mutex_;
  std::vector<Layout> layouts_;
};

// Its hash is the fingerprint that a Layout carries, as the manager's is.
class UnlockedLayouts {
 public:
  uint64_t Intern(const Layout& layout) {
    const auto found = ids_.find(layout);
    return found == ids_.end() ? Insert(layout) : found->second;
  }

  const Layout* Resolve(uint64_t id) const {
    const auto found = layouts_.find(id);
    return found == layouts_.end() ? nullptr : &found->second;
  }

 private:
  uint64_t Insert(const Layout& layout) {
    const uint64_t id = ids_.size();
    ids_.emplace(layout, id);
    layouts_.emplace(id, layout);
    return id;
  }

  absl::flat_hash_map<Layout, uint64_t> ids_;
  absl::flat_hash_map<uint64_t, Layout> layouts_;
};

// A contender that has interned `count` layouts, and has been checked on all.
template <typename Layouts, Layout (*Make)(int) = ActivationLayout>
struct Fixture {
  explicit Fixture(int count) {
    std::vector<uint64_t> ids;
    ids.reserve(count);
    for (int i = 0; i < count; ++i) {
      ids.push_back(contender.Intern(layouts.emplace_back(Make(i))));
    }
    for (int i = 0; i < count; ++i) {
      const Layout* resolved = contender.Resolve(ids[i]);
      correct &= resolved != nullptr && *resolved == layouts[i];
      correct &= contender.Intern(layouts[i]) == ids[i];
    }
    for (const uint32_t i : RandomOrder(count)) {
      layout_queries.push_back(&layouts[i]);
      id_queries.push_back(ids[i]);
    }
  }

  Layouts contender;
  std::vector<Layout> layouts;
  std::vector<const Layout*> layout_queries;
  std::vector<uint64_t> id_queries;
  bool correct = true;
};

template <typename Fixture>
void TimeIntern(benchmark::State& state, Fixture& fixture) {
  TimeQueries(state, fixture.layout_queries, [&](const Layout* layout) {
    return fixture.contender.Intern(*layout);
  });
}

template <typename Fixture>
void TimeResolve(benchmark::State& state, Fixture& fixture) {
  TimeQueries(state, fixture.id_queries,
              [&](uint64_t id) { return fixture.contender.Resolve(id); });
}

template <typename Fixture>
void RegisterCase(std::string_view name, std::string_view contender, int count,
                  void (*timer)(benchmark::State&, Fixture&)) {
  const Lazy<Fixture> lazy(count);
  RegisterContender(name, contender, 1, [=](benchmark::State& state) {
    if (!(*lazy).correct) state.SkipWithError("an id or a layout was wrong");
    timer(state, *lazy);
  });
}

template <typename Layouts>
void TimeFill(benchmark::State& state) {
  using Clock = std::chrono::steady_clock;
  // Each insertion's best of two fills, so that a preemption does not count.
  std::vector<Clock::duration> times(state.max_iterations,
                                     Clock::duration::max());
  const auto insert = [&](Layouts& layouts, int64_t i) {
    const Layout layout = Layout::RowMajor(DType::kF32, {i + 1, 768}).value();
    const Clock::time_point start = Clock::now();
    benchmark::DoNotOptimize(layouts.Intern(layout));
    times[i] = std::min(times[i], Clock::now() - start);
  };
  {
    Layouts untimed;
    for (int64_t i = 0; i < std::ssize(times); ++i) insert(untimed, i);
  }
  TrimProcessHeap();
  const int64_t before = ResidentBytes();
  Layouts layouts;
  int64_t count = 0;
  for ([[maybe_unused]] auto iteration : state) insert(layouts, count++);
  state.counters["bytes_per_layout"] =
      static_cast<double>(ResidentBytes() - before) /
      static_cast<double>(count);
  state.counters["slowest_ms"] =
      std::chrono::duration<double, std::milli>(std::ranges::max(times))
          .count();
}

template <typename Layouts>
void RegisterLayouts(std::string_view contender) {
  constexpr int kCounts[] = {10, 100, 1000, 10000};
  for (const int count : kCounts) {
    RegisterCase(absl::StrCat("intern_", count), contender, count,
                 TimeIntern<Fixture<Layouts>>);
  }
  RegisterCase("intern_blocked", contender, 1000,
               TimeIntern<Fixture<Layouts, WeightLayout>>);
  for (const int count : kCounts) {
    RegisterCase(absl::StrCat("resolve_", count), contender, count,
                 TimeResolve<Fixture<Layouts>>);
  }
}

}  // namespace

void RegisterLayoutCases() {
  RegisterLayouts<StrakeLayouts>("strake");
  RegisterLayouts<UnlockedLayouts>("unlocked");
  RegisterLayouts<MutexLayouts>("mutex");
  const int64_t limit = LayoutManagerOptions().max_layouts;
  RegisterContender("fill", "strake", 1, TimeFill<StrakeLayouts>)
      ->Iterations(limit);
  RegisterContender("fill", "unlocked", 1, TimeFill<UnlockedLayouts>)
      ->Iterations(limit);
}

}  // namespace strake
